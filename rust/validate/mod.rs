//! Validation: folds of the cases, and the loss on those that are held out.

mod folds;
mod held_out;

pub use folds::{Fold, Split, Splitting, dealt, given};
pub use held_out::{HeldOut, Validation};
