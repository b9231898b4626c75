//! Which lines of a game are in play, as far as a rough solution tells.

use super::{Problem, Solution, Support};
use crate::kernels::dense;

/// What a rough solution says of one player's lines. At an exact solution each line has either
/// probability or a payoff away from the value.
pub struct Ranking {
    /// The lines, by how much more they have of the first.
    pub order: Vec<usize>,
    /// Each line's probability.
    pub shares: Vec<f64>,
    /// How far each line's payoff is from the value.
    pub distances: Vec<f64>,
    n_in_play: usize,
}

impl Ranking {
    fn new(shares: Vec<f64>, payoffs: &[f64]) -> Self {
        let total: f64 = shares.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let level = dense::dot(&shares, payoffs) / total;
        let distances: Vec<f64> = payoffs.iter().map(|payoff| (payoff - level).abs()).collect();
        let typical_share = dense::dot(&shares, &shares) / total;
        let typical_distance = distances.iter().sum::<f64>() / distances.len() as f64;
        let scores: Vec<f64> = shares
            .iter()
            .zip(&distances)
            .map(|(share, distance)| share * typical_distance - distance * typical_share)
            .collect();
        let mut order: Vec<usize> = (0..shares.len()).collect();
        order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        let n_in_play = scores.iter().filter(|&&score| score > 0.0).count();
        Self { order, shares, distances, n_in_play }
    }
}

pub struct Guess {
    pub rows: Ranking,
    pub columns: Ranking,
    /// This many of the likeliest rows seem to be in play, and as many columns.
    pub size: usize,
}

impl Guess {
    pub fn new(problem: &Problem, rough: &Solution) -> Self {
        let (matrix, p, q) = (problem.matrix, &rough.row_strategy, &rough.column_strategy);
        // A row at its cap is as far out of the basis as one at zero.
        let room: Vec<f64> = match problem.caps {
            None => p.clone(),
            Some(caps) => p.iter().zip(caps).map(|(share, cap)| share.min(cap - share)).collect(),
        };
        let rows = Ranking::new(room, &matrix.row_payoffs(q));
        let columns = Ranking::new(q.clone(), &matrix.column_payoffs(p));
        let size = ((rows.n_in_play + columns.n_in_play) / 2).clamp(1, p.len().min(q.len()));
        Self { rows, columns, size }
    }

    pub fn support(&self) -> Support {
        Support {
            rows: self.rows.order[..self.size].to_vec(),
            columns: self.columns.order[..self.size].to_vec(),
        }
    }
}
