//! What every method of search is given.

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
}

impl Job<'_> {
    /// The report that `part` reached the memory limit, with nothing known of what lies beyond.
    pub fn out_of_memory(&self, part: Part) -> Incomplete {
        Incomplete::MemoryLimit { part, limit: self.settings.memory_limit(), may_be_endless: true }
    }
}
