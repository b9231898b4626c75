//! Finds the terms that rest on a case or two.
//!
//! The loss on a number has no bound, so one gross outlier saves more of it than any fee. Evidence
//! from the cases' own errors, as in a sandwich estimate, is at most half a unit a case.

use super::Fit;
use crate::glm::loss::Layout;
use crate::glm::{Glm, OwnPart, Sums};

/// Removes the term with the fewest witnesses, if they are too few. Returns whether it did.
pub fn remove_one(fit: Fit, glm: &mut Glm) -> bool {
    if !matches!(glm.sums().outputs().layout, Layout::Number { .. }) {
        return false;
    }
    let (tuning, masses) = (fit.tuning(), glm.sums().loss_function().masses());
    let (gradients, curvatures) = (glm.sums().row_gradients(0), glm.sums().row_curvatures(0));
    let witnesses = |part: &OwnPart| {
        let weight = glm.terms()[part.term].weights[0];
        // Each row's share of the gradient that the term would have if it were taken out.
        let (mut sum, mut squares) = (0.0, 0.0);
        for (row, value) in part.values(glm).into_iter().enumerate() {
            let fitted = f64::from(curvatures[row]) * weight * value;
            let pull = value * (f64::from(gradients[row]) + fitted);
            sum += pull;
            squares += pull * pull / (masses[row] * fit.n_cases).max(1.0);
        }
        sum * sum / squares
    };
    let is_suspect = |part: &&OwnPart| {
        !glm.terms()[part.term].is_required() && part.variance * fit.n_cases < tuning.suspect_cases
    };
    let parts = glm.own_parts(0);
    let counted = parts.iter().filter(is_suspect).map(|part| (part, witnesses(part)));
    let flukes = counted.filter(|&(_, count)| count < tuning.least_witnesses);
    let Some((fluke, _)) = flukes.min_by(|(_, a), (_, b)| a.total_cmp(b)) else { return false };
    glm.remove(fluke);
    true
}
