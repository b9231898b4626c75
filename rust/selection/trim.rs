//! Finds gross outliers by least trimmed squares, with the features chosen along the way.
//!
//! An adversary would chase outliers, so they are set aside before the game. Each group is trimmed
//! on its own scale; otherwise a minority with larger errors would pass for outliers.

use super::bends;
use super::design::normalised;
use super::fit::{Fit, Fitter};
use super::responder::Responder;
use crate::kernels::dense;
use crate::runtime::parallel;
use crate::solver::capped;

/// The share of each group's weight that is always kept.
const KEPT: f64 = 0.75;
const MAX_STEPS: usize = 10;
/// Turns the median absolute residual into a standard deviation.
const MAD_TO_SIGMA: f64 = 1.4826;
/// A column that accounts for fewer rows than this may do so by chance.
const MIN_EXPLAINED_ROWS: usize = 3;
/// The kept rows refute a slope that is three of their standard errors from 0.
const REFUTING_CHI_SQUARE: f64 = 9.0;
/// Rows at an end of a column have at least so many times the others' mean square from their centre.
const FAR_OUT: f64 = 1.5;

pub struct Trimmer<'a> {
    pub responder: Responder<'a>,
    pub mass: &'a [f64],
    pub groups: &'a [Vec<usize>],
}

