//! Tells a bend in a column's effect from outliers.
//!
//! Wrong targets hit rows anywhere, and wrong cells lie apart from the sound ones. But where an effect
//! bends, the badly fitted rows are nearly all those at one end of a column, and they thin out from
//! where the others stop.

/// The logarithm of the odds against a run so long at any end of any column, by chance.
const LEAST_SURPRISE: f64 = 5.0;
/// A tail's first quarter is at most so many times as wide as its second. A cluster's is wider.
const WIDEST_START: f64 = 1.3;

/// The rows that are not `admitted` and that fill an end of a column with these `values`. The others
/// have this `deviation`.
pub fn rows(values: &[f64], admitted: &[bool], deviation: f64, n_columns: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let kept: Vec<f64> =
        order.iter().filter(|&&row| admitted[row]).map(|&row| values[row]).collect();
    let inner = &kept[kept.len() / 4..kept.len() - kept.len() / 4];
    let step = inner.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max);
    let near = deviation.max(1.001 * step);
    let odds = kept.len() as f64 / (values.len() - kept.len()) as f64;
    let least_lead = (LEAST_SURPRISE + (2.0 * n_columns as f64).ln()) / odds.ln().max(f64::EPSILON);

    let mut found = Vec::new();
    for _ in ["lowest", "highest"] {
        let (length, lead) = longest_lead(&order, values, admitted);
        let is_tail = || {
            let out = |share: usize| {
                (values[order[length - 1 - length / share]] - values[order[length]]).abs()
            };
            out(2) <= near || out(4) <= WIDEST_START * (out(2) - out(4))
        };
        if f64::from(lead) > least_lead && is_tail() {
            found.extend(order[..length].iter().filter(|&&row| !admitted[row]));
        }
        order.reverse();
    }
    found
}

/// The first so many rows of `order` in which those that are not admitted lead by most, and that lead.
fn longest_lead(order: &[usize], values: &[f64], admitted: &[bool]) -> (usize, i32) {
    let (mut best, mut lead) = ((0, 0), 0);
    for (length, pair) in (1..).zip(order.windows(2)) {
        lead += if admitted[pair[0]] { -1 } else { 1 };
        if lead > best.1 && values[pair[0]] != values[pair[1]] {
            best = (length, lead);
        }
    }
    best
}
