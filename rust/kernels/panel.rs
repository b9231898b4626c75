//! Adds combinations of the same few lines to many rows, which is the heavy work of an inversion.

use fearless_simd::{Simd, dispatch, f64x8, prelude::*};

use super::level;

/// Rows whose sums stay in registers together, so that a line is read once for all of them.
pub const ROWS: usize = 4;

/// `rows[r] += Σ weights[k][r] · lines[k]`, in the order of `lines`. All have the same length.
pub fn add_combinations(rows: [&mut [f64]; ROWS], weights: &[[f64; ROWS]], lines: &[&[f64]]) {
    dispatch!(level(), simd => add_lanes(simd, rows, weights, lines));
}

#[inline(always)]
fn add_lanes<S: Simd>(
    simd: S,
    mut rows: [&mut [f64]; ROWS],
    weights: &[[f64; ROWS]],
    lines: &[&[f64]],
) {
    let (len, mut done) = (rows[0].len(), 0);
    // Narrower registers cannot hold two vectors of each row.
    while S::f32s::LEN == 16 && done + 16 <= len {
        add_tile::<S, 2>(simd, &mut rows, weights, lines, done);
        done += 16;
    }
    while done + 8 <= len {
        add_tile::<S, 1>(simd, &mut rows, weights, lines, done);
        done += 8;
    }
    for (r, row) in rows.iter_mut().enumerate() {
        for (weights, line) in weights.iter().zip(lines) {
            row[done..].iter_mut().zip(&line[done..]).for_each(|(sum, x)| *sum += weights[r] * x);
        }
    }
}

/// For `N` vectors of each row, from the entry `first` on.
#[inline(always)]
fn add_tile<S: Simd, const N: usize>(
    simd: S,
    rows: &mut [&mut [f64]; ROWS],
    weights: &[[f64; ROWS]],
    lines: &[&[f64]],
    first: usize,
) {
    let mut sums = [[f64x8::splat(simd, 0.0); N]; ROWS];
    for (sums, row) in sums.iter_mut().zip(rows.iter()) {
        for (sum, part) in sums.iter_mut().zip(row[first..][..8 * N].as_chunks::<8>().0) {
            *sum = f64x8::load_array_ref(simd, part);
        }
    }
    for (weights, line) in weights.iter().zip(lines) {
        let parts = line[first..][..8 * N].as_chunks::<8>().0;
        for k in 0..N {
            let part = f64x8::load_array_ref(simd, &parts[k]);
            for r in 0..ROWS {
                sums[r][k] += part * weights[r];
            }
        }
    }
    for (sums, row) in sums.iter().zip(rows) {
        for (sum, part) in sums.iter().zip(row[first..][..8 * N].as_chunks_mut::<8>().0) {
            sum.store_array(part);
        }
    }
}
