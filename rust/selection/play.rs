//! The game: the row player learns by multiplicative weights, and the column player responds.
//!
//! The column player pays `(1 - λ) · mean loss + λ · mean loss of the hardest share`.

use std::collections::BTreeMap;

use super::fit::{Fit, Fitter};
use super::responder::Responder;
use super::response::Shortlist;
use crate::kernels::dense;
use crate::runtime::cancel::checkpoint;
use crate::runtime::parallel;
use crate::solver::capped;

/// What the row player may weigh.
#[derive(Clone, Copy)]
pub enum Reach<'a> {
    /// Rows, with all its weight on no less than this share of them.
    Rows(f64),
    /// These groups of rows. It starts by weighing them equally.
    Groups(&'a [Vec<usize>]),
}

/// The row player. It spreads its weight over units, which are single rows or groups.
pub struct Adversary {
    /// Each unit's rows with their shares of it.
    units: Vec<Vec<(usize, f64)>>,
    /// Each unit's share of the data.
    prior: Vec<f64>,
    caps: Vec<f64>,
    strength: f64,
    n_rows: usize,
}

impl Adversary {
    /// `mass` sums to 1.
    pub fn new(reach: Reach, mass: &[f64], strength: f64) -> Self {
        match reach {
            Reach::Rows(share) => Self::of_rows(mass, share, strength),
            Reach::Groups(groups) => Self::of_groups(mass, groups, strength),
        }
    }

    fn of_rows(mass: &[f64], share: f64, strength: f64) -> Self {
        let kept = || (0..mass.len()).filter(|&row| mass[row] > 0.0);
        let prior: Vec<f64> = kept().map(|row| mass[row]).collect();
        let caps = prior.iter().map(|mass| (mass / share).min(1.0)).collect();
        Self {
            units: kept().map(|row| vec![(row, 1.0)]).collect(),
            prior,
            caps,
            strength,
            n_rows: mass.len(),
        }
    }

    fn of_groups(mass: &[f64], groups: &[Vec<usize>], strength: f64) -> Self {
        let unit = |rows: &Vec<usize>| {
            let total = rows.iter().map(|&row| mass[row]).sum::<f64>().max(f64::MIN_POSITIVE);
            rows.iter().map(|&row| (row, mass[row] / total)).collect()
        };
        let (prior, caps) =
            (vec![1.0 / groups.len() as f64; groups.len()], vec![1.0; groups.len()]);
        Self { units: groups.iter().map(unit).collect(), prior, caps, strength, n_rows: mass.len() }
    }

    /// The weights of the rows before it has learned anything.
    pub fn even_weights(&self) -> Vec<f64> {
        self.weights(&self.prior, 0.0)
    }

    /// A strategy over units as weights on rows, with `strength` against the prior.
    fn weights(&self, strategy: &[f64], strength: f64) -> Vec<f64> {
        let mut weights = vec![0.0; self.n_rows];
        for ((unit, prior), q) in self.units.iter().zip(&self.prior).zip(strategy) {
            let weight = (1.0 - strength) * prior + strength * q;
            unit.iter().for_each(|&(row, share)| weights[row] = weight * share);
        }
        weights
    }

    fn unit_losses(&self, response: &Fit) -> Vec<f64> {
        let loss = |unit: &Vec<(usize, f64)>| {
            unit.iter().map(|&(row, share)| share * response.losses[row]).sum()
        };
        self.units.iter().map(loss).collect()
    }

    fn best_reply(&self, losses: &[f64]) -> Vec<f64> {
        capped::fill_lowest(&Vec::from_iter(losses.iter().map(|loss| -loss)), &self.caps)
    }

    fn cost(&self, losses: &[f64], strategy: &[f64]) -> f64 {
        (1.0 - self.strength) * dense::dot(losses, &self.prior)
            + self.strength * dense::dot(losses, strategy)
    }
}

/// How long a game is played.
#[derive(Clone, Copy)]
pub struct Effort {
    pub rounds: usize,
    /// Frank-Wolfe steps that fit each set's coefficients to the row player.
    pub refits: usize,
}

/// A fit, judged against the row player's best reply to it.
pub struct Judged {
    pub fit: Fit,
    /// The weights that it was fitted with.
    pub weights: Vec<f64>,
    /// What it pays, without the penalty.
    pub cost: f64,
}

impl Judged {
    fn objective(&self) -> f64 {
        self.cost + self.fit.penalty
    }
}

