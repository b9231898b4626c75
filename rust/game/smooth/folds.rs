//! Stratified folds for choosing `alpha`. Rows are ordered by a hash of their content, so dealing
//! them out in turn is a random split that does not depend on how the input was ordered.

use crate::data::Targets;

/// With fewer distinct rows a validation loss is noise.
const MIN_ROWS: usize = 20;
const FOLDS: usize = 5;
/// Only as many folds are played as it takes to hold out this many rows.
const ENOUGH_HELD_OUT: usize = 800;

/// Pairs of training and held-out targets; none if the rows are too few.
pub fn split(targets: &Targets) -> Vec<(Targets, Targets)> {
    let masses = targets.row_masses();
    let total: f64 = masses.iter().sum();
    if masses.len() < MIN_ROWS {
        return Vec::new();
    }
    let mut by_label = vec![Vec::new(); targets.n_labels()];
    for row in 0..masses.len() {
        let mass = |&label: &usize| targets.by_class[label][row];
        let label = (0..by_label.len()).max_by(|a, b| mass(a).total_cmp(&mass(b))).unwrap_or(0);
        by_label[label].push(row);
    }
    // A class with a single row stays in training, where it would otherwise be unknown.
    let mut fold_of = vec![None; masses.len()];
    let dealt = by_label.iter().filter(|rows| rows.len() > 1).flatten();
    dealt.enumerate().for_each(|(turn, &row)| fold_of[row] = Some(turn % FOLDS));
    // A row that makes up much of the data will recur in new data, so it belongs to every fold.
    let common = |row: usize| masses[row] >= (2 * FOLDS) as f64 && masses[row] >= 0.005 * total;
    let held_out = |row: usize, fold: usize| {
        if common(row) { 1.0 / FOLDS as f64 } else { f64::from(fold_of[row] == Some(fold)) }
    };
    let folds = (0..(ENOUGH_HELD_OUT * FOLDS).div_ceil(masses.len()).min(FOLDS)).map(|fold| {
        let shares = (0..masses.len()).map(|row| (row, held_out(row, fold)));
        (
            targets.reweighted(shares.clone().map(|(row, share)| (row, 1.0 - share))),
            targets.reweighted(shares),
        )
    });
    let filled = |targets: &Targets| targets.label_masses().iter().any(|&mass| mass > 0.0);
    folds.filter(|(training, held_out)| filled(training) && filled(held_out)).collect()
}
