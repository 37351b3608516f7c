//! The plan of a search that keeps every move.

use std::sync::Arc;

use super::search::{RunsPlan, reduce};
use crate::explore::Part;
use crate::explore::search::{Basis, Job, Reduction};
use crate::forest::Forest;
use crate::lanes::Vectors;
use crate::paths::FastPath;
use crate::paths::Prospect::{Gains, Impossible};
use crate::puzzle::Puzzle;
use crate::settings::Settings;

/// How every move is kept.
#[derive(Clone)]
pub struct NetworkPlan {
    /// The smaller puzzle that is searched, if there is one.
    pub reduction: Option<Arc<Reduction>>,
    pub vectors: Vectors,
    /// What the moves are kept for.
    pub part: Part,
    pub forgets_levels: bool,
}

impl NetworkPlan {
    /// Makes the plan, and announces it.
    pub fn new(puzzle: &Puzzle, starts: &[Forest], settings: &Settings, part: Part) -> Self {
        let paths = &settings.paths;
        let mut plan = paths.plan(format!("{part}, from every move, kept by a queue"));
        let reduction = match starts {
            [start] => reduce(Job::new(puzzle, start, settings), &mut plan),
            _ => None,
        };
        let puzzle = reduction.as_ref().map_or(puzzle, |reduction| &reduction.puzzle);
        let starts = reduction.as_ref().map_or(starts, |own| std::slice::from_ref(&own.start));
        let prospect = match starts {
            [start] => match Basis::new(puzzle, start, RunsPlan::MOST_AXES) {
                Ok(_) => Gains("every move leads to the next level".into()),
                Err(reason) => Impossible(reason),
            },
            _ => Impossible("one start may lie in a later level of another".into()),
        };
        let forgets_levels = paths.choose(&mut plan, FastPath::ForgetLevels, prospect);
        paths.announce(&plan);
        Self { reduction: reduction.map(Arc::new), vectors: plan.vectors, part, forgets_levels }
    }

    /// How many forests have their moves looked up together, so that cache misses overlap.
    pub fn batch(words: usize, puzzle: &Puzzle) -> usize {
        const MOST_FORESTS: usize = 64;
        const MOST_WORDS: usize = 1 << 17;
        (MOST_WORDS / (words * puzzle.rules().len()).max(1)).clamp(1, MOST_FORESTS)
    }
}
