//! Round numbers that cut a numeric column into bands of about equal mass.

use std::ops::Range;

use crate::data::decimal;

/// A cut may move by this share of a band, to the roundest number nearby.
const LEEWAY: f64 = 0.4;
/// The outer knots of ramps leave between these shares of the mass beyond them.
const TAILS: [f64; 2] = [0.002, 0.01];

/// The distinct values of a column, in rising order.
pub struct Values {
    pub values: Vec<f64>,
    pub masses: Vec<f64>,
    /// The cases below each value and then all, in units of the fewest that a band may have.
    cases_below: Vec<f64>,
}

impl Values {
    /// Of the cells that are neither missing nor special. `cases` gives those of a row.
    pub fn new(cells: &[f64], masses: &[f64], cases: impl Fn(usize) -> f64) -> Self {
        let rows = cells.iter().enumerate().filter(|(_, x)| x.is_finite());
        let mut rows: Vec<(f64, usize)> = rows.map(|(row, x)| (x + 0.0, row)).collect();
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut all = Self { values: Vec::new(), masses: Vec::new(), cases_below: vec![0.0] };
        for (at, run) in rows.chunk_by(|a, b| a.0 == b.0).enumerate() {
            all.values.push(run[0].0);
            all.masses.push(run.iter().map(|&(_, row)| masses[row]).sum());
            let own: f64 = run.iter().map(|&(_, row)| cases(row)).sum();
            all.cases_below.push(all.cases_below[at] + own);
        }
        all
    }

    /// Whether the values at these positions have the cases that a band needs.
    fn are_enough(&self, positions: Range<usize>) -> bool {
        self.cases_below[positions.end] - self.cases_below[positions.start] >= 1.0
    }

    /// There must be a value.
    pub fn median(&self) -> f64 {
        self.values[Ranks::new(&self.masses, f64::INFINITY).place(0.5)]
    }

    /// The position of the last value of each band but the last, for at most `count` bands.
    pub fn band_ends(&self, count: usize) -> Vec<usize> {
        let (size, mut ends) = (self.values.len(), Vec::new());
        for wanted in self.even_ends(count) {
            let first = ends.last().map_or(0, |end| end + 1);
            let end = (wanted.max(first)..size).find(|&end| self.are_enough(first..end + 1));
            ends.extend(end.filter(|&end| wanted >= first && self.are_enough(end + 1..size)));
        }
        ends
    }

    fn even_ends(&self, count: usize) -> Vec<usize> {
        let last = self.values.len() - 1;
        if last < count {
            return (0..last).collect();
        }
        let ranks = Ranks::for_bands(&self.masses, count);
        let end = |band: usize| {
            let (earliest, latest) = ranks.window(band, count);
            let (earliest, too_late) = (earliest.min(last - 1), last.min(latest + 1));
            let cut = decimal::shortest(self.values[earliest], self.values[too_late]);
            let end = self.values.partition_point(|&value| value <= cut) - 1;
            // A value on the cut goes to the side on which single precision would put it too.
            let goes_above = decimal::printed(self.values[end]) == cut && decimal::rounds_up(cut);
            end - usize::from(goes_above && end > earliest)
        };
        let mut ends: Vec<usize> = (1..count).map(end).collect();
        ends.sort_unstable();
        ends.dedup();
        ends
    }

    /// The ends of at most `count` adjacent ramps.
    pub fn knots(&self, count: usize) -> Vec<f64> {
        let (all, size) = (self.even_knots(count), self.values.len());
        let n_up_to = |knot: f64| self.values.partition_point(|&x| decimal::printed(x) <= knot);
        let n_below = |knot: f64| self.values.partition_point(|&x| decimal::printed(x) < knot);
        // The height at a knot rests on the cases between its neighbours.
        let mut knots: Vec<f64> = Vec::new();
        for (at, &knot) in all.iter().enumerate() {
            let first = knots.last().map_or(0, |&before| n_up_to(before));
            let end = all.get(at + 1).map_or(size, |&next| n_below(next));
            if self.are_enough(first..end) {
                knots.push(knot);
            }
        }
        knots
    }

    fn even_knots(&self, count: usize) -> Vec<f64> {
        if self.values.len() <= count + 1 {
            return self.values.iter().map(|&value| decimal::printed(value)).collect();
        }
        let ranks = Ranks::for_bands(&self.masses, count);
        // An outer knot is a round number among several cases, and so no single one's value.
        let band_share = (1.0 / self.cases_below[self.values.len()]).min(LEEWAY / count as f64);
        let tails = [TAILS[0], TAILS[1].max(band_share)];
        let outer =
            [tails, tails.map(|tail| 1.0 - tail)].map(|[a, b]| (ranks.place(a), ranks.place(b)));
        let windows = (1..count).map(|band| ranks.window(band, count)).chain(outer);
        let roundest = |(a, b): (usize, usize)| decimal::roundest(self.values[a], self.values[b]);
        let mut knots: Vec<f64> = windows.map(roundest).collect();
        knots.sort_unstable_by(f64::total_cmp);
        knots.dedup();
        knots
    }
}

/// For each value, the mass up to it.
struct Ranks(Vec<f64>);

impl Ranks {
    fn new(masses: &[f64], most: f64) -> Self {
        let running = masses.iter().scan(0.0, |total, mass| {
            *total += mass.min(most);
            Some(*total)
        });
        Self(running.collect())
    }

    /// A value that would fill many bands, such as 0, counts for little more than one.
    fn for_bands(masses: &[f64], count: usize) -> Self {
        let mut most = f64::INFINITY;
        for _ in 0..3 {
            most = 1.2 * masses.iter().map(|mass| mass.min(most)).sum::<f64>() / count as f64;
        }
        Self::new(masses, most)
    }

    /// The first value with this share of the mass at or below it.
    fn place(&self, share: f64) -> usize {
        // Sums of equal masses often meet a share exactly, and rounding must not decide then.
        let wanted = (share - 1e-9) * self.0[self.0.len() - 1];
        self.0.partition_point(|&rank| rank < wanted).min(self.0.len() - 1)
    }

    /// The first and the last value at which the first `band` of `count` bands may end.
    fn window(&self, band: usize, count: usize) -> (usize, usize) {
        let place = |leeway: f64| self.place((band as f64 + leeway) / count as f64);
        (place(-LEEWAY), place(LEEWAY))
    }
}
