//! The paper's matrix game under the hard and soft margins, and the training loop of every fit.

mod context;
mod margin;
mod payoffs;
mod train;
mod working_set;

pub use context::{Context, Search};
pub use margin::MarginGame;
pub use train::{Game, Status, train};