impl Trimmer<'_> {
    /// Which rows lie within `cutoff` deviations of a robust fit, and the features of that fit.
    /// `None` where outliers cannot be told from the rest.
    pub fn inliers(mut self, cutoff: f64) -> Option<(Vec<bool>, Vec<usize>)> {
        let Fitter { design, blocks, .. } = self.responder.fitter;
        // With few rows for each coefficient, any three quarters can be fitted well.
        let kept = KEPT * design.n_rows as f64 / blocks.len() as f64;
        let coefficients = (kept / 3.0) as usize;
        if coefficients < 2 {
            return None;
        }
        // The best of p idle columns fits 2 ln p rows' worth of noise. Too many such picks shrink
        // the residuals, and sound rows then pass for outliers.
        let affordable = (kept / (2.0 * (design.features.len() as f64).ln())) as usize;
        let k = self.responder.k.min(coefficients - 1).min(affordable.max(1));
        self.responder.k = k;
        // The columns that a user requires are no evidence of which rows are sound.
        self.responder.n_required = 0;
        let y = &design.targets[0];
        let centres = self.medians(y);
        let distances: Vec<f64> =
            y.iter().zip(centres).map(|(y, centre)| (y - centre).powi(2)).collect();
        // Where half of the target is one value, a constant fits exactly and the rest are not errors.
        let spreads = self.medians(&distances);
        if spreads.iter().all(|&spread| spread == 0.0) {
            return None;
        }
        let plain = self.responder.respond(self.mass, &[]);
        let (from_median, from_plain) =
            (self.concentrate(&distances, &[]), self.concentrate(&plain.losses, &plain.features));
        let mut best = if from_median.0 <= from_plain.0 { from_median.1 } else { from_plain.1 };

        let (mut inliers, mut explained) = (Vec::new(), vec![false; y.len()]);
        for _ in 0..MAX_STEPS {
            let (typical, core) = (self.medians(&best.losses), self.lowest(&best.losses, KEPT));
            // An exact fit leaves only rounding, which is no scale to judge by.
            let variance =
                |row: usize| MAD_TO_SIGMA.powi(2) * typical[row].max(1e-14 * spreads[row]);
            let variances: Vec<f64> = (0..y.len()).map(variance).collect();
            let within = |row: usize| {
                let is_near = best.losses[row] <= cutoff.powi(2) * variances[row];
                is_near || explained[row] || core[row] > 0.0 || spreads[row] == 0.0
            };
            let mut admitted: Vec<bool> = (0..y.len()).map(within).collect();
            let by_a_slope = self.explained_rows(&best, &admitted, &variances, cutoff);
            for row in by_a_slope.into_iter().chain(self.rows_of_bends(&admitted)) {
                (explained[row], admitted[row]) = (true, true);
            }
            if admitted == inliers {
                break;
            }
            inliers = admitted;
            best = self.responder.respond(&self.mass_of(&inliers, true), &best.features);
        }
        Some((inliers, best.features))
    }

    /// The rows that are not `admitted`, but that one column accounts for with a slope which the
    /// others cannot refute. A rare flag with a large effect is constant on the kept rows, so
    /// their fit never tries it. Leverage points differ: the kept rows vary, and speak against them.
    fn explained_rows(
        &self,
        fit: &Fit,
        admitted: &[bool],
        variances: &[f64],
        cutoff: f64,
    ) -> Vec<usize> {
        let Fitter { design, cases, .. } = self.responder.fitter;
        let outside: Vec<usize> = (0..design.n_rows).filter(|&row| !admitted[row]).collect();
        if outside.len() < MIN_EXPLAINED_ROWS {
            return Vec::new();
        }
        let (kept, left_out) = (self.mass_of(admitted, true), self.mass_of(admitted, false));
        let residuals: Vec<f64> =
            design.targets[0].iter().zip(&fit.scores[0]).map(|(y, score)| y - score).collect();
        let weighted: Vec<f64> = residuals.iter().zip(&left_out).map(|(r, w)| r * w).collect();
        let (mean_residual, noise) = (weighted.iter().sum::<f64>(), dense::dot(variances, &kept));

        let by_column = parallel::map(design.columns.len(), |j| {
            let column = design.columns[j];
            let centre = column.dot(&kept);
            let square = column.variance(&left_out) + (column.dot(&left_out) - centre).powi(2);
            let slope = (column.dot(&weighted) - centre * mean_residual) / square;
            let is_tenable =
                cases * slope.powi(2) * column.variance(&kept) <= REFUTING_CHI_SQUARE * noise;
            let saved = slope.powi(2) * square * outside.len() as f64;
            if !(is_tenable && saved > cutoff.powi(2) * noise) {
                return Vec::new();
            }
            let values = column.to_vec(design.n_rows);
            let is_explained = |&row: &usize| {
                let left = residuals[row] - slope * (values[row] - centre);
                let has_halved = left.abs() <= residuals[row].abs() / 2.0;
                has_halved && left.powi(2) <= cutoff.powi(2) * variances[row]
            };
            outside.iter().copied().filter(is_explained).collect()
        });
        by_column.into_iter().filter(|rows| rows.len() >= MIN_EXPLAINED_ROWS).flatten().collect()
    }

    /// The rows that are not `admitted`, but that fill one end of a column, where its effect bends.
    fn rows_of_bends(&self, admitted: &[bool]) -> Vec<usize> {
        let design = self.responder.fitter.design;
        if admitted.iter().filter(|&&is_kept| !is_kept).count() < MIN_EXPLAINED_ROWS {
            return Vec::new();
        }
        let (kept, left_out) = (self.mass_of(admitted, true), self.mass_of(admitted, false));
        let by_column = parallel::map(design.columns.len(), |j| {
            let column = design.columns[j];
            let (variance, shift) =
                (column.variance(&kept), column.dot(&left_out) - column.dot(&kept));
            if variance == 0.0 || column.variance(&left_out) + shift * shift < FAR_OUT * variance {
                return Vec::new();
            }
            let values = column.to_vec(design.n_rows);
            bends::ends(&values, admitted, variance.sqrt(), design.columns.len())
        });
        let ends: Vec<bends::End> = by_column.into_iter().flatten().collect();
        bends::rows(&ends, design.n_rows)
    }

    /// The mass of the rows whose flag is `wanted`, scaled to sum to 1.
    fn mass_of(&self, flags: &[bool], wanted: bool) -> Vec<f64> {
        let own = |(mass, &flag): (&f64, &bool)| if flag == wanted { *mass } else { 0.0 };
        normalised(self.mass.iter().zip(flags).map(own).collect())
    }

    /// Refits on the best-fitted rows until that stops helping. Returns their loss, and the fit.
    fn concentrate(&self, losses: &[f64], start: &[usize]) -> (f64, Fit) {
        let step = |losses: &[f64], start: &[usize]| {
            let response = self.responder.respond(&self.lowest(losses, KEPT), start);
            (dense::dot(&response.losses, &self.lowest(&response.losses, KEPT)), response)
        };
        let mut best = step(losses, start);
        for _ in 1..MAX_STEPS {
            let before = best.0;
            best = step(&best.1.losses, &best.1.features);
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
