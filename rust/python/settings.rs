//! The settings of a fit as Python sends them. Their values are checked there.

use std::collections::HashMap;
use std::sync::Arc;

use pyo3::prelude::*;

use super::arrays::Codes;
use super::features::FeatureArg;
use super::job::Job;
use super::record::Tagged;
use super::shards::{ShardsArg, Visited};
use super::solvers::SolverArg;
use super::spaces::SpaceArg;
use crate::feature::{Constraints, Interactions};
use crate::fit::{Refit, SmoothSettings, Tuning};
use crate::game::Search;
use crate::learn::{Margin, Settings};
use crate::loss::LossSetting;
use crate::validate::{Split, Splitting};

struct SplittingArg(Splitting);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct SplitArg<'py> {
    training: Codes<'py>,
    held_out: Codes<'py>,
}

impl<'py> FromPyObject<'_, 'py> for SplittingArg {
    type Error = PyErr;

    fn extract(record: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let record = Tagged::new(record)?;
        let split = |SplitArg { training, held_out }| Split {
            training: training.as_array().to_vec(),
            held_out: held_out.as_array().to_vec(),
        };
        Ok(Self(match record.kind() {
            "folds" => Splitting::Folds(record.get("count")?),
            "given" => Splitting::Given(
                record.get::<Vec<SplitArg>>("splits")?.into_iter().map(split).collect(),
            ),
            _ => return Err(record.unknown("splitting")),
        }))
    }
}

struct InteractionsArg(Interactions);

impl<'py> FromPyObject<'_, 'py> for InteractionsArg {
    type Error = PyErr;

    fn extract(record: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let record = Tagged::new(record)?;
        Ok(Self(match record.kind() {
            "any" => Interactions::Any,
            "at_most" => Interactions::AtMost(record.get("count")?),
            "within" => Interactions::Within(record.get("sets")?),
            _ => return Err(record.unknown("interactions")),
        }))
    }
}

/// Only the benchmark of the tuning values sends changes to them.
fn tuning(record: &Tagged) -> PyResult<Tuning> {
    let mut tuning = Tuning::DEFAULT;
    for (name, value) in record.get_or("tuning", HashMap::<String, f64>::new())? {
        tuning.set(&name, value)?;
    }
    Ok(tuning)
}

enum MarginArg {
    Smooth(Box<SmoothSettings>),
    Matrix { solver: SolverArg, nu: Option<f64> },
}

impl<'py> FromPyObject<'_, 'py> for MarginArg {
    type Error = PyErr;

    fn extract(record: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let record = Tagged::new(record)?;
        Ok(match record.kind() {
            "smooth" => Self::Smooth(Box::new(SmoothSettings {
                loss: LossSetting::new(
                    &record.get::<String>("loss")?,
                    record.get("loss_parameter")?,
                )?,
                splitting: record.get::<SplittingArg>("splitting")?.0,
                alpha: record.get("alpha")?,
                max_rules: record.get("max_rules")?,
                required: (record.get_or("required", Vec::new())?.into_iter())
                    .map(|FeatureArg(feature)| feature)
                    .collect(),
                refit: (record.get_or::<Option<RefitArg>>("refit", None)?)
                    .map(|RefitArg { n_chosen, shrinkage }| Refit { n_chosen, shrinkage }),
                max_points: record.get_or("max_points", None)?,
                shards: None,
                tuning: tuning(&record)?,
            })),
            "soft" => Self::Matrix { solver: record.get("solver")?, nu: Some(record.get("nu")?) },
            "hard" => Self::Matrix { solver: record.get("solver")?, nu: None },
            _ => return Err(record.unknown("margin")),
        })
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct SettingsArg {
    margin: MarginArg,
    guided: bool,
    budget: usize,
    dynamic_budget: bool,
    bias: bool,
    directions: Vec<i8>,
    interactions: InteractionsArg,
    owners: Vec<usize>,
    max_epochs: usize,
    tol: f64,
    seed: u64,
    shards: Option<ShardsArg>,
}

impl SettingsArg {
    pub fn build(self, spaces: Vec<SpaceArg>, job: &Job) -> Settings {
        let search = if self.guided { Search::Guided } else { Search::Random };
        let margin = match self.margin {
            MarginArg::Smooth(mut settings) => {
                if let Some(shards) = self.shards {
                    settings.shards =
                        Some(Arc::new(Visited { shards, raised: job.raised.clone() }));
                }
                Margin::Smooth(settings)
            }
            MarginArg::Matrix { solver, nu } => Margin::Matrix { solver: solver.build(job), nu },
        };
        Settings {
            spaces: spaces.into_iter().map(|space| space.build(search, job)).collect(),
            margin,
            search,
            budget: self.budget,
            dynamic_budget: self.dynamic_budget,
            bias: self.bias,
            constraints: Constraints {
                directions: self.directions,
                interactions: self.interactions.0,
                owners: self.owners,
            },
            max_epochs: self.max_epochs,
            tol: self.tol,
            seed: self.seed,
        }
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct RefitArg {
    n_chosen: usize,
    shrinkage: Option<f64>,
}
