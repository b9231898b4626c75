//! Stratified folds for choosing `alpha`. Rows are ordered by a hash of their content, so dealing
//! them out in turn is a random split that does not depend on how the input was ordered.

use crate::data::{Dataset, Targets};

/// With fewer distinct rows a validation loss is noise.
const MIN_ROWS: usize = 20;
const FOLDS: usize = 5;
/// Only as many folds are played as it takes to hold out this many rows.
const ENOUGH_HELD_OUT: usize = 800;

/// The most folds that are played on this many rows.
pub fn count(n_rows: usize) -> usize {
    (ENOUGH_HELD_OUT * FOLDS).div_ceil(n_rows).min(FOLDS)
}

/// Pairs of training and held-out targets; none if the rows are too few.
pub fn split(data: &Dataset) -> Vec<(Targets, Targets)> {
    let targets = &data.targets;
    let masses = targets.row_masses();
    let total: f64 = masses.iter().sum();
    if masses.len() < MIN_ROWS {
        return Vec::new();
    }
    let strata = targets.strata();
    let mut by_label = vec![Vec::new(); strata.len()];
    for row in 0..masses.len() {
        let mass = |&label: &usize| strata[label][row];
        let label = (0..by_label.len()).max_by(|a, b| mass(a).total_cmp(&mass(b))).unwrap_or(0);
        by_label[label].push(row);
    }
    // A class with a single row stays in training, where it would otherwise be unknown.
    let mut fold_of = vec![None; masses.len()];
    let dealt = by_label.iter().filter(|rows| rows.len() > 1).flatten();
    dealt.enumerate().for_each(|(turn, &row)| fold_of[row] = Some(turn % FOLDS));
    // A row that will recur in new data belongs to every fold. Weight alone does not show that,
    // since survey and class weights are large too: the row must stand out from its class, or the
    // table be a full grid.
    let (grid, overall) = (is_full_grid(data), median(masses.clone()));
    let mut common = vec![false; masses.len()];
    for rows in &by_label {
        let own = || median(rows.iter().map(|&row| masses[row]).collect());
        let usual = if rows.len() < FOLDS { overall } else { own() };
        let least = if grid { 0.0 } else { (20.0 * usual).max(0.02 * total) };
        rows.iter().for_each(|&row| common[row] = masses[row] >= least.max(FOLDS as f64));
    }
    let held_out = |row: usize, fold: usize| {
        if common[row] { 1.0 / FOLDS as f64 } else { f64::from(fold_of[row] == Some(fold)) }
    };
    let folds = (0..count(masses.len())).map(|fold| {
        let shares = (0..masses.len()).map(|row| (row, held_out(row, fold)));
        (
            targets.reweighted(shares.clone().map(|(row, share)| (row, 1.0 - share))),
            targets.reweighted(shares),
        )
    });
    let filled = |targets: &Targets| targets.total() > 0.0;
    folds.filter(|(training, held_out)| filled(training) && filled(held_out)).collect()
}

fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}

/// Whether all columns are discrete and the rows hold at least half of their combinations.
fn is_full_grid(data: &Dataset) -> bool {
    const MAX_LEVELS: usize = 16;
    let mut combinations = 1.0;
    (0..data.table.n_columns()).all(|column| {
        let mut levels = data.column(column).into_owned();
        levels.sort_unstable_by(f64::total_cmp);
        levels.dedup_by(|a, b| a.total_cmp(b).is_eq());
        combinations *= levels.len() as f64;
        (levels.len() <= MAX_LEVELS || data.categories[column] > 0)
            && combinations <= 2.0 * data.n_rows() as f64
    })
}
