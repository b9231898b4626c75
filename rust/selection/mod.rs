//! Feature selection as a game (Rathi and Forsyth, 2023): one player picks `k` columns, and the
//! other the rows on which a least-squares fit does worst.

mod design;
mod play;
mod response;
mod rows;
mod select;
pub mod subsets;
mod tableau;
mod trim;

pub use design::Design;
pub use response::r_squared;
pub use rows::{Observations, Rows, Target};
pub use select::{Selection, Settings, select};
