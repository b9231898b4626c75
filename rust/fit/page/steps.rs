//! Places the steps of each column at their best, by dynamic programming.
//!
//! The steps of a smooth curve are all about as cheap to drop, so one row can send a greedy cut
//! another way. The best partition of each curve moves far less.

use crate::fit::curves::Curves;

/// A sample may miss all rows of a rare band, so each has at least this share of the curvature.
const LEAST_SHARE: f64 = 1e-4;

/// One of the pieces that part a column into bands.
#[derive(Clone, Copy)]
pub struct Step {
    pub line: usize,
    /// Whether it holds above its threshold, and not below.
    holds_above: bool,
    /// The digits of its threshold, beyond those that are usual in its column.
    digits: f64,
}

/// In log-likelihood.
#[derive(Clone, Copy)]
pub struct Prices {
    pub step: f64,
    pub digit: f64,
}

/// A column's steps from the lowest, and the line of its missing values.
pub struct Stairs {
    pub steps: Vec<Step>,
    missing: Option<usize>,
}

/// What one output says of each line.
pub struct Figures {
    pub weights: Vec<f64>,
    /// Of the rows on which it holds.
    pub curvatures: Vec<f64>,
    pub total_curvature: f64,
}

/// Those of the curves that have steps.
pub fn stairs_of(curves: &Curves) -> Vec<Stairs> {
    let of_curve = |index: usize| {
        let (curve, first) = (&curves.curves[index], curves.range(index).start - 1);
        let (n_below, cuts) = curve.cuts()?;
        let (n_steps, digits) = (cuts.len(), spare_digits(cuts));
        let step =
            |at: usize| Step { line: first + at, holds_above: at >= n_below, digits: digits[at] };
        let missing = (curve.pieces.len() > n_steps).then_some(first + n_steps);
        Some(Stairs { steps: (0..n_steps).map(step).collect(), missing })
    };
    (0..curves.curves.len()).filter_map(of_curve).collect()
}

/// The decimal places that each cut needs, beyond the usual number. A last 5 counts for little.
fn spare_digits(cuts: &[f64]) -> Vec<f64> {
    let places = |cut: f64| {
        let first = cut.abs().log10().floor() as i32;
        let units =
            (first - 8..=first + 1).rev().flat_map(|k| [1.0, 0.5].map(|x| x * 10_f64.powi(k)));
        let mut dividing = units.filter(|unit| (cut / unit - (cut / unit).round()).abs() < 1e-6);
        dividing.next().map_or(f64::INFINITY, |unit| -unit.log10())
    };
    let is_zero = |cut: f64| cut.abs() < f64::MIN_POSITIVE;
    let all: Vec<f64> =
        cuts.iter().map(|&cut| if is_zero(cut) { f64::MIN } else { places(cut) }).collect();
    let mut sorted = all.clone();
    sorted.sort_unstable_by(f64::total_cmp);
    let usual = sorted.get(sorted.len() / 2).copied().unwrap_or(0.0).min(f64::MAX);
    all.into_iter().map(|own| (own - usual).clamp(-1.0, 1.0)).collect()
}

/// The lines of the at most `room` steps that copy all curves best at these `prices`.
pub fn best(all: &[Stairs], outputs: &[Figures], room: usize, prices: Prices) -> Vec<usize> {
    // For each number of steps in the columns so far, the least loss and the lines that give it.
    let mut plans: Vec<(f64, Vec<usize>)> = vec![(0.0, Vec::new())];
    for stairs in all {
        let own = stairs.partitions(outputs, room, prices);
        let extended = |total: usize| {
            let loss = |count: usize| plans[total - count].0 + own[count].0;
            let counts = (total + 1).saturating_sub(plans.len())..own.len().min(total + 1);
            let count = cheapest(counts, loss);
            (loss(count), [&plans[total - count].1[..], &own[count].1].concat())
        };
        plans = (0..=room.min(plans.len() + own.len() - 2)).map(extended).collect();
    }
    let count = cheapest(0..plans.len(), |count| plans[count].0);
    plans.swap_remove(count).1
}

impl Stairs {
    /// For each number of steps up to `most`, the least loss and the lines that give it.
    fn partitions(
        &self,
        outputs: &[Figures],
        most: usize,
        prices: Prices,
    ) -> Vec<(f64, Vec<usize>)> {
        let losses = self.losses(outputs);
        let last = self.steps.len();
        // A rounder cut is no reason for one more line.
        let price = |step: usize| prices.step + prices.digit * (1.0 + self.steps[step].digits);
        // The same for the bands up to each one.
        let mut partial: Vec<(f64, Vec<usize>)> =
            (0..=last).map(|band| (losses[band][0], Vec::new())).collect();
        let mut whole = vec![partial[last].clone()];
        for count in 1..=last.min(most) {
            for band in (count..=last).rev() {
                let loss = |step: usize| partial[step].0 + price(step) + losses[band][step + 1];
                let step = cheapest(count - 1..band, loss);
                partial[band] =
                    (loss(step), [&partial[step].1[..], &[self.steps[step].line]].concat());
            }
            whole.push(partial[last].clone());
        }
        whole
    }

