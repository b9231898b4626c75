//! Runs long work on its own threads, while the calling thread answers Ctrl-C and shows progress.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use super::plain::Plain;
use crate::runtime::cancel::Token;
use crate::runtime::error::{Error, Result};
use crate::runtime::parallel;
use crate::runtime::watch::Watch;

const POLL: Duration = Duration::from_millis(50);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(message) => PyValueError::new_err(message),
            Error::Memory { .. } => PyMemoryError::new_err(error.to_string()),
            Error::Cancelled => PyRuntimeError::new_err(error.to_string()),
        }
    }
}

/// The first exception that Python code raised during a job. The core only learns that there was one.
#[derive(Clone, Default)]
pub struct Raised(Arc<Mutex<Option<PyErr>>>);

impl Raised {
    /// Calls Python, unless an earlier call has raised.
    pub fn attempt<T>(&self, call: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T> {
        if self.is_set() {
            return Err(Error::Cancelled);
        }
        Python::attach(call).map_err(|error| self.keep(error))
    }

    fn is_set(&self) -> bool {
        self.0.lock().is_ok_and(|first| first.is_some())
    }

    fn keep(&self, error: PyErr) -> Error {
        if let Ok(mut first) = self.0.lock() {
            first.get_or_insert(error);
        }
        Error::Cancelled
    }

    fn take(&self) -> Option<PyErr> {
        self.0.lock().ok()?.take()
    }
}

/// How a call is to be run.
pub struct Job {
    threads: usize,
    max_time: Option<f64>,
    progress: Option<Py<PyAny>>,
    pub raised: Raised,
}

impl<'py> FromPyObject<'_, 'py> for Job {
    type Error = PyErr;

    fn extract(job: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self {
            threads: job.get_item("threads")?.extract()?,
            max_time: job.get_item("max_time")?.extract()?,
            progress: job.get_item("progress")?.extract()?,
            raised: Raised::default(),
        })
    }
}

impl Job {
    /// Runs `work` with the interpreter released. A panic becomes a `RuntimeError`.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Watch) -> Result<T> + Send,
    ) -> PyResult<T> {
        let watch = &Watch::new(self.max_time);
        let token = Token::default();
        let pool = parallel::pool(self.threads, token.clone())?;
        let outcome = py.detach(|| {
            let (sender, receiver) = mpsc::channel();
            pool.in_place_scope(|scope| {
                scope.spawn(move |_| {
                    drop(sender.send(catch_unwind(AssertUnwindSafe(|| work(watch)))))
                });
                loop {
                    match receiver.recv_timeout(POLL) {
                        Err(mpsc::RecvTimeoutError::Timeout) => {
                            Python::attach(|py| self.poll(py, watch));
                            if self.raised.is_set() {
                                token.cancel();
                            }
                        }
                        received => break received.ok(),
                    }
                }
            })
        });
        self.poll(py, watch);
        match (self.raised.take(), outcome) {
            (Some(error), _) => Err(error),
            (None, Some(Ok(result))) => Ok(result?),
            (None, _) => {
                Err(PyRuntimeError::new_err("prl_rs met an internal error; please report it"))
            }
        }
    }

    fn poll(&self, py: Python<'_>, watch: &Watch) {
        let polled =
            py.check_signals().and_then(|()| match (&self.progress, watch.take_report()) {
                (Some(progress), Some(epoch)) => progress.call1(py, (Plain(epoch),)).map(drop),
                _ => Ok(()),
            });
        if let Err(error) = polled {
            self.raised.keep(error);
        }
    }
}
