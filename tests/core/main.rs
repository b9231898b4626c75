//! Tests of the core. One binary, because each would be linked separately.

mod common;
mod data;
mod feature;
mod fictitious_play;
mod fit;
mod glm;
mod matrix;
mod outcomes;
mod points;
mod search;
mod selection;
mod solvers;
mod symmetric;
