//! Every kernel variant against a plain scalar Algorithm 1.

use prl_rs::kernels::{Level, levels};
use prl_rs::matrix::Matrix;
use prl_rs::runtime::watch::Watch;
use prl_rs::runtime::{parallel, rng};
use prl_rs::solver::{Problem, fictitious};
use rand::RngExt;

fn algorithm_1(matrix: &Matrix, start: usize, steps: u64) -> (Vec<f64>, Vec<f64>) {
    let (n_rows, n_columns) = (matrix.n_rows(), matrix.n_columns());
    let (mut p, mut q) = (vec![0.0; n_rows], vec![0.0; n_columns]);
    let mut row_sums = vec![0.0; n_rows];
    let mut column_sums: Vec<f64> = (0..n_columns).map(|j| matrix.get(start, j)).collect();
    p[start] = 1.0;
    for _ in 0..steps {
        let j = (0..n_columns).fold(0, |b, j| if column_sums[j] > column_sums[b] { j } else { b });
        (0..n_rows).for_each(|i| row_sums[i] += matrix.get(i, j));
        let i = (0..n_rows).fold(0, |b, i| if row_sums[i] < row_sums[b] { i } else { b });
        (0..n_columns).for_each(|j| column_sums[j] += matrix.get(i, j));
        p[i] += 1.0;
        q[j] += 1.0;
    }
    let shares = |counts: Vec<f64>, total: u64| counts.iter().map(|c| c / total as f64).collect();
    (shares(p, steps + 1), shares(q, steps))
}

fn assert_matches_algorithm_1(matrix: &Matrix, steps: u64, restarts: usize) {
    let (mut p, mut q) = (vec![0.0; matrix.n_rows()], vec![0.0; matrix.n_columns()]);
    for start in fictitious::opening_rows(matrix.n_rows(), restarts, 7) {
        let run = algorithm_1(matrix, start, steps);
        p.iter_mut().zip(run.0).for_each(|(sum, share)| *sum += share / restarts as f64);
        q.iter_mut().zip(run.1).for_each(|(sum, share)| *sum += share / restarts as f64);
    }
    let problem = Problem { matrix, caps: None, tol: 0.0, watch: &Watch::new(None) };
    for level in levels(Level::fallback()) {
        let solution = fictitious::solve(&problem, level, steps, restarts, 7).unwrap();
        let found = solution.row_strategy.iter().chain(&solution.column_strategy);
        // A single different step would move a share by far more.
        let same = found.zip(p.iter().chain(&q)).all(|(a, b)| (a - b).abs() < 1e-13);
        assert!(same, "{level:?} on {} x {}", matrix.n_rows(), matrix.n_columns());
    }
}

fn random(n_rows: usize, n_columns: usize, payoffs: &[f64]) -> Matrix {
    let mut rng = rng::stream(n_rows as u64, n_columns as u64);
    let entries: Vec<f64> =
        (0..n_rows * n_columns).map(|_| payoffs[rng.random_range(0..payoffs.len())]).collect();
    Matrix::from_fn(n_rows, n_columns, |i, j| entries[i * n_columns + j]).unwrap()
}

#[test]
fn sizes_around_each_vector_width_with_ties() {
    let sizes = [1, 2, 7, 8, 9, 31, 32, 33, 63, 64, 65, 129];
    for payoffs in [&[0.0, 0.0, 2.0, -2.0][..], &[0.5, -0.25, 0.1], &[127.0, -128.0, 3.0], &[0.0]] {
        for (k, &n_rows) in sizes.iter().enumerate() {
            for n_columns in [sizes[sizes.len() - 1 - k], n_rows] {
                assert_matches_algorithm_1(&random(n_rows, n_columns, payoffs), 700, 1);
            }
        }
    }
}

#[test]
fn more_moves_than_one_group_of_vectors() {
    for (n_rows, n_columns) in
        [(1023, 40), (1025, 40), (40, 2100), (2100, 30), (4097, 9), (9, 8300)]
    {
        assert_matches_algorithm_1(&random(n_rows, n_columns, &[0.0, 1.0, -2.0, 2.0]), 2000, 1);
        assert_matches_algorithm_1(&random(n_rows, n_columns, &[0.0, 1.5, -2.0]), 2000, 1);
    }
}

#[test]
fn long_runs_do_not_overflow() {
    for payoffs in
        [&[16.0, -16.0][..], &[16.0, 16.0, 16.0, 15.0], &[-16.0, -16.0, 0.0], &[1.0, -1.0]]
    {
        assert_matches_algorithm_1(&random(9, 6, payoffs), 300_000, 1);
    }
}

#[test]
fn repeated_moves_are_skipped_without_a_trace() {
    // Sparse games repeat the longest. Common factors and each size of payoff take their own way.
    for sizes in [[2.0, 2.0], [1.0, 2.0], [1.0, 3.0], [4.0, 7.0], [64.0, 64.0], [32.0, 30.0]] {
        let mut payoffs = vec![0.0; 12];
        payoffs.extend(sizes.iter().flat_map(|&size: &f64| [size, -size]));
        for (n_rows, n_columns) in [(5, 7), (70, 130)] {
            assert_matches_algorithm_1(&random(n_rows, n_columns, &payoffs), 10_000, 2);
        }
    }
}

#[test]
fn a_move_far_behind_comes_back_in_time() {
    // Each player keeps a move ever longer, so the others fall out of reach of 16 bits and return.
    let payoffs = [[16.0, -1.0], [-1.0, 0.0], [15.0, 15.0]];
    let matrix = Matrix::from_fn(3, 2, |i, j| payoffs[i][j]).unwrap();
    assert_matches_algorithm_1(&matrix, 300_000, 1);
}

#[test]
fn restarts_are_averaged_on_any_number_of_threads() {
    let matrix = random(40, 50, &[0.0, 2.0, -2.0]);
    for threads in [1, 3] {
        parallel::pool(threads, Default::default())
            .unwrap()
            .install(|| assert_matches_algorithm_1(&matrix, 3000, 8));
    }
}

#[test]
fn runs_open_with_different_rows() {
    let mut rows = fictitious::opening_rows(8, 8, 1);
    rows.sort_unstable();
    assert_eq!(rows, (0..8).collect::<Vec<_>>());
    assert_eq!(fictitious::opening_rows(1, 3, 1), [0, 0, 0]);
}
