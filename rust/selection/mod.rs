//! Feature selection as a game (Rathi and Forsyth, 2023): one player picks `k` features, and the
//! other the rows on which a linear fit does worst.
//!
//! A feature here is what gets selected: one or more of the caller's columns. Its columns in the
//! design are numbers, and indicators of categories and of gaps.

mod bends;
mod cholesky;
mod coding;
mod design;
mod fit;
mod gram;
mod lasso;
mod play;
mod responder;
mod response;
mod rows;
mod search;
mod select;
pub mod subsets;
mod tableau;
mod trim;
mod validation;

pub use design::Design;
pub use fit::r_squared;
pub use responder::Shrinkage;
pub use rows::{Observations, Rows, Target};
pub use select::{Selection, Settings, select};
