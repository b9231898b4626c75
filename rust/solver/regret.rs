//! Predictive regret matching+ (Farina, Kroer and Sandholm, 2021), alternating, with quadratic
//! averaging. Its strategies hold exact zeros, so each product reads only the lines in play.

use super::nonzeros::SparseLines;
use super::problem::normalise;
use super::rounded::{Aim, Rounded};
use super::{Problem, Solution, capped};
use crate::kernels::dense;
use crate::runtime::error::Result;
use crate::runtime::watch::Stop;

/// Iterations between two looks at the gap.
const CHECK_EVERY: u64 = 8;

/// One side's state. Gains are in units of the payoff range, and more is better.
struct Learner<'a> {
    strategy: Vec<f64>,
    /// Regrets, or under caps the point from which the next predictive step is taken.
    memory: Vec<f64>,
    caps: Option<&'a [f64]>,
    last_gains: Vec<f64>,
    surprise: f64,
}

impl<'a> Learner<'a> {
    fn new(len: usize, caps: Option<&'a [f64]>) -> Self {
        let mut strategy = caps.map_or(vec![1.0; len], <[f64]>::to_vec);
        normalise(&mut strategy);
        let memory = if caps.is_some() { strategy.clone() } else { vec![0.0; len] };
        Self { strategy, memory, caps, last_gains: vec![0.0; len], surprise: 0.0 }
    }

    fn observe(&mut self, gains: Vec<f64>) {
        let mean = dense::dot(&gains, &self.strategy);
        match self.caps {
            None => {
                for ((next, regret), gain) in
                    self.strategy.iter_mut().zip(&mut self.memory).zip(gains)
                {
                    *regret = (*regret + gain - mean).max(0.0);
                    *next = *regret + gain - mean;
                }
                normalise(&mut self.strategy);
            }
            // Regret matching knows no caps. Its counterpart is the predictive projected
            // gradient, with a step that shrinks as predictions miss.
            Some(caps) => {
                self.surprise +=
                    gains.iter().zip(&self.last_gains).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
                let radius = dense::extremes(caps).1.min(1.0).sqrt();
                let step = radius / self.surprise.sqrt().max(1e-6);
                dense::add_scaled(&mut self.memory, step, &gains);
                self.memory = capped::project(&self.memory, caps);
                self.strategy.copy_from_slice(&self.memory);
                dense::add_scaled(&mut self.strategy, step, &gains);
                self.strategy = capped::project(&self.strategy, caps);
                self.last_gains = gains;
            }
        }
    }
}

/// Iterates until the averaged strategies, or the latest ones, close the gap.
pub fn solve(problem: &Problem, max_iter: u64) -> Result<Solution> {
    let by_row = problem.matrix.transposed()?;
    Ok(play(problem, max_iter, |q| problem.matrix.row_payoffs(q), |p| by_row.row_payoffs(p)))
}

/// The same with each product taken in small integers, which is several times as quick.
pub fn solve_roughly(problem: &Problem, max_iter: u64) -> Result<Solution> {
    let matrix = problem.matrix;
    let by_column = Rounded::new(matrix)?;
    let by_row = by_column.transposed()?;
    let rows_aim = if problem.caps.is_some() { Aim::Many } else { Aim::Least };
    let against_columns = by_row.products(rows_aim, |q| matrix.row_payoffs(q));
    let against_rows = by_column.products(Aim::Greatest, |p| matrix.column_payoffs(p));
    Ok(play(problem, max_iter, against_columns, against_rows))
}

/// The same for a game that is mostly zeros, which its products skip.
pub fn solve_sparse(problem: &Problem, max_iter: u64) -> Solution {
    let (by_row, by_column) = SparseLines::of(problem.matrix);
    play(problem, max_iter, |q| by_column.combination(q), |p| by_row.combination(p))
}

/// `against_columns` gives each row's payoff, and `against_rows` each column's.
fn play(
    problem: &Problem,
    max_iter: u64,
    mut against_columns: impl FnMut(&[f64]) -> Vec<f64>,
    mut against_rows: impl FnMut(&[f64]) -> Vec<f64>,
) -> Solution {
    let by_column = problem.matrix;
    let (n_rows, n_columns) = (by_column.n_rows(), by_column.n_columns());
    let (least, most) = by_column.extremes();
    let (middle, range) = ((least + most) / 2.0, if most > least { most - least } else { 1.0 });
    let gains = |payoffs: &[f64], sign: f64| -> Vec<f64> {
        payoffs.iter().map(|payoff| sign * (payoff - middle) / range).collect()
    };
    let allowed_gap = problem.allowed_gap();
    let (mut rows, mut columns) =
        (Learner::new(n_rows, problem.caps), Learner::new(n_columns, None));
    let (mut p, mut q) = (Record::new(n_rows, n_columns), Record::new(n_columns, n_rows));
    let mut round = 0;
    let stop = loop {
        round += 1;
        let ending = problem.watch.stop().or((round >= max_iter).then_some(Stop::MaxIter));
        let check = ending.is_some() || round % CHECK_EVERY == 0;

        let row_payoffs = against_columns(&columns.strategy);
        q.add(round, &columns.strategy, &row_payoffs);
        if check {
            q.keep_best(&columns.strategy, &row_payoffs, |payoffs| -problem.least_payoff(payoffs));
        }
        rows.observe(gains(&row_payoffs, -1.0));

        let column_payoffs = against_rows(&rows.strategy);
        p.add(round, &rows.strategy, &column_payoffs);
        if check {
            p.keep_best(&rows.strategy, &column_payoffs, |payoffs| dense::extremes(payoffs).1);
        }
        columns.observe(gains(&column_payoffs, 1.0));

        if p.best_loss + q.best_loss <= 0.9 * allowed_gap {
            break Stop::Converged;
        }
        if let Some(stop) = ending {
            break stop;
        }
    };
    // Averages never forget a column. Dropping the faintest widens the gap by a twentieth at most.
    let faint = 0.05 * (p.best_loss + q.best_loss) / range / n_columns as f64;
    q.best.iter_mut().filter(|share| **share < faint).for_each(|share| *share = 0.0);
    problem.certify(p.best, q.best, round, stop)
}

/// A player's running average, and the best strategy seen. Payoffs are averaged alongside, so a
/// bound costs no extra product.
struct Record {
    average: Vec<f64>,
    payoffs: Vec<f64>,
    best: Vec<f64>,
    best_loss: f64,
}

impl Record {
    fn new(len: usize, opponent_len: usize) -> Self {
        let (average, payoffs) = (vec![0.0; len], vec![0.0; opponent_len]);
        Self { best: average.clone(), average, payoffs, best_loss: f64::INFINITY }
    }

    fn add(&mut self, round: u64, strategy: &[f64], payoffs: &[f64]) {
        let t = round as f64;
        let share = 6.0 * t / ((t + 1.0) * (2.0 * t + 1.0)); // t² over the sum of squares up to t
        for (means, new) in [(&mut self.average, strategy), (&mut self.payoffs, payoffs)] {
            means.iter_mut().zip(new).for_each(|(mean, new)| *mean += share * (new - *mean));
        }
    }

    fn keep_best(&mut self, latest: &[f64], payoffs: &[f64], loss: impl Fn(&[f64]) -> f64) {
        for (strategy, payoffs) in [(&self.average[..], &self.payoffs[..]), (latest, payoffs)] {
            let loss = loss(payoffs);
            if loss < self.best_loss {
                self.best_loss = loss;
                self.best.copy_from_slice(strategy);
            }
        }
    }
}
