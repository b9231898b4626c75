//! Solvers against the duality gap of their own strategies, recomputed here by plain loops.

use prl_rs::matrix::Matrix;
use prl_rs::runtime::parallel;
use prl_rs::runtime::rng::{self, Rng};
use prl_rs::runtime::watch::{Stop, Watch};
use prl_rs::solver::{Problem, Solution, Solver, Start, Support, capped};
use rand::RngExt;

fn fill_by_sorting(costs: &[f64], caps: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..costs.len()).collect();
    order.sort_by(|&a, &b| costs[a].total_cmp(&costs[b]));
    let (mut shares, mut left) = (vec![0.0; costs.len()], 1.0);
    for i in order {
        shares[i] = caps[i].min(left);
        left -= shares[i];
    }
    shares
}

fn gap(matrix: &Matrix, caps: Option<&[f64]>, solution: &Solution) -> f64 {
    let (p, q) = (&solution.row_strategy, &solution.column_strategy);
    let caps = caps.map_or(vec![1.0; p.len()], <[f64]>::to_vec);
    assert!(p.iter().zip(&caps).all(|(&share, cap)| (0.0..=cap + 1e-9).contains(&share)));
    assert!(q.iter().all(|&share| share >= 0.0));
    assert!([p, q].iter().all(|shares| (shares.iter().sum::<f64>() - 1.0).abs() < 1e-9));
    let pays: Vec<f64> =
        (0..p.len()).map(|i| (0..q.len()).map(|j| matrix.get(i, j) * q[j]).sum()).collect();
    let lower: f64 = fill_by_sorting(&pays, &caps).iter().zip(&pays).map(|(a, b)| a * b).sum();
    let gains = (0..q.len()).map(|j| (0..p.len()).map(|i| matrix.get(i, j) * p[i]).sum::<f64>());
    gains.fold(f64::NEG_INFINITY, f64::max) - lower
}

/// Dense, sparse, low-rank, badly scaled and far-shifted games, by turns.
fn game(kind: u64, n_rows: usize, n_columns: usize, rng: &mut Rng) -> Matrix {
    let noise: Vec<f64> =
        (0..=n_rows * n_columns + 8).map(|_| rng.random_range(-1.0..1.0)).collect();
    Matrix::from_fn(n_rows, n_columns, |i, j| {
        let x = noise[i * n_columns + j];
        match kind % 7 {
            0 => x,
            1 => 2.0 * (x * 0.6).round(),
            2 => f64::from(x > 0.6) * if (i + j) % 2 == 0 { 2.0 } else { -2.0 },
            3 => noise[i] * noise[j + 1] + noise[i + 2] * noise[j + 3],
            4 => x * 10_f64.powi(j as i32 % 9 - 4),
            5 => 1e6 + x,
            _ => noise[i % 5 * n_columns + j / 2].round(),
        }
    })
    .unwrap()
}

fn random_caps(n_rows: usize, nu: f64, rng: &mut Rng) -> Vec<f64> {
    let weights: Vec<f64> = (0..n_rows).map(|_| f64::from(rng.random_range(1..4))).collect();
    weights.iter().map(|weight| weight / (nu * weights.iter().sum::<f64>())).collect()
}

fn start_from(solution: &Solution) -> Start {
    let Solution { row_strategy, column_strategy, support, .. } = solution.clone();
    Start { row_strategy, column_strategy, support }
}

