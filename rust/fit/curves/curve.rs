//! The pieces of one column's curve.
//!
//! A column's values fall into *slots*: bands, knots or levels, and last the missing values. One is
//! the base. Each piece is a feature that is 0 there, so that a value which fails every condition
//! scores as an ordinary one.

use super::knots::Values;
use crate::data::{ColumnKind, UNNAMED, decimal};
use crate::feature::{Condition, Feature, Ramp, Test};
use crate::fit::Fit;
use crate::game::Context;

/// How a numeric column's curve is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Steps,
    Ramps,
}

enum Shape {
    /// The greatest value of each band but the last.
    Steps(Vec<f64>),
    Ramps(Vec<f64>),
    /// The slot of each category. Those without a piece share the base's, which is the first.
    Levels(Vec<u16>),
}

pub struct Curve {
    pub column: usize,
    shape: Shape,
    /// The value of an ordinary row: the median or the knot nearest to it, or the commonest level.
    pub base_value: f64,
    pub(super) base: usize,
    /// For a numeric column, the value that each slot stands for.
    pub(super) positions: Vec<f64>,
    /// In the order of the slots. The one for missing values, if there is any, is the last.
    pub pieces: Vec<Feature>,
    pub(super) has_missing: bool,
}

impl Curve {
    /// `None` if the generator has no curves, or the column no value.
    pub fn new(fit: Fit, column: usize) -> Option<Self> {
        let (Context { data, constraints, .. }, budget) = (fit.context, fit.budget);
        let (style, masses) = (fit.shapes?.style, fit.noise.masses());
        // A shadow holds the special values of another column.
        let is_shadow = constraints.owners_of([column].into_iter()) != [column];
        let (cells, kind) = (data.column(column), data.columns[column]);
        let curve = if let ColumnKind::Categories(count) = kind {
            Self::of_levels(fit, column, &cells, count, is_shadow)
        } else {
            // The rows are in an order that looks random, so the first ones are a sample.
            let sample = &cells[..cells.len().min(budget.sampled_rows)];
            let values =
                Values::new(sample, masses, |row| fit.noise.observations(row) / fit.least_cases());
            let median = (!values.values.is_empty()).then(|| values.median())?;
            if style == Style::Ramps && kind == ColumnKind::Number && values.values.len() > 2 {
                Self::of_ramps(column, values.knots(budget.knots), median)
            } else {
                Self::of_steps(column, &values, budget.knots, median)
            }
        };
        let blanks = (0..cells.len()).filter(|&row| cells[row].is_nan() && !is_shadow);
        let n_blanks: f64 = blanks.map(|row| fit.noise.observations(row)).sum();
        Some(if n_blanks >= fit.least_cases() { curve.with_missing() } else { curve })
    }

    pub(super) fn with_missing(mut self) -> Self {
        let is_missing =
            Condition { column: self.column, test: Test::In(Vec::new()), missing: true };
        self.pieces.push(Feature::rule([is_missing]));
        Self { has_missing: true, ..self }
    }

    pub(super) fn of_steps(column: usize, values: &Values, count: usize, median: f64) -> Self {
        let ends = values.band_ends(count);
        // The round number itself, since rows outside the sample lie between its values.
        let cut =
            |&end: &usize| match decimal::round_cut(values.values[end], values.values[end + 1]) {
                (cut, true) => cut,
                (cut, false) => cut.next_down(),
            };
        let cuts: Vec<f64> = ends.iter().map(cut).collect();
        let base = cuts.partition_point(|&cut| cut < median);
        let step = |(index, &cut): (usize, &f64)| {
            let test = if index < base { Test::at_most(cut) } else { Test::above(cut, false) };
            Feature::rule([Condition { column, test, missing: false }])
        };
        let firsts = std::iter::once(0).chain(ends.iter().map(|end| end + 1));
        let lasts = ends.iter().copied().chain([values.values.len() - 1]);
        Self {
            column,
            base_value: median,
            base,
            positions: firsts.zip(lasts).map(|(a, b)| values.values[a.midpoint(b)]).collect(),
            pieces: cuts.iter().enumerate().map(step).collect(),
            shape: Shape::Steps(cuts),
            has_missing: false,
        }
    }

    pub(super) fn of_ramps(column: usize, mut knots: Vec<f64>, median: f64) -> Self {
        knots.retain(|knot| knot.abs() < f64::MAX / 4.0);
        if knots.is_empty() {
            knots.push(0.0);
        }
        let distance = |&index: &usize| (knots[index] - median).abs();
        let base = (0..knots.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0);
        let ramp = |(index, ends): (usize, &[f64])| {
            let (zero, one) = if index < base { (ends[1], ends[0]) } else { (ends[0], ends[1]) };
            Feature::default().times_ramp(Ramp { column, zero, one, missing: false })
        };
        Self {
            column,
            base_value: knots[base],
            base,
            positions: knots.clone(),
            pieces: knots.windows(2).enumerate().map(ramp).collect(),
            shape: Shape::Ramps(knots),
            has_missing: false,
        }
    }

