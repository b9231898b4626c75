//! The best `k` features for a sum of quadratic losses: forward selection, then swaps.

use std::ops::Range;

use super::design::Design;
use super::gram::Gram;
use super::responder::Responder;
use super::tableau::{Residuals, Tableau};
use crate::runtime::cancel::checkpoint;

/// Candidates whose covariances are computed in one pass; most of them are picked soon after.
const BATCH: usize = 8;
/// A swap must save this share of the loss without any feature.
const MIN_GAIN: f64 = 1e-8;
/// Columns whose squared correlation is above this are the same but for their units.
const TWINS: f64 = 1.0 - 1e-9;

/// The best exchange for one chosen feature.
pub struct Swap {
    /// Its position among the chosen.
    pub leaving: usize,
    /// The best features to take its place, best first.
    pub entering: Vec<usize>,
    pub gain: f64,
}

pub struct Search<'s, 'a> {
    pub chosen: Vec<usize>,
    responder: Responder<'s>,
    design: &'a Design<'a>,
    grams: &'s mut [Gram<'a>],
    tableaus: Vec<Tableau>,
    least_gain: f64,
}

impl<'s, 'a> Search<'s, 'a> {
    /// Takes the required features, then those of `start`, then the best, until there are `k` or
    /// the others bring nothing new. Each of `grams` has one of `ridges`.
    pub fn new(
        responder: Responder<'s>,
        grams: &'s mut [Gram<'a>],
        ridges: &[f64],
        start: &[usize],
    ) -> Self {
        let tableaus = grams.iter().zip(ridges).map(|(g, &ridge)| Tableau::new(g, ridge)).collect();
        let (design, chosen) = (grams[0].design, Vec::new());
        let mut search = Self { chosen, responder, design, grams, tableaus, least_gain: 0.0 };
        search.least_gain = MIN_GAIN * search.loss(search.residuals());
        (0..responder.n_required).for_each(|feature| search.add(&[feature]));
        for (at, &feature) in start.iter().enumerate() {
            let has_room = search.chosen.len() < responder.k;
            if has_room && feature >= responder.n_required && search.varies(feature) {
                search.add(&start[at..]);
            }
        }
        while search.chosen.len() < responder.k {
            checkpoint();
            let best = search.runners_up(BATCH);
            if best.is_empty() {
                break;
            }
            search.add(&best);
        }
        search
    }

    /// Swaps until no single swap gains.
    pub fn improve(&mut self) {
        // Rounding in a nearly singular set could otherwise keep two swaps undoing each other.
        for _ in 0..20 + 5 * self.responder.k {
            let best = self.swaps().into_iter().next();
            let Some(swap) = best.filter(|swap| swap.gain > self.least_gain) else { break };
            let places = self.places(swap.leaving);
            for (tableau, gram) in self.tableaus.iter_mut().zip(&*self.grams) {
                tableau.remove(gram, places.clone());
            }
            self.chosen.remove(swap.leaving);
            self.add(&swap.entering);
        }
    }

    /// For each feature that may leave, its best swap; the most gainful first.
    pub fn swaps(&self) -> Vec<Swap> {
        let loss = self.loss(self.residuals());
        let price = self.responder.price_of_a_column(loss);
        let swap = |leaving: usize| {
            checkpoint();
            let without =
                |(tableau, gram): (&Tableau, _)| tableau.without(gram, self.places(leaving));
            let left: Vec<Residuals> =
                self.tableaus.iter().zip(&*self.grams).map(without).collect();
            let cost = self.loss(left.iter()) - loss - price * self.extra(self.chosen[leaving]);
            let best = self.leaders(left.iter(), price, BATCH);
            let gain = best.first()?.gain - cost;
            Some(Swap { leaving, entering: best.iter().map(|c| c.feature).collect(), gain })
        };
        let free = self.responder.n_required..self.chosen.len();
        let mut swaps: Vec<Swap> = free.filter_map(swap).collect();
        swaps.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        swaps
    }

    /// The `count` features that would add most to the chosen ones, best first.
    pub fn runners_up(&self, count: usize) -> Vec<usize> {
        let price = self.responder.price_of_a_column(self.loss(self.residuals()));
        self.leaders(self.residuals(), price, count).iter().map(|c| c.feature).collect()
    }

    fn residuals(&self) -> impl Iterator<Item = &Residuals> {
        self.tableaus.iter().map(|tableau| &tableau.residuals)
    }

    fn loss<'r>(&self, residuals: impl Iterator<Item = &'r Residuals>) -> f64 {
        residuals.zip(&*self.grams).map(|(left, gram)| gram.total * left.loss()).sum()
    }

    /// The features with the highest gains, best first; of equals, the first.
    fn leaders<'r>(
        &self,
        residuals: impl Iterator<Item = &'r Residuals>,
        price: f64,
        count: usize,
    ) -> Vec<Candidate> {
        let mut gains = vec![None; self.design.features.len()];
        residuals.zip(&*self.grams).for_each(|(left, gram)| left.add_gains(gram, &mut gains));
        self.chosen.iter().for_each(|&feature| gains[feature] = None);
        let mut best: Vec<Candidate> = Vec::new();
        for (feature, gain) in gains.into_iter().enumerate() {
            let Some(gain) = gain.map(|gain| gain - price * self.extra(feature)) else { continue };
            if best.get(count - 1).is_none_or(|last| gain > last.gain) && !self.has_twin(feature) {
                let rank = best.partition_point(|held| held.gain >= gain);
                best.insert(rank, Candidate { feature, gain });
                best.truncate(count);
            }
        }
        best
    }

    /// Whether a chosen column is the same as this feature. Shrinkage would reward the copy, since
    /// two halves of a coefficient cost less than the whole.
    fn has_twin(&self, feature: usize) -> bool {
        let own = &self.design.features[feature];
        let is_twin = |column: usize| {
            self.grams.iter().all(|gram| {
                let product = gram.variances[column] * gram.variances[own.start];
                product > 0.0 && gram.line(column)[own.start].powi(2) > TWINS * product
            })
        };
        let mut chosen = self.chosen.iter().flat_map(|&other| self.design.features[other].clone());
        own.len() == 1 && chosen.any(is_twin)
    }

    fn varies(&self, feature: usize) -> bool {
        let own =
            |gram: &Gram| self.design.features[feature].clone().any(|j| gram.variances[j] > 0.0);
        self.grams.iter().any(own)
    }

    /// The columns of a feature beyond its first.
    fn extra(&self, feature: usize) -> f64 {
        (self.design.features[feature].len() - 1) as f64
    }

    /// Where the tableaus hold the columns of the chosen feature at `position`.
    fn places(&self, position: usize) -> Range<usize> {
        let width = |&feature: &usize| self.design.features[feature].len();
        let first: usize = self.chosen[..position].iter().map(width).sum();
        first..first + width(&self.chosen[position])
    }

    /// Adds the first of `candidates`. The others are likely to follow.
    fn add(&mut self, candidates: &[usize]) {
        for (tableau, gram) in self.tableaus.iter_mut().zip(self.grams.iter_mut()) {
            gram.fetch(candidates);
            self.design.features[candidates[0]]
                .clone()
                .for_each(|column| tableau.add(gram, column));
        }
        self.chosen.push(candidates[0]);
    }
}

struct Candidate {
    feature: usize,
    gain: f64,
}
