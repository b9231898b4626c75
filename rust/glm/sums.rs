//! All that a model asks of its rows. Each answer is a sum over them, and so could be cached, or
//! be added up from shards.

use super::{Predictor, Term};
use crate::loss::Outputs;

/// The rows of a model, at its current weights.
pub trait Sums: Clone + Send + Sync {
    /// The shape of the model.
    fn outputs(&self) -> &Outputs;

    /// How many rows one sum reads.
    fn n_rows(&self) -> usize;

    /// Moves to these weights. All other answers are about them.
    fn set_weights(&mut self, terms: &[Term], intercept: &[f64]);

    /// The mean loss.
    fn loss(&self) -> f64;

    /// The gradient in the weight of each predictor on one output.
    fn gradients(&self, output: usize, predictors: &[&Predictor]) -> Gradients;

    /// Whether [`Sums::gram`] costs no more than a few passes over the rows.
    fn has_cheap_gram(&self) -> bool;

    /// The Hessian in those weights and the intercept, or on long data an estimate of it.
    fn gram(&self, output: usize, predictors: &[&Predictor]) -> Gram;

    /// The second-order expansion in those weights and the intercept, with its curvature
    /// multiplied by [`Outputs::damping`].
    fn quadratic<'a>(&self, output: usize, predictors: &'a [&'a Predictor]) -> impl Quadratic + 'a;
}

/// On one output.
pub struct Gradients {
    /// In the weight of each predictor.
    pub weights: Vec<f64>,
    /// In the intercept.
    pub intercept: f64,
}

/// Sums of products of predictors, with each row's curvature as its weight.
pub struct Gram {
    /// `Σ h`.
    pub total: f64,
    /// `Σ h · x` for each predictor.
    pub sums: Vec<f64>,
    /// `Σ h · x_a · x_b` at `[a][b]`, for `b ≤ a`.
    pub products: Vec<Vec<f64>>,
}

/// Of one predictor, with each row's curvature as its weight.
#[derive(Clone, Copy, Debug)]
pub struct Moments {
    /// `Σ h · x`.
    pub first: f64,
    /// `Σ h · x²`.
    pub second: f64,
}

/// A quadratic in which one coordinate moves at a time. Predictors go by their position.
pub trait Quadratic {
    /// The most passes over the weights that are worth their cost.
    const MAX_PASSES: usize;
    /// A pass that gains less than this share of the first one is the last.
    const SMALL_GAIN: f64;

    /// The gradient in the intercept.
    fn intercept_gradient(&self) -> f64;

    /// The curvature in the intercept.
    fn intercept_curvature(&self) -> f64;

    /// The gradient in one weight, after all moves so far.
    fn gradient(&self, predictor: usize) -> f64;

    /// What the curvature in one weight follows from.
    fn moments(&self, predictor: usize) -> Moments;

    /// Adds `change` to the intercept.
    fn move_intercept(&mut self, change: f64);

    /// Adds `change` to one weight.
    fn move_weight(&mut self, predictor: usize, change: f64);
}
