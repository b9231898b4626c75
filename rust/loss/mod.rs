//! What a model asks of a loss, and the list of losses. Scores have one vector an output, with one
//! entry a row.

mod binomial;
mod cox;
mod huber;
mod imitation;
mod multinomial;
mod ordinal;
mod pairwise;
mod quantile;
mod residual;
mod scale;
mod tweedie;

use std::sync::Arc;

pub use scale::{Scale, quantile};

use crate::data::{Table, Targets};
use crate::kernels::dense;
use crate::model::Model;
use crate::runtime::error::{Error, Result};

/// Builds a loss from targets whose masses sum to 1.
type Constructor = fn(Targets, Parameters) -> Result<Arc<dyn Loss>>;

/// Every loss, under the name by which Python asks for it.
const LOSSES: &[(&str, Constructor)] = &[
    ("binomial", binomial::new),
    ("multinomial", multinomial::new),
    ("pairwise", pairwise::new),
    ("squared", residual::squared),
    ("huber", huber::new),
    ("quantile", quantile::new),
    ("tweedie", tweedie::new),
    ("ordinal", ordinal::new),
    ("cox", cox::new),
];

/// The least curvature for each unit of mass, so that no Newton step is unbounded.
const MIN_CURVATURE: f64 = 1e-6;
/// The least share of a class, so that one that a fold lacks has a finite baseline.
const MIN_SHARE: f64 = 1e-12;
/// A robust loss stops growing at residuals of this many units, so that one wild target cannot
/// drown the digits of the mean.
const FARTHEST: f64 = 1e6;
/// Outputs step side by side, blind to each other, and two labels would overshoot twofold.
const PER_LABEL_DAMPING: f32 = 1.4;
/// Where a rule makes a label unlikely, a few cases of it ask for a huge step in one weight, and
/// the steps of all other weights would have to shrink with it.
const PER_LABEL_REACH: f64 = 2.0;
/// Under a strong signal, or on a column that strata nearly fix, a Newton step is this much too short.
const BASELINE_SLACK: f64 = 16.0;

/// Which loss to minimise.
#[derive(Clone, Copy)]
pub struct LossSetting {
    name: &'static str,
    constructor: Constructor,
    parameters: Parameters,
}

/// What a loss may need besides its targets.
#[derive(Clone, Copy)]
struct Parameters {
    /// For a family of losses, which member: a quantile's level, or a Tweedie power.
    value: f64,
    /// Of all targets, so that every fold has the same units.
    scale: Scale,
}

impl LossSetting {
    /// The loss of this name. `value` picks a member of a family, and the others ignore it.
    pub fn new(name: &str, value: f64) -> Result<Self> {
        match LOSSES.iter().find(|(known, _)| *known == name) {
            Some(&(name, constructor)) => {
                Ok(Self { name, constructor, parameters: Parameters { value, scale: Scale::NONE } })
            }
            None => Err(Error::Invalid(format!("there is no loss named {name:?}"))),
        }
    }

    /// Whether it is that of counts, for which an offset is the logarithm of an exposure.
    pub fn is_poisson(self) -> bool {
        self.name == "tweedie" && self.parameters.value == 1.0
    }

    /// The level, if it is a quantile's loss.
    pub fn quantile_level(self) -> Option<f64> {
        (self.name == "quantile").then_some(self.parameters.value)
    }

    /// The same loss, for a numeric target of this size.
    pub fn scaled(self, scale: Scale) -> Self {
        Self { parameters: Parameters { scale, ..self.parameters }, ..self }
    }

    /// See [`Self::scaled`].
    pub fn scale(self) -> Scale {
        self.parameters.scale
    }

    /// The mean of this loss over `targets`.
    pub fn on(self, targets: Targets) -> Result<Arc<dyn Loss>> {
        (self.constructor)(targets.normalised(), self.parameters)
    }
}

/// A loss on targets whose masses sum to 1.
pub trait Loss: Send + Sync {
    /// The shape of its model.
    fn outputs(&self) -> Outputs;

    /// The mass of each row.
    fn masses(&self) -> &[f64];

