//! Asks whether the curves are needed at all. They are not where the labels are noise, or where a few
//! rules are the truth. But curves that have done half of a rule's work hide it, so the model without
//! them gets a search of its own, and the marginal likelihood judges.

use super::found::Round;
use super::full::Full;
use crate::runtime::error::Result;

/// The most rounds of that search.
const ROUNDS: usize = 12;
/// It ends once it is further behind than so many rounds like its last would make up.
const CATCHING_UP: f64 = 2.0;

/// `full`, unless it is about as likely without its curves.
pub fn or_without_curves(full: Full<'_>) -> Result<Full<'_>> {
    let fit = full.fit;
    if full.curves.curves.is_empty() || !fit.can_prove() || fit.context.watch.stop().is_some() {
        return Ok(full);
    }
    let fee = fit.full_fee();
    // Terms that pay their fees raise the evidence, and the fees stand for the search that found them.
    let shortfall = |bare: &Full| {
        let dispersion = full.dispersion.min(bare.dispersion);
        let worth = |model: &Full| {
            model.evidence(dispersion)
                - fit.tuning().fee_weight * model.fees(Round::proving(0, fee))
        };
        worth(&full) - worth(bare) - fit.tuning().least_evidence
    };
    let mut bare = full.without_curves();
    let (mut best, mut least, mut misses) = (bare.clone(), shortfall(&bare), 0);
    for number in 0..ROUNDS {
        if fit.context.watch.stop().is_some() {
            break;
        }
        if bare.search(Round::proving(number, fee))? {
            bare.refit();
        } else if bare.n_terms() == 0 {
            break;
        }
        bare.refit();
        let progress = least - shortfall(&bare);
        if progress > 0.0 {
            (best, least) = (bare.clone(), least - progress);
        }
        misses += usize::from(progress < fee / 8.0);
        if misses > 1 || least > CATCHING_UP * progress.max(fee) {
            break;
        }
    }
    Ok(if least > 0.0 { full } else { best })
}
