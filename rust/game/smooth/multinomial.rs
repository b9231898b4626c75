//! The loss of a classification: minus the log of the softmax probability of each row's class.

use super::column::padded;
use super::loss::{Loss, MIN_CURVATURE, Scored};
use crate::kernels::{dense, math};

pub struct Multinomial {
    by_class: Vec<Vec<f64>>,
    mass: Vec<f64>,
}

impl Multinomial {
    pub fn new(by_class: Vec<Vec<f64>>, mass: Vec<f64>) -> Self {
        Self { by_class, mass }
    }

    fn shares(&self) -> impl Iterator<Item = f64> {
        self.by_class.iter().map(|class| class.iter().sum::<f64>().max(1e-12))
    }
}

impl Loss for Multinomial {
    fn mass(&self) -> &[f64] {
        &self.mass
    }

    fn baseline(&self) -> Vec<f64> {
        self.shares().map(f64::ln).collect()
    }

    /// A rare class has small gains, so its weights cost less.
    fn label_prices(&self) -> Vec<f64> {
        let even = 1.0 / self.by_class.len() as f64;
        let price = |share: f64| (share * (1.0 - share) / (even * (1.0 - even))).max(1e-6).sqrt();
        if self.by_class.len() == 2 { vec![1.0; 2] } else { self.shares().map(price).collect() }
    }

    fn score(&self, scores: Vec<Vec<f64>>) -> Scored {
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
        for label in &mut probabilities {
            label.iter_mut().zip(&total).for_each(|(p, total)| *p /= total);
        }
        math::ln(&mut total);
        dense::add_scaled(&mut total, 1.0, &top);
        Scored { scores, probabilities, log_normaliser: total }
    }

    fn value(&self, scored: &Scored) -> f64 {
        let won = self.by_class.iter().zip(&scored.scores).map(|(mass, s)| dense::dot(mass, s));
        dense::dot(&self.mass, &scored.log_normaliser) - won.sum::<f64>()
    }

    fn is_sure(&self, scored: &Scored, least: f64) -> bool {
        let cells = self.by_class.iter().flatten().zip(scored.probabilities.iter().flatten());
        cells.filter(|cell| *cell.0 > 0.0).all(|cell| *cell.1 >= least)
    }

    fn pull(&self, scored: &Scored, label: usize) -> Vec<f32> {
        let expected = self.mass.iter().zip(&scored.probabilities[label]);
        padded(self.by_class[label].iter().zip(expected).map(|(own, (mass, p))| own - mass * p))
    }

    fn curvature(&self, scored: &Scored, label: usize) -> Vec<f32> {
        let rows = self.mass.iter().zip(&scored.probabilities[label]);
        padded(rows.map(|(mass, p)| mass * (p * (1.0 - p) + MIN_CURVATURE)))
    }
}
