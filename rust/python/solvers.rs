//! Solvers of matrix games as Python names them, and the binding that solves one game.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::job::Job;
use super::plain::Plain;
use crate::matrix::Matrix;
use crate::runtime::watch::Stop;
use crate::solver::{Problem, Solver};

#[derive(FromPyObject)]
pub enum SolverArg {
    /// A function that starts a solve in Python.
    #[pyo3(from_item_all)]
    External {
        start: Py<PyAny>,
    },
    BuiltIn(Plain<Solver>),
}

impl SolverArg {
    pub fn build(self, job: &Job) -> Solver {
        let start = match self {
            Self::BuiltIn(Plain(solver)) => return solver,
            Self::External { start } => start,
        };
        let raised = job.raised.clone();
        Solver::External(Box::new(move |problem| {
            let answer = raised.attempt(|py| solve_in_python(start.bind(py), problem))?;
            Ok(match answer {
                Some(Answer { row_strategy, column_strategy, n_iter }) => {
                    problem.certify(row_strategy, column_strategy, n_iter, Stop::Converged)
                }
                None => {
                    let all_rows = vec![1.0; problem.matrix.n_rows()];
                    let all_columns = vec![1.0; problem.matrix.n_columns()];
                    let stop = problem.watch.stop().unwrap_or(Stop::MaxTime);
                    problem.certify(all_rows, all_columns, 0, stop)
                }
            })
        }))
    }
}

/// What an external solver is asked.
#[derive(IntoPyObject)]
struct Question<'py> {
    by_column: Bound<'py, PyArray1<f64>>,
    n_rows: usize,
    caps: Option<Vec<f64>>,
    seconds: Option<f64>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Answer {
    row_strategy: Vec<f64>,
    column_strategy: Vec<f64>,
    n_iter: u64,
}

/// `start` returns a function that waits a moment and gives the answer, if there is one by then.
fn solve_in_python(start: &Bound<PyAny>, problem: &Problem) -> PyResult<Option<Answer>> {
    let (matrix, n_rows) = (problem.matrix, problem.matrix.n_rows());
    let by_column: Vec<f64> =
        (0..n_rows * matrix.n_columns()).map(|k| matrix.get(k % n_rows, k / n_rows)).collect();
    let question = Question {
        by_column: by_column.into_pyarray(start.py()),
        n_rows,
        caps: problem.caps.map(<[f64]>::to_vec),
        seconds: problem.watch.seconds_left(),
    };
    let wait = start.call1((question,))?;
    while problem.watch.stop().is_none() {
        if let Some(answer) = wait.call0()?.extract()? {
            return Ok(Some(answer));
        }
    }
    Ok(None)
}

#[derive(IntoPyObject)]
pub struct SolutionRecord<'py> {
    row_strategy: Bound<'py, PyArray1<f64>>,
    column_strategy: Bound<'py, PyArray1<f64>>,
    value: f64,
    lower: f64,
    upper: f64,
    n_iter: u64,
    stop_reason: &'static str,
}

/// Solves one matrix game.
#[pyfunction]
pub fn solve<'py>(
    py: Python<'py>,
    payoffs: PyReadonlyArray2<'py, f64>,
    solver: SolverArg,
    tol: f64,
    seed: u64,
    job: Job,
) -> PyResult<SolutionRecord<'py>> {
    let (payoffs, solver) = (payoffs.as_array(), solver.build(&job));
    let solution = job.run(py, |watch| {
        let matrix = &Matrix::from_fn(payoffs.nrows(), payoffs.ncols(), |i, j| payoffs[(i, j)])?;
        solver.solve(&Problem { matrix, caps: None, tol, watch }, None, seed)
    })?;
    Ok(SolutionRecord {
        row_strategy: solution.row_strategy.into_pyarray(py),
        column_strategy: solution.column_strategy.into_pyarray(py),
        value: solution.value,
        lower: solution.lower,
        upper: solution.upper,
        n_iter: solution.n_iter,
        stop_reason: solution.stop.name(),
    })
}
