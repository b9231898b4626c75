//! What a curve is expected to look like before the labels are seen: a sum of Gaussian parts, each
//! with a variance of its own.

use super::curve::Curve;
use crate::glm::symmetric::Matrix;

/// Along a column, the slope of the smooth part forgets itself at this rate.
const FORGETTING: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A straight line over the whole column.
    Line,
    /// A slope that changes slowly.
    Smooth,
    /// Pieces that have nothing to do with each other.
    Rough,
    /// Levels that have nothing to do with each other.
    Level,
    Missing,
}

impl Kind {
    pub const ALL: [Self; 5] = [Self::Line, Self::Smooth, Self::Rough, Self::Level, Self::Missing];
}

/// The covariance of a curve's weights, for each unit of variance.
pub struct Part {
    pub kind: Kind,
    pub covariance: Matrix,
}

/// `shares` has the mass of each slot.
pub fn parts(curve: &Curve, shares: &[f64]) -> Vec<Part> {
    let n_plain = curve.n_plain();
    let mut parts = if n_plain > 1 && !curve.positions.is_empty() {
        ordered_parts(curve, &shares[..=n_plain])
    } else {
        // A weight is a level less the base, which all of them share.
        let covariance = filled(curve, |a, b| if a == b { 2.0 } else { 1.0 });
        (n_plain > 0).then_some(Part { kind: Kind::Level, covariance }).into_iter().collect()
    };
    if curve.has_missing {
        let mut covariance = filled(curve, |_, _| 0.0);
        covariance[n_plain][n_plain] = 1.0;
        parts.push(Part { kind: Kind::Missing, covariance });
    }
    parts
}

fn filled(curve: &Curve, entry: impl Fn(usize, usize) -> f64) -> Matrix {
    let (size, n_plain) = (curve.pieces.len(), curve.n_plain());
    let row = |a| (0..size).map(|b| if b.max(a) < n_plain { entry(a, b) } else { 0.0 }).collect();
    (0..size).map(row).collect()
}

/// Each is scaled so that the curve's values vary by 1 over the rows.
fn ordered_parts(curve: &Curve, shares: &[f64]) -> Vec<Part> {
    let count = shares.len() - 1;
    let shares = normalised(shares.iter().map(|share| share + f64::EPSILON).collect());
    let widths =
        normalised(curve.positions.windows(2).map(|at| at[1] / 2.0 - at[0] / 2.0).collect());
    let ranks = normalised(shares.windows(2).map(|pair| pair[0] + pair[1]).collect());
    // Distance lies between that of the values and that of their ranks, so that skew does no harm.
    let sizes: Vec<f64> = widths.iter().zip(&ranks).map(|(a, b)| (a + b) / 2.0).collect();
    let strides = normalised(widths.iter().zip(&ranks).map(|(a, b)| (a * b).sqrt()).collect());
    let (places, below) = (running(&strides), running(&shares));

    let part = |kind: Kind, of_rises: &dyn Fn(usize, usize) -> f64| {
        let pairs = (0..count).flat_map(|a| (0..count).map(move |b| (a, b)));
        let spread = |(a, b): (usize, usize)| below[a.min(b)] * (1.0 - below[a.max(b)]);
        let variance: f64 = pairs.map(|(a, b)| of_rises(a, b) * spread((a, b))).sum();
        // Below the base, a piece falls with the column.
        let sign = |piece: usize| if piece < curve.base { -1.0 } else { 1.0 };
        let entry = |a, b| sign(a) * sign(b) * of_rises(a, b) / variance.max(1e-9);
        Part { kind, covariance: filled(curve, entry) }
    };
    let memory = |a: usize, b: usize| (-FORGETTING * (places[a] - places[b]).abs()).exp();
    vec![
        part(Kind::Line, &|a, b| widths[a] * widths[b]),
        part(Kind::Smooth, &|a, b| sizes[a] * sizes[b] * memory(a, b)),
        part(Kind::Rough, &|a, b| if a == b { sizes[a] + 1.0 / count as f64 } else { 0.0 }),
    ]
}

fn normalised(values: Vec<f64>) -> Vec<f64> {
    let total = values.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    values.into_iter().map(|value| value / total).collect()
}

fn running(values: &[f64]) -> Vec<f64> {
    let sums = values.iter().scan(0.0, |total, value| {
        *total += value;
        Some(*total)
    });
    sums.collect()
}
