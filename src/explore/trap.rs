//! Whether one start can fall into a trap, by the means that the plan allows.

use super::plan::traps::TrapPlan;
use super::search::{Trap, diagram};
use super::{Explored, Part, Search, Solution, Strategy};
use crate::error::{Error, Result};
use crate::expr::Value;
use crate::forest::Forest;
use crate::measures::Fate;

impl Search<'_> {
    /// Looks for a trap, as far as that costs little beside the search that found `solution`.
    /// It uses the moves in `explored`, if they have been kept.
    ///
    /// # Errors
    /// The job was cancelled.
    pub fn trap(&self, solution: &Solution, explored: Option<&Explored>) -> Result<Trap> {
        match solution.fate {
            Fate::Settles(_) => {}
            Fate::Never => return Ok(Trap::Present),
            Fate::Unknown => return Ok(Trap::Unknown),
        }
        let forests = solution.totals.forests;
        let plan = TrapPlan::new(self.job(), forests, explored.is_some());
        if !plan.is_needed {
            return Ok(Trap::Absent);
        }
        if let Some(explored) = explored {
            return among_moves(explored);
        }
        let mut found = self.trap_by_diagram(&plan)?;
        if found == Trap::Unknown {
            found = self.trap_by_sweep(forests.min(TrapPlan::MOST_FORESTS_FOR_SWEEP))?;
        }
        if plan.may_keep_moves && matches!(found, Trap::Unknown | Trap::Present) {
            let by_moves = self.trap_by_moves()?;
            if by_moves != Trap::Unknown {
                return Ok(by_moves);
            }
        }
        Ok(found)
    }

    fn trap_by_diagram(&self, plan: &TrapPlan) -> Result<Trap> {
        let Some(budget) = plan.diagram else { return Ok(Trap::Unknown) };
        let whole = self.job();
        let reduction = plan.reduction.as_ref();
        let job = reduction.map_or(whole, |reduction| reduction.job(whole.settings));
        Ok(match (diagram::trap(job, budget)?, reduction) {
            (Trap::Reached(end, way), Some(reduction)) => {
                self.way_into_trap(reduction.whole_forest(&end), reduction.whole_way(way))
            }
            (Trap::Reached(end, way), None) => self.way_into_trap(end, way),
            (found, _) => found,
        })
    }

    fn way_into_trap(&self, end: Forest, way: Strategy) -> Trap {
        let (end, way) = self.replayed(end, way);
        Trap::Reached(end, way)
    }

    fn trap_by_sweep(&self, forests: u64) -> Result<Trap> {
        let is_trapped = self.job().puzzle.expression("can_reach(not can_reach(stable))")?;
        Ok(match self.value_by_sweep(&is_trapped, forests)? {
            Some(Value::Truth(false)) => Trap::Absent,
            Some(_) => Trap::Present,
            None => Trap::Unknown,
        })
    }

    fn trap_by_moves(&self) -> Result<Trap> {
        match self.keep_moves(Part::Search) {
            Ok(Ok(explored)) => among_moves(&explored),
            Ok(Err(_)) | Err(Error::TooLarge { .. }) => Ok(Trap::Unknown),
            Err(error) => Err(error),
        }
    }
}

fn among_moves(explored: &Explored) -> Result<Trap> {
    Ok(match explored.trap()? {
        Ok(Some((forest, way))) => Trap::Reached(forest, way),
        Ok(None) => Trap::Absent,
        Err(_) => Trap::Unknown,
    })
}
