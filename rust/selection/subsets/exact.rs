//! What needs every subset to be listed: the double oracle, and exploitability.

use super::{Choices, Game, Mixture, SIGNS, Subset};
use crate::kernels::dense;
use crate::matrix::Matrix;
use crate::runtime::cancel::checkpoint;
use crate::runtime::error::{Result, ensure};
use crate::runtime::parallel;
use crate::runtime::watch::Watch;
use crate::solver::{Problem, Solver};

/// The most payoffs that one call computes and keeps.
const MAX_PAYOFFS: usize = 50_000_000;

/// The payoff of each of `player`'s `options` against one subset of the opponent.
fn against(game: Game, player: usize, options: &[Subset], other: &Subset) -> Result<Vec<f64>> {
    let play = |at: usize| {
        if player == 0 { game.play(&options[at], other) } else { game.play(other, &options[at]) }
    };
    parallel::map(options.len(), play).into_iter().collect()
}

/// The option that is best for `player`, and its payoff.
fn best(player: usize, payoffs: &[f64]) -> (usize, f64) {
    let better = |a: &(usize, f64), b: &(usize, f64)| {
        (SIGNS[player] * b.1).total_cmp(&(SIGNS[player] * a.1))
    };
    payoffs.iter().copied().enumerate().min_by(better).unwrap_or_default()
}

/// An equilibrium and its value (McMahan, Gordon and Blum, 2003): solves the game on the subsets
/// found so far, and adds both exact responses until neither is new.
pub fn double_oracle(game: Game) -> Result<([Mixture; 2], f64)> {
    let all = [game.choices[0].all()?, game.choices[1].all()?];
    // Each player's subsets so far, with the payoff of every reply to each.
    let mut found: [Vec<(usize, Vec<f64>)>; 2] = Default::default();
    let mut responses = [0, 0];
    loop {
        for player in [0, 1] {
            if found[player].iter().all(|held| held.0 != responses[player]) {
                let replies = &all[1 - player];
                ensure!(
                    (found[player].len() + 1) * replies.len() <= MAX_PAYOFFS,
                    "the game is too large to solve exactly"
                );
                found[player].push((
                    responses[player],
                    against(game, 1 - player, replies, &all[player][responses[player]])?,
                ));
            }
        }
        let matrix =
            &Matrix::from_fn(found[1].len(), found[0].len(), |i, j| found[1][i].1[found[0][j].0])?;
        let solution = Solver::Auto.solve(
            &Problem { matrix, caps: None, tol: 1e-12, watch: &Watch::new(None) },
            None,
            0,
        )?;
        let strategies = [solution.column_strategy, solution.row_strategy];
        responses = [0, 1].map(|player| {
            let mut payoffs = vec![0.0; all[player].len()];
            for (held, &p) in found[1 - player].iter().zip(&strategies[1 - player]) {
                dense::add_scaled(&mut payoffs, p, &held.1);
            }
            best(player, &payoffs).0
        });
        if [0, 1].iter().all(|&p| found[p].iter().any(|held| held.0 == responses[p])) {
            let mixture = |p: usize| {
                let played = found[p].iter().zip(&strategies[p]).filter(|entry| *entry.1 > 0.0);
                played.map(|(held, &share)| (all[p][held.0].clone(), share)).collect()
            };
            return Ok(([0, 1].map(mixture), solution.value));
        }
    }
}

/// What the two players together could gain by best responses; 0 at an equilibrium. A player with
/// no mixture plays the one of most entropy that has its marginals.
pub fn exploitability(game: Game, strategies: [(Vec<f64>, Option<Mixture>); 2]) -> Result<f64> {
    let all = [game.choices[0].all()?, game.choices[1].all()?];
    let mut gap = 0.0;
    for (other, (marginals, mixture)) in strategies.into_iter().enumerate() {
        let (player, support) = (1 - other, mixture.as_ref().map_or(all[other].len(), Vec::len));
        ensure!(
            support * all[player].len() <= MAX_PAYOFFS,
            "the game is too large to measure exactly"
        );
        let mixture = mixture
            .map_or_else(|| most_entropy(game.choices[other], &all[other], &marginals), Ok)?;
        let mut payoffs = vec![0.0; all[player].len()];
        for (subset, p) in mixture.iter().filter(|entry| entry.1 > 1e-15) {
            dense::add_scaled(&mut payoffs, *p, &against(game, player, &all[player], subset)?);
        }
        gap += SIGNS[player] * best(player, &payoffs).1;
    }
    Ok(gap.max(0.0))
}

/// A subset's probability is a product of one factor an item. Iterative scaling finds the factors.
fn most_entropy(choices: Choices, all: &[Subset], wanted: &[f64]) -> Result<Mixture> {
    let logit = |x: f64| (x.clamp(1e-12, 1.0) / (1.0 - x).clamp(1e-12, 1.0)).ln();
    let (mut logs, mut shares) = (vec![0.0; choices.n], Vec::new());
    for _ in 0..2000 {
        checkpoint();
        shares = all.iter().map(|subset| subset.iter().map(|&item| logs[item]).sum()).collect();
        let top = dense::extremes(&shares).1;
        shares.iter_mut().for_each(|share: &mut f64| *share = (*share - top).exp());
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        let reached = choices.marginals(all.iter().zip(shares.iter().copied()));
        if reached.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 1e-10) {
            break;
        }
        logs.iter_mut()
            .zip(reached.iter().zip(wanted))
            .for_each(|(log, (&a, &b))| *log += (logit(b) - logit(a)) / 2.0);
    }
    Ok(all.iter().cloned().zip(shares).collect())
}
