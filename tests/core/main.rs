//! Tests of the core. One binary, because each would be linked separately.

mod fictitious_play;
mod kernels;
mod selection;
mod solvers;
