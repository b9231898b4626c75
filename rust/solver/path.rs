//! One player's basic variables on the straight path from a game that is solved to the true one.

use crate::kernels::dense;
use crate::runtime::rng;

/// A smaller entry counts as zero, in a game whose payoffs are at most 1 in size.
pub const MIN_PIVOT: f64 = 1e-7;
/// How far below zero rounding may leave a probability or a slack.
pub const TOLERANCE: f64 = 1e-11;
/// The place of the game's value, which has no sign to keep.
pub const VALUE: usize = 1;
/// The least start of a variable, as a share of the mean one.
const LEAST_START: f64 = 1e-2;

/// The probabilities of the player's lines in play, and the slacks of the opponent's other lines.
#[derive(Default)]
pub struct Path {
    /// In the game reached so far, where none is negative.
    now: Vec<f64>,
    /// In the true game.
    pub end: Vec<f64>,
}

impl Path {
    /// Sets out from about `starts`, of which none is negative.
    pub fn start_near(&mut self, starts: Vec<f64>) {
        let mean = starts.iter().sum::<f64>() / starts.len() as f64;
        self.now = starts;
        // Starts that are positive and all different keep a degenerate game from stalling.
        for (place, now) in self.now.iter_mut().enumerate() {
            let jitter = 1.0 + rng::mix(0, place as u64) as f64 / u64::MAX as f64;
            *now += LEAST_START * mean * jitter;
        }
    }

    /// Sets out again from the end. Negative variables start alike, so that the worst vanishes first.
    pub fn restart(&mut self) {
        let mean = self.end.iter().map(|end| end.abs()).sum::<f64>() / self.end.len() as f64;
        let start = |&end: &f64| if end < -TOLERANCE { mean } else { end.abs() };
        self.start_near(self.end.iter().map(start).collect());
    }

    /// The share of the remaining way at which a variable first reaches zero, and its place.
    /// The share is infinite if none does.
    pub fn first_to_vanish(&self) -> (f64, usize) {
        let (mut least, mut first) = (f64::INFINITY, 0);
        for (place, (&now, &end)) in self.now.iter().zip(&self.end).enumerate() {
            if (end < -TOLERANCE) & (now < least * (now - end)) & (place != VALUE) {
                (least, first) = (now / (now - end), place);
            }
        }
        (least, first)
    }

    /// Goes this share of the remaining way.
    pub fn advance(&mut self, share: f64) {
        for (now, end) in self.now.iter_mut().zip(&self.end) {
            *now = (*now + share * (end - *now)).max(0.0);
        }
    }

    /// The variable that reaches zero first when each falls by `sign` times its rate.
    pub fn first_to_block(&self, rates: &[f64], sign: f64) -> Option<usize> {
        let (mut least, mut first) = (f64::INFINITY, None);
        for (place, (&now, &rate)) in self.now.iter().zip(rates).enumerate() {
            let rate = sign * rate;
            if (rate > MIN_PIVOT) & (now < least * rate) & (place != VALUE) {
                (least, first) = (now / rate, Some(place));
            }
        }
        first
    }

    /// Puts at `place` the variable that lowers the others by `sign` times `rates`.
    pub fn replace(&mut self, place: usize, rates: &[f64], sign: f64) {
        for values in [&mut self.now, &mut self.end] {
            let step = values[place] / rates[place];
            dense::add_scaled(values, -step, rates);
            values[place] = sign * step;
        }
    }
}
