//! The measures that formulas are guessed and proved for. Each is the optimum of a cost over all
//! plays, and so obeys a Bellman equation. No other measure has a theory here.

use crate::forest::Forest;
use crate::measures::{Measure, Measures};
use crate::puzzle::Rule;

/// A measure, seen as a cost that a play keeps small: `N - best`, `worst` or `steps`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objective {
    Best,
    Worst,
    Steps,
}

impl Objective {
    pub const ALL: [Self; 3] = [Self::Best, Self::Worst, Self::Steps];

    pub fn of(measure: Measure) -> Option<Self> {
        Self::ALL.into_iter().find(|objective| objective.measure() == measure)
    }

    pub fn measure(self) -> Measure {
        match self {
            Self::Best => Measure::Best,
            Self::Worst => Measure::Worst,
            Self::Steps => Measure::Steps,
        }
    }

    /// The cost of a forest, from what a search found there.
    pub fn cost(self, forest: &Forest, found: &Measures) -> i64 {
        match self {
            Self::Best => forest.population() as i64 - found.best as i64,
            Self::Worst => found.worst as i64,
            Self::Steps => found.steps as i64,
        }
    }

    pub fn cost_of_move(self, rule: &Rule) -> i64 {
        match self {
            Self::Best => -rule.growth(),
            Self::Worst => 0,
            Self::Steps => 1,
        }
    }

    /// The cost of each animal that is left at the end.
    pub fn cost_of_survivor(self) -> i64 {
        match self {
            Self::Worst => 1,
            Self::Best | Self::Steps => 0,
        }
    }
}
