//! Sums by slots against the values of the pieces themselves.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::curve::Curve;
use super::knots::Values;
use super::{Curves, Weighted};
use crate::data::{Answers, ColumnKind, Dataset, Dense, Labels, Table};
use crate::feature::{Condition, Feature, Ramp, Test};
use crate::fit::full::Gram;
use crate::fit::slopes::RowSlopes;
use crate::glm::Predictor;
use crate::kernels::{dense, masked};
use crate::runtime::rng;

const N_ROWS: usize = 300;

/// Steps, ramps and levels on three columns, each with missing values, and the first two with special ones.
fn curves(seed: u64) -> (Dataset, Curves) {
    let rng = &mut rng::stream(seed, 0);
    let mut cell = |at: usize| match (at % 3, rng.random_range(0..20)) {
        (_, 0) => f64::NAN,
        (2, level) => f64::from(level % 4),
        (_, 1) => f64::INFINITY,
        _ => (100.0 * rng.random::<f64>()).round() / 10.0,
    };
    let values: Vec<f64> = (0..3 * N_ROWS).map(&mut cell).collect();
    let table = Table::double(Dense { values: values.into(), by_rows: true }, N_ROWS, 3);
    let (kinds, ones) =
        ([ColumnKind::Number, ColumnKind::Number, ColumnKind::Categories(4)], [1.0; N_ROWS]);
    let data =
        Dataset::new(&table, &kinds, Labels::plain(Answers::Numbers(&ones), 1, &ones), N_ROWS)
            .unwrap();
    let values = |column| Values::new(&data.column(column), &ones, |_| 1.0);
    let curves = [
        Curve::of_steps(0, &values(0), 7, values(0).median()),
        Curve::of_ramps(1, values(1).knots(6), values(1).median()),
        Curve::of_listed(2, 4, 1.0, &[3, 0]),
    ];
    let curves =
        Curves::new(&data, &ones[..data.n_rows()], curves.map(Curve::with_missing).into()).unwrap();
    (data, curves)
}

#[test]
fn sums_products_and_scores_are_those_of_the_pieces() {
    for seed in 0..5 {
        let (data, curves) = curves(seed);
        let (table, rng) = (&data.table, &mut rng::stream(seed, 1));
        let mut variables = vec![vec![1.0; data.n_rows()]];
        variables.extend(curves.pieces().map(|piece| piece.values(table, table.rows())));
        let rows: Vec<Weighted> = (0..data.n_rows() as u32)
            .step_by(2)
            .map(|row| (row, rng.random::<f64>() - 0.3))
            .collect();
        let products = curves.products(&rows);
        for (a, one) in variables.iter().enumerate() {
            for (b, other) in variables.iter().enumerate() {
                let term =
                    |&(row, weight): &Weighted| weight * one[row as usize] * other[row as usize];
                assert!((products[a][b] - rows.iter().map(term).sum::<f64>()).abs() < 1e-5);
            }
        }
        let weights: Vec<f64> = variables.iter().map(|_| rng.random()).collect();
        let mut scores = vec![0.0; data.n_rows()];
        curves.add_scores(&weights, &mut scores);
        variables
            .iter()
            .zip(weights)
            .for_each(|(own, weight)| dense::add_scaled(&mut scores, -weight, own));
        assert!(scores.iter().all(|rest| rest.abs() < 1e-6));
    }
}

#[test]
fn every_piece_is_zero_at_the_base() {
    for curve in curves(0).1.curves {
        assert!(curve.pieces.iter().all(|piece| piece.value(&[curve.base_value; 3]) == 0.0));
    }
}

#[test]
fn a_gram_matrix_is_right_whichever_terms_it_had_before() {
    let ((data, curves), rng) = (curves(0), &mut rng::stream(0, 2));
    let (table, n_rows) = (&data.table, data.n_rows());
    let curvatures = masked::padded((0..n_rows).map(|_| rng.random()));
    let slopes = RowSlopes::new(curvatures.clone(), curvatures.clone(), n_rows, n_rows, 0);
    let term = |at: usize| {
        let test = Test::at_most(1.0 + at as f64 / 3.0);
        let rule = Feature::rule([Condition { column: 0, test, missing: false }]);
        let ramp = Ramp { column: 1, zero: 2.0, one: 7.0, missing: false };
        let feature = if at.is_multiple_of(2) { rule } else { rule.times_ramp(ramp) };
        Predictor::new(feature, table, &vec![1.0 / n_rows as f64; n_rows], true).unwrap().unwrap()
    };
    let all: Vec<Predictor> = (0..24).map(term).collect();
    let mut gram = Gram::new(&curves, &slopes);
    for _ in 0..6 {
        let mut terms: Vec<&Predictor> = all.iter().filter(|_| rng.random_bool(0.6)).collect();
        terms.shuffle(rng);
        gram = gram.with_terms(&curves, &terms);
        let features = curves.pieces().chain(terms.iter().map(|term| &term.feature));
        let mut variables = vec![vec![1.0; n_rows]];
        variables.extend(features.map(|feature| feature.values(table, table.rows())));
        let matrix = gram.matrix(1.0);
        assert_eq!(matrix.len(), variables.len());
        for (line, one) in matrix.iter().zip(&variables) {
            for (at, other) in variables.iter().enumerate() {
                let product = |row: usize| f64::from(curvatures[row]) * one[row] * other[row];
                assert!((line[at] - (0..n_rows).map(product).sum::<f64>()).abs() < 1e-4);
            }
        }
    }
}
