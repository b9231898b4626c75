//! How predictors correlate, going by a few of many rows.
//!
//! A Gram matrix reads every row for each pair. But it only steers a step that exact gradients and
//! an exact loss then evaluate, so on long data an estimate is enough.

use super::predictor::Values;
use super::{Gram, Moments, Predictor};
use crate::data::draw;
use crate::kernels::dense;
use crate::runtime::parallel;

/// The rows that are drawn. They count alike, so that products of rules are counts of bits.
const N_DRAWN: usize = 6144;
/// Each predictor gets this much variation of its own, in rows, so that two rare rules that agree
/// on the few rows drawn are not taken for one.
const OWN_VARIATION: f64 = 0.25;

/// Predictors on rows that were drawn in proportion to their weights.
pub struct Sketch {
    values: Vec<Values>,
    sums: Vec<f64>,
    /// The sum of squares about the mean.
    variations: Vec<f64>,
    n_drawn: f64,
}

impl Sketch {
    /// Whether so many rows are worth drawing from.
    pub fn suits(n_rows: usize) -> bool {
        n_rows > 2 * N_DRAWN
    }

    /// `weights` are padded like a mask.
    pub fn new(predictors: &[&Predictor], weights: &[f32]) -> Self {
        let factor = N_DRAWN as f64 / dense::sum_singles(weights);
        let sizes = weights.iter().map(|&weight| factor * f64::from(weight));
        let rows = draw::evenly_spaced(sizes, 0.5, N_DRAWN);
        let work = predictors.len() * N_DRAWN;
        let values = parallel::map_sized(predictors.len(), work, |at| predictors[at].on(&rows));
        let sums: Vec<f64> = values.iter().map(Values::sum).collect();
        let n_drawn = rows.len().max(1) as f64;
        let variation = |(own, sum): (&Values, &f64)| (own.dot(own) - sum * sum / n_drawn).max(0.0);
        Self {
            variations: values.iter().zip(&sums).map(variation).collect(),
            values,
            sums,
            n_drawn,
        }
    }

    /// Of two different predictors, by position.
    pub fn correlation(&self, a: usize, b: usize) -> f64 {
        let common =
            self.values[a].dot(&self.values[b]) - self.sums[a] * self.sums[b] / self.n_drawn;
        common
            / ((self.variations[a] + OWN_VARIATION) * (self.variations[b] + OWN_VARIATION)).sqrt()
    }

    /// The matrix with these correlations, and with the exact `moments` and `total` weight.
    pub fn gram(&self, moments: &[Moments], total: f64) -> Gram {
        let deviation = |own: &Moments| (own.second - own.first.powi(2) / total).max(0.0).sqrt();
        let deviations: Vec<f64> = moments.iter().map(deviation).collect();
        let product = |a: usize, b: usize| {
            let of_means = moments[a].first * moments[b].first / total;
            self.correlation(a, b) * deviations[a] * deviations[b] + of_means
        };
        let line = |a: usize| (0..a).map(|b| product(a, b)).chain([moments[a].second]).collect();
        let work = moments.len().pow(2) * N_DRAWN / 64;
        Gram {
            total,
            sums: moments.iter().map(|own| own.first).collect(),
            products: parallel::map_sized(moments.len(), work, line),
        }
    }
}
