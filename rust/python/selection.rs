//! The bindings of `GameSelector`. Sizes and settings are checked in Python.

use std::mem::take;

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::arrays::{Codes, Floats, TableArg};
use super::job::Job;
use super::plain::Plain;
use crate::selection::{self, Observations, Selection, Settings, Target};

#[derive(FromPyObject)]
enum TargetArg<'py> {
    #[pyo3(from_item_all)]
    Numbers { values: Floats<'py> },
    #[pyo3(from_item_all)]
    Classes { codes: Codes<'py>, n_classes: usize },
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct ObservationsArg<'py> {
    table: TableArg<'py>,
    n_categories: Codes<'py>,
    features: Codes<'py>,
    target: TargetArg<'py>,
    weights: Floats<'py>,
    groups: Codes<'py>,
}

impl ObservationsArg<'_> {
    /// Lends the arrays to `call`.
    pub fn with<T>(&self, call: impl FnOnce(Observations) -> PyResult<T>) -> PyResult<T> {
        let target = match &self.target {
            TargetArg::Numbers { values } => Target::Numbers(values.as_slice()?),
            TargetArg::Classes { codes, n_classes } => {
                Target::Classes(codes.as_slice()?, *n_classes)
            }
        };
        call(Observations {
            table: &self.table.borrow()?,
            n_categories: self.n_categories.as_slice()?,
            features: self.features.as_slice()?,
            target,
            weights: self.weights.as_slice()?,
            groups: self.groups.as_slice()?,
        })
    }
}

/// With what it says of single rows as arrays.
#[derive(IntoPyObject)]
pub struct SelectionRecord<'py> {
    selection: Plain<Selection>,
    hardness: Bound<'py, PyArray1<f64>>,
    losses: Bound<'py, PyArray1<f64>>,
    inliers: Bound<'py, PyArray1<bool>>,
}

/// Selects features for a linear fit.
#[pyfunction]
pub fn select<'py>(
    py: Python<'py>,
    observations: ObservationsArg<'py>,
    settings: Plain<Settings>,
    job: Job,
) -> PyResult<SelectionRecord<'py>> {
    let mut found =
        observations.with(|data| job.run(py, |_| selection::select(data, settings.0)))?;
    Ok(SelectionRecord {
        hardness: take(&mut found.hardness).into_pyarray(py),
        losses: take(&mut found.losses).into_pyarray(py),
        inliers: take(&mut found.inliers).into_pyarray(py),
        selection: Plain(found),
    })
}

/// `min(cap, c · exp(logit))`, with `c` such that the sum is 1.
#[pyfunction]
pub fn project_entropy<'py>(
    py: Python<'py>,
    logits: Floats,
    caps: Floats,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let shares = crate::solver::capped::project_entropy(logits.as_slice()?, caps.as_slice()?);
    Ok(shares.into_pyarray(py))
}
