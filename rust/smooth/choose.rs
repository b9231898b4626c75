//! The default fit: chooses the model by validation.
//!
//! 1. **The teacher.** Each fold follows the path of prices to the best held-out loss. Where that
//!    is affordable, the cap is loose and the folds' models are averaged.
//! 2. **The plain model** has only the rules that the data proves, with unshrunk weights.
//! 3. If neither clearly beats the model without rules, that is the answer. If the plain model
//!    predicts as well as the teacher, it is the answer.
//! 4. Otherwise **the student** is: the shortest model that imitates the teacher, whose
//!    predictions hold less noise than the labels do. Without a cap, the teacher itself is.

use super::folds::Fold;
use super::held_out::HeldOut;
use super::path::{Reached, Track, follow, status};
use super::plan::{Plan, reserve_models};
use super::schedule::Goal;
use super::{Fit, short};
use crate::data::Labels;
use crate::glm::{Glm, Newton, Sums};
use crate::runtime::error::Result;
use crate::runtime::parallel;
use crate::runtime::watch::{Epoch, Stop};

/// Mean losses on held-out cases.
#[derive(Clone, Copy, Debug)]
pub struct Validation {
    /// Of the chosen kind of model.
    pub loss: f64,
    /// Of the model without rules, on the same cases.
    pub null_loss: f64,
}

/// How a model got its weights.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// They minimise its objective on the labels.
    Labels,
    /// They minimise it on the teacher's predictions.
    Teacher,
    /// They are a sum of several models, and minimise nothing.
    Mean,
}

/// A model, and how it was found.
pub struct Choice<'a> {
    pub glm: Glm<'a>,
    pub origin: Origin,
    /// Where the path ended.
    pub price: f64,
    pub validation: Option<Validation>,
    pub history: Vec<Epoch>,
    pub stop: Stop,
}

/// The model at the price that the user gave.
pub fn at_price(fit: Fit<'_>, price: f64) -> Result<Choice<'_>> {
    reserve_models(fit, 1)?;
    let empty = fit.empty_model(fit.context.data.targets.clone())?;
    let Reached { mut models, history, stop } =
        follow(fit, vec![empty], &[], Goal::Fixed(price), fit.cap())?;
    let glm = models.remove(0);
    Ok(Choice { price: glm.alpha, glm, origin: Origin::Labels, validation: None, history, stop })
}

/// The model of the required features alone.
pub fn unsearched(fit: Fit<'_>) -> Result<Choice<'_>> {
    let mut glm = fit.empty_model(fit.context.data.targets.clone())?;
    glm.newton = Newton::Close;
    let history = vec![status(&glm).in_epoch(1, fit.context.watch)];
    let price = fit.settings.alpha.unwrap_or(0.0);
    Ok(Choice {
        glm,
        origin: Origin::Labels,
        price,
        validation: None,
        history,
        stop: Stop::Converged,
    })
}

/// The model that validation chooses.
pub fn validated<'a>(fit: Fit<'a>, labels: Labels) -> Result<Choice<'a>> {
    let plan = Plan::new(fit, labels)?;
    if plan.folds.is_empty() {
        return unvalidated(fit);
    }
    let (tuning, watch, folds) = (fit.tuning(), fit.context.watch, &plan.folds);
    let all_rows = || fit.empty_model(fit.context.data.targets.clone());

    // Under a time limit, each stage leaves some time for those after it.
    let path_watch = watch.share(tuning.stage_time);
    let on_path = fit.watched_by(&path_watch);
    let every_fold = folds.iter().chain(&plan.even_folds);
    let empties: Vec<Glm> =
        every_fold.map(|fold| on_path.empty_model(fold.training.clone())).collect::<Result<_>>()?;
    let null = HeldOut::new(folds, &empties);
    let without_rules = if fit.settings.required.is_empty() {
        null.clone()
    } else {
        let models = folds.iter().map(|fold| fit.null_model(fold.training.clone()));
        HeldOut::new(folds, &models.collect::<Result<Vec<Glm>>>()?)
    };
    let cap = if plan.averages { fit.cap().max(tuning.teacher_cap) } else { fit.cap() };
    let Reached { models: teachers, history, stop } =
        follow(on_path, empties, folds, Goal::Validated, cap)?;
    let taught = HeldOut::new(folds, &teachers);

    let price = teachers[0].alpha;
    let (glm, origin, held_out) = if is_last_resort(fit, &teachers[0]) {
        if taught.lead_over(&null) < tuning.least_lead {
            (all_rows()?, Origin::Labels, null)
        } else {
            (of_first_fold(fit, &teachers)?, Origin::Labels, taught)
        }
    } else {
        best_kind(fit, &plan, &teachers, taught, null)?
    };
    let unit = glm.sums().outputs().reported_unit;
    let validation = Validation {
        loss: unit * held_out.mean(),
        null_loss: unit * without_rules.beside(&held_out).mean(),
    };
    Ok(Choice { glm, origin, price, validation: Some(validation), history, stop })
}

