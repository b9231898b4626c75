//! The log loss of ordered levels under a cumulative logit. The log-odds of a level above a cut point
//! are the score less that cut point.
//!
//! A level between the cut points `a` and `b` has the probability `σ(s - a) · σ(b - s) · (1 - eᵃ⁻ᵇ)`
//! at the score `s`. So each row costs two logistic losses, however many levels there are. The cut
//! points are solved anew for any scores, so that the rest of a fit never sees them.

use std::f64::consts::PI;
use std::sync::Arc;

use super::imitation::Imitation;
use super::{Layout, Loss, MIN_CURVATURE, MIN_SHARE, Outputs, Parameters, Scored, unsuitable};
use crate::data::Targets;
use crate::kernels::masked::padded;
use crate::kernels::{dense, math};
use crate::runtime::error::Result;

/// The cut points are solved once a Newton step promises less than this share of the loss.
const SOLVED: f64 = 1e-11;
const NEWTON_STEPS: usize = 50;
const HALVINGS: i32 = 30;

/// Its [`Scored::parts`] are each row's probabilities of a lower level and of a higher one than its
/// own, and its [`Scored::baseline`] is the cut points between the levels that have mass.
#[derive(Clone)]
struct Ordinal {
    /// Among the levels that have mass. A row of another level is judged as one of a neighbour.
    levels: Vec<u32>,
    masses: Vec<f64>,
    level_masses: Vec<f64>,
}

pub fn new(targets: Targets, _: Parameters) -> Result<Arc<dyn Loss>> {
    let Targets::Levels { mut levels, masses } = targets else { return Err(unsuitable("ordinal")) };
    let mut totals = vec![0.0; levels.iter().max().map_or(0, |&highest| highest as usize + 1)];
    levels.iter().zip(&masses).for_each(|(&level, mass)| totals[level as usize] += mass);
    let (mut places, mut level_masses) = (Vec::new(), Vec::new());
    for total in totals {
        level_masses.extend((total > 0.0).then_some(total.max(MIN_SHARE)));
        places.push(level_masses.len().saturating_sub(1) as u32);
    }
    if level_masses.is_empty() {
        return Err(unsuitable("ordinal"));
    }
    levels.iter_mut().for_each(|level| *level = places[*level as usize]);
    Ok(Arc::new(Ordinal { levels, masses, level_masses }))
}

/// The cut points with the infinite ones at both ends, so that level `k` lies from `k` to `k + 1`.
fn bounds(cuts: &[f64]) -> Vec<f64> {
    [&[f64::NEG_INFINITY], cuts, &[f64::INFINITY]].concat()
}

impl Ordinal {
    /// Exact for equal scores. Scores that vary widen the distribution, and its quantiles with it.
    fn first_cuts(&self, scores: &[f64]) -> Vec<f64> {
        let mean = dense::dot(scores, &self.masses);
        let squares: Vec<f64> = scores.iter().map(|score| (score - mean).powi(2)).collect();
        let stretch = (1.0 + dense::dot(&squares, &self.masses) * 3.0 / (PI * PI)).sqrt();
        let mut above = self.level_masses.clone();
        (1..above.len()).rev().for_each(|level| above[level - 1] += above[level]);
        let mut below = 0.0;
        let cut = |(mass, above): (&f64, &f64)| {
            below += mass;
            mean + stretch * (below / above).ln()
        };
        self.level_masses.iter().zip(&above[1..]).map(cut).collect()
    }

    /// All of a [`Scored`] but its scores.
    fn at(&self, scores: &[f64], cuts: Vec<f64>) -> Scored {
        let bounds = bounds(&cuts);
        let of_width = |ends: &[f64]| -(-(ends[0] - ends[1]).exp_m1()).ln();
        let of_widths: Vec<f64> = bounds.windows(2).map(of_width).collect();
        let rows = || scores.iter().zip(&self.levels).map(|(score, &own)| (score, own as usize));
        let (lower, mut losses) =
            math::logistic(&Vec::from_iter(rows().map(|(score, own)| bounds[own] - score)));
        let (higher, of_higher) =
            math::logistic(&Vec::from_iter(rows().map(|(score, own)| score - bounds[own + 1])));
        for ((loss, other), &level) in losses.iter_mut().zip(of_higher).zip(&self.levels) {
            *loss += other + of_widths[level as usize];
        }
        Scored { scores: Vec::new(), parts: vec![lower, higher], losses, baseline: cuts }
    }

