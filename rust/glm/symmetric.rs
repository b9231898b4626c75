//! Dense symmetric matrices: Cholesky's factor, and the sweep operator.

use std::ops::Range;

use crate::kernels::dense;
use crate::kernels::panel::{ROWS, add_combinations};
use crate::runtime::cancel::checkpoint;

/// By rows.
pub type Matrix = Vec<Vec<f64>>;

/// A pivot counts as at least this share of its first value, which rounding may have used up.
const LEAST_PIVOT: f64 = 1e-12;
/// Lines of a triangle that are added at once, over the width of the longest.
const STAIR: usize = 64;

/// `U` of `A = UᵀU`, for a positive definite `A`.
pub struct Cholesky(Matrix);

impl Cholesky {
    /// Reads the upper triangle.
    pub fn new(mut matrix: Matrix) -> Self {
        let size = matrix.len();
        eliminate(&mut matrix, size);
        Self(matrix)
    }

    /// `A⁻¹ · right`.
    pub fn solve(&self, right: &[f64]) -> Vec<f64> {
        let mut values = right.to_vec();
        for (at, row) in self.0.iter().enumerate() {
            values[at] /= row[at];
            let known = values[at];
            dense::add_scaled(&mut values[at + 1..], -known, &row[at + 1..]);
        }
        for (at, row) in self.0.iter().enumerate().rev() {
            values[at] = (values[at] - dense::dot(&row[at + 1..], &values[at + 1..])) / row[at];
        }
        values
    }

    /// Of `A`.
    pub fn log_determinant(&self) -> f64 {
        self.0.iter().enumerate().map(|(at, row)| 2.0 * row[at].ln()).sum()
    }

    /// `A⁻¹`, in a form from which any block on its diagonal is cheap.
    pub fn inverse(&self) -> Inverse {
        let (upper, size) = (&self.0, self.0.len());
        let mut root = vec![vec![0.0; size]; size];
        for first in (0..size).step_by(ROWS) {
            checkpoint();
            let (done, rest) = root.split_at_mut(first);
            let block = &mut rest[..ROWS.min(size - first)];
            for start in (0..first).step_by(STAIR) {
                let end = first.min(start + STAIR);
                let weight = |line: usize, row: usize| -upper[start + line][first + row];
                add_lines(block, 0..end, &done[start..end], 0, weight);
            }
            for row in 0..block.len() {
                let (at, (earlier, later)) = (first + row, block.split_at_mut(row));
                let own = &mut later[0][..=at];
                own[at] = 1.0;
                for (line, values) in earlier.iter().enumerate() {
                    dense::add_scaled(own, -upper[first + line][at], values);
                }
                own.iter_mut().for_each(|value| *value /= upper[at][at]);
            }
        }
        Inverse(root)
    }
}

/// The lower triangle `W` of `A⁻¹ = WᵀW`.
pub struct Inverse(Matrix);

impl Inverse {
    /// The rows and columns of `A⁻¹` in `range`.
    pub fn block(&self, range: Range<usize>) -> Matrix {
        let (start, size) = (range.start, range.len());
        let mut block = vec![vec![0.0; size]; size];
        for (first, rows) in (0..).step_by(ROWS).zip(block.chunks_mut(ROWS)) {
            let (lines, width) = (&self.0[start + first..], first + rows.len());
            add_lines(rows, 0..width, lines, start, |line, row| lines[line][start + first + row]);
        }
        mirror_lower(&mut block);
        block
    }

    /// The whole of `A⁻¹`.
    pub fn whole(&self) -> Matrix {
        self.block(0..self.0.len())
    }

    /// One entry on the diagonal of `A⁻¹`.
    pub fn diagonal(&self, at: usize) -> f64 {
        self.0[at..].iter().map(|row| row[at] * row[at]).sum()
    }
}

