//! The Fictitious Play step on small integer payoffs, with one byte for each sum.
//!
//! Only a move's distance behind the leader matters. While no sum moves by more than `reach`, a
//! move over `2 · reach` behind cannot draw level, so its distance may be clipped there. Bytes are
//! re-based in this way from 16-bit sums, and those, far less often, from the exact ones.

use fearless_simd::{Simd, i8x64, i16x32, prelude::*};

use super::lines::Lines;
use super::play::Player;
use crate::runtime::error::Result;

/// The largest payoff that this kernel takes. Above it the sums would be re-based so often that
/// floats, which add such integers exactly too, are as fast.
pub const MAX_NARROW_PAYOFF: i8 = 16;

const LANES: usize = 64;
/// Vectors searched together, few enough to be numbered in a byte.
const GROUP: usize = 64;
/// How far a byte may move between two re-basings. Clipped sums span four times this distance.
const BYTE_REACH: i16 = 63;
/// The same for a 16-bit sum.
const SHORT_REACH: i16 = 8191;
/// Looking ahead costs about two steps, and does not pay if a re-basing is nearer than this.
const FEWEST_REPEATS: u8 = 8;

/// Sums of small integers, 64 to a 512-bit vector.
pub struct NarrowPlayer {
    bytes: Lines<i8>,
    bytes_at_rebase: Vec<i8>,
    shorts: Vec<i16>,
    shorts_at_rebase: Vec<i16>,
    exact: Vec<i64>,
    magnitude: i8,
    /// Steps between two re-basings of the bytes.
    period: u8,
    steps_left: u8,
    periods_left: i16,
}

impl NarrowPlayer {
    #[inline(always)]
    fn rebase_bytes(&mut self) {
        let bytes = self.bytes.line(0).iter().zip(&self.bytes_at_rebase);
        for (short, (&now, &before)) in self.shorts.iter_mut().zip(bytes) {
            *short += i16::from(now - before);
        }
        if self.periods_left == 0 {
            self.rebase_shorts();
        }
        self.periods_left -= 1;
        let leader = self.shorts.iter().copied().fold(i16::MAX, i16::min);
        for (byte, &short) in self.bytes_at_rebase.iter_mut().zip(&self.shorts) {
            let behind = (short - leader).min(2 * BYTE_REACH + 1);
            *byte = (behind - (BYTE_REACH + 1)) as i8;
        }
        self.bytes.line_mut(0).copy_from_slice(&self.bytes_at_rebase);
        self.steps_left = self.period;
    }

    fn rebase_shorts(&mut self) {
        let shorts = self.shorts.iter().zip(&self.shorts_at_rebase);
        for (exact, (&now, &before)) in self.exact.iter_mut().zip(shorts) {
            *exact += i64::from(now - before);
        }
        let leader = self.exact.iter().copied().fold(i64::MAX, i64::min);
        for (short, &exact) in self.shorts.iter_mut().zip(&self.exact) {
            *short = (exact - leader).min(2 * i64::from(SHORT_REACH) + 1) as i16;
        }
        self.shorts_at_rebase.copy_from_slice(&self.shorts);
        self.periods_left = SHORT_REACH / BYTE_REACH;
    }
}

impl Player for NarrowPlayer {
    type Payoff = i8;
    const SUM_BYTES: usize = 1;

    fn new(len: usize, magnitude: f64) -> Result<Self> {
        let padded = len.next_multiple_of(LANES);
        let mut exact = vec![0; len];
        exact.resize(padded, i64::MAX / 2);
        Ok(Self {
            bytes: Lines::zeros(1, padded)?,
            bytes_at_rebase: vec![0; padded],
            shorts: vec![0; padded],
            shorts_at_rebase: vec![0; padded],
            exact,
            magnitude: magnitude as i8,
            period: (f64::from(BYTE_REACH) / magnitude.max(1.0)) as u8,
            steps_left: 0,
            periods_left: 0,
        })
    }

    #[inline(always)]
    fn reply<S: Simd, const MAXIMISE: bool>(&mut self, simd: S, line: &[i8]) -> usize {
        if self.steps_left == 0 {
            self.rebase_bytes();
        }
        self.steps_left -= 1;
        let sums = self.bytes.line_mut(0).as_chunks_mut::<LANES>().0;
        let payoffs = line.as_chunks::<LANES>().0;
        if sums.len() <= GROUP {
            return add_group::<S, MAXIMISE>(simd, sums, payoffs).1;
        }
        let (mut best, mut best_move) = (i8::MAX, 0);
        let groups = sums.chunks_mut(GROUP).zip(payoffs.chunks(GROUP));
        for (group, (sums, payoffs)) in groups.enumerate() {
            let (least, place) = add_group::<S, MAXIMISE>(simd, sums, payoffs);
            if least < best {
                (best, best_move) = (least, group * GROUP * LANES + place);
            }
        }
        best_move
    }

