//! The fit at a price that the user gives, which minimises the elastic net on the labels.
//!
//! The price starts where the first feature just pays, and falls each epoch to the user's. It stays
//! there while new features still help.

use super::Fit;
use super::finish::{Choice, Origin, status};
use super::slopes::RowSlopes;
use crate::feature::{Feature, Signs};
use crate::game::{Context, Game, Search, Status, train};
use crate::glm::{Glm, Predictor, Sums};
use crate::kernels::masked;
use crate::runtime::error::Result;
use crate::runtime::watch::Stop;
use crate::runtime::{parallel, rng};
use crate::search::{Found, Pricing, Query};

/// The factor on the price from one epoch to the next.
const DECAY: f64 = 0.82;
/// Epochs at the final price without progress, after which the fit ends. Blind draws need luck.
const PATIENCE: usize = 3;
const RANDOM_PATIENCE: usize = 16;
/// Progress is a fall of the objective by this share of `tol`.
const PROGRESS: f64 = 0.1;
/// While the price falls, an epoch's game is solved only roughly.
const NEWTON_STEPS: usize = 2;
const ROUGH_TOL: f64 = 1e-3;
/// Features that are judged side by side.
const BATCH: usize = 32;

pub fn at_price(fit: Fit<'_>, price: f64) -> Result<Choice<'_>> {
    fit.reserve_models(1)?;
    follow(fit, fit.empty_model(fit.context.data.targets.clone())?, price, fit.cap())
}

/// From `glm`, which has no features of a search yet, to at most `cap` at this price.
pub fn follow<'a>(fit: Fit<'a>, glm: Glm<'a>, price: f64, cap: usize) -> Result<Choice<'a>> {
    let mut path = Path {
        fit,
        goal: price,
        cap,
        previous: glm.clone(),
        glm,
        round: 0,
        stale: 0,
        best: f64::MAX,
    };
    let (history, stop) = train(&mut path, fit.context.max_epochs, fit.context.watch)?;
    let glm = path.glm;
    Ok(Choice { price: glm.alpha, glm, origin: Origin::Labels, validation: None, history, stop })
}

struct Path<'a> {
    fit: Fit<'a>,
    goal: f64,
    cap: usize,
    glm: Glm<'a>,
    /// The model before this epoch's features came in.
    previous: Glm<'a>,
    round: usize,
    /// Epochs since the last that made progress.
    stale: usize,
    /// The objective then.
    best: f64,
}

impl Game for Path<'_> {
    /// Under a cap, new features stay only if the pruned model beats the old one.
    fn solve(&mut self) -> Result<Status> {
        let (cap, progress) = (self.cap, PROGRESS * self.fit.context.tol);
        let has_arrived = self.glm.alpha == self.goal;
        let tol = if has_arrived { PROGRESS * progress } else { ROUGH_TOL };
        self.glm.solve(tol, NEWTON_STEPS);
        if self.glm.n_used() > cap {
            self.glm.drop_unused();
            self.glm.prune(cap);
            self.glm.solve(tol, NEWTON_STEPS + 1);
            self.previous.alpha = self.glm.alpha;
            self.previous.solve(tol, 1);
            if self.previous.objective() < self.glm.objective() {
                self.glm = self.previous.clone();
            }
        }
        let objective = self.glm.objective();
        self.stale =
            if has_arrived && objective >= self.best - progress { self.stale + 1 } else { 0 };
        self.best = objective;
        Ok(status(&self.glm))
    }

    fn drop_unused(&mut self) {
        self.glm.drop_unused();
    }

    fn add_columns(&mut self) -> Result<Option<Stop>> {
        let is_guided = self.fit.context.search == Search::Guided;
        if self.stale >= if is_guided { PATIENCE } else { RANDOM_PATIENCE } {
            return Ok(Some(Stop::Converged));
        }
        if self.round > 0 {
            self.glm.alpha = (DECAY * self.glm.alpha).max(self.goal);
        }
        self.previous = self.glm.clone();
        let features = if is_guided { self.search() } else { self.fit.draws(self.round as u64) };
        let best_score = self.admit(features)?;
        if self.round == 0 {
            self.glm.alpha = (DECAY * best_score).max(self.goal);
        }
        self.round += 1;
        Ok(None)
    }
}

