//! Chooses the number of features, the shrinkage and the row player's strength by held-out loss.
//!
//! Each fold selects from all features without its held-out cases. A selection is judged by the
//! plain fit on its features, since that is what a user goes on to make.

use std::collections::HashMap;

use super::design::normalised;
use super::fit::{Fitter, Loss, share_saved};
use super::gram::Gram;
use super::play::{Adversary, Effort, Reach, play};
use super::responder::{Responder, Shrinkage};
use crate::kernels::dense;
use crate::runtime::{parallel, rng};

const FOLDS: usize = 5;
/// Few cases are dealt again, until about this many are held out in all.
const HELD_OUT_CASES: usize = 600;
const MAX_DEALS: usize = 4;
/// From best-subset selection to nearly judging each column alone.
const RIDGES: [f64; 6] = [0.0, 0.03, 0.1, 0.3, 1.0, 3.0];
const STRENGTHS: [f64; 2] = [0.25, 0.5];
/// A game in a fold is short. Its selection seldom changes after these rounds.
const TRIAL: Effort = Effort { rounds: 6, refits: 1 };
/// A difference of more standard errors than this is taken to be real.
const CLEAR: f64 = 2.0;
/// A simpler choice is as good as the best if it is within this many standard errors.
const CLOSE: f64 = 1.0;
/// The search for `k` ends after this many sizes that are no better, or at the largest.
const PATIENCE: usize = 3;
const MAX_AUTO_K: usize = 100;

/// An independent case, or a bundle of equal ones.
pub struct Case {
    /// Looks random.
    pub key: u64,
    pub row: usize,
    pub mass: f64,
    pub count: f64,
    /// Each fold gets its share of the cases with the same stratum.
    pub stratum: (u32, u32),
}

/// How many cases of equal weight would say as much as these do (Kish, 1965).
pub fn effective(cases: &[Case]) -> f64 {
    let mass = normalised(cases.iter().map(|case| case.mass).collect());
    1.0 / cases.iter().zip(mass).map(|(case, mass)| mass * mass / case.count).sum::<f64>()
}

/// The settings that validation can choose.
#[derive(Clone, Copy)]
pub struct Choice {
    pub k: usize,
    pub shrinkage: Shrinkage,
    pub strength: f64,
}

impl Choice {
    pub fn applied_to<'a>(&self, responder: Responder<'a>) -> Responder<'a> {
        Responder { k: self.k, ..responder.with(self.shrinkage) }
    }
}

/// A choice with the held-out loss of each row.
#[derive(Clone)]
pub struct Trial {
    pub choice: Choice,
    losses: Vec<f64>,
}

struct Fold<'a> {
    /// Sums to 1.
    training: Vec<f64>,
    held_out: Vec<(usize, f64)>,
    grams: Vec<Gram<'a>>,
    /// The last shortlist's choice, from which the next search starts.
    chosen: Vec<usize>,
    /// The losses of the held-out cases under each selection so far.
    judged: HashMap<Vec<usize>, Vec<f64>>,
}

pub struct Validation<'a> {
    responder: Responder<'a>,
    reach: Reach<'a>,
    folds: Vec<Fold<'a>>,
    n_deals: usize,
    /// Each row's share of the cases' mass, and the sum of their squared shares.
    mass: Vec<f64>,
    squares: Vec<f64>,
}

impl<'a> Validation<'a> {
    /// The most folds that `n_cases` are dealt into.
    pub fn n_folds(n_cases: usize) -> usize {
        FOLDS * (HELD_OUT_CASES / n_cases.max(1)).clamp(1, MAX_DEALS)
    }

    /// `None` if there is only one case. The cases' masses are positive and sum to 1.
    pub fn new(responder: Responder<'a>, reach: Reach<'a>, cases: &[Case]) -> Option<Self> {
        let (n_folds, n_deals) = (FOLDS.min(cases.len()), Self::n_folds(cases.len()) / FOLDS);
        if n_folds < 2 {
            return None;
        }
        let n_rows = responder.fitter.design.n_rows;
        let (mut mass, mut squares) = (vec![0.0; n_rows], vec![0.0; n_rows]);
        for case in cases {
            mass[case.row] += case.mass;
            squares[case.row] += case.mass * case.mass / case.count;
        }
        let deal = |number: usize| {
            let mut order: Vec<&Case> = cases.iter().collect();
            order.sort_by_cached_key(|case| (case.stratum, rng::mix(case.key, number as u64)));
            order
        };
        let deals: Vec<Vec<&Case>> = (0..n_deals).map(deal).collect();
        let mut responder = responder;
        responder.fitter.cases *= 1.0 - 1.0 / n_folds as f64;
        let folds = parallel::map(n_deals * n_folds, |number| {
            let (mut training, mut held_out) = (vec![0.0; n_rows], Vec::new());
            for (turn, case) in deals[number / n_folds].iter().enumerate() {
                if turn % n_folds == number % n_folds {
                    held_out.push((case.row, case.mass));
                } else {
                    training[case.row] += case.mass;
                }
            }
            let training = normalised(training);
            let grams = responder.grams(&training, &[]);
            Fold { training, held_out, grams, chosen: Vec::new(), judged: HashMap::new() }
        });
        Some(Self { responder, reach, folds, n_deals, mass, squares })
    }

