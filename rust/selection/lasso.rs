//! The first `k` features on the lasso's path (Tibshirani, 1996), by coordinate descent on the
//! covariances. With few rows it fits less noise than a search for the best subset does.
//!
//! A feature pays for the deviation of its part of the fit, over all its columns, targets and
//! blocks. That is the standardised group lasso, and each coordinate step has a closed form.

use super::cholesky::Cholesky;
use super::gram::Gram;
use super::responder::Responder;
use crate::kernels::dense;
use crate::runtime::cancel::checkpoint;

/// The price falls to just below where a feature seems to enter, but by no more than a fifth.
const UNDERSHOOT: f64 = 0.99;
const LONGEST_STEP: f64 = 0.8;
/// The path ends at this share of its first price, or with this many features a case. Nearer to an
/// exact fit, descent hardly moves.
const LOWEST_PRICE: f64 = 1e-3;
const FEATURES_A_CASE: f64 = 0.5;
/// Descent ends when no feature moves by this share of the price.
const TOLERANCE: f64 = 3e-4;
const MAX_SWEEPS: usize = 100;
/// A copy of an active feature sits exactly at the price, so a newcomer must be clearly above it.
const ENTRY: f64 = 1.002;
/// Candidates whose covariances are computed in one pass.
const BATCH: usize = 8;

/// The fit in one block of rows.
struct BlockFit {
    /// For each target, the coefficient of each column.
    coefficients: Vec<Vec<f64>>,
    /// For each target, the covariance of its residual with each column. Descent keeps only those
    /// of the active columns up to date.
    covariances: Vec<Vec<f64>>,
    /// For each feature that has several columns, the factor of their covariances.
    factors: Vec<Option<Cholesky>>,
}

struct Path<'p, 'a> {
    grams: &'p mut [Gram<'a>],
    fits: Vec<BlockFit>,
    active: Vec<usize>,
    n_required: usize,
    price_of_a_column: f64,
}

/// The required features, then the others. There are fewer than `k` if the path ends first.
pub fn first_features(responder: Responder, grams: &mut [Gram]) -> Vec<usize> {
    let n_columns = grams[0].design.columns.len();
    let null_loss = |gram: &Gram| gram.total * gram.variances[n_columns..].iter().sum::<f64>();
    let mut path = Path {
        price_of_a_column: responder.price_of_a_column(grams.iter().map(null_loss).sum()),
        fits: grams.iter().map(BlockFit::new).collect(),
        grams,
        active: Vec::new(),
        n_required: responder.n_required,
    };
    (0..responder.n_required).for_each(|feature| path.admit(&[feature]));
    let first_price = path.candidates().first().map_or(0.0, |best| best.price);
    let mut price = first_price;
    let k = responder.k.min((FEATURES_A_CASE * responder.fitter.cases).ceil() as usize);
    // Rounding could otherwise keep one feature entering and leaving.
    for _ in 0..200 + 20 * k {
        path.descend(price);
        let candidates = path.candidates();
        let is_open = path.active.len() < k && price > LOWEST_PRICE * first_price;
        let Some(best) = candidates.first().filter(|_| is_open) else { break };
        if best.price > ENTRY * price {
            path.admit(&Vec::from_iter(candidates.iter().map(|candidate| candidate.feature)));
        } else {
            price = UNDERSHOOT * best.price.clamp(LONGEST_STEP * price, price);
        }
    }
    path.active
}

struct Candidate {
    feature: usize,
    /// Below this, it would enter the present fit.
    price: f64,
}

impl Path<'_, '_> {
    /// Makes the first of `candidates` active. The others are likely to follow.
    fn admit(&mut self, candidates: &[usize]) {
        self.grams.iter_mut().for_each(|gram| gram.fetch(candidates));
        self.active.push(candidates[0]);
    }

    /// The features that are nearest to entering, the nearest first.
    fn candidates(&self) -> Vec<Candidate> {
        let n_features = self.grams[0].design.features.len();
        let mut gains = Vec::from_iter((0..n_features).map(|feature| -self.handicap(feature)));
        for (fit, gram) in self.fits.iter().zip(&*self.grams) {
            for (feature, gain) in gains.iter_mut().enumerate() {
                *gain += gram.total * fit.gain(gram, feature);
            }
        }
        self.active.iter().for_each(|&feature| gains[feature] = 0.0);
        let mut best: Vec<usize> = Vec::new();
        for (feature, &gain) in gains.iter().enumerate() {
            if gain > best.get(BATCH - 1).map_or(0.0, |&last| gains[last]) {
                best.insert(best.partition_point(|&held| gains[held] >= gain), feature);
                best.truncate(BATCH);
            }
        }
        best.into_iter()
            .map(|feature| Candidate { feature, price: gains[feature].sqrt() })
            .collect()
    }

    /// What a feature's columns beyond the first must save.
    fn handicap(&self, feature: usize) -> f64 {
        self.price_of_a_column * (self.grams[0].design.features[feature].len() - 1) as f64
    }

