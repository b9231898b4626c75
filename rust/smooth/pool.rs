//! Brings new features into a model: searches or draws them, and admits those that pay their price.

use std::sync::OnceLock;

use super::Fit;
use super::side::{Merit, Side};
use crate::feature::{Feature, Signs};
use crate::generator::{Found, Pricing, Query, WIDE};
use crate::glm::{Glm, Predictor, Sums, Term};
use crate::runtime::error::{Result, reserve};
use crate::runtime::{parallel, rng};
use crate::train::{Context, Search};

/// Features that are judged side by side.
const BATCH: usize = 32;

/// A feature that gains more than it costs.
struct Candidate {
    predictor: Predictor,
    signs: Signs,
    /// Its best gain for each unit of price.
    score: f64,
}

/// What a search is to look for, and how hard.
#[derive(Clone, Copy)]
pub struct Errand {
    pub merit: Merit,
    /// Counts the searches for one model.
    pub round: usize,
    /// Whether to read all rows, however many they are.
    pub is_thorough: bool,
    /// See [`Query::from_every_column`].
    pub from_every_column: bool,
}

impl Fit<'_> {
    /// About `wanted` features that may be worth adding to `glm`.
    pub(super) fn propose(&self, glm: &Glm, errand: Errand, wanted: usize) -> Vec<Feature> {
        let Errand { merit, round, from_every_column, .. } = errand;
        let seed = rng::mix(self.context.seed, round as u64);
        if self.context.search == Search::Random {
            return self.draw(seed);
        }
        let surcharges = self.surcharges(glm);
        let found = parallel::map(glm.n_outputs(), |output| {
            if self.context.watch.stop().is_some() && output > 0 {
                return Found::default();
            }
            let side = self.side(glm, output, errand);
            let used = glm.terms().iter().filter(|term| term.weights[output] != 0.0);
            let in_use: Vec<&Feature> = used.map(|term| &term.predictor.feature).collect();
            let query = Query {
                wanted: wanted.div_ceil(glm.n_outputs().isqrt()),
                round,
                in_use: &in_use,
                from_every_column,
                ..self.query(glm, &side, merit, &surcharges)
            };
            self.context.generator.search(&query, &mut rng::stream(seed, output as u64))
        });
        Found::merged(found).into_features().collect()
    }

    /// Features that might take the places of `terms`.
    pub(super) fn revisions(&self, glm: &Glm, terms: &[&Term], errand: Errand) -> Vec<Feature> {
        let surcharges = self.surcharges(glm);
        let sides: Vec<OnceLock<Side>> = (0..glm.n_outputs()).map(|_| OnceLock::new()).collect();
        let revised = parallel::map(terms.len(), |index| {
            let Term { predictor, weights, .. } = terms[index];
            let output = (0..weights.len())
                .max_by(|&a, &b| weights[a].abs().total_cmp(&weights[b].abs()))?;
            let side = sides[output].get_or_init(|| self.side(glm, output, errand));
            let gradients = &side.gradients_without(predictor, weights[output]);
            let query = Query { gradients, ..self.query(glm, side, errand.merit, &surcharges) };
            self.context.generator.revise(&predictor.feature, &query)
        });
        revised.into_iter().flatten().collect()
    }

    /// A sample is enough to find candidates, since all rows then judge them.
    fn side(&self, glm: &Glm, output: usize, errand: Errand) -> Side {
        let side = Side::new(glm, output, errand.merit);
        if errand.is_thorough || !self.is_long() {
            return side;
        }
        // The more classes there are, the fewer rows matter to each.
        let share = (2.0 / glm.n_outputs().max(2) as f64).sqrt();
        side.sampled((share * self.tuning().sampled_rows as f64) as usize, errand.round)
    }

    /// Adds those of `features` that gain more than they cost. Returns the best gain for each unit
    /// of price among them, or 0.
    pub(super) fn admit(&self, glm: &mut Glm, features: Vec<Feature>) -> Result<f64> {
        let context = self.context;
        let data = context.data;
        // The other folds are doing the same.
        let side_by_side = parallel::threads().min(self.tuning().folds);
        let n_real =
            features.iter().filter(|feature| !feature.is_rule()).count().min(context.budget);
        let cells = (n_real * side_by_side) as u128 * data.n_rows() as u128;
        reserve::<f32>(cells, "the table of new features")?;

        let most_terms =
            context.budget + if context.dynamic_budget { glm.terms().len() } else { 0 };
        let gradients = parallel::map(glm.n_outputs(), |output| glm.sums().row_gradients(output));
        let mut best_score = 0.0;
        for batch in features.chunks(BATCH) {
            let is_late = best_score > 0.0 && context.watch.stop().is_some();
            if glm.terms().len() >= most_terms || is_late {
                break;
            }
            let work = batch.len() * data.n_rows();
            let judge = |index: usize| self.judged(glm, batch[index].clone(), &gradients);
            for candidate in parallel::map_sized(batch.len(), work, judge) {
                if let Some(Candidate { predictor, signs, score }) = candidate?
                    && glm.terms().len() < most_terms
                    && !glm.holds(&predictor)
                {
                    best_score = f64::max(best_score, score);
                    glm.add(predictor, signs);
                }
            }
        }
        Ok(best_score)
    }

    /// `None` if `glm` holds the feature, or if it gains less than it costs.
    fn judged(
        &self,
        glm: &Glm,
        feature: Feature,
        gradients: &[Vec<f32>],
    ) -> Result<Option<Candidate>> {
        let Context { data, constraints, bias, .. } = self.context;
        let feature = feature.simplified(data);
        let signs = constraints.signs(&feature);
        let masses = glm.sums().loss_function().masses();
        let predictor = Predictor::new(feature, &data.table, masses, bias)?;
        let Some(predictor) = predictor.filter(|predictor| !glm.holds(predictor)) else {
            return Ok(None);
        };
        let mut best_gain = 0.0;
        for (gradients, output_price) in gradients.iter().zip(&glm.sums().outputs().prices) {
            let gain = predictor.dot(gradients);
            if signs.allow(gain) {
                best_gain = f64::max(best_gain, gain.abs() / output_price);
            }
        }
        let score = best_gain / predictor.price;
        Ok((score > glm.alpha).then_some(Candidate { predictor, signs, score }))
    }

    fn query<'q>(
        &'q self,
        glm: &Glm,
        side: &'q Side,
        merit: Merit,
        surcharges: &'q [f64],
    ) -> Query<'q> {
        let prior = 4.0 * self.tuning().prior_cases / self.n_cases;
        let (pricing, floor) = match merit {
            Merit::Price => (Pricing::PerPrice { surcharges }, glm.alpha),
            Merit::Saving(fee) => (
                Pricing::PerDeviation {
                    surcharges,
                    prior,
                    per_condition: self.tuning().per_condition,
                },
                fee.sqrt(),
            ),
        };
        Query {
            gradients: &side.gradients,
            masses: &side.masses,
            pricing,
            floor,
            wanted: 1,
            round: 0,
            in_use: &[],
            constraints: self.context.constraints,
            from_every_column: false,
            thorough: false,
            bounds_only: false,
            watch: self.context.watch,
        }
    }

    fn draw(&self, seed: u64) -> Vec<Feature> {
        let (context, rng) = (self.context, &mut rng::stream(seed, 0));
        let draws = (0..context.budget).take_while(|&k| k == 0 || context.watch.stop().is_none());
        draws.filter_map(|_| context.generator.draw(rng)).collect()
    }

    /// See [`super::Tuning::surcharge`].
    fn surcharges(&self, glm: &Glm) -> Vec<f64> {
        let n_columns = self.context.data.table.n_columns();
        let excess_width = (n_columns as f64 / WIDE as f64).ln().max(0.0);
        let mut surcharges = vec![self.tuning().surcharge * excess_width; n_columns];
        for column in glm.features().flat_map(Feature::columns) {
            surcharges[column] *= self.tuning().familiar_discount;
        }
        surcharges
    }
}
