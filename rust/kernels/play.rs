//! The Fictitious Play step: add one line to a player's sums and find the best reply, in one pass.
//!
//! Ties go to the lowest index. `MAXIMISE` is true for the column player, whose sums are kept
//! negated so that both players look for a minimum.

use fearless_simd::{Level, Simd, dispatch, f64x8, prelude::*};

use super::lines::Lines;
use crate::runtime::error::Result;

/// One player's running sums.
pub trait Player: Sized {
    /// How payoffs are stored.
    type Payoff: Copy + Default;
    /// The size of one sum.
    const SUM_BYTES: usize;
    /// Zero sums for `len` moves, in a game whose payoffs are at most `magnitude` in size.
    fn new(len: usize, magnitude: f64) -> Result<Self>;
    /// Adds the opponent's line and returns the best move.
    fn reply<S: Simd, const MAXIMISE: bool>(&mut self, simd: S, line: &[Self::Payoff]) -> usize;
    /// How many more times `line` can surely be added with `leader` still the best move.
    /// Floats say 0, since a product is not rounded as a repeated sum is.
    fn safe_repeats<S: Simd, const MAXIMISE: bool>(
        &self,
        _simd: S,
        _line: &[Self::Payoff],
        _leader: usize,
    ) -> u8 {
        0
    }
    /// Adds `line` several times at once, but no more often than is safe.
    fn repeat<S: Simd, const MAXIMISE: bool>(
        &mut self,
        _simd: S,
        _line: &[Self::Payoff],
        _times: u8,
    ) {
    }
}

/// One run of Algorithm 1, which can be continued.
pub struct Run<P> {
    rows: P,
    columns: P,
    last_row: usize,
    last_column: usize,
    steps_left: u64,
    /// How often each row was played; the opening row counts once.
    pub row_counts: Vec<u64>,
    /// How often each column was played.
    pub column_counts: Vec<u64>,
}

impl<P: Player> Run<P> {
    /// A run that opens with row `start`.
    pub fn new(n_rows: usize, n_columns: usize, magnitude: f64, start: usize) -> Result<Self> {
        let mut row_counts = vec![0; n_rows];
        row_counts[start] = 1;
        Ok(Self {
            rows: P::new(n_rows, magnitude)?,
            columns: P::new(n_columns, magnitude)?,
            last_row: start,
            last_column: 0,
            steps_left: 0,
            row_counts,
            column_counts: vec![0; n_columns],
        })
    }

    /// Plays `steps` more steps of each of `runs`, on the two layouts of one matrix.
    pub fn advance(
        runs: &mut [Self],
        level: Level,
        by_row: &Lines<P::Payoff>,
        by_column: &Lines<P::Payoff>,
        steps: u64,
    ) {
        dispatch!(level, simd => Self::steps(runs, simd, by_row, by_column, steps));
    }

    /// A reply cannot begin until the last one's winner is known. Runs take turns, so that the
    /// processor works on one while another waits.
    #[inline(always)]
    fn steps<S: Simd>(
        runs: &mut [Self],
        simd: S,
        by_row: &Lines<P::Payoff>,
        by_column: &Lines<P::Payoff>,
        steps: u64,
    ) {
        runs.iter_mut().for_each(|run| run.steps_left = steps);
        while runs.iter().any(|run| run.steps_left > 0) {
            for run in runs.iter_mut().filter(|run| run.steps_left > 0) {
                run.last_column = run.columns.reply::<S, true>(simd, by_row.padded(run.last_row));
            }
            for run in runs.iter_mut().filter(|run| run.steps_left > 0) {
                run.last_row = run.rows.reply::<S, false>(simd, by_column.padded(run.last_column));
                run.count(1);
            }
            for run in &mut *runs {
                run.skip_repeats(simd, by_row, by_column);
            }
        }
    }

