//! The plan for finding out whether a start that settles can also fall into a trap.

use crate::explore::search::{Job, Reduction};
use crate::text::with_commas;

/// How traps are looked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TrapPlan {
    /// The rules alone show that there is none.
    Needless,
    /// Among moves that have been kept already.
    KeptMoves,
    /// By a sweep, if one suits, which gives no way into the trap; and then by keeping every move.
    SweepThenMoves,
    /// By a sweep, if one suits.
    SweepAlone,
}

impl TrapPlan {
    /// Keeping every move is many times slower than the search itself.
    const MOST_KEPT_FORESTS: u64 = 5_000_000;

    /// Makes the plan for a start that reaches so many forests, and announces it.
    pub fn new(job: Job, forests: u64, has_moves: bool) -> Self {
        let reduction = Reduction::new(job.puzzle, job.start);
        let puzzle = reduction.as_ref().map_or(job.puzzle, |reduction| &reduction.puzzle);
        let plan = if !puzzle.may_have_cycles() {
            Self::Needless
        } else if has_moves {
            Self::KeptMoves
        } else if forests <= Self::MOST_KEPT_FORESTS {
            Self::SweepThenMoves
        } else {
            Self::SweepAlone
        };
        let paths = &job.settings.paths;
        paths.announce(&paths.plan(plan.describe()));
        plan
    }

    fn describe(self) -> String {
        let most = with_commas(Self::MOST_KEPT_FORESTS);
        match self {
            Self::Needless => "no look for traps: no moves lead back to where they began".into(),
            Self::KeptMoves => "a look for traps, among the moves: they are kept anyway".into(),
            Self::SweepThenMoves => format!(
                "a look for traps, by a sweep or by keeping every move: at most {most} forests are reached"
            ),
            Self::SweepAlone => {
                format!("a look for traps, by a sweep alone: over {most} forests are reached")
            }
        }
    }
}
