//! Sums by slots against the values of the pieces themselves.

use rand::RngExt;

use super::curve::Curve;
use super::knots::Values;
use super::{Curves, Weighted};
use crate::data::{Answers, ColumnKind, Dataset, Dense, Labels, Table};
use crate::kernels::dense;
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
