//! The game as Rathi and Forsyth pose it: both players pick subsets of a fixed size, and any
//! function of the two is the payoff. Arrays of two hold the column player first.

mod choices;
mod exact;
mod gradient;
mod smoothing;
mod tree;

pub use choices::Choices;
pub use exact::{double_oracle, exploitability};
pub use gradient::projected_gradient;
pub use smoothing::{excessive_gap, smoothing};
pub use tree::tree_search;

use crate::runtime::cancel::checkpoint;
use crate::runtime::error::{Result, ensure};
use crate::runtime::parallel;
use crate::runtime::rng::Rng;

/// The column player maximises, and the row player minimises.
const SIGNS: [f64; 2] = [1.0, -1.0];

/// Sorted members.
pub type Subset = Vec<usize>;
/// Subsets with their probabilities.
pub type Mixture = Vec<(Subset, f64)>;
/// From features and rows to what the column player wins.
pub type Payoff<'a> = dyn Fn(&[usize], &[usize]) -> Result<f64> + Sync + 'a;

/// A game on subsets.
#[derive(Clone, Copy)]
pub struct Game<'a> {
    /// What the players choose from.
    pub choices: [Choices; 2],
    /// Must be finite.
    pub payoff: &'a Payoff<'a>,
}

impl Game<'_> {
    fn play(&self, features: &[usize], rows: &[usize]) -> Result<f64> {
        checkpoint();
        let payoff = (self.payoff)(features, rows)?;
        ensure!(
            payoff.abs() <= 1e100,
            "the payoff of features {features:?} must be finite and at most 1e100 in size, got {payoff:e}"
        );
        Ok(payoff)
    }

    /// Draws `count` pairs of subsets with these marginals, each with its payoff.
    fn sample(
        &self,
        marginals: [&[f64]; 2],
        count: usize,
        rng: &mut Rng,
    ) -> Result<Vec<([Subset; 2], f64)>> {
        let pairs: Vec<_> =
            (0..count).map(|_| [0, 1].map(|p| self.choices[p].draw(marginals[p], rng))).collect();
        let payoffs = parallel::map(count, |at| self.play(&pairs[at][0], &pairs[at][1]));
        pairs.into_iter().zip(payoffs).map(|(pair, payoff)| Ok((pair, payoff?))).collect()
    }
}