    /// The Newton step of the cut points, and the loss that it promises to save.
    fn newton_step(&self, scored: &Scored) -> (Vec<f64>, f64) {
        let bounds = bounds(&scored.baseline);
        let (mut gradients, mut diagonal) = (vec![0.0; bounds.len()], vec![0.0; bounds.len()]);
        let chances = scored.parts[0].iter().zip(&scored.parts[1]);
        for ((lower, higher), (&level, mass)) in chances.zip(self.levels.iter().zip(&self.masses)) {
            let level = level as usize;
            gradients[level] -= mass * lower;
            gradients[level + 1] += mass * higher;
            diagonal[level] += mass * (lower * (1.0 - lower) + MIN_CURVATURE);
            diagonal[level + 1] += mass * (higher * (1.0 - higher) + MIN_CURVATURE);
        }
        // Each level pushes its two cut points apart.
        let mut couplings = Vec::new();
        for (level, mass) in self.level_masses.iter().enumerate() {
            let push = 1.0 / (bounds[level + 1] - bounds[level]).exp_m1();
            gradients[level] -= mass * push;
            gradients[level + 1] += mass * push;
            couplings.push(mass * push * (1.0 + push));
        }
        let inner = 1..bounds.len() - 1;
        let step =
            solve_chain(&diagonal[inner.clone()], &couplings[1..], &gradients[inner.clone()]);
        let promise = dense::dot(&step, &gradients[inner]) / 2.0;
        (step, promise)
    }
}

/// Solves `own[k] · x[k] + Σ coupling · (x[k] - x[neighbour]) = right[k]`, where `couplings[k]` joins
/// `k` and `k + 1`, and the last is 0. No step subtracts, so the huge coupling of a rare level is safe.
fn solve_chain(own: &[f64], couplings: &[f64], right: &[f64]) -> Vec<f64> {
    let (mut own, mut solution) = (own.to_vec(), right.to_vec());
    for at in 1..own.len() {
        let passed = couplings[at - 1] / (own[at - 1] + couplings[at - 1]);
        own[at] += passed * own[at - 1];
        solution[at] += passed * solution[at - 1];
    }
    let mut next = 0.0;
    for at in (0..own.len()).rev() {
        next = (solution[at] + couplings[at] * next) / (own[at] + couplings[at]);
        solution[at] = next;
    }
    solution
}

impl Loss for Ordinal {
    fn outputs(&self) -> Outputs {
        Outputs::single(0.0, Layout::Relative)
    }

    fn masses(&self) -> &[f64] {
        &self.masses
    }

    fn score(&self, scores: Vec<Vec<f64>>) -> Scored {
        let mut best = self.at(&scores[0], self.first_cuts(&scores[0]));
        for _ in 0..NEWTON_STEPS {
            let (value, (step, promise)) = (self.value(&best), self.newton_step(&best));
            if promise <= SOLVED * value {
                break;
            }
            let moved = |halvings: i32| {
                let mut cuts = best.baseline.clone();
                dense::add_scaled(&mut cuts, 0.5_f64.powi(halvings), &step);
                cuts.is_sorted_by(|a, b| a < b).then(|| self.at(&scores[0], cuts))
            };
            match (0..HALVINGS).filter_map(moved).find(|tried| self.value(tried) < value) {
                Some(better) => best = better,
                None => break,
            }
        }
        Scored { scores, ..best }
    }

    fn value(&self, scored: &Scored) -> f64 {
        dense::dot(&self.masses, &scored.losses)
    }

    fn gradients(&self, scored: &Scored, _output: usize) -> Vec<f32> {
        let rows = scored.parts[0].iter().zip(&scored.parts[1]).zip(&self.masses);
        padded(rows.map(|((lower, higher), mass)| mass * (lower - higher)))
    }

    /// At fixed cut points, which is a bound on that with cut points that follow.
    fn curvatures(&self, scored: &Scored, _output: usize) -> Vec<f32> {
        let rows = scored.parts[0].iter().zip(&scored.parts[1]).zip(&self.masses);
        padded(rows.map(|((lower, higher), mass)| {
            mass * (lower * (1.0 - lower) + higher * (1.0 - higher) + MIN_CURVATURE)
        }))
    }

    /// The pulls of the lower and the higher levels cancel in part, but their errors do not.
    fn errors(&self, scored: &Scored) -> Vec<f64> {
        let rows = scored.parts[0].iter().zip(&scored.parts[1]).zip(&self.masses);
        rows.map(|((lower, higher), mass)| mass * (lower + higher)).collect()
    }

    fn on_cell(&self, scored: &Scored, cell: usize) -> f64 {
        scored.losses[cell]
    }

    fn imitating(&self, scored: &Scored) -> Arc<dyn Loss> {
        Imitation::of(self, scored)
    }
}
