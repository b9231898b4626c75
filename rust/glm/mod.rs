//! A generalised linear model with an elastic-net penalty: losses, Newton steps and pruning.
//!
//! It is given its features, and knows no generator, fold or path of prices. Throughout, a
//! gradient is that of the gain, which is minus the loss: a weight improves by moving along it.

mod descent;
mod gram;
pub mod loss;
mod model;
mod own_part;
mod penalty;
mod points;
mod predictor;
mod prune;
mod rows;
mod shards;
mod sketch;
mod sums;

pub use model::{Glm, Newton, Term};
pub use own_part::OwnPart;
pub use penalty::{Penalty, Price};
pub use predictor::Predictor;
pub use prune::Limits;
pub use rows::RowSums;
pub use shards::{ShardSums, Slopes, Visit};
pub use sketch::Sketch;
pub use sums::{Gradients, Gram, Moments, Quadratic, Sums};
