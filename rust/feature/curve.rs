//! Real-valued features that are not monomials.

use std::any::Any;
use std::ops::Range;

use crate::data::Table;
use crate::kernels::dense;

/// A function of a row. Where it is not a number, it counts as 0.
#[derive(Debug)]
pub enum Curve {
    /// `cos(Σ frequency · column + phase)`.
    Wave {
        /// Columns with their frequencies.
        terms: Vec<(usize, f64)>,
        /// In radians.
        phase: f64,
    },
    /// Computed by the caller.
    Given {
        /// One for each row of the caller's table.
        values: Vec<f64>,
        /// How the caller knows the feature.
        handle: Box<dyn Any + Send + Sync>,
    },
}

impl PartialEq for Curve {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Wave { terms, phase }, Self::Wave { terms: t, phase: p }) => {
                (terms, phase) == (t, p)
            }
            (Self::Given { values, .. }, Self::Given { values: v, .. }) => values == v,
            _ => false,
        }
    }
}

impl Curve {
    /// The columns that it is known to read.
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        let terms = if let Self::Wave { terms, .. } = self { &terms[..] } else { &[] };
        terms.iter().map(|term| term.0)
    }

    /// Its value on each of `rows`.
    pub fn values(&self, table: &Table, rows: Range<usize>) -> Vec<f64> {
        match self {
            Self::Wave { terms, phase } => Self::angles(terms, table, rows)
                .into_iter()
                .map(|angle| (angle + phase).cos())
                .collect(),
            Self::Given { values, .. } => rows.map(|row| values[table.origin(row)]).collect(),
        }
    }

    /// `Σ frequency · column`, added in the order of `terms`.
    pub fn angles(terms: &[(usize, f64)], table: &Table, rows: Range<usize>) -> Vec<f64> {
        let mut angles = vec![0.0; rows.len()];
        for &(column, frequency) in terms {
            dense::add_scaled(&mut angles, frequency, &table.read(column, rows.clone()));
        }
        angles
    }
}