impl Path<'_> {
    fn search(&self) -> Vec<Feature> {
        let (fit, glm, round) = (self.fit, &self.glm, self.round);
        let (sums, surcharges) = (glm.sums(), fit.surcharges(glm.features()));
        let wanted =
            fit.tuning().new_terms.max(glm.terms().len() / 6).div_ceil(glm.n_outputs().isqrt());
        // A sample that shows nothing more may hide what the model still has room for.
        let is_thorough = self.stale > 0 && glm.terms().len() < self.cap;
        let size = if is_thorough { usize::MAX } else { fit.budget.sampled_rows };
        let found = parallel::map(glm.n_outputs(), |output| {
            if fit.context.watch.stop().is_some() && output > 0 {
                return Found::default();
            }
            let masses = masked::padded(sums.loss_function().masses().iter().copied());
            let slopes =
                RowSlopes::new(sums.row_gradients(output), masses, sums.n_rows(), size, round);
            let rows = slopes.searched(&slopes.gradients, sums.outputs().prices[output]);
            let used = glm.terms().iter().filter(|term| term.weights[output] != 0.0);
            let in_use: Vec<&Feature> = used.map(|term| &term.predictor.feature).collect();
            let plain = fit.query(&rows, Pricing::PerPrice { surcharges: &surcharges }, glm.alpha);
            let query = Query { wanted, round, in_use: &in_use, ..plain };
            let rng = &mut rng::stream(rng::mix(fit.context.seed, round as u64), output as u64);
            fit.context.generator.search(&query, rng)
        });
        Found::merged(found).into_features().collect()
    }

    /// Adds those of `features` that gain more than they cost. Returns the best gain for each unit
    /// of price among them, or 0.
    fn admit(&mut self, features: Vec<Feature>) -> Result<f64> {
        let Context { budget, dynamic_budget, data, watch, .. } = self.fit.context;
        self.fit.reserve_predictors(features.len().min(budget))?;
        let most_terms = budget + if dynamic_budget { self.glm.terms().len() } else { 0 };
        let gradients =
            parallel::map(self.glm.n_outputs(), |output| self.glm.sums().row_gradients(output));
        let mut best_score = 0.0;
        for batch in features.chunks(BATCH) {
            if self.glm.terms().len() >= most_terms || (best_score > 0.0 && watch.stop().is_some())
            {
                break;
            }
            let evaluate = |index: usize| self.evaluated(batch[index].clone(), &gradients);
            for candidate in parallel::map_sized(batch.len(), batch.len() * data.n_rows(), evaluate)
            {
                if let Some((predictor, signs, score)) = candidate?
                    && self.glm.terms().len() < most_terms
                    && !self.glm.holds(&predictor)
                {
                    best_score = f64::max(best_score, score);
                    self.glm.add(predictor, signs);
                }
            }
        }
        Ok(best_score)
    }

    /// With its best gain for each unit of price. `None` if it gains less than it costs.
    fn evaluated(
        &self,
        feature: Feature,
        gradients: &[Vec<f32>],
    ) -> Result<Option<(Predictor, Signs, f64)>> {
        let (Context { data, constraints, bias, .. }, sums) = (self.fit.context, self.glm.sums());
        let feature = feature.simplified(data);
        let signs = constraints.signs(&feature);
        let Some(predictor) =
            Predictor::new(feature, &data.table, sums.loss_function().masses(), bias)?
        else {
            return Ok(None);
        };
        let gains = gradients.iter().map(|own| predictor.dot(own)).zip(&sums.outputs().prices);
        let allowed = gains.filter(|(gain, _)| signs.allow(*gain));
        let score =
            allowed.map(|(gain, price)| gain.abs() / price).fold(0.0, f64::max) / predictor.price;
        Ok((score > self.glm.alpha).then_some((predictor, signs, score)))
    }
}