    /// Works out what the other methods share, and solves for any [`Scored::baseline`].
    fn score(&self, scores: Vec<Vec<f64>>) -> Scored;

    /// The same for a finished `model`. There is one of the `offsets` a label, row after row.
    fn score_model(&self, model: &Model, table: &Table, offsets: Option<&[f64]>) -> Result<Scored> {
        let mut scores = model.scores(table)?;
        if let Some(offsets) = offsets {
            dense::add_scaled(&mut scores, 1.0, offsets);
        }
        Ok(self.score(self.outputs().layout.outputs(&scores, model.intercept.len())))
    }

    /// The mean loss.
    fn value(&self, scored: &Scored) -> f64;

    /// Minus the loss's derivative in each row's score on one output, padded like a mask.
    fn gradients(&self, scored: &Scored, output: usize) -> Vec<f32>;

    /// Its second derivative there, or a bound on it, padded like a mask.
    fn curvatures(&self, scored: &Scored, output: usize) -> Vec<f32>;

    /// How wrong the scores are on each row, times its mass.
    fn errors(&self, scored: &Scored) -> Vec<f64> {
        let mut errors = vec![0.0; self.masses().len()];
        for output in 0..scored.scores.len() {
            for (error, gradient) in errors.iter_mut().zip(self.gradients(scored, output)) {
                *error += f64::from(gradient.abs());
            }
        }
        errors
    }

    /// The loss on one cell of the targets, for each unit of mass. It judges held-out rows.
    fn on_cell(&self, scored: &Scored, cell: usize) -> f64;

    /// A loss on the same rows, whose targets are what `scored` predicts.
    fn imitating(&self, scored: &Scored) -> Arc<dyn Loss>;

    /// How much of this loss is one unit of log-likelihood, going by the errors of `scored`.
    fn dispersion(&self, _scored: &Scored) -> f64 {
        1.0
    }

    /// What to add to the fitted intercept, so that a total or a quantile is met exactly.
    fn correction(&self, _scored: &Scored) -> f64 {
        0.0
    }
}

/// Scores, with the exponentials and logarithms that a loss and its derivatives share. Rows
/// without mass have them too, so held-out rows are judged by the same ones.
#[derive(Clone, Default)]
pub struct Scored {
    /// One vector an output.
    pub scores: Vec<Vec<f64>>,
    /// What the gradients follow from, such as probabilities or residuals.
    pub parts: Vec<Vec<f64>>,
    /// The loss of each row or preference, or the part of it that is not linear in the scores.
    pub losses: Vec<f64>,
    /// The parameters that the loss owns, such as cut points, at their best for these scores.
    pub baseline: Vec<f64>,
}

/// The scores that a loss gives each row.
#[derive(Clone, Debug)]
pub struct Outputs {
    /// For each output, the best score that is the same for all rows, or a guess at it.
    pub baseline: Vec<f64>,
    /// The factor on the price of each output's weights.
    pub prices: Vec<f64>,
    /// The factor on the curvature in a Newton step.
    pub damping: f32,
    /// The farthest that one step may move a weight.
    pub reach: f64,
    /// The factor on the ridge penalty.
    pub ridge: f64,
    /// What a mean loss is multiplied by for the user.
    pub reported_unit: f64,
    /// Whether the loss depends on [`Scale::error`].
    pub needs_error_scale: bool,
    /// Whether the scores are logarithms of hazards, so that a row's curvature grows as their
    /// exponential.
    pub is_hazard: bool,
    /// How the outputs become the scores of the finished model.
    pub layout: Layout,
}

impl Outputs {
    /// The factor on the ridge for a feature with this [`crate::feature::price::spread`].
    ///
    /// A rare rule that makes a label sure needs a large weight, which under the full ridge would be
    /// cheaper as a condition of many common rules. The more labels there are, the narrower is a
    /// common rule. For a number the full ridge stays, since it guards against outliers.
    pub fn ridge_of(&self, spread: f64) -> f64 {
        /// That of a rule on about 4% of the rows.
        const RARE_SPREAD: f64 = 0.15;
        match self.layout {
            Layout::Number { .. } => self.ridge,
            _ => self.ridge * (spread * self.prices.len() as f64 / RARE_SPREAD).min(1.0),
        }
    }

