//! Cox's partial likelihood, with Efron's rule for ties. The one output is a log hazard ratio.
//!
//! A row's *risk* is its mass times the exponential of its score. One pass backward in time adds up
//! the risk at each event time, and one forward gives each row the events that it should have had.

use std::sync::Arc;

use super::imitation::Imitation;
use super::{Layout, Loss, MIN_CURVATURE, Outputs, Parameters, Scored, unsuitable};
use crate::data::{Spell, Targets, n_times};
use crate::kernels::masked::padded;
use crate::kernels::{dense, math};
use crate::runtime::error::Result;

/// Efron's sum has a term for each tied event. More than this many are taken in equal blocks.
const MOST_TERMS: f64 = 256.0;
/// Scores count up to this far from their mean, which is as far as [`math::exp`] reaches.
const REACH: f64 = 60.0;
/// Lifts the mean of any such exponentials above 1, where [`math::ln`] works.
const LIFT: f64 = (1_u128 << 100) as f64;

/// Its [`Scored::parts`] are each row's expected events, each row's hazard ratio against the mean
/// score, and each time's total risk. Its [`Scored::losses`] are the one mean loss. Its
/// [`Scored::baseline`] is Breslow's hazard at each time, for a row of the mean score.
#[derive(Clone)]
struct Cox {
    spells: Vec<Spell>,
    masses: Vec<f64>,
    /// The mass of each row's event, or 0.
    events: Vec<f64>,
    times: Vec<Time>,
    terms: Vec<Term>,
}

/// An event time.
#[derive(Clone, Copy, Default)]
struct Time {
    /// The mass of its events.
    events: f64,
    /// Whether some row is at risk at the time before it too. Sums start anew where none is, so
    /// that one stratum leaves no rounding in the next.
    continues: bool,
}

/// One term of Efron's sum.
#[derive(Clone, Copy)]
struct Term {
    time: usize,
    mass: f64,
    /// The share of the tied events' risk that is still there.
    left: f64,
}

pub fn new(targets: Targets, _: Parameters) -> Result<Arc<dyn Loss>> {
    let Targets::Spells { spells, masses } = targets else { return Err(unsuitable("cox")) };
    let mut times = vec![Time::default(); n_times(&spells)];
    let (mut counts, mut reaches) = (vec![0.0; times.len()], vec![0; times.len()]);
    for (spell, mass) in spells.iter().zip(&masses) {
        if let Some((first, last)) = spell.ends() {
            reaches[first] = last.max(reaches[first]);
        }
        if let Some(time) = spell.event() {
            times[time].events += mass;
            counts[time] += spell.count;
        }
    }
    let mut reach = 0;
    for at in 1..times.len() {
        reach = reaches[at - 1].max(reach);
        times[at].continues = reach >= at;
    }
    let with_events = (0..times.len()).filter(|&time| times[time].events > 0.0);
    let terms =
        with_events.flat_map(|time| terms(time, times[time].events, counts[time])).collect();
    let event = |(spell, &mass): (&Spell, &f64)| if spell.has_event { mass } else { 0.0 };
    let events = spells.iter().zip(&masses).map(event).collect();
    Ok(Arc::new(Cox { spells, masses, events, times, terms }))
}

/// Those of `count` tied events with this `mass` in all.
fn terms(time: usize, mass: f64, count: f64) -> impl Iterator<Item = Term> {
    let count = count.round().max(1.0);
    let n_terms = count.min(MOST_TERMS);
    (0..n_terms as u32).map(move |term| {
        let gone = (f64::from(term) + 0.5) / n_terms - 0.5 / count;
        Term { time, mass: mass / n_terms, left: 1.0 - gone }
    })
}

impl Cox {
    /// For each time, the risk of the rows that outlast it, and that of the rows with an event then.
    fn risks(&self, ratios: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let zeros = || vec![0.0; self.times.len()];
        let (mut entering, mut outlasting, mut tied) = (zeros(), zeros(), zeros());
        for ((spell, mass), ratio) in self.spells.iter().zip(&self.masses).zip(ratios) {
            if let Some((first, last)) = spell.ends() {
                let leaving = if spell.has_event { &mut tied } else { &mut outlasting };
                leaving[last] += mass * ratio;
                entering[first] += mass * ratio;
            }
        }
        for at in (1..self.times.len()).rev().filter(|&at| self.times[at].continues) {
            outlasting[at - 1] += (outlasting[at] + tied[at] - entering[at]).max(0.0);
        }
        (outlasting, tied)
    }

