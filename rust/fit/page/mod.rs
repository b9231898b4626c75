//! The page: the best copy of the full model in so many lines.

mod cut;
mod exchange;
mod lines;
mod nested;
mod steps;
mod wording;

use std::sync::Arc;

pub use wording::worded;

use self::cut::{Draft, Limits, Weights};
use self::exchange::{Pool, exchange};
use self::lines::{Line, Variables};
use super::Fit;
use super::found::Round;
use super::full::{Full, Gram};
use crate::feature::{Constraints, Interactions};
use crate::game::Context;
use crate::glm::cholesky::Cholesky;
use crate::glm::symmetric::{self, Matrix};
use crate::glm::{Glm, Newton, Predictor, Sums, Term};
use crate::kernels::dense;
use crate::runtime::error::Result;
use crate::runtime::parallel;

/// The ridge penalty of a page's refit, for each unit of the lasso's.
pub const PAGE_RIDGE: f64 = 1.0;
/// Each weight is held to its value by this share of its curvature, which parts equal lines.
const STIFFNESS: f64 = 1e-6;
/// In an exchange, a condition costs this share of what the page's weakest one saves.
const LENGTH_PRICE: f64 = 0.1;
/// A weak model saves little in all, so this share of that is always enough for a condition.
const LINE_SHARE: f64 = 0.003;
/// Without a cap, a condition needs only this share of the usual saving.
const UNCAPPED: f64 = 0.05;
/// The most searches for better lines.
const ROUNDS: usize = 6;
/// The most Newton steps that refit the weights of a page.
const NEWTON_STEPS: usize = 4;

/// Its loss has the full model's predictions for targets.
pub fn page<'a>(fit: Fit<'a>, full: &Full) -> Result<Glm<'a>> {
    let tuning = fit.tuning();
    let mut null =
        fit.null_model_of(full.loss().imitating(&full.scored), fit.context.data.offsets.as_deref());
    (null.alpha, null.ridge, null.newton) =
        (full.alpha(tuning.line_price), PAGE_RIDGE, Newton::Close);
    let least_saving = tuning.least_line.min(LINE_SHARE * full.saved().max(0.0) / full.dispersion);
    let limits = Limits {
        cap: fit.cap(),
        least_saving: least_saving * if fit.settings.max_rules.is_some() { 1.0 } else { UNCAPPED },
    };
    let mut best = shortened(full, &null, limits)?;
    if best.n_used() < limits.cap {
        return Ok(best);
    }

    // On a full page, a line may do the work of one that was cut, if it is worded well.
    let is_cramped = limits.cap < tuning.roomy_page;
    let constraints = &if is_cramped {
        joined_as_in(fit, &shortened(full, &null, Limits { cap: tuning.roomy_page, ..limits })?)
    } else {
        joined_as_in(fit, &best)
    };
    let has_joint =
        matches!(&constraints.interactions, Interactions::Within(sets) if !sets.is_empty());
    if !has_joint && !is_cramped {
        return Ok(best);
    }
    let rewording = Fit { context: Context { constraints, ..fit.context }, ..fit };
    let round = |number: usize| Round { number, fee: limits.least_saving, is_proof: false };
    let others = full.of_page(rewording, &null, &best).as_candidates(round(0), full)?;
    let (mut misses, mut grams) = (0, vec![None; full.outputs.len()]);
    for number in 0..ROUNDS {
        if misses > 1 || fit.context.watch.stop().is_some() {
            break;
        }
        let mut longer = full.of_page(rewording, &null, &best);
        let n_held: Vec<usize> = longer.outputs.iter().map(|output| output.terms.len()).collect();
        longer.add_candidates(round(number), &others)?;
        let Some(other) = exchanged(&longer, &n_held, &null, limits, &mut grams)? else { continue };
        let gain = 2.0 * (best.sums().loss() - other.sums().loss()) / full.dispersion;
        if gain > 0.0 {
            best = other;
        }
        misses += usize::from(gain < tuning.least_progress / 3.0 * full.at_stake());
    }
    Ok(best)
}

