//! Losses against finite differences, Newton steps against their optimality conditions, and
//! pruning against refits.

use prl_rs::data::{Preference, Table, Targets};
use prl_rs::feature::{Feature, Signs, Test};
use prl_rs::glm::{Glm, Predictor, RowSums, Sketch, Sums};
use prl_rs::loss::LossSetting;
use prl_rs::runtime::rng;
use prl_rs::runtime::watch::Watch;
use rand::RngExt;

use crate::common::{draw_classes, mixed_table, rule};

const N_ROWS: usize = 9;

/// Each loss, with random targets that suit it.
fn losses() -> Vec<(LossSetting, Targets)> {
    let rng = &mut rng::stream(0, 0);
    let mut masses = || (0..N_ROWS).map(|_| rng.random::<f64>()).collect::<Vec<f64>>();
    let pairs = |n_labels: u32| {
        let of_row =
            |row| Preference::of_class(row, row % n_labels, 1.0 + f64::from(row), n_labels);
        let preferences = (0..N_ROWS as u32).flat_map(of_row).collect();
        Targets::Pairs { preferences, n_rows: N_ROWS, n_labels: n_labels as usize }
    };
    let named = |name| LossSetting::new(name, 0.0).unwrap();
    let values: Vec<f64> = (1..=N_ROWS).map(|row| row as f64 / 3.0).collect();
    let numbers = Targets::Numbers { values, masses: masses() };
    let member = |name, value| (LossSetting::new(name, value).unwrap(), numbers.clone());
    vec![
        (named("binomial"), Targets::Classes(vec![masses(), masses()])),
        (named("multinomial"), Targets::Classes(vec![masses(), masses(), masses()])),
        (named("pairwise"), pairs(2)),
        (named("pairwise"), pairs(4)),
        member("squared", 0.0),
        member("huber", 0.0),
        member("quantile", 0.9),
        member("tweedie", 1.0),
        member("tweedie", 1.5),
        member("tweedie", 2.0),
    ]
}

#[test]
fn gradients_are_the_derivatives_of_each_loss_and_curvatures_bound_theirs() {
    const STEP: f64 = 1e-3;
    let rng = &mut rng::stream(1, 0);
    for (setting, targets) in losses() {
        let loss = setting.on(targets).unwrap();
        let n_outputs = loss.outputs().baseline.len();
        let mut line = || (0..N_ROWS).map(|_| rng.random_range(-2.0..2.0)).collect();
        let scores: Vec<Vec<f64>> = (0..n_outputs).map(|_| line()).collect();
        let scored = loss.score(scores.clone());
        for output in 0..n_outputs {
            for row in 0..N_ROWS {
                let moved = |by: f64| {
                    let mut scores = scores.clone();
                    scores[output][row] += by;
                    loss.value(&loss.score(scores))
                };
                let gradient = (moved(-STEP) - moved(STEP)) / (2.0 * STEP);
                let curvature = (moved(STEP) - 2.0 * moved(0.0) + moved(-STEP)) / STEP.powi(2);
                assert!((f64::from(loss.gradients(&scored, output)[row]) - gradient).abs() < 1e-5);
                assert!(f64::from(loss.curvatures(&scored, output)[row]) > curvature - 1e-4);
            }
        }
    }
}

#[test]
fn an_imitation_is_best_at_the_scores_that_it_imitates() {
    let rng = &mut rng::stream(2, 0);
    for (setting, targets) in losses() {
        let loss = setting.on(targets).unwrap();
        let mut line = || (0..N_ROWS).map(|_| rng.random_range(-2.0..2.0)).collect();
        let scores: Vec<Vec<f64>> = loss.outputs().baseline.iter().map(|_| line()).collect();
        let imitation = loss.imitating(&loss.score(scores.clone()));
        let scored = imitation.score(scores.clone());
        for output in 0..scores.len() {
            assert!(imitation.gradients(&scored, output).iter().all(|slope| slope.abs() < 1e-6));
        }
    }
}

#[test]
fn a_loss_refuses_targets_of_another_kind_and_an_unknown_name_is_refused() {
    let (binomial, _) = losses().remove(0);
    assert!(losses().into_iter().skip(1).all(|(_, targets)| binomial.on(targets).is_err()));
    assert!(LossSetting::new("hinge", 0.0).is_err());
}

fn features() -> Vec<Feature> {
    let mut features: Vec<Feature> =
        [-4.0, 0.0, 1.0, 5.0].map(|threshold| rule(0, Test::at_most(threshold))).into();
    features.extend([rule(2, Test::In(vec![1, 3])), rule(1, Test::above(2.0, false))]);
    features.push(Feature::default().times(1));
    features
}

