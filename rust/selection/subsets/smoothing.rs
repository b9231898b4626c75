//! Nesterov's excessive-gap technique with entropy on the marginals (after Hoda, Gilpin, Peña and
//! Sandholm, 2010), and gradients from a log-linear fit to sampled payoffs.

use super::{Choices, Game, SIGNS, Subset};
use crate::kernels::dense;
use crate::runtime::error::{Result, ensure};
use crate::runtime::rng::Rng;

/// The first weight of the entropy.
const MU: f64 = 0.3;
/// The least payoff whose logarithm is taken.
const FLOOR: f64 = 1e-3;
const RIDGE: f64 = 1.0;

/// The marginals after `steps`, with each gradient fitted to `samples` payoffs.
pub fn smoothing(game: Game, steps: usize, samples: usize, rng: &mut Rng) -> Result<[Vec<f64>; 2]> {
    let mut any_positive = false;
    let marginals = excessive_gap(game.choices, steps, |player, marginals| {
        let played = game.sample(marginals, samples, rng)?;
        any_positive |= played.iter().any(|pair| pair.1 > 0.0);
        let mut slopes = log_linear_fit(game.choices, &played);
        let rows = slopes.split_off(game.choices[0].n);
        Ok(if player == 0 { slopes } else { rows }
            .iter()
            .map(|slope| SIGNS[player] * slope)
            .collect())
    })?;
    ensure!(
        any_positive,
        "smoothing fits the logarithm of the payoff, but no payoff was positive; add a constant to it"
    );
    Ok(marginals)
}

/// `gradient(player, marginals)` is the direction in which that player gains.
pub fn excessive_gap(
    choices: [Choices; 2],
    steps: usize,
    mut gradient: impl FnMut(usize, [&[f64]; 2]) -> Result<Vec<f64>>,
) -> Result<[Vec<f64>; 2]> {
    // Its arguments are the player's own marginals, then the opponent's.
    let mut gradient =
        |player: usize, own: &[f64], other: &[f64], factor: f64| -> Result<Vec<f64>> {
            let found = gradient(player, if player == 0 { [own, other] } else { [other, own] })?;
            Ok(found.into_iter().map(|slope| factor * slope).collect())
        };
    let (uniform, mut mu) = (choices.map(Choices::uniform), [MU; 2]);
    let mut start = |p: usize| {
        gradient(p, &uniform[p], &uniform[1 - p], 1.0 / MU).map(|g| choices[p].project_entropy(&g))
    };
    let mut held = [start(0)?, start(1)?];
    for step in 0..steps {
        let (x, z, tau) = (step % 2, 1 - step % 2, 2.0 / (step as f64 + 3.0));
        let toward = |from: &[f64], to: &[f64]| {
            Vec::from_iter(from.iter().zip(to).map(|(a, b)| a + tau * (b - a)))
        };
        let mut logits = gradient(x, &held[x], &held[z], 1.0 / mu[x])?;
        let response = choices[x].project_entropy(&logits);
        let ahead = toward(&held[x], &response);
        let reply = choices[z].project_entropy(&gradient(z, &held[z], &ahead, 1.0 / mu[z])?);
        logits = gradient(x, &ahead, &reply, tau / ((1.0 - tau) * mu[x]))?;
        logits.iter_mut().zip(&response).for_each(|(logit, x)| *logit += x.max(1e-300).ln());
        held[x] = toward(&held[x], &choices[x].project_entropy(&logits));
        held[z] = toward(&held[z], &reply);
        mu[x] *= 1.0 - tau;
    }
    Ok(held)
}

/// The ridge regression of the log payoff on the indicators of all features and then all rows, by
/// conjugate gradients, which need only the members of each subset.
fn log_linear_fit(choices: [Choices; 2], played: &[([Subset; 2], f64)]) -> Vec<f64> {
    let offset = choices[0].n;
    let members = |at: usize| {
        played[at].0[0].iter().copied().chain(played[at].0[1].iter().map(move |row| offset + row))
    };
    // Centring the samples stands in for an intercept.
    let spread = |values: Vec<f64>| {
        let (mean, mut sums) =
            (values.iter().sum::<f64>() / values.len() as f64, vec![0.0; offset + choices[1].n]);
        values
            .iter()
            .enumerate()
            .for_each(|(at, value)| members(at).for_each(|item| sums[item] += value - mean));
        sums
    };
    let mut residual = spread(played.iter().map(|pair| pair.1.max(FLOOR).ln()).collect());
    let (mut slopes, mut direction) = (vec![0.0; residual.len()], residual.clone());
    let mut size = dense::dot(&residual, &residual);
    let small = 1e-10 * size;
    for _ in 0..played.len() {
        if size <= small {
            break;
        }
        let mut image = spread(
            (0..played.len()).map(|at| members(at).map(|item| direction[item]).sum()).collect(),
        );
        dense::add_scaled(&mut image, RIDGE, &direction);
        let length = size / dense::dot(&direction, &image);
        dense::add_scaled(&mut slopes, length, &direction);
        dense::add_scaled(&mut residual, -length, &image);
        let before = std::mem::replace(&mut size, dense::dot(&residual, &residual));
        direction.iter_mut().zip(&residual).for_each(|(d, r)| *d = r + size / before * *d);
    }
    slopes
}
