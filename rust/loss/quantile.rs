//! The pinball loss of a quantile, with its corner rounded so that Newton steps apply.

use std::sync::Arc;

use super::residual::{Shape, of_shape};
use super::{FARTHEST, Loss, Parameters, scale};
use crate::data::Targets;
use crate::runtime::error::Result;

/// The half-width of the corner, in robust deviations of the errors.
const WIDTH: f64 = 0.25;
/// Far from the corner the loss is straight. A step then assumes this share of the curvature of the
/// parabola that bounds it.
const FAR_CURVATURE: f64 = 0.2;

/// `|r|` is replaced by `√(r² + width²)`.
#[derive(Clone)]
struct Pinball {
    unit: f64,
    level: f64,
    width: f64,
}

pub fn new(
    targets: Targets,
    Parameters { value: level, scale }: Parameters,
) -> Result<Arc<dyn Loss>> {
    let unit = scale.robust_deviation;
    // An outer quantile has few rows beyond it, which a wide corner would outweigh.
    let width = WIDTH * (4.0 * level * (1.0 - level)).sqrt() * scale.error / unit;
    of_shape(Pinball { unit, level, width }, targets, "quantile")
}

impl Pinball {
    fn size(&self, residual: f64) -> f64 {
        (residual * residual + self.width * self.width).sqrt()
    }
}

impl Shape for Pinball {
    fn unit(&self) -> f64 {
        self.unit
    }

    fn reported_unit(&self) -> f64 {
        self.unit
    }

    fn value(&self, residual: f64) -> f64 {
        let residual = residual.clamp(-FARTHEST, FARTHEST);
        self.size(residual) / 2.0 + (self.level - 0.5) * residual
    }

    fn slope(&self, residual: f64) -> f64 {
        let residual = residual.clamp(-FARTHEST, FARTHEST);
        residual / self.size(residual) / 2.0 + self.level - 0.5
    }

    fn curvature(&self, residual: f64) -> f64 {
        let size = self.size(residual.clamp(-FARTHEST, FARTHEST));
        let far = FAR_CURVATURE * 4.0 * self.level * (1.0 - self.level);
        (self.width / size).powi(2).max(far) / size / 2.0
    }

    fn level(&self) -> Option<f64> {
        Some(self.level)
    }

    /// The rounded corner misses the level by a little.
    fn correction(&self, residuals: &[f64], masses: &[f64]) -> f64 {
        scale::quantile(residuals, masses, self.level)
    }
}