    /// `[last][first]` is what one height for the bands from `first` to `last` loses.
    fn losses(&self, outputs: &[Figures]) -> Vec<Vec<f64>> {
        let mut losses: Vec<Vec<f64>> =
            (0..=self.steps.len()).map(|last| vec![0.0; last + 1]).collect();
        for output in outputs {
            let bands = self.bands(output);
            for (last, own) in losses.iter_mut().enumerate() {
                let (mut mass, mut sum, mut squares) = (f64::MIN_POSITIVE, 0.0, 0.0);
                for (loss, &(curvature, height)) in own.iter_mut().zip(&bands).rev() {
                    let gap = height - bands[last].1;
                    mass += curvature;
                    sum += curvature * gap;
                    squares += curvature * gap * gap;
                    *loss += (squares - sum * sum / mass) / 2.0;
                }
            }
        }
        losses
    }

    /// The curvature and the height of each.
    fn bands(&self, output: &Figures) -> Vec<(f64, f64)> {
        let total =
            output.total_curvature - self.missing.map_or(0.0, |line| output.curvatures[line]);
        let least = LEAST_SHARE * total;
        let (mut bands, mut passed, mut height) = (Vec::new(), 0.0, 0.0);
        for &Step { line, holds_above, .. } in &self.steps {
            let (own, weight) = (output.curvatures[line], output.weights[line]);
            let (below, rise) = if holds_above { (total - own, weight) } else { (own, -weight) };
            bands.push(((below - passed).max(least), height));
            (passed, height) = (below, height + rise);
        }
        bands.push(((total - passed).max(least), height));
        bands
    }
}

/// In single precision equal costs tie, in whichever order their sums were taken, and the first wins.
fn cheapest(choices: std::ops::Range<usize>, cost: impl Fn(usize) -> f64) -> usize {
    let cost = |choice: usize| cost(choice) as f32;
    choices.min_by(|&a, &b| cost(a).total_cmp(&cost(b))).expect("there is a choice")
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::runtime::rng;

    /// Of the one column with these bands, if only the steps in the bits of `kept` stay.
    fn loss_by_hand(bands: &[(f64, f64)], kept: usize) -> f64 {
        let places: Vec<usize> = (0..bands.len()).collect();
        let of_run = |run: &[usize]| {
            let sum = |of: &dyn Fn(f64) -> f64| -> f64 {
                run.iter().map(|&at| bands[at].0 * of(bands[at].1)).sum()
            };
            let mean = sum(&|height| height) / sum(&|_| 1.0);
            sum(&|height| (height - mean).powi(2)) / 2.0
        };
        places.chunk_by(|&step, _| kept >> step & 1 == 0).map(of_run).sum()
    }

    #[test]
    fn no_other_set_of_steps_does_better() {
        let rng = &mut rng::stream(0, 0);
        for room in 0..9 {
            let columns: Vec<Vec<(f64, f64)>> = (0..2)
                .map(|_| (0..5).map(|_| (rng.random(), rng.random_range(-2.0..2.0))).collect())
                .map(|bands: Vec<(f64, f64)>| {
                    let total: f64 = bands.iter().map(|band| band.0).sum();
                    bands.into_iter().map(|(mass, height)| (mass / total, height)).collect()
                })
                .collect();
            let mut figures =
                Figures { weights: Vec::new(), curvatures: Vec::new(), total_curvature: 1.0 };
            let mut all = Vec::new();
            for bands in &columns {
                let mut steps = Vec::new();
                for at in 0..4 {
                    let (holds_above, rise) = (at >= 2, bands[at + 1].1 - bands[at].1);
                    let below: f64 = bands[..=at].iter().map(|band| band.0).sum();
                    steps.push(Step { line: figures.weights.len(), holds_above, digits: 0.0 });
                    figures.weights.push(if holds_above { rise } else { -rise });
                    figures.curvatures.push(if holds_above { 1.0 - below } else { below });
                }
                all.push(Stairs { steps, missing: None });
            }
            let cost = |kept: usize| {
                let loss = loss_by_hand(&columns[0], kept) + loss_by_hand(&columns[1], kept >> 4);
                loss + 0.01 * f64::from(kept.count_ones())
            };
            let sets = (0..256_usize).filter(|kept| kept.count_ones() as usize <= room);
            let least = sets.map(cost).fold(f64::INFINITY, f64::min);
            let found = best(&all, &[figures], room, Prices { step: 0.01, digit: 0.0 });
            assert!(found.len() <= room);
            assert!(cost(found.iter().map(|line| 1 << line).sum()) < least + 1e-6);
        }
    }
}