/// The fit's constraints, under which only those columns may meet that a found line of `page` joins.
fn joined_as_in(fit: Fit, page: &Glm) -> Constraints {
    let constraints = fit.context.constraints;
    let terms = page.terms().iter().filter(|term| !term.is_required());
    let mut sets: Vec<Vec<usize>> =
        terms.map(|term| constraints.owners_of(term.predictor.feature.columns())).collect();
    sets.retain(|set| set.len() > 1);
    sets.sort_unstable();
    sets.dedup();
    Constraints { interactions: Interactions::Within(sets), ..constraints.clone() }
}

/// The lines of `full` that keep to `limits`, refitted on the targets of `null`.
fn shortened<'a>(full: &Full, null: &Glm<'a>, limits: Limits) -> Result<Glm<'a>> {
    let (lines, variables) = lines::of(full);
    let outputs = parallel::map(variables.len(), |output| {
        let own = &variables[output];
        let curvature = curvature(full, &products(full, output, own, None));
        Weights::new(own.weights.clone(), curvature, &own.lines, lines.len())
    });
    let stairs = steps::stairs_of(&full.curves);
    let Draft { lines, outputs, kept } =
        Draft::new(lines, outputs).cut(stairs, limits, full.fit.tuning().roundness);

    let weights =
        |line: usize| outputs.iter().map(|own| lines[line].stretch * own.of(line)).collect();
    let kept: Vec<(&Line, Vec<f64>)> =
        kept.into_iter().map(|line| (&lines[line], weights(line))).collect();
    refitted(full, null, &kept, outputs.iter().map(Weights::intercept))
}

/// `longer` has a page's lines, of which each output holds `n_held`, and then candidates. `None`
/// if no exchange helps. `grams` gets the products, since they may hold for the next round.
fn exchanged<'a>(
    longer: &Full,
    n_held: &[usize],
    null: &Glm<'a>,
    limits: Limits,
    grams: &mut Vec<Option<Gram>>,
) -> Result<Option<Glm<'a>>> {
    let (lines, variables) = lines::of(longer);
    let sums = parallel::map(variables.len(), |output| {
        let own = &variables[output];
        let products = products(longer, output, own, grams[output].as_ref());
        let mut gram = curvature(longer, &products);
        let by_row = longer.loss().gradients(&longer.scored, output);
        let mut linear = longer.gradients(&by_row, &longer.outputs[output].predictors());
        dense::add_scaled(&mut linear, 1.0, &symmetric::times(&gram, &own.weights));
        let means: Vec<f64> = gram[0][1..].iter().map(|sum| sum / gram[0][0]).collect();
        let level = linear[0] / gram[0][0];
        linear.push(0.0);
        gram.push(linear);
        let fill = |at: usize, row: &mut [f64]| row.copy_from_slice(&gram[at][..=at]);
        let beside_intercept = Cholesky::default().extended(1, fill).complement(gram.len(), fill);
        let pool = Pool::new(beside_intercept, own.lines.clone(), n_held[output]);
        ((pool, (level, means)), longer.kept(products))
    });
    let (mut pools, centres): (Vec<Pool>, Vec<(f64, Vec<f64>)>);
    ((pools, centres), *grams) = sums.into_iter().collect();
    if !exchange(&lines, &mut pools, limits.cap, limits.least_saving, LENGTH_PRICE) {
        return Ok(None);
    }
    let mut kept: Vec<(&Line, Vec<f64>)> =
        lines.iter().map(|line| (line, vec![0.0; pools.len()])).collect();
    for (output, pool) in pools.iter().enumerate() {
        pool.held().for_each(|(at, weight)| kept[variables[output].lines[at]].1[output] = weight);
    }
    kept.retain(|(line, weights)| {
        line.required_at.is_some() || weights.iter().any(|&weight| weight != 0.0)
    });
    let intercept = |(pool, (level, means)): (&Pool, &(f64, Vec<f64>))| {
        level - pool.held().map(|(at, weight)| weight * means[at]).sum::<f64>()
    };
    refitted(longer, null, &kept, pools.iter().zip(&centres).map(intercept)).map(Some)
}

