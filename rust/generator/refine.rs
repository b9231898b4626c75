//! Moves a threshold from the edge of a bin to the best place among the raw values nearby.

use super::Query;
use super::bins::Column;
use super::splits::{Shape, Split};
use crate::bitset::Bitset;
use crate::feature::Test;
use crate::kernels::masked;

/// Bins end on round numbers, and noise always favours some other place a little. A finer cut
/// must beat the round one by this factor.
const MIN_IMPROVEMENT: f64 = 1.2;

/// A clearly better threshold for `split` among `rows`, with the factor by which it is better.
pub fn refine(
    split: &Split,
    column: &Column,
    values: &[f64],
    rows: &Bitset,
    query: &Query,
) -> Option<(Test, f64)> {
    let (bin, side) = match split.shape {
        Shape::UpTo(bin) if !column.lossless => (bin, 1.0),
        Shape::After(bin) if !column.lossless => (bin, -1.0),
        _ => return None,
    };
    let window = masked::between(values, column.bins[bin].0, column.bins[bin + 1].1, false);
    let mut window = Bitset::from_words(window, values.len());
    window.intersect(rows);
    let mut nearby: Vec<(f64, usize)> = window.rows().map(|row| (values[row], row)).collect();
    nearby.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));

    // Start from a cut below the window, and move it up past one value at a time.
    let [mut gain, mut mass] = split.sums;
    for &(_, row) in nearby.iter().take_while(|entry| entry.0 <= column.bins[bin].1) {
        (gain, mass) = (gain - side * query.pull[row], mass - side * query.mass[row]);
    }
    let score = |gain, mass| query.pricing.rule_score(gain, mass, 1.0);
    let round_score = score(split.sums[0], split.sums[1]);
    let mut best = (MIN_IMPROVEMENT * round_score, None);
    for (&(x, row), &(next, _)) in nearby.iter().zip(nearby.iter().skip(1)) {
        (gain, mass) = (gain + side * query.pull[row], mass + side * query.mass[row]);
        if x < next && gain * split.sums[0] > 0.0 && score(gain, mass) > best.0 {
            best = (score(gain, mass), Some(x));
        }
    }
    let test = best.1.map(|x| if side > 0.0 { Test::at_most(x) } else { Test::above(x, false) })?;
    Some((test, best.0 / round_score))
}
