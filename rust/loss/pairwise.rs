//! The loss of a ranking: `ln(1 + exp(worse - better))` on the two scores of each preference.

use std::sync::Arc;

use super::{Layout, Loss, MIN_CURVATURE, Outputs, Parameters, Scored, unsuitable};
use crate::data::{Preference, Targets};
use crate::kernels::masked::padded;
use crate::kernels::{dense, math};
use crate::runtime::error::Result;

/// A preference, as one of its two labels sees it.
#[derive(Clone, Copy)]
struct Contest {
    preference: u32,
    row: u32,
    /// Negative where the label loses.
    signed_mass: f64,
}

/// Its [`Scored`] has one entry a preference: the probability of the opposite order, and the loss.
struct Pairwise {
    preferences: Vec<Preference>,
    preference_masses: Vec<f64>,
    /// The labels before this one score 0. Of two labels, only the second needs an output.
    first_scored: usize,
    by_output: Vec<Vec<Contest>>,
    masses: Vec<f64>,
}

pub fn new(targets: Targets, _: Parameters) -> Result<Arc<dyn Loss>> {
    let masses = targets.row_masses();
    let Targets::Pairs { preferences, n_labels, .. } = targets else {
        return Err(unsuitable("pairwise"));
    };
    Ok(Arc::new(Pairwise::new(preferences, n_labels, masses)))
}

impl Pairwise {
    fn new(preferences: Vec<Preference>, n_labels: usize, masses: Vec<f64>) -> Self {
        let mut by_label = vec![Vec::new(); n_labels];
        for (preference, &Preference { row, better, worse, mass }) in (0..).zip(&preferences) {
            if mass > 0.0 {
                by_label[better as usize].push(Contest { preference, row, signed_mass: mass });
                by_label[worse as usize].push(Contest { preference, row, signed_mass: -mass });
            }
        }
        let first_scored = usize::from(n_labels == 2);
        let by_output = by_label.split_off(first_scored);
        let preference_masses = preferences.iter().map(|preference| preference.mass).collect();
        Self { preferences, preference_masses, first_scored, by_output, masses }
    }

    /// For each row, `floor` times its mass plus `term(signed mass, doubt)` of its preferences.
    fn by_row(
        &self,
        scored: &Scored,
        output: usize,
        floor: f64,
        term: impl Fn(f64, f64) -> f64,
    ) -> Vec<f32> {
        let mut sums: Vec<f64> = self.masses.iter().map(|mass| floor * mass).collect();
        let doubts = &scored.parts[0];
        for &Contest { preference, row, signed_mass } in &self.by_output[output] {
            sums[row as usize] += term(signed_mass, doubts[preference as usize]);
        }
        padded(sums.into_iter())
    }
}

impl Loss for Pairwise {
    fn outputs(&self) -> Outputs {
        match self.by_output.len() {
            1 => Outputs::single(0.0, Layout::Lead),
            count => Outputs::per_label(vec![0.0; count], vec![1.0; count]),
        }
    }

    fn masses(&self) -> &[f64] {
        &self.masses
    }

    fn score(&self, scores: Vec<Vec<f64>>) -> Scored {
        let zeros = vec![0.0; self.masses.len() * self.first_scored];
        let by_label: Vec<&Vec<f64>> =
            std::iter::repeat_n(&zeros, self.first_scored).chain(&scores).collect();
        let deficit = |&Preference { row, better, worse, .. }: &Preference| {
            by_label[worse as usize][row as usize] - by_label[better as usize][row as usize]
        };
        let deficits: Vec<f64> = self.preferences.iter().map(deficit).collect();
        let (doubts, losses) = math::logistic(&deficits);
        Scored { scores, parts: vec![doubts], losses, ..Scored::default() }
    }

    fn value(&self, scored: &Scored) -> f64 {
        dense::dot(&self.preference_masses, &scored.losses)
    }

    fn gradients(&self, scored: &Scored, output: usize) -> Vec<f32> {
        self.by_row(scored, output, 0.0, |mass, doubt| mass * doubt)
    }

    fn curvatures(&self, scored: &Scored, output: usize) -> Vec<f32> {
        self.by_row(scored, output, MIN_CURVATURE, |mass, doubt| mass.abs() * doubt * (1.0 - doubt))
    }

    /// The gradients of a row's preferences cancel in part, but their errors do not.
    fn errors(&self, scored: &Scored) -> Vec<f64> {
        let mut errors = vec![0.0; self.masses.len()];
        for (preference, doubt) in self.preferences.iter().zip(&scored.parts[0]) {
            errors[preference.row as usize] += preference.mass * doubt;
        }
        errors
    }

    fn on_cell(&self, scored: &Scored, cell: usize) -> f64 {
        scored.losses[cell]
    }

    fn imitating(&self, scored: &Scored) -> Arc<dyn Loss> {
        let mut both_ways = Vec::new();
        for (&preference, doubt) in self.preferences.iter().zip(&scored.parts[0]) {
            let Preference { row, better, worse, mass } = preference;
            if mass > 0.0 {
                both_ways.push(Preference { mass: mass * (1.0 - doubt), ..preference });
                both_ways.push(Preference {
                    row,
                    better: worse,
                    worse: better,
                    mass: mass * doubt,
                });
            }
        }
        let n_labels = self.first_scored + self.by_output.len();
        Arc::new(Self::new(both_ways, n_labels, self.masses.clone()))
    }
}
