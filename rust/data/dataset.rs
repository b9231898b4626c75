//! The training set: equal rows merged, and all ordered by content.
//!
//! A model then cannot depend on the order of the rows, and a weight of 2 equals a repeated row.

use super::cases::{Case, cases};
use super::order::{Entry, sorted_rows};
use super::{Answers, Labels, Table, Targets};
use crate::runtime::error::{Result, ensure};
use crate::runtime::rng;

/// The code of a category that no rule may name.
pub const UNNAMED: f64 = -1.0;
/// Under the smooth margin, no line, band or category rests on fewer independent cases.
const LEAST_CASES: f64 = 5.0;
/// A rule may name a category that this many have. A rarer one may be a person's name.
const MIN_SIGHTINGS: u32 = 20;
/// Or any category of a column with no more than this many, if one of them recurs.
const FEW_CATEGORIES: usize = 16;
/// Or with no more than this many, which is too few to be identifiers.
const VERY_FEW_CATEGORIES: usize = 4;
/// A column is of no use if this share of its cells are too rare to be named.
const MOSTLY: f64 = 0.8;
/// The place of an input row that was left out.
const ABSENT: u32 = u32::MAX;

/// The fewest cases on which a line may rest, in a table of so many. A tiny one could have no line.
pub fn least_cases(n_cases: f64) -> f64 {
    LEAST_CASES.min(n_cases / 4.0)
}

/// What a column holds. In a numeric one, infinity is a special value that fails every comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ColumnKind {
    /// Measurements.
    Number,
    /// Ranks, which have an order but no distances.
    Ordinal,
    /// Codes below this number, or [`UNNAMED`].
    Categories(u32),
}

impl ColumnKind {
    /// 0 for a numeric column.
    pub fn n_categories(self) -> u32 {
        if let Self::Categories(count) = self { count } else { 0 }
    }

    /// Whether its values are codes.
    pub fn is_categorical(self) -> bool {
        matches!(self, Self::Categories(_))
    }
}

/// Distinct rows with their targets.
pub struct Dataset {
    /// Stored by columns. Categories that are too rare to be named are [`UNNAMED`].
    pub table: Table<'static>,
    /// What each column holds.
    pub columns: Vec<ColumnKind>,
    /// What is known about each row.
    pub targets: Targets,
    /// One a label, row after row, if there are any.
    pub offsets: Option<Vec<f64>>,
    /// The independent cases, sorted by key.
    pub cases: Vec<Case>,
    /// Where each run of rows with equal cells starts, and where the last one ends.
    cell_starts: Vec<u32>,
    /// For each input row, the row that it became.
    places: Vec<u32>,
    /// In a sample, the inverse of each row's chance, which leaves all sums unbiased.
    inflations: Option<Vec<f64>>,
}

impl Dataset {
    /// Merges the rows of `table`, and draws a weighted sample if more than `max_rows` remain.
    pub fn new(
        table: &Table,
        columns: &[ColumnKind],
        labels: Labels,
        max_rows: usize,
    ) -> Result<Self> {
        let n_rows = table.n_rows();
        ensure!(n_rows < ABSENT as usize, "at most {} rows are supported", ABSENT - 1);
        ensure!(columns.len() == table.n_columns(), "the column types do not match the table");
        let has_categories = columns.iter().any(|kind| kind.is_categorical());
        ensure!(!(has_categories && table.is_sparse()), "a sparse table cannot hold categories");
        labels.check(n_rows)?;
        let mut entries = sorted_rows(table, columns, labels);
        ensure!(!entries.is_empty() && !columns.is_empty(), "training needs a row and a column");

        // A row has a mass for each class or preference, but only one measurement, level or spell.
        let merge = |a: &Entry, b: &Entry| match labels.answers {
            Answers::Numbers(_) | Answers::Levels(..) | Answers::Spells(_) => a.repeats(b),
            Answers::Classes(_) | Answers::Preferences(_) => {
                a.has_cells_of(b) && a.offsets == b.offsets
            }
        };
        let mut runs: Vec<&[Entry]> = entries.chunk_by(merge).collect();
        let inflations = (runs.len() > max_rows).then(|| sample(&mut runs, labels, max_rows));
        let mut places = vec![ABSENT; n_rows];
        for (place, run) in (0..).zip(&runs) {
            run.iter().for_each(|entry| places[entry.row as usize] = place);
        }
        let rows: Vec<u32> = runs.iter().map(|run| run[0].row).collect();
        let is_first =
            |&place: &usize| place == 0 || !runs[place][0].has_cells_of(&runs[place - 1][0]);
        let cell_starts =
            (0..runs.len()).filter(is_first).chain([runs.len()]).map(|at| at as u32).collect();
        entries.retain(|entry| places[entry.row as usize] != ABSENT);

        let inflation = |place: usize| inflations.as_ref().map_or(1.0, |factors| factors[place]);
        let moves = entries.iter().map(|entry| {
            let place = places[entry.row as usize] as usize;
            (entry.row as usize, place, inflation(place))
        });
        let targets = Targets::gather(labels, rows.len(), moves)?;
        let table = table.select(&rows)?;
        let mut cases = cases(&entries, labels, &table);
        for case in &mut cases {
            case.mass *= inflation(places[case.row as usize] as usize);
        }
        let offsets = labels.offsets.map(|_| {
            rows.iter().flat_map(|&row| labels.offsets_of(row as usize)).copied().collect()
        });
        let columns = columns.to_vec();
        Ok(Self { table, columns, targets, offsets, cases, cell_starts, places, inflations })
    }