/// What is left of `matrix` once its first `count` variables have been solved for: their Schur
/// complement. Reads the upper triangle.
pub fn complement(mut matrix: Matrix, count: usize) -> Matrix {
    eliminate(&mut matrix, count);
    let size = matrix.len();
    let row = |a: usize| (count..size).map(|b| matrix[a.min(b)][a.max(b)]).collect();
    (count..size).map(row).collect()
}

/// `matrix · vector`.
pub fn times(matrix: &Matrix, vector: &[f64]) -> Vec<f64> {
    matrix.iter().map(|row| dense::dot(row, vector)).collect()
}

/// Of two square matrices.
pub fn product(left: &Matrix, right: &Matrix) -> Matrix {
    let row = |weights: &Vec<f64>| {
        let mut sums = vec![0.0; right.len()];
        let terms: Vec<(f64, &[f64])> =
            weights.iter().zip(right).map(|(&w, line)| (w, &line[..])).collect();
        dense::combine(&mut sums, &terms);
        sums
    };
    left.iter().map(row).collect()
}

/// Copies the lower triangle to the upper one.
pub fn mirror_lower(matrix: &mut Matrix) {
    for a in 0..matrix.len() {
        let (above, rest) = matrix.split_at_mut(a);
        above.iter_mut().zip(&rest[0]).for_each(|(row, &entry)| row[a] = entry);
    }
}

/// Solves for one more variable, or for one fewer if it was swept already. On the swept variables
/// the matrix holds minus their inverse, and on the others their Schur complement.
pub fn sweep(matrix: &mut Matrix, pivot: usize) {
    let line = matrix[pivot].clone();
    for (row, &entry) in matrix.iter_mut().zip(&line) {
        dense::add_scaled(row, -entry / line[pivot], &line);
    }
    for (at, entry) in line.iter().enumerate() {
        matrix[at][pivot] = entry / line[pivot].abs();
        matrix[pivot][at] = matrix[at][pivot];
    }
    matrix[pivot][pivot] = -1.0 / line[pivot];
}

/// Cholesky's steps on the first `count` rows, in the upper triangle.
fn eliminate(matrix: &mut Matrix, count: usize) {
    let size = matrix.len();
    let floors: Vec<f64> = (0..count).map(|at| LEAST_PIVOT * matrix[at][at]).collect();
    for first in (0..size).step_by(ROWS) {
        checkpoint();
        let (done, rest) = matrix.split_at_mut(first);
        let (pivots, block) = (&done[..first.min(count)], &mut rest[..ROWS.min(size - first)]);
        add_lines(block, first..size, pivots, first, |line, row| -pivots[line][first + row]);
        for at in first..count.min(first + block.len()) {
            let (own, later) = block[at - first..].split_first_mut().expect("it is in the block");
            let root = own[at].max(floors[at]).sqrt();
            own[at..].iter_mut().for_each(|value| *value /= root);
            own[at] = root;
            for (next, row) in (at + 1..).zip(later) {
                dense::add_scaled(&mut row[next..], -own[next], &own[next..]);
            }
        }
    }
}

/// `rows[r][columns] += Σ weight(k, r) · lines[k][from..]`, for up to [`ROWS`] rows.
fn add_lines(
    rows: &mut [Vec<f64>],
    columns: Range<usize>,
    lines: &[Vec<f64>],
    from: usize,
    weight: impl Fn(usize, usize) -> f64,
) {
    let (count, width) = (rows.len(), columns.len());
    let of_line = |k| std::array::from_fn(|r| if r < count { weight(k, r) } else { 0.0 });
    let weights: Vec<[f64; ROWS]> = (0..lines.len()).map(of_line).collect();
    let lines: Vec<&[f64]> = lines.iter().map(|line| &line[from..from + width]).collect();
    let mut padding = vec![vec![0.0; width]; ROWS - count];
    let own = rows.iter_mut().map(|row| &mut row[columns.clone()]);
    let mut all = own.chain(padding.iter_mut().map(Vec::as_mut_slice));
    add_combinations(std::array::from_fn(|_| all.next().expect("it is padded")), &weights, &lines);
}
