//! Shortens a model by removing the terms that the others can best make up for.
//!
//! Removing weight `w_j` and refitting the rest costs about `w_j² / (2 (H⁻¹)_jj)` (Hassibi and
//! Stork, 1993). A term's cost is the sum over its outputs.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::{Glm, Predictor, Sums, Term};
use crate::kernels::dense;
use crate::runtime::cancel::checkpoint;
use crate::runtime::parallel;

/// The most weights whose interplay is modelled at once; the work is cubic in this.
const MAX_BLOCK: usize = 96;
/// Single precision leaves noise in a Hessian. This share of its diagonal keeps it definite.
const JITTER: f64 = 1e-5;

/// What a pruned model must keep to.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// The most terms.
    pub cap: usize,
    /// Pruning stops at this many, whatever else is asked. Its estimates hold only near the last refit.
    pub floor: usize,
    /// What a term must save for each unit of its length; 0 asks nothing.
    pub fee: f64,
    /// Pairs of terms, by position, of which only one may stay.
    pub twins: &'a [(usize, usize)],
    /// The keys of predictors whose removal was tried, with the least that it costs.
    pub tried: &'a [(u64, f64)],
}

impl Limits<'_> {
    /// A cap alone.
    pub fn cap(cap: usize) -> Self {
        Self { cap, floor: 0, fee: 0.0, twins: &[], tried: &[] }
    }

    /// What `term` must save.
    pub fn fee_of(&self, term: &Term) -> f64 {
        self.fee * term.predictor.feature.length()
    }

    /// What a term is worth that would be missed by `cost`. Of two equally useful ones, the shorter
    /// is worth more.
    fn worth(&self, term: &Term, cost: f64) -> f64 {
        let tried = self.tried.iter().filter(|(key, _)| *key == term.predictor.key);
        let cost = tried.fold(cost, |cost, (_, known)| cost.max(*known));
        if term.is_required() {
            f64::INFINITY
        } else if self.fee > 0.0 {
            cost - self.fee_of(term)
        } else {
            cost / term.predictor.price
        }
    }

    /// The term to remove next, given what each is worth. Those that are gone have no worth.
    fn next_removal(&self, worths: &[Option<f64>]) -> Option<usize> {
        let least = |terms: &mut dyn Iterator<Item = usize>| {
            terms
                .filter_map(|term| Some((term, worths[term]?)))
                .filter(|(_, worth)| *worth != f64::INFINITY)
                .min_by(|(_, a), (_, b)| a.total_cmp(b))
        };
        let pairs = self.twins.iter().filter(|&&(a, b)| worths[a].is_some() && worths[b].is_some());
        if let Some((twin, _)) = least(&mut pairs.flat_map(|&(a, b)| [a, b])) {
            return Some(twin);
        }
        let (term, worth) = least(&mut (0..worths.len()))?;
        (worth <= 0.0 || worths.iter().flatten().count() > self.cap).then_some(term)
    }
}

/// Some of one output's weights, and the inverse of their Hessian.
pub(super) struct Block {
    output: usize,
    /// The position in the model of each weight's term.
    pub terms: Vec<usize>,
    weights: Vec<f64>,
    /// Each predictor's mean under the curvature; the intercept makes up for it.
    pub means: Vec<f64>,
    pub inverse: Vec<Vec<f64>>,
}

/// Where one weight of a term lies.
#[derive(Clone, Copy)]
struct Place {
    block: usize,
    position: usize,
}

