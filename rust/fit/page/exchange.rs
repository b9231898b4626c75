//! Improves a full page from its sums alone, by putting one line in the place of another.

use super::lines::Line;
use crate::glm::symmetric::{Matrix, sweep};
use crate::runtime::cancel::checkpoint;

/// One output's lines and candidates.
pub struct Pool {
    /// Their Gram matrix once the intercept has made up for what it can, with their gradients at 0 as
    /// a last row and column. It is swept on those that are held.
    matrix: Matrix,
    /// The line of each.
    lines: Vec<usize>,
    is_held: Vec<bool>,
}

impl Pool {
    /// The first `n_held` of `lines` are on the page.
    pub fn new(mut matrix: Matrix, lines: Vec<usize>, n_held: usize) -> Self {
        (0..n_held).for_each(|at| sweep(&mut matrix, at));
        Self { matrix, is_held: (0..lines.len()).map(|at| at < n_held).collect(), lines }
    }

    /// Each held variable, with its weight.
    pub fn held(&self) -> impl Iterator<Item = (usize, f64)> {
        (0..self.lines.len()).filter(|&at| self.is_held[at]).map(|at| (at, self.linear(at)))
    }

    fn linear(&self, at: usize) -> f64 {
        self.matrix[at][self.lines.len()]
    }

    /// What a held variable saves, or what another would.
    fn saving(&self, at: usize) -> f64 {
        self.linear(at).powi(2) / self.matrix[at][at].abs() / 2.0
    }

    /// What `candidate` would save in the place of `held`, and a number with the sign of its weight.
    fn saving_instead(&self, candidate: usize, held: usize) -> (f64, f64) {
        let (share, variance) = (self.matrix[candidate][held], -self.matrix[held][held]);
        let gradient = self.linear(candidate) + share * self.linear(held) / variance;
        (
            gradient * gradient
                / (self.matrix[candidate][candidate] + share * share / variance)
                / 2.0,
            gradient,
        )
    }

    fn toggle(&mut self, at: usize) {
        sweep(&mut self.matrix, at);
        self.is_held[at] ^= true;
    }
}

struct Exchange {
    output: usize,
    candidate: usize,
    /// The line that goes, unless there is room.
    line: Option<usize>,
    gain: f64,
}

/// Makes the exchanges that save more than `least_gain`, where each unit of length costs
/// `length_price` times what the weakest line saves. Says whether there were any.
pub fn exchange(
    lines: &[Line],
    pools: &mut [Pool],
    cap: usize,
    least_gain: f64,
    length_price: f64,
) -> bool {
    let mut price = None;
    for turn in 0..lines.len() {
        checkpoint();
        let mut savings: Vec<Option<f64>> = vec![None; lines.len()];
        for pool in pools.iter() {
            pool.held()
                .for_each(|(at, _)| *savings[pool.lines[at]].get_or_insert(0.0) += pool.saving(at));
        }
        let free = || {
            (0..lines.len())
                .filter(|&line| savings[line].is_some() && lines[line].required_at.is_none())
        };
        let saving = |line: usize| savings[line].unwrap_or(0.0);
        let Some(weakest) = free().map(|line| saving(line) / lines[line].length).reduce(f64::min)
        else {
            return false;
        };
        let price = *price.get_or_insert(least_gain.max(length_price * weakest));
        let worth = |line: usize| saving(line) - price * lines[line].length;
        let cheapest = free().min_by(|&a, &b| worth(a).total_cmp(&worth(b)));
        let has_room = savings.iter().flatten().count() < cap;

        let mut best = Exchange { output: 0, candidate: 0, line: None, gain: least_gain };
        for (output, pool) in pools.iter().enumerate() {
            let is_new = |&at: &usize| savings[pool.lines[at]].is_none();
            for candidate in (0..pool.lines.len()).filter(is_new) {
                let new = &lines[pool.lines[candidate]];
                let mut offer = |line: Option<usize>, (saving, gradient): (f64, f64)| {
                    let gain = saving - price * new.length - line.map_or(0.0, worth);
                    // In single precision, equal exchanges tie, and the first of them wins.
                    if gain as f32 > best.gain as f32 && new.signs.allow(gradient) {
                        best = Exchange { output, candidate, line, gain };
                    }
                };
                if has_room || pool.held().all(|(at, _)| Some(pool.lines[at]) != cheapest) {
                    offer(
                        cheapest.filter(|_| !has_room),
                        (pool.saving(candidate), pool.linear(candidate)),
                    );
                }
                for (held, _) in
                    pool.held().filter(|&(at, _)| lines[pool.lines[at]].required_at.is_none())
                {
                    offer(Some(pool.lines[held]), pool.saving_instead(candidate, held));
                }
            }
        }
        if best.gain <= least_gain {
            return turn > 0;
        }
        for pool in pools.iter_mut() {
            let held = pool.held().map(|(at, _)| at).find(|&at| Some(pool.lines[at]) == best.line);
            held.into_iter().for_each(|at| pool.toggle(at));
        }
        pools[best.output].toggle(best.candidate);
    }
    true
}
