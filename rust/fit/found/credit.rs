//! Corrects a term's strength where the quadratic is a poor guide to it.
//!
//! The loss on a number has no bound, so one outlier would pay any fee. Its terms are judged by the
//! errors of their own rows too. And a rule that makes a class sure leaves no curvature, so that it
//! seems free to remove. It is judged by the true loss of removing it.

use super::FoundTerm;
use crate::fit::full::Full;
use crate::fit::slopes::RowSlopes;
use crate::glm::symmetric::Cholesky;
use crate::kernels::{dense, masked};

/// The quadratic is near enough for a change of log-odds up to this.
const SMALL_WEIGHT: f64 = 2.0;
/// A sure rule is credited with at most so many of its fees.
const SAFE_FEES: f64 = 3.0;

/// For each of `pool`, which starts with the terms of the output. `factor` is of their posterior.
pub fn of_pool(
    full: &Full,
    output: usize,
    slopes: &RowSlopes,
    pool: &[FoundTerm],
    fees: &[f64],
    factor: impl Fn() -> Cholesky,
) -> Vec<f64> {
    if !full.fit.noise.is_known() {
        return by_own_errors(full, slopes, pool);
    }
    let mut credits = vec![1.0; pool.len()];
    let mut posterior = None;
    for (term, &weight) in full.outputs[output].term_weights().iter().enumerate() {
        if weight.abs() > SMALL_WEIGHT {
            let factor = posterior.get_or_insert_with(&factor);
            credits[term] = by_true_loss(full, output, slopes, factor, term, SAFE_FEES * fees[term]);
        }
    }
    credits
}

/// The model's variance of each gradient, over the mean of that and a sandwich estimate.
fn by_own_errors(full: &Full, slopes: &RowSlopes, pool: &[FoundTerm]) -> Vec<f64> {
    let squares = full.fit.noise.squares(full.loss(), &slopes.gradients, full.share);
    let (total, total_square) = (slopes.total_curvature(), squares.iter().sum::<f64>());
    let squares = masked::padded(squares.into_iter().map(|square| square / total_square.max(1e-300)));
    let credit = |term: &FoundTerm| {
        let (expected, own) = (term.predictor.moments(&slopes.curvatures), term.predictor.moments(&squares));
        let mean = expected.first / total;
        let by_model = (expected.second / total - mean * mean).max(1e-300);
        let by_errors = own.second - 2.0 * mean * own.first + mean * mean;
        (2.0 * by_model / (by_model + by_errors.max(0.0))).min(1.0)
    };
    pool.iter().map(credit).collect()
}

/// The loss of removing a term while the others make up for it, over what the quadratic says.
fn by_true_loss(
    full: &Full,
    output: usize,
    slopes: &RowSlopes,
    factor: &Cholesky,
    term: usize,
    enough: f64,
) -> f64 {
    let (weights, at) = (&full.outputs[output].weights, full.curves.size() + term);
    let mut unit = vec![0.0; weights.len()];
    unit[at] = 1.0;
    let covariances = factor.solve(&unit);
    let strength = weights[at].powi(2) / covariances[at];
    if strength >= enough {
        return 1.0;
    }
    let mut direction = vec![0.0; weights.len()];
    dense::add_scaled(&mut direction, -weights[at] / covariances[at], &covariances);
    let masses = full.loss().masses();
    let mut changes = vec![0.0; masses.len()];
    full.add_scores(output, &direction, &mut changes);
    let beyond_quadratic = |(row, &change): (usize, &f64)| {
        let quadratic = f64::from(slopes.curvatures[row]) * change / 2.0 - f64::from(slopes.gradients[row]);
        full.loss_change(slopes, row, change) - quadratic * change
    };
    let moved = changes.iter().enumerate().filter(|(_, change)| change.abs() > 1.0);
    let excess = 2.0 * moved.map(beyond_quadratic).sum::<f64>() / full.dispersion;
    (strength + excess).min(enough).max(strength) / strength.max(f64::MIN_POSITIVE)
}

impl Full<'_> {
    /// What the loss of one row rises by if its score changes so.
    pub(super) fn loss_change(&self, slopes: &RowSlopes, row: usize, change: f64) -> f64 {
        let (gradient, mass) = (f64::from(slopes.gradients[row]), self.loss().masses()[row]);
        let curvature = f64::from(slopes.curvatures[row]);
        if !self.null_sums().is_logistic() || mass == 0.0 {
            return change * (curvature * change / 2.0 - gradient);
        }
        // Exact for a row of one class. Equal rows of several have more curvature than their error shows.
        let error = (gradient.abs() / mass).min(1.0 - 1e-6);
        let of_mixture = (curvature - gradient.abs()).max(0.0) * change * change / 2.0;
        mass * (error * (-gradient.signum() * change).min(60.0).exp_m1()).ln_1p() + of_mixture
    }
}
