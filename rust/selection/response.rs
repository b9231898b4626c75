//! The column player's response to row weights.
//!
//! Least squares is searched exactly. The logistic loss is searched through its quadratic
//! approximation at the current fit, and each proposal must then gain in the loss itself. The lasso
//! takes the place of either search.

use super::fit::{Fit, Fitter, Loss, Quadratic};
use super::gram::Gram;
use super::lasso;
use super::responder::Responder;
use super::search::Search;
use crate::kernels::dense;

/// A shortlist holds this many runners-up, and two more for each feature to select.
const RUNNERS_UP: usize = 24;
const MAX_PROPOSAL_ROUNDS: usize = 20;
/// The single swaps that are tried before a logistic response is taken to be the best.
const SWAPS_TRIED: usize = 3;
/// The approximation may misjudge a swap, so one that seems to lose this share is tried too.
const DOUBT: f64 = 0.005;
/// A proposal must save this share of the loss, which is more than a fit's own error.
const MIN_GAIN: f64 = 1e-5;

/// The features that are worth playing with.
pub struct Shortlist {
    /// The best by least squares.
    pub chosen: Vec<usize>,
    /// Those and their runners-up, in rising order.
    pub pool: Vec<usize>,
}

impl<'a> Responder<'a> {
    /// The fit on `k` features, or on fewer if the others bring nothing new.
    pub fn respond(&self, weights: &[f64], start: &[usize]) -> Fit {
        if self.fitter.loss == Loss::Logistic && !self.follows_lasso {
            return self.refine(weights, self.fitter.fit(weights, start, None));
        }
        let mut grams = self.grams(weights, start);
        self.fitter.fit(weights, &self.finished(&mut grams, start).chosen, None)
    }

    /// The least-squares covariances of each block, which serve any `k` and any shrinkage.
    pub fn grams(&self, weights: &[f64], likely: &[usize]) -> Vec<Gram<'a>> {
        let design = self.fitter.design;
        let gram = |weights| Gram::new(design, weights, design.targets, likely);
        self.fitter.by_block(weights).map(gram).collect()
    }

    /// By least squares, which is also the logistic loss's approximation without any feature.
    pub fn shortlist(&self, grams: &mut [Gram], start: &[usize]) -> Shortlist {
        let search = self.finished(grams, start);
        let mut pool = search.runners_up(RUNNERS_UP + 2 * self.k);
        // A feature that could replace a chosen one adds little beside it.
        pool.extend(search.swaps().iter().flat_map(|swap| swap.entering.iter().take(2)));
        let chosen = search.chosen;
        pool.extend(&chosen);
        pool.sort_unstable();
        pool.dedup();
        grams.iter_mut().for_each(|gram| gram.forget_all_but(&chosen));
        Shortlist { chosen, pool }
    }

    /// All features that vary, by what each would save alone; the best first.
    pub fn ranked(&self, weights: &[f64]) -> Vec<usize> {
        let nothing = Responder { k: 0, n_required: 0, ..*self };
        let mut grams = self.grams(weights, &[]);
        nothing.least_squares(&mut grams, &[]).runners_up(2 * self.k)
    }

    /// A search that has the lasso's features, or features that no single swap improves.
    fn finished<'s, 'g>(&self, grams: &'s mut [Gram<'g>], start: &[usize]) -> Search<'s, 'g>
    where
        'a: 's,
    {
        if self.follows_lasso {
            let fitter = Fitter { loss: Loss::Squared, ..self.fitter };
            let first = lasso::first_features(Responder { fitter, ..*self }, grams);
            return self.least_squares(grams, &first);
        }
        let mut search = self.least_squares(grams, start);
        search.improve();
        search
    }

    fn least_squares<'s, 'g>(&self, grams: &'s mut [Gram<'g>], start: &[usize]) -> Search<'s, 'g>
    where
        'a: 's,
    {
        let fitter = Fitter { loss: Loss::Squared, ..self.fitter };
        let ridges: Vec<f64> = grams.iter().map(|gram| fitter.shrinkage * gram.total).collect();
        Search::new(Responder { fitter, ..*self }, grams, &ridges, start)
    }

    fn refine(&self, weights: &[f64], mut best: Fit) -> Fit {
        for _ in 0..MAX_PROPOSAL_ROUNDS {
            let to_beat = (1.0 - MIN_GAIN) * self.objective(weights, &best);
            let proposals = self.proposals(weights, &best);
            let mut fits = proposals.iter().map(|set| self.fitter.fit(weights, set, Some(&best)));
            let Some(better) = fits.find(|fit| self.objective(weights, fit) < to_beat) else {
                break;
            };
            best = better;
        }
        best
    }

    /// Other sets of features that the approximation at `fit` favours, the likeliest first.
    fn proposals(&self, weights: &[f64], fit: &Fit) -> Vec<Vec<usize>> {
        let design = self.fitter.design;
        let (mut grams, mut ridges) = (Vec::new(), Vec::new());
        for weights in self.fitter.by_block(weights) {
            for (y, scores) in design.targets.iter().zip(&fit.scores) {
                ridges.push(self.fitter.ridge(&weights, y));
                let Quadratic { weights, target } = Quadratic::at(scores, y, &weights);
                grams.push(Gram::new(design, weights, &[target], &fit.features));
            }
        }
        let mut search = Search::new(*self, &mut grams, &ridges, &fit.features);
        let doubt = DOUBT * self.objective(weights, fit);
        let mut proposals = Vec::new();
        for swap in search.swaps().iter().take(SWAPS_TRIED).filter(|swap| swap.gain > -doubt) {
            let mut features = search.chosen.clone();
            features[swap.leaving] = swap.entering[0];
            proposals.push(features);
        }
        search.improve();
        proposals.insert(0, search.chosen);
        proposals.iter_mut().for_each(|features| features.sort_unstable());
        proposals.retain(|features| *features != fit.features);
        proposals.dedup();
        proposals
    }

    fn objective(&self, weights: &[f64], fit: &Fit) -> f64 {
        let loss = dense::dot(&fit.losses, weights) + fit.penalty;
        let extra = |&feature: &usize| self.fitter.design.features[feature].len() - 1;
        loss + self.price_of_a_column(loss) * fit.features.iter().map(extra).sum::<usize>() as f64
    }
}
