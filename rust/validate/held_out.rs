//! Held-out losses, and how sure a comparison of two is.

use super::folds::{BatchLoss, Fold};
use crate::loss::{Loss, Scored};

/// Mean losses on held-out cases.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Validation {
    /// Of the folds' models, which are made as the final one is.
    pub loss: f64,
    /// Of the model without rules, on the same cases.
    pub null_loss: f64,
}

/// The losses of one model a fold, batch by batch.
#[derive(Clone)]
pub struct HeldOut(Vec<BatchLoss>);

impl HeldOut {
    /// As many folds count as there are models.
    pub fn new<'a>(
        folds: &[Fold],
        models: impl Iterator<Item = (&'a dyn Loss, &'a Scored)>,
    ) -> Self {
        Self(
            folds
                .iter()
                .zip(models)
                .flat_map(|(fold, (loss, scored))| fold.evaluate(loss, scored))
                .collect(),
        )
    }

    /// Over all held-out cases.
    pub fn mean(&self) -> f64 {
        let sum: f64 = self.0.iter().map(|batch| batch.sum).sum();
        sum / self.0.iter().map(|batch| batch.mass).sum::<f64>()
    }

    /// The part of all mass that was held out.
    pub fn share(&self) -> f64 {
        self.0.iter().map(|batch| batch.mass).sum()
    }

    /// By how many standard errors this loss is below `other`, on the same folds.
    pub fn lead_over(&self, other: &Self) -> f64 {
        let lead = other.mean() - self.mean();
        let total: f64 = self.0.iter().map(|batch| batch.mass).sum();
        let deviation = |(a, b): (&BatchLoss, &BatchLoss)| (b.sum - a.sum - lead * a.mass) / total;
        let squares: f64 = self.0.iter().zip(&other.0).map(|pair| deviation(pair).powi(2)).sum();
        let count = self.0.len() as f64;
        if lead == 0.0 { 0.0 } else { lead / (squares * count / (count - 1.0).max(1.0)).sqrt() }
    }
}
