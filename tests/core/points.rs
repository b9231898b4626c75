//! The search for whole points, against a list of all of them.

use std::collections::BTreeMap;

use prl_rs::data::{Table, Targets};
use prl_rs::feature::{Feature, Signs, Test};
use prl_rs::glm::{Glm, Predictor, RowSums, Sums};
use prl_rs::loss::LossSetting;
use prl_rs::runtime::rng;
use prl_rs::runtime::watch::Watch;
use rand::RngExt;

use crate::common::{draw_classes, mixed_table, rule};

const N_ROWS: usize = 1500;
const N_RULES: usize = 4;
const MAX_POINTS: i32 = 2;

type Points = [i32; N_RULES];

/// The first two overlap, so that one can make up for the rounding of the other.
fn features() -> [Feature; N_RULES] {
    [
        rule(0, Test::at_most(0.0)),
        rule(0, Test::at_most(3.0)),
        rule(1, Test::above(2.0, false)),
        rule(2, Test::In(vec![1, 3])),
    ]
}

/// For each way in which the rules fire, the rows of each class.
struct Counts(BTreeMap<Points, [f64; 2]>);

impl Counts {
    /// The mean log loss of `points`, at their best scale and intercept, by Newton steps.
    fn loss(&self, points: Points) -> f64 {
        let total =
            |fired: &Points| f64::from((0..N_RULES).map(|j| fired[j] * points[j]).sum::<i32>());
        let (mut intercept, mut scale, mut loss) = (0.0, 0.0, 0.0);
        for _ in 0..12 {
            let (mut gradient, mut curvature) = ([0.0; 2], [0.0, 0.0, 1e-9]);
            loss = 0.0;
            for (fired, &[no, yes]) in &self.0 {
                let x = total(fired);
                let chance = 1.0 / (1.0 + f64::exp(-intercept - scale * x));
                loss -= (yes * chance.ln() + no * (1.0 - chance).ln()) / N_ROWS as f64;
                for (power, sum) in (0..).zip(&mut gradient) {
                    *sum += (yes - (no + yes) * chance) * x.powi(power);
                }
                for (power, sum) in (0..).zip(&mut curvature) {
                    *sum += (no + yes) * chance * (1.0 - chance) * x.powi(power);
                }
            }
            let determinant = curvature[0] * curvature[2] - curvature[1].powi(2);
            intercept += (curvature[2] * gradient[0] - curvature[1] * gradient[1]) / determinant;
            scale += (curvature[0] * gradient[1] - curvature[1] * gradient[0]) / determinant;
        }
        loss
    }

    fn least_loss(&self) -> f64 {
        let base = 2 * MAX_POINTS + 1;
        let points =
            |code: i32| std::array::from_fn(|j| code / base.pow(j as u32) % base - MAX_POINTS);
        (0..base.pow(N_RULES as u32)).map(|code| self.loss(points(code))).fold(f64::MAX, f64::min)
    }
}

/// A solved model of classes that the rules draw with random weights.
fn solved<'a>(table: &Table, seed: u64, signs: Signs, watch: &'a Watch) -> (Glm<'a>, Counts) {
    let rng = &mut rng::stream(seed, 3);
    let values = features().map(|feature| feature.values(table, table.rows()));
    let weights: [f64; N_RULES] = std::array::from_fn(|_| rng.random_range(-1.5..1.5));
    let log_odds = |row: usize| (0..N_RULES).map(|j| weights[j] * values[j][row]).sum();
    let classes = draw_classes(&Vec::from_iter(table.rows().map(log_odds)), seed);
    let mut counts = BTreeMap::new();
    for (row, &class) in classes.iter().enumerate() {
        let fired = std::array::from_fn(|j| values[j][row] as i32);
        counts.entry(fired).or_insert([0.0; 2])[class as usize] += 1.0;
    }
    let masses = |class| classes.iter().map(|&own| f64::from(own == class)).collect();
    let targets = Targets::Classes(vec![masses(0), masses(1)]);
    let loss = LossSetting::new("binomial", 0.0).unwrap().on(targets).unwrap();
    let mut glm = Glm::new(RowSums::new(loss.clone(), None), 1.0, true, watch);
    glm.alpha = 1e-8;
    for feature in features() {
        glm.add(Predictor::new(feature, table, loss.masses(), true).unwrap().unwrap(), signs);
    }
    glm.solve(0.0, 200);
    (glm, Counts(counts))
}

/// Checks that they are whole and within the limit.
fn points_of(glm: &Glm, size: f64) -> Vec<i32> {
    let whole = |points: f64| {
        assert!(
            (points - points.round()).abs() < 1e-9 && points.round().abs() <= MAX_POINTS.into()
        );
        points.round() as i32
    };
    glm.terms().iter().map(|term| whole(term.weights[0] / size)).collect()
}

#[test]
fn the_search_finds_the_best_points_where_rounding_does_not() {
    let (watch, mut times_rounding_lost) = (Watch::new(None), 0);
    for seed in 0..20 {
        let (mut glm, counts) = solved(&mixed_table(N_ROWS, seed), seed, Signs::BOTH, &watch);
        let weights: [f64; N_RULES] = std::array::from_fn(|j| glm.terms()[j].weights[0]);
        let largest = weights.iter().fold(0.0, |largest, weight| weight.abs().max(largest));
        let rounded =
            weights.map(|weight| (weight / largest * f64::from(MAX_POINTS)).round() as i32);

        let size = glm.round_to_points(MAX_POINTS as u32);
        let (found, least) = (points_of(&glm, size).try_into().unwrap(), counts.least_loss());
        assert!(counts.loss(found) < least + 1e-9, "seed {seed}");
        assert!(glm.sums().loss() < least + 1e-4, "seed {seed}");
        times_rounding_lost += usize::from(counts.loss(rounded) > least + 1e-4);
    }
    assert!(times_rounding_lost > 0);
}

#[test]
fn points_keep_the_signs_that_constraints_allow() {
    let (watch, rising) = (Watch::new(None), Signs { positive: true, negative: false });
    for seed in 0..10 {
        let (mut glm, _) = solved(&mixed_table(N_ROWS, seed), seed, rising, &watch);
        let size = glm.round_to_points(MAX_POINTS as u32);
        assert!(size > 0.0 && points_of(&glm, size).iter().all(|&points| points >= 0));
    }
}
