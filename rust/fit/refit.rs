//! New weights for given rules, as after an edit.
//!
//! Rules that a search chose flatter the rows that it saw, so the first fit shrank their weights.
//! A refit must shrink them as much, or it overfits. It does so by a ridge, which leaves every rule
//! some weight. Rules that the user wrote were chosen by no search, and pay next to nothing.

use super::Fit;
use super::finish::{Choice, Origin, status};
use super::page::PAGE_RIDGE;
use super::setup::RIDGE;
use crate::glm::{Glm, Newton, Price};
use crate::runtime::error::Result;
use crate::runtime::watch::Stop;

/// What a rule pays that no search chose, in log-likelihood. It only keeps weights finite where
/// rules separate the classes.
const LEAST_PRICE: f64 = 0.05;

/// What a refit is told of the fit before it.
#[derive(Clone, Copy, Debug, serde::Deserialize)]
pub struct Refit {
    /// So many of the required features, from the first, were chosen by that fit.
    pub n_chosen: usize,
    /// Its [`super::Learned::shrinkage`]. `None` stands for a fit at the price `alpha`.
    pub shrinkage: Option<f64>,
}

/// The model of the required features alone.
pub fn unsearched(fit: Fit<'_>) -> Result<Choice<'_>> {
    let mut glm = fit.empty_model(fit.context.data.targets.clone())?;
    glm.newton = Newton::Close;
    let history = vec![status(&glm).in_epoch(1, fit.context.watch)];
    let (price, stop) = (fit.settings.alpha.unwrap_or(0.0), Stop::Converged);
    Ok(Choice { glm, origin: Origin::Labels, price, validation: None, history, stop })
}

impl Fit<'_> {
    /// What the required feature at `index` pays in `glm`.
    pub(super) fn required_price(&self, index: usize, glm: &Glm) -> Price {
        let ridge = RIDGE;
        let refit = self.settings.refit.filter(|refit| index < refit.n_chosen);
        match (refit.map(|refit| refit.shrinkage), self.settings.alpha) {
            (Some(Some(shrinkage)), _) => {
                Price { alpha: self.refit_alpha(glm), ridge: shrinkage.max(ridge) }
            }
            (Some(None), Some(alpha)) => Price { alpha, ridge },
            _ => Price { alpha: self.least_alpha(), ridge },
        }
    }

    /// The ridge under which a refit of `glm` keeps the size of its weights.
    pub(super) fn shrinkage(&self, glm: &Glm) -> f64 {
        glm.implied_ridge(self.refit_alpha(glm))
    }

    /// `glm`, under the penalty that keeps its weights as shrunk as the prior would on more rows, of
    /// whose information its own have this `share`.
    pub(super) fn as_shrunk<'g>(&self, mut glm: Glm<'g>, share: f64) -> Glm<'g> {
        let ridge = self.shrinkage(&glm).max(PAGE_RIDGE);
        (glm.alpha, glm.ridge) = (self.refit_alpha(&glm) * share.min(1.0), ridge);
        glm.newton = Newton::Close;
        glm
    }

    fn refit_alpha(&self, glm: &Glm) -> f64 {
        match glm.n_outputs() {
            1 => self.least_alpha(),
            // About the page's own price, at which a rule has weights for few of them.
            count => self.tuning().line_price / (self.n_cases * count as f64).sqrt() / 2.0,
        }
    }

    fn least_alpha(&self) -> f64 {
        LEAST_PRICE * self.null_dispersion / self.n_cases
    }
}
