//! The column player's settings, which its searches share.

use super::fit::{Fitter, Loss};

/// What keeps a response from fitting noise.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shrinkage {
    /// The features are the first on the lasso's path.
    Lasso,
    /// They are the best under this ridge on standardised columns.
    #[serde(untagged)]
    Ridge(f64),
}

/// The column player.
#[derive(Clone, Copy)]
pub struct Responder<'a> {
    pub fitter: Fitter<'a>,
    pub k: usize,
    /// The first so many features are always chosen. They count towards `k`.
    pub n_required: usize,
    pub follows_lasso: bool,
}

impl Responder<'_> {
    pub fn with(self, shrinkage: Shrinkage) -> Self {
        let ridge = if let Shrinkage::Ridge(ridge) = shrinkage { ridge } else { 0.0 };
        let fitter = Fitter { shrinkage: ridge, ..self.fitter };
        Self { fitter, follows_lasso: shrinkage == Shrinkage::Lasso, ..self }
    }

    /// What each column of a feature but its first must save, where the fit has this `loss`. It is
    /// Akaike's price, without which a column of many categories would win by fitting noise.
    pub fn price_of_a_column(&self, loss: f64) -> f64 {
        let Fitter { design, blocks, shrinkage, cases, .. } = self.fitter;
        let noise = match self.fitter.loss {
            Loss::Squared => loss,
            Loss::Logistic => design.targets.len() as f64,
        };
        2.0 * noise * blocks.len() as f64 / (cases * (1.0 + shrinkage))
    }
}
