//! The best conditions on one column, read from its histogram.

use super::Relations;
use super::ramps::Span;
use super::shape::Shape;
use crate::data::{BinnedColumn, Totals};
use crate::feature::{Condition, Feature};
use crate::search::Pricing;

/// Where there are ramps, a step counts as this much longer, so that only a sharp one is taken.
const STEP_SURCHARGE: f64 = 1.0;
/// An option must lead by this factor, so that the first of equals wins whatever the rounding.
const TIE: f64 = 1.0 + 1e-9;

/// What a rule is multiplied by.
pub enum Factor {
    Step(Shape),
    Ramp { zero: f64, one: f64 },
}

/// A way to extend a rule.
pub struct Split {
    pub column: usize,
    pub factor: Factor,
    /// Whether missing values pass.
    pub missing: bool,
    /// Of the extended rule.
    pub totals: Totals,
    pub score: f64,
}

impl Split {
    /// Two ramps that rise together on one column would be a curve, which nobody can read.
    pub fn repeats_a_ramp_of(&self, feature: &Feature) -> bool {
        let Factor::Ramp { zero, one } = self.factor else { return false };
        feature.ramps.iter().any(|ramp| ramp.column == self.column && ramp.rises() == (one > zero))
    }
}

/// One column of a rule's histogram.
pub struct Scan<'a> {
    pub relations: Relations,
    pub pricing: Pricing<'a>,
    pub index: usize,
    pub column: &'a BinnedColumn,
    pub spans: &'a [Span],
    pub slots: &'a [Totals],
    /// The sums over the rule's rows.
    pub total: Totals,
    /// A mass this small is rounding.
    pub empty: f64,
    /// The rule's length with one more plain condition.
    pub length: f64,
    /// Only higher scores are of interest.
    pub bar: f64,
}

/// The best option so far on one side of 0. Options are compared by the fourth power of their
/// score, cross-multiplied, which needs no root and no division.
#[derive(Clone, Copy)]
struct Leader {
    signed_gain_pow4: f64,
    price_pow4: f64,
    /// Its position among the options, and its sums.
    option: Option<(usize, Totals)>,
}