#[test]
fn auto_is_exact_from_any_start() {
    let watch = Watch::new(None);
    for seed in 0..1400 {
        let mut rng = rng::stream(seed, 0);
        let most = if seed % 10 == 0 { 160 } else { 30 };
        let (n_rows, n_columns) = (rng.random_range(1..most), rng.random_range(1..most));
        let matrix = game(seed, n_rows, n_columns, &mut rng);
        let nu = [0.05, 0.3, 1.0][rng.random_range(0..3)];
        let caps = (seed % 3 == 0).then(|| random_caps(n_rows, nu, &mut rng));
        let problem = Problem { matrix: &matrix, caps: caps.as_deref(), tol: 1e-9, watch: &watch };
        let mut some = |len| (0..len).filter(|_| rng.random_bool(0.3)).collect();
        let support = Some(Support { rows: some(n_rows), columns: some(n_columns) });
        let start = Start { support, ..Start::default() };
        for start in [None, Some(&start)] {
            let solution = Solver::Auto.solve(&problem, start, 0).unwrap();
            assert!(solution.support.is_some(), "seed {seed}: pivoting did not finish");
            assert!(
                gap(&matrix, problem.caps, &solution) <= 2.0 * problem.allowed_gap(),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn auto_is_exact_on_large_supports_whatever_the_tolerance_and_the_threads() {
    for seed in 0..21 {
        let (n_rows, n_columns) = [(420, 200), (230, 380), (700, 100)][seed as usize / 7];
        let matrix = game(seed, n_rows, n_columns, &mut rng::stream(seed, 3));
        let problem = Problem { matrix: &matrix, caps: None, tol: 1e-3, watch: &Watch::new(None) };
        let [one, three] = [1, 3].map(|threads| {
            let pool = parallel::pool(threads, Default::default()).unwrap();
            pool.install(|| Solver::Auto.solve(&problem, None, 0).unwrap())
        });
        let rounding = Problem { tol: 1e-11, ..problem }.allowed_gap();
        assert!(gap(&matrix, None, &one) <= 2.0 * rounding, "seed {seed}");
        assert_eq!(one.row_strategy, three.row_strategy);
        assert_eq!(one.column_strategy, three.column_strategy);
    }
}

#[test]
fn auto_needs_no_pivots_from_its_own_solution() {
    let matrix = game(0, 50, 60, &mut rng::stream(1, 0));
    let problem = Problem { matrix: &matrix, caps: None, tol: 1e-9, watch: &Watch::new(None) };
    let cold = Solver::Auto.solve(&problem, None, 0).unwrap();
    let warm = Solver::Auto.solve(&problem, Some(&start_from(&cold)), 0).unwrap();
    assert!(cold.n_iter > 20 && warm.n_iter == 0);
}

#[test]
fn iterative_solvers_approach_the_solution_and_report_true_bounds() {
    let solvers = [
        (Solver::RegretMatching { max_iter: 100_000 }, 1e-4),
        (Solver::MultiplicativeWeights { max_iter: 100_000 }, 3e-2),
        (Solver::IncrementalWeights { max_iter: 100_000 }, 3e-2),
        (Solver::SampledGames { size: 20, risk: 0.5 }, 1e-8),
        (Solver::FictitiousPlay { n_iter: 10_000, restarts: 2 }, 5e-2),
    ];
    for seed in 0..14 {
        let mut rng = rng::stream(seed, 1);
        let matrix = game(seed, 20, 15, &mut rng);
        let caps = (seed >= 7).then(|| random_caps(20, 0.3, &mut rng));
        for (solver, tol) in &solvers {
            let watch = &Watch::new(None);
            let problem = Problem { matrix: &matrix, caps: caps.as_deref(), tol: *tol, watch };
            let solution = solver.solve(&problem, None, seed).unwrap();
            let gap = gap(&matrix, problem.caps, &solution);
            assert!(gap <= 1.001 * problem.allowed_gap(), "seed {seed}, tol {tol}: {gap}");
            assert!((solution.upper - solution.lower - gap).abs() < 1e-8);
        }
    }
}

#[test]
fn incremental_weights_learn_only_from_a_column_that_beats_them() {
    let (solver, watch) = (Solver::IncrementalWeights { max_iter: 1_000_000 }, &Watch::new(None));
    let old = game(0, 40, 30, &mut rng::stream(3, 0));
    let problem = Problem { matrix: &old, caps: None, tol: 0.02, watch };
    let first = solver.solve(&problem, None, 0).unwrap();
    let mut start = start_from(&first);
    start.column_strategy.push(0.0);
    let best =
        (0..30).max_by(|&a, &b| start.column_strategy[a].total_cmp(&start.column_strategy[b]));
    for bonus in [-0.05, 0.05] {
        let newcomer = |i: usize| (old.get(i, best.unwrap()) + bonus).clamp(-1.0, 1.0);
        let payoff = |i: usize, j: usize| if j < 30 { old.get(i, j) } else { newcomer(i) };
        let problem = Problem { matrix: &Matrix::from_fn(40, 31, payoff).unwrap(), ..problem };
        let warm = solver.solve(&problem, Some(&start), 0).unwrap();
        let cold = Solver::MultiplicativeWeights { max_iter: 1_000_000 }.solve(&problem, None, 0);
        assert_eq!((warm.stop, warm.n_iter > 0), (Stop::Converged, bonus > 0.0));
        assert!(warm.n_iter < cold.unwrap().n_iter);
    }
}

#[test]
fn sampled_games_respect_caps_and_report_true_bounds() {
    for seed in 0..70 {
        let mut rng = rng::stream(seed, 2);
        let matrix = game(seed, 60, 50, &mut rng);
        let caps = random_caps(60, [0.05, 0.3, 1.0][seed as usize % 3], &mut rng);
        let watch = &Watch::new(None);
        let problem = Problem { matrix: &matrix, caps: Some(&caps), tol: 1e-9, watch };
        let solution =
            Solver::SampledGames { size: 4, risk: 0.3 }.solve(&problem, None, seed).unwrap();
        let gap = gap(&matrix, problem.caps, &solution);
        assert!((solution.upper - solution.lower - gap).abs() < 1e-8, "seed {seed}");
        assert!(solution.column_strategy.iter().filter(|&&share| share > 0.0).count() <= 4);
    }
}

#[test]
fn every_solver_gives_strategies_when_time_is_up() {
    let matrix = game(0, 90, 80, &mut rng::stream(2, 0));
    let problem = Problem { matrix: &matrix, caps: None, tol: 0.0, watch: &Watch::new(Some(0.0)) };
    for solver in [
        Solver::Auto,
        Solver::RegretMatching { max_iter: u64::MAX },
        Solver::MultiplicativeWeights { max_iter: u64::MAX },
        Solver::IncrementalWeights { max_iter: u64::MAX },
        Solver::SampledGames { size: 30, risk: 0.5 },
        Solver::FictitiousPlay { n_iter: u64::MAX, restarts: 3 },
    ] {
        let solution = solver.solve(&problem, None, 0).unwrap();
        assert_eq!(solution.stop, Stop::MaxTime);
        assert!((solution.upper - solution.lower - gap(&matrix, None, &solution)).abs() < 1e-9);
    }
}

/// The member of a rising family of points that sums to 1.
fn bisect(point: impl Fn(f64) -> Vec<f64>) -> Vec<f64> {
    let (mut low, mut high) = (-100.0, 100.0);
    for _ in 0..100 {
        let middle = (low + high) / 2.0;
        if point(middle).iter().sum::<f64>() < 1.0 { low = middle } else { high = middle }
    }
    point(high)
}

#[test]
fn capped_simplex_routines_equal_sorting_and_bisection() {
    for seed in 0..200 {
        let mut rng = rng::stream(seed, 2);
        let len = rng.random_range(1..40);
        let caps = random_caps(len, rng.random_range(0.05..1.0), &mut rng);
        let x: Vec<f64> = (0..len).map(|_| f64::from(rng.random_range(-20..20)) / 8.0).collect();
        let pairs = || x.iter().zip(&caps);
        let euclidean = bisect(|t| pairs().map(|(x, &cap)| (x + t).clamp(0.0, cap)).collect());
        let entropic = bisect(|t| pairs().map(|(x, &cap)| (x + t).exp().min(cap)).collect());
        for (fast, slow) in [
            (capped::fill_lowest(&x, &caps), fill_by_sorting(&x, &caps)),
            (capped::project(&x, &caps), euclidean),
            (capped::project_entropy(&x, &caps), entropic),
        ] {
            assert!(fast.iter().zip(&slow).all(|(a, b)| (a - b).abs() < 1e-10), "seed {seed}");
        }
    }
}
