//! The best conditions on one column, read from its histogram.

use super::bins::{Column, Sums};
use super::{Pricing, Relations};
use crate::feature::{Condition, Test};

/// The most categories that one condition lists.
const MAX_LISTED: usize = 8;

/// A condition in terms of bins.
#[derive(Clone, Debug)]
pub enum Shape {
    UpTo(usize),
    After(usize),
    /// These bins: categories, or one numeric value. With none, only missing values can pass.
    Among(Vec<usize>),
    /// All but these categories.
    Except(Vec<usize>),
}

impl Shape {
    pub fn condition(
        &self,
        index: usize,
        column: &Column,
        missing: bool,
        relations: Relations,
    ) -> Condition {
        let codes = |bins: &[usize]| {
            let mut codes: Vec<u32> = bins.iter().map(|&bin| column.bins[bin].0 as u32).collect();
            codes.sort_unstable();
            codes
        };
        let test = match *self {
            Self::UpTo(bin) => Test::at_most(column.bins[bin].1),
            Self::After(bin) if relations.free => Test::above(column.bins[bin].1, false),
            Self::After(bin) => Test::above(column.bins[bin + 1].0, true),
            Self::Among(ref bins) if column.categorical || bins.is_empty() => Test::In(codes(bins)),
            Self::Among(ref bins) => Test::equal(column.bins[bins[0]].0),
            Self::Except(ref bins) => Test::NotIn(codes(bins)),
        };
        Condition { column: index, test, missing }
    }
}

/// A way to extend a rule.
pub struct Split {
    pub shape: Shape,
    pub missing: bool,
    /// The gain and the mass of the extended rule.
    pub sums: Sums,
    pub score: f64,
}

/// Scans the columns of one rule's histogram.
pub struct Scan<'a> {
    pub relations: Relations,
    pub pricing: Pricing<'a>,
    /// The sums over the rule's rows.
    pub total: Sums,
}

/// A mass this small is rounding.
const EMPTY: f64 = 1e-12;