/// Starts from these weights, and from these changes to the intercepts of `full`'s null model.
fn refitted<'a>(
    full: &Full,
    null: &Glm<'a>,
    lines: &[(&Line, Vec<f64>)],
    intercepts: impl Iterator<Item = f64>,
) -> Result<Glm<'a>> {
    full.fit.reserve_predictors(lines.len())?;
    let terms = parallel::map(lines.len(), |at| term(full, lines[at].0, lines[at].1.clone()));
    let terms: Vec<Option<Term>> = terms.into_iter().collect::<Result<_>>()?;
    let intercepts = full
        .null
        .intercept()
        .iter()
        .zip(intercepts)
        .map(|(start, own)| if full.fit.context.bias { start + own } else { 0.0 });
    let mut glm = null.clone();
    glm.set_terms(terms.into_iter().flatten().collect(), intercepts.collect());
    glm.solve(full.small_gain() * full.dispersion / glm.objective(), NEWTON_STEPS);
    glm.drop_unused();
    Ok(glm)
}

/// Of one output's `variables`. `known` are those of an earlier round.
fn products(full: &Full, output: usize, variables: &Variables, known: Option<&Gram>) -> Gram {
    let tuning = full.fit.tuning();
    // A sure row has no curvature, yet a page that loses a line can still get it wrong.
    let mut curvatures = full.loss().curvatures(&full.scored, output);
    let at_null = full.null_sums().row_curvatures(output);
    curvatures
        .iter_mut()
        .zip(at_null)
        .for_each(|(own, null)| *own += tuning.sure_curvature as f32 * null);
    let slopes = full.slopes_with(output, curvatures, 0);
    let terms: Vec<&Predictor> = variables.terms.iter().map(|term| &**term).collect();
    Gram::suiting(known, &full.curves, &slopes).with_terms(&full.curves, &terms)
}

/// Of what a change in the weights behind these `products` loses, in log-likelihood.
fn curvature(full: &Full, products: &Gram) -> Matrix {
    let (tuning, mut gram) = (full.fit.tuning(), full.matrix(products));
    // Each column is also held to its own curve, so that like columns do not stand in for each other.
    let sums = gram[0].clone();
    for range in (0..full.curves.curves.len()).map(|curve| full.curves.range(curve)) {
        for a in range.clone() {
            let own = &mut gram[a][range.clone()];
            own.iter_mut().for_each(|entry| *entry *= 1.0 + tuning.own_curve);
            dense::add_scaled(own, -tuning.own_curve * sums[a] / sums[0], &sums[range.clone()]);
        }
    }
    for (at, row) in gram.iter_mut().enumerate() {
        row[at] += STIFFNESS * (row[at] + 1.0);
    }
    gram[0][0] += full.intercept_precision();
    gram
}

fn term(full: &Full, line: &Line, mut weights: Vec<f64>) -> Result<Option<Term>> {
    let context = full.fit.context;
    let made = || {
        Predictor::new(
            line.feature.clone(),
            &context.data.table,
            full.loss().masses(),
            context.bias,
        )
    };
    let predictor = if line.values.is_some() { line.values.clone() } else { made()?.map(Arc::new) };
    if weights.len() > 1 {
        // Only differences between rivals matter, and most of them should have no weight.
        let median = *weights.clone().select_nth_unstable_by(weights.len() / 2, f64::total_cmp).1;
        weights.iter_mut().for_each(|weight| *weight -= median);
    }
    weights
        .iter_mut()
        .filter(|weight| !line.signs.allow(**weight))
        .for_each(|weight| *weight = 0.0);
    let (signs, required_at) = (line.signs, line.required_at);
    Ok(predictor.map(|predictor| Term { predictor, weights, signs, required_at }))
}

impl Full<'_> {
    /// The lasso's price at which a rule on half the rows needs this z-score to get a weight.
    pub fn alpha(&self, z_score: f64) -> f64 {
        let total = |output| dense::sum_singles(&self.loss().curvatures(&self.scored, output));
        let curvature = (0..self.null.sums().outputs().baseline.len()).map(total).sum::<f64>();
        z_score * (self.dispersion * curvature / self.outputs.len() as f64).sqrt() / 2.0
    }
}