    /// For each row, the sum of `hazards` over its spell. At its event it gets `own_hazards` instead.
    fn cumulated(&self, hazards: &[f64], own_hazards: &[f64]) -> Vec<f64> {
        let mut before = vec![0.0; self.times.len()];
        for at in (1..self.times.len()).filter(|&at| self.times[at].continues) {
            before[at] = before[at - 1] + hazards[at - 1];
        }
        let of_spell = |spell: &Spell| {
            let at_last = if spell.has_event { own_hazards } else { hazards };
            spell.ends().map_or(0.0, |(first, last)| before[last] - before[first] + at_last[last])
        };
        self.spells.iter().map(of_spell).collect()
    }
}

impl Loss for Cox {
    fn outputs(&self) -> Outputs {
        Outputs { is_hazard: true, ..Outputs::single(0.0, Layout::Relative) }
    }

    fn masses(&self) -> &[f64] {
        &self.masses
    }

    fn score(&self, scores: Vec<Vec<f64>>) -> Scored {
        let mean = dense::dot(&scores[0], &self.masses);
        let mut ratios: Vec<f64> =
            scores[0].iter().map(|score| (score - mean).clamp(-REACH, REACH)).collect();
        let of_events = dense::dot(&ratios, &self.events);
        math::exp(&mut ratios);
        let (outlasting, tied) = self.risks(&ratios);

        let mut hazards = vec![0.0; self.times.len()];
        let mut own_hazards = hazards.clone();
        let mut logarithms = Vec::with_capacity(self.terms.len());
        for &Term { time, mass, left } in &self.terms {
            let risk = (outlasting[time] + left * tied[time]).max(f64::MIN_POSITIVE);
            hazards[time] += mass / risk;
            own_hazards[time] += left * mass / risk;
            // Against the tied events alone, so that scores which foretell every event lose nothing.
            logarithms.push(risk / (left * self.times[time].events) * LIFT);
        }
        math::ln(&mut logarithms);
        let lift = LIFT.ln();
        let of_risks: f64 =
            self.terms.iter().zip(logarithms).map(|(term, own)| term.mass * (own - lift)).sum();

        let mut expected = self.cumulated(&hazards, &own_hazards);
        expected.iter_mut().zip(&ratios).for_each(|(hazard, ratio)| *hazard *= ratio);
        let mut risks = outlasting;
        dense::add_scaled(&mut risks, 1.0, &tied);
        let hazard = |(time, risk): (&Time, &f64)| time.events / risk.max(f64::MIN_POSITIVE);
        let baseline = self.times.iter().zip(&risks).map(hazard).collect();
        let losses = vec![(of_risks - of_events).max(0.0)];
        Scored { scores, parts: vec![expected, ratios, risks], losses, baseline }
    }

    fn value(&self, scored: &Scored) -> f64 {
        scored.losses[0]
    }

    fn gradients(&self, scored: &Scored, _output: usize) -> Vec<f32> {
        let rows = self.events.iter().zip(&self.masses).zip(&scored.parts[0]);
        padded(rows.map(|((event, mass), expected)| event - mass * expected))
    }

    /// At a fixed baseline hazard, which is a bound on that with a baseline that follows.
    fn curvatures(&self, scored: &Scored, _output: usize) -> Vec<f32> {
        let rows = self.masses.iter().zip(&scored.parts[0]);
        padded(rows.map(|(mass, expected)| mass * (expected + MIN_CURVATURE)))
    }

    /// What the row would add to the partial likelihood of the others: to first order for the
    /// events that it is at risk of, and in full for its own.
    fn on_cell(&self, scored: &Scored, cell: usize) -> f64 {
        let own_risk = scored.parts[1][cell] / self.spells.len() as f64;
        let of_event = |time: usize| (scored.parts[2][time] / own_risk).ln_1p() - 1.0;
        scored.parts[0][cell] + self.spells[cell].event().map_or(0.0, of_event)
    }

    fn imitating(&self, scored: &Scored) -> Arc<dyn Loss> {
        Imitation::of(self, scored)
    }
}
