//! The dual simplex ratio test, with long steps: bounded variables that the step passes flip to
//! their other bound, so that one pivot can move many capped rows.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// How far a reduced cost may overshoot zero for the sake of a larger pivot (Harris, 1973).
pub const OVERSHOOT: f64 = 1e-12;

/// A non-basic variable whose reduced cost the step moves towards zero.
pub struct Candidate {
    pub variable: usize,
    /// The distance of its reduced cost from zero.
    pub slack: f64,
    /// How fast that distance shrinks.
    pub rate: f64,
    /// The distance to its other bound.
    pub range: f64,
}

impl Candidate {
    /// The longest step that it allows.
    pub fn limit(&self) -> f64 {
        (self.slack + OVERSHOOT) / self.rate
    }
}

/// The variable that enters and those that flip, to remove a primal infeasibility of `excess`.
pub fn choose(candidates: &[Candidate], mut excess: f64) -> Option<(usize, Vec<usize>)> {
    // The bits of floats that are not negative sort as the floats do.
    let mut queue: BinaryHeap<_> = candidates
        .iter()
        .enumerate()
        .map(|(index, c)| Reverse(((c.slack / c.rate).abs().to_bits(), index)))
        .collect();
    let mut flips = Vec::new();
    let mut best = loop {
        let next = &candidates[queue.pop()?.0.1];
        excess -= next.rate * next.range;
        if excess <= 0.0 || queue.is_empty() {
            break next;
        }
        flips.push(next.variable);
    };
    let mut limit = best.limit();
    while let Some(Reverse((ratio, index))) = queue.pop()
        && f64::from_bits(ratio) <= limit
    {
        let next = &candidates[index];
        limit = limit.min(next.limit());
        if next.rate > best.rate {
            best = next;
        }
    }
    Some((best.variable, flips))
}
