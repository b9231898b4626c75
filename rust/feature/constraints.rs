//! What the user knows about the columns, and what that allows a feature.

use super::{Feature, Test};

/// The signs that a feature's weight may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Signs {
    /// Whether it may be above 0.
    pub positive: bool,
    /// Whether it may be below 0.
    pub negative: bool,
}

impl Signs {
    /// No restriction.
    pub const BOTH: Self = Self { positive: true, negative: true };
    /// The feature cannot be used.
    pub const NEITHER: Self = Self { positive: false, negative: false };

    /// Whether a weight with the sign of `value` is allowed.
    pub fn allow(self, value: f64) -> bool {
        if value > 0.0 { self.positive } else { self.negative }
    }

    /// Notes that a positive weight moves the score with (1) or against (-1) a constraint.
    fn restrict(&mut self, agreement: i8) {
        self.positive &= agreement >= 0;
        self.negative &= agreement <= 0;
    }
}

/// Every search and every game asks this one type what is allowed.
#[derive(Clone, Debug, Default, serde::Deserialize)]
pub struct Constraints {
    /// For each column, whether the score may only rise (1) or fall (-1) with it, else 0. Columns
    /// past the end are free.
    pub directions: Vec<i8>,
    /// Which columns may meet in one feature.
    pub interactions: Interactions,
    /// For each column, the user's column that it is part of; its special values are a second
    /// part. Columns past the end are their own.
    pub owners: Vec<usize>,
}

/// Which of the user's columns may meet in one feature. A column alone is always allowed.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Interactions {
    /// All.
    #[default]
    Any,
    /// Any up to this many.
    AtMost(usize),
    /// Those of one of these sorted sets.
    Within(Vec<Vec<usize>>),
}

impl Constraints {
    /// The monotonic constraint on one column.
    pub fn direction(&self, column: usize) -> i8 {
        self.directions.get(column).copied().unwrap_or(0)
    }

    /// The user's columns behind `columns`, sorted and distinct.
    pub fn owners_of(&self, columns: impl Iterator<Item = usize>) -> Vec<usize> {
        let owner = |column: usize| self.owners.get(column).copied().unwrap_or(column);
        let mut owners: Vec<usize> = columns.map(owner).collect();
        owners.sort_unstable();
        owners.dedup();
        owners
    }

    /// Whether one feature may read all of `columns`.
    pub fn may_meet(&self, columns: impl Iterator<Item = usize>) -> bool {
        let owners = || self.owners_of(columns);
        match &self.interactions {
            Interactions::Any => true,
            Interactions::AtMost(count) => owners().len() <= *count,
            Interactions::Within(sets) => {
                let owners = owners();
                let holds_all =
                    |set: &Vec<usize>| owners.iter().all(|own| set.binary_search(own).is_ok());
                owners.len() <= 1 || sets.iter().any(holds_all)
            }
        }
    }

    /// The signs of a weight on `feature` under which every constraint holds.
    pub fn signs(&self, feature: &Feature) -> Signs {
        if !self.may_meet(feature.columns()) {
            return Signs::NEITHER;
        }
        // A wave turns round by itself, and a negative factor would turn another one round.
        let turns = feature.factors.len() > 1 || feature.curve.is_some();
        if turns && feature.columns().any(|column| self.direction(column) != 0) {
            return Signs::NEITHER;
        }
        let mut signs = Signs::BOTH;
        for condition in &feature.conditions {
            let direction = self.direction(condition.column);
            if let Test::Between { low, high } = condition.test {
                if low.value.is_finite() {
                    signs.restrict(direction);
                }
                if high.value.is_finite() {
                    signs.restrict(-direction);
                }
            }
        }
        for ramp in &feature.ramps {
            signs.restrict(self.direction(ramp.column) * if ramp.rises() { 1 } else { -1 });
        }
        for &column in &feature.factors {
            signs.restrict(self.direction(column));
        }
        signs
    }
}
