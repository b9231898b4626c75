//! Spaces that can only be drawn from. Their search keeps the best of a batch of draws.

use std::sync::Arc;

use rand::RngExt;

use super::{Found, Generator, Pricing, Query};
use crate::data::Dataset;
use crate::feature::{Curve, Feature, price};
use crate::kernels::dense;
use crate::runtime::rng::Rng;

/// Draws for each feature that a search is to return; a thorough one takes eight times as many.
const DRAWS: usize = 4;

/// The best features for `query` among those that `draw` gives.
pub fn search(data: &Dataset, query: &Query, mut draw: impl FnMut() -> Option<Feature>) -> Found {
    let mut found = Found::default();
    let draws = DRAWS * query.wanted * if query.thorough { 8 } else { 1 };
    for _ in (0..draws).take_while(|_| query.watch.stop().is_none()) {
        let Some(feature) = draw() else { continue };
        let score = match query.pricing {
            Pricing::Payoff(evaluate) => evaluate(&feature),
            _ => {
                let values = feature.values(&data.table, data.table.rows());
                let (gain, mean) =
                    (dense::dot(&values, query.gradients), dense::dot(&values, query.masses));
                let square = values.iter().zip(query.masses).map(|(x, mass)| mass * x * x).sum();
                let score = price::real_score(gain, mean, square, feature.length());
                if query.allows(&feature, gain) { score } else { 0.0 }
            }
        };
        found.offer(query, score, feature);
    }
    found
}

/// The caller's function from a seed to a feature, or to nothing if the draw failed.
pub type DrawCurve = dyn Fn(u64) -> Option<Curve> + Send + Sync;

/// Features that the caller draws and computes.
pub struct External<'a> {
    /// The training rows.
    pub data: &'a Dataset,
    /// One draw.
    pub draw: &'a DrawCurve,
}

impl Generator for External<'_> {
    fn draw(&self, rng: &mut Rng) -> Option<Feature> {
        (self.draw)(rng.random())
            .map(|curve| Feature { curve: Some(Arc::new(curve)), ..Feature::default() })
    }

    fn search(&self, query: &Query, rng: &mut Rng) -> Found {
        search(self.data, query, || self.draw(rng))
    }
}
