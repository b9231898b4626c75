//! Inverts the largest well-conditioned square part of a matrix, by blocked Gauss-Jordan exchange.

use crate::kernels::{dense, panel};
use crate::runtime::parallel;
use crate::runtime::watch::Watch;

/// Pivot rows applied in one pass over the matrix.
const PANEL: usize = 32;
/// A row whose best pivot is smaller depends on the rows before it.
const MIN_PIVOT: f64 = 1e-9;

/// Exchanges each row, in order, with the free column that gives the largest pivot; the first
/// row takes column 0. Returns the `(row, column)` pivots.
///
/// With `S` the matrix on those rows and columns, entry `(r, c')` ends as `S⁻¹[c, r']`, for pivots
/// `(r, c)` and `(r', c')`. When time is up the rows not yet reached are left out.
pub fn exchange(rows: &mut [Vec<f64>], watch: &Watch) -> Vec<(usize, usize)> {
    let width = rows.first().map_or(0, Vec::len);
    let mut free: Vec<usize> = (0..width).collect();
    let mut pivots = Vec::new();
    for top in (0..rows.len()).step_by(PANEL) {
        if top > 0 && watch.stop().is_some() {
            break;
        }
        let (above, rest) = rows.split_at_mut(top);
        let (panel, below) = rest.split_at_mut(PANEL.min(rest.len()));
        let first_pivot = pivots.len();
        for offset in 0..panel.len() {
            let size = |&slot: &usize| panel[offset][free[slot]].abs();
            let choices = if top + offset == 0 { 1 } else { free.len() };
            let best = (0..choices).max_by(|a, b| size(a).total_cmp(&size(b)));
            let Some(slot) = best.filter(|slot| size(slot) > MIN_PIVOT) else { continue };
            let column = free.swap_remove(slot);
            let mut pivot_row = std::mem::take(&mut panel[offset]);
            let reciprocal = 1.0 / std::mem::replace(&mut pivot_row[column], -1.0);
            pivot_row.iter_mut().for_each(|value| *value *= -reciprocal);
            for row in panel.iter_mut().filter(|row| !row.is_empty()) {
                substitute(row, &[(column, &pivot_row)]);
            }
            panel[offset] = pivot_row;
            pivots.push((top + offset, column));
        }
        let applied: Vec<(usize, &[f64])> = pivots[first_pivot..]
            .iter()
            .map(|&(row, column)| (column, &panel[row - top][..]))
            .collect();
        for part in [above, below] {
            parallel::for_chunks(part, 64, |_, rows| {
                let (groups, rest) = rows.as_chunks_mut();
                groups.iter_mut().for_each(|group| substitute_together(group, &applied));
                rest.iter_mut().for_each(|row| substitute(row, &applied));
            });
        }
    }
    pivots
}

fn substitute(row: &mut [f64], pivots: &[(usize, &[f64])]) {
    let terms: Vec<(f64, &[f64])> = pivots
        .iter()
        .map(|&(column, pivot_row)| (std::mem::take(&mut row[column]), pivot_row))
        .filter(|term| term.0 != 0.0)
        .collect();
    dense::combine(row, &terms);
}

fn substitute_together(rows: &mut [Vec<f64>; panel::ROWS], pivots: &[(usize, &[f64])]) {
    let (mut weights, mut lines) = (Vec::new(), Vec::new());
    for &(column, pivot_row) in pivots {
        let own = rows.each_mut().map(|row| std::mem::take(&mut row[column]));
        if own != [0.0; panel::ROWS] {
            weights.push(own);
            lines.push(pivot_row);
        }
    }
    panel::add_combinations(rows.each_mut().map(Vec::as_mut_slice), &weights, &lines);
}
