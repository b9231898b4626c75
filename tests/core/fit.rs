//! The smooth margin, from a table to a model.

use prl_rs::data::Table;
use prl_rs::feature::{Constraints, Test};
use prl_rs::fit::{Learned, SmoothSettings, Tuning};
use prl_rs::game::Search;
use prl_rs::learn::{Margin, Settings, learn};
use prl_rs::loss::LossSetting;
use prl_rs::runtime::watch::{Stop, Watch};
use prl_rs::search::{Relations, Space};
use prl_rs::validate::Splitting;

use crate::common::{COLUMNS, draw_classes, mixed_table, rule, two_classes};

fn defaults() -> SmoothSettings {
    let loss = LossSetting::new("binomial", 0.0).unwrap();
    SmoothSettings {
        loss,
        alpha: None,
        max_rules: Some(30),
        required: Vec::new(),
        refit: None,
        max_points: None,
        splitting: Splitting::Folds(None),
        shards: None,
        tuning: Tuning::DEFAULT,
    }
}

fn fit(table: &Table, log_odds: &[f64], smooth: SmoothSettings) -> Learned {
    let relations = Relations { at_most: true, at_least: true, equal: false, free: true };
    let spaces = [Space::Rules { degree: 3, relations }];
    let margin = Margin::Smooth(Box::new(smooth));
    let settings = Settings {
        search: Search::Guided,
        budget: 500,
        dynamic_budget: true,
        bias: true,
        constraints: Constraints::default(),
        max_epochs: 1000,
        tol: 1e-4,
        seed: 0,
    };
    let (classes, weights) = (draw_classes(log_odds, 0), vec![1.0; log_odds.len()]);
    learn(
        table,
        &COLUMNS,
        two_classes(&classes, &weights),
        &spaces,
        &margin,
        &settings,
        &Watch::new(None),
    )
    .unwrap()
    .learned
}

/// A step of `size` in log-odds where the first column is at most 2.
fn step(table: &Table, size: f64) -> Vec<f64> {
    let values = rule(0, Test::at_most(2.0)).values(table, table.rows());
    values.iter().map(|fires| size * (fires - 0.5)).collect()
}

fn mean_error(learned: &Learned, table: &Table, truth: &[f64]) -> f64 {
    let scores = learned.model.scores(table).unwrap();
    let errors = scores.chunks(2).zip(truth).map(|(row, truth)| (row[1] - row[0] - truth).abs());
    errors.sum::<f64>() / truth.len() as f64
}

#[test]
fn validation_finds_a_step_in_noise_also_from_a_sample() {
    let table = mixed_table(6000, 0);
    let truth = step(&table, 2.0);
    for search_rows in [usize::MAX, 3000] {
        let tuning = Tuning { search_rows, ..Tuning::DEFAULT };
        let learned = fit(&table, &truth, SmoothSettings { tuning, ..defaults() });
        assert_eq!(learned.stop, Stop::Converged);
        assert!(mean_error(&learned, &table, &truth) < 0.2);
        assert!(learned.status.upper - learned.status.lower <= 1e-4);
        assert!((learned.hardness.iter().sum::<f64>() - 1.0).abs() < 1e-9);
    }
}

#[test]
fn a_given_price_is_kept_and_a_cap_holds() {
    let table = mixed_table(500, 1);
    let settings = SmoothSettings { alpha: Some(1e-3), max_rules: Some(4), ..defaults() };
    let learned = fit(&table, &step(&table, 1.0), settings);
    assert_eq!((learned.alpha, learned.model.rules.len()), (Some(1e-3), 4));
    assert!(learned.history.iter().all(|epoch| epoch.columns_used <= 4));
}

#[test]
fn a_price_that_no_rule_can_pay_leaves_the_intercept() {
    let table = mixed_table(500, 2);
    let learned = fit(&table, &vec![1.0; 500], SmoothSettings { alpha: Some(1.0), ..defaults() });
    assert!(learned.model.rules.is_empty());
    assert!(mean_error(&learned, &table, &vec![1.0; 500]) < 0.3);
}

#[test]
fn noise_gets_no_rule_and_one_step_gets_one() {
    let table = mixed_table(2000, 3);
    for (size, n_rules) in [(0.0, 0), (3.0, 1)] {
        let learned = fit(&table, &step(&table, size), defaults());
        assert_eq!(learned.model.rules.len(), n_rules);
        let validation = learned.validation.unwrap();
        assert_eq!(validation.loss < validation.null_loss, n_rules > 0);
    }
}

#[test]
fn a_required_rule_stays_although_it_gains_nothing() {
    let table = mixed_table(2000, 4);
    let useless = rule(2, Test::In(vec![1]));
    let settings = SmoothSettings { required: vec![useless.clone()], ..defaults() };
    let learned = fit(&table, &step(&table, 3.0), settings);
    assert_eq!(learned.model.rules.len(), 2);
    assert!(learned.model.rules.iter().any(|held| held.feature == useless));
}
