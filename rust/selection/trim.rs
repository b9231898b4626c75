//! Finds gross outliers by least trimmed squares, with the features chosen along the way.
//!
//! An adversary would chase outliers, so they are set aside before the game. Each group is trimmed
//! on its own scale; otherwise a minority with larger errors would pass for outliers.

use super::response::{Responder, Response};
use crate::kernels::dense;
use crate::solver::capped;

/// The share of each group's weight that is always kept.
const KEPT: f64 = 0.75;
const MAX_STEPS: usize = 10;
/// Turns the median absolute residual into a standard deviation.
const MAD_TO_SIGMA: f64 = 1.4826;

pub struct Trimmer<'a> {
    pub responder: Responder<'a>,
    pub mass: &'a [f64],
    pub groups: &'a [Vec<usize>],
}

impl Trimmer<'_> {
    /// Which rows lie within `cutoff` deviations of a robust fit, and the features of that fit.
    /// `None` where outliers cannot be told from the rest.
    pub fn inliers(mut self, cutoff: f64) -> Option<(Vec<bool>, Vec<usize>)> {
        let Responder { design, blocks, k } = self.responder;
        // With few rows for each coefficient, any three quarters can be fitted well.
        let kept = KEPT * design.n_rows as f64 / blocks.len() as f64;
        let coefficients = (kept / 3.0) as usize;
        if coefficients < 2 {
            return None;
        }
        // The best of p idle columns fits 2 ln p rows' worth of noise. Too many such picks shrink
        // the residuals, and sound rows then pass for outliers.
        let affordable = (kept / (2.0 * (design.n_features as f64).ln())) as usize;
        self.responder.k = k.min(coefficients - 1).min(affordable.max(1));
        let mut y = vec![0.0; design.n_rows];
        design.columns[design.n_features].add_to(&mut y, 1.0);
        let centres = self.medians(&y);
        let distances: Vec<f64> =
            y.iter().zip(centres).map(|(y, centre)| (y - centre).powi(2)).collect();
        // Where half of the target is one value, a constant fits exactly and the rest are not errors.
        let spreads = self.medians(&distances);
        if spreads.iter().all(|&spread| spread == 0.0) {
            return None;
        }
        let plain = self.responder.respond(self.mass, &[]);
        let (from_median, from_plain) =
            (self.concentrate(&distances, &[]), self.concentrate(&plain.losses, &plain.chosen));
        let mut best = if from_median.0 <= from_plain.0 { from_median.1 } else { from_plain.1 };

        let mut inliers = Vec::new();
        for _ in 0..MAX_STEPS {
            let (typical, core) = (self.medians(&best.losses), self.lowest(&best.losses, KEPT));
            let within = |row: usize| {
                // An exact fit leaves only rounding, which is no scale to judge by.
                let limit =
                    (cutoff * MAD_TO_SIGMA).powi(2) * typical[row].max(1e-14 * spreads[row]);
                best.losses[row] <= limit || core[row] > 0.0 || spreads[row] == 0.0
            };
            let admitted: Vec<bool> = (0..y.len()).map(within).collect();
            if admitted == inliers {
                break;
            }
            inliers = admitted;
            let weights: Vec<f64> = self
                .mass
                .iter()
                .zip(&inliers)
                .map(|(mass, &kept)| mass * f64::from(kept))
                .collect();
            best = self.responder.respond(&weights, &best.chosen);
        }
        Some((inliers, best.chosen))
    }

    /// Refits on the best-fitted rows until that stops helping. Returns their loss, and the fit.
    fn concentrate(&self, losses: &[f64], start: &[usize]) -> (f64, Response) {
        let step = |losses: &[f64], start: &[usize]| {
            let response = self.responder.respond(&self.lowest(losses, KEPT), start);
            (dense::dot(&response.losses, &self.lowest(&response.losses, KEPT)), response)
        };
        let mut best = step(losses, start);
        for _ in 1..MAX_STEPS {
            let before = best.0;
            best = step(&best.1.losses, &best.1.chosen);
            if best.0 >= 0.99 * before {
                break;
            }
        }
        best
    }

    /// The weights of the lowest `values` that make up `share` of each group.
    fn lowest(&self, values: &[f64], share: f64) -> Vec<f64> {
        let mut weights = vec![0.0; values.len()];
        for rows in self.groups {
            let total = share * rows.iter().map(|&row| self.mass[row]).sum::<f64>();
            let (costs, caps): (Vec<f64>, Vec<f64>) =
                rows.iter().map(|&row| (values[row], self.mass[row] / total)).unzip();
            // A crumb that rounding leaves over must not count as a kept row.
            let filled =
                rows.iter().zip(capped::fill_lowest(&costs, &caps)).filter(|part| part.1 > 1e-12);
            filled.for_each(|(&row, part)| weights[row] = part * total);
        }
        weights
    }

    /// For each row, the weighted median of its group's `values`.
    fn medians(&self, values: &[f64]) -> Vec<f64> {
        let (lower_half, mut medians) = (self.lowest(values, 0.5), vec![0.0; values.len()]);
        for rows in self.groups {
            let lower = rows.iter().filter(|&&row| lower_half[row] > 0.0).map(|&row| values[row]);
            let median = lower.fold(f64::NEG_INFINITY, f64::max);
            rows.iter().for_each(|&row| medians[row] = median);
        }
        medians
    }
}
