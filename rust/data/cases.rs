//! The independent cases behind the rows, which are what validation deals out and counts.
//!
//! Equal rows may be many cases that happen to agree, as when a thousand people shop in one shop.
//! Holding them out together would hide the shop from the model that is judged on it. Or they may
//! be copies of one case, and parting them would judge a model on what it was shown. A weight is
//! ambiguous in the same way. This module decides, once, which they are.

use super::order::Entry;
use super::{Answers, Labels, Table, WeightKind};
use crate::runtime::rng;

/// Whole weights with at most this mean are taken for repeated rows.
const MAX_MEAN_REPEATS: f64 = 10.0;
/// So many lines that share their cells but never their class are no chance.
const MANY_MIXED: usize = 12;
/// Repeats are cases if the answers differ in this share of the rows that repeat.
const MIN_MIXED_SHARE: f64 = 0.1;
/// Or if the columns allow at most this many times as many rows as there are.
const MAX_UNSEEN_ROWS: f64 = 100.0;
/// But a column that tells more rows than this apart by itself is a key, and no chance.
const MAX_LEVELS_OF_A_FACTOR: usize = 100;
/// Among copies, a row is still many cases if it is this many times as frequent as is usual,
const COMMON_FACTOR: f64 = 20.0;
/// and makes up this share of the table.
const COMMON_SHARE: f64 = 0.02;
/// More cases than this are dealt out in bundles.
const MAX_DEALT: f64 = (1 << 20) as f64;

/// One case, or a bundle of equal ones.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// Looks random. Cases with the same key depend on each other.
    pub key: u64,
    /// An input row with its cells and its answer.
    pub row: u32,
    /// Its mass in the loss.
    pub mass: f64,
    /// How many cases it is.
    pub count: f32,
}

/// The cases of `entries`, sorted by key. `distinct` holds each of their distinct rows.
pub fn cases(entries: &[Entry], labels: Labels, distinct: &Table) -> Vec<Case> {
    let mut cases = match labels.groups {
        Some(groups) => {
            let key = |entry: &Entry| rng::mix(0, groups[entry.row as usize].into());
            entries.iter().map(|entry| single(key(entry), &[*entry], labels)).collect()
        }
        None => Repeats::new(entries, labels).cases(distinct),
    };
    cases.sort_by_key(|case| case.key);
    cases
}

fn single(key: u64, copies: &[Entry], labels: Labels) -> Case {
    let mass = copies.iter().map(|entry| labels.weights[entry.row as usize]).sum();
    Case { key, row: copies[0].row, mass, count: 1.0 }
}

fn is_mixed(equal_rows: &[Entry]) -> bool {
    !equal_rows[0].repeats(&equal_rows[equal_rows.len() - 1])
}

/// The rows, gathered by their cells.
struct Repeats<'a> {
    labels: Labels<'a>,
    runs: Vec<&'a [Entry]>,
    /// The weight that stands for one row, unless weights are relative.
    unit: Option<f64>,
}

impl<'a> Repeats<'a> {
    fn new(entries: &'a [Entry], labels: Labels<'a>) -> Self {
        let runs: Vec<&[Entry]> = entries.chunk_by(Entry::has_cells_of).collect();
        let weights = || entries.iter().map(|entry| labels.sample_weights[entry.row as usize]);
        let first = labels.sample_weights[entries[0].row as usize];
        let unit = match labels.weight_kind {
            WeightKind::Count => Some(1.0),
            _ if weights().all(|weight| weight == first) => Some(first),
            WeightKind::Relative => None,
            WeightKind::Auto => {
                let are_whole = weights().all(|weight| weight.fract() == 0.0);
                let are_small = weights().sum::<f64>() <= MAX_MEAN_REPEATS * entries.len() as f64;
                // A table of counts lists each answer of a row once, and most rows have several. Where a
                // class is rare few have, but in a sample most of those would repeat an answer.
                let n_mixed: usize =
                    runs.iter().filter(|run| is_mixed(run)).map(|run| run.len()).sum();
                let has_classes =
                    matches!(labels.answers, Answers::Classes(_) | Answers::Levels(..));
                let is_tabulated = (2 * n_mixed > entries.len()
                    || (has_classes && n_mixed >= MANY_MIXED))
                    && entries.windows(2).all(|pair| !pair[0].repeats(&pair[1]));
                (are_whole && (are_small || is_tabulated)).then_some(1.0)
            }
        };
        Self { labels, runs, unit }
    }

    /// How many rows `entries` stand for.
    fn count(&self, entries: &[Entry]) -> f64 {
        let weight = |entry: &Entry| self.labels.sample_weights[entry.row as usize];
        match self.unit {
            Some(unit) => (entries.iter().map(weight).sum::<f64>() / unit).round().max(1.0),
            None => entries.len() as f64,
        }
    }

    fn cases(&self, distinct: &Table) -> Vec<Case> {
        let counts: Vec<f64> = self.runs.iter().map(|run| self.count(run)).collect();
        let total: f64 = counts.iter().sum();
        let usual = *counts.clone().select_nth_unstable_by(counts.len() / 2, f64::total_cmp).1;
        let n_repeated = counts.iter().filter(|&&count| count > 1.0).count();
        let n_mixed = self.runs.iter().filter(|run| is_mixed(run)).count();
        let all_are_cases = self.labels.weight_kind == WeightKind::Count
            || n_mixed as f64 >= MIN_MIXED_SHARE * n_repeated as f64
            || could_repeat_by_chance(distinct, usual);
        let common = (COMMON_FACTOR * usual).max(COMMON_SHARE * total);
        let bundle = (total / MAX_DEALT).max(1.0);

        let mut cases = Vec::new();
        for (run, count) in self.runs.iter().zip(counts) {
            let first = cases.len();
            if !(all_are_cases || is_mixed(run) || count >= common) {
                cases.push(single(0, run, self.labels));
            } else if self.unit.is_none() {
                cases.extend(run.chunks(1).map(|entry| single(0, entry, self.labels)));
            } else {
                for equal in run.chunk_by(Entry::repeats) {
                    let (whole, count) = (single(0, equal, self.labels), self.count(equal));
                    let parts = (count / bundle).ceil();
                    let part =
                        Case { mass: whole.mass / parts, count: (count / parts) as f32, ..whole };
                    cases.extend(std::iter::repeat_n(part, parts as usize));
                }
            }
            for (number, case) in (0..).zip(&mut cases[first..]) {
                case.key = rng::mix(run[0].key, number);
            }
        }
        cases
    }
}

/// Whether independent cases would often agree in every column.
fn could_repeat_by_chance(distinct: &Table, usual_repeats: f64) -> bool {
    let n_rows = distinct.n_rows();
    let mut equal_rows = n_rows as f64;
    for column in 0..distinct.n_columns() {
        let mut values = distinct.read(column, distinct.rows()).into_owned();
        values.sort_unstable_by(f64::total_cmp);
        let levels = || values.chunk_by(|a, b| a.total_cmp(b).is_eq());
        equal_rows *=
            levels().map(|level| (level.len() as f64 / n_rows as f64).powi(2)).sum::<f64>();
        let is_key = levels().count() == n_rows
            && n_rows > MAX_LEVELS_OF_A_FACTOR
            && usual_repeats < MAX_MEAN_REPEATS;
        if is_key || equal_rows * MAX_UNSEEN_ROWS < 1.0 {
            return false;
        }
    }
    true
}
