//! The parts of the selection game against their obvious twins.

use prl_rs::kernels::cross;
use prl_rs::runtime::rng;
use prl_rs::selection::subsets::{Choices, excessive_gap};
use prl_rs::solver::capped;
use rand::RngExt;

use crate::common::integers;

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn assert_close(found: &[f64], expected: &[f64], tol: f64) {
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < tol), "{found:?} {expected:?}");
}

/// The shares at the level where they sum to 1. Each rises with the level.
fn bisect(len: usize, share: impl Fn(usize, f64) -> f64) -> Vec<f64> {
    let shares = |level| Vec::from_iter((0..len).map(|i| share(i, level)));
    let (mut low, mut high) = (-100.0, 100.0);
    for _ in 0..100 {
        let middle = (low + high) / 2.0;
        *(if shares(middle).iter().sum::<f64>() < 1.0 { &mut low } else { &mut high }) = middle;
    }
    shares(high)
}

#[test]
fn tiled_products_equal_scalar_loops() {
    for (len, n_columns, n_vectors) in [(1, 1, 1), (7, 3, 5), (64, 2, 4), (1101, 5, 9)] {
        let lines = Vec::from_iter((0..n_columns + n_vectors).map(|seed| integers(len, seed)));
        let lines = Vec::from_iter(lines.iter().map(Vec::as_slice));
        let (columns, vectors) = lines.split_at(n_columns as usize);
        let pairs = columns.iter().flat_map(|x| vectors.iter().map(|v| dot(x, v)));
        assert_eq!(cross::products(columns, vectors), Vec::from_iter(pairs));
        let squares = Vec::from_iter(columns[0].iter().map(|x| x * x));
        assert_eq!(cross::weighted_square(columns[0], vectors[0]), dot(&squares, vectors[0]));
    }
}

#[test]
fn projections_equal_a_bisection() {
    for len in 2..40 {
        let (point, mut rng) = (integers(len, 0), rng::stream(1, len as u64));
        let caps = Vec::from_iter((0..len).map(|_| rng.random_range(1.1..4.0) / len as f64));
        let nearest = bisect(len, |i, level| (point[i] + level).clamp(0.0, caps[i]));
        assert_close(&capped::project(&point, &caps), &nearest, 1e-9);
        let nearest = bisect(len, |i, level| (point[i] + level).exp().min(caps[i]));
        assert_close(&capped::project_entropy(&point, &caps), &nearest, 1e-9);
        // Costs are whole numbers and caps below 4, so these steps fill one entry after another.
        let step = |i: usize| (point[i] * 40.0 + i as f64) * 4.0;
        let cheapest = bisect(len, |i, level| (level * 20.0 - step(i)).clamp(0.0, caps[i]));
        assert_close(&capped::fill_lowest(&point, &caps), &cheapest, 1e-9);
    }
}

#[test]
fn draws_have_their_size_and_their_marginals() {
    let (choices, marginals) = (Choices { n: 6, size: 3 }, [1.0, 0.0, 0.9, 0.25, 0.35, 0.5]);
    let mut rng = rng::stream(0, 0);
    let draws = Vec::from_iter((0..20_000).map(|_| choices.draw(&marginals, &mut rng)));
    assert!(draws.iter().all(|draw| draw.len() == 3 && draw[0] == 0 && draw[1] > 1));
    assert_close(&choices.marginals(draws.iter().map(|draw| (draw, 5e-5))), &marginals, 0.015);
}

#[test]
fn the_excessive_gap_closes_on_a_bilinear_game() {
    let choices = [Choices { n: 8, size: 2 }, Choices { n: 10, size: 6 }];
    let payoffs = Vec::from_iter((0..8).map(|seed| integers(10, seed)));
    let gradient = |player: usize, [features, rows]: [&[f64]; 2]| -> Vec<f64> {
        let loss = |i: usize| payoffs.iter().zip(features).map(|(a, x)| a[i] * x).sum::<f64>();
        match player {
            0 => payoffs.iter().map(|line| dot(line, rows) / 100.0).collect(),
            _ => (0..10).map(|row| -loss(row) / 100.0).collect(),
        }
    };
    let gap = |steps| {
        let [x, z] = excessive_gap(choices, steps, |player, at| Ok(gradient(player, at))).unwrap();
        let best = |player: usize| {
            let mut gains = gradient(player, [&x, &z]);
            gains.sort_by(|a, b| b.total_cmp(a));
            gains[..choices[player].size].iter().sum::<f64>()
        };
        best(0) + best(1)
    };
    assert!(gap(5000) < gap(50) / 30.0, "{} {}", gap(5000), gap(50));
}