/// Whether `glm` keeps to the cap, and there is no time to improve on it. With many classes, a
/// stage takes seconds even when it starts late.
fn is_last_resort(fit: Fit, glm: &Glm) -> bool {
    fit.context.watch.stop().is_some() && glm.n_used() <= fit.cap()
}

/// The first of the folds' `models`, as a model of all rows.
fn of_first_fold<'a>(fit: Fit<'a>, models: &[Glm]) -> Result<Glm<'a>> {
    Ok(fit.empty_model(fit.context.data.targets.clone())?.with_mean_of(&models[..1]))
}

/// Steps 2 to 4: the model of all rows, and the held-out losses of its kind.
fn best_kind<'a>(
    fit: Fit<'a>,
    plan: &Plan,
    teachers: &[Glm],
    taught: HeldOut,
    null: HeldOut,
) -> Result<(Glm<'a>, Origin, HeldOut)> {
    let tuning = fit.tuning();
    let all_rows = || fit.empty_model(fit.context.data.targets.clone());
    let trial_watch = fit.context.watch.share(tuning.stage_time);
    let trial = fit.watched_by(&trial_watch);
    let beats_null = |held_out: &HeldOut| held_out.lead_over(&null) >= tuning.least_lead;
    let mut tried = best_plain(trial, plan.trials(), teachers)?;
    let is_in_doubt = tried.has_rules() && !beats_null(&tried.held_out) && !beats_null(&taught);
    // Where events are rare, a few folds are too few to confirm even a true rule.
    if is_in_doubt && plan.n_trials < plan.folds.len() {
        tried = best_plain(trial, &plan.folds, teachers)?;
    }
    let has_rules = tried.has_rules();
    let Plain { models: plain_models, held_out: plain, rung } = tried;

    if !beats_null(&taught) && !beats_null(&plain) {
        return Ok((all_rows()?, Origin::Labels, null));
    }
    if has_rules && is_as_good(&plain, &taught, &null, fit) {
        if is_last_resort(fit, &plain_models[0]) {
            return Ok((of_first_fold(fit, &plain_models)?, Origin::Labels, plain));
        }
        let merged = short::merged(fit, &all_rows()?, &plain_models, rung)?;
        return Ok((merged, Origin::Labels, plain));
    }
    if is_last_resort(fit, &teachers[0]) {
        return Ok((of_first_fold(fit, teachers)?, Origin::Labels, taught));
    }
    let is_capped = fit.settings.max_rules.is_some();
    // A teacher that keeps to the cap predicts much as its student does.
    let held_out =
        if is_capped && plan.averages { of_students(trial, plan, teachers)? } else { taught };
    let teacher = teacher(fit, plan, teachers, &plain_models[0])?;
    if is_capped && !is_last_resort(fit, &teacher) {
        return Ok((short::student(fit, &teacher)?, Origin::Teacher, held_out));
    }
    Ok((teacher, Origin::Mean, held_out))
}

/// With a handful of cases, the price is a fraction of the noise in a rule's gain.
fn unvalidated(fit: Fit<'_>) -> Result<Choice<'_>> {
    let noise = (fit.null_dispersion / fit.n_cases).sqrt();
    let choice = at_price(fit, fit.tuning().unvalidated_price * noise)?;
    Ok(Choice { glm: short::trimmed(fit, choice.glm)?, ..choice })
}

/// The plain models of the folds.
struct Plain<'a> {
    models: Vec<Glm<'a>>,
    held_out: HeldOut,
    /// See [`short::stricter`].
    rung: i32,
}

