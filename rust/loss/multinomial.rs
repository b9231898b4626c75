//! The log loss of many classes: minus the log of the softmax probability of each row's class.

use std::sync::Arc;

use super::{Loss, MIN_CURVATURE, MIN_SHARE, Outputs, Parameters, Scored, unsuitable};
use crate::data::Targets;
use crate::kernels::masked::padded;
use crate::kernels::{BLOCK, dense, math};
use crate::runtime::error::Result;
use crate::runtime::parallel;

/// The price of the rarest class's weights, squared, is at least this.
const MIN_SQUARED_PRICE: f64 = 1e-6;

struct Multinomial {
    by_class: Vec<Vec<f64>>,
    masses: Vec<f64>,
}

pub fn new(targets: Targets, _: Parameters) -> Result<Arc<dyn Loss>> {
    let masses = targets.row_masses();
    let Targets::Classes(by_class) = targets else { return Err(unsuitable("multinomial")) };
    Ok(Arc::new(Multinomial { by_class, masses }))
}

/// Turns the scores in `classes` into probabilities, and writes the logarithm of each row's total.
fn softmax(classes: &mut [&mut [f64]], log_totals: &mut [f64]) {
    let mut highest = classes[0].to_vec();
    for class in &classes[1..] {
        for (highest, &score) in highest.iter_mut().zip(class.iter()) {
            *highest = if score > *highest { score } else { *highest };
        }
    }
    for class in classes.iter_mut() {
        dense::add_scaled(class, -1.0, &highest);
        math::exp(class);
        dense::add_scaled(log_totals, 1.0, class);
    }
    let shares: Vec<f64> = log_totals.iter().map(|total| 1.0 / total).collect();
    for class in classes {
        class.iter_mut().zip(&shares).for_each(|(probability, share)| *probability *= share);
    }
    math::ln(log_totals);
    dense::add_scaled(log_totals, 1.0, &highest);
}

impl Loss for Multinomial {
    fn outputs(&self) -> Outputs {
        let shares: Vec<f64> =
            self.by_class.iter().map(|class| class.iter().sum::<f64>().max(MIN_SHARE)).collect();
        let baseline = shares.iter().map(|share| share.ln() - shares[0].ln()).collect();
        // A rare class has small gains, so its weights cost less.
        let variance = |share: f64| share * (1.0 - share);
        let even_variance = variance(1.0 / shares.len() as f64);
        let price = |&share: &f64| (variance(share) / even_variance).max(MIN_SQUARED_PRICE).sqrt();
        Outputs::per_label(baseline, shares.iter().map(price).collect())
    }

    fn masses(&self) -> &[f64] {
        &self.masses
    }

    fn score(&self, scores: Vec<Vec<f64>>) -> Scored {
        let mut losses = vec![0.0; self.masses.len()];
        let mut probabilities = parallel::map(scores.len(), |class| scores[class].clone());
        let mut blocks: Vec<_> = losses.chunks_mut(BLOCK).map(|own| (own, Vec::new())).collect();
        for class in &mut probabilities {
            for ((_, classes), part) in blocks.iter_mut().zip(class.chunks_mut(BLOCK)) {
                classes.push(part);
            }
        }
        parallel::map_mut(&mut blocks, |(losses, classes)| softmax(classes, losses));
        Scored { scores, parts: probabilities, losses, ..Scored::default() }
    }

    fn value(&self, scored: &Scored) -> f64 {
        let of_class = |class: usize| dense::dot(&self.by_class[class], &scored.scores[class]);
        let own_scores = parallel::map_sized(self.by_class.len(), self.masses.len(), of_class);
        dense::dot(&self.masses, &scored.losses) - own_scores.iter().sum::<f64>()
    }

    fn gradients(&self, scored: &Scored, class: usize) -> Vec<f32> {
        let expected = self.masses.iter().zip(&scored.parts[class]).map(|(mass, p)| mass * p);
        let observed = self.by_class[class].iter();
        padded(observed.zip(expected).map(|(observed, expected)| observed - expected))
    }

    fn curvatures(&self, scored: &Scored, class: usize) -> Vec<f32> {
        let rows = self.masses.iter().zip(&scored.parts[class]);
        padded(rows.map(|(mass, p)| mass * (p * (1.0 - p) + MIN_CURVATURE)))
    }

    fn on_cell(&self, scored: &Scored, cell: usize) -> f64 {
        let (class, row) = (cell / self.masses.len(), cell % self.masses.len());
        scored.losses[row] - scored.scores[class][row]
    }

    fn imitating(&self, scored: &Scored) -> Arc<dyn Loss> {
        let expected =
            |class: &Vec<f64>| self.masses.iter().zip(class).map(|(mass, p)| mass * p).collect();
        Arc::new(Self {
            by_class: scored.parts.iter().map(expected).collect(),
            masses: self.masses.clone(),
        })
    }
}
