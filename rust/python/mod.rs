//! The module `prl_rs._core`: borrows arrays, releases the interpreter, and maps errors.
//!
//! `_core.pyi` has the types of its functions.

mod arrays;
mod features;
mod job;
mod labels;
mod outcomes;
mod plain;
mod scoring;
mod selection;
mod shards;
mod solvers;
mod spaces;
mod subsets;
mod training;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        outcomes::{baseline, concordance},
        scoring::{RowScorer, feature_values, scores, statistics},
        selection::{project_entropy, select},
        shards::slopes,
        solvers::solve,
        subsets::{double_oracle, draw_subsets, exploitability, play_subsets, subset_payoff},
        training::{allowed_signs, fit, play, quantile, refit},
    };

    /// The cores that this process may use, within its affinity mask and its container's quota.
    #[pyfunction]
    fn available_cores() -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }
}
