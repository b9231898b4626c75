//! What ordered levels and times to an event need besides a fit.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::arrays::Floats;
use super::labels::LabelsArg;
use crate::data::{Answers, Labels, Targets};
use crate::loss::LossSetting;
use crate::runtime::error::{Error, Result, ensure};

/// The parameters that the loss of this name owns, at their best for these scores.
#[pyfunction]
pub fn baseline<'py>(
    py: Python<'py>,
    labels: LabelsArg<'py>,
    loss: &str,
    scores: Floats<'py>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (labels, scores) = (labels.borrow()?, scores.as_slice()?);
    let baseline = py.detach(|| -> Result<Vec<f64>> {
        check(labels, scores)?;
        let loss = LossSetting::new(loss, 0.0)?.on(Targets::unmerged(labels)?)?;
        Ok(loss.score(vec![scores.to_vec()]).baseline)
    })?;
    Ok(baseline.into_pyarray(py))
}

/// Harrell's C of these scores.
#[pyfunction]
pub fn concordance(py: Python, labels: LabelsArg, scores: Floats) -> PyResult<f64> {
    let (labels, scores) = (labels.borrow()?, scores.as_slice()?);
    check(labels, scores)?;
    let Answers::Spells(spells) = labels.answers else {
        return Err(Error::Invalid("concordance needs times to an event".into()).into());
    };
    Ok(py.detach(|| crate::concordance::concordance(spells, labels.weights, scores)))
}

fn check(labels: Labels, scores: &[f64]) -> Result<()> {
    let are_finite = scores.iter().all(|score| score.is_finite());
    ensure!(labels.n_labels == 1 && are_finite, "each row needs one finite score");
    labels.check(scores.len())
}
