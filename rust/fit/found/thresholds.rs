//! The one mover of found thresholds. A search sees bins, and a quadratic that is far off where a
//! rule is nearly sure. Here each threshold goes to the best gap between the raw values nearby, where
//! each digit of its text has a price. So cuts are round unless the data insists.

use std::sync::Arc;

use super::{REVISED_TERMS, Round};
use crate::data::{Bitset, Dataset, decimal};
use crate::feature::{Bound, Feature, Test};
use crate::fit::full::Full;
use crate::glm::Predictor;
use crate::runtime::error::Result;
use crate::runtime::parallel;

/// A threshold moves past at most so many rows. Longer moves show in the bins.
const REACH: usize = 256;

impl Full<'_> {
    /// Says whether any moved.
    pub(super) fn move_thresholds(&mut self, round: Round) -> Result<bool> {
        let (fit, data) = (self.fit, self.fit.context.data);
        let digit_price = fit.tuning().digit_price * self.dispersion;
        let by_output = parallel::map(self.outputs.len(), |index| {
            let (output, slopes) = (&self.outputs[index], std::sync::OnceLock::new());
            let due: Vec<usize> = round.turns(output.terms.len(), REVISED_TERMS).collect();
            parallel::map_sized(due.len(), due.len() * data.n_rows(), |turn| {
                let at = due[turn];
                let (term, weight) = (&output.terms[at], output.term_weights()[at]);
                let rule = &term.predictor.feature;
                if term.required_at.is_some()
                    || !rule.is_rule()
                    || fit.context.watch.stop().is_some()
                {
                    return None;
                }
                let slopes = slopes.get_or_init(|| self.all_slopes(index));
                let toggled = |row, fires: bool| {
                    -self.loss_change(slopes, row, if fires { -weight } else { weight })
                };
                Some((at, best_move(data, rule, digit_price, toggled)?))
            })
        });
        let mut has_moved = false;
        for (index, moves) in by_output.into_iter().enumerate() {
            for (at, feature) in moves.into_iter().flatten() {
                let (feature, masses) = (feature.simplified(data), self.loss().masses());
                if let Some(moved) = Predictor::new(feature, &data.table, masses, fit.context.bias)?
                {
                    self.outputs[index].terms[at].predictor = Arc::new(moved);
                    has_moved = true;
                }
            }
        }
        if has_moved {
            self.rescore();
        }
        Ok(has_moved)
    }
}

/// `rule` with each threshold at its best, if that is elsewhere. `toggled(row, fires)` is what a row
/// saves if the rule, which now `fires` on it or not, does the opposite.
pub(super) fn best_move(
    data: &Dataset,
    rule: &Feature,
    digit_price: f64,
    toggled: impl Fn(usize, bool) -> f64,
) -> Option<Feature> {
    let first_cover = rule.cover(&data.table, data.table.rows());
    let of_firing =
        |row| if first_cover.contains(row) { -toggled(row, true) } else { toggled(row, false) };
    let mut best = rule.clone();
    for index in 0..rule.conditions.len() {
        for is_upper in [false, true] {
            let mut open = best.clone();
            let Some(end) = end_of(&mut open, index, is_upper) else { continue };
            let old = std::mem::replace(end, if is_upper { Bound::HIGHEST } else { Bound::LOWEST });
            let rows = open.cover(&data.table, data.table.rows());
            let values = data.column(rule.conditions[index].column);
            let line = Line::new(&rows, &values, old, is_upper);
            if let Some(moved) = line.best_cut(digit_price, of_firing) {
                *end_of(&mut best, index, is_upper).expect("it is still there") = moved;
            }
        }
    }
    (best != *rule).then_some(best)
}

/// That end of one condition, if it is a threshold.
fn end_of(rule: &mut Feature, index: usize, is_upper: bool) -> Option<&mut Bound> {
    let Test::Between { low, high } = &mut rule.conditions[index].test else { return None };
    let is_equality = low == high;
    Some(if is_upper { high } else { low }).filter(|end| end.value.is_finite() && !is_equality)
}

/// The rows near a threshold that meet the rule's other conditions, in rising order.
struct Line {
    rows: Vec<(f64, usize)>,
    /// How many of them lie below it.
    n_below: usize,
    is_upper: bool,
    old: Bound,
}

impl Line {
    fn new(rows: &Bitset, values: &[f64], old: Bound, is_upper: bool) -> Self {
        let is_below = |x: f64| if is_upper { x <= old.greatest() } else { x < old.least() };
        let cells = rows.rows().map(|row| (values[row], row)).filter(|cell| cell.0.is_finite());
        let (below, above): (Vec<_>, Vec<_>) = cells.partition(|cell| is_below(cell.0));
        let mut rows = nearest(below, -1.0);
        rows.reverse();
        let n_below = rows.len();
        rows.extend(nearest(above, 1.0));
        Self { rows, n_below, is_upper, old }
    }

    /// A better threshold, if there is one.
    fn best_cut(&self, digit_price: f64, of_firing: impl Fn(usize) -> f64) -> Option<Bound> {
        // What the cut before each row saves, over the one before the first.
        let mut savings = vec![0.0];
        for (at, &(_, row)) in self.rows.iter().enumerate() {
            savings
                .push(savings[at] + if self.is_upper { of_firing(row) } else { -of_firing(row) });
        }
        let is_gap = |&at: &usize| self.rows[at - 1].0 < self.rows[at].0;
        let top = (1..self.rows.len())
            .filter(is_gap)
            .max_by(|&a, &b| savings[a].total_cmp(&savings[b]))?;
        let beside = |cut: f64| {
            let below = self.rows.partition_point(|row| row.0 < cut);
            [below, below + self.rows[below..].partition_point(|row| row.0 <= cut)]
        };
        let rounder = decimal::roundings(self.rows[top].0).flat_map(beside);
        let mut gaps: Vec<usize> =
            rounder.chain([top]).filter(|at| (1..self.rows.len()).contains(at)).collect();
        gaps.sort_unstable();
        gaps.dedup();
        let cut_at = |at: usize| decimal::round_cut(self.rows[at - 1].0, self.rows[at].0);
        let worth = |at: usize, cut: f64| savings[at] - digit_price * decimal::digits(cut) as f64;

        let old_worth = worth(self.n_below, self.old.value);
        let (mut best, mut best_worth) = (None, old_worth + digit_price / 2.0);
        for at in gaps {
            let (value, belongs_below) = cut_at(at);
            if worth(at, value) > best_worth {
                best_worth = worth(at, value);
                best = Some(Bound { value, closed: belongs_below == self.is_upper });
            }
        }
        best
    }
}

/// The first [`REACH`] of `cells` in the direction `side`, with all that equal the last.
fn nearest(mut cells: Vec<(f64, usize)>, side: f64) -> Vec<(f64, usize)> {
    let order = |a: &(f64, usize), b: &(f64, usize)| (side * a.0).total_cmp(&(side * b.0));
    if cells.len() > REACH {
        let last = side * cells.clone().select_nth_unstable_by(REACH, order).1.0;
        cells.retain(|cell| side * cell.0 <= last);
    }
    cells.sort_by(order);
    cells
}
