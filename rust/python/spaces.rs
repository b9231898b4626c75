//! Feature spaces as Python sends them.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use super::arrays::Floats;
use super::features::Computed;
use super::job::Job;
use super::plain::Plain;
use crate::search::{Space, Tree};

#[derive(FromPyObject)]
pub enum SpaceArg<'py> {
    #[pyo3(from_item_all)]
    Paths {
        trees: Vec<TreeArg<'py>>,
    },
    /// A function from a seed to a feature.
    #[pyo3(from_item_all)]
    External {
        draw: Py<PyAny>,
    },
    BuiltIn(Plain<Space>),
}

impl SpaceArg<'_> {
    pub fn build(self, job: &Job) -> Space {
        match self {
            Self::BuiltIn(Plain(space)) => space,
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
