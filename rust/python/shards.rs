//! A fit on rows that lie on other machines: the call to them, and what each answers.

use pyo3::prelude::*;

use super::arrays::TableArg;
use super::features::FeatureRecord;
use super::job::{Job, Raised};
use super::labels::LabelsArg;
use super::model::ModelArg;
use crate::data::Targets;
use crate::fit::Shards;
use crate::glm::Slopes;
use crate::loss::{LossSetting, Scale};
use crate::model::Model;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct ShardsArg {
    n_rows: usize,
    visit: Py<PyAny>,
}

#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct ScaleRecord {
    size: f64,
    deviation: f64,
    robust_deviation: f64,
    error: f64,
}

#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct SlopesRecord {
    loss: f64,
    gradients: Vec<Vec<f64>>,
}

#[derive(IntoPyObject)]
struct TermRecord {
    feature: FeatureRecord,
    weights: Vec<f64>,
}

#[derive(IntoPyObject)]
struct ModelRecord {
    terms: Vec<TermRecord>,
    intercept: Vec<f64>,
}

/// Shards that a Python function visits.
pub struct Visited {
    pub shards: ShardsArg,
    pub raised: Raised,
}

impl Shards for Visited {
    fn n_rows(&self) -> usize {
        self.shards.n_rows
    }

    fn slopes(&self, model: &Model, scale: Scale) -> Option<Slopes> {
        let Scale { size, deviation, robust_deviation, error } = scale;
        let scale = ScaleRecord { size, deviation, robust_deviation, error };
        let answer = self.raised.attempt(|py| {
            let terms = model.rules.iter().map(|rule| TermRecord {
                feature: FeatureRecord::of(py, &rule.feature),
                weights: rule.weights.clone(),
            });
            let model = ModelRecord { terms: terms.collect(), intercept: model.intercept.clone() };
            self.shards.visit.call1(py, (model, scale))?.extract(py)
        });
        answer.ok().map(|SlopesRecord { loss, gradients }| Slopes { loss, gradients })
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct LossArg {
    name: String,
    parameter: f64,
    scale: ScaleRecord,
}

/// The mean loss of a model on one shard, and its gradients.
#[pyfunction]
pub fn slopes<'py>(
    py: Python<'py>,
    table: TableArg<'py>,
    labels: LabelsArg<'py>,
    model: ModelArg,
    loss: LossArg,
    job: Job,
) -> PyResult<SlopesRecord> {
    let (table, labels, model) = (table.borrow()?, labels.borrow()?, model.build());
    let ScaleRecord { size, deviation, robust_deviation, error } = loss.scale;
    let scale = Scale { size, deviation, robust_deviation, error };
    let setting = LossSetting::new(&loss.name, loss.parameter)?.scaled(scale);
    let Slopes { loss, gradients } = job.run(py, |_| {
        labels.check(table.n_rows())?;
        Slopes::of(&model, &table, &*setting.on(Targets::unmerged(labels)?)?, labels.offsets)
    })?;
    Ok(SlopesRecord { loss, gradients })
}
