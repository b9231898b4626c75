//! Tells a bend in a column's effect from outliers.
//!
//! Wrong targets hit rows anywhere, and wrong cells lie apart from the sound ones. But where an effect
//! bends, the badly fitted rows are nearly all those at one end of a column, and they thin out from
//! where the others stop.

/// The logarithm of the odds against a run so long at any end of any column, by chance.
const LEAST_SURPRISE: f64 = 5.0;

/// Badly fitted rows that fill one end of a column.
pub struct End {
    rows: Vec<usize>,
    /// Whether they thin out from where the others stop. If not, they are a cluster that lies apart.
    is_tail: bool,
}

/// The rows that are in a tail of at least half of the `ends` that hold them. A cluster can pass for a
/// tail by chance, so one that lies apart in many columns must not be judged by the likeliest alone.
pub fn rows(ends: &[End], n_rows: usize) -> Vec<usize> {
    let (mut tails, mut clusters) = (vec![0; n_rows], vec![0; n_rows]);
    for end in ends {
        let votes = if end.is_tail { &mut tails } else { &mut clusters };
        end.rows.iter().for_each(|&row| votes[row] += 1);
    }
    (0..n_rows).filter(|&row| tails[row] > 0 && tails[row] >= clusters[row]).collect()
}

/// The ends of a column with these `values` that are filled by rows that are not `admitted`. The others
/// have this `deviation`.
pub fn ends(values: &[f64], admitted: &[bool], deviation: f64, n_columns: usize) -> Vec<End> {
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
        if f64::from(lead) > least_lead {
            let width = |from: usize, to: usize| {
                (values[order[from]] - values[order[to.min(order.len() - 1)]]).abs()
            };
            let (last, quarter) = (length - 1, length / 4);
            let is_near = width(last - length / 2, length) <= near;
            // Both spans hold half as many rows as the end. A cluster is densest in its middle.
            let seam = width(last - quarter, length + quarter);
            let middle = width(quarter, last - quarter);
            found.push(End {
                rows: order[..length].iter().copied().filter(|&row| !admitted[row]).collect(),
                is_tail: is_near || seam <= middle,
            });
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
