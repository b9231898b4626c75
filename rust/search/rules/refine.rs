//! Moves a threshold from the edge of a bin to the best place among the raw values nearby.

use super::shape::Shape;
use super::splits::{Factor, Split};
use crate::data::{BinnedColumn, Bitset, Totals};
use crate::feature::Test;
use crate::kernels::masked;
use crate::search::Query;

/// Bins end on round numbers, and noise always favours some other place a little. A finer cut
/// must beat the round one by this factor.
const MIN_IMPROVEMENT: f64 = 1.2;

/// A better test than a split's own.
pub struct Refined {
    pub test: Test,
    /// The factor on the split's score.
    pub improvement: f64,
}

/// A clearly better threshold for `split` among `rows`, if there is one.
pub fn refine(
    split: &Split,
    column: &BinnedColumn,
    values: &[f64],
    rows: &Bitset,
    of_row: impl Fn(usize) -> Totals,
    query: &Query,
) -> Option<Refined> {
    let (bin, passes_below) = match split.factor {
        Factor::Step(Shape::UpTo(bin)) if !column.lossless => (bin, true),
        Factor::Step(Shape::After(bin)) if !column.lossless => (bin, false),
        _ => return None,
    };
    let window = masked::between(values, column.bins[bin].low, column.bins[bin + 1].high, false);
    let mut window = Bitset::from_words(window, values.len());
    window.intersect(rows);
    let mut nearby: Vec<usize> = window.rows().collect();
    nearby.sort_by(|&a, &b| values[a].total_cmp(&values[b]));

    // Start from a cut below the window, and move it up past one row at a time.
    let mut totals = split.totals;
    for &row in nearby.iter().take_while(|&&row| values[row] <= column.bins[bin].high) {
        totals = if passes_below { totals - of_row(row) } else { totals + of_row(row) };
    }
    let round_score = query.pricing.rule_score(split.totals, 1.0);
    let mut best_score = MIN_IMPROVEMENT * round_score;
    let mut best_cut = None;
    for (&row, &next) in nearby.iter().zip(nearby.iter().skip(1)) {
        totals = if passes_below { totals + of_row(row) } else { totals - of_row(row) };
        let same_sign = totals.gradient * split.totals.gradient > 0.0;
        let score = query.pricing.rule_score(totals, 1.0);
        if values[row] < values[next] && same_sign && score > best_score {
            best_score = score;
            best_cut = Some(values[row]);
        }
    }
    let cut = best_cut?;
    let test = if passes_below { Test::at_most(cut) } else { Test::above(cut, false) };
    Some(Refined { test, improvement: best_score / round_score })
}
