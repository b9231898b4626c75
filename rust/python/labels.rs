//! What is known about each row, as Python sends it.

use pyo3::prelude::*;

use super::arrays::{Codes, Floats};
use super::plain::Plain;
use crate::data::{Answers, Labels, Preference, Spell, WeightKind};

/// [`Labels`] describes the fields.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct LabelsArg<'py> {
    answers: AnswersArg<'py>,
    weights: Floats<'py>,
    n_labels: usize,
    sample_weights: Floats<'py>,
    weight_kind: Plain<WeightKind>,
    groups: Option<Codes<'py>>,
    offsets: Option<Floats<'py>>,
    tabulated_events: Option<f64>,
}

#[derive(FromPyObject)]
enum AnswersArg<'py> {
    Classes(Codes<'py>),
    Numbers(Floats<'py>),
    Preferences(#[pyo3(from_py_with = preferences)] Vec<Preference>),
    Levels {
        #[pyo3(item)]
        levels: Codes<'py>,
        #[pyo3(item)]
        n_levels: usize,
    },
    Spells {
        #[pyo3(item, from_py_with = spells)]
        spells: Vec<Spell>,
    },
}

/// From four arrays with one entry a row.
fn spells(arrays: &Bound<PyAny>) -> PyResult<Vec<Spell>> {
    let (firsts, ends, events, counts): (Codes, Codes, Codes, Floats) = arrays.extract()?;
    let times = firsts.as_slice()?.iter().zip(ends.as_slice()?);
    let rows = times.zip(events.as_slice()?).zip(counts.as_slice()?);
    Ok(rows
        .map(|(((&first, &end), &event), &count)| Spell { first, end, has_event: event > 0, count })
        .collect())
}

/// From four arrays with one entry a preference.
fn preferences(arrays: &Bound<PyAny>) -> PyResult<Vec<Preference>> {
    let (rows, better, worse, masses): (Codes, Codes, Codes, Floats) = arrays.extract()?;
    let pairs = better.as_slice()?.iter().zip(worse.as_slice()?);
    let entries = rows.as_slice()?.iter().zip(pairs).zip(masses.as_slice()?);
    Ok(entries
        .map(|((&row, (&better, &worse)), &mass)| Preference { row, better, worse, mass })
        .collect())
}

impl LabelsArg<'_> {
    pub fn borrow(&self) -> PyResult<Labels<'_>> {
        let answers = match &self.answers {
            AnswersArg::Classes(classes) => Answers::Classes(classes.as_slice()?),
            AnswersArg::Preferences(preferences) => Answers::Preferences(preferences),
            AnswersArg::Numbers(values) => Answers::Numbers(values.as_slice()?),
            AnswersArg::Levels { levels, n_levels } => {
                Answers::Levels(levels.as_slice()?, *n_levels)
            }
            AnswersArg::Spells { spells } => Answers::Spells(spells),
        };
        Ok(Labels {
            answers,
            weights: self.weights.as_slice()?,
            n_labels: self.n_labels,
            sample_weights: self.sample_weights.as_slice()?,
            weight_kind: self.weight_kind.0,
            groups: self.groups.as_ref().map(|groups| groups.as_slice()).transpose()?,
            offsets: self.offsets.as_ref().map(|offsets| offsets.as_slice()).transpose()?,
            tabulated_events: self.tabulated_events,
        })
    }
}