    fn of_levels(fit: Fit, column: usize, cells: &[f64], count: u32, is_shadow: bool) -> Self {
        let (mut totals, mut cases) = (vec![0.0; count as usize], vec![0.0; count as usize]);
        for (row, &code) in cells.iter().enumerate().filter(|(_, code)| **code >= 0.0) {
            totals[code as usize] += fit.noise.masses()[row];
            cases[code as usize] += fit.noise.observations(row);
        }
        let mut levels: Vec<u32> = (0..count).filter(|&code| totals[code as usize] > 0.0).collect();
        // In single precision, equal counts tie in whichever order they were added up.
        let share = |code: u32| totals[code as usize] as f32;
        levels.sort_by(|&a, &b| share(b).total_cmp(&share(a)));
        let base_value =
            if is_shadow || levels.is_empty() { UNNAMED } else { levels.remove(0).into() };
        levels.retain(|&code| cases[code as usize] >= fit.least_cases());
        levels.truncate(fit.budget.levels);
        Self::of_listed(column, count, base_value, &levels)
    }

    pub(super) fn of_listed(column: usize, count: u32, base_value: f64, levels: &[u32]) -> Self {
        let mut slots = vec![0; count as usize];
        (1..).zip(levels).for_each(|(slot, &code)| slots[code as usize] = slot);
        let level = |&code| {
            Feature::rule([Condition { column, test: Test::In(vec![code]), missing: false }])
        };
        Self {
            column,
            shape: Shape::Levels(slots),
            base_value,
            base: 0,
            positions: Vec::new(),
            pieces: levels.iter().map(level).collect(),
            has_missing: false,
        }
    }

    /// The pieces other than the one for missing values.
    pub(super) fn n_plain(&self) -> usize {
        self.pieces.len() - usize::from(self.has_missing)
    }

    /// If it has steps: how many lie below the base, and the thresholds of all.
    pub fn cuts(&self) -> Option<(usize, &[f64])> {
        if let Shape::Steps(cuts) = &self.shape { Some((self.base, cuts)) } else { None }
    }

    /// One more than is needed, so that each slot has a next one.
    pub(super) fn n_slots(&self) -> usize {
        self.n_plain() + 3
    }

    pub(super) fn has_ramps(&self) -> bool {
        matches!(self.shape, Shape::Ramps(_))
    }

    /// The slot of a value, and how far it is on the way to the next one.
    pub(super) fn locate(&self, x: f64) -> (usize, f32) {
        match &self.shape {
            _ if x.is_nan() && self.has_missing => (self.n_plain() + 1, 0.0),
            _ if !x.is_finite() => (self.base, 0.0),
            Shape::Levels(slots) => (if x < 0.0 { 0 } else { slots[x as usize].into() }, 0.0),
            Shape::Steps(cuts) => (cuts.partition_point(|&cut| cut < x), 0.0),
            Shape::Ramps(knots) => {
                let slot = knots[1..].partition_point(|&knot| knot <= x);
                let along = |next: &f64| ((x - knots[slot]) / (next - knots[slot])).max(0.0);
                (slot, knots.get(slot + 1).map_or(0.0, along) as f32)
            }
        }
    }

    /// The slot that a piece leads to, and the one before it on the way from the base. Pieces come
    /// from the base outwards.
    pub(super) fn steps(&self) -> impl DoubleEndedIterator<Item = Step> {
        let is_ordered = !self.positions.is_empty();
        let below = (0..self.base).rev().map(|piece| Step { piece, from: piece + 1, to: piece });
        let above = (self.base..self.pieces.len()).map(move |piece| {
            let from = if is_ordered && piece < self.n_plain() { piece } else { self.base };
            Step { piece, from, to: piece + 1 }
        });
        below.chain(above)
    }

    /// A piece, and for a ramp also a wider one around it and the one over its whole side.
    pub fn widenings(&self, piece: usize) -> [Feature; 3] {
        let n_plain = self.n_plain();
        [0, n_plain / 6 + 1, n_plain].map(|reach| {
            let mut feature = self.pieces[piece].clone();
            if let [ramp] = &mut feature.ramps[..] {
                let low = self.positions[piece.saturating_sub(reach)];
                let high = self.positions[n_plain.min(piece + 1 + reach)];
                (ramp.zero, ramp.one) = if ramp.rises() { (low, high) } else { (high, low) };
            }
            feature
        })
    }
}

/// See [`Curve::steps`].
pub(super) struct Step {
    pub piece: usize,
    pub from: usize,
    pub to: usize,
}
