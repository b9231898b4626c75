//! Solvers of two-player zero-sum games. They know a matrix, and nothing of rules or labels.

mod auto;
mod basis;
pub mod capped;
mod crossover;
pub mod fictitious;
mod guess;
mod incremental;
mod inverse;
mod multiplicative;
mod nonzeros;
mod path;
mod problem;
mod ratio;
mod regret;
mod rounded;
mod sampled;
mod simplex;
mod tableau;
#[cfg(test)]
mod tests;

pub use problem::{Problem, Solution, Start, Support};

use crate::runtime::error::{Result, ensure};

/// A solver supplied by the caller.
pub type ExternalSolver = dyn Fn(&Problem) -> Result<Solution> + Send + Sync;

/// How a game is solved.
#[derive(serde::Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Solver {
    /// Pivoting to the exact solution, from the best start that can be had.
    Auto,
    /// The paper's Algorithm 1, averaged over independent runs.
    FictitiousPlay {
        /// Steps in each run.
        n_iter: u64,
        /// The number of runs.
        restarts: usize,
    },
    /// Alternating predictive regret matching+.
    RegretMatching {
        /// The most iterations.
        max_iter: u64,
    },
    /// The method of Freund and Schapire.
    MultiplicativeWeights {
        /// The most iterations.
        max_iter: u64,
    },
    /// The same, going on from its last strategy as columns arrive.
    IncrementalWeights {
        /// The most iterations in all.
        max_iter: u64,
    },
    /// Each player solves a random sub-game.
    SampledGames {
        /// The lines of its own that a player draws.
        size: usize,
        /// The accepted chance that a random line of the opponent beats a player's solution.
        risk: f64,
    },
    /// The caller's own.
    #[serde(skip)]
    External(Box<ExternalSolver>),
}

impl Solver {
    /// Solves `problem`. A solver may ignore `start` and `seed`.
    pub fn solve(&self, problem: &Problem, start: Option<&Start>, seed: u64) -> Result<Solution> {
        let (n_rows, n_columns) = (problem.matrix.n_rows(), problem.matrix.n_columns());
        ensure!(
            n_rows > 0 && n_columns > 0,
            "a game needs a row and a column, got a matrix of {n_rows} x {n_columns}"
        );
        match *self {
            Self::Auto => auto::solve(problem, start.and_then(|start| start.support.as_ref())),
            Self::FictitiousPlay { n_iter, restarts } => {
                fictitious::solve(problem, crate::kernels::level(), n_iter, restarts, seed)
            }
            Self::RegretMatching { max_iter } => regret::solve(problem, max_iter),
            Self::MultiplicativeWeights { max_iter } => multiplicative::solve(problem, max_iter),
            Self::IncrementalWeights { max_iter } => incremental::solve(problem, start, max_iter),
            Self::SampledGames { size, risk } => sampled::solve(problem, start, size, risk, seed),
            Self::External(ref solve) => solve(problem),
        }
    }
}
