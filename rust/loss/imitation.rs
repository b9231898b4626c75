//! A loss that is least at given scores, for losses whose predictions make no targets of their own kind.
//!
//! It is the loss less its tangent at those scores. For a loss with a canonical link, that is the
//! same as taking the predictions for targets.

use std::sync::Arc;

use super::{Loss, Outputs, Scored};
use crate::kernels::dense;

/// Of a loss with one output.
pub struct Imitation<L> {
    loss: L,
    /// The loss's gradients at the imitated scores.
    tilts: Vec<f32>,
    /// What the tilts add at those scores.
    constant: f64,
}

impl<L: Loss + Clone + 'static> Imitation<L> {
    pub fn of(loss: &L, scored: &Scored) -> Arc<dyn Loss> {
        let tilts = loss.gradients(scored, 0);
        let constant = dense::dot(&tilts, &scored.scores[0]);
        Arc::new(Self { loss: loss.clone(), tilts, constant })
    }
}

impl<L: Loss + Clone + 'static> Loss for Imitation<L> {
    fn outputs(&self) -> Outputs {
        self.loss.outputs()
    }

    fn masses(&self) -> &[f64] {
        self.loss.masses()
    }

    fn score(&self, scores: Vec<Vec<f64>>) -> Scored {
        self.loss.score(scores)
    }

    fn value(&self, scored: &Scored) -> f64 {
        self.loss.value(scored) + (dense::dot(&self.tilts, &scored.scores[0]) - self.constant)
    }

    fn gradients(&self, scored: &Scored, output: usize) -> Vec<f32> {
        let mut gradients = self.loss.gradients(scored, output);
        gradients.iter_mut().zip(&self.tilts).for_each(|(gradient, tilt)| *gradient -= tilt);
        gradients
    }

    fn curvatures(&self, scored: &Scored, output: usize) -> Vec<f32> {
        self.loss.curvatures(scored, output)
    }

    /// Held-out rows are judged by their true targets.
    fn on_cell(&self, scored: &Scored, cell: usize) -> f64 {
        self.loss.on_cell(scored, cell)
    }

    fn imitating(&self, scored: &Scored) -> Arc<dyn Loss> {
        Self::of(&self.loss, scored)
    }
}
