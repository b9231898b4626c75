//! Preference and Rule Learning: readable rules from a two-player zero-sum game.
//!
//! This crate is the core of the Python package `prl_rs`; its Rust interface is not stable.

pub mod concordance;
pub mod data;
pub mod feature;
pub mod fit;
pub mod game;
pub mod glm;
pub mod kernels;
pub mod learn;
pub mod loss;
pub mod matrix;
pub mod model;
#[cfg(feature = "python")]
mod python;
pub mod runtime;
pub mod search;
pub mod selection;
pub mod solver;
pub mod statistics;
pub mod validate;