impl<S: Sums> Glm<'_, S> {
    /// Removes terms until `limits` hold. Their weights are then close to a refit, but not at it.
    pub fn prune(&mut self, limits: Limits) {
        let by_output = parallel::map(self.n_outputs(), |output| self.blocks(output));
        let mut blocks: Vec<Block> = by_output.into_iter().flatten().collect();
        let mut places = vec![Vec::new(); self.terms.len()];
        for (index, block) in blocks.iter().enumerate() {
            for (position, &term) in block.terms.iter().enumerate() {
                places[term].push(Place { block: index, position });
            }
        }
        let mut kept = vec![true; self.terms.len()];
        for _ in limits.floor..self.terms.len() {
            checkpoint();
            let worth = |term: usize| {
                let costs = places[term].iter().map(|at| blocks[at.block].cost(at.position));
                kept[term].then(|| limits.worth(&self.terms[term], costs.sum()))
            };
            let worths: Vec<Option<f64>> = (0..kept.len()).map(worth).collect();
            let Some(term) = limits.next_removal(&worths) else { break };
            kept[term] = false;
            for at in &places[term] {
                blocks[at.block].remove(at.position);
            }
        }
        for block in &blocks {
            self.adopt(block);
        }
        self.drop_unused();
        self.rescore();
    }

    /// Rules on the same columns stand in for each other best, so they share a block.
    pub(super) fn blocks(&self, output: usize) -> Vec<Block> {
        let mut used: Vec<usize> = (0..self.terms.len()).collect();
        used.retain(|&term| self.terms[term].weights[output] != 0.0);
        if used.is_empty() {
            return Vec::new();
        }
        // Columns go by their weight, since their order in the table must not matter.
        let columns_of = |term: usize| self.terms[term].predictor.feature.columns();
        let mut column_weights: HashMap<usize, f64> = HashMap::new();
        for &term in &used {
            for column in columns_of(term) {
                *column_weights.entry(column).or_default() +=
                    self.terms[term].weights[output].abs();
            }
        }
        used.sort_by_cached_key(|&term| {
            let heaviest_first = |column| Reverse(column_weights[&column].to_bits());
            let mut key: Vec<_> = columns_of(term).map(heaviest_first).collect();
            key.sort_unstable();
            key
        });
        let n_blocks = used.len().div_ceil(MAX_BLOCK);
        let block_size = used.len().div_ceil(n_blocks);
        used.chunks(block_size).map(|terms| self.block(output, terms)).collect()
    }

    fn block(&self, output: usize, terms: &[usize]) -> Block {
        let predictors: Vec<&Predictor> =
            terms.iter().map(|&term| &*self.terms[term].predictor).collect();
        let gram = self.sums.gram(output, &predictors);
        // An intercept that cannot move acts as one of infinite curvature.
        let total = if self.bias { gram.total } else { f64::INFINITY };
        let mut hessian = vec![vec![0.0; terms.len()]; terms.len()];
        for (a, &term) in terms.iter().enumerate() {
            for (b, product) in gram.products[a][..=a].iter().enumerate() {
                let centred = product - gram.sums[a] * gram.sums[b] / total;
                hessian[a][b] = centred;
                hessian[b][a] = centred;
            }
            let ridge = self.penalty(&self.terms[term], output).l2;
            hessian[a][a] += ridge + JITTER * gram.products[a][a];
        }
        for pivot in 0..terms.len() {
            sweep(&mut hessian, pivot);
        }
        Block {
            output,
            terms: terms.to_vec(),
            weights: terms.iter().map(|&term| self.terms[term].weights[output]).collect(),
            means: gram.sums.iter().map(|sum| sum / total).collect(),
            inverse: hessian,
        }
    }

    /// Takes the weights that the removals have led to. One of a forbidden sign stops at 0.
    fn adopt(&mut self, block: &Block) {
        for (position, &term) in block.terms.iter().enumerate() {
            let old = self.terms[term].weights[block.output];
            let proposed = block.weights[position];
            let new = if self.terms[term].signs.allow(proposed) { proposed } else { 0.0 };
            self.intercept[block.output] -= (new - old) * block.means[position];
            self.terms[term].weights[block.output] = new;
        }
    }
}

impl Block {
    fn cost(&self, position: usize) -> f64 {
        self.weights[position].powi(2) / self.inverse[position][position] / 2.0
    }

    fn remove(&mut self, position: usize) {
        let factor = -self.weights[position] / self.inverse[position][position];
        dense::add_scaled(&mut self.weights, factor, &self.inverse[position]);
        self.weights[position] = 0.0;
        sweep(&mut self.inverse, position);
        // Later removals must leave this weight at 0.
        self.inverse.iter_mut().for_each(|row| row[position] = 0.0);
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
