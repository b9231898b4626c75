//! The search for a short model: weights are hardly shrunk, and instead each condition must save a
//! fixed fee. Epochs add rules, revise those in use, and prune what does not pay.

use super::pool::Errand;
use super::side::Merit;
use super::twins::twins;
use super::{Fit, flukes, thresholds};
use crate::glm::{Glm, Limits, Moments, Newton, Term};
use crate::kernels::dense;
use crate::runtime::error::Result;
use crate::runtime::parallel;
use crate::runtime::watch::Stop;
use crate::train::{Game, Search, Status, train};

/// What a short model must keep to.
#[derive(Clone, Copy)]
pub struct Demands {
    /// The most rules.
    pub cap: usize,
    /// The log-likelihood that each condition must gain.
    pub evidence: f64,
    /// See [`crate::glm::loss::Loss::dispersion`]. `None` takes that of the model as it grows.
    pub dispersion: Option<f64>,
    /// The most epochs of the search. With 0, the model is only shortened.
    pub epochs: usize,
    /// Whether thresholds move among the raw values; see [`thresholds`].
    pub settles: bool,
    /// The loss that another model has saved, if this one adds to it. Progress is judged beside both.
    pub explained: f64,
}

/// Improves on each of `starts`, which have one price, and returns the cheapest result.
pub fn shortlist<'a>(fit: Fit<'a>, starts: Vec<Glm<'a>>, demands: Demands) -> Result<Glm<'a>> {
    let mut cheapest: Option<Glm> = None;
    for mut glm in starts {
        glm.newton = Newton::Close;
        let mut game = Shortlist { fit, demands, glm, best: None, fee: 0.0, round: 0, stale: 0 };
        let max_epochs = fit.context.max_epochs.min(demands.epochs);
        train(&mut game, max_epochs, &fit.context.watch.silent())?;
        if cheapest.as_ref().is_none_or(|other| game.cost(&game.glm) < game.cost(other)) {
            cheapest = Some(game.glm);
        }
    }
    Ok(cheapest.expect("there is a start"))
}

struct Shortlist<'a> {
    fit: Fit<'a>,
    demands: Demands,
    glm: Glm<'a>,
    /// The last model that met the demands.
    best: Option<Glm<'a>>,
    /// In units of the loss.
    fee: f64,
    round: usize,
    /// Epochs since the last one that saved a fee.
    stale: usize,
}

impl Shortlist<'_> {
    /// The objective and the fees.
    fn cost(&self, glm: &Glm) -> f64 {
        glm.objective() + self.fee * glm.features().map(|feature| feature.length()).sum::<f64>()
    }

    fn update_fee(&mut self) {
        let sums = self.glm.sums();
        let own = || sums.loss_function().dispersion(sums.scored());
        let least = self.fit.tuning().least_dispersion * self.fit.null_dispersion;
        let dispersion = self.demands.dispersion.unwrap_or_else(own).max(least);
        self.fee = self.demands.evidence * dispersion / self.fit.n_cases;
    }

    fn refit(&mut self) {
        let tol = self.fee / self.glm.objective();
        self.glm.solve(tol, self.fit.tuning().shortlist_steps);
        self.glm.drop_unused();
    }

    /// Prunes in steps. Where rules nearly separate the classes, the loss is flat and every rule
    /// seems free to remove, so each step is checked by a refit.
    fn shorten(&mut self) {
        let (cap, share) = (self.demands.cap, self.fit.tuning().elimination_share);
        let (mut most_removed, mut tried) = (usize::MAX, Vec::new());
        while most_removed > 0 {
            let (before, size) = (self.glm.clone(), self.glm.n_used());
            let twins = twins(&self.glm, self.fit.tuning());
            let is_late = self.fit.context.watch.stop().is_some();
            let floor = ((size as f64 * share) as usize).max(size.saturating_sub(most_removed));
            if is_late && size <= cap && twins.is_empty() {
                return;
            }
            self.glm.prune(Limits { cap, floor, fee: self.fee, twins: &twins, tried: &tried });
            let n_removed = size - self.glm.n_used();
            if n_removed == 0 {
                return;
            }
            self.refit();
            let was_allowed = size <= cap && twins.is_empty();
            if was_allowed && self.cost(&self.glm) > self.cost(&before) {
                self.glm = before;
                most_removed = n_removed / 2;
                continue;
            }
            let mut missed = self.missed(&before);
            missed.retain(|(key, _)| tried.iter().all(|(known, _)| known != key));
            if !missed.is_empty() {
                tried.append(&mut missed);
                self.glm = before;
            }
        }
    }

    /// The keys of the sure rules of `before` that are gone and sorely missed, with what a Newton
    /// step in each would save. The fees of the others that went in the same step can hide that.
    fn missed(&self, before: &Glm) -> Vec<(u64, f64)> {
        let (sums, tuning) = (self.glm.sums(), self.fit.tuning());
        let gone = before.terms().iter().filter(|term| !self.glm.holds(&term.predictor));
        let mut missed = Vec::new();
        for Term { predictor, weights, .. } in gone {
            let Some(output) = weights.iter().position(|w| w.abs() > tuning.sure_weight) else {
                continue;
            };
            let curvatures = sums.row_curvatures(output);
            let Moments { first, second } = predictor.moments(&curvatures);
            let own = second - first.powi(2) / dense::sum_singles(&curvatures);
            let curvature = own + tuning.prior_cases / (4.0 * self.fit.n_cases);
            let saving = predictor.dot(&sums.row_gradients(output)).powi(2) / (2.0 * curvature);
            if saving > tuning.missed_fees * self.fee * predictor.feature.length() {
                missed.push((predictor.key, saving));
            }
        }
        missed
    }

    /// The terms whose turn it is to be revised.
    fn due(&self) -> Vec<&Term> {
        let terms = self.glm.terms();
        let count = self.fit.tuning().revisions.min(terms.len());
        (self.round * count..).take(count).map(|turn| &terms[turn % terms.len()]).collect()
    }
}

