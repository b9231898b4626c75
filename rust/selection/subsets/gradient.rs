//! Sampled projected-gradient dynamics on the marginals.

use super::{Game, SIGNS};
use crate::kernels::dense;
use crate::runtime::error::Result;
use crate::runtime::rng::Rng;

/// The mean marginals of the second half of `steps`. An item's gradient is the mean payoff of the
/// `samples` that hold it, less that of the others.
pub fn projected_gradient(
    game: Game,
    steps: usize,
    samples: usize,
    rng: &mut Rng,
) -> Result<[Vec<f64>; 2]> {
    let mut marginals = game.choices.map(|choices| choices.uniform());
    let mut means = game.choices.map(|choices| vec![0.0; choices.n]);
    for step in 0..steps {
        let played = game.sample([&marginals[0], &marginals[1]], samples, rng)?;
        let total: f64 = played.iter().map(|pair| pair.1).sum();
        for (player, choices) in game.choices.into_iter().enumerate() {
            let counts = choices.marginals(played.iter().map(|pair| (&pair.0[player], 1.0)));
            let sums = choices.marginals(played.iter().map(|pair| (&pair.0[player], pair.1)));
            let slope = |(&with, sum): (&f64, f64)| match samples as f64 - with {
                without if with > 0.0 && without > 0.0 => sum / with - (total - sum) / without,
                _ => 0.0,
            };
            let gradient: Vec<f64> = counts.iter().zip(sums).map(slope).collect();
            dense::add_scaled(
                &mut marginals[player],
                SIGNS[player] / (step as f64 + 1.0).sqrt(),
                &gradient,
            );
            marginals[player] = choices.project(&marginals[player]);
            if step >= steps / 2 {
                dense::add_scaled(
                    &mut means[player],
                    1.0 / (steps - steps / 2) as f64,
                    &marginals[player],
                );
            }
        }
    }
    Ok(means)
}
