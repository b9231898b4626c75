//! The bindings of the game of subsets. Sizes and settings are checked in Python.

use pyo3::prelude::*;

use super::arrays::Floats;
use super::job::Job;
use super::plain::Plain;
use super::selection::ObservationsArg;
use crate::runtime::error::Result;
use crate::runtime::rng;
use crate::selection::subsets::{self, Choices, Game, Mixture, Subset};
use crate::selection::{self, Rows};

#[derive(FromPyObject)]
enum PayoffArg<'py> {
    #[pyo3(from_item_all)]
    External { function: Py<PyAny> },
    #[pyo3(from_item_all)]
    RSquared { observations: ObservationsArg<'py>, fit_all: bool },
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct GameArg<'py> {
    payoff: PayoffArg<'py>,
    features: Plain<Choices>,
    rows: Plain<Choices>,
}

impl GameArg<'_> {
    fn run<T: Send>(
        &self,
        py: Python,
        job: &Job,
        work: impl FnOnce(Game) -> Result<T> + Send,
    ) -> PyResult<T> {
        let choices = [self.features.0, self.rows.0];
        match &self.payoff {
            &PayoffArg::RSquared { ref observations, fit_all } => observations.with(|data| {
                job.run(py, |_| {
                    let all_rows = Rows::new(data, false)?;
                    let design = all_rows.design();
                    let payoff = &|features: &[usize], rows: &[usize]| {
                        Ok(selection::r_squared(&design, features, rows, fit_all))
                    };
                    work(Game { choices, payoff })
                })
            }),
            PayoffArg::External { function } => job.run(py, |_| {
                let payoff = &|features: &[usize], rows: &[usize]| {
                    job.raised.attempt(|py| function.bind(py).call1((features, rows))?.extract())
                };
                work(Game { choices, payoff })
            }),
        }
    }
}

#[derive(serde::Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Method {
    TreeSearch { n_iter: usize, exploration: f64 },
    ProjectedGradient { n_iter: usize, n_samples: usize },
    Smoothing { n_iter: usize, n_samples: usize },
}

/// A player's marginals, and its subsets if they are known.
type Strategy = (Vec<f64>, Option<Mixture>);

/// Plays the game approximately, and gives each player's marginals.
#[pyfunction]
pub fn play_subsets(
    py: Python,
    game: GameArg,
    method: Plain<Method>,
    seed: u64,
    job: Job,
) -> PyResult<[Vec<f64>; 2]> {
    let rng = &mut rng::stream(seed, 0);
    game.run(py, &job, |game| match method.0 {
        Method::TreeSearch { n_iter, exploration } => {
            subsets::tree_search(game, n_iter, exploration, rng)
        }
        Method::ProjectedGradient { n_iter, n_samples } => {
            subsets::projected_gradient(game, n_iter, n_samples, rng)
        }
        Method::Smoothing { n_iter, n_samples } => subsets::smoothing(game, n_iter, n_samples, rng),
    })
}

/// Solves the game exactly: each player's subsets with their probabilities, and the value.
#[pyfunction]
pub fn double_oracle(py: Python, game: GameArg, job: Job) -> PyResult<([Mixture; 2], f64)> {
    game.run(py, &job, subsets::double_oracle)
}

/// What best responses would gain against both strategies.
#[pyfunction]
pub fn exploitability(
    py: Python,
    game: GameArg,
    strategies: [Strategy; 2],
    job: Job,
) -> PyResult<f64> {
    game.run(py, &job, |game| subsets::exploitability(game, strategies))
}

/// The payoff of one pair of subsets.
#[pyfunction]
pub fn subset_payoff(
    py: Python,
    game: GameArg,
    features: Subset,
    rows: Subset,
    job: Job,
) -> PyResult<f64> {
    game.run(py, &job, |game| (game.payoff)(&features, &rows))
}

/// `count` subsets of `size` items with these marginals.
#[pyfunction]
pub fn draw_subsets(
    marginals: Floats,
    size: usize,
    count: usize,
    seed: u64,
) -> PyResult<Vec<Subset>> {
    let (marginals, rng) = (marginals.as_slice()?, &mut rng::stream(seed, 0));
    let choices = Choices { n: marginals.len(), size };
    Ok((0..count).map(|_| choices.draw(marginals, rng)).collect())
}
