//! Sums over rows that lie on other machines.
//!
//! One visit to them gives the loss and the gradients, which set where the weights end. The
//! curvature only steers the steps, so a sample in memory gives that.

use std::sync::Arc;

use super::gram::GramQuadratic;
use super::model::as_model;
use super::{Gradients, Gram, Predictor, Quadratic, RowSums, Sums, Term};
use crate::data::Table;
use crate::feature::Feature;
use crate::kernels::dense;
use crate::loss::{Loss, Outputs};
use crate::model::Model;
use crate::runtime::error::Result;

/// The mean loss of a model on some rows, and its gradients.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Slopes {
    /// The mean loss.
    pub loss: f64,
    /// For each output, the gradient in the weight of each rule, and last in the intercept.
    pub gradients: Vec<Vec<f64>>,
}

impl Slopes {
    /// On one shard. `offsets` are as in [`RowSums::new`].
    pub fn of(
        model: &Model,
        table: &Table,
        loss: &dyn Loss,
        offsets: Option<&[f64]>,
    ) -> Result<Self> {
        let scored = loss.score_model(model, table, offsets)?;
        let by_row: Vec<Vec<f32>> =
            (0..scored.scores.len()).map(|output| loss.gradients(&scored, output)).collect();
        let mut gradients = vec![Vec::new(); by_row.len()];
        let bias = Feature::default();
        for feature in model.rules.iter().map(|rule| &rule.feature).chain([&bias]) {
            let values = feature.values(table, table.rows());
            for (gradients, by_row) in gradients.iter_mut().zip(&by_row) {
                gradients.push(dense::dot(by_row, &values));
            }
        }
        Ok(Self { loss: loss.value(&scored), gradients })
    }
}

/// Gives the [`Slopes`] of a model on all shards together, unless they could not be read.
pub type Visit<'a> = &'a (dyn Fn(&Model) -> Option<Slopes> + Sync);

/// All shards, at the current weights.
#[derive(Clone)]
pub struct ShardSums<'a> {
    sample: RowSums,
    visit: Visit<'a>,
    /// Those of the last visit, in the order of `slopes`.
    predictors: Vec<Arc<Predictor>>,
    slopes: Slopes,
}

impl<'a> ShardSums<'a> {
    /// It has no sums until [`Sums::set_weights`] is called.
    pub fn new(sample: RowSums, visit: Visit<'a>) -> Self {
        Self { sample, visit, predictors: Vec::new(), slopes: Slopes::default() }
    }
}

impl Sums for ShardSums<'_> {
    fn outputs(&self) -> &Outputs {
        self.sample.outputs()
    }

    fn n_rows(&self) -> usize {
        self.sample.n_rows()
    }

    /// After a failed visit, no step seems to help. The caller knows of the failure.
    fn set_weights(&mut self, terms: &[Term], intercept: &[f64]) {
        self.sample.set_weights(terms, intercept);
        self.predictors = terms.iter().map(|term| Arc::clone(&term.predictor)).collect();
        let flat = || vec![vec![0.0; terms.len() + 1]; intercept.len()];
        self.slopes = (self.visit)(&as_model(terms, intercept, self.outputs().layout))
            .unwrap_or_else(|| Slopes { loss: self.slopes.loss, gradients: flat() });
    }

    fn loss(&self) -> f64 {
        self.slopes.loss
    }

    fn gradients(&self, output: usize, predictors: &[&Predictor]) -> Gradients {
        let raw = &self.slopes.gradients[output];
        let intercept = raw[self.predictors.len()];
        let of_predictor = |&wanted: &&Predictor| {
            let place = self.predictors.iter().position(|held| std::ptr::eq(&**held, wanted));
            let gradient = raw[place.expect("the predictor is one of the model's")];
            (gradient - wanted.centre * intercept) / wanted.scale
        };
        Gradients { weights: predictors.iter().map(of_predictor).collect(), intercept }
    }

    fn has_cheap_gram(&self) -> bool {
        true
    }

    fn gram(&self, output: usize, predictors: &[&Predictor]) -> Gram {
        self.sample.gram(output, predictors)
    }

    fn quadratic<'p>(&self, output: usize, predictors: &'p [&'p Predictor]) -> impl Quadratic + 'p {
        let (gradients, gram) = (self.gradients(output, predictors), self.gram(output, predictors));
        GramQuadratic::new(gradients, gram, self.outputs().damping.into())
    }
}