impl Plain<'_> {
    fn has_rules(&self) -> bool {
        self.models.iter().any(|glm| glm.n_used() > 0)
    }
}

/// Those of the strictest rung with the best held-out loss.
fn best_plain<'a>(fit: Fit<'a>, folds: &[Fold], teachers: &[Glm]) -> Result<Plain<'a>> {
    let mut models = try_on_folds(folds, |index| {
        let training = &folds[index].training;
        let share = training.total() / fit.context.data.targets.total();
        let on_fold = Fit { n_cases: share * fit.n_cases, ..fit };
        short::plain(on_fold, &fit.empty_model(training.clone())?, &[&teachers[index]])
    })?;
    let held_out = HeldOut::new(folds, &models);
    let mut best = Plain { models: models.clone(), held_out, rung: 0 };
    for rung in 1..=fit.tuning().last_rung {
        if models.iter().all(|glm| glm.n_used() <= 1) || fit.context.watch.stop().is_some() {
            break;
        }
        // Each fold counts as all the cases. A short one, as the first in time order is, would
        // otherwise lose its true rules on a rung at which all rows still keep false ones.
        models = try_on_folds(folds, |index| short::stricter(fit, models[index].clone(), rung))?;
        let held_out = HeldOut::new(folds, &models);
        let lead = held_out.lead_over(&best.held_out);
        if lead < -fit.tuning().least_lead {
            break;
        }
        if lead >= 0.0 {
            best = Plain { models: models.clone(), held_out, rung };
        }
    }
    Ok(best)
}

fn of_students(fit: Fit, plan: &Plan, teachers: &[Glm]) -> Result<HeldOut> {
    let students = try_on_folds(plan.trials(), |index| {
        // A student's own loss has predictions for targets, and so cannot judge it.
        let on_labels = fit.empty_model(plan.folds[index].training.clone())?;
        Ok(on_labels.with_mean_of(&[short::student(fit, &teachers[index])?]))
    })?;
    Ok(HeldOut::new(&plan.folds, &students))
}

fn try_on_folds<'w>(
    folds: &[Fold],
    fit_one: impl Fn(usize) -> Result<Glm<'w>> + Sync + Send,
) -> Result<Vec<Glm<'w>>> {
    parallel::map(folds.len(), fit_one).into_iter().collect()
}

/// Whether the plain model predicts as well as the teacher. Where there is hardly any noise, their
/// losses show only how bold each is near a threshold, and their mistakes are compared instead.
fn is_as_good(plain: &HeldOut, taught: &HeldOut, null: &HeldOut, fit: Fit) -> bool {
    let tuning = fit.tuning();
    let is_capped = fit.settings.max_rules.is_some();
    let allowance = if is_capped { tuning.plain_allowance } else { tuning.uncapped_allowance };
    let is_clean = plain.mistakes().mean() < tuning.clean_share * null.mistakes().mean();
    taught.lead_over(plain) <= allowance
        || (is_clean && taught.mistakes().lead_over(&plain.mistakes()) <= tuning.clean_allowance)
}

/// One model of all rows: the mean of the folds' models, or else a refit of their rules.
fn teacher<'a>(fit: Fit<'a>, plan: &Plan, of_folds: &[Glm], plain: &Glm) -> Result<Glm<'a>> {
    let (empty, tuning) = (fit.empty_model(fit.context.data.targets.clone())?, fit.tuning());
    if plan.averages {
        let first = if plan.even_folds.is_empty() { 0 } else { plan.folds.len() };
        return short::corrected(fit, empty.with_mean_of(&of_folds[first..]), plain);
    }
    // Each search sees few of the good rules, and the folds' searches are already paid for.
    let mut glm = empty.with_mean_of(&of_folds[..1]);
    for fold in of_folds.iter().take_while(|_| fit.context.watch.stop().is_none()) {
        let mut track = Track::new(glm);
        fit.admit(&mut track.glm, fold.features().cloned().collect())?;
        track.solve(fit.cap(), tuning.epoch_tol, tuning.newton_steps);
        glm = track.glm;
    }
    short::corrected(fit, glm, plain)
}