    /// Late in a run both players keep their moves for many steps, which are taken here as one.
    #[inline(always)]
    fn skip_repeats<S: Simd>(
        &mut self,
        simd: S,
        by_row: &Lines<P::Payoff>,
        by_column: &Lines<P::Payoff>,
    ) {
        let (row, column) = (by_row.padded(self.last_row), by_column.padded(self.last_column));
        let for_columns = self.columns.safe_repeats::<S, true>(simd, row, self.last_column);
        let for_rows = self.rows.safe_repeats::<S, false>(simd, column, self.last_row);
        let times = u64::from(for_columns.min(for_rows)).min(self.steps_left);
        if times > 0 {
            self.columns.repeat::<S, true>(simd, row, times as u8);
            self.rows.repeat::<S, false>(simd, column, times as u8);
            self.count(times);
        }
    }

    #[inline(always)]
    fn count(&mut self, steps: u64) {
        self.row_counts[self.last_row] += steps;
        self.column_counts[self.last_column] += steps;
        self.steps_left -= steps;
    }
}

/// Sums of any payoffs, added in the same order as a scalar loop would.
pub struct WidePlayer {
    sums: Lines<f64>,
}

impl Player for WidePlayer {
    type Payoff = f64;
    const SUM_BYTES: usize = 8;

    fn new(len: usize, _magnitude: f64) -> Result<Self> {
        let mut sums = Lines::zeros(1, len.next_multiple_of(8))?;
        sums.line_mut(0)[len..].fill(f64::INFINITY);
        Ok(Self { sums })
    }

    /// Each lane remembers only the block in which it met its minimum. That costs one comparison
    /// a block, not one a vector, and leaves a single block to look through afterwards.
    #[inline(always)]
    fn reply<S: Simd, const MAXIMISE: bool>(&mut self, simd: S, line: &[f64]) -> usize {
        const BLOCK: usize = 8;
        let sums = self.sums.line_mut(0).as_chunks_mut::<8>().0;
        let payoffs = line.as_chunks::<8>().0;
        let infinity = f64x8::splat(simd, f64::INFINITY);
        let zero = f64x8::splat(simd, 0.0);
        let (mut least, mut least_block, mut block) = (infinity, zero, zero);
        let (full, rest) = sums.as_chunks_mut::<BLOCK>();
        let (full_payoffs, rest_payoffs) = payoffs.as_chunks::<BLOCK>();
        for (sums, payoffs) in full.iter_mut().zip(full_payoffs) {
            let low = add_block::<S, MAXIMISE>(simd, sums, payoffs);
            least_block = low.simd_lt(least).select(block, least_block);
            least = least.min(low);
            block += 1.0;
        }
        let low = add_block::<S, MAXIMISE>(simd, rest, rest_payoffs);
        least_block = low.simd_lt(least).select(block, least_block);
        least = least.min(low);

        let winner = least.reduce_min();
        let first =
            least.simd_eq(winner).select(least_block, infinity).reduce_min() as u32 as usize;
        let mut hits = 0;
        for (k, sum) in sums[first * BLOCK..].iter().take(BLOCK).enumerate() {
            hits |= f64x8::load_array_ref(simd, sum).simd_eq(winner).to_bitmask() << (8 * k);
        }
        first * BLOCK * 8 + hits.trailing_zeros() as usize
    }
}

#[inline(always)]
fn add_block<S: Simd, const MAXIMISE: bool>(
    simd: S,
    sums: &mut [[f64; 8]],
    payoffs: &[[f64; 8]],
) -> f64x8<S> {
    let mut least = f64x8::splat(simd, f64::INFINITY);
    for (sum, payoff) in sums.iter_mut().zip(payoffs) {
        let (old, step) = (f64x8::load_array_ref(simd, sum), f64x8::load_array_ref(simd, payoff));
        let new = if MAXIMISE { old - step } else { old + step };
        new.store_array(sum);
        least = least.min(new);
    }
    least
}
