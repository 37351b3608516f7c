//! What a job may use, how it searches, and how it is watched.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::error::{Error, Result};
use crate::memory;
use crate::paths::Paths;

/// How a job is run. None of this changes the answer of a job that finishes, beyond which of
/// several equally good strategies it gives.
///
/// Jobs run on the current rayon pool; use [`rayon::ThreadPool::install`] to limit their threads.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The most memory for the job's data, in bytes. By default, four fifths of the least that the
    /// machine, the control group, `ulimit -v` and `ulimit -d` leave. More than the system would
    /// ever give is lowered to what it would.
    pub memory: Option<u64>,
    /// Search an explicit petgraph graph by plain BFS: slow, and a check on the fast paths.
    pub reference: bool,
    /// Where the job says how far it is.
    pub progress: Progress,
    /// Which fast paths are forced, and who is told of the plan.
    pub paths: Paths,
}

impl Settings {
    /// The memory limit in force, in bytes.
    pub fn memory_limit(&self) -> u64 {
        memory::limit(self.memory)
    }

    /// The most threads worth starting under `ulimit -v` or `ulimit -d`, if either is set.
    /// Each thread reserves addresses, which the job's data then cannot have.
    pub fn most_threads() -> Option<usize> {
        memory::most_threads()
    }

    /// The settings of a part of a job, which is cancelled with the whole and counts its own progress.
    pub(crate) fn part(&self) -> Self {
        let state = State { cancelled: self.progress.0.cancelled.clone(), ..State::default() };
        Self { progress: Progress(Arc::new(state)), ..self.clone() }
    }

    /// Refuses a job whose size is `size`, if `estimate` says that it cannot fit.
    /// `advice` is given the largest size that would.
    pub(crate) fn admit(
        &self,
        job: impl FnOnce() -> String,
        size: u64,
        estimate: impl Fn(u64) -> f64,
        advice: impl FnOnce(u64) -> String,
    ) -> Result<()> {
        let limit = self.memory_limit();
        let fits = |size| estimate(size) <= limit as f64;
        if fits(size) {
            return Ok(());
        }
        let advice = if fits(0) { advice(largest(size, fits)) } else { "nothing would fit".into() };
        Err(Error::TooLarge { job: job(), needed: estimate(size) as u64, limit, advice })
    }
}

/// Bisects for the largest number up to `most` that `fits`, given that smaller ones do; or else 0.
pub(crate) fn largest(most: u64, fits: impl Fn(u64) -> bool) -> u64 {
    let mut low = 0;
    let mut high = most;
    while low < high {
        let middle = low + (high - low).div_ceil(2);
        if fits(middle) { low = middle } else { high = middle - 1 }
    }
    low
}

/// A job's progress, to be read or cancelled from another thread. Clones share their state.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<State>);

#[derive(Debug, Default)]
struct State {
    done: AtomicU64,
    /// The most that a decision diagram has reached, beside a search that counts in `done`.
    at_least: AtomicU64,
    total: AtomicU64,
    counts_puzzles: AtomicBool,
    cancelled: Arc<AtomicBool>,
}

impl Progress {
    /// The forests that the current search has dealt with.
    pub fn done(&self) -> u64 {
        self.0.done.load(Relaxed).max(self.0.at_least.load(Relaxed))
    }

    /// The forests that it will have dealt with at its end, where that is known.
    pub fn total(&self) -> Option<u64> {
        Some(self.0.total.load(Relaxed)).filter(|&total| total > 0)
    }

    /// What is counted: `forests`, or `puzzles` in a survey.
    pub fn unit(&self) -> &'static str {
        if self.0.counts_puzzles.load(Relaxed) { "puzzles" } else { "forests" }
    }

    /// Makes the job stop soon with [`Error::Interrupted`].
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// The flag that [`Self::cancel`] sets, for a signal handler to set.
    pub fn cancel_flag(&self) -> Arc<AtomicBool> {
        self.0.cancelled.clone()
    }

    pub(crate) fn start(&self, total: Option<u64>) {
        self.0.counts_puzzles.store(false, Relaxed);
        self.0.done.store(0, Relaxed);
        self.0.at_least.store(0, Relaxed);
        self.0.total.store(total.unwrap_or(0), Relaxed);
    }

    pub(crate) fn start_puzzles(&self, total: u64) {
        self.start(Some(total));
        self.0.counts_puzzles.store(true, Relaxed);
    }

    pub(crate) fn advance(&self, forests: u64) -> Result<()> {
        self.0.done.fetch_add(forests, Relaxed);
        self.check()
    }

    /// Says that at least so many forests have been dealt with.
    pub(crate) fn raise_to(&self, forests: u64) {
        self.0.at_least.fetch_max(forests, Relaxed);
    }

    /// Fails if the job has been cancelled.
    pub(crate) fn check(&self) -> Result<()> {
        if self.0.cancelled.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }
}

/// Runs a job on a thread of the current pool. From outside the pool, each of its many short
/// parallel steps would have to wake a thread and then sleep.
pub(crate) fn in_pool<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    rayon::scope(|_| job())
}
