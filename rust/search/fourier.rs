//! Random Fourier features (Rahimi and Recht, 2007), whose span approaches a Gaussian kernel's.

use std::f64::consts::TAU;
use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Found, Generator, Query, sampled};
use crate::data::{ColumnKind, Dataset};
use crate::feature::{Constraints, Curve, Feature};
use crate::runtime::error::{Result, ensure};
use crate::runtime::rng::Rng;

/// Waves over the numeric columns that vary and have no monotonic constraint.
pub struct Fourier<'a> {
    data: &'a Dataset,
    /// Each column with the deviation of its frequency.
    columns: Vec<(usize, f64)>,
    width: usize,
}

impl<'a> Fourier<'a> {
    /// Each wave reads up to `width` columns. The kernel is `exp(-gamma · |x - y|²)`; without
    /// `gamma` the columns are standardised and it is 1 over their number.
    pub fn new(
        data: &'a Dataset,
        gamma: Option<f64>,
        width: usize,
        constraints: &Constraints,
    ) -> Result<Self> {
        let masses = data.targets.row_masses();
        let usable =
            |&j: &usize| data.columns[j] == ColumnKind::Number && constraints.direction(j) == 0;
        let mut columns: Vec<(usize, f64)> = (0..data.table.n_columns())
            .filter(usable)
            .map(|j| (j, deviation(&data.column(j), &masses)))
            .filter(|column| column.1 > 1e-300)
            .collect();
        ensure!(
            !columns.is_empty(),
            "RandomFourier needs a numeric column that varies and is not constrained"
        );
        let width = width.min(columns.len());
        for (_, spread) in &mut columns {
            *spread =
                gamma.map_or((2.0 / width as f64).sqrt() / *spread, |gamma| (2.0 * gamma).sqrt());
        }
        Ok(Self { data, columns, width })
    }

    fn draw_terms(&self, rng: &mut Rng) -> Vec<(usize, f64)> {
        let mut terms: Vec<(usize, f64)> = self.columns.sample(rng, self.width).copied().collect();
        terms.sort_unstable_by_key(|term| term.0);
        for (_, frequency) in &mut terms {
            let radius = (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt();
            *frequency = printable(*frequency * radius * (TAU * rng.random::<f64>()).cos());
        }
        terms
    }
}

impl Generator for Fourier<'_> {
    fn draw(&self, rng: &mut Rng) -> Option<Feature> {
        Some(wave(self.draw_terms(rng), TAU * rng.random::<f64>()))
    }

    /// Frequencies are drawn; the phase that gains most follows from them.
    fn search(&self, query: &Query, rng: &mut Rng) -> Found {
        sampled::search(self.data, query, || {
            let terms = self.draw_terms(rng);
            let angles = Curve::angles(&terms, &self.data.table, self.data.table.rows());
            let (mut sine, mut cosine) = (0.0, 0.0);
            for (angle, &gradient) in angles.iter().zip(query.gradients) {
                if angle.is_finite() && gradient != 0.0 {
                    let (own_sine, own_cosine) = angle.sin_cos();
                    sine += gradient * own_sine;
                    cosine += gradient * own_cosine;
                }
            }
            Some(wave(terms, f64::atan2(-sine, cosine)))
        })
    }
}

fn wave(terms: Vec<(usize, f64)>, phase: f64) -> Feature {
    let curve = Curve::Wave { terms, phase: printable(phase) };
    Feature { curve: Some(Arc::new(curve)), ..Feature::default() }
}

/// Three digits, so that the printed wave is the one in use.
fn printable(x: f64) -> f64 {
    format!("{x:.2e}").parse().unwrap_or(x)
}

/// Of the values that are neither missing nor special.
fn deviation(values: &[f64], masses: &[f64]) -> f64 {
    let present = || values.iter().zip(masses).filter(|(x, _)| x.is_finite());
    let total: f64 = present().map(|cell| cell.1).sum();
    let peak = present().fold(0.0, |peak, cell| cell.0.abs().max(peak));
    let mean: f64 = present().map(|(x, mass)| x / peak * (mass / total)).sum();
    let variance: f64 = present().map(|(x, mass)| (x / peak - mean).powi(2) * (mass / total)).sum();
    if variance > 1e-28 { variance.sqrt() * peak } else { 0.0 }
}
