//! The input: a table of numbers, what is known about its rows, and the merged form that trains.

mod dataset;
mod labels;
mod table;
mod targets;

pub use dataset::Dataset;
pub use labels::{Answers, Labels, Preference};
pub use table::{Dense, Sparse, Table};
pub use targets::Targets;
