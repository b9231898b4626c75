//! Inner products of many columns with many vectors, which is all the heavy work of a least-squares
//! response.

use std::ops::Range;

use fearless_simd::{Simd, dispatch, f64x8, prelude::*};

use super::level;

const LANES: usize = 8;
/// Rows taken at a time, so that the vectors stay in the cache from one column to the next.
const CHUNK: usize = 512;

/// `Σ column[i] · vector[i]` for every pair, column after column. All have the same length.
pub fn products(columns: &[&[f64]], vectors: &[&[f64]]) -> Vec<f64> {
    dispatch!(level(), simd => products_lanes(simd, columns, vectors))
}

#[inline(always)]
fn products_lanes<S: Simd>(simd: S, columns: &[&[f64]], vectors: &[&[f64]]) -> Vec<f64> {
    // Only the widest registers hold the sums of four columns with four vectors.
    if S::f32s::LEN == 16 {
        products_in_tiles::<S, 4>(simd, columns, vectors)
    } else {
        products_in_tiles::<S, 2>(simd, columns, vectors)
    }
}

/// `N` columns at a time.
#[inline(always)]
fn products_in_tiles<S: Simd, const N: usize>(
    simd: S,
    columns: &[&[f64]],
    vectors: &[&[f64]],
) -> Vec<f64> {
    let mut sums = vec![0.0; columns.len() * vectors.len()];
    let len = columns.first().map_or(0, |column| column.len());
    for first in (0..len).step_by(CHUNK) {
        let rows = first..len.min(first + CHUNK);
        for c in (0..columns.len()).step_by(N) {
            let some = lines_from::<N>(columns, c, &rows);
            for v in (0..vectors.len()).step_by(4) {
                let found = tile(simd, some, lines_from(vectors, v, &rows));
                for (a, found) in found.iter().enumerate().take(columns.len() - c) {
                    let cells = &mut sums[(c + a) * vectors.len()..][v..vectors.len()];
                    cells.iter_mut().zip(found).for_each(|(sum, part)| *sum += part);
                }
            }
        }
    }
    sums
}

/// A tile that hangs over the edge repeats the last line, and drops what that gives.
#[inline(always)]
fn lines_from<'a, const N: usize>(
    lines: &[&'a [f64]],
    first: usize,
    rows: &Range<usize>,
) -> [&'a [f64]; N] {
    let mut taken: [&[f64]; N] = [&[]; N];
    for (at, line) in (first..).zip(&mut taken) {
        *line = &lines[at.min(lines.len() - 1)][rows.clone()];
    }
    taken
}

#[inline(always)]
fn tile<S: Simd, const N: usize>(
    simd: S,
    columns: [&[f64]; N],
    vectors: [&[f64]; 4],
) -> [[f64; 4]; N] {
    let whole = columns[0].len() / LANES;
    let mut lanes = [[f64x8::splat(simd, 0.0); 4]; N];
    for at in 0..whole {
        for a in 0..N {
            let x = f64x8::load_array_ref(simd, &columns[a].as_chunks::<LANES>().0[at]);
            for b in 0..4 {
                lanes[a][b] +=
                    x * f64x8::load_array_ref(simd, &vectors[b].as_chunks::<LANES>().0[at]);
            }
        }
    }
    let mut sums = [[0.0; 4]; N];
    for a in 0..N {
        for b in 0..4 {
            let rest = columns[a][whole * LANES..].iter().zip(&vectors[b][whole * LANES..]);
            let in_lanes: f64 = lanes[a][b].to_array().iter().sum();
            sums[a][b] = in_lanes + rest.map(|(x, u)| x * u).sum::<f64>();
        }
    }
    sums
}

/// `Σ weights[i] · column[i]²`.
pub fn weighted_square(column: &[f64], weights: &[f64]) -> f64 {
    dispatch!(level(), _ => square_lanes(column, weights))
}

#[inline(always)]
fn square_lanes(column: &[f64], weights: &[f64]) -> f64 {
    let ((column, rest), (weights, rest_weights)) =
        (column.as_chunks::<16>(), weights.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (x, w) in column.iter().zip(weights) {
        sums = std::array::from_fn(|lane| sums[lane] + w[lane] * x[lane] * x[lane]);
    }
    sums.iter().sum::<f64>() + rest.iter().zip(rest_weights).map(|(x, w)| w * x * x).sum::<f64>()
}
