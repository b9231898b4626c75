//! Half the deviance of a Tweedie distribution with a log link. Its variance is the mean to a
//! power: 1 is Poisson's, 2 is the gamma's, and those between have zeros beside a continuous part.

use std::sync::Arc;

use super::{
    Layout, Loss, MIN_CURVATURE, MIN_SHARE, Outputs, Parameters, Scored, pearson_dispersion,
    unsuitable,
};
use crate::data::Targets;
use crate::kernels::masked::padded;
use crate::kernels::{dense, math};
use crate::runtime::error::{Result, ensure};

/// With `μ` the mean, its [`Scored::parts`] are `y · μ^(1 - power)` and `μ^(2 - power)`. The first
/// less the second is the gradient.
struct Tweedie {
    power: f64,
    /// Targets and means are divided by this.
    unit: f64,
    values: Vec<f64>,
    masses: Vec<f64>,
    /// The part of each row's loss that the score does not change.
    constants: Vec<f64>,
}

pub fn new(
    targets: Targets,
    Parameters { value: power, scale }: Parameters,
) -> Result<Arc<dyn Loss>> {
    let Targets::Numbers { values, masses } = targets else { return Err(unsuitable("tweedie")) };
    ensure!((1.0..=2.0).contains(&power), "the power must be from 1 to 2");
    let values = values.into_iter().map(|value| value / scale.size).collect();
    Ok(Arc::new(Tweedie::new(power, scale.size, values, masses)))
}

/// `∫ exp(rate · z) dz`, given that exponential.
fn integral(rate: f64, z: f64, exponential: f64) -> f64 {
    if rate == 0.0 { z } else { exponential / rate }
}

impl Tweedie {
    fn new(power: f64, unit: f64, values: Vec<f64>, masses: Vec<f64>) -> Self {
        // Minus the rest of the loss where the mean is the target.
        let constant = |&y: &f64| {
            if y <= 0.0 {
                return 0.0;
            }
            let (z, grown) = (y.ln(), y.powf(2.0 - power));
            integral(1.0 - power, y * z, grown) - integral(2.0 - power, z, grown)
        };
        Self { power, unit, constants: values.iter().map(constant).collect(), values, masses }
    }

    /// Each mean, in its unit, to the power `rate`.
    fn exponentials(&self, scores: &[f64], rate: f64) -> Vec<f64> {
        let log_unit = self.unit.ln();
        let mut powers: Vec<f64> = scores.iter().map(|score| rate * (score - log_unit)).collect();
        math::exp(&mut powers);
        powers
    }

    fn weighted(&self, scored: &Scored, combine: impl Fn(f64, f64) -> f64) -> Vec<f32> {
        let rows = scored.parts[0].iter().zip(&scored.parts[1]);
        padded(
            rows.zip(&self.masses)
                .map(|((&observed, &expected), mass)| mass * combine(observed, expected)),
        )
    }
}

impl Loss for Tweedie {
    fn outputs(&self) -> Outputs {
        let mean = dense::dot(&self.values, &self.masses).max(MIN_SHARE);
        Outputs {
            reported_unit: 2.0 * self.unit.powf(2.0 - self.power),
            ..Outputs::single(mean.ln() + self.unit.ln(), Layout::Number { unit: 1.0 })
        }
    }

    fn masses(&self) -> &[f64] {
        &self.masses
    }

    fn score(&self, scores: Vec<Vec<f64>>) -> Scored {
        let (power, log_unit) = (self.power, self.unit.ln());
        let mut observed = self.exponentials(&scores[0], 1.0 - power);
        observed.iter_mut().zip(&self.values).for_each(|(factor, y)| *factor *= y);
        let expected = self.exponentials(&scores[0], 2.0 - power);
        let loss = |row: usize| {
            let z = scores[0][row] - log_unit;
            let growing = integral(2.0 - power, z, expected[row]);
            growing - integral(1.0 - power, self.values[row] * z, observed[row])
                + self.constants[row]
        };
        let losses = (0..self.values.len()).map(loss).collect();
        Scored { scores, parts: vec![observed, expected], losses, ..Scored::default() }
    }

    fn value(&self, scored: &Scored) -> f64 {
        dense::dot(&self.masses, &scored.losses)
    }

    fn gradients(&self, scored: &Scored, _output: usize) -> Vec<f32> {
        self.weighted(scored, |observed, expected| observed - expected)
    }

    fn curvatures(&self, scored: &Scored, _output: usize) -> Vec<f32> {
        let power = self.power;
        self.weighted(scored, |observed, expected| {
            (power - 1.0) * observed + (2.0 - power) * expected + MIN_CURVATURE
        })
    }

    fn on_cell(&self, scored: &Scored, cell: usize) -> f64 {
        scored.losses[cell]
    }

    fn imitating(&self, scored: &Scored) -> Arc<dyn Loss> {
        let means = self.exponentials(&scored.scores[0], 1.0);
        Arc::new(Self::new(self.power, self.unit, means, self.masses.clone()))
    }

    fn dispersion(&self, scored: &Scored) -> f64 {
        pearson_dispersion(self, scored)
    }

    fn correction(&self, scored: &Scored) -> f64 {
        let total = |part: usize| dense::dot(&scored.parts[part], &self.masses);
        (total(0) / total(1)).max(MIN_SHARE).ln()
    }
}
