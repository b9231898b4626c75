//! The exact solver: the simplex method, from the best start that can be had.
//!
//! A game with a small support is solved in a few cheap pivots. For one that is not, a support is
//! guessed: from rough play by regret matching where that is cheap, else from those few pivots.
//! A crossover goes on from the guess. Under caps, or if it fails, the simplex method does.

use super::crossover::{ByLine, Crossover};
use super::guess::Guess;
use super::problem::first_greatest;
use super::simplex::Simplex;
use super::{Problem, Solution, Support, regret};
use crate::matrix::Matrix;
use crate::runtime::error::Result;
use crate::runtime::watch::Stop;

/// Pivots spent on finding out whether the support is small.
const TRIAL_PIVOTS: u64 = 40;
/// A game with a shorter side needs no guess.
const SMALL_SIDE: usize = 64;

/// Solves `problem`, from `start` if there is one.
pub fn solve(problem: &Problem, start: Option<&Support>) -> Result<Solution> {
    let matrix = problem.matrix;
    let (least, most) = matrix.extremes();
    // A common offset changes no strategy, but makes all columns nearly parallel.
    let offset = if least > 0.0 { least } else { most.min(0.0) };
    let shifted = (offset.abs() > most - least)
        .then(|| {
            Matrix::from_fn(matrix.n_rows(), matrix.n_columns(), |i, j| matrix.get(i, j) - offset)
        })
        .transpose()?;
    let game = Problem { matrix: shifted.as_ref().unwrap_or(matrix), ..*problem };

    let max_pivots = 1000 + 50 * (matrix.n_rows() + matrix.n_columns()) as u64;
    let start = start.filter(|start| !start.rows.is_empty() && !start.columns.is_empty());
    let mut simplex = Simplex::new(&game, &start.cloned().unwrap_or_else(|| pure_start(&game)));
    let is_large = matrix.n_rows().min(matrix.n_columns()) >= SMALL_SIDE;
    let may_guess = start.is_none() && is_large;
    let texture = may_guess.then(|| Texture::of(&game)).flatten();
    let is_trial = may_guess && (texture.is_some() || problem.caps.is_none());
    let mut stop = simplex.run(if is_trial { TRIAL_PIVOTS } else { max_pivots });
    let mut rough = None;
    if is_trial && stop == Stop::MaxIter {
        let so_far = match texture {
            Some(texture) => texture.play_roughly(&game)?,
            None => {
                let (p, q) = simplex.strategies();
                game.certify(p, q, TRIAL_PIVOTS, stop)
            }
        };
        let guess = Guess::new(&game, rough.insert(so_far));
        let (mut support, mut n_iter) = (guess.support(), TRIAL_PIVOTS);
        if problem.caps.is_none() {
            let mut crossover = Crossover::new(&game, &guess)?;
            let weights = crossover.solve();
            n_iter += crossover.n_pivots;
            // A path that broke off may have strayed further from the solution than the guess is.
            if let Some(weights) = weights {
                support = crossover.support();
                if let Some(exact) = if_exact(problem, weights, n_iter) {
                    return Ok(Solution { support: Some(support), ..exact });
                }
            }
        }
        simplex = Simplex::new(&game, &support);
        simplex.n_iter = n_iter;
        stop = simplex.run(n_iter + max_pivots);
    }
    let (p, q) = simplex.strategies();
    let exact = problem.certify(p, q, simplex.n_iter, stop);
    let allowed_gap = problem.allowed_gap();
    if exact.upper - exact.lower <= allowed_gap {
        return Ok(Solution { support: Some(simplex.support()), stop: Stop::Converged, ..exact });
    }
    // Time ran out, or rounding defeated the pivots. Regret matching needs no conditioning.
    let rough = match rough {
        Some(rough) if problem.watch.stop().is_some() => rough,
        _ => regret::solve(&game, 10_000)?,
    };
    let rough = problem.certify(rough.row_strategy, rough.column_strategy, 0, stop);
    let p = if rough.upper < exact.upper { rough.row_strategy } else { exact.row_strategy };
    let q = if rough.lower > exact.lower { rough.column_strategy } else { exact.column_strategy };
    let mut best =
        problem.certify(p, q, exact.n_iter, problem.watch.stop().unwrap_or(Stop::MaxIter));
    if best.upper - best.lower <= allowed_gap {
        best.stop = Stop::Converged;
    }
    Ok(best)
}

