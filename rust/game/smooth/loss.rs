//! The multinomial logistic loss and its slopes.

use crate::data::Targets;
use crate::kernels::{dense, math};

/// The least curvature for each unit of mass, so that no Newton step is unbounded.
const MIN_CURVATURE: f64 = 1e-6;

/// Targets whose masses sum to 1.
#[derive(Clone)]
pub struct Loss {
    pub targets: Targets,
    pub mass: Vec<f64>,
}

/// Scores and their softmax: one vector a label, one entry a row.
#[derive(Clone, Default)]
pub struct Softmax {
    pub scores: Vec<Vec<f64>>,
    probabilities: Vec<Vec<f64>>,
    log_normaliser: Vec<f64>,
}

impl Softmax {
    pub fn new(scores: Vec<Vec<f64>>) -> Self {
        let mut top = scores[0].clone();
        for label in &scores[1..] {
            top.iter_mut().zip(label).for_each(|(top, &s)| *top = if s > *top { s } else { *top });
        }
        let mut total = vec![0.0; top.len()];
        let mut probabilities = scores.clone();
        for label in &mut probabilities {
            dense::add_scaled(label, -1.0, &top);
            math::exp(label);
            dense::add_scaled(&mut total, 1.0, label);
        }
        let reciprocal: Vec<f64> = total.iter().map(|total| 1.0 / total).collect();
        for label in &mut probabilities {
            label.iter_mut().zip(&reciprocal).for_each(|(p, factor)| *p *= factor);
        }
        math::ln(&mut total);
        dense::add_scaled(&mut total, 1.0, &top);
        Self { scores, probabilities, log_normaliser: total }
    }
}

impl Loss {
    pub fn new(targets: &Targets) -> Self {
        let total: f64 = targets.label_masses().iter().sum();
        let targets =
            targets.reweighted((0..targets.by_class[0].len()).map(|row| (row, 1.0 / total)));
        Self { mass: targets.row_masses(), targets }
    }

    /// The mean loss.
    pub fn value(&self, softmax: &Softmax) -> f64 {
        let won =
            self.targets.by_class.iter().zip(&softmax.scores).map(|(mass, s)| dense::dot(mass, s));
        dense::dot(&self.mass, &softmax.log_normaliser) - won.sum::<f64>()
    }

    /// Whether every row's own label has at least the probability `least`.
    pub fn is_sure(&self, softmax: &Softmax, least: f64) -> bool {
        let cells =
            self.targets.by_class.iter().flatten().zip(softmax.probabilities.iter().flatten());
        cells.filter(|cell| *cell.0 > 0.0).all(|cell| *cell.1 >= least)
    }

    /// Minus the gradient in one label's scores.
    pub fn pull(&self, softmax: &Softmax, label: usize) -> impl Iterator<Item = f64> {
        let expected = self.mass.iter().zip(&softmax.probabilities[label]);
        self.targets.by_class[label].iter().zip(expected).map(|(own, (mass, p))| own - mass * p)
    }

    /// The diagonal of the Hessian in one label's scores.
    pub fn curvature(&self, softmax: &Softmax, label: usize) -> impl Iterator<Item = f64> {
        let rows = self.mass.iter().zip(&softmax.probabilities[label]);
        rows.map(|(mass, p)| mass * (p * (1.0 - p) + MIN_CURVATURE))
    }
}
