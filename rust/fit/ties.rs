//! A quantile of a target of which many values are equal, such as a count or a cost that is mostly 0.
//!
//! The loss has a rounded corner, and a heap of equal values under that corner pulls as a mean does.
//! So the weights are refitted as the corner narrows, and the true loss says which lines stay.

use super::Fit;
use crate::data::Targets;
use crate::feature::Signs;
use crate::glm::{Glm, Newton, Term};
use crate::kernels::dense;
use crate::loss::{Scale, quantile};
use crate::runtime::error::Result;

/// A value is a heap if it has this share of the mass.
const HEAP: f64 = 0.05;
/// The corner narrows so many times, by this factor each.
const NARROWINGS: i32 = 9;
const NARROWING: f64 = 0.2;
const NEWTON_STEPS: usize = 8;
/// A weight moves only where the rows ask for it with this z-score, so that it stays shrunk.
const FIRMNESS: f64 = 0.5;
/// What a solved prediction may be off by, in robust deviations.
const ROUNDING: f64 = 1e-6;
/// The log-likelihood that a line must save, under the distribution whose loss this is.
const LEAST_SAVING: f64 = 2.0;

/// `glm` has the labels for targets. It stays as it is under any other loss, or without a heap.
pub fn settle(fit: Fit, glm: &mut Glm) -> Result<()> {
    let Some(level) = fit.loss.quantile_level().filter(|_| has_heap(&fit.context.data.targets))
    else {
        return Ok(());
    };
    for _ in 0..2 {
        narrow(fit, glm, level)?;
        if !drop_idle(fit, glm, level) {
            break;
        }
    }
    if fit.context.bias && fit.context.data.offsets.is_none() {
        [-1.0, 1.0].into_iter().for_each(|side| keep_in_range(glm, level, side));
    }
    Ok(())
}

/// Lines that add up can overshoot the lowest (`side` -1) or the highest target, which no quantile
/// does. The weights on that side shrink until no training row is beyond it.
fn keep_in_range(glm: &mut Glm, level: f64, side: f64) {
    let masses = glm.sums().loss_function().masses();
    let scores = &glm.sums().scored().scores[0];
    let rows = || (0..masses.len()).filter(|&row| masses[row] > 0.0);
    let limit =
        rows().map(|row| side * (scores[row] + residuals(glm)[row])).fold(f64::MIN, f64::max);
    let is_outward = |term: &Term| side * term.weights[0] > 0.0;
    let mut outward = vec![0.0; masses.len()];
    for term in glm.terms().iter().filter(|term| is_outward(term)) {
        term.predictor.add_to(&mut outward, term.weights[0]);
    }
    let fits = |&removed: &f64| {
        let mut errors = residuals(glm).to_vec();
        dense::add_scaled(&mut errors, removed, &outward);
        let shift = quantile(&errors, masses, level);
        rows().all(|row| side * (scores[row] - removed * outward[row] + shift) <= limit + ROUNDING)
    };
    let shares = [0.0, 0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0];
    let removed = shares.into_iter().find(fits).unwrap_or(0.0);
    let mut terms = glm.terms().to_vec();
    terms
        .iter_mut()
        .filter(|term| is_outward(term))
        .for_each(|term| term.weights[0] *= 1.0 - removed);
    glm.set_terms(terms, glm.intercept().to_vec());
}

fn has_heap(targets: &Targets) -> bool {
    let Targets::Numbers { values, masses } = targets else { return false };
    let mut rows: Vec<(f64, f64)> = values.iter().copied().zip(masses.iter().copied()).collect();
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (least, runs) = (HEAP * targets.total(), &mut rows.chunk_by(|a, b| a.0 == b.0));
    runs.any(|run| run.len() > 1 && run.iter().map(|row| row.1).sum::<f64>() >= least)
}

fn residuals<'g>(glm: &'g Glm) -> &'g [f64] {
    &glm.sums().scored().parts[0]
}

/// Adds a model of its own residuals to `glm`.
fn narrow(fit: Fit, glm: &mut Glm, level: f64) -> Result<()> {
    let scale = fit.loss.scale();
    let values = residuals(glm).iter().map(|residual| residual * scale.robust_deviation).collect();
    let targets = Targets::Numbers { values, masses: glm.sums().loss_function().masses().to_vec() };
    let unweighted = |term: &Term| Term { weights: vec![0.0], signs: Signs::BOTH, ..term.clone() };
    let (mut changes, mut intercept): (Vec<Term>, _) =
        (glm.terms().iter().map(unweighted).collect(), vec![0.0]);
    for step in (1..=NARROWINGS).take_while(|_| fit.context.watch.stop().is_none()) {
        let error = scale.error * NARROWING.powi(step);
        let mut own =
            fit.null_model_of(fit.loss.scaled(Scale { error, ..scale }).on(targets.clone())?, None);
        own.alpha = FIRMNESS * (level * (1.0 - level) / fit.n_cases).sqrt() / 2.0;
        own.newton = Newton::Close;
        own.set_terms(changes, intercept);
        own.solve(error / scale.error * 1e-3, NEWTON_STEPS);
        (changes, intercept) = (own.terms().to_vec(), own.intercept().to_vec());
    }
    let mut terms = glm.terms().to_vec();
    for (term, change) in terms.iter_mut().zip(changes) {
        let weight = term.weights[0] + change.weights[0];
        term.weights[0] = if term.signs.allow(weight) { weight } else { 0.0 };
    }
    glm.set_terms(terms, vec![glm.intercept()[0] + intercept[0]]);
    Ok(())
}

/// Says whether it dropped a line.
fn drop_idle(fit: Fit, glm: &mut Glm, level: f64) -> bool {
    let masses = glm.sums().loss_function().masses();
    // With the best intercept, and the share of the rows that are not met exactly.
    let true_loss = |residuals: &[f64]| {
        let shift = if fit.context.bias { quantile(residuals, masses, level) } else { 0.0 };
        let losses =
            residuals.iter().map(|r| (level * (r - shift)).max((level - 1.0) * (r - shift)));
        let losses: Vec<f64> = losses.collect();
        let mean = dense::dot(&losses, masses);
        let missed = losses.iter().zip(masses).filter(|(loss, _)| **loss > 1e-3 * mean);
        (mean, missed.map(|(_, mass)| mass).sum::<f64>(), shift)
    };
    let (mut terms, mut residuals) = (glm.terms().to_vec(), residuals(glm).to_vec());
    let (mut loss, missed, mut shift) = true_loss(&residuals);
    let fee = LEAST_SAVING * loss / (missed * fit.n_cases).max(1.0);
    terms.sort_by(|a, b| a.weights[0].abs().total_cmp(&b.weights[0].abs()));
    let free: Vec<usize> = (0..terms.len()).filter(|&at| !terms[at].is_required()).collect();
    // Lines may need each other and still be of no use together.
    for group in free.chunks(1).chain([&free[..]]) {
        let used: Vec<usize> = group.iter().copied().filter(|&at| terms[at].is_used()).collect();
        let mut without = residuals.clone();
        used.iter().for_each(|&at| terms[at].predictor.add_to(&mut without, terms[at].weights[0]));
        let (other_loss, _, other_shift) = true_loss(&without);
        if other_loss <= loss + fee * used.len() as f64 {
            used.iter().for_each(|&at| terms[at].weights[0] = 0.0);
            (residuals, loss, shift) = (without, other_loss, other_shift);
        }
    }
    terms.retain(Term::is_used);
    let has_dropped = terms.len() < glm.terms().len();
    glm.set_terms(terms, vec![glm.intercept()[0] + shift]);
    has_dropped
}
