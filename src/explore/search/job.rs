//! What every method of search is given.

use super::race::Pace;
use crate::error::Result;
use crate::explore::{Incomplete, Part};
use crate::forest::Forest;
use crate::puzzle::Puzzle;
use crate::settings::Settings;

/// A puzzle, one of its forests, and how the search from there is to be run.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub puzzle: &'a Puzzle,
    pub start: &'a Forest,
    pub settings: &'a Settings,
    /// Where the work is counted, in a race.
    pub pace: Option<&'a Pace<'a>>,
}

impl<'a> Job<'a> {
    pub fn new(puzzle: &'a Puzzle, start: &'a Forest, settings: &'a Settings) -> Self {
        Self { puzzle, start, settings, pace: None }
    }

    /// Counts work in rough nanoseconds, which must not depend on the machine or the threads.
    /// Fails if the job has been cancelled, or has lost its race.
    pub fn spend(&self, nanoseconds: u64) -> Result<()> {
        self.settings.progress.check()?;
        self.pace.map_or(Ok(()), |pace| pace.spend(nanoseconds))
    }

    /// The report that `part` reached the memory limit, with nothing known of what lies beyond.
    pub fn out_of_memory(&self, part: Part) -> Incomplete {
        Incomplete::MemoryLimit { part, limit: self.settings.memory_limit(), may_be_endless: true }
    }
}
