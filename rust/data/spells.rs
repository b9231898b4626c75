//! Times to an event, as positions among the times at which events happened.
//!
//! The caller sorts those times once, stratum after stratum. Every sum over the rows at risk is then
//! one pass, and neither the unit of time nor the strata appear again.

/// The event times at which a row is at risk.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spell {
    /// The first of them.
    pub first: u32,
    /// One past the last of them.
    pub end: u32,
    /// Whether the row has its event at the last of them. Otherwise it is censored.
    pub has_event: bool,
    /// How many subjects the row stands for, which matters only among tied events.
    pub count: f64,
}

impl Spell {
    /// The first and the last time at risk, unless there is none.
    pub fn ends(&self) -> Option<(usize, usize)> {
        (self.first < self.end).then(|| (self.first as usize, self.end as usize - 1))
    }

    /// The time of its event, if it has one.
    pub fn event(&self) -> Option<usize> {
        self.has_event.then(|| self.end as usize - 1)
    }

    /// Whether it can be one of so many rows, which have at most one event time each.
    pub(super) fn fits(&self, n_rows: usize) -> bool {
        let is_long_enough = self.first.saturating_add(self.has_event.into()) <= self.end;
        is_long_enough && self.end as usize <= n_rows && self.count >= 0.0
    }

    /// Equal for spells that differ at most in their count.
    pub(super) fn key(&self) -> u64 {
        u64::from(self.end) << 33 | u64::from(self.has_event) << 32 | u64::from(self.first)
    }
}

/// The number of event times that `spells` refer to.
pub fn n_times(spells: &[Spell]) -> usize {
    spells.iter().map(|spell| spell.end as usize).max().unwrap_or(0)
}
