//! Inner products of many columns with many vectors, which is all the heavy work of a least-squares
//! response.

use fearless_simd::dispatch;

use super::level;

const LANES: usize = 8;
/// Rows taken at a time, so that the vectors stay in the cache from one column to the next.
const CHUNK: usize = 512;

/// `Σ column[i] · vector[i]` for every pair, column after column. All have the same length.
pub fn products(columns: &[&[f64]], vectors: &[&[f64]]) -> Vec<f64> {
    dispatch!(level(), _ => products_in_tiles(columns, vectors))
}

#[inline(always)]
fn products_in_tiles(columns: &[&[f64]], vectors: &[&[f64]]) -> Vec<f64> {
    let mut sums = vec![0.0; columns.len() * vectors.len()];
    let len = columns.first().map_or(0, |column| column.len());
    for first in (0..len).step_by(CHUNK) {
        let rows = first..len.min(first + CHUNK);
        // A tile that hangs over the edge repeats the last line, and drops what that gives.
        let line = |lines: &[&'_ [f64]], at: usize| at.min(lines.len() - 1);
        for c in (0..columns.len()).step_by(2) {
            let pair = [0, 1].map(|k| &columns[line(columns, c + k)][rows.clone()]);
            for v in (0..vectors.len()).step_by(4) {
                let four = [0, 1, 2, 3].map(|k| &vectors[line(vectors, v + k)][rows.clone()]);
                for (a, found) in tile(pair, four).iter().enumerate().take(columns.len() - c) {
                    let cells = &mut sums[(c + a) * vectors.len()..][v..vectors.len()];
                    cells.iter_mut().zip(found).for_each(|(sum, part)| *sum += part);
                }
            }
        }
    }
    sums
}

#[inline(always)]
fn tile(columns: [&[f64]; 2], vectors: [&[f64]; 4]) -> [[f64; 4]; 2] {
    let whole = columns[0].len() / LANES;
    let [x, y] = columns.map(|line| &line.as_chunks::<LANES>().0[..whole]);
    let [p, q, r, s] = vectors.map(|line| &line.as_chunks::<LANES>().0[..whole]);
    let mut lanes = [[[0.0; LANES]; 4]; 2];
    for at in 0..whole {
        for (lanes, x) in lanes.iter_mut().zip([x[at], y[at]]) {
            for (lanes, u) in lanes.iter_mut().zip([p[at], q[at], r[at], s[at]]) {
                *lanes = std::array::from_fn(|lane| lanes[lane] + x[lane] * u[lane]);
            }
        }
    }
    std::array::from_fn(|a| {
        std::array::from_fn(|b| {
            let rest = columns[a].iter().zip(vectors[b]).skip(whole * LANES);
            lanes[a][b].iter().sum::<f64>() + rest.map(|(x, u)| x * u).sum::<f64>()
        })
    })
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