/// The end of a game.
pub struct Outcome {
    /// The response that pays least against its worst case.
    pub best: Judged,
    /// The most that the row player forced a response to pay.
    pub forced: f64,
    /// How often each feature was played in the second half.
    pub frequencies: Vec<f64>,
    /// The row player's mean strategy in the second half.
    pub hardness: Vec<f64>,
}

/// Plays with only the features of a shortlist, from those that it has chosen.
pub fn play(
    responder: Responder,
    adversary: &Adversary,
    Shortlist { chosen, pool }: &Shortlist,
    effort: Effort,
) -> Outcome {
    let design = &responder.fitter.design.narrowed(pool);
    let narrow = Responder { fitter: Fitter { design, ..responder.fitter }, ..responder };
    let start = chosen.iter().map(|feature| pool.partition_point(|other| other < feature));
    let mut outcome = play_rounds(narrow, adversary, &Vec::from_iter(start), effort);

    outcome.best.fit.features.iter_mut().for_each(|feature| *feature = pool[*feature]);
    let mut frequencies = vec![0.0; responder.fitter.design.features.len()];
    for (&feature, &frequency) in pool.iter().zip(&outcome.frequencies) {
        frequencies[feature] = frequency;
    }
    Outcome { frequencies, ..outcome }
}

fn play_rounds(
    responder: Responder,
    adversary: &Adversary,
    start: &[usize],
    Effort { rounds, refits }: Effort,
) -> Outcome {
    // Without strength the row player only watches, and one response answers every round.
    let is_heard = adversary.strength > 0.0;
    let n_late = (rounds - rounds / 2) as f64;
    let mut logits: Vec<f64> = adversary.prior.iter().map(|share| share.ln()).collect();
    let mut counts = vec![0.0; responder.fitter.design.features.len()];
    let mut mean = vec![0.0; logits.len()];
    let mut response = responder.respond(&adversary.even_weights(), start);
    let first_losses = adversary.unit_losses(&response);
    // The floor keeps the rounding of an exact fit from looking like hardness.
    let scale = dense::dot(&first_losses, &adversary.best_reply(&first_losses)).max(1e-15);
    let mut forced = 0.0_f64;
    // Each distinct set, with the last strategy that it answered.
    let mut met = BTreeMap::new();
    for round in 0..rounds {
        checkpoint();
        let strategy = capped::project_entropy(&logits, &adversary.caps);
        if is_heard && round > 0 {
            let weights = adversary.weights(&strategy, adversary.strength);
            response = responder.respond(&weights, &response.features);
        }
        let losses = adversary.unit_losses(&response);
        forced = forced.max(adversary.cost(&losses, &strategy));
        dense::add_scaled(&mut logits, 1.0 / (scale * (round as f64 + 1.0).sqrt()), &losses);
        if round >= rounds / 2 {
            response.features.iter().for_each(|&feature| counts[feature] += 1.0);
            dense::add_scaled(&mut mean, 1.0 / n_late, &strategy);
        }
        met.insert(response.features.clone(), strategy);
    }

    let best = if is_heard {
        let met = Vec::from_iter(met);
        let refitted = parallel::map(met.len(), |at| {
            let (features, strategy) = &met[at];
            refit(responder.fitter, adversary, features, strategy.clone(), refits)
        });
        cheapest(refitted.into_iter())
    } else {
        Judged { fit: response, weights: adversary.even_weights(), cost: forced }
    };
    Outcome {
        forced: forced.min(best.cost),
        best,
        frequencies: counts.iter().map(|count| count / n_late).collect(),
        hardness: adversary.weights(&mean, 1.0),
    }
}

/// The coefficients of `features` that pay least against their worst case.
fn refit(
    fitter: Fitter,
    adversary: &Adversary,
    features: &[usize],
    mut strategy: Vec<f64>,
    steps: usize,
) -> Judged {
    cheapest((0..steps).map(|step| {
        let weights = adversary.weights(&strategy, adversary.strength);
        let fit = fitter.fit(&weights, features, None);
        let losses = adversary.unit_losses(&fit);
        let reply = adversary.best_reply(&losses);
        // The strategy comes from the game and is already good, so steps start small.
        let size = 2.0 / (step as f64 + 8.0);
        strategy.iter_mut().zip(&reply).for_each(|(q, reply)| *q += size * (reply - *q));
        Judged { fit, weights, cost: adversary.cost(&losses, &reply) }
    }))
}

fn cheapest(fits: impl Iterator<Item = Judged>) -> Judged {
    fits.min_by(|a, b| a.objective().total_cmp(&b.objective())).expect("a game has a round")
}
