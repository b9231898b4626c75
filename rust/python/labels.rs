//! Classes or preferences, as Python sends them.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::data::{Answers, Labels, Preference};

type Codes<'py> = PyReadonlyArray1<'py, u32>;

/// Each row's class, or the row, the better label, the worse label and the mass of each preference.
#[derive(FromPyObject)]
enum AnswersArg<'py> {
    Classes(Codes<'py>),
    Preferences(#[pyo3(from_py_with = preferences)] Vec<Preference>),
}

fn preferences<'py>(arrays: &Bound<'py, PyAny>) -> PyResult<Vec<Preference>> {
    let (rows, better, worse, masses): (Codes, Codes, Codes, PyReadonlyArray1<'py, f64>) =
        arrays.extract()?;
    let labels = better.as_slice()?.iter().zip(worse.as_slice()?);
    let all = rows.as_slice()?.iter().zip(labels).zip(masses.as_slice()?);
    Ok(all
        .map(|((&row, (&better, &worse)), &mass)| Preference { row, better, worse, mass })
        .collect())
}

/// The answers, the weight of each row, and the number of labels.
#[derive(FromPyObject)]
pub struct LabelsArg<'py>(AnswersArg<'py>, PyReadonlyArray1<'py, f64>, usize);

impl LabelsArg<'_> {
    pub fn borrow(&self) -> PyResult<Labels<'_>> {
        let answers = match &self.0 {
            AnswersArg::Classes(classes) => Answers::Classes(classes.as_slice()?),
            AnswersArg::Preferences(preferences) => Answers::Preferences(preferences),
        };
        Ok(Labels { answers, weights: self.1.as_slice()?, n_labels: self.2 })
    }
}
