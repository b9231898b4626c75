//! Fictitious Play (the paper's Algorithm 1) and its parallel form: independent runs, averaged.

use rand::seq::SliceRandom;

use super::{Problem, Solution, capped};
use crate::kernels::Level;
use crate::kernels::lines::Lines;
use crate::kernels::narrow_play::{MAX_NARROW_PAYOFF, NarrowPlayer};
use crate::kernels::play::{Player, Run, WidePlayer};
use crate::matrix::Matrix;
use crate::runtime::error::Result;
use crate::runtime::watch::Stop;
use crate::runtime::{parallel, rng};

/// One thread plays up to this many runs in turns, if their sums fit in this much of its cache.
const MAX_TEAM: usize = 4;
const TEAM_BYTES: usize = 20_000;

/// What one run played, as probabilities.
struct Outcome {
    p: Vec<f64>,
    q: Vec<f64>,
    steps: u64,
}

/// The opening row of each run: all different, as long as there are rows enough.
pub fn opening_rows(n_rows: usize, restarts: usize, seed: u64) -> Vec<usize> {
    let mut rows: Vec<usize> = (0..n_rows).collect();
    let (drawn, _) = rows.partial_shuffle(&mut rng::stream(seed, 0), restarts.min(n_rows));
    drawn.iter().copied().cycle().take(restarts).collect()
}

/// Plays `restarts` runs of `n_iter` steps with the kernels of `level`.
pub fn solve(
    problem: &Problem,
    level: Level,
    n_iter: u64,
    restarts: usize,
    seed: u64,
) -> Result<Solution> {
    let matrix = problem.matrix;
    let starts = opening_rows(matrix.n_rows(), restarts, seed);
    let (least, most) = matrix.extremes();
    let runs = Runs { problem, level, n_iter, starts: &starts, magnitude: most.max(-least) };
    let outcomes = match (problem.caps, matrix) {
        (Some(caps), _) => {
            let by_row = matrix.transposed()?;
            runs.in_teams(1, |starts| Ok(vec![runs.play_capped(&by_row, caps, starts[0])]))?
        }
        (None, Matrix::Wide(lines)) => runs.play::<WidePlayer>(lines)?,
        (None, Matrix::Narrow(lines)) => runs.play_integers(lines)?,
    };
    let (mut p, mut q) = (vec![0.0; matrix.n_rows()], vec![0.0; matrix.n_columns()]);
    for outcome in &outcomes {
        p.iter_mut().zip(&outcome.p).for_each(|(sum, share)| *sum += share);
        q.iter_mut().zip(&outcome.q).for_each(|(sum, share)| *sum += share);
    }
    let steps: u64 = outcomes.iter().map(|outcome| outcome.steps).sum();
    let cut_short = steps < n_iter.saturating_mul(restarts as u64);
    let stop = problem.watch.stop().filter(|_| cut_short).unwrap_or(Stop::MaxIter);
    Ok(problem.certify(p, q, steps, stop))
}

struct Runs<'a> {
    problem: &'a Problem<'a>,
    level: Level,
    n_iter: u64,
    starts: &'a [usize],
    magnitude: f64,
}

