//! The crossover and its tableau. They are unit tests because the exact solver would hide a failed
//! crossover behind the simplex method.

use rand::RngExt;

use super::crossover::Crossover;
use super::guess::Guess;
use super::simplex::Simplex;
use super::tableau::Tableau;
use super::{Problem, Support, regret};
use crate::matrix::Matrix;
use crate::runtime::rng::{self, Rng};
use crate::runtime::watch::{Stop, Watch};

fn reals(len: usize, rng: &mut Rng) -> Vec<f64> {
    (0..len).map(|_| rng.random_range(-1.0..1.0)).collect()
}

fn exchanged(rows: &[Vec<f64>], r: usize, c: usize) -> Vec<Vec<f64>> {
    let pivot = rows[r][c];
    let entry = |i: usize, j: usize| match (i == r, j == c) {
        (true, true) => 1.0 / pivot,
        (true, false) => -rows[r][j] / pivot,
        (false, true) => rows[i][c] / pivot,
        (false, false) => rows[i][j] - rows[i][c] * rows[r][j] / pivot,
    };
    (0..rows.len()).map(|i| (0..rows[0].len()).map(|j| entry(i, j)).collect()).collect()
}

fn assert_close(found: &[f64], expected: impl ExactSizeIterator<Item = f64>) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() < 1e-9, "{found} for {expected}");
    }
}

#[test]
fn gathered_exchanges_equal_single_ones() {
    for (seed, (n_rows, n_columns)) in (0..).zip([(1, 1), (4, 17), (70, 9), (33, 40)]) {
        let rng = &mut rng::stream(seed, 0);
        let mut rows: Vec<Vec<f64>> = (0..n_rows).map(|_| reals(n_columns, rng)).collect();
        let mut tableau = Tableau::new(rows.clone());
        for round in 0..100 {
            if round % 23 == 22 {
                rows.push(reals(rows[0].len(), rng));
                tableau.push_row(rows[rows.len() - 1].clone());
                let column = reals(rows.len(), rng);
                rows.iter_mut().zip(&column).for_each(|(row, &entry)| row.push(entry));
                tableau.push_column(&column);
            }
            let (inputs, weights) = (reals(rows[0].len(), rng), reals(rows.len(), rng));
            let output = |row: &Vec<f64>| row.iter().zip(&inputs).map(|(a, b)| a * b).sum();
            assert_close(&tableau.times(&inputs), rows.iter().map(output));
            let sum = |j: usize| rows.iter().zip(&weights).map(|(row, w)| row[j] * w).sum();
            assert_close(&tableau.combination(&weights), (0..inputs.len()).map(sum));

            let i = rng.random_range(0..rows.len());
            let size = |j: &usize| rows[i][*j].abs();
            let j = (0..inputs.len()).max_by(|a, b| size(a).total_cmp(&size(b))).unwrap();
            let (row, column) = (tableau.row(i), tableau.column(j));
            assert_close(&row.entries, rows[i].iter().copied());
            assert_close(&column.entries, rows.iter().map(|row| row[j]));
            tableau.exchange(row, column);
            rows = exchanged(&rows, i, j);
        }
    }
}

/// Dense, full of ties, sparse, with every line twice, of low rank and tiny, by turns.
fn game(kind: u64, n_rows: usize, n_columns: usize) -> Matrix {
    let noise = reals(n_rows * n_columns, &mut rng::stream(kind, 1));
    let at = |i: usize, j: usize| noise[i * n_columns + j];
    let payoff = |i: usize, j: usize| match kind % 6 {
        0 => at(i, j),
        1 => at(i, j).round(),
        2 => 2.0 * (at(i, j) * 0.53).round(),
        3 => at(i / 2, j / 2),
        4 => (0..8).map(|k| at(i, k) * at(k + 8, j)).sum(),
        _ => 1e-150 * at(i, j),
    };
    Matrix::from_fn(n_rows, n_columns, payoff).unwrap()
}

#[test]
fn the_crossover_finds_the_value_of_the_simplex_method_from_any_guess() {
    for seed in 0..12 {
        let matrix = if seed < 6 { game(seed, 400, 90) } else { game(seed, 170, 260) };
        let problem = Problem { matrix: &matrix, caps: None, tol: 1e-13, watch: &Watch::new(None) };
        let mut simplex = Simplex::new(&problem, &Support { rows: vec![0], columns: vec![0] });
        let stop = simplex.run(100_000);
        let (p, q) = simplex.strategies();
        let expected = problem.certify(p, q, 0, stop);
        // So poor a guess as the first leaves out many lines that must join later.
        for n_iter in [3, 100] {
            let guess = Guess::new(&problem, &regret::solve(&problem, n_iter).unwrap());
            let weights = Crossover::new(&problem, &guess).unwrap().solve().unwrap();
            let found = problem.certify(weights.rows, weights.columns, 0, Stop::Converged);
            assert!(found.upper - found.lower <= problem.allowed_gap(), "seed {seed}, {n_iter}");
            assert!((found.value - expected.value).abs() <= problem.allowed_gap(), "seed {seed}");
        }
    }
}

#[test]
fn the_crossover_gives_up_when_time_is_up() {
    let matrix = game(0, 90, 80);
    let problem = Problem { matrix: &matrix, caps: None, tol: 0.0, watch: &Watch::new(None) };
    let guess = Guess::new(&problem, &regret::solve(&problem, 20).unwrap());
    let late = Problem { watch: &Watch::new(Some(0.0)), ..problem };
    let mut crossover = Crossover::new(&late, &guess).unwrap();
    assert!(crossover.solve().is_none());
    assert_eq!(crossover.support().rows.len(), 1);
}
