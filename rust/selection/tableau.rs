//! A weighted least-squares fit on some features, which knows what adding or swapping any other
//! would gain. Each change is a rank-one update, and needs one line of the covariance matrix.

use std::collections::HashMap;

use super::design::Design;
use crate::kernels::dense;

/// Added to each feature's variance, as a share of it, so that every set can be inverted.
const RIDGE: f64 = 1e-10;
/// A feature with less than this share of its variance unexplained adds nothing new.
const COLLINEAR: f64 = 1e-8;

pub struct Tableau<'a> {
    design: &'a Design<'a>,
    pub chosen: Vec<usize>,
    /// They sum to 1.
    weights: Vec<f64>,
    variances: Vec<f64>,
    /// Lines of the covariance matrix, by feature.
    lines: HashMap<usize, Vec<f64>>,
    /// For each chosen feature, its coefficient in the fit of every column.
    slopes: Vec<Vec<f64>>,
    /// The inverse covariance matrix of the chosen features.
    inverse: Vec<Vec<f64>>,
    /// The variance of each column that they leave.
    left: Vec<f64>,
    /// For each target, the covariance of its residual with each column.
    pulls: Vec<Vec<f64>>,
}

impl<'a> Tableau<'a> {
    /// The fit on no feature, with the lines of the `likely` ones at hand.
    pub fn new(design: &'a Design<'a>, weights: Vec<f64>, likely: &[usize]) -> Self {
        let wanted: Vec<usize> = design.targets().chain(likely.iter().copied()).collect();
        let mut pulls = design.covariances(&weights, &wanted, true);
        let variances = pulls.pop().unwrap_or_default();
        let lines = likely.iter().copied().zip(pulls.split_off(design.targets().len())).collect();
        let left = variances.iter().map(|variance| variance * (1.0 + RIDGE)).collect();
        Self {
            design,
            chosen: Vec::new(),
            weights,
            variances,
            lines,
            slopes: Vec::new(),
            inverse: Vec::new(),
            left,
            pulls,
        }
    }

    /// The weighted mean squared residual, summed over the targets.
    pub fn loss(&self) -> f64 {
        self.left[self.design.targets()].iter().sum::<f64>().max(0.0)
    }

    /// What adding `feature` would save, or `None` if it brings nothing new.
    pub fn gain(&self, feature: usize) -> Option<f64> {
        let pull: f64 = self.pulls.iter().map(|pull| pull[feature].powi(2)).sum();
        self.is_new(feature, self.left[feature]).then(|| pull / self.left[feature])
    }

    /// Adds to `gains`, times `share`, what each feature would save in place of the chosen one at `place`.
    pub fn add_swap_gains(&self, place: usize, share: f64, gains: &mut [f64]) {
        let (slopes, own) = (&self.slopes[place], 1.0 / self.inverse[place][place]);
        let betas = &slopes[self.design.targets()];
        let cost = own * betas.iter().map(|beta| beta * beta).sum::<f64>();
        for (j, gain) in gains.iter_mut().enumerate() {
            let left = self.left[j] + own * slopes[j] * slopes[j];
            let pulls =
                self.pulls.iter().zip(betas).map(|(pull, beta)| pull[j] + own * slopes[j] * beta);
            let saved =
                if self.is_new(j, left) { pulls.map(|c| c * c).sum::<f64>() / left } else { 0.0 };
            *gain += share * (saved - cost);
        }
    }

    fn is_new(&self, feature: usize, left: f64) -> bool {
        self.variances[feature] > 0.0 && left > COLLINEAR * self.variances[feature]
    }

    /// Adds the first of `candidates`. If that takes a pass over the data, the others share it.
    pub fn add(&mut self, candidates: &[usize]) {
        let feature = candidates[0];
        if !self.lines.contains_key(&feature) {
            let wanted: Vec<usize> =
                candidates.iter().copied().filter(|j| !self.lines.contains_key(j)).collect();
            let lines = self.design.covariances(&self.weights, &wanted, false);
            self.lines.extend(wanted.into_iter().zip(lines));
        }
        let mut partial = self.lines[&feature].clone();
        let explained: Vec<f64> = self.slopes.iter().map(|slopes| slopes[feature]).collect();
        let terms: Vec<(f64, &[f64])> = self
            .chosen
            .iter()
            .zip(&self.slopes)
            .map(|(&a, slopes)| (-partial[a], &slopes[..]))
            .collect();
        dense::combine(&mut partial, &terms);
        // A constant gets a slope of 0 from any positive pivot.
        let ridge =
            if self.variances[feature] > 0.0 { RIDGE * self.variances[feature] } else { 1.0 };
        let pivot = partial[feature].max(0.0) + ridge;
        partial[feature] = pivot;
        self.explain(&partial, -1.0 / pivot);
        partial.iter_mut().for_each(|covariance| *covariance /= pivot);
        for ((slopes, row), &b) in self.slopes.iter_mut().zip(&mut self.inverse).zip(&explained) {
            dense::add_scaled(slopes, -b, &partial);
            dense::add_scaled(row, b / pivot, &explained);
            row.push(-b / pivot);
        }
        self.inverse.push(explained.iter().map(|b| -b / pivot).chain([1.0 / pivot]).collect());
        self.slopes.push(partial);
        self.chosen.push(feature);
    }

    /// Removes the chosen feature at `place`.
    pub fn remove(&mut self, place: usize) {
        let (slopes, mut row) = (self.slopes.remove(place), self.inverse.remove(place));
        let own = row.remove(place);
        self.explain(&slopes, 1.0 / own);
        for (others, other_row) in self.slopes.iter_mut().zip(&mut self.inverse) {
            let factor = -other_row.remove(place) / own;
            dense::add_scaled(others, factor, &slopes);
            dense::add_scaled(other_row, factor, &row);
        }
        self.chosen.remove(place);
    }

    /// Adds `factor · line · lineᵀ` to the residual covariances that are kept.
    fn explain(&mut self, line: &[f64], factor: f64) {
        self.left.iter_mut().zip(line).for_each(|(left, x)| *left += factor * x * x);
        for (pull, target) in self.pulls.iter_mut().zip(self.design.targets()) {
            dense::add_scaled(pull, factor * line[target], line);
        }
    }

    /// For each target, the coefficient of each chosen feature, and the intercept last.
    pub fn coefficients(&self) -> Vec<Vec<f64>> {
        let mean = |column: usize| self.design.columns[column].dot(&self.weights);
        let means: Vec<f64> = self.chosen.iter().map(|&feature| mean(feature)).collect();
        let of_target = |target: usize| {
            let mut betas: Vec<f64> = self.slopes.iter().map(|slopes| slopes[target]).collect();
            betas.push(mean(target) - dense::dot(&betas, &means));
            betas
        };
        self.design.targets().map(of_target).collect()
    }
}