impl Runs<'_> {
    /// Runs that have not begun when time is up are left out: they would only dilute the others.
    fn in_teams(
        &self,
        size: usize,
        play: impl Fn(&[usize]) -> Result<Vec<Outcome>> + Sync,
    ) -> Result<Vec<Outcome>> {
        let teams: Vec<&[usize]> = self.starts.chunks(size).collect();
        let by_team = parallel::map(teams.len(), |team| {
            (team == 0 || self.problem.watch.stop().is_none()).then(|| play(teams[team]))
        });
        let by_team: Vec<Vec<Outcome>> = by_team.into_iter().flatten().collect::<Result<_>>()?;
        Ok(by_team.into_iter().flatten().collect())
    }

    /// A common factor changes no reply, and smaller payoffs are re-based less often. Those of
    /// a rule game of two classes are all even.
    fn play_integers(&self, by_column: &Lines<i8>) -> Result<Vec<Outcome>> {
        let payoffs = (0..by_column.count()).flat_map(|column| by_column.line(column));
        let used_bits = payoffs.fold(0, |bits, payoff| bits | payoff);
        let halvings = used_bits.trailing_zeros().min(i8::BITS - 1);
        let magnitude = self.magnitude / f64::from(1 << halvings);
        if magnitude > f64::from(MAX_NARROW_PAYOFF) {
            return self.play::<WidePlayer>(&by_column.map(f64::from)?);
        }
        let reduced = by_column.map(|payoff| payoff >> halvings)?;
        Self { magnitude, ..*self }.play::<NarrowPlayer>(&reduced)
    }

    fn play<P: Player<Payoff: Sync>>(&self, by_column: &Lines<P::Payoff>) -> Result<Vec<Outcome>> {
        let by_row = by_column.transposed()?;
        let (n_rows, n_columns) = (by_row.count(), by_column.count());
        let in_cache = TEAM_BYTES / (P::SUM_BYTES * (n_rows + n_columns));
        let size = in_cache.min(self.starts.len() / parallel::threads()).clamp(1, MAX_TEAM);
        // About a millisecond between looks at the clock.
        let stride = (10_000_000 / (size * (n_rows + n_columns + 500)) as u64).max(1);
        self.in_teams(size, |starts| {
            let open = |&start: &usize| Run::<P>::new(n_rows, n_columns, self.magnitude, start);
            let mut runs: Vec<Run<P>> = starts.iter().map(open).collect::<Result<_>>()?;
            let mut steps = 0;
            while steps < self.n_iter && (steps == 0 || self.problem.watch.stop().is_none()) {
                let more = stride.min(self.n_iter - steps);
                Run::advance(&mut runs, self.level, &by_row, by_column, more);
                steps += more;
            }
            let shares = |counts: &[u64], total: u64| -> Vec<f64> {
                counts.iter().map(|&count| count as f64 / total as f64).collect()
            };
            let outcome = |run: &Run<P>| {
                let (p, q) =
                    (shares(&run.row_counts, steps + 1), shares(&run.column_counts, steps));
                Outcome { p, q, steps }
            };
            Ok(runs.iter().map(outcome).collect())
        })
    }

    /// Under caps the row player's best reply is a set of rows. It changes little from step to
    /// step, so only the change is multiplied by the matrix.
    fn play_capped(&self, by_row: &Matrix, caps: &[f64], start: usize) -> Outcome {
        let matrix = self.problem.matrix;
        let (n_rows, n_columns) = (matrix.n_rows(), matrix.n_columns());
        let distance: Vec<f64> =
            (0..n_rows).map(|i| ((i + n_rows - start) % n_rows) as f64).collect();
        let mut reply = capped::fill_lowest(&distance, caps);
        let mut reply_payoffs = by_row.row_payoffs(&reply);
        let (mut row_sums, mut column_sums) = (vec![0.0; n_rows], vec![0.0; n_columns]);
        let (mut p, mut q, mut steps) = (reply.clone(), vec![0.0; n_columns], 0);
        while steps < self.n_iter && (steps == 0 || self.problem.watch.stop().is_none()) {
            column_sums.iter_mut().zip(&reply_payoffs).for_each(|(sum, payoff)| *sum += payoff);
            let column = super::problem::first_greatest(&column_sums);
            matrix.add_columns(&mut row_sums, [(column, 1.0)].into_iter());
            let next = capped::fill_lowest(&row_sums, caps);
            by_row.add_columns(&mut reply_payoffs, (0..n_rows).map(|i| (i, next[i] - reply[i])));
            reply = next;
            p.iter_mut().zip(&reply).for_each(|(sum, share)| *sum += share);
            q[column] += 1.0;
            steps += 1;
        }
        super::problem::normalise(&mut p);
        super::problem::normalise(&mut q);
        Outcome { p, q, steps }
    }
}
