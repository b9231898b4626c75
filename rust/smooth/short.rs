//! The kinds of short model. Each starts from a longer one, and ends in a [`shortlist`].

use super::Fit;
use super::shortlist::{Demands, shortlist};
use crate::glm::loss::Layout;
use crate::glm::{Glm, Limits, Sums};
use crate::runtime::error::Result;
use crate::train::{Context, Search};

/// The rules that the labels of `empty` prove, with hardly shrunk weights: the best that a search
/// reaches from any of `starts`.
pub fn plain<'a>(fit: Fit<'a>, empty: &Glm<'a>, starts: &[&Glm]) -> Result<Glm<'a>> {
    plain_within(fit, empty, starts, plain_demands(fit, 0))
}

/// The plain model of all rows, after those `of_folds` that validation chose at this `rung`.
pub fn merged<'a>(fit: Fit<'a>, empty: &Glm<'a>, of_folds: &[Glm], rung: i32) -> Result<Glm<'a>> {
    // Rows that depend on each other seem to prove more, the more of them there are.
    let cap = of_folds.iter().map(Glm::n_used).max().unwrap_or(0);
    if cap > fit.tuning().few_rules {
        let demands =
            Demands { cap, epochs: fit.tuning().merging_epochs, ..plain_demands(fit, rung) };
        return plain_within(fit, empty, &[&of_folds[0]], demands);
    }
    // One search may end with a true rule in pieces, which another finds whole.
    let mut glm = plain(fit, empty, &of_folds.iter().chain([empty]).collect::<Vec<&Glm>>())?;
    // A rule that just passes a rung in the folds may just fail it here, though validation chose it.
    let fewest = of_folds.iter().map(Glm::n_used).min().unwrap_or(0);
    for rung in 1..=rung {
        let shorter = stricter(fit, glm.clone(), rung)?;
        if shorter.n_used() < fewest {
            break;
        }
        glm = shorter;
    }
    if glm.n_used() <= cap {
        return Ok(glm);
    }
    shortlist(fit, vec![glm], Demands { cap, epochs: 0, settles: false, ..plain_demands(fit, 0) })
}

fn plain_within<'a>(
    fit: Fit<'a>,
    empty: &Glm<'a>,
    starts: &[&Glm],
    demands: Demands,
) -> Result<Glm<'a>> {
    let tuning = fit.tuning();
    let usual_cap = tuning.plain_cap * empty.n_outputs().max(2);
    let cap = demands.cap.min(usual_cap + fit.settings.required.len());
    let prepared = |&start: &&Glm| {
        let mut glm = empty.clone().with_mean_of(std::slice::from_ref(start));
        eliminate(fit, &mut glm, cap);
        glm.ridge = tuning.plain_ridge;
        glm.alpha = match glm.n_outputs() {
            1 => tuning.plain_price * fit.null_dispersion / fit.n_cases,
            _ => tuning.plain_rival_price / fit.n_cases.sqrt(),
        };
        glm
    };
    shortlist(fit, starts.iter().map(prepared).collect(), Demands { cap, ..demands })
}

/// A plain model, less the rules that lack the evidence of this `rung`. Rows that depend on each
/// other make evidence seem greater than it is.
pub fn stricter<'a>(fit: Fit<'a>, plain: Glm<'a>, rung: i32) -> Result<Glm<'a>> {
    // Where rules are few, one of them may take the place of several that go.
    let epochs = usize::from(plain.n_used() <= fit.tuning().few_rules);
    shortlist(fit, vec![plain], Demands { epochs, settles: false, ..plain_demands(fit, rung) })
}

fn plain_demands(fit: Fit, rung: i32) -> Demands {
    let tuning = fit.tuning();
    let evidence = (fit.context.data.table.n_columns() as f64).ln() + tuning.plain_evidence;
    Demands {
        cap: fit.cap(),
        evidence: evidence * tuning.rung_factor.powi(rung),
        dispersion: None,
        epochs: tuning.plain_epochs,
        settles: fit.context.search == Search::Guided,
        explained: 0.0,
    }
}

/// `teacher`, plus plain models of its errors: of the `proven` rules first, and then of any. One
/// price suits most rules, but it shrinks a rare and sure one far more than the evidence warrants.
pub fn corrected<'a>(fit: Fit<'a>, mut teacher: Glm<'a>, proven: &Glm) -> Result<Glm<'a>> {
    // Nothing validates a correction, and where the loss has no bound a few outliers can prove one.
    if let Layout::Number { .. } = teacher.sums().outputs().layout {
        return Ok(teacher);
    }
    let Context { bias, watch, .. } = fit.context;
    let explained = teacher.null_loss() - teacher.sums().loss();
    let searched = Demands { explained, ..plain_demands(fit, 0) };
    let evidence = fit.tuning().proven_evidence;
    let unshrunk = Demands { evidence, epochs: 0, settles: false, ..searched };
    for (start, demands) in [(Some(proven), unshrunk), (None, searched)] {
        if watch.stop().is_some() {
            break;
        }
        let empty = Glm::new(teacher.sums().resting_on_scores(), teacher.ridge, bias, watch);
        let correction = plain_within(fit, &empty, &[start.unwrap_or(&empty)], demands)?;
        teacher = teacher.clone().with_sum_of(&[teacher, correction], 1.0);
    }
    Ok(teacher)
}

/// The shortest model that predicts about what `teacher` does, on the teacher's rows.
pub fn student<'a>(fit: Fit<'a>, teacher: &Glm) -> Result<Glm<'a>> {
    let tuning = fit.tuning();
    let (loss, scored) = (teacher.sums().loss_function(), teacher.sums().scored());
    let empty = fit.null_model_of(loss.imitating(scored), fit.context.data.offsets.as_deref());
    let mut glm = empty.with_mean_of(std::slice::from_ref(teacher));
    glm.alpha *=
        if glm.n_outputs() == 1 { tuning.student_price } else { tuning.student_rival_price };
    eliminate(fit, &mut glm, fit.cap());
    let demands = Demands {
        cap: fit.cap(),
        evidence: tuning.student_evidence,
        dispersion: Some(loss.dispersion(scored)),
        epochs: tuning.student_epochs,
        settles: false,
        explained: 0.0,
    };
    shortlist(fit, vec![glm], demands)
}

/// `glm` at its own price, less the rules that hardly matter.
pub fn trimmed<'a>(fit: Fit<'a>, glm: Glm<'a>) -> Result<Glm<'a>> {
    let demands = Demands {
        cap: fit.cap(),
        evidence: fit.tuning().unvalidated_evidence,
        dispersion: Some(fit.null_dispersion),
        epochs: fit.tuning().plain_epochs,
        settles: false,
        explained: 0.0,
    };
    shortlist(fit, vec![glm], demands)
}

/// Prunes a long model in steps until it is a little above `cap`. Each step's estimates hold only
/// near the last refit.
fn eliminate(fit: Fit, glm: &mut Glm, cap: usize) {
    let tuning = fit.tuning();
    let goal = cap.saturating_add(cap.div_ceil(tuning.spare_rule_share));
    glm.solve(tuning.elimination_tol, tuning.elimination_steps);
    while glm.n_used() > goal {
        let is_late = fit.context.watch.stop().is_some();
        let next =
            if is_late { goal } else { (glm.n_used() as f64 * tuning.elimination_share) as usize };
        glm.drop_unused();
        glm.prune(Limits::cap(next.max(goal)));
        glm.solve(tuning.elimination_tol, 1);
    }
    glm.drop_unused();
}