/// The solution, if its gap is no more than rounding. A wider `tol` does not excuse the crossover.
fn if_exact(problem: &Problem, weights: ByLine, n_iter: u64) -> Option<Solution> {
    let solution = problem.certify(weights.rows, weights.columns, n_iter, Stop::Converged);
    let rounding = Problem { tol: 0.0, ..*problem }.allowed_gap();
    (solution.upper - solution.lower <= rounding).then_some(solution)
}

/// The column that does best against uniform play, and the row on the edge of the reply to it.
fn pure_start(problem: &Problem) -> Support {
    let matrix = problem.matrix;
    let column = first_greatest(&matrix.column_payoffs(&vec![1.0; matrix.n_rows()]));
    let mut rows: Vec<usize> = (0..matrix.n_rows()).collect();
    rows.sort_by(|&a, &b| matrix.get(a, column).total_cmp(&matrix.get(b, column)));
    let mut filled = 0.0;
    let edge = rows.iter().position(|&row| {
        filled += problem.caps.map_or(1.0, |caps| caps[row]);
        filled >= 1.0
    });
    Support { rows: vec![rows[edge.unwrap_or(rows.len() - 1)]], columns: vec![column] }
}

/// A kind of game in which rough play is cheap beside pivots. A long rule game is often neither.
#[derive(Clone, Copy)]
enum Texture {
    /// Bytes keep the shape of its payoffs.
    Dense,
    /// Nearly all its payoffs are zero.
    Sparse,
}

impl Texture {
    fn of(problem: &Problem) -> Option<Self> {
        const SAMPLES: usize = 1024;
        let matrix = problem.matrix;
        let mut sample: Vec<f64> = (0..SAMPLES as u64)
            .map(|k| crate::runtime::rng::mix(0, k) as usize)
            .map(|at| matrix.get(at % matrix.n_rows(), at / matrix.n_rows() % matrix.n_columns()))
            .collect();
        if sample.iter().filter(|&&payoff| payoff != 0.0).count() < SAMPLES / 10 {
            return Some(Self::Sparse);
        }
        // A long game has few of its lines in play, and the crossover seldom reads the others.
        let (n_rows, n_columns) = (matrix.n_rows(), matrix.n_columns());
        let is_long = n_rows.max(n_columns) > 4 * n_rows.min(n_columns);
        if matches!(matrix, Matrix::Narrow(_)) && !is_long && problem.caps.is_none() {
            return Some(Self::Dense);
        }
        sample.sort_unstable_by(f64::total_cmp);
        let quartile_range = sample[SAMPLES * 3 / 4] - sample[SAMPLES / 4];
        let (least, most) = matrix.extremes();
        (quartile_range * 32.0 > most - least).then_some(Self::Dense)
    }

    /// A pivot's cost grows faster with the side than an iteration's, so a better guess pays more.
    /// It pays most under caps, where the pivots are not the crossover's cheap ones.
    fn play_roughly(self, problem: &Problem) -> Result<Solution> {
        let side = problem.matrix.n_rows().min(problem.matrix.n_columns()) as u64;
        let n_iter = match (self, problem.caps) {
            (Self::Dense, None) => 64 + side / 10,
            (Self::Sparse, None) => 64 + side / 4,
            (Self::Dense, Some(_)) => {
                100 + side / 16 + (side.saturating_pow(3) / 20_000_000).min(side / 2)
            }
            (Self::Sparse, Some(_)) => side,
        };
        let problem = &Problem { tol: 0.0, ..*problem };
        match self {
            Self::Dense => regret::solve_roughly(problem, n_iter),
            Self::Sparse => Ok(regret::solve_sparse(problem, n_iter)),
        }
    }
}
