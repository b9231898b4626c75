//! Coordinate descent on a quadratic model of the loss, for one output.

use super::{Penalty, Quadratic};
use crate::runtime::watch::Watch;

/// Single precision leaves about this share of a second moment as noise when it is centred.
const CENTRING_NOISE: f64 = 1e-6;

/// One weight, before the step.
#[derive(Clone, Copy)]
pub struct Coordinate {
    pub penalty: Penalty,
    pub weight: f64,
    /// The farthest that it may move.
    pub reach: f64,
}

/// A Newton step.
pub struct Step {
    /// The change of each weight.
    pub weights: Vec<f64>,
    pub intercept: f64,
}

impl Step {
    /// One that moves none of so many weights.
    pub fn none(n_weights: usize) -> Self {
        Self { weights: vec![0.0; n_weights], intercept: 0.0 }
    }
}

/// A weight that is in use, or worth using.
struct Active {
    index: usize,
    /// The predictor's sum under the curvature, and its mean.
    sum: f64,
    mean: f64,
    /// In the weight, when the intercept moves with it.
    curvature: f64,
}

/// Roughly minimises `quadratic` plus the penalties.
///
/// With a bias, each predictor moves together with the intercept so that its mean stays put. Rules
/// overlap with the constant so much that plain steps would crawl.
pub fn descend<Q: Quadratic>(
    mut quadratic: Q,
    coordinates: &[Coordinate],
    bias: bool,
    watch: &Watch,
) -> Step {
    let total_curvature = quadratic.intercept_curvature();
    let mut step = Step::none(coordinates.len());
    if bias {
        step.intercept = quadratic.intercept_gradient() / total_curvature;
        quadratic.move_intercept(step.intercept);
    }
    let mut active = Vec::new();
    for (index, &Coordinate { penalty, weight, .. }) in coordinates.iter().enumerate() {
        if weight != 0.0 || penalty.soft_threshold(quadratic.gradient(index)) != 0.0 {
            let moments = quadratic.moments(index);
            let mean = if bias { moments.first / total_curvature } else { 0.0 };
            let centred = moments.second - moments.first * mean;
            let curvature = centred.max(CENTRING_NOISE * moments.second);
            active.push(Active { index, sum: moments.first, mean, curvature });
        }
    }
    // How far the intercept has fallen. It is kept aside, which saves a pass over the rows a move.
    let mut intercept_fall = 0.0;
    let mut first_gain = None;
    for _ in 0..Q::MAX_PASSES {
        let mut gain = 0.0;
        for &Active { index, sum, mean, curvature } in &active {
            let Coordinate { penalty, weight: start, reach } = coordinates[index];
            let weight = start + step.weights[index];
            let gradient = quadratic.gradient(index) + intercept_fall * sum;
            let gradient_at_zero = gradient + curvature * weight;
            let best = penalty.soft_threshold(gradient_at_zero) / (curvature + penalty.l2);
            let best = best.clamp(start - reach, start + reach);
            let change = best - weight;
            if change != 0.0 {
                quadratic.move_weight(index, change);
                step.weights[index] = best - start;
                intercept_fall += change * mean;
                gain += curvature * change * change;
            }
        }
        if gain <= Q::SMALL_GAIN * *first_gain.get_or_insert(gain) || watch.stop().is_some() {
            break;
        }
    }
    step.intercept -= intercept_fall;
    step
}
