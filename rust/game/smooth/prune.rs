//! Keeps a model under its cap by removing the rules that the others can best make up for.
//!
//! Removing weight `w_j` and refitting the rest costs about `w_j² / (2 (H⁻¹)_jj)` (Hassibi and
//! Stork, 1993). A rule's cost is the sum over its labels, divided by its price so that of two
//! equally useful rules the shorter stays.

use super::fit::Fit;
use crate::kernels::dense;
use crate::parallel;

/// One label's weights and the inverse of their Hessian.
struct Quadratic {
    /// Each term's place here, if it has a weight for this label.
    places: Vec<Option<usize>>,
    weights: Vec<f64>,
    /// Each column's mean under the curvature; the intercept makes up for it.
    means: Vec<f64>,
    inverse: Vec<Vec<f64>>,
}

impl Quadratic {
    fn new(fit: &Fit, label: usize) -> Self {
        let mut places = vec![None; fit.terms.len()];
        let mut terms = Vec::new();
        for (place, term) in
            places.iter_mut().zip(&fit.terms).filter(|entry| entry.1.weights[label] != 0.0)
        {
            *place = Some(terms.len());
            terms.push(term);
        }
        let curvature = fit.loss.curvature(&fit.scored, label);
        let total = if fit.arena.bias { dense::sum_singles(&curvature) } else { f64::INFINITY };
        let sums: Vec<f64> = terms.iter().map(|term| term.column.dot(&curvature)).collect();
        let mut hessian = vec![vec![0.0; terms.len()]; terms.len()];
        for (a, term) in terms.iter().enumerate() {
            let weighted = term.column.times(&curvature);
            for b in 0..=a {
                let entry = terms[b].column.dot(&weighted) - sums[a] * sums[b] / total;
                (hessian[a][b], hessian[b][a]) = (entry, entry);
            }
            // Single precision leaves noise in the entries, which must not make them indefinite.
            hessian[a][a] += fit.penalty(term, label).l2 + 1e-5 * term.column.dot(&weighted);
        }
        (0..terms.len()).for_each(|pivot| sweep(&mut hessian, pivot));
        Self {
            places,
            weights: terms.iter().map(|term| term.weights[label]).collect(),
            means: sums.iter().map(|sum| sum / total).collect(),
            inverse: hessian,
        }
    }

    fn cost(&self, term: usize) -> f64 {
        self.places[term].map_or(0.0, |j| self.weights[j].powi(2) / self.inverse[j][j] / 2.0)
    }

    /// Gives `fit` the weights that the removals have led to.
    fn apply(&self, fit: &mut Fit, label: usize) {
        let held = fit.terms.iter_mut().filter(|term| term.weights[label] != 0.0);
        for ((term, &weight), mean) in held.zip(&self.weights).zip(&self.means) {
            let weight = if weight * term.weights[label] > 0.0 { weight } else { 0.0 };
            fit.intercept[label] -= (weight - term.weights[label]) * mean;
            term.weights[label] = weight;
        }
    }

    fn remove(&mut self, term: usize) {
        if let Some(j) = self.places[term].take() {
            let factor = -self.weights[j] / self.inverse[j][j];
            dense::add_scaled(&mut self.weights, factor, &self.inverse[j]);
            sweep(&mut self.inverse, j);
        }
    }
}

/// One Gauss-Jordan step. All of them invert a positive definite matrix; one more on an index
/// leaves, on the other indices, the inverse of the matrix without it.
fn sweep(matrix: &mut [Vec<f64>], pivot: usize) {
    let mut row = std::mem::take(&mut matrix[pivot]);
    let reciprocal = 1.0 / std::mem::replace(&mut row[pivot], 1.0);
    row.iter_mut().for_each(|entry| *entry *= reciprocal);
    for other in matrix.iter_mut().filter(|other| !other.is_empty()) {
        let factor = std::mem::take(&mut other[pivot]);
        dense::add_scaled(other, -factor, &row);
    }
    matrix[pivot] = row;
}

/// Removes rules until `cap` are left. Their weights are then close to a refit, but not at it.
pub fn prune(fit: &mut Fit, cap: usize) {
    fit.terms.retain(|term| term.is_used());
    let labels = fit.labels();
    let mut quadratics = parallel::map(labels.len(), |k| Quadratic::new(fit, labels.start + k));
    let mut kept: Vec<usize> = (0..fit.terms.len()).collect();
    while kept.len() > cap {
        let costs = kept.iter().map(|&term| {
            let cost: f64 = quadratics.iter().map(|quadratic| quadratic.cost(term)).sum();
            cost / fit.terms[term].column.price
        });
        let cheapest =
            costs.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |entry| entry.0);
        let term = kept.remove(cheapest);
        quadratics.iter_mut().for_each(|quadratic| quadratic.remove(term));
    }
    labels.zip(&quadratics).for_each(|(label, quadratic)| quadratic.apply(fit, label));
    fit.terms = kept.iter().map(|&term| fit.terms[term].clone()).collect();
    fit.rescore();
}

/// On data without noise the ridge spreads weight over near-copies of the true rules. Removes
/// rules for as long as the model stays sure of every row.
pub fn shortest_separating(full: Fit) -> Fit {
    // Under a light penalty the exact rules stand out from their copies.
    let mut fit = full.clone();
    fit.alpha /= 30.0;
    fit.solve(1e-3, 30);
    let mut step = fit.n_used().div_ceil(4);
    while step > 0 && fit.n_used() > 1 && fit.arena.watch.stop().is_none() {
        let mut trial = fit.clone();
        prune(&mut trial, fit.n_used().saturating_sub(step).max(1));
        trial.solve(1e-3, 12);
        if trial.loss.is_sure(&trial.scored, 0.8) {
            fit = trial;
        } else {
            step /= 2;
        }
    }
    // A small saving is not worth leaving the validated model for.
    if 2 * fit.n_used() <= full.n_used() { fit } else { full }
}