impl Scan<'_> {
    /// Reports the best splits that score above `bar`, for a rule that has `length` with one more
    /// plain condition.
    pub fn column(
        &self,
        column: &Column,
        slots: &[Sums],
        length: f64,
        bar: f64,
        report: &mut impl FnMut(Split),
    ) {
        let (bins, rest) = slots.split_at(column.bins.len());
        let absent = rest[0];
        let present = minus(self.total, absent);
        // Starting at the bar, few options ever lead, and the scan's branches are predictable.
        let bar4 = (bar / self.pricing.rule_score(1.0, 0.5, length)).powi(4);
        let has_missing = self.relations.free && absent[1] > EMPTY;
        let mut offer = |sums: Sums, items: usize, missing: bool, shape: &dyn Fn() -> Shape| {
            let extra =
                Condition::EXTRA_LENGTH * (items + usize::from(missing)).saturating_sub(1) as f64;
            let score = self.pricing.rule_score(sums[0], sums[1], length + extra);
            if score > bar && self.is_proper(sums) {
                report(Split { shape: shape(), missing, sums, score });
            }
        };
        if has_missing {
            offer(absent, 0, true, &|| Shape::Among(Vec::new()));
            offer(present, 0, false, &|| Shape::Except(Vec::new()));
        }
        let order = if column.categorical { self.by_mean_pull(bins) } else { Vec::new() };
        for missing in [false, true].into_iter().take(1 + usize::from(has_missing)) {
            let base = if missing { absent } else { [0.0; 2] };
            if column.categorical && self.relations.free {
                for end in [order.clone(), order.iter().rev().copied().collect()] {
                    let sets = || running(end.iter().take(MAX_LISTED).map(|&bin| bins[bin]));
                    for (last, sums) in self.best(bar4, sets().map(|sums| plus(base, sums))) {
                        offer(sums, last + 1, missing, &|| Shape::Among(end[..=last].to_vec()));
                    }
                    for (last, sums) in
                        self.best(bar4, sets().map(|sums| minus(plus(base, present), sums)))
                    {
                        offer(sums, last + 1, missing, &|| Shape::Except(end[..=last].to_vec()));
                    }
                }
                continue;
            }
            if column.categorical || self.relations.equal {
                let single = |(bin, &sums): (&(f64, f64), &Sums)| {
                    if bin.0 == bin.1 { sums } else { [0.0; 2] }
                };
                for (bin, sums) in self.best(bar4, column.bins.iter().zip(bins).map(single)) {
                    offer(sums, 1, false, &|| Shape::Among(vec![bin]));
                }
            }
            let below = || running(bins[..bins.len().saturating_sub(1)].iter().copied());
            if !column.categorical && self.relations.at_most {
                for (bin, sums) in self.best(bar4, below().map(|sums| plus(base, sums))) {
                    offer(sums, 1, missing, &|| Shape::UpTo(centred(bins, bin)));
                }
            }
            if !column.categorical && self.relations.at_least {
                for (bin, sums) in
                    self.best(bar4, below().map(|sums| minus(plus(base, present), sums)))
                {
                    offer(sums, 1, missing, &|| Shape::After(centred(bins, bin)));
                }
            }
        }
    }

    fn is_proper(&self, sums: Sums) -> bool {
        (sums[1] > EMPTY) & (sums[1] < self.total[1] - EMPTY)
    }

    /// The best of `options` with a positive gain, and with a negative one. They are compared by
    /// the fourth power of their score, cross-multiplied, which needs no root and no division.
    fn best(
        &self,
        bar: f64,
        options: impl Iterator<Item = Sums>,
    ) -> impl Iterator<Item = (usize, Sums)> {
        let priced = matches!(self.pricing, Pricing::PerPrice { .. });
        let (mut up, mut down) = ((bar, 1.0, None), (-bar, 1.0, None));
        for (index, sums) in options.enumerate() {
            let square = sums[0] * sums[0];
            let power = square * (sums[0] * sums[0].abs());
            let price = if priced { Pricing::coverage_price4(sums[1]) } else { 1.0 };
            // The margin lets the first of equals win, whatever the rounding.
            if power * up.1 > up.0 * price && self.is_proper(sums) {
                up = (power * (1.0 + 1e-9), price, Some((index, sums)));
            }
            if power * down.1 < down.0 * price && self.is_proper(sums) {
                down = (power * (1.0 + 1e-9), price, Some((index, sums)));
            }
        }
        up.2.into_iter().chain(down.2)
    }

    /// The categories at hand, by their mean pull, shrunk so that rare ones do not take the ends.
    fn by_mean_pull(&self, bins: &[Sums]) -> Vec<usize> {
        let mut order: Vec<usize> = (0..bins.len()).filter(|&bin| bins[bin][1] > EMPTY).collect();
        let prior = self.total[1] / (2 * order.len()).max(1) as f64;
        let mean = |&bin: &usize| bins[bin][0] / (bins[bin][1] + prior);
        order.sort_by(|a, b| mean(a).total_cmp(&mean(b)));
        order
    }
}

/// Cuts after `bin` and after the empty bins that follow it are equally good; the middle one is safest.
fn centred(bins: &[Sums], bin: usize) -> usize {
    bin + bins[bin + 1..].iter().take_while(|sums| sums[1] <= EMPTY).count() / 2
}

fn running(sums: impl Iterator<Item = Sums>) -> impl Iterator<Item = Sums> {
    sums.scan([0.0; 2], |total, sums| {
        *total = plus(*total, sums);
        Some(*total)
    })
}

fn plus(a: Sums, b: Sums) -> Sums {
    [a[0] + b[0], a[1] + b[1]]
}

fn minus(a: Sums, b: Sums) -> Sums {
    [a[0] - b[0], a[1] - b[1]]
}
