//! What a search gathers, whatever its method.

use num_bigint::BigUint;

use super::strategy::Strategy;
use crate::explore::{Incomplete, Part, Totals};
use crate::forest::Forest;
use crate::measures::Fate;

/// The results of a search so far.
pub struct Findings {
    pub totals: Totals,
    /// The totals of a method that can count past 64 bits.
    pub exact_totals: Option<Totals<BigUint>>,
    pub fate: Fate,
    pub incomplete: Option<Incomplete>,
    /// The outcome of a strategy, or the forest that meets the goal.
    pub end: Option<Forest>,
    pub way: Option<Strategy>,
}

impl Default for Findings {
    fn default() -> Self {
        Self {
            totals: Totals::default(),
            exact_totals: None,
            fate: Fate::Never,
            incomplete: None,
            end: None,
            way: None,
        }
    }
}

impl Findings {
    /// Takes in a stable forest, and says whether it is now the end.
    pub fn reach(&mut self, stable: Forest, steps: u64) -> bool {
        self.totals.stable += 1;
        let is_end = self.fate.reach(&stable, steps, self.end.as_ref());
        if is_end {
            self.end = Some(stable);
        }
        is_end
    }

    /// Whether more memory, or another method, might get further.
    pub fn is_too_large(&self) -> bool {
        matches!(
            self.incomplete,
            Some(Incomplete::MemoryLimit { .. } | Incomplete::MoveLimit { .. })
        )
    }

    /// Keeps only the totals so far.
    pub fn cut_short(&mut self, why: Incomplete) {
        *self = Self {
            totals: self.totals,
            fate: Fate::Unknown,
            incomplete: Some(why),
            ..Self::default()
        };
    }

    /// Takes in the moves to the end, unless they need more than what `held` leaves of the memory.
    pub fn trace(&mut self, last_to_first: impl Iterator<Item = usize>, held: u64, limit: u64) {
        self.way = Strategy::within(limit.saturating_sub(held), last_to_first);
        if self.way.is_none() {
            let part = Part::Strategy;
            self.incomplete = Some(Incomplete::MemoryLimit { part, limit, may_be_endless: false });
        }
    }
}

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
