//! The measures that formulas are guessed and proved for. Each is the optimum of a cost over all
//! plays, and so obeys a Bellman equation. No other measure has a theory here.

use crate::measures::Measure;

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
}
