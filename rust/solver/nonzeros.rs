//! A line of a game that is mostly zeros, as those of narrow rules are.

use crate::kernels::lines::Lines;
use crate::matrix::Matrix;

/// Adding one scattered entry costs about as much as adding this many in a vectorised pass.
const SCATTER_COST: usize = 5;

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
        let columns = match matrix {
            Matrix::Narrow(lines) => Self::of_lines(lines),
            Matrix::Wide(lines) => Self::of_lines(lines),
        };
        (columns.transposed(), columns)
    }

    fn of_lines<T: Copy + Default + PartialEq + Into<f64>>(lines: &Lines<T>) -> Self {
        let mut places = vec![0; lines.width()];
        let nonzeros = |index: usize| {
            let (line, mut count) = (lines.line(index), 0);
            // Every place is written and few are kept, which needs no branch to predict.
            for (place, &payoff) in line.iter().enumerate() {
                places[count] = place;
                count += usize::from(payoff != T::default());
            }
            Nonzeros(places[..count].iter().map(|&place| (place, line[place].into())).collect())
        };
        Self { lines: (0..lines.count()).map(nonzeros).collect(), len: lines.width() }
    }

    fn transposed(&self) -> Self {
        let mut counts = vec![0; self.len];
        self.lines.iter().flat_map(|line| &line.0).for_each(|&(place, _)| counts[place] += 1);
        let mut lines: Vec<_> = counts.into_iter().map(Vec::with_capacity).map(Nonzeros).collect();
        for (index, line) in self.lines.iter().enumerate() {
            line.0.iter().for_each(|&(place, value)| lines[place].0.push((index, value)));
        }
        Self { lines, len: self.lines.len() }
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
