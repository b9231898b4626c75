//! The price in each epoch, and when the path ends.

use super::{Fit, Tuning};
use crate::train::Search;

/// Where the price is going.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    /// To the lowest held-out loss.
    Validated,
    /// To this price, where it stays while new features still help.
    Fixed(f64),
}

/// The price starts where the first feature just pays, and falls each epoch.
pub struct Schedule<'a> {
    pub goal: Goal,
    tuning: &'a Tuning,
    tol: f64,
    patience: usize,
    first_price: f64,
    price: f64,
    null_loss: f64,
    /// One unit of log-likelihood, as a mean loss.
    unit: f64,
    best_loss: f64,
    /// Epochs since the last one that clearly helped.
    stale: usize,
    /// Epochs since the one with the best loss.
    since_best: usize,
}

impl<'a> Schedule<'a> {
    /// `null_loss` is that of the model without features, as [`Self::record`] will get it.
    pub fn new(goal: Goal, null_loss: f64, fit: Fit<'a>) -> Self {
        let (context, tuning) = (fit.context, fit.tuning());
        let patience = match context.search {
            Search::Guided => tuning.patience,
            Search::Random => tuning.random_patience,
        };
        let tol = context.tol;
        Self {
            goal,
            tuning,
            tol,
            patience,
            first_price: 0.0,
            price: 0.0,
            null_loss,
            unit: fit.null_dispersion / fit.n_cases,
            best_loss: null_loss,
            stale: 0,
            since_best: 0,
        }
    }

    /// 0 until the path has started.
    pub fn price(&self) -> f64 {
        self.price
    }

    /// Starts at the best gain of any feature for each unit of its price.
    pub fn start(&mut self, best_score: f64) {
        self.first_price = best_score.max(self.tuning.least_first_price);
        self.price = self.first_price;
    }

    pub fn lower_price(&mut self) {
        self.price *= self.tuning.decay;
        if let Goal::Fixed(floor) = self.goal {
            self.price = self.price.max(floor);
        }
    }

    /// How closely this epoch's game is solved.
    pub fn epoch_tol(&self) -> f64 {
        if self.is_settled() { self.tol * self.tuning.settled_tol } else { self.tuning.epoch_tol }
    }

    /// Takes an epoch's held-out loss, or on the way to a fixed price its objective.
    pub fn record(&mut self, loss: f64) {
        let tuning = self.tuning;
        let clear = match self.goal {
            Goal::Validated => {
                let at_stake = self.best_loss.min(self.null_loss - self.best_loss);
                tuning.relative_progress * at_stake + tuning.least_progress * self.unit
            }
            Goal::Fixed(_) if self.is_settled() => self.tol * tuning.fixed_progress,
            Goal::Fixed(_) => f64::NEG_INFINITY,
        };
        self.stale = if loss < self.best_loss - clear { 0 } else { self.stale + 1 };
        if loss < self.best_loss || self.goal != Goal::Validated {
            self.best_loss = loss;
            self.since_best = 0;
        } else {
            self.since_best += 1;
        }
    }

    /// Whether the last epoch's models are the ones to keep so far.
    pub fn keeps_epoch(&self) -> bool {
        self.since_best <= self.tuning.overshoot
    }

    /// Whether the last epoch did not clearly help.
    pub fn is_stalling(&self) -> bool {
        self.stale > 0
    }

    /// Whether the last epoch did not clearly help, but the one before it did.
    pub fn begins_to_stall(&self) -> bool {
        self.stale == 1
    }

    pub fn is_over(&self) -> bool {
        let is_stale = self.stale >= self.patience;
        match self.goal {
            Goal::Fixed(_) => is_stale,
            Goal::Validated => {
                // Early epochs may pass before any rule beats the noise.
                let is_late = self.price < self.tuning.late_price * self.first_price;
                (is_stale && is_late) || self.price < self.tuning.last_price * self.first_price
            }
        }
    }

    fn is_settled(&self) -> bool {
        self.goal == Goal::Fixed(self.price)
    }
}
