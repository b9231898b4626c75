//! The smooth margin. With entropy added to the row player's objective, the column player
//! minimises a logistic loss with a price on each column, and the row strategy is the residual.

mod column;
mod descent;
mod fit;
mod folds;
mod loss;
mod multinomial;
mod pairwise;
mod path;
mod prune;

pub use path::{SmoothGame, SmoothSettings};
