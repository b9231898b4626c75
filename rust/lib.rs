//! Preference and Rule Learning: readable rules from a two-player zero-sum game.
//!
//! This crate is the core of the Python package `prl_rs`; its Rust interface is not stable.

pub mod error;
pub mod kernels;
pub mod matrix;
pub mod parallel;
pub mod rng;
pub mod solver;
pub mod watch;
