//! A dense matrix under Gauss-Jordan exchanges, which are gathered and applied many at once.
//!
//! The matrix `T` stands for `outputs = T · inputs`, and an exchange swaps an output with an input.
//! That changes every entry, but choosing the next exchange takes only one row and one column. So
//! those two are worked out on demand, and the rest waits for a blocked product.

use crate::kernels::{dense, panel};
use crate::runtime::parallel;

/// Exchanges applied in one pass over the matrix.
const PANEL: usize = 32;

/// An exchange not yet applied. It adds `column[i] · row[j]` to entry `(i, j)`.
struct Pending {
    column: Vec<f64>,
    row: Vec<f64>,
}

/// A row or a column as it stands, with its place.
pub struct Indexed {
    pub index: usize,
    pub entries: Vec<f64>,
}

pub struct Tableau {
    rows: Vec<Vec<f64>>,
    pending: Vec<Pending>,
}

impl Tableau {
    pub fn new(rows: Vec<Vec<f64>>) -> Self {
        Self { rows, pending: Vec::new() }
    }

    pub fn row(&self, index: usize) -> Indexed {
        let mut row = self.rows[index].clone();
        let terms: Vec<_> =
            self.pending.iter().map(|change| (change.column[index], &change.row[..])).collect();
        dense::combine(&mut row, &terms);
        Indexed { index, entries: row }
    }

    pub fn column(&self, index: usize) -> Indexed {
        let mut column: Vec<f64> = self.rows.iter().map(|row| row[index]).collect();
        let terms: Vec<_> =
            self.pending.iter().map(|change| (change.row[index], &change.column[..])).collect();
        dense::combine(&mut column, &terms);
        Indexed { index, entries: column }
    }

    pub fn push_row(&mut self, entries: Vec<f64>) {
        self.rows.push(entries);
        self.pending.iter_mut().for_each(|change| change.column.push(0.0));
    }

    pub fn push_column(&mut self, entries: &[f64]) {
        self.rows.iter_mut().zip(entries).for_each(|(row, &entry)| row.push(entry));
        self.pending.iter_mut().for_each(|change| change.row.push(0.0));
    }

    /// Swaps the output of `row` with the input of `column`.
    pub fn exchange(&mut self, row: Indexed, column: Indexed) {
        let Indexed { index: i, entries: mut row } = row;
        let Indexed { index: j, entries: mut column } = column;
        // The two lines are replaced, not added to, so that no digits cancel.
        self.rows[i].fill(0.0);
        self.rows.iter_mut().for_each(|row| row[j] = 0.0);
        for change in &mut self.pending {
            (change.column[i], change.row[j]) = (0.0, 0.0);
        }
        let reciprocal = 1.0 / row[j];
        row.iter_mut().for_each(|entry| *entry *= -reciprocal);
        (row[j], column[i]) = (reciprocal, 1.0);
        self.pending.push(Pending { column, row });
        if self.pending.len() == PANEL {
            self.apply_pending();
        }
    }

    /// `T · inputs`.
    pub fn times(&self, inputs: &[f64]) -> Vec<f64> {
        let mut outputs: Vec<f64> = self.rows.iter().map(|row| dense::dot(row, inputs)).collect();
        for change in &self.pending {
            dense::add_scaled(&mut outputs, dense::dot(&change.row, inputs), &change.column);
        }
        outputs
    }

    /// `weightsᵀ · T`.
    pub fn combination(&self, weights: &[f64]) -> Vec<f64> {
        let applied = weights.iter().zip(&self.rows).map(|(&weight, row)| (weight, &row[..]));
        let pending = self
            .pending
            .iter()
            .map(|change| (dense::dot(&change.column, weights), &change.row[..]));
        let terms: Vec<_> = applied.chain(pending).collect();
        let mut sum = vec![0.0; self.rows[0].len()];
        dense::combine(&mut sum, &terms);
        sum
    }

    fn apply_pending(&mut self) {
        let pending = std::mem::take(&mut self.pending);
        let lines: Vec<&[f64]> = pending.iter().map(|change| &change.row[..]).collect();
        parallel::for_chunks(&mut self.rows, 64, |first, rows| {
            let (groups, rest) = rows.as_chunks_mut::<{ panel::ROWS }>();
            let mut top = first;
            for group in groups {
                let own = |change: &Pending| std::array::from_fn(|k| change.column[top + k]);
                let weights: Vec<_> = pending.iter().map(own).collect();
                panel::add_combinations(group.each_mut().map(Vec::as_mut_slice), &weights, &lines);
                top += panel::ROWS;
            }
            for (i, row) in (top..).zip(rest) {
                let terms: Vec<_> =
                    pending.iter().map(|change| (change.column[i], &change.row[..])).collect();
                dense::combine(row, &terms);
            }
        });
    }
}