    /// The most by which the curvatures are taken to overstate the loss's own along a step. Those
    /// of a loss with a baseline leave out how that follows the scores, which can be most of it.
    pub fn slack(&self) -> f64 {
        if self.layout == Layout::Relative { BASELINE_SLACK } else { 1.0 }
    }

    /// One output.
    fn single(baseline: f64, layout: Layout) -> Self {
        Self {
            baseline: vec![baseline],
            prices: vec![1.0],
            damping: 1.0,
            reach: f64::INFINITY,
            ridge: 1.0,
            reported_unit: 1.0,
            needs_error_scale: false,
            is_hazard: false,
            layout,
        }
    }

    /// One output a label.
    fn per_label(baseline: Vec<f64>, prices: Vec<f64>) -> Self {
        let (damping, reach) = (PER_LABEL_DAMPING, PER_LABEL_REACH);
        Self { baseline, prices, damping, reach, ..Self::single(0.0, Layout::PerLabel) }
    }
}

/// How outputs relate to the labels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// The one output is the lead of the second of two labels. Each gets half of it.
    Lead,
    /// One output a label. Only their differences matter, so the intercept is centred.
    PerLabel,
    /// The one output is a number, or its logarithm.
    Number {
        /// What the output is multiplied by.
        unit: f64,
    },
    /// The one output counts only against that of other rows, since the loss has a
    /// [`Scored::baseline`] that makes up for any constant. The intercept then changes no loss. It
    /// stays in each Newton step, where it stands in for that baseline's curvature.
    Relative,
}

impl Layout {
    /// A term's weights in the finished model.
    pub fn weights(self, weights: Vec<f64>) -> Vec<f64> {
        match self {
            Self::Lead => vec![-weights[0] / 2.0, weights[0] / 2.0],
            Self::PerLabel | Self::Relative => weights,
            Self::Number { unit } => vec![unit * weights[0]],
        }
    }

    /// The outputs behind a finished model's `scores`, of which each row has `n_labels`.
    pub fn outputs(self, scores: &[f64], n_labels: usize) -> Vec<Vec<f64>> {
        let rows = || scores.chunks(n_labels);
        match self {
            Self::Number { unit } => vec![scores.iter().map(|score| score / unit).collect()],
            Self::Relative => vec![scores.to_vec()],
            Self::Lead => vec![rows().map(|row| row[1] - row[0]).collect()],
            Self::PerLabel => {
                let empty = |_| Vec::with_capacity(scores.len() / n_labels);
                let mut outputs: Vec<Vec<f64>> = (0..n_labels).map(empty).collect();
                // A few rows at a time, which stay in the cache from one label to the next.
                for block in scores.chunks(64 * n_labels) {
                    for (label, output) in outputs.iter_mut().enumerate() {
                        output.extend(block.chunks(n_labels).map(|row| row[label]));
                    }
                }
                outputs
            }
        }
    }

    /// The intercept of the finished model.
    pub fn intercept(self, intercept: Vec<f64>) -> Vec<f64> {
        if self != Self::PerLabel {
            return self.weights(intercept);
        }
        let mean = intercept.iter().sum::<f64>() / intercept.len() as f64;
        intercept.iter().map(|constant| constant - mean).collect()
    }
}

/// The variance of the gradient over the curvature, which is 1 for a true log-likelihood.
fn pearson_dispersion(loss: &impl Loss, scored: &Scored) -> f64 {
    let rows =
        loss.gradients(scored, 0).into_iter().zip(loss.masses()).filter(|(_, mass)| **mass > 0.0);
    let variance: f64 = rows.map(|(gradient, mass)| f64::from(gradient).powi(2) / mass).sum();
    variance / loss.curvatures(scored, 0).into_iter().map(f64::from).sum::<f64>()
}

fn unsuitable(loss: &str) -> Error {
    Error::Invalid(format!("the {loss} loss does not suit these targets"))
}
