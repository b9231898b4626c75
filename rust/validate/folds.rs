//! Parts the cases into those that a model learns from and those that judge it.

use crate::data::{Case, Dataset, Labels, Share, Targets};
use crate::loss::{Loss, Scored};
use crate::runtime::error::{Result, ensure};
use crate::runtime::parallel;

/// The held-out cases of all folds are judged in about this many batches.
const BATCHES: usize = 40;

/// How the caller wants the rows parted.
#[derive(Clone, Debug)]
pub enum Splitting {
    /// Into this many folds, or the usual number. Groups stay whole, and classes are spread evenly.
    Folds(Option<usize>),
    /// As given.
    Given(Vec<Split>),
}

/// Positions of input rows.
#[derive(Clone, Debug)]
pub struct Split {
    /// To learn from.
    pub training: Vec<u32>,
    /// To judge by.
    pub held_out: Vec<u32>,
}

/// The targets that a model learns from, and the cases that judge it.
pub struct Fold {
    /// With no mass on the held-out cases.
    pub training: Targets,
    /// The held-out cases in independent batches, whose spread shows how sure a comparison is.
    batches: Vec<Vec<Share>>,
}

impl Fold {
    /// The loss of these scores on each batch.
    pub(super) fn evaluate(
        &self,
        loss: &dyn Loss,
        scored: &Scored,
    ) -> impl Iterator<Item = BatchLoss> {
        self.batches.iter().map(move |batch| BatchLoss {
            sum: batch.iter().map(|share| share.mass * loss.on_cell(scored, share.cell)).sum(),
            mass: batch.iter().map(|share| share.mass).sum(),
        })
    }

    /// Masses are scaled by `total`, so that squares of their sums cannot overflow.
    fn new(training: Targets, mut batches: Vec<Vec<Share>>, total: f64) -> Option<Self> {
        batches.retain(|batch| !batch.is_empty());
        batches.iter_mut().flatten().for_each(|share| share.mass /= total);
        (training.total() > 0.0 && !batches.is_empty()).then_some(Self { training, batches })
    }
}

/// Of one batch of held-out cases.
#[derive(Clone, Copy)]
pub(super) struct BatchLoss {
    /// Each case's loss times its mass.
    pub sum: f64,
    pub mass: f64,
}

/// Up to `count` folds of the cases, of which the first `wanted` are made.
pub fn dealt(data: &Dataset, labels: Labels, count: usize, wanted: usize) -> Vec<Fold> {
    let per_fold = BATCHES.div_ceil(wanted.clamp(1, count));
    let n_batches = count * per_fold;
    // One more list holds the cases that are never held out.
    let mut shares = vec![Vec::new(); n_batches + 1];
    let mut strata: Vec<Vec<&Case>> = vec![Vec::new(); labels.n_strata()];
    for case in &data.cases {
        strata[if labels.groups.is_some() { 0 } else { labels.stratum(case.row as usize) }]
            .push(case);
    }
    for stratum in strata {
        // Runs of keys, not turns, so that dropping one case moves few others.
        let units: Vec<&[&Case]> = stratum.chunk_by(|a, b| a.key == b.key).collect();
        for (rank, unit) in units.iter().enumerate() {
            // The only case of a class stays in training, where it would otherwise be unknown.
            let batch = if units.len() == 1 {
                n_batches
            } else {
                (2 * rank + 1) * n_batches / (2 * units.len())
            };
            for case in *unit {
                spread(data, labels, case.row, case.mass, &mut shares[batch]);
            }
        }
    }
    shares.iter_mut().for_each(merge);
    let total = data.targets.total();
    let is_filled =
        |&fold: &usize| shares[fold * per_fold..][..per_fold].iter().any(|batch| !batch.is_empty());
    let chosen: Vec<usize> = (0..count).filter(is_filled).take(wanted).collect();
    let folds = parallel::map(chosen.len(), |index| {
        let (before, rest) = shares.split_at(chosen[index] * per_fold);
        let (held_out, after) = rest.split_at(per_fold);
        let training = data.targets.with_shares(before.iter().chain(after).flatten());
        Fold::new(training, held_out.to_vec(), total)
    });
    folds.into_iter().flatten().collect()
}

/// The caller's folds. Batches are runs of a split's held-out rows, since neighbours in time or in
/// a group are not independent.
pub fn given(data: &Dataset, labels: Labels, splits: &[Split]) -> Result<Vec<Fold>> {
    let shares_of = |rows: &[u32]| {
        let mut shares = Vec::new();
        for &row in rows {
            let inflation = data.place(row as usize).map_or(0.0, |place| data.inflation(place));
            spread(data, labels, row, inflation * labels.weights[row as usize], &mut shares);
        }
        merge(&mut shares);
        shares
    };
    let mut folds = Vec::new();
    for Split { training, held_out } in splits {
        let known = |&row: &u32| (row as usize) < labels.weights.len();
        ensure!(training.iter().chain(held_out).all(known), "cv names a row that X does not have");
        let mut held_out = held_out.clone();
        held_out.sort_by_key(|&row| labels.groups.map(|groups| groups[row as usize]));
        let batch_size = held_out.len().div_ceil(BATCHES.div_ceil(splits.len())).max(1);
        let batches = held_out.chunks(batch_size).map(shares_of).collect();
        let training = data.targets.with_shares(shares_of(training).iter());
        folds.extend(Fold::new(training, batches, data.targets.total()));
    }
    ensure!(!folds.is_empty(), "cv has no split with weighted rows in both of its parts");
    Ok(folds)
}

fn spread(data: &Dataset, labels: Labels, row: u32, mass: f64, shares: &mut Vec<Share>) {
    if let Some(place) = data.place(row as usize) {
        data.targets.spread(labels, row as usize, place, mass, shares);
    }
}

/// Leaves one share a cell.
fn merge(shares: &mut Vec<Share>) {
    shares.sort_by_key(|share| share.cell);
    shares.dedup_by(|later, first| {
        let same = later.cell == first.cell;
        first.mass += if same { later.mass } else { 0.0 };
        same
    });
}