    /// Fits the active features at `price`, and drops those that it sets to 0.
    fn descend(&mut self, price: f64) {
        let features = &self.grams[0].design.features;
        let columns: Vec<usize> = self.active.iter().flat_map(|&f| features[f].clone()).collect();
        for _ in 0..MAX_SWEEPS {
            checkpoint();
            let steps =
                (0..self.active.len()).map(|at| self.step(self.active[at], price, &columns));
            if steps.fold(0.0, f64::max) <= (TOLERANCE * price).powi(2) {
                break;
            }
        }
        for (fit, gram) in self.fits.iter_mut().zip(&*self.grams) {
            fit.refresh(gram, &columns);
        }
        let lines = || self.fits.iter().flat_map(|fit| &fit.coefficients);
        let features = &self.grams[0].design.features;
        let is_used = |f: usize| lines().any(|line| features[f].clone().any(|j| line[j] != 0.0));
        self.active.retain(|&feature| feature < self.n_required || is_used(feature));
    }

    /// Gives one feature its best coefficients. Returns the variance of the change in the fit.
    fn step(&mut self, feature: usize, price: f64, active_columns: &[usize]) -> f64 {
        let (mut unshrunk, mut variance) = (Vec::new(), 0.0);
        for (fit, gram) in self.fits.iter().zip(&*self.grams) {
            for target in 0..fit.covariances.len() {
                let covariances = fit.covariances_without(gram, feature, target);
                let slopes = fit.solve(gram, feature, &covariances);
                variance += gram.total * dense::dot(&slopes, &covariances);
                unshrunk.push(slopes);
            }
        }
        let is_free = feature < self.n_required;
        let threshold = if is_free { 0.0 } else { price.powi(2) + self.handicap(feature) };
        let share = if variance > threshold { 1.0 - (threshold / variance).sqrt() } else { 0.0 };

        let (mut unshrunk, mut moved) = (unshrunk.into_iter(), 0.0);
        for (fit, gram) in self.fits.iter_mut().zip(&*self.grams) {
            for (target, slopes) in unshrunk.by_ref().take(fit.covariances.len()).enumerate() {
                for (column, slope) in gram.design.features[feature].clone().zip(slopes) {
                    let change = share * slope - fit.coefficients[target][column];
                    fit.coefficients[target][column] = share * slope;
                    let (line, covariances) = (gram.line(column), &mut fit.covariances[target]);
                    active_columns.iter().for_each(|&j| covariances[j] -= change * line[j]);
                    moved += gram.total * gram.variances[column] * change * change;
                }
            }
        }
        moved
    }
}

impl BlockFit {
    fn new(gram: &Gram) -> Self {
        let mut factors = Vec::from_iter(gram.design.features.iter().map(|_| None));
        for block in &gram.blocks {
            let variances = &gram.variances[gram.design.features[block.feature].clone()];
            factors[block.feature] = Some(Cholesky::new(&block.matrix, variances));
        }
        let coefficients = vec![vec![0.0; gram.design.columns.len()]; gram.target_lines.len()];
        Self { coefficients, covariances: gram.target_lines.clone(), factors }
    }

    /// The variance of the residuals that a feature explains by itself.
    fn gain(&self, gram: &Gram, feature: usize) -> f64 {
        let columns = &gram.design.features[feature];
        let variance = gram.variances[columns.start];
        let explained = |line: &Vec<f64>| match &self.factors[feature] {
            Some(factor) => factor.explained(&line[columns.clone()]),
            None if variance > 0.0 => line[columns.start].powi(2) / variance,
            None => 0.0,
        };
        self.covariances.iter().map(explained).sum()
    }

    /// Those of a feature's columns with what the other features leave of a target.
    fn covariances_without(&self, gram: &Gram, feature: usize, target: usize) -> Vec<f64> {
        let columns = &gram.design.features[feature];
        let own = &self.coefficients[target][columns.clone()];
        let fitted = |column: usize| dense::dot(&gram.line(column)[columns.clone()], own);
        columns.clone().map(|column| self.covariances[target][column] + fitted(column)).collect()
    }

    fn solve(&self, gram: &Gram, feature: usize, covariances: &[f64]) -> Vec<f64> {
        let variance = gram.variances[gram.design.features[feature].start];
        match &self.factors[feature] {
            Some(factor) => factor.solve(covariances),
            None => vec![if variance > 0.0 { covariances[0] / variance } else { 0.0 }],
        }
    }

    /// Computes all covariances anew, from the coefficients of `columns`.
    fn refresh(&mut self, gram: &Gram, columns: &[usize]) {
        self.covariances.clone_from(&gram.target_lines);
        for (covariances, coefficients) in self.covariances.iter_mut().zip(&self.coefficients) {
            let term = |&column: &usize| (-coefficients[column], gram.line(column));
            dense::combine(covariances, &Vec::from_iter(columns.iter().map(term)));
        }
    }
}
