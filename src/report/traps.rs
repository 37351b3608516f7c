//! Finds the forests that can settle, but can also fall into a trap.
//!
//! A forest in a trap never settles, and is of the class of every forest that reaches it. So the
//! census mostly shows that there is none. Only where it does not is there a second sweep.

use serde::Serialize;

use crate::census::{Census, Statistics};
use crate::claims::Verdict;
use crate::error::Result;
use crate::explore::Sweep;
use crate::expr::Claim;
use crate::forest::Forest;
use crate::puzzle::{Puzzle, Trend};
use crate::text::with_commas;

/// The forests that have an outcome, and from which moves also lead where there is none.
/// Those of unknown fate are not among them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Traps {
    /// How many there are.
    pub forests: u128,
    /// The smallest.
    pub smallest: Option<Forest>,
}

impl Traps {
    /// A sentence for a person, if there are any.
    pub fn warning(&self) -> Option<String> {
        let smallest = self.smallest.as_ref()?;
        let noun = if self.forests == 1 { "forest" } else { "forests" };
        Some(format!(
            "{} {noun} that can settle can also fall into a trap; the smallest is {smallest}",
            with_commas(self.forests)
        ))
    }

    pub(super) fn bytes(sweep: &Sweep) -> f64 {
        if sweep.puzzle.trend() == Trend::Falls {
            return 0.0;
        }
        sweep.bytes_to_check(&[no_trap(sweep.puzzle)], false)
    }

    pub(super) fn find(sweep: &Sweep, census: &Census) -> Result<Self> {
        let Some(last) = last_suspect(sweep, census) else { return Ok(Self::default()) };
        let check = sweep.up_to(last).check_claim(&no_trap(sweep.puzzle))?;
        Ok(Self { forests: check.failures, smallest: check.counterexample })
    }
}

fn no_trap(puzzle: &Puzzle) -> Claim {
    let claim = puzzle.claim("best == never or not can_reach(best == never)");
    claim.expect("no file can hide these names")
}

/// A bound for a sweep that finds all such forests; nothing if the census rules them out.
fn last_suspect(sweep: &Sweep, census: &Census) -> Option<u64> {
    let is_mixed = |found: &Statistics| found.settles > 0 && found.never > 0;
    let keeps_class = census.checks[0].verdict == Verdict::Holds;
    if !keeps_class {
        is_mixed(&census.overall()).then_some(sweep.max)
    } else if sweep.puzzle.trend() == Trend::Stays {
        let mixed = census.tally.layers.iter().filter(|(_, _, found)| is_mixed(found));
        mixed.map(|&(population, ..)| population).max()
    } else {
        census.tally.classes.values().any(is_mixed).then_some(sweep.max)
    }
}
