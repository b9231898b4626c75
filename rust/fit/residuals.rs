//! What the errors of a finished model say about its rows and its columns.

use super::Fit;
use crate::data::{Table, Targets};
use crate::loss::{Loss, Scored};
use crate::model::Model;
use crate::runtime::error::Result;

/// Each row keeps this much error for each unit of its mass, so that a perfect model has a strategy.
const LEAST_ERROR: f64 = 1e-16;
/// A column with more categories than this may hold signal that rules cannot list.
const MANY_CATEGORIES: u32 = 50;
/// It does if its categories' errors differ by so many standard errors more than by chance,
const UNLISTED_LEAD: f64 = 6.0;
/// and by this share of the errors' variance.
const UNLISTED_SHARE: f64 = 0.02;

/// A model's scores on some rows, with their loss.
pub struct Residuals {
    loss: std::sync::Arc<dyn Loss>,
    scored: Scored,
}

impl Residuals {
    pub fn new(
        fit: Fit,
        model: &Model,
        table: &Table,
        targets: Targets,
        offsets: Option<&[f64]>,
    ) -> Result<Self> {
        let loss = fit.loss.on(targets)?;
        let scored = loss.score_model(model, table, offsets)?;
        Ok(Self { loss, scored })
    }

    /// Each row's share of the errors: the row player's strategy.
    pub fn hardness(&self) -> Vec<f64> {
        let mut errors = self.loss.errors(&self.scored);
        for (error, mass) in errors.iter_mut().zip(self.loss.masses()) {
            *error = error.max(LEAST_ERROR * mass);
        }
        let total: f64 = errors.iter().sum();
        errors.into_iter().map(|error| error / total).collect()
    }

    /// The columns of many categories whose errors still differ far more than by chance. Their
    /// signal is spread over more categories than rules can list. The rows must be the fit's own.
    pub fn unlisted_columns(&self, fit: Fit) -> Vec<usize> {
        let data = fit.context.data;
        let has_many = |&column: &usize| data.columns[column].n_categories() > MANY_CATEGORIES;
        let is_unlisted = |&column: &usize| {
            let (chi_squared, freedom) = self.between_categories(fit, column);
            let excess = chi_squared - freedom;
            excess > UNLISTED_LEAD * (2.0 * freedom).sqrt() && excess > UNLISTED_SHARE * fit.n_cases
        };
        (0..data.columns.len()).filter(has_many).filter(is_unlisted).collect()
    }

    /// Pearson's statistic for the errors by category, and its degrees of freedom.
    fn between_categories(&self, fit: Fit, column: usize) -> (f64, f64) {
        let data = fit.context.data;
        let codes = data.column(column);
        let unit = self.loss.dispersion(&self.scored) / fit.n_cases;
        let by_category = |by_row: Vec<f32>| {
            let mut sums = vec![0.0; data.columns[column].n_categories() as usize];
            for (&code, value) in codes.iter().zip(by_row).filter(|(code, _)| **code >= 0.0) {
                sums[code as usize] += f64::from(value);
            }
            sums
        };
        let (mut chi_squared, mut freedom) = (0.0, 0.0);
        for output in 0..self.scored.scores.len() {
            let gradients = by_category(self.loss.gradients(&self.scored, output));
            let curvatures = by_category(self.loss.curvatures(&self.scored, output));
            for (gradient, curvature) in gradients.into_iter().zip(curvatures) {
                // One more case in each category keeps a single surprise from counting for much.
                let variance = unit * curvature;
                let padded = variance + unit.powi(2);
                chi_squared += gradient.powi(2) / padded;
                freedom += variance / padded;
            }
        }
        (chi_squared, freedom)
    }
}
