//! The measures that formulas are guessed and proved for. Each is the optimum of a cost over all
//! plays, and so obeys a Bellman equation. No other measure has a theory here.

use crate::forest::Forest;
use crate::measures::Measure;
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

    /// The cost of a forest, from the value that a search found there.
    pub fn cost(self, forest: &Forest, value: u64) -> i64 {
        match self {
            Self::Best => forest.population() as i64 - value as i64,
            Self::Worst | Self::Steps => value as i64,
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