/// A solved model of noisy classes, on some of [`features`].
fn solved<'a>(table: &Table, seed: u64, features: Vec<Feature>, watch: &'a Watch) -> Glm<'a> {
    let log_odds = |row| table.cell(row, 0) / 6.0 + f64::from(table.cell(row, 2) == 1.0);
    let classes = draw_classes(&Vec::from_iter(table.rows().map(log_odds)), seed);
    let masses = |class| classes.iter().map(|&own| f64::from(own == class)).collect();
    let targets = Targets::Classes(vec![masses(0), masses(1)]);
    let loss = LossSetting::new("binomial", 0.0).unwrap().on(targets).unwrap();
    let mut glm = Glm::new(RowSums::new(loss.clone(), None), 3.0, true, watch);
    glm.alpha = 1e-5;
    for feature in features {
        glm.add(Predictor::new(feature, table, loss.masses(), true).unwrap().unwrap(), Signs::BOTH);
    }
    glm.solve(0.0, 200);
    glm
}

#[test]
fn sums_equal_those_of_the_features_and_newton_steps_close_the_gap() {
    let (table, watch) = (mixed_table(500, 0), Watch::new(None));
    let glm = solved(&table, 0, features(), &watch);
    assert!(glm.duality_gap() < 1e-6);

    let scores = glm.model().scores(&table).unwrap();
    let curvature = |row: usize| {
        let p = 1.0 / (1.0 + (scores[2 * row] - scores[2 * row + 1]).exp());
        p * (1.0 - p) / 500.0
    };
    let predictors: Vec<&Predictor> = glm.terms().iter().map(|term| &*term.predictor).collect();
    let value = |predictor: &Predictor, row: usize| {
        (predictor.feature.values(&table, row..row + 1)[0] - predictor.centre) / predictor.scale
    };
    let gram = glm.sums().gram(0, &predictors);
    for (a, first) in predictors.iter().enumerate() {
        for (b, second) in predictors[..=a].iter().enumerate() {
            let product = |row| curvature(row) * value(first, row) * value(second, row);
            assert!((gram.products[a][b] - table.rows().map(product).sum::<f64>()).abs() < 1e-5);
        }
    }
}

#[test]
fn pruning_removes_the_term_that_a_refit_misses_least() {
    let watch = Watch::new(None);
    for seed in 0..10 {
        let table = mixed_table(2000, seed);
        let mut glm = solved(&table, seed, features(), &watch);
        while glm.n_used() > 2 {
            glm.drop_unused();
            let held: Vec<Feature> = glm.features().cloned().collect();
            let cost = |index: usize| {
                let mut others = held.clone();
                others.remove(index);
                let rise = solved(&table, seed, others, &watch).objective() - glm.objective();
                rise / glm.terms()[index].predictor.price
            };
            let costs: Vec<f64> = (0..held.len()).map(cost).collect();
            glm.prune(held.len() - 1);
            let guessed = glm.objective();
            let is_gone = |feature: &Feature| {
                glm.terms().iter().all(|term| term.predictor.feature != *feature)
            };
            let removed = held.iter().position(is_gone).unwrap();
            assert!(costs[removed] <= 1.1 * costs.iter().copied().fold(1.0, f64::min) + 1e-5);
            glm.solve(0.0, 200);
            assert!(guessed - glm.objective() < 1e-3);
        }
    }
}

#[test]
fn a_sketch_has_nearly_the_correlations_of_all_rows() {
    const LONG: usize = 64 * 400;
    let (table, rng) = (mixed_table(LONG, 0), &mut rng::stream(3, 0));
    let masses: Vec<f64> = (0..LONG).map(|_| rng.random::<f64>() * 2.0 / LONG as f64).collect();
    let predictor = |feature| Predictor::new(feature, &table, &masses, true).unwrap().unwrap();
    let predictors: Vec<Predictor> = features().into_iter().map(predictor).collect();
    let weights: Vec<f32> = masses.iter().map(|&mass| mass as f32).collect();
    let sketch = Sketch::new(&Vec::from_iter(&predictors), &weights);

    let centred = |predictor: &Predictor| {
        let mut line = vec![0.0; LONG];
        predictor.add_to(&mut line, 1.0);
        let mean = predictor.dot(&weights) / masses.iter().sum::<f64>();
        Vec::from_iter(line.iter().map(|value| value - mean))
    };
    let lines: Vec<Vec<f64>> = predictors.iter().map(centred).collect();
    let product = |a: usize, b: usize| -> f64 {
        table.rows().map(|row| masses[row] * lines[a][row] * lines[b][row]).sum()
    };
    for a in 0..lines.len() {
        for b in 0..a {
            let exact = product(a, b) / (product(a, a) * product(b, b)).sqrt();
            assert!((sketch.correlation(a, b) - exact).abs() < 0.04);
        }
    }
}
