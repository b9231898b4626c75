//! What is known about each row, as Python sends them.

use pyo3::prelude::*;

use super::arrays::{Codes, Floats};
use super::record::Tagged;
use crate::data::{Answers, Labels, Preference, WeightKind};

pub struct LabelsArg<'py> {
    answers: AnswersArg<'py>,
    weights: Floats<'py>,
    n_labels: usize,
    sample_weights: Floats<'py>,
    weight_kind: WeightKind,
    groups: Option<Codes<'py>>,
    offsets: Option<Floats<'py>>,
    events: Option<f64>,
}

enum AnswersArg<'py> {
    Classes(Codes<'py>),
    Preferences(Vec<Preference>),
    Numbers(Floats<'py>),
}

/// Arrays with one entry a preference.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct PreferenceArrays<'py> {
    rows: Codes<'py>,
    better: Codes<'py>,
    worse: Codes<'py>,
    masses: Floats<'py>,
}

impl PreferenceArrays<'_> {
    fn to_vec(&self) -> PyResult<Vec<Preference>> {
        let pairs = self.better.as_slice()?.iter().zip(self.worse.as_slice()?);
        let entries = self.rows.as_slice()?.iter().zip(pairs).zip(self.masses.as_slice()?);
        Ok(entries
            .map(|((&row, (&better, &worse)), &mass)| Preference { row, better, worse, mass })
            .collect())
    }
}

impl<'py> FromPyObject<'_, 'py> for LabelsArg<'py> {
    type Error = PyErr;

    fn extract(record: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let record = Tagged::new(record)?;
        let answers = match record.kind() {
            "classes" => AnswersArg::Classes(record.get("codes")?),
            "numbers" => AnswersArg::Numbers(record.get("values")?),
            "preferences" => {
                AnswersArg::Preferences(record.fields::<PreferenceArrays>()?.to_vec()?)
            }
            _ => return Err(record.unknown("labels")),
        };
        let weight_kind = match record.get::<String>("weight_kind")?.as_str() {
            "count" => WeightKind::Count,
            "relative" => WeightKind::Relative,
            _ => WeightKind::Auto,
        };
        Ok(Self {
            answers,
            weights: record.get("weights")?,
            n_labels: record.get("n_labels")?,
            sample_weights: record.get("sample_weights")?,
            weight_kind,
            groups: record.get("groups")?,
            offsets: record.get("offsets")?,
            events: record.get_or("events", None)?,
        })
    }
}

impl LabelsArg<'_> {
    pub fn borrow(&self) -> PyResult<Labels<'_>> {
        let answers = match &self.answers {
            AnswersArg::Classes(classes) => Answers::Classes(classes.as_slice()?),
            AnswersArg::Preferences(preferences) => Answers::Preferences(preferences),
            AnswersArg::Numbers(values) => Answers::Numbers(values.as_slice()?),
        };
        Ok(Labels {
            answers,
            weights: self.weights.as_slice()?,
            n_labels: self.n_labels,
            sample_weights: self.sample_weights.as_slice()?,
            weight_kind: self.weight_kind,
            groups: self.groups.as_ref().map(|groups| groups.as_slice()).transpose()?,
            offsets: self.offsets.as_ref().map(|offsets| offsets.as_slice()).transpose()?,
            tabulated_events: self.events,
        })
    }
}
