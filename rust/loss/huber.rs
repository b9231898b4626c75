//! Huber's loss: squared for small errors and linear for large ones, which outliers cannot drag.

use std::sync::Arc;

use super::residual::{CURVATURE, Shape, of_shape};
use super::{FARTHEST, Loss, Parameters};
use crate::data::Targets;
use crate::runtime::error::Result;

/// Where it turns linear, in robust deviations of the errors. On normal errors it is then 95% as
/// efficient as least squares.
const BEND: f64 = 1.345;

#[derive(Clone)]
struct Huber {
    unit: f64,
    bend: f64,
}

pub fn new(targets: Targets, Parameters { scale, .. }: Parameters) -> Result<Arc<dyn Loss>> {
    let unit = scale.robust_deviation;
    of_shape(Huber { unit, bend: BEND * scale.error / unit }, targets, "huber")
}

impl Shape for Huber {
    fn unit(&self) -> f64 {
        self.unit
    }

    fn reported_unit(&self) -> f64 {
        self.unit.powi(2) / CURVATURE
    }

    fn value(&self, residual: f64) -> f64 {
        let size = residual.abs().min(FARTHEST);
        let inner = size.min(self.bend);
        CURVATURE * inner * (size - inner / 2.0)
    }

    fn slope(&self, residual: f64) -> f64 {
        CURVATURE * residual.clamp(-self.bend, self.bend)
    }

    fn curvature(&self, residual: f64) -> f64 {
        CURVATURE * self.bend / residual.abs().max(self.bend)
    }

    fn level(&self) -> Option<f64> {
        Some(0.5)
    }
}
