//! Preference and Rule Learning: readable rules from a two-player zero-sum game.
//!
//! This crate is the core of the Python package `prl_rs`; its Rust interface is not stable.

pub mod bitset;
pub mod cancel;
pub mod data;
pub mod error;
pub mod feature;
pub mod game;
pub mod generator;
pub mod kernels;
pub mod learn;
pub mod matrix;
pub mod model;
pub mod parallel;
#[cfg(feature = "python")]
mod python;
pub mod rng;
pub mod selection;
pub mod solver;
pub mod tally;
pub mod train;
pub mod watch;
