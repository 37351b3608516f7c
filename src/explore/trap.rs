//! Whether one start can fall into a trap, by the means that the plan allows.

use super::plan::traps::TrapPlan;
use super::{Explored, Part, Search, Solution, Strategy};
use crate::error::{Error, Result};
use crate::expr::Value;
use crate::forest::Forest;
use crate::measures::Fate;

/// Whether some moves from a start lead into a trap, where play goes on for ever.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trap {
    /// None do.
    Absent,
    /// Some do: the smallest of the nearest forests in a trap, and a shortest way there.
    Reached(Forest, Strategy),
    /// Some do, but no way was traced.
    Present,
    /// The search was cut short, or the look would have been too large.
    Unknown,
}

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
        match TrapPlan::new(self.job(), forests, explored.is_some()) {
            TrapPlan::Needless => Ok(Trap::Absent),
            TrapPlan::KeptMoves => explored.map_or(Ok(Trap::Unknown), among_moves),
            TrapPlan::SweepAlone => self.trap_by_sweep(forests),
            TrapPlan::SweepThenMoves => match self.trap_by_sweep(forests)? {
                Trap::Absent => Ok(Trap::Absent),
                swept => Ok(match self.trap_by_moves()? {
                    Trap::Unknown => swept,
                    found => found,
                }),
            },
        }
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
