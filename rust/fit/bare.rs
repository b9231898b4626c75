//! Asks whether the curves are needed at all. They are not where the labels are noise, or where a few
//! rules are the truth. But curves that have done half of a rule's work hide it, so the model without
//! them gets a search of its own, and the marginal likelihood judges.

use super::found::Round;
use super::full::Full;
use super::priced;
use crate::kernels::dense;
use crate::runtime::error::Result;

/// The most rounds of that search.
const ROUNDS: usize = 30;
/// It ends once it is further behind than so many rounds like its last would make up.
const CATCHING_UP: f64 = 2.0;
/// A model that leaves less than this share of the loss may hide rules that leave none,
const NEARLY_EXACT: f64 = 0.25;
/// which is less than this share,
const EXACT: f64 = 0.03;
/// and those are sought for as long as they are no more than this many.
const FEW_RULES: usize = 40;
/// The z-score at which the lasso's path ends.
const PATH_PRICE: f64 = 0.1;

/// `full`, unless it is about as likely without its curves.
pub fn or_without_curves(full: Full<'_>) -> Result<Full<'_>> {
    let fit = full.fit;
    if full.curves.curves.is_empty() || !fit.can_prove() || fit.context.watch.stop().is_some() {
        return Ok(full);
    }
    let (mut bare, mut shortfall) = searched(&full, full.without_curves())?;
    // A search that takes the strongest rule first can miss broader ones that leave no error. The
    // lasso's path takes those first.
    if left(&full) < NEARLY_EXACT
        && !is_exact(&bare, &full)
        && full.outputs.len() == 1
        && full.null_sums().is_logistic()
        && fit.settings.required.is_empty()
    {
        let (watch, empty) = (fit.context.watch.silent(), full.null.clone());
        let price = PATH_PRICE
            * (full.dispersion * dense::sum_singles(&empty.sums().row_curvatures(0))).sqrt()
            / 2.0;
        let path = priced::follow(fit.watched_by(&watch), empty, price, FEW_RULES)?.glm;
        let (other, its_shortfall) = searched(&full, full.of_page(fit, &full.null, &path))?;
        if is_exact(&other, &full) {
            (bare, shortfall) = (other, its_shortfall);
        }
    }
    Ok(if shortfall <= 0.0 || is_exact(&bare, &full) { bare } else { full })
}

/// The share of the loss that it leaves.
fn left(model: &Full) -> f64 {
    1.0 - model.saved() / model.null.null_loss()
}

/// Rules that leave no error are the truth, whatever they cost to find.
fn is_exact(bare: &Full, full: &Full) -> bool {
    let is_as_close = full.saved() - bare.saved() < full.fit.full_fee() * full.dispersion;
    left(bare) < EXACT && bare.n_terms() <= FEW_RULES && is_as_close
}

/// The best model that a search reaches from `bare`, and the evidence that it lacks to replace `full`.
fn searched<'a>(full: &Full, mut bare: Full<'a>) -> Result<(Full<'a>, f64)> {
    let (fit, fee) = (full.fit, full.fit.full_fee());
    // Terms that pay their fees raise the evidence, and the fees stand for the search that found them.
    let shortfall = |bare: &Full| {
        let dispersion = full.dispersion.min(bare.dispersion);
        let worth = |model: &Full| {
            model.evidence(dispersion)
                - fit.tuning().fee_weight * model.fees(Round::proving(0, fee))
        };
        worth(full) - worth(bare) - fit.tuning().least_evidence
    };
    let (mut best, mut least, mut misses) = (bare.clone(), shortfall(&bare), 0);
    for number in (0..ROUNDS).take_while(|_| fit.context.watch.stop().is_none()) {
        if bare.search(Round::proving(number, fee))? {
            bare.refit_found(Round::proving(number, fee))?;
        } else if bare.n_terms() == 0 {
            break;
        }
        bare.refit();
        let progress = least - shortfall(&bare);
        if progress > 0.0 {
            (best, least) = (bare.clone(), least - progress);
        }
        misses = if progress < fee / 8.0 { misses + 1 } else { 0 };
        // Curves come near to rules on a number only where those leave little error too.
        let near = if full.null_sums().is_logistic() { NEARLY_EXACT } else { EXACT };
        let is_hopeful =
            left(full) < near && bare.n_terms() <= FEW_RULES && full.outputs.len() == 1;
        let is_too_far = least > CATCHING_UP * progress.max(fee) && !is_hopeful;
        if misses > 1 || is_too_far {
            break;
        }
    }
    Ok((best, least))
}
