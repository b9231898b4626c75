//! The capped simplex `{p : Σp = 1, 0 ≤ p ≤ caps}`, on which a soft-margin row player moves.

/// The point that pays least: the cheapest entries, each filled to its cap. Ties go to the lowest index.
pub fn fill_lowest(costs: &[f64], caps: &[f64]) -> Vec<f64> {
    let mut shares = vec![0.0; costs.len()];
    let mut order: Vec<usize> = (0..costs.len()).collect();
    let mut open = &mut order[..];
    let mut left = 1.0;
    // A weighted quickselect: each round settles half of the open entries.
    while !open.is_empty() {
        let middle = (open.len() - 1) / 2;
        open.select_nth_unstable_by(middle, |&a, &b| costs[a].total_cmp(&costs[b]).then(a.cmp(&b)));
        let (cheap, dear) = open.split_at_mut(middle + 1);
        let room: f64 = cheap.iter().map(|&i| caps[i]).sum();
        if room < left {
            cheap.iter().for_each(|&i| shares[i] = caps[i]);
            left -= room;
            open = dear;
        } else if let [last] = *cheap {
            shares[last] = left;
            break;
        } else {
            open = cheap;
        }
    }
    shares
}

/// The nearest point in Euclidean distance: `clamp(point - τ, 0, cap)`.
pub fn project(point: &[f64], caps: &[f64]) -> Vec<f64> {
    // As τ falls, an entry starts to fill at `point` and is full at `point - cap`.
    let mut events: Vec<(f64, f64)> =
        point.iter().zip(caps).flat_map(|(&x, &cap)| [(x, 1.0), (x - cap, -1.0)]).collect();
    events.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let (mut tau, mut total, mut filling) = (events[0].0, 0.0, 0.0);
    for (position, change) in events {
        let reached = total + filling * (tau - position);
        if reached >= 1.0 {
            tau -= (1.0 - total) / filling;
            break;
        }
        (tau, total, filling) = (position, reached, filling + change);
    }
    point.iter().zip(caps).map(|(x, &cap)| (x - tau).clamp(0.0, cap)).collect()
}

/// The nearest point in relative entropy to `exp(logits)`: `min(cap, c · exp(logit))`.
pub fn project_entropy(logits: &[f64], caps: &[f64]) -> Vec<f64> {
    let fullness: Vec<f64> = logits.iter().zip(caps).map(|(logit, cap)| logit - cap.ln()).collect();
    let mut order: Vec<usize> = (0..logits.len()).collect();
    order.sort_unstable_by(|&a, &b| fullness[b].total_cmp(&fullness[a]));
    // The log of the mass from each position on; plain sums would underflow.
    let mut tails = vec![0.0; order.len()];
    let mut tail = f64::NEG_INFINITY;
    for (position, &i) in order.iter().enumerate().rev() {
        tail = tail.max(logits[i]) + (-(tail - logits[i]).abs()).exp().ln_1p();
        tails[position] = tail;
    }
    let mut shares = caps.to_vec();
    let mut left = 1.0_f64;
    for (position, &i) in order.iter().enumerate() {
        let log_c = left.max(0.0).ln() - tails[position];
        if fullness[i] + log_c <= 0.0 {
            order[position..].iter().for_each(|&j| shares[j] = (logits[j] + log_c).exp());
            break;
        }
        left -= caps[i];
    }
    shares
}
