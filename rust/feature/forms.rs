//! Other forms of a feature: with a factor turned round, and with blanks that count as a value.

use super::{Bound, Condition, Feature, Ramp, Test};
use crate::data::{Dataset, decimal};

impl Condition {
    /// The most categories that one condition lists.
    pub const MAX_LISTED: usize = 8;

    /// What holds for the other values, unless that takes two conditions. Missing values stay where
    /// they are, but for a test of them alone.
    pub fn reversed(&self) -> Option<Self> {
        let other_side = |end: Bound| Bound { closed: !end.closed, ..end };
        let test = match &self.test {
            Test::In(codes) => Test::NotIn(codes.clone()),
            Test::NotIn(codes) => Test::In(codes.clone()),
            &Test::Between { low, high } if low == Bound::LOWEST => {
                Test::Between { low: other_side(high), high: Bound::HIGHEST }
            }
            &Test::Between { low, high } if high == Bound::HIGHEST => {
                Test::Between { low: Bound::LOWEST, high: other_side(low) }
            }
            Test::Between { .. } => return None,
        };
        let missing = self.missing != self.is_about_blanks();
        Some(Self { column: self.column, test, missing })
    }

    /// With `in` for `not in`, in a column of so many categories.
    pub fn as_list(self, n_categories: u32) -> Self {
        match &self.test {
            Test::NotIn(codes) if !codes.is_empty() => {
                let others = (0..n_categories).filter(|code| !codes.contains(code));
                Self { test: Test::In(others.collect()), ..self }
            }
            _ => self,
        }
    }

    /// Whether it asks only if a value is missing.
    pub fn is_about_blanks(&self) -> bool {
        matches!(&self.test, Test::In(codes) | Test::NotIn(codes) if codes.is_empty())
    }
}

impl Feature {
    /// The column that it reads, if it reads just one.
    pub fn only_column(&self) -> Option<usize> {
        let first = self.columns().next()?;
        self.columns().all(|column| column == first).then_some(first)
    }

    /// Each feature that has one condition or one ramp of this one turned round.
    pub fn reversals(&self) -> impl Iterator<Item = Self> {
        let of_conditions = self.conditions.iter().enumerate().filter_map(|(at, condition)| {
            let mut other = self.clone();
            other.conditions[at] = condition.reversed()?;
            Some(other)
        });
        let of_ramps = self.ramps.iter().enumerate().map(|(at, &ramp)| {
            let mut other = self.clone();
            other.ramps.remove(at);
            other.times_ramp(ramp.reversed())
        });
        of_conditions.chain(of_ramps)
    }

    /// Each ramp that crosses the value that `value_of` has for its column keeps its longer side.
    pub fn cut_at(mut self, value_of: impl Fn(usize) -> Option<f64>) -> Self {
        for ramp in &mut self.ramps {
            match value_of(ramp.column) {
                Some(x) if (0.5..1.0).contains(&ramp.at(x)) => ramp.one = x,
                Some(x) if ramp.at(x) > 0.0 && ramp.at(x) < 0.5 => ramp.zero = x,
                _ => {}
            }
        }
        self
    }

    /// How many of its conditions and ramps are not 0 at the value that `value_of` has for their column.
    pub fn n_passing(&self, value_of: impl Fn(usize) -> Option<f64>) -> usize {
        let tests =
            self.conditions.iter().cloned().chain(self.ramps.iter().map(|ramp| ramp.support()));
        tests.filter(|test| value_of(test.column).is_some_and(|x| test.holds(x))).count()
    }

    /// With those turned round. No ramp may cross the value.
    pub fn turned_away(&self, value_of: impl Fn(usize) -> Option<f64>) -> Option<Self> {
        let mut turned = Self { conditions: Vec::new(), ramps: Vec::new(), ..self.clone() };
        for condition in &self.conditions {
            let passes = value_of(condition.column).is_some_and(|x| condition.holds(x));
            turned = turned.and(if passes { condition.reversed()? } else { condition.clone() });
        }
        for &ramp in &self.ramps {
            let passes = value_of(ramp.column).is_some_and(|x| ramp.at(x) > 0.0);
            turned = turned.times_ramp(if passes { ramp.reversed() } else { ramp });
        }
        Some(turned)
    }

    /// In each column for which `value_of` has one, a missing value passes where that value does.
    pub fn with_blanks_as(mut self, value_of: impl Fn(usize) -> Option<f64>) -> Self {
        for condition in self.conditions.iter_mut().filter(|own| !own.is_about_blanks()) {
            condition.missing |= value_of(condition.column).is_some_and(|x| condition.holds(x));
        }
        for ramp in &mut self.ramps {
            ramp.missing |= value_of(ramp.column).is_some_and(|x| ramp.at(x) > 0.5);
        }
        self
    }

    /// With a step half-way up in place of each ramp that is `chosen`.
    pub fn with_steps_for(mut self, chosen: impl Fn(Ramp) -> bool) -> Self {
        let steps: Vec<Ramp> = self.ramps.extract_if(.., |ramp| chosen(*ramp)).collect();
        let step = |ramp: Ramp| {
            let middle = ramp.zero.midpoint(ramp.one);
            let test =
                if ramp.rises() { Test::above(middle, false) } else { Test::at_most(middle) };
            Condition { column: ramp.column, test, missing: ramp.missing }
        };
        steps.into_iter().map(step).fold(self, Self::and)
    }

    /// With each threshold on a neighbouring value where that is rounder than any cut between them.
    pub fn with_round_cuts(mut self, data: &Dataset) -> Self {
        for condition in self.conditions.iter_mut() {
            let Test::Between { low, high } = &mut condition.test else { continue };
            if low == high {
                continue;
            }
            let values = data.column(condition.column);
            for (end, is_upper) in [(low, false), (high, true)] {
                let limit = if is_upper { end.greatest().next_up() } else { end.least() };
                let finite = || values.iter().copied().filter(|x| x.is_finite());
                let below = finite().filter(|&x| x < limit).fold(f64::NEG_INFINITY, f64::max);
                let above = finite().filter(|&x| x >= limit).fold(f64::INFINITY, f64::min);
                if below.is_finite() && above.is_finite() {
                    let (value, belongs_below) = decimal::round_cut(below, above);
                    *end = Bound { value, closed: belongs_below == is_upper };
                }
            }
        }
        self
    }
}
