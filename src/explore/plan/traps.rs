//! The plan for finding out whether a start that settles can also fall into a trap.
//!
//! Moves that are kept anyway answer it. Else decision diagrams are tried, then a sweep, which gives
//! no way into the trap, and then keeping every move.

use super::diagram::TrapBudget;
use super::search::{reduce, weigh_diagram};
use crate::explore::search::{Job, Reduction};
use crate::paths::{FastPath, Prospect};
use crate::text::with_commas;

/// How traps are looked for.
#[derive(Default)]
pub struct TrapPlan {
    /// False if the rules alone show that there is none.
    pub is_needed: bool,
    /// The smaller puzzle that diagrams work on, if there is one.
    pub reduction: Option<Reduction>,
    pub diagram: Option<TrapBudget>,
    pub may_keep_moves: bool,
}

impl TrapPlan {
    /// Keeping every move is many times slower than the search itself.
    const MOST_KEPT_FORESTS: u64 = 5_000_000;
    /// A sweep may take as long as keeping the moves of so many forests would.
    pub const MOST_FORESTS_FOR_SWEEP: u64 = 1_000_000_000;
    /// Fewer forests are kept sooner than a diagram is set up.
    const LEAST_FORESTS_FOR_DIAGRAM: u64 = 20_000;
    /// The work that diagrams get for each forest, which is a part of what keeping its moves takes.
    const WORK_PER_FOREST: u64 = 50;
    /// The least work for a way into a trap, where nothing else would find one.
    const LEAST_WORK_FOR_WAY: u64 = 20_000_000;

    /// Makes the plan for a start that reaches so many forests, and announces it.
    pub fn new(whole: Job, forests: u64, has_moves: bool) -> Self {
        let paths = &whole.settings.paths;
        let mut plan = paths.plan(String::new());
        let reduction = reduce(whole, &mut plan);
        let job = reduction.as_ref().map_or(whole, |reduction| reduction.planned(whole.settings));
        let mut own = Self { is_needed: job.puzzle.may_have_cycles(), ..Self::default() };
        plan.job = if !own.is_needed {
            "no look for traps: no moves lead back to where they began".into()
        } else if has_moves {
            "a look for traps, among the moves: they are kept anyway".into()
        } else {
            own.may_keep_moves = forests <= Self::MOST_KEPT_FORESTS;
            let prospect = if forests < Self::LEAST_FORESTS_FOR_DIAGRAM {
                Prospect::Idle("few forests are reached".into())
            } else {
                weigh_diagram(job)
            };
            if paths.choose(&mut plan, FastPath::Diagram, prospect) {
                own.diagram = Some(own.budget(forests, paths.is_forced(FastPath::Diagram)));
            }
            own.describe()
        };
        paths.announce(&plan);
        Self { reduction, ..own }
    }

    fn budget(&self, forests: u64, is_forced: bool) -> TrapBudget {
        let all = if is_forced { u64::MAX } else { forests.saturating_mul(Self::WORK_PER_FOREST) };
        let has_no_haste = self.may_keep_moves || is_forced;
        TrapBudget { all, least_for_way: if has_no_haste { all } else { Self::LEAST_WORK_FOR_WAY } }
    }

    fn describe(&self) -> String {
        let first = if self.diagram.is_some() { "by decision diagrams, or else " } else { "" };
        let rest =
            if self.may_keep_moves { "or by keeping every move: at most" } else { "alone: over" };
        let most = with_commas(Self::MOST_KEPT_FORESTS);
        format!("a look for traps, {first}by a sweep {rest} {most} forests are reached")
    }
}
