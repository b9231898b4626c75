//! The rows of a selection: equal ones merged and all ordered by content, so that a result cannot
//! depend on their order, and a weight of 2 equals a repeated row.

use std::ops::Range;

use super::coding;
use super::design::{Design, DesignColumn, normalised};
use crate::data::{self, Answers, Case, ColumnKind, Entry, Labels, Table};
use crate::runtime::error::{Result, ensure, reserve};
use crate::runtime::parallel;

/// Columns copied together: whole cache lines of a row-major source.
const STRIP: usize = 16;

/// What is to be predicted.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    /// A measurement.
    Numbers(&'a [f64]),
    /// Codes of this many classes, predicted through their indicators.
    Classes(&'a [u32], usize),
}

/// The data as the caller has it.
#[derive(Clone, Copy)]
pub struct Observations<'a> {
    /// Finite numbers, codes of categories, and NaN for gaps.
    pub table: &'a Table<'a>,
    /// For each column, the number of its categories, or 0 if it holds numbers.
    pub n_categories: &'a [u32],
    /// For each column, the feature that it is part of. Features are counted from 0.
    pub features: &'a [u32],
    /// One entry a row.
    pub target: Target<'a>,
    /// One a row; 0 leaves it out.
    pub weights: &'a [f64],
    /// One code a row.
    pub groups: &'a [u32],
}

/// How a target's stored values become the caller's: `offset + scale · value`.
#[derive(Clone, Copy)]
pub struct Unit {
    pub offset: f64,
    pub scale: f64,
}

/// Prepared rows.
pub struct Rows {
    columns: Vec<DesignColumn>,
    features: Vec<Range<usize>>,
    targets: Vec<Vec<f64>>,
    pub(super) target_unit: Unit,
    /// For each of the caller's columns, the first of its columns in the design.
    pub(super) first_columns: Vec<usize>,
    /// The weight of each row, as the caller counts it.
    pub(super) weights: Vec<f64>,
    /// The rows of each group that has any, in the order of their codes.
    pub(super) groups: Vec<Vec<usize>>,
    /// For each input row of positive weight, the row that it became.
    pub(super) places: Vec<Option<usize>>,
    /// The independent cases, which name input rows.
    pub(super) cases: Vec<Case>,
}

impl Rows {
    /// With `merge`, equal rows become one; without, the rows keep their positions.
    pub fn new(observations: Observations, merge: bool) -> Result<Self> {
        let Observations { table, target, weights, groups, .. } = observations;
        let labels = checked(observations)?;
        let kind = |&count: &u32| match count {
            0 => ColumnKind::Number,
            _ => ColumnKind::Categories(count),
        };
        let kinds: Vec<ColumnKind> = observations.n_categories.iter().map(kind).collect();
        let mut entries = data::sorted_rows(table, &kinds, labels);
        ensure!(!entries.is_empty(), "selection needs a row of positive weight");
        let cases = cases(&entries, labels, table)?;

        let group = |entry: &Entry| groups[entry.row as usize];
        entries.sort_by_key(|entry| (group(entry), if merge { 0 } else { entry.row }));
        let (mut places, mut firsts, mut merged) =
            (vec![None; table.n_rows()], Vec::new(), Vec::new());
        for equal in entries.chunk_by(|a, b| merge && a.repeats(b) && group(a) == group(b)) {
            equal.iter().for_each(|entry| places[entry.row as usize] = Some(firsts.len()));
            firsts.push(equal[0].row);
            merged.push(equal.iter().map(|entry| weights[entry.row as usize]).sum());
        }
        let all: Vec<usize> = (0..firsts.len()).collect();
        let same_group =
            |&a: &usize, &b: &usize| groups[firsts[a] as usize] == groups[firsts[b] as usize];
        let (targets, target_unit) = targets(target, &firsts)?;
        let coded = coded(observations, &firsts, &normalised(merged.clone()))?;
        let mut rows = Self {
            columns: Vec::new(),
            features: Vec::new(),
            targets,
            target_unit,
            first_columns: vec![0; coded.len()],
            weights: merged,
            groups: all.chunk_by(same_group).map(Vec::from).collect(),
            places,
            cases,
        };
        rows.lay_out(coded, observations.features);
        Ok(rows)
    }

