//! Feature spaces as Python sends them.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use super::arrays::Floats;
use super::features::Computed;
use super::job::Job;
use super::record::Tagged;
use crate::game::Search;
use crate::search::{Relations, Space, Tree};

pub enum SpaceArg<'py> {
    Rules { degree: usize, relations: Option<Vec<String>> },
    Ramps { degree: usize },
    Polynomial { degree: usize },
    Fourier { gamma: Option<f64>, n_columns: usize },
    Paths { trees: Vec<TreeArg<'py>> },
    External { draw: Py<PyAny> },
}

impl<'py> FromPyObject<'_, 'py> for SpaceArg<'py> {
    type Error = PyErr;

    fn extract(record: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let record = Tagged::new(record)?;
        Ok(match record.kind() {
            "rules" => {
                Self::Rules { degree: record.get("degree")?, relations: record.get("relations")? }
            }
            "ramps" => Self::Ramps { degree: record.get("degree")? },
            "polynomial" => Self::Polynomial { degree: record.get("degree")? },
            "fourier" => {
                Self::Fourier { gamma: record.get("gamma")?, n_columns: record.get("n_columns")? }
            }
            "paths" => Self::Paths { trees: record.get("trees")? },
            "external" => Self::External { draw: record.get("draw")? },
            _ => return Err(record.unknown("feature space")),
        })
    }
}

impl SpaceArg<'_> {
    pub fn build(self, search: Search, job: &Job) -> Space {
        match self {
            Self::Rules { degree, relations } => {
                Space::Rules { degree, relations: allowed_relations(relations, search) }
            }
            Self::Ramps { degree } => Space::Ramps { degree },
            Self::Polynomial { degree } => Space::Polynomial { degree },
            Self::Fourier { gamma, n_columns } => Space::Fourier { gamma, width: n_columns },
            Self::Paths { trees } => Space::Paths(trees.iter().map(TreeArg::build).collect()),
            Self::External { draw } => {
                let raised = job.raised.clone();
                Space::External(Box::new(move |seed| {
                    let curve = raised.attempt(|py| {
                        let drawn: Computed = draw.bind(py).call1((seed,))?.extract()?;
                        Ok(drawn.into_curve())
                    });
                    curve.ok()
                }))
            }
        }
    }
}

fn allowed_relations(names: Option<Vec<String>>, search: Search) -> Relations {
    let Some(names) = names else {
        // Blind draws use the paper's three relations; a search writes `=` as a range.
        let equal = search == Search::Random;
        return Relations { at_most: true, at_least: true, equal, free: true };
    };
    let has = |sign: &str| names.iter().any(|name| name == sign);
    Relations { at_most: has("<="), at_least: has(">="), equal: has("=="), free: false }
}

/// Arrays with one entry a node.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct TreeArg<'py> {
    left: PyReadonlyArray1<'py, i64>,
    right: PyReadonlyArray1<'py, i64>,
    columns: PyReadonlyArray1<'py, i64>,
    thresholds: Floats<'py>,
    missing_left: PyReadonlyArray1<'py, bool>,
}

impl TreeArg<'_> {
    fn build(&self) -> Tree {
        let (left, right) = (self.left.as_array(), self.right.as_array());
        Tree {
            children: left.iter().copied().zip(right.iter().copied()).collect(),
            columns: self.columns.as_array().to_vec(),
            thresholds: self.thresholds.as_array().to_vec(),
            missing_left: self.missing_left.as_array().to_vec(),
        }
    }
}
