//! The link between a long computation and its caller: a time limit and progress.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::runtime::cancel::checkpoint;

/// Why a solve or a fit ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The bounds meet and the upper one covers every column of the full game.
    Optimal,
    /// The tolerance was met, or a search that is not exhaustive found nothing better.
    Converged,
    /// The solver used all its iterations.
    MaxIter,
    /// The fit used all its epochs.
    MaxEpochs,
    /// Random search found no fresh column.
    Exhausted,
    /// Every column of a fixed budget is in use, so no new one can be tried.
    Budget,
    /// The time limit passed.
    MaxTime,
}

impl Stop {
    /// The name that Python shows.
    pub fn name(self) -> &'static str {
        match self {
            Self::Optimal => "optimal",
            Self::Converged => "converged",
            Self::MaxIter => "max_iter",
            Self::MaxEpochs => "max_epochs",
            Self::Exhausted => "exhausted",
            Self::Budget => "budget",
            Self::MaxTime => "max_time",
        }
    }
}

/// The state of a fit after one epoch.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Epoch {
    /// Counts from 1.
    #[serde(rename = "epoch")]
    pub number: usize,
    /// The value of the restricted game.
    pub value: f64,
    /// What the column strategy guarantees.
    pub lower: f64,
    /// What the row strategy concedes to the columns at hand.
    pub upper: f64,
    /// Columns in the working set.
    pub columns: usize,
    /// Columns with a weight other than zero.
    pub columns_used: usize,
    /// Time since the start.
    pub seconds: f64,
}

/// Shared by the threads that work and the thread that waits for them.
#[derive(Debug)]
pub struct Watch {
    start: Instant,
    limit: Option<Duration>,
    latest: Arc<Mutex<Option<Epoch>>>,
}

impl Watch {
    /// Starts the clock. A limit too large for a `Duration` is no limit.
    pub fn new(max_seconds: Option<f64>) -> Self {
        Self {
            start: Instant::now(),
            limit: max_seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
            latest: Arc::default(),
        }
    }

    /// A watch on the same clock, whose time is up after this share of what is left.
    pub fn share(&self, share: f64) -> Self {
        let spent = self.start.elapsed();
        let limit = self.limit.map(|limit| spent + limit.saturating_sub(spent).mul_f64(share));
        Self { start: self.start, limit, latest: Arc::clone(&self.latest) }
    }

    /// A watch on the same clock, whose time is up so many seconds sooner.
    pub fn sooner(&self, seconds: f64) -> Self {
        let limit = self.limit.map(|limit| limit.saturating_sub(Duration::from_secs_f64(seconds)));
        Self { start: self.start, limit, latest: Arc::clone(&self.latest) }
    }

    /// A watch with the same limit, whose reports nobody reads.
    pub fn silent(&self) -> Self {
        Self { start: self.start, limit: self.limit, latest: Arc::default() }
    }

    /// The reason to end now, if there is one. It is a [`checkpoint`] too.
    pub fn stop(&self) -> Option<Stop> {
        checkpoint();
        self.limit.filter(|&limit| self.start.elapsed() >= limit).map(|_| Stop::MaxTime)
    }

    /// Seconds since the start.
    pub fn seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    /// Seconds until the limit.
    pub fn seconds_left(&self) -> Option<f64> {
        self.limit.map(|limit| limit.saturating_sub(self.start.elapsed()).as_secs_f64())
    }

    /// Publishes an epoch for the waiting thread.
    pub fn report(&self, epoch: Epoch) {
        if let Ok(mut latest) = self.latest.lock() {
            *latest = Some(epoch);
        }
    }

    /// The newest epoch that has not been taken yet.
    pub fn take_report(&self) -> Option<Epoch> {
        self.latest.lock().ok()?.take()
    }
}
