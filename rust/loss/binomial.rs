//! The log loss of two classes. Its one output is the log-odds of the second.

use std::sync::Arc;

use super::{Layout, Loss, MIN_CURVATURE, MIN_SHARE, Outputs, Parameters, Scored, unsuitable};
use crate::data::Targets;
use crate::kernels::masked::padded;
use crate::kernels::{dense, math};
use crate::runtime::error::Result;

struct Binomial {
    positives: Vec<f64>,
    masses: Vec<f64>,
}

pub fn new(targets: Targets, _: Parameters) -> Result<Arc<dyn Loss>> {
    let masses = targets.row_masses();
    let Targets::Classes(by_class) = targets else { return Err(unsuitable("binomial")) };
    let [_, positives] = by_class.try_into().map_err(|_| unsuitable("binomial"))?;
    Ok(Arc::new(Binomial { positives, masses }))
}

impl Loss for Binomial {
    fn outputs(&self) -> Outputs {
        let share = self.positives.iter().sum::<f64>().clamp(MIN_SHARE, 1.0 - MIN_SHARE);
        Outputs::single((share / (1.0 - share)).ln(), Layout::Lead)
    }

    fn masses(&self) -> &[f64] {
        &self.masses
    }

    fn score(&self, scores: Vec<Vec<f64>>) -> Scored {
        let (probabilities, losses) = math::logistic(&scores[0]);
        Scored { scores, parts: vec![probabilities], losses, ..Scored::default() }
    }

    fn value(&self, scored: &Scored) -> f64 {
        dense::dot(&self.masses, &scored.losses) - dense::dot(&self.positives, &scored.scores[0])
    }

    fn gradients(&self, scored: &Scored, _output: usize) -> Vec<f32> {
        let expected = self.masses.iter().zip(&scored.parts[0]).map(|(mass, p)| mass * p);
        padded(self.positives.iter().zip(expected).map(|(observed, expected)| observed - expected))
    }

    fn curvatures(&self, scored: &Scored, _output: usize) -> Vec<f32> {
        let rows = self.masses.iter().zip(&scored.parts[0]);
        padded(rows.map(|(mass, p)| mass * (p * (1.0 - p) + MIN_CURVATURE)))
    }

    fn on_cell(&self, scored: &Scored, cell: usize) -> f64 {
        let (class, row) = (cell / self.masses.len(), cell % self.masses.len());
        scored.losses[row] - class as f64 * scored.scores[0][row]
    }

    fn imitating(&self, scored: &Scored) -> Arc<dyn Loss> {
        let positives =
            self.masses.iter().zip(&scored.parts[0]).map(|(mass, p)| mass * p).collect();
        Arc::new(Self { positives, masses: self.masses.clone() })
    }
}
