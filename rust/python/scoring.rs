//! The bindings that apply a model.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::arrays::TableArg;
use super::features::ModelArg;
use super::job::Job;
use super::labels::LabelsArg;
use super::plain::Plain;
use crate::data::Table;
use crate::model::Model;
use crate::runtime::error::Result;
use crate::statistics::Statistics;

/// Below this many rows times rules, starting threads costs more than the scoring.
const THREADED_CELLS: usize = 200_000;

/// A model that is kept in the core's own form, since converting it costs more than scoring a row.
#[pyclass(frozen)]
pub struct RowScorer(Model);

#[pymethods]
impl RowScorer {
    #[new]
    fn new(model: ModelArg) -> Self {
        Self(model.build())
    }

    /// The scores of one encoded row, which may end after the last column that a rule reads.
    fn scores<'py>(&self, py: Python<'py>, row: Vec<f64>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(self.0.scores_of_row(&row)?.into_pyarray(py))
    }
}

/// The scores of each row; flat, by rows.
#[pyfunction]
pub fn scores<'py>(
    py: Python<'py>,
    table: TableArg<'py>,
    model: ModelArg,
    job: Job,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (table, model) = (table.borrow()?, model.build());
    Ok(evaluate(py, &table, &model, &job, || model.scores(&table))?.into_pyarray(py))
}

/// The value of each feature on each row; flat, by rows.
#[pyfunction]
pub fn feature_values<'py>(
    py: Python<'py>,
    table: TableArg<'py>,
    model: ModelArg,
    job: Job,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (table, model) = (table.borrow()?, model.build());
    Ok(evaluate(py, &table, &model, &job, || model.feature_values(&table))?.into_pyarray(py))
}

/// How each feature is spread over some rows.
#[pyfunction]
pub fn statistics<'py>(
    py: Python<'py>,
    table: TableArg<'py>,
    labels: LabelsArg<'py>,
    model: ModelArg,
    job: Job,
) -> PyResult<Plain<Vec<Statistics>>> {
    let (table, labels, model) = (table.borrow()?, labels.borrow()?, model.build());
    evaluate(py, &table, &model, &job, || Ok(model.statistics(&table, labels))).map(Plain)
}

fn evaluate<T: Send>(
    py: Python,
    table: &Table,
    model: &Model,
    job: &Job,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    let is_small = table.n_rows() * model.rules.len() < THREADED_CELLS;
    if is_small { Ok(py.detach(work)?) } else { job.run(py, |_| work()) }
}