impl Game for Shortlist<'_> {
    fn solve(&mut self) -> Result<Status> {
        self.refit();
        self.shorten();
        if self.demands.settles && self.glm.n_used() <= self.fit.tuning().settled_rules {
            let share = self.fit.tuning().threshold_evidence / self.demands.evidence;
            let has_moved = thresholds::settle(self.fit, &mut self.glm, share * self.fee)?;
            self.refit();
            // Several rules may have moved to the same place.
            if has_moved {
                self.shorten();
            }
        }
        // Only labels hold outliers, and only they have a dispersion that is not known beforehand.
        while self.demands.dispersion.is_none() && flukes::remove_one(self.fit, &mut self.glm) {
            self.refit();
            self.shorten();
        }

        let saving =
            self.best.as_ref().map_or(f64::INFINITY, |best| self.cost(best) - self.cost(&self.glm));
        let left = self.glm.objective();
        let explained = self.demands.explained + self.glm.null_loss() - left;
        let at_stake = left.min(explained);
        let clear = self.fee.max(self.fit.tuning().shortlist_progress * at_stake);
        self.stale = if saving > clear { 0 } else { self.stale + 1 };
        match &self.best {
            Some(best) if saving <= 0.0 => self.glm = best.clone(),
            _ => self.best = Some(self.glm.clone()),
        }
        Ok(Status::default())
    }

    fn drop_unused(&mut self) {}

    fn add_columns(&mut self) -> Result<Option<Stop>> {
        let (fit, tuning) = (self.fit, self.fit.tuning());
        if self.stale >= tuning.shortlist_patience
            || fit.context.watch.stop().is_some() && self.round > 0
        {
            return Ok(Some(Stop::Converged));
        }
        self.update_fee();
        // Blind draws have had their turn on the path, and their model is only shortened here.
        if fit.context.search == Search::Guided && self.demands.epochs > 0 {
            // A sample that shows nothing more may hide what the model still has room for.
            let is_thorough = self.stale > 0 && self.glm.n_used() < self.demands.cap;
            let errand = Errand {
                merit: Merit::Saving(self.fee),
                round: self.round,
                is_thorough,
                from_every_column: false,
            };
            let (mut features, fresh) = parallel::both(
                || fit.revisions(&self.glm, &self.due(), errand),
                || fit.propose(&self.glm, errand, tuning.shortlist_features),
            );
            features.extend(fresh);
            fit.admit(&mut self.glm, features)?;
        }
        self.round += 1;
        Ok(None)
    }
}