    /// All columns.
    pub fn design(&self) -> Design<'_> {
        Design {
            columns: self.columns.iter().collect(),
            features: self.features.clone(),
            targets: &self.targets,
            n_rows: self.weights.len(),
        }
    }

    /// Puts the columns of each feature side by side.
    fn lay_out(&mut self, mut coded: Vec<Vec<DesignColumn>>, features: &[u32]) {
        let mut order: Vec<usize> = (0..coded.len()).collect();
        order.sort_by_key(|&column| features[column]);
        for members in order.chunk_by(|&a, &b| features[a] == features[b]) {
            let first = self.columns.len();
            for &column in members {
                self.first_columns[column] = self.columns.len();
                self.columns.append(&mut coded[column]);
            }
            self.features.push(first..self.columns.len());
        }
    }
}

fn checked(observations: Observations) -> Result<Labels> {
    let Observations { table, n_categories, features, target, weights, groups } = observations;
    let (n_rows, n_columns) = (table.n_rows(), table.n_columns());
    let (labels, fits) = match target {
        Target::Numbers(values) => {
            (Labels::plain(Answers::Numbers(values), 1, weights), values.len() == n_rows)
        }
        Target::Classes(codes, count) => (
            Labels::plain(Answers::Classes(codes), count, weights),
            codes.len() == n_rows && codes.iter().all(|&code| (code as usize) < count),
        ),
    };
    ensure!(
        fits && weights.len() == n_rows && groups.len() == n_rows,
        "the target does not match the table"
    );
    ensure!(
        n_categories.len() == n_columns && features.len() == n_columns,
        "the features do not match the table"
    );
    ensure!(u32::try_from(n_rows).is_ok(), "at most {} rows are supported", u32::MAX);
    Ok(labels)
}

fn cases(entries: &[Entry], labels: Labels, table: &Table) -> Result<Vec<Case>> {
    let distinct: Vec<u32> = entries.chunk_by(Entry::has_cells_of).map(|run| run[0].row).collect();
    if distinct.len() == table.n_rows() {
        return Ok(data::cases(entries, labels, table));
    }
    Ok(data::cases(entries, labels, &table.select(&distinct)?))
}

/// For each of the caller's columns, its columns in the design.
fn coded(observations: Observations, rows: &[u32], mass: &[f64]) -> Result<Vec<Vec<DesignColumn>>> {
    let (table, n_columns) = (observations.table, observations.table.n_columns());
    let measured = |columns: Vec<DesignColumn>| -> Vec<DesignColumn> {
        columns.into_iter().map(|column| column.measured(mass)).collect()
    };
    if table.is_sparse() {
        let table = table.select(rows)?;
        let code = |column| measured(coding::sparse_numbers(table.nonzeros(column)));
        return Ok((0..n_columns).map(code).collect());
    }
    let at_a_time = (STRIP * parallel::threads()).min(n_columns);
    reserve::<f64>(rows.len() as u128 * (n_columns + at_a_time) as u128, "the copy of X")?;
    let code = |(column, cells): (usize, Vec<f64>)| match observations.n_categories[column] {
        0 => measured(coding::numbers(cells, mass)),
        count => measured(coding::categories(&cells, count as usize, mass)),
    };
    let strips = parallel::map(n_columns.div_ceil(STRIP), |strip| {
        let columns = strip * STRIP..n_columns.min((strip + 1) * STRIP);
        let mut copies: Vec<_> = columns.clone().map(|_| Vec::with_capacity(rows.len())).collect();
        for &row in rows {
            copies
                .iter_mut()
                .zip(columns.clone())
                .for_each(|(copy, j)| copy.push(table.cell(row as usize, j)));
        }
        columns.zip(copies).map(code).collect::<Vec<_>>()
    });
    Ok(strips.into_iter().flatten().collect())
}

/// Of two classes, the second's indicator says all.
fn targets(target: Target, rows: &[u32]) -> Result<(Vec<Vec<f64>>, Unit)> {
    match target {
        Target::Numbers(values) => {
            let y = DesignColumn::dense(rows.iter().map(|&row| values[row as usize]).collect());
            Ok((vec![y.to_vec(rows.len())], Unit { offset: y.offset, scale: y.scale }))
        }
        Target::Classes(codes, count) => {
            reserve::<f64>(rows.len() as u128 * count as u128, "the indicators of the classes")?;
            let indicator = |class: u32| {
                rows.iter().map(|&row| f64::from(codes[row as usize] == class)).collect()
            };
            let indicators = (u32::from(count == 2)..count as u32).map(indicator).collect();
            Ok((indicators, Unit { offset: 0.0, scale: 1.0 }))
        }
    }
}
