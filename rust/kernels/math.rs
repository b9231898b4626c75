//! Exponentials and logarithms of whole slices, by polynomials that vectorise. Unlike the system's
//! maths library they give the same bits everywhere. The relative error is below 1e-12.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::dispatch;

use super::{BLOCK, level};
use crate::runtime::parallel;

/// Adding this rounds to an integer and leaves it in the low bits.
pub(crate) const ROUNDER: f64 = (3_u64 << 51) as f64;

/// Replaces each `x` by `exp(x)`, with `x` kept within ±60 so that the result is a normal `f32`.
pub fn exp(values: &mut [f64]) {
    dispatch!(level(), _ => exp_lanes(values));
}

#[inline(always)]
fn exp_lanes(values: &mut [f64]) {
    const FACTORIALS: [f64; 11] =
        [3628800., 362880., 40320., 5040., 720., 120., 24., 6., 2., 1., 1.];
    for value in values {
        let x = value.clamp(-60.0, 60.0);
        let shifted = x * LOG2_E + ROUNDER;
        let rest = x - (shifted - ROUNDER) * LN_2;
        let series = FACTORIALS.iter().fold(0.0, |sum, factorial| sum * rest + 1.0 / factorial);
        *value = f64::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 52));
    }
}

/// Replaces each `x ≥ 1` by its logarithm.
pub fn ln(values: &mut [f64]) {
    dispatch!(level(), _ => ln_lanes(values));
}

#[inline(always)]
fn ln_lanes(values: &mut [f64]) {
    const ODD: [f64; 8] = [15., 13., 11., 9., 7., 5., 3., 1.];
    for value in values {
        let exponent = value.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) >> 52;
        let mantissa = f64::from_bits(value.to_bits().wrapping_sub(exponent << 52));
        let z = (mantissa - 1.0) / (mantissa + 1.0);
        let series = ODD.iter().fold(0.0, |sum, odd| sum * (z * z) + 2.0 / odd);
        *value = z * series + (f64::from_bits(ROUNDER.to_bits() + exponent) - ROUNDER) * LN_2;
    }
}

/// For each `x`, the probability `1 / (1 + exp(-x))`; and for each, `ln(1 + exp(x))`.
pub fn logistic(log_odds: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let (mut probabilities, mut losses) = (vec![0.0; log_odds.len()], vec![0.0; log_odds.len()]);
    let results = probabilities.chunks_mut(BLOCK).zip(losses.chunks_mut(BLOCK));
    let mut blocks: Vec<_> = log_odds.chunks(BLOCK).zip(results).collect();
    parallel::map_mut(&mut blocks, |(log_odds, (probabilities, losses))| {
        dispatch!(level(), _ => logistic_lanes(log_odds, probabilities, losses));
    });
    (probabilities, losses)
}

#[inline(always)]
fn logistic_lanes(log_odds: &[f64], probabilities: &mut [f64], losses: &mut [f64]) {
    // The odds of the less likely side, which cannot overflow.
    probabilities.iter_mut().zip(log_odds).for_each(|(odds, x)| *odds = -x.abs());
    exp_lanes(probabilities);
    for ((odds, total), &x) in probabilities.iter_mut().zip(&mut *losses).zip(log_odds) {
        *total = 1.0 + *odds;
        *odds = if x > 0.0 { 1.0 } else { *odds } / *total;
    }
    ln_lanes(losses);
    losses.iter_mut().zip(log_odds).for_each(|(loss, x)| *loss += x.max(0.0));
}
