//! Losses of a numeric target that depend on the residual alone: the squared error, and the frame
//! that the Huber and quantile losses share with it.

use std::sync::Arc;

use super::scale::{mean, quantile};
use super::{Layout, Loss, Outputs, Parameters, Scored, pearson_dispersion, unsuitable};
use crate::data::Targets;
use crate::kernels::dense;
use crate::kernels::masked::padded;
use crate::runtime::error::Result;

/// The curvature of the squared error. It is that of the log loss at even odds, so that one set of
/// tuning values suits both.
pub const CURVATURE: f64 = 0.25;
/// Numeric targets bear this share of the ridge that classes do.
const RIDGE: f64 = 1.0 / 3.0;

/// A loss as a function of `target - score`, both in units of [`Shape::unit`].
pub trait Shape: Clone + Send + Sync + 'static {
    /// The size of the target by which it is divided.
    fn unit(&self) -> f64;

    /// What a mean of [`Shape::value`] is multiplied by for the user.
    fn reported_unit(&self) -> f64;

    fn value(&self, residual: f64) -> f64;

    /// Its derivative.
    fn slope(&self, residual: f64) -> f64;

    /// Its second derivative, or more where that would be 0.
    fn curvature(&self, residual: f64) -> f64;

    /// The quantile of the residuals at which a robust loss starts; `None` is their mean.
    fn level(&self) -> Option<f64>;

    /// What to add to every score, once the intercept is fitted.
    fn correction(&self, _residuals: &[f64], _masses: &[f64]) -> f64 {
        0.0
    }
}

/// Its [`Scored::parts`] are the residuals.
struct OfResiduals<S> {
    shape: S,
    values: Vec<f64>,
    masses: Vec<f64>,
}

pub fn of_shape(shape: impl Shape, targets: Targets, name: &str) -> Result<Arc<dyn Loss>> {
    let Targets::Numbers { mut values, masses } = targets else { return Err(unsuitable(name)) };
    values.iter_mut().for_each(|value| *value /= shape.unit());
    Ok(Arc::new(OfResiduals { shape, values, masses }))
}

pub fn squared(targets: Targets, parameters: Parameters) -> Result<Arc<dyn Loss>> {
    of_shape(Squared { unit: parameters.scale.deviation, curvature: CURVATURE }, targets, "squared")
}

#[derive(Clone)]
struct Squared {
    unit: f64,
    curvature: f64,
}

impl Shape for Squared {
    fn unit(&self) -> f64 {
        self.unit
    }

    fn reported_unit(&self) -> f64 {
        2.0 * self.unit.powi(2) / self.curvature
    }

    fn value(&self, residual: f64) -> f64 {
        self.curvature * residual * residual / 2.0
    }

    fn slope(&self, residual: f64) -> f64 {
        self.curvature * residual
    }

    fn curvature(&self, _residual: f64) -> f64 {
        self.curvature
    }

    fn level(&self) -> Option<f64> {
        None
    }

    fn correction(&self, residuals: &[f64], masses: &[f64]) -> f64 {
        dense::dot(residuals, masses)
    }
}

impl<S: Shape> OfResiduals<S> {
    fn weighted(&self, scored: &Scored, of_residual: impl Fn(f64) -> f64) -> Vec<f32> {
        padded(
            scored.parts[0]
                .iter()
                .zip(&self.masses)
                .map(|(&residual, mass)| mass * of_residual(residual)),
        )
    }
}

impl<S: Shape> Loss for OfResiduals<S> {
    fn outputs(&self) -> Outputs {
        let baseline = match self.shape.level() {
            Some(level) => quantile(&self.values, &self.masses, level),
            None => dense::dot(&self.values, &self.masses),
        };
        Outputs {
            ridge: RIDGE,
            reported_unit: self.shape.reported_unit(),
            needs_error_scale: self.shape.level().is_some(),
            ..Outputs::single(baseline, Layout::Number { unit: self.shape.unit() })
        }
    }

    fn masses(&self) -> &[f64] {
        &self.masses
    }

    fn score(&self, scores: Vec<Vec<f64>>) -> Scored {
        let residuals: Vec<f64> =
            self.values.iter().zip(&scores[0]).map(|(y, score)| y - score).collect();
        let losses = residuals.iter().map(|&residual| self.shape.value(residual)).collect();
        Scored { scores, parts: vec![residuals], losses, ..Scored::default() }
    }

    fn value(&self, scored: &Scored) -> f64 {
        dense::dot(&self.masses, &scored.losses)
    }

    fn gradients(&self, scored: &Scored, _output: usize) -> Vec<f32> {
        self.weighted(scored, |residual| self.shape.slope(residual))
    }

    fn curvatures(&self, scored: &Scored, _output: usize) -> Vec<f32> {
        self.weighted(scored, |residual| self.shape.curvature(residual))
    }

    fn on_cell(&self, scored: &Scored, cell: usize) -> f64 {
        scored.losses[cell]
    }

    /// Predictions hold no outliers and no spread, so any loss imitates them by their squared error.
    fn imitating(&self, scored: &Scored) -> Arc<dyn Loss> {
        let curvatures = scored.parts[0].iter().map(|&residual| self.shape.curvature(residual));
        let shape = Squared { unit: self.shape.unit(), curvature: mean(curvatures, &self.masses) };
        Arc::new(OfResiduals {
            shape,
            values: scored.scores[0].clone(),
            masses: self.masses.clone(),
        })
    }

    fn dispersion(&self, scored: &Scored) -> f64 {
        pearson_dispersion(self, scored)
    }

    fn correction(&self, scored: &Scored) -> f64 {
        self.shape.correction(&scored.parts[0], &self.masses)
    }
}