    /// Makes [`UNNAMED`] the categories that may be one person's, and those with under `least` cases.
    pub fn unname_rare_categories(&mut self, least: f64) {
        for column in 0..self.columns.len() {
            if self.columns[column].is_categorical() {
                self.unname_in(column, least);
            }
        }
    }

    /// The number of distinct rows.
    pub fn n_rows(&self) -> usize {
        self.table.n_rows()
    }

    /// The runs of rows that differ only in their measurement or their offset.
    pub fn equal_rows(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.cell_starts.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
    }

    /// Whether some rows were left out.
    pub fn is_sample(&self) -> bool {
        self.inflations.is_some()
    }

    /// The row that an input row became, unless it was left out.
    pub fn place(&self, input_row: usize) -> Option<usize> {
        Some(self.places[input_row]).filter(|&place| place != ABSENT).map(|place| place as usize)
    }

    /// The factor by which sampling raised the mass of a row.
    pub fn inflation(&self, row: usize) -> f64 {
        self.inflations.as_ref().map_or(1.0, |factors| factors[row])
    }

    /// How many cases of equal weight would say as much as these do (Kish, 1965).
    pub fn effective_cases(&self) -> f64 {
        let total: f64 = self.cases.iter().map(|case| case.mass).sum();
        let square = |case: &Case| (case.mass / total).powi(2) / f64::from(case.count);
        1.0 / self.cases.iter().map(square).sum::<f64>()
    }

    /// One whole column.
    pub fn column(&self, column: usize) -> std::borrow::Cow<'_, [f64]> {
        self.table.read(column, self.table.rows())
    }

    /// The columns in which nearly every cell is a category that is too rare to be named.
    pub fn unusable_columns(&self) -> Vec<usize> {
        let is_unusable = |&column: &usize| {
            let codes = self.column(column);
            let count =
                |passes: fn(f64) -> bool| codes.iter().filter(|&&code| passes(code)).count() as f64;
            count(|code| code == UNNAMED) > MOSTLY * count(|code| !code.is_nan())
        };
        (0..self.columns.len())
            .filter(|&column| self.columns[column].is_categorical())
            .filter(is_unusable)
            .collect()
    }

    /// A category that hardly recurs may be one person's name, and tells nothing about new rows.
    fn unname_in(&mut self, column: usize, least: f64) {
        let codes = self.column(column);
        let n_categories = self.columns[column].n_categories() as usize;
        let mut sightings = vec![0_u32; n_categories];
        let mut last_keys = vec![None; n_categories];
        for case in &self.cases {
            let code = codes[self.places[case.row as usize] as usize];
            if code >= 0.0 && last_keys[code as usize].replace(case.key) != Some(case.key) {
                sightings[code as usize] += 1;
            }
        }
        let n_seen = sightings.iter().filter(|&&count| count > 0).count();
        let recurs = sightings.iter().any(|&count| count > 1);
        let are_few = n_seen <= if recurs { FEW_CATEGORIES } else { VERY_FEW_CATEGORIES };
        let needed = if are_few { least } else { MIN_SIGHTINGS.into() };
        let is_rare = |code: f64| code >= 0.0 && f64::from(sightings[code as usize]) < needed;
        self.table.replace(column, |code| if is_rare(code) { UNNAMED } else { code });
    }
}

/// Keeps about `size` of `runs`, and returns the inverse of the chance of each. Each class gets an
/// equal share, so that rare ones are kept whole.
fn sample(runs: &mut Vec<&[Entry]>, labels: Labels, size: usize) -> Vec<f64> {
    let weight = |entry: &Entry| labels.weights[entry.row as usize];
    let stratum = |entry: &Entry| labels.stratum(entry.row as usize);
    let mut totals = vec![0.0; labels.n_strata()];
    for entry in runs.iter().copied().flatten() {
        totals[stratum(entry)] += weight(entry);
    }
    let quota = size as f64 / totals.iter().filter(|&&total| total > 0.0).count() as f64;
    let mut inflations = Vec::new();
    let (mut last_key, mut number) = (None, 0);
    runs.retain(|run| {
        let share: f64 = run.iter().map(|entry| weight(entry) / totals[stratum(entry)]).sum();
        let chance = (quota * share).min(1.0);
        // Rows that differ only in their measurement or their offset are drawn one by one.
        number = if last_key.replace(run[0].key) == Some(run[0].key) { number + 1 } else { 0 };
        let is_kept = rng::mix(!run[0].key, number) as f64 / u64::MAX as f64 <= chance;
        if is_kept {
            inflations.push(1.0 / chance);
        }
        is_kept
    });
    inflations
}
