//! What the plays from a forest come to: the one definition of the measures.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::Serialize;

use crate::forest::Forest;

/// One of the things that a search finds out about a forest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Measure {
    /// The largest population of an outcome.
    Best,
    /// The smallest population of an outcome.
    Worst,
    /// The length of a shortest play that leaves `best`.
    Steps,
    /// The species alive in some outcome of population `best`.
    Winners,
    /// The species alive in some outcome.
    CanSurvive,
}

impl Measure {
    /// Every measure, in the order of a table's columns.
    pub const ALL: [Self; 5] =
        [Self::Best, Self::Worst, Self::Steps, Self::Winners, Self::CanSurvive];

    /// The measures that are numbers, and so can have a formula.
    pub const NUMERIC: [Self; 3] = [Self::Best, Self::Worst, Self::Steps];

    /// The name in tables, JSON and expressions.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Best => "best",
            Self::Worst => "worst",
            Self::Steps => "steps",
            Self::Winners => "winners",
            Self::CanSurvive => "can_survive",
        }
    }
}

/// The measures of a forest that has an outcome.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Measures {
    /// The largest population of an outcome.
    pub best: u64,
    /// The smallest population of an outcome.
    pub worst: u64,
    /// The length of a shortest play that leaves `best`.
    pub steps: u64,
    /// The species alive in some outcome of population `best`.
    pub winners: BTreeSet<usize>,
    /// The species alive in some outcome.
    pub can_survive: BTreeSet<usize>,
}

/// Whether a forest has an outcome.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Some play ends at a stable forest.
    Settles(Measures),
    /// There is no outcome.
    Never,
    /// Moves lead past the bound, or the search reached a limit.
    Unknown,
}

impl Fate {
    /// `settles`, `never` or `unknown`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Settles(_) => "settles",
            Self::Never => "never",
            Self::Unknown => "unknown",
        }
    }

    /// The measures, if the forest settles.
    pub fn measures(&self) -> Option<&Measures> {
        match self {
            Self::Settles(measures) => Some(measures),
            Self::Never | Self::Unknown => None,
        }
    }

    /// Takes in a stable forest that lies `steps` moves away. Says whether a strategy now ends
    /// there: of several that would do, it is the smallest, given the `outcome` so far.
    pub(crate) fn reach(&mut self, stable: &Forest, steps: u64, outcome: Option<&Forest>) -> bool {
        let population = stable.population();
        if *self == Self::Never {
            let first =
                Measures { best: population, worst: population, steps, ..Measures::default() };
            *self = Self::Settles(first);
        }
        let Self::Settles(measures) = self else { return false };
        measures.worst = measures.worst.min(population);
        measures.can_survive.extend(stable.alive());
        if population > measures.best {
            measures.winners.clear();
        }
        if population >= measures.best {
            measures.winners.extend(stable.alive());
        }
        let preferred = outcome.is_none_or(|outcome| {
            (Reverse(population), steps, stable) < (Reverse(measures.best), measures.steps, outcome)
        });
        if preferred {
            (measures.best, measures.steps) = (population, steps);
        }
        preferred
    }
}

impl Serialize for Fate {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