    /// Moves that gain on the leader are of two kinds: those that gain 1 a step, and those that
    /// gain more, which are all taken to gain the most that a move can. That spares a division
    /// for each, and is exact for payoffs of -1, 0 and 1.
    #[inline(always)]
    fn safe_repeats<S: Simd, const MAXIMISE: bool>(
        &self,
        simd: S,
        line: &[i8],
        leader: usize,
    ) -> u8 {
        if self.steps_left < FEWEST_REPEATS {
            return 0;
        }
        let sums = self.bytes.line(0);
        let far = i8x64::splat(simd, i8::MAX);
        let (mut nearest_gaining, mut nearest_fast) = (far, far);
        let leader_payoff = i8x64::splat(simd, line[leader]);
        for (sum, payoff) in sums.as_chunks::<LANES>().0.iter().zip(line.as_chunks::<LANES>().0) {
            let sum = i8x64::load_array_ref(simd, sum);
            let payoff = i8x64::load_array_ref(simd, payoff);
            let gain = if MAXIMISE { payoff - leader_payoff } else { leader_payoff - payoff };
            nearest_gaining = nearest_gaining.min(gain.simd_gt(0).select(sum, far));
            nearest_fast = nearest_fast.min(gain.simd_gt(1).select(sum, far));
        }
        // A move that draws level may win the tie.
        let room = |nearest: i8| nearest.abs_diff(sums[leader]).saturating_sub(1);
        let most_gain = self.magnitude + if MAXIMISE { -line[leader] } else { line[leader] };
        let before_fast = room(nearest_fast.reduce_min()) / most_gain.max(1) as u8;
        room(nearest_gaining.reduce_min()).min(before_fast).min(self.steps_left)
    }

    #[inline(always)]
    fn repeat<S: Simd, const MAXIMISE: bool>(&mut self, simd: S, line: &[i8], times: u8) {
        let factor = if MAXIMISE { -(times as i8) } else { times as i8 };
        let sums = self.bytes.line_mut(0).as_chunks_mut::<LANES>().0;
        for (sum, payoff) in sums.iter_mut().zip(line.as_chunks::<LANES>().0) {
            let step = i8x64::load_array_ref(simd, payoff) * factor;
            (i8x64::load_array_ref(simd, sum) + step).store_array(sum);
        }
        self.steps_left -= times;
    }
}

/// Returns the least of the new sums, and its first place.
#[inline(always)]
fn add_group<S: Simd, const MAXIMISE: bool>(
    simd: S,
    sums: &mut [[i8; LANES]],
    payoffs: &[[i8; LANES]],
) -> (i8, usize) {
    let mut least = i8x64::splat(simd, i8::MAX);
    let mut vector = i8x64::splat(simd, 0);
    let one = i8x64::splat(simd, 1);
    // Each lane remembers the vector in which it first met its minimum.
    let mut least_vector = vector;
    for (sum, payoff) in sums.iter_mut().zip(payoffs) {
        let (old, step) = (i8x64::load_array_ref(simd, sum), i8x64::load_array_ref(simd, payoff));
        let new = if MAXIMISE { old - step } else { old + step };
        new.store_array(sum);
        least_vector = new.simd_lt(least).select(vector, least_vector);
        least = least.min(new);
        vector += one;
    }
    // With the sum in the high byte and its vector in the low one, one minimum finds both.
    let sum_pairs: i16x32<S> = least.bitcast();
    let vector_pairs: i16x32<S> = least_vector.bitcast();
    let of_even_lanes = (sum_pairs << 8) | (vector_pairs & 0xff);
    let of_odd_lanes = (sum_pairs & !0xff) | (vector_pairs >> 8);
    let [winner, first] = of_even_lanes.min(of_odd_lanes).reduce_min().to_be_bytes();
    let hits = least.simd_eq(winner as i8) & least_vector.simd_eq(first as i8);
    (winner as i8, usize::from(first) * LANES + hits.to_bitmask().trailing_zeros() as usize)
}
