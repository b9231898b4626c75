//! Corrects a term's strength where the quadratic is a poor guide to it.
//!
//! The loss on a number has no bound, so one outlier would pay any fee. Its terms are judged by the
//! errors of their own rows too. And a rule that makes a class sure leaves no curvature, so that it
//! seems free to remove. It is judged by the true loss of removing it. So is a rule on a hazard, whose
//! z-score is skewed: a few early events look far surer than they are.

use std::cell::LazyCell;

use super::FoundTerm;
use crate::fit::full::Full;
use crate::fit::slopes::RowSlopes;
use crate::glm::Sums;
use crate::glm::symmetric::Cholesky;
use crate::kernels::masked;

/// The quadratic is near enough for a change of log-odds up to this.
const SMALL_WEIGHT: f64 = 2.0;
/// The same for the logarithm of a hazard.
const SMALL_HAZARD_WEIGHT: f64 = 0.2;
/// Where the squared errors of a term's rows are so many times the usual ones, half of that counts.
const CLEAR_EXCESS: f64 = 5.0;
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
    let weights = full.outputs[output].term_weights();
    let posterior = LazyCell::new(factor);
    let own_part = |term: usize| OwnPart::new(full, output, &posterior, term);
    if full.fit.noise.is_known() {
        let small = if full.is_hazard() { SMALL_HAZARD_WEIGHT } else { SMALL_WEIGHT };
        let credit = |term: usize| match weights.get(term) {
            Some(weight) if weight.abs() > small => {
                by_true_loss(full, slopes, &own_part(term), *weight, SAFE_FEES * fees[term])
            }
            _ => 1.0,
        };
        return (0..pool.len()).map(credit).collect();
    }
    let squares = full.fit.noise.squares(full.loss(), &slopes.gradients, full.share);
    let (total, total_square) = (slopes.total_curvature(), squares.iter().sum::<f64>().max(1e-300));
    let shares = masked::padded(squares.iter().map(|square| square / total_square));
    let excess = |term: usize| {
        if term < weights.len() {
            return own_part(term).sandwich(full, slopes, &squares) * total / total_square;
        }
        let (expected, own) = (
            pool[term].predictor.moments(&slopes.curvatures),
            pool[term].predictor.moments(&shares),
        );
        let mean = expected.first / total;
        (own.second - 2.0 * mean * own.first + mean * mean)
            / (expected.second / total - mean * mean).max(1e-300)
    };
    // The rows' own errors hold the term's effect too, so a small excess counts only in part.
    let credit =
        |excess: f64| 1.0 / (1.0 + (excess - 1.0).max(0.0) * excess / (excess + CLEAR_EXCESS));
    (0..pool.len()).map(|term| credit(excess(term).clamp(0.0, 1e30))).collect()
}

/// What a unit of a held term's weight does that the other variables cannot make up for.
struct OwnPart {
    /// On each row.
    values: Vec<f64>,
    /// Of the weight's posterior.
    variance: f64,
}

impl OwnPart {
    fn new(full: &Full, output: usize, posterior: &Cholesky, term: usize) -> Self {
        let (mut unit, at) =
            (vec![0.0; full.outputs[output].weights.len()], full.curves.size() + term);
        unit[at] = 1.0;
        let covariances = posterior.solve(&unit);
        let direction: Vec<f64> = covariances.iter().map(|own| own / covariances[at]).collect();
        let mut values = vec![0.0; full.loss().masses().len()];
        full.add_scores(output, &direction, &mut values);
        Self { values, variance: covariances[at] }
    }

    /// The squared gradient for each unit of curvature, on the rows that it rests on. Each has the
    /// error that it would have if the weight had been fitted without it.
    fn sandwich(&self, full: &Full, slopes: &RowSlopes, squares: &[f64]) -> f64 {
        let (mut errors, mut expected) = (0.0, f64::MIN_POSITIVE);
        for ((value, &curvature), square) in self.values.iter().zip(&slopes.curvatures).zip(squares)
        {
            let own = f64::from(curvature) * value * value;
            let leverage = (own * self.variance / full.dispersion).min(0.999);
            errors += square * (value / (1.0 - leverage)).powi(2);
            expected += own;
        }
        errors / expected
    }
}

/// The loss of removing a term while the others make up for it, over what the quadratic says.
fn by_true_loss(full: &Full, slopes: &RowSlopes, part: &OwnPart, weight: f64, enough: f64) -> f64 {
    let strength = weight * weight / part.variance;
    if strength >= enough {
        return 1.0;
    }
    let beyond_quadratic = |(row, change): (usize, f64)| {
        let quadratic =
            f64::from(slopes.curvatures[row]) * change / 2.0 - f64::from(slopes.gradients[row]);
        full.loss_change(slopes, row, change) - quadratic * change
    };
    let changes = part.values.iter().map(|value| -weight * value).enumerate();
    let (least_change, least) = if full.is_hazard() { (0.0, 0.0) } else { (1.0, strength) };
    let large = changes.filter(|(_, change)| change.abs() > least_change);
    let excess: f64 = large.map(beyond_quadratic).sum();
    (strength + 2.0 * excess / full.dispersion).min(enough).max(least)
        / strength.max(f64::MIN_POSITIVE)
}

impl Full<'_> {
    /// See [`crate::loss::Outputs::is_hazard`].
    pub(super) fn is_hazard(&self) -> bool {
        self.null_sums().outputs().is_hazard
    }

    /// What the loss of one row rises by if its score changes so.
    pub(super) fn loss_change(&self, slopes: &RowSlopes, row: usize, change: f64) -> f64 {
        let (gradient, mass) = (f64::from(slopes.gradients[row]), self.loss().masses()[row]);
        let curvature = f64::from(slopes.curvatures[row]);
        if self.is_hazard() {
            return curvature * (change.min(60.0).exp_m1() - change) - gradient * change;
        }
        if !self.null_sums().is_logistic() || mass == 0.0 {
            return change * (curvature * change / 2.0 - gradient);
        }
        // Exact for a row of one class. Equal rows of several have more curvature than their error shows.
        let error = (gradient.abs() / mass).min(1.0 - 1e-6);
        let of_mixture = (curvature - gradient.abs()).max(0.0) * change * change / 2.0;
        mass * (error * (-gradient.signum() * change).min(60.0).exp_m1()).ln_1p() + of_mixture
    }
}