    /// The fewest features that are about as good as any number.
    pub fn choose_k(&mut self, shrinkage: Option<Shrinkage>) -> Trial {
        let Responder { fitter, n_required, .. } = self.responder;
        let most = fitter.design.features.len().min(MAX_AUTO_K).min(fitter.cases as usize / 2);
        let mut k = n_required.max(1);
        let mut trials = vec![self.choose_shrinkage(k, shrinkage)];
        while k < most && trials.len() - self.best(&trials) <= PATIENCE {
            k = most.min(k + (k / 6).max(1));
            trials.push(self.choose_shrinkage(k, shrinkage));
        }
        let best = &trials[self.best(&trials)];
        let is_close = |trial: &&Trial| !self.is_worse(trial, best, CLOSE);
        trials.iter().find(is_close).unwrap_or(best).clone()
    }

    /// The lasso, or with groups no shrinkage, unless another does better or is `given`. The best
    /// of several is flattered by its own held-out loss, so a small lead does not count.
    pub fn choose_shrinkage(&mut self, k: usize, given: Option<Shrinkage>) -> Trial {
        let calm = |shrinkage| Choice { k, shrinkage, strength: 0.0 };
        if let Some(shrinkage) = given {
            return self.trial(calm(shrinkage));
        }
        let mut trials: Vec<Trial> = Vec::new();
        for ridge in RIDGES {
            trials.push(self.trial(calm(Shrinkage::Ridge(ridge))));
            if self.is_worse(&trials[trials.len() - 1], &trials[self.best(&trials)], CLEAR) {
                break;
            }
        }
        trials.push(self.trial(calm(Shrinkage::Lasso)));
        let (usual, lead) = match self.reach {
            Reach::Rows(_) => (trials.len() - 1, CLOSE),
            // Shrinkage hides the columns that only one group needs.
            Reach::Groups(_) => (0, CLEAR),
        };
        let best = self.best(&trials);
        let is_beaten = self.is_worse(&trials[usual], &trials[best], lead);
        trials.swap_remove(if is_beaten { best } else { usual })
    }

    /// The row player gets strength only as far as that clearly helps, unless it is `given`.
    pub fn choose_strength(&mut self, mut best: Trial, given: Option<f64>) -> Trial {
        if let Some(strength) = given {
            return self.trial(Choice { strength, ..best.choice });
        }
        for strength in STRENGTHS {
            let stronger = self.trial(Choice { strength, ..best.choice });
            if !self.is_worse(&best, &stronger, CLEAR) {
                break;
            }
            best = stronger;
        }
        best
    }

    /// The share of a constant's held-out loss that a trial saves.
    pub fn score(&mut self, trial: &Trial) -> f64 {
        let constant = self.losses(|_| Vec::new());
        share_saved(self.loss(trial), dense::dot(&constant, &self.mass))
    }

    fn trial(&mut self, choice: Choice) -> Trial {
        let (responder, reach) = (choice.applied_to(self.responder), self.reach);
        let effort = if choice.strength > 0.0 { TRIAL } else { Effort { rounds: 1, ..TRIAL } };
        let losses = self.losses(|fold| {
            let shortlist = responder.shortlist(&mut fold.grams, &fold.chosen);
            let adversary = Adversary::new(reach, &fold.training, choice.strength);
            let outcome = play(responder, &adversary, &shortlist, effort);
            fold.chosen = shortlist.chosen;
            outcome.best.fit.features
        });
        Trial { choice, losses }
    }

    /// Each row's mean held-out loss, with the features that `select` gives in each fold.
    fn losses(&mut self, select: impl Fn(&mut Fold) -> Vec<usize> + Sync + Send) -> Vec<f64> {
        let plain = Fitter { shrinkage: 0.0, ..self.responder.fitter };
        let by_fold = parallel::map_mut(&mut self.folds, |fold| {
            let features = select(fold);
            fold.evaluate(plain, features)
        });
        let mut losses = vec![0.0; self.mass.len()];
        for (fold, own) in self.folds.iter().zip(by_fold) {
            for (&(row, mass), loss) in fold.held_out.iter().zip(own) {
                losses[row] += loss * (mass / self.mass[row]) / self.n_deals as f64;
            }
        }
        losses
    }

    fn loss(&self, trial: &Trial) -> f64 {
        dense::dot(&trial.losses, &self.mass)
    }

    /// The position of the lowest loss; of equals, the first.
    fn best(&self, trials: &[Trial]) -> usize {
        let loss = |at: usize| self.loss(&trials[at]);
        (0..trials.len()).min_by(|&a, &b| loss(a).total_cmp(&loss(b))).unwrap_or(0)
    }

    /// Whether `trial` loses more than `other`, by over `errors` paired standard errors.
    fn is_worse(&self, trial: &Trial, other: &Trial, errors: f64) -> bool {
        let excess = self.loss(trial) - self.loss(other);
        let rows = trial.losses.iter().zip(&other.losses).zip(&self.squares);
        let variance: f64 = rows.map(|((a, b), square)| square * (a - b - excess).powi(2)).sum();
        // Exact fits differ by rounding alone.
        excess > errors * variance.sqrt() + 1e-20
    }
}

impl Fold<'_> {
    /// The loss of each held-out case under the fit on `features`.
    fn evaluate(&mut self, fitter: Fitter, features: Vec<usize>) -> Vec<f64> {
        // So many cases cannot show that anything is rarer than one in as many. Without this
        // limit, one far row would decide between selections.
        let worst = match fitter.loss {
            Loss::Squared => f64::INFINITY,
            Loss::Logistic => {
                2.0 * fitter.cases.ln_1p() * fitter.design.targets.len().min(2) as f64
            }
        };
        let losses = self.judged.entry(features).or_insert_with_key(|features| {
            let fit = fitter.fit(&self.training, features, None);
            self.held_out.iter().map(|&(row, _)| fit.losses[row].min(worst)).collect()
        });
        losses.clone()
    }
}
