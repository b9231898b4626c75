//! Harrell's C: how often a row with an event has a higher score than a row that outlasts it.

use crate::data::{Spell, n_times};

/// Each event is paired with the rows at risk then that have no event then. A pair weighs the
/// product of its `weights`, and equal scores count half. NaN if there is no pair.
pub fn concordance(spells: &[Spell], weights: &[f64], scores: &[f64]) -> f64 {
    let ranks = ranks(scores);
    let rows = || (0..spells.len()).filter(|&row| weights[row] > 0.0);
    let total: f64 = weights.iter().sum();
    let mut changes = vec![Changes::default(); n_times(spells)];
    for row in rows() {
        if let Some((first, last)) = spells[row].ends() {
            changes[first].entering.push(row);
            let own = &mut changes[last];
            if spells[row].has_event { &mut own.events } else { &mut own.censored }.push(row);
        }
    }

    let (mut at_risk, mut n_at_risk) = (RankSums(vec![0.0; spells.len() + 1]), 0);
    let (mut right, mut pairs) = (0.0, 0.0);
    for Changes { entering, events, censored } in changes {
        entering.iter().for_each(|&row| at_risk.add(ranks[row], weights[row] / total));
        events.iter().for_each(|&row| at_risk.add(ranks[row], -weights[row] / total));
        n_at_risk = n_at_risk + entering.len() - events.len();
        // Without a row at risk, the sums hold only what rounding left.
        for &row in events.iter().filter(|_| n_at_risk > 0) {
            let (rank, share) = (ranks[row], weights[row] / total);
            right += share * (at_risk.below(rank) + at_risk.below(rank + 1)) / 2.0;
            pairs += share * at_risk.below(spells.len());
        }
        censored.iter().for_each(|&row| at_risk.add(ranks[row], -weights[row] / total));
        n_at_risk -= censored.len();
    }
    (right / pairs).clamp(0.0, 1.0)
}

/// The rows that are first at risk at one event time, and those that are last at risk then.
#[derive(Clone, Default)]
struct Changes {
    entering: Vec<usize>,
    events: Vec<usize>,
    censored: Vec<usize>,
}

/// For each score, how many are lower.
fn ranks(scores: &[f64]) -> Vec<usize> {
    let mut sorted = scores.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    scores.iter().map(|score| sorted.partition_point(|other| other < score)).collect()
}

/// Weights by rank, in a Fenwick tree.
struct RankSums(Vec<f64>);

impl RankSums {
    fn add(&mut self, rank: usize, weight: f64) {
        let mut node = rank + 1;
        while node < self.0.len() {
            self.0[node] += weight;
            node += 1 << node.trailing_zeros();
        }
    }

    fn below(&self, rank: usize) -> f64 {
        let (mut node, mut sum) = (rank, 0.0);
        while node > 0 {
            sum += self.0[node];
            node &= node - 1;
        }
        sum
    }
}
