//! A line of a game that is mostly zeros, as those of narrow rules are.

use crate::matrix::Matrix;

/// Adding one scattered entry costs about as much as adding this many in a vectorised pass.
const SCATTER_COST: usize = 5;

#[derive(Clone, Default)]
pub struct Nonzeros(Vec<(usize, f64)>);

impl Nonzeros {
    /// `None` if the line is quicker to add whole.
    pub fn of(line: impl ExactSizeIterator<Item = f64>) -> Option<Self> {
        let most = line.len() / SCATTER_COST;
        let entries = line.enumerate().filter(|entry| entry.1 != 0.0);
        let entries: Vec<_> = entries.take(most + 1).collect();
        (entries.len() <= most).then_some(Self(entries))
    }

    /// `sum += weight · line`.
    pub fn add_to(&self, sum: &mut [f64], weight: f64) {
        self.0.iter().for_each(|&(place, value)| sum[place] += weight * value);
    }
}

/// All rows of a game, or all its columns.
pub struct SparseLines {
    lines: Vec<Nonzeros>,
    len: usize,
}

impl SparseLines {
    /// The rows and the columns.
    pub fn of(matrix: &Matrix) -> (Self, Self) {
        let (n_rows, n_columns) = (matrix.n_rows(), matrix.n_columns());
        let mut rows = vec![Nonzeros::default(); n_rows];
        let mut columns = vec![Nonzeros::default(); n_columns];
        for (j, column) in columns.iter_mut().enumerate() {
            for (i, row) in rows.iter_mut().enumerate() {
                let payoff = matrix.get(i, j);
                if payoff != 0.0 {
                    row.0.push((j, payoff));
                    column.0.push((i, payoff));
                }
            }
        }
        (Self { lines: rows, len: n_columns }, Self { lines: columns, len: n_rows })
    }

    /// `Σ weight · line`.
    pub fn combination(&self, weights: &[f64]) -> Vec<f64> {
        let mut sum = vec![0.0; self.len];
        for (line, &weight) in self.lines.iter().zip(weights).filter(|term| *term.1 != 0.0) {
            line.add_to(&mut sum, weight);
        }
        sum
    }
}
