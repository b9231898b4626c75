//! The guided searches against a list of every feature.

use prl_rs::data::{ColumnKind, Dataset, Totals};
use prl_rs::feature::{Condition, Constraints, Feature, Test};
use prl_rs::runtime::rng;
use prl_rs::runtime::watch::Watch;
use prl_rs::search::{Found, Generator, Mixture, Pricing, Query, Relations, Space};

use crate::common::{integers, table_of, two_classes};

const THRESHOLDS: Relations =
    Relations { at_most: true, at_least: true, equal: false, free: false };

/// Rows of three small integers, with gradients that mean nothing.
struct Problem {
    data: Dataset,
    gradients: Vec<f64>,
    masses: Vec<f64>,
}

impl Problem {
    fn new(seed: u64) -> Self {
        let table = table_of(&[0, 1, 2].map(|column| integers(80, 3 * seed + column)));
        let classes: Vec<u32> = (0..80).map(|row| row % 2).collect();
        let labels = two_classes(&classes, &[1.0; 80]);
        let data = Dataset::new(&table, &[ColumnKind::Number; 3], labels, usize::MAX).unwrap();
        let n_rows = data.n_rows();
        let raw = integers(n_rows, seed + 100);
        let mean = raw.iter().sum::<f64>() / n_rows as f64;
        let gradients = raw.iter().map(|gradient| gradient - mean).collect();
        Self { data, gradients, masses: vec![1.0 / n_rows as f64; n_rows] }
    }

    fn totals(&self, feature: &Feature) -> Totals {
        let values = feature.values(&self.data.table, self.data.table.rows());
        let dot = |other: &[f64]| values.iter().zip(other).map(|(a, b)| a * b).sum();
        let square = values.iter().zip(&self.masses).map(|(x, mass)| mass * x * x).sum();
        Totals { gradient: dot(&self.gradients), mass: dot(&self.masses), square }
    }

    fn search(
        &self,
        space: Space,
        pricing: Pricing,
        floor: f64,
        constraints: &Constraints,
    ) -> Found {
        let query = Query {
            gradients: &self.gradients,
            masses: &self.masses,
            pricing,
            floor,
            wanted: 5,
            round: 0,
            in_use: &[],
            constraints,
            thorough: true,
            bounds_only: false,
            watch: &Watch::new(None),
        };
        let spaces = [space];
        let generator = Mixture::new(&spaces, &self.data, constraints, 64, true).unwrap();
        generator.search(&query, &mut rng::stream(0, 0))
    }
}

/// A search rounds its scores to single precision.
fn agree(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-6 * b.abs()
}

fn all_conditions() -> Vec<Condition> {
    let mut conditions = Vec::new();
    for column in 0..3 {
        for threshold in (-9..10).map(f64::from) {
            for test in [Test::at_most(threshold), Test::above(threshold, true)] {
                conditions.push(Condition { column, test, missing: false });
            }
        }
    }
    conditions
}

#[test]
fn the_best_single_condition_is_found_with_its_price_and_an_allowed_sign() {
    let pricing = Pricing::PerPrice { surcharges: &[0.0; 3] };
    for seed in 0..20 {
        let problem = Problem::new(seed);
        let directions = vec![(seed % 3) as i8 - 1; 3];
        let constraints = Constraints { directions, ..Constraints::default() };
        let score = |rule: &Feature| {
            let totals = problem.totals(rule);
            let allowed = constraints.signs(rule).allow(totals.gradient);
            if allowed { pricing.rule_score(totals, 1.0) } else { 0.0 }
        };
        let rules = all_conditions().into_iter().map(|condition| Feature::rule([condition]));
        let best = rules.map(|rule| score(&rule)).fold(0.0, f64::max);
        let space = Space::Rules { degree: 1, relations: THRESHOLDS };
        let found = problem.search(space, pricing, 0.0, &constraints);
        assert!(agree(found.candidates[0].score, best));
        for candidate in found.candidates {
            assert!(agree(candidate.score, score(&candidate.feature)));
        }
    }
}

#[test]
fn a_thorough_search_finds_the_best_pair_and_proves_that_none_is_better() {
    for seed in 0..8 {
        let problem = Problem::new(seed);
        let gain = |feature: &Feature| problem.totals(feature).gradient.abs();
        let conditions = all_conditions();
        let mut best: f64 = 0.0;
        for (index, first) in conditions.iter().enumerate() {
            for second in &conditions[index..] {
                best = best.max(gain(&Feature::rule([first.clone(), second.clone()])));
            }
        }
        let above = |floor| {
            let space = Space::Rules { degree: 2, relations: THRESHOLDS };
            problem.search(space, Pricing::Payoff(&gain), floor, &Constraints::default())
        };
        assert!((gain(&above(best - 1e-6).candidates[0].feature) - best).abs() < 1e-6);
        let beyond = above(best + 1e-6);
        assert!(beyond.exhaustive && beyond.candidates.is_empty());
    }
}

#[test]
fn the_best_monomial_is_found() {
    for seed in 0..8 {
        let problem = Problem::new(seed);
        let gain = |feature: &Feature| problem.totals(feature).gradient.abs();
        let pairs = (0..9).map(|pair| Feature::default().times(pair / 3).times(pair % 3));
        let best = pairs.map(|pair| gain(&pair)).fold(0.0, f64::max);
        let space = Space::Polynomial { degree: 2 };
        let found = problem.search(space, Pricing::Payoff(&gain), 0.0, &Constraints::default());
        assert_eq!(found.candidates[0].score, best);
    }
}

#[test]
fn a_ramp_has_the_score_of_its_values() {
    let pricing = Pricing::PerPrice { surcharges: &[0.0; 3] };
    let mut n_checked = 0;
    for seed in 0..20 {
        let problem = Problem::new(seed);
        let found =
            problem.search(Space::Ramps { degree: 1 }, pricing, 0.0, &Constraints::default());
        for candidate in found.candidates.iter().filter(|found| !found.feature.is_rule()) {
            let score = pricing.rule_score(problem.totals(&candidate.feature), 1.0);
            assert!(agree(candidate.score, score));
            n_checked += 1;
        }
    }
    assert!(n_checked > 20);
}