impl Scan<'_> {
    /// Appends the best splits of each form and sign to `splits`.
    pub fn run(&self, splits: &mut Vec<Split>) {
        let has_missing = self.relations.free && self.absent().mass > self.empty;
        if has_missing {
            self.offer(splits, Shape::Among(Vec::new()), true, self.absent());
            self.offer(splits, Shape::Except(Vec::new()), false, self.present());
        }
        let choices: &[bool] = if has_missing { &[false, true] } else { &[false] };
        for &missing in choices {
            if self.column.categorical && self.relations.free {
                self.sets(splits, missing);
                continue;
            }
            if self.column.categorical || self.relations.equal {
                self.single_values(splits);
            }
            if !self.column.categorical {
                self.thresholds(splits, missing);
                self.ramps(splits, missing);
            }
        }
    }

    fn bins(&self) -> &[Totals] {
        &self.slots[..self.column.bins.len()]
    }

    /// The rows whose value is missing.
    fn absent(&self) -> Totals {
        self.slots[self.column.bins.len()]
    }

    fn present(&self) -> Totals {
        self.total - self.absent()
    }

    /// What passes besides the bins.
    fn base(&self, missing: bool) -> Totals {
        if missing { self.absent() } else { Totals::default() }
    }

    /// The categories with the lowest or the highest mean gradient, or all but those.
    fn sets(&self, splits: &mut Vec<Split>, missing: bool) {
        let base = self.base(missing);
        let everything = base + self.present();
        for order in self.extreme_categories() {
            let listed = || running(order.iter().map(|&bin| self.bins()[bin]));
            for (last, totals) in self.best(listed().map(|set| base + set)) {
                self.offer(splits, Shape::Among(order[..=last].to_vec()), missing, totals);
            }
            for (last, totals) in self.best(listed().map(|set| everything - set)) {
                self.offer(splits, Shape::Except(order[..=last].to_vec()), missing, totals);
            }
        }
    }

    fn single_values(&self, splits: &mut Vec<Split>) {
        let options = self.column.bins.iter().zip(self.bins());
        let options = options
            .map(|(bin, &totals)| if bin.low == bin.high { totals } else { Totals::default() });
        for (bin, totals) in self.best(options) {
            self.offer(splits, Shape::Among(vec![bin]), false, totals);
        }
    }

    fn thresholds(&self, splits: &mut Vec<Split>, missing: bool) {
        let bins = self.bins();
        let base = self.base(missing);
        let special = self.slots[bins.len() + 1];
        let everything = base + self.present() - special;
        let below_each_cut = || running(bins[..bins.len().saturating_sub(1)].iter().copied());
        if self.relations.at_most {
            for (bin, totals) in self.best(below_each_cut().map(|below| base + below)) {
                self.offer(splits, Shape::UpTo(self.centred(bin)), missing, totals);
            }
        }
        if self.relations.at_least {
            for (bin, totals) in self.best(below_each_cut().map(|below| everything - below)) {
                self.offer(splits, Shape::After(self.centred(bin)), missing, totals);
            }
        }
    }

    fn ramps(&self, splits: &mut Vec<Split>, missing: bool) {
        if self.spans.is_empty() {
            return;
        }
        let (bins, base) = (self.bins(), self.base(missing));
        let below: Vec<Totals> =
            running(std::iter::once(Totals::default()).chain(bins.iter().copied())).collect();
        let (rising, falling): (Vec<Totals>, Vec<Totals>) =
            self.spans.iter().map(|span| span.totals(bins, &below)).unzip();
        let length = self.length + Condition::extra_length(1, missing);
        for (index, totals) in self.best(rising.into_iter().map(|ramp| base + ramp)) {
            let Span { low, high, .. } = self.spans[index];
            self.push(splits, Factor::Ramp { zero: low, one: high }, missing, totals, length);
        }
        for (index, totals) in self.best(falling.into_iter().map(|ramp| base + ramp)) {
            let Span { low, high, .. } = self.spans[index];
            self.push(splits, Factor::Ramp { zero: high, one: low }, missing, totals, length);
        }
    }

    fn offer(&self, splits: &mut Vec<Split>, shape: Shape, missing: bool, totals: Totals) {
        let mut length = self.length + Condition::extra_length(shape.n_listed(), missing);
        if !self.spans.is_empty() && shape.n_listed() > 0 {
            length += STEP_SURCHARGE;
        }
        self.push(splits, Factor::Step(shape), missing, totals, length);
    }

    fn push(
        &self,
        splits: &mut Vec<Split>,
        factor: Factor,
        missing: bool,
        totals: Totals,
        length: f64,
    ) {
        let score = self.pricing.rounded(self.pricing.rule_score(totals, length));
        if score > self.bar && self.is_proper(totals) {
            splits.push(Split { column: self.index, factor, missing, totals, score });
        }
    }

    /// Whether it keeps some of the rule's rows, but not all.
    fn is_proper(&self, totals: Totals) -> bool {
        (totals.mass > self.empty) & (totals.mass < self.total.mass - self.empty)
    }

    /// The best of `options` with a positive gain, and with a negative one, by position.
    fn best(&self, options: impl Iterator<Item = Totals>) -> impl Iterator<Item = (usize, Totals)> {
        // Starting at the bar, few options ever lead, and the scan's branches are predictable.
        let bar_pow4 = (self.bar * self.pricing.length_divisor(self.length)).powi(4);
        let mut up = Leader { signed_gain_pow4: bar_pow4, price_pow4: 1.0, option: None };
        let mut down = Leader { signed_gain_pow4: -bar_pow4, ..up };
        for (position, totals) in options.enumerate() {
            let gain = totals.gradient;
            let signed_gain_pow4 = (gain * gain) * (gain * gain.abs());
            let price_pow4 = self.pricing.divisor_pow4(totals);
            let challenger = Leader {
                signed_gain_pow4: signed_gain_pow4 * TIE,
                price_pow4,
                option: Some((position, totals)),
            };
            let beats_up = signed_gain_pow4 * up.price_pow4 > up.signed_gain_pow4 * price_pow4;
            if beats_up && self.is_proper(totals) {
                up = challenger;
            }
            let beats_down =
                signed_gain_pow4 * down.price_pow4 < down.signed_gain_pow4 * price_pow4;
            if beats_down && self.is_proper(totals) {
                down = challenger;
            }
        }
        up.option.into_iter().chain(down.option)
    }

    /// The categories with the lowest mean gradient, and those with the highest, from the ends
    /// inwards. The means are shrunk, so that rare categories do not take the ends by chance.
    fn extreme_categories(&self) -> [Vec<usize>; 2] {
        let bins = self.bins();
        let present: Vec<usize> =
            (0..bins.len()).filter(|&bin| bins[bin].mass > self.empty).collect();
        let half_the_usual_mass = self.total.mass / (2 * present.len()).max(1) as f64;
        let mean = |&bin: &usize| bins[bin].gradient / (bins[bin].mass + half_the_usual_mass);
        [1.0, -1.0].map(|sign: f64| {
            let compare =
                |a: &usize, b: &usize| (sign * mean(a)).total_cmp(&(sign * mean(b))).then(a.cmp(b));
            let mut order = present.clone();
            if order.len() > Condition::MAX_LISTED {
                order.select_nth_unstable_by(Condition::MAX_LISTED, compare);
                order.truncate(Condition::MAX_LISTED);
            }
            order.sort_unstable_by(compare);
            order
        })
    }

    /// Cuts after `bin` and after the empty bins that follow it are equally good; the middle one is safest.
    fn centred(&self, bin: usize) -> usize {
        bin + self.bins()[bin + 1..].iter().take_while(|totals| totals.mass <= self.empty).count()
            / 2
    }
}

fn running(parts: impl Iterator<Item = Totals>) -> impl Iterator<Item = Totals> {
    parts.scan(Totals::default(), |total, part| {
        *total += part;
        Some(*total)
    })
}
