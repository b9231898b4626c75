//! A game's payoffs rounded to bytes, which cost an eighth of the memory traffic.

use crate::kernels::dense;
use crate::kernels::lines::Lines;
use crate::kernels::math::ROUNDER;
use crate::matrix::Matrix;
use crate::runtime::error::Result;
use crate::runtime::parallel;

/// One product in this many is taken exactly.
const EXACT_EVERY: u64 = 48;
/// One line may rise while the best one falls.
const REACH: f64 = 2.0;
/// Lines that one thread takes at a time.
const LINES: usize = 256;

/// A payoff is about `unit` times its byte, plus a constant.
pub struct Rounded {
    bytes: Lines<i8>,
    unit: f64,
}

impl Rounded {
    /// With a line for each column of `matrix`.
    pub fn new(matrix: &Matrix) -> Result<Self> {
        let (least, most) = matrix.extremes();
        Ok(match matrix {
            Matrix::Narrow(lines) => Self { bytes: lines.map(|byte| byte)?, unit: 1.0 },
            Matrix::Wide(lines) => {
                let step = 254.0 / (most - least);
                let bytes = lines.map(|x| (((x - least) * step + 0.5) as i32 - 127) as i8)?;
                Self { bytes, unit: 1.0 / step }
            }
        })
    }

    pub fn transposed(&self) -> Result<Self> {
        Ok(Self { bytes: self.bytes.transposed()?, ..*self })
    }

    /// A function from a strategy to the payoff of each line. It works from the last strategy whose
    /// payoffs `exactly` gave, so that rounding touches only the change, which shrinks with play.
    /// Lines that are too far from `aim` to come into play keep their payoffs until the next time.
    pub fn products(
        &self,
        aim: Aim,
        exactly: impl Fn(&[f64]) -> Vec<f64>,
    ) -> impl FnMut(&[f64]) -> Vec<f64> {
        let (mut known_strategy, mut known_payoffs, mut count) = (Vec::new(), Vec::new(), 0);
        let mut live = Vec::new();
        move |strategy| {
            if count % EXACT_EVERY == 0 {
                let payoffs = exactly(strategy);
                live = aim.live_lines(&known_payoffs, &payoffs);
                (known_strategy, known_payoffs) = (strategy.to_vec(), payoffs);
            }
            count += 1;
            let mut change = strategy.to_vec();
            dense::add_scaled(&mut change, -1.0, &known_strategy);
            let mut payoffs = known_payoffs.clone();
            self.add_product(&mut payoffs, &change, &live);
            payoffs
        }
    }

    /// `change` adds up to 0, so the constant in the payoffs does not matter.
    fn add_product(&self, payoffs: &mut [f64], change: &[f64], live: &[usize]) {
        let (least, most) = dense::extremes(change);
        let size = most.max(-least) / f64::from(i16::MAX);
        if size == 0.0 {
            return;
        }
        let mut weights = vec![0; self.bytes.padded(0).len()];
        let per_size = 1.0 / size;
        for (weight, share) in weights.iter_mut().zip(change) {
            // Unlike a saturating `as`, rounding by addition vectorises.
            *weight = (share * per_size + ROUNDER).to_bits() as i16;
        }
        let mut sums = vec![[0; 4]; live.len().div_ceil(4)];
        parallel::for_chunks(&mut sums, LINES / 4, |first, part| {
            for (sums, indices) in part.iter_mut().zip(live[4 * first..].chunks(4)) {
                // The last four may have to repeat a line.
                let line = |k: usize| self.bytes.padded(indices[k.min(indices.len() - 1)]);
                *sums = dense::dot_integers(std::array::from_fn(line), &weights);
            }
        });
        for (&index, &sum) in live.iter().zip(sums.as_flattened()) {
            payoffs[index] += self.unit * size * sum as f64;
        }
    }
}

/// Which payoffs a player seeks.
#[derive(Clone, Copy)]
pub enum Aim {
    Least,
    Greatest,
    /// Under caps, lines far from the least payoff are in play too.
    Many,
}

impl Aim {
    /// The lines that would reach the best of `payoffs` by moving as far as any has since `before`.
    fn live_lines(self, before: &[f64], payoffs: &[f64]) -> Vec<usize> {
        let (least, most) = dense::extremes(payoffs);
        let best = match self {
            Self::Least if !before.is_empty() => least,
            Self::Greatest if !before.is_empty() => most,
            _ => return (0..payoffs.len()).collect(),
        };
        let moves = before.iter().zip(payoffs).map(|(before, now)| (now - before).abs());
        let reach = REACH * moves.fold(0.0, f64::max);
        (0..payoffs.len()).filter(|&line| (payoffs[line] - best).abs() <= reach).collect()
    }
}
