//! The bindings that train a model and apply one.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::arrays::TableArg;
use super::features::{FeatureArg, FeatureRecord};
use super::job::{EpochRecord, Job};
use super::labels::LabelsArg;
use super::record::Tagged;
use super::settings::SettingsArg;
use super::spaces::SpaceArg;
use crate::data::ColumnKind;
use crate::learn::{Outcome, learn};
use crate::model::{Model, Rule};
use crate::runtime::error::Result;
use crate::validate::Validation;

/// Below this many rows times rules, starting threads costs more than the scoring.
const THREADED_CELLS: usize = 200_000;

#[derive(IntoPyObject)]
struct RuleRecord {
    feature: FeatureRecord,
    weights: Vec<f64>,
    support: f64,
    precision: f64,
    target_mean: Option<f64>,
    mean: f64,
    deviation: f64,
    span: f64,
}

#[derive(IntoPyObject)]
pub struct FitRecord<'py> {
    rules: Vec<RuleRecord>,
    intercept: Vec<f64>,
    value: f64,
    lower: f64,
    upper: f64,
    history: Vec<EpochRecord>,
    stop_reason: &'static str,
    alpha: Option<f64>,
    shrinkage: Option<f64>,
    point_size: Option<f64>,
    hardness: Bound<'py, PyArray1<f64>>,
    validation: Option<ValidationRecord>,
    unusable_columns: Vec<usize>,
    unlisted_columns: Vec<usize>,
}

#[derive(IntoPyObject)]
struct ValidationRecord {
    loss: f64,
    null_loss: f64,
}

pub struct ColumnArg(ColumnKind);

impl<'py> FromPyObject<'_, 'py> for ColumnArg {
    type Error = PyErr;

    fn extract(record: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let record = Tagged::new(record)?;
        Ok(Self(match record.kind() {
            "number" => ColumnKind::Number,
            "ordinal" => ColumnKind::Ordinal,
            "categories" => ColumnKind::Categories(record.get("count")?),
            _ => return Err(record.unknown("column")),
        }))
    }
}

/// Trains a model.
#[pyfunction]
pub fn fit<'py>(
    py: Python<'py>,
    table: TableArg<'py>,
    columns: Vec<ColumnArg>,
    labels: LabelsArg<'py>,
    spaces: Vec<SpaceArg<'py>>,
    settings: SettingsArg,
    job: Job,
) -> PyResult<FitRecord<'py>> {
    let table = table.borrow()?;
    let labels = labels.borrow()?;
    let settings = settings.build(spaces, &job);
    let columns: Vec<ColumnKind> = columns.into_iter().map(|ColumnArg(kind)| kind).collect();
    let (Outcome { learned, unusable_columns }, tallies) = job.run(py, |watch| {
        let outcome = learn(&table, &columns, labels, &settings, watch)?;
        let tallies = outcome.learned.model.tallies(&table, labels);
        Ok((outcome, tallies))
    })?;
    let rules = learned.model.rules.into_iter().zip(tallies);
    let rules = rules.map(|(Rule { feature, weights }, tally)| RuleRecord {
        feature: FeatureRecord::of(py, &feature),
        weights,
        support: tally.support,
        precision: tally.precision,
        target_mean: tally.target_mean,
        mean: tally.mean,
        deviation: tally.deviation,
        span: tally.span,
    });
    Ok(FitRecord {
        rules: rules.collect(),
        intercept: learned.model.intercept,
        value: learned.status.value,
        lower: learned.status.lower,
        upper: learned.status.upper,
        history: learned.history.iter().map(EpochRecord::of).collect(),
        stop_reason: learned.stop.name(),
        alpha: learned.alpha,
        shrinkage: learned.shrinkage,
        point_size: learned.point_size,
        hardness: learned.hardness.into_pyarray(py),
        validation: learned
            .validation
            .map(|Validation { loss, null_loss }| ValidationRecord { loss, null_loss }),
        unusable_columns,
        unlisted_columns: learned.unlisted_columns,
    })
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct TermArg {
    feature: FeatureArg,
    weights: Vec<f64>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct ModelArg {
    terms: Vec<TermArg>,
    intercept: Vec<f64>,
}

impl ModelArg {
    pub fn build(self) -> Model {
        let rules = self.terms.into_iter().map(|TermArg { feature, weights }| {
            let FeatureArg(feature) = feature;
            Rule { feature, weights }
        });
        Model { rules: rules.collect(), intercept: self.intercept }
    }
}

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
    evaluate(py, table.n_rows() * model.rules.len(), &job, || model.scores(&table))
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
    evaluate(py, table.n_rows() * model.rules.len(), &job, || model.feature_values(&table))
}

fn evaluate<'py>(
    py: Python<'py>,
    n_cells: usize,
    job: &Job,
    work: impl FnOnce() -> Result<Vec<f64>> + Send,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let values = if n_cells < THREADED_CELLS { py.detach(work)? } else { job.run(py, |_| work())? };
    Ok(values.into_pyarray(py))
}
