//! The ramps that a search tries on one column, and their sums from its histogram.

use crate::data::{BinnedColumn, Totals, decimal};

/// The share of the rows between a ramp's ends. Each width is tried at several places.
const WIDTHS: [f64; 4] = [0.12, 0.24, 0.5, 1.0];
/// Those places are this share of its width apart.
const STRIDE: f64 = 0.2;
/// A column with fewer values than this has only steps.
const MIN_BINS: usize = 4;

/// The stretch of a column over which a ramp changes.
pub struct Span {
    pub low: f64,
    pub high: f64,
    /// The first bin that lies above `low`.
    first: usize,
    /// The mean height of the rising ramp in each bin from there up to `high`.
    heights: Vec<f64>,
}

/// A round number at which a ramp may end.
struct Knot {
    value: f64,
    /// The share of the rows that lie below it.
    rank: f64,
}

/// The spans of a numeric column.
pub fn spans(column: &BinnedColumn) -> Vec<Span> {
    if column.bins.len() < MIN_BINS {
        return Vec::new();
    }
    let knots = knots(column);
    let nearest = |rank: f64| {
        let distance = |&index: &usize| (knots[index].rank - rank).abs();
        (0..knots.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0)
    };
    let mut ends = Vec::new();
    for width in WIDTHS {
        let n_places = (1.0 / (STRIDE * width)).round() as usize;
        for place in 0..=n_places {
            let centre = place as f64 / n_places as f64;
            ends.push((nearest(centre - width / 2.0), nearest(centre + width / 2.0)));
        }
    }
    ends.sort_unstable();
    ends.dedup();
    let span = |(low, high): (usize, usize)| Span::new(column, knots[low].value, knots[high].value);
    ends.into_iter().filter_map(span).collect()
}

/// The values themselves where they are few, or else the edges of the bins.
fn knots(column: &BinnedColumn) -> Vec<Knot> {
    let bins = &column.bins;
    // A value that fills many bins, such as 0, must not take most of the ranks.
    let n_rows: usize = bins.iter().map(|bin| bin.rows).sum();
    let most_counted = (n_rows / MIN_BINS).max(1);
    let total: usize = bins.iter().map(|bin| bin.rows.min(most_counted)).sum();
    let mut knots = Vec::new();
    let mut rank = 0.0;
    for (index, bin) in bins.iter().enumerate() {
        let share = bin.rows.min(most_counted) as f64 / total as f64;
        if bin.low == bin.high {
            knots.push(Knot { value: bin.low, rank: rank + share / 2.0 });
        } else {
            if index == 0 {
                knots.push(Knot { value: decimal::shortest(bin.low, bin.mean), rank });
            }
            let value = match bins.get(index + 1) {
                Some(next) => decimal::shortest(bin.high, next.low),
                None => decimal::shortest(bin.high, bin.mean),
            };
            knots.push(Knot { value, rank: rank + share });
        }
        rank += share;
    }
    knots
}

impl Span {
    /// `None` if no value lies between the ends, which would make it a step.
    fn new(column: &BinnedColumn, low: f64, high: f64) -> Option<Self> {
        let first = column.bins.partition_point(|bin| bin.mean <= low);
        let inside = column.bins[first..].iter().take_while(|bin| bin.mean < high);
        let heights: Vec<f64> = inside.map(|bin| (bin.mean - low) / (high - low)).collect();
        (!heights.is_empty() && (high - low).is_finite()).then_some(Self {
            low,
            high,
            first,
            heights,
        })
    }

    /// The sums of the rising ramp and of the falling one. `below[k]` holds those of the first `k`
    /// of `bins`.
    pub fn totals(&self, bins: &[Totals], below: &[Totals]) -> (Totals, Totals) {
        let (mut rising, mut squares_by_height) = (Totals::default(), 0.0);
        for (bin, &height) in bins[self.first..].iter().zip(&self.heights) {
            rising += bin.times(height);
            squares_by_height += bin.square * height;
        }
        // The falling ramp is 1 less the rising one, up to the end of the span.
        let to_end = below[self.first + self.heights.len()];
        let square = to_end.square - 2.0 * squares_by_height + rising.square;
        (rising + (below[bins.len()] - to_end), Totals { square, ..to_end - rising })
    }
}
