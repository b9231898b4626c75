//! The loss of a ranking: `ln(1 + exp(worse - better))` on the two scores of each preference.

use super::column::padded;
use super::loss::{Loss, MIN_CURVATURE, Scored};
use crate::data::Preference;
use crate::kernels::{dense, math};

/// Its [`Scored`] has one entry a preference: the probability of the opposite order, and the loss.
pub struct Pairwise {
    preferences: Vec<Preference>,
    masses: Vec<f64>,
    /// For each label, the place, the row and the mass of each preference that names it. The mass
    /// is negative where the label loses.
    by_label: Vec<Vec<(u32, u32, f64)>>,
    row_mass: Vec<f64>,
}

impl Pairwise {
    pub fn new(preferences: Vec<Preference>, n_labels: usize, row_mass: Vec<f64>) -> Self {
        let mut by_label = vec![Vec::new(); n_labels];
        for (place, p) in (0..).zip(&preferences).filter(|entry| entry.1.mass > 0.0) {
            by_label[p.better as usize].push((place, p.row, p.mass));
            by_label[p.worse as usize].push((place, p.row, -p.mass));
        }
        let masses = preferences.iter().map(|p| p.mass).collect();
        Self { preferences, masses, by_label, row_mass }
    }

    /// For each row, `floor` times its mass plus `term(signed mass, doubt)` of its preferences.
    fn by_row(
        &self,
        scored: &Scored,
        label: usize,
        floor: f64,
        term: impl Fn(f64, f64) -> f64,
    ) -> Vec<f32> {
        let mut sums: Vec<f64> = self.row_mass.iter().map(|mass| floor * mass).collect();
        let doubts = &scored.probabilities[0];
        for &(place, row, mass) in &self.by_label[label] {
            sums[row as usize] += term(mass, doubts[place as usize]);
        }
        padded(sums.into_iter())
    }
}

impl Loss for Pairwise {
    fn mass(&self) -> &[f64] {
        &self.row_mass
    }

    fn baseline(&self) -> Vec<f64> {
        vec![0.0; self.by_label.len()]
    }

    fn label_prices(&self) -> Vec<f64> {
        vec![1.0; self.by_label.len()]
    }

    fn score(&self, scores: Vec<Vec<f64>>) -> Scored {
        let score = |label: u32, row: u32| scores[label as usize][row as usize];
        let deficits: Vec<f64> = self
            .preferences
            .iter()
            .map(|p| score(p.worse, p.row) - score(p.better, p.row))
            .collect();
        let mut doubts: Vec<f64> = deficits.iter().map(|deficit| -deficit.abs()).collect();
        math::exp(&mut doubts);
        let mut losses: Vec<f64> = doubts.iter().map(|small| 1.0 + small).collect();
        for ((doubt, total), &deficit) in doubts.iter_mut().zip(&losses).zip(&deficits) {
            *doubt = if deficit > 0.0 { 1.0 } else { *doubt } / total;
        }
        math::ln(&mut losses);
        losses.iter_mut().zip(deficits).for_each(|(loss, deficit)| *loss += deficit.max(0.0));
        Scored { scores, probabilities: vec![doubts], log_normaliser: losses }
    }

    fn value(&self, scored: &Scored) -> f64 {
        dense::dot(&self.masses, &scored.log_normaliser)
    }

    fn is_sure(&self, scored: &Scored, least: f64) -> bool {
        let mut doubts = self.masses.iter().zip(&scored.probabilities[0]);
        doubts.all(|(&mass, doubt)| mass == 0.0 || 1.0 - doubt >= least)
    }

    fn pull(&self, scored: &Scored, label: usize) -> Vec<f32> {
        self.by_row(scored, label, 0.0, |mass, doubt| mass * doubt)
    }

    fn curvature(&self, scored: &Scored, label: usize) -> Vec<f32> {
        self.by_row(scored, label, MIN_CURVATURE, |mass, doubt| mass.abs() * doubt * (1.0 - doubt))
    }
}
