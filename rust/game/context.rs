//! What every game is played with.

use crate::data::Dataset;
use crate::feature::Constraints;
use crate::runtime::watch::Watch;
use crate::search::Generator;

/// Where new columns come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Search {
    /// Blind draws.
    Random,
    /// Best responses to the row player.
    Guided,
}

/// The data and the settings that all games share.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The training rows.
    pub data: &'a Dataset,
    /// The feature space.
    pub generator: &'a dyn Generator,
    /// How it is searched.
    pub search: Search,
    /// The paper's `B`.
    pub budget: usize,
    /// Whether the budget counts only new columns.
    pub dynamic_budget: bool,
    /// Whether the feature that is always 1 may be used.
    pub bias: bool,
    /// What the user knows about the columns.
    pub constraints: &'a Constraints,
    /// The most epochs of one game.
    pub max_epochs: usize,
    /// The gap that counts as solved.
    pub tol: f64,
    /// Seeds every random choice.
    pub seed: u64,
    /// Says when to give up.
    pub watch: &'a Watch,
}
