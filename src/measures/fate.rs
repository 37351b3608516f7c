//! What the plays from one forest come to, worked out from the outcomes that it reaches.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::Serialize;

use super::registry::Measure;
use crate::forest::Forest;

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

impl Measures {
    /// One of [`Measure::NUMERIC`]; nothing for any other measure.
    pub fn number(&self, measure: Measure) -> Option<u64> {
        let at = Measure::NUMERIC.iter().position(|&each| each == measure)?;
        Some([self.best, self.worst, self.steps][at])
    }

    /// `winners` or `can_survive`; nothing for any other measure.
    pub fn set(&self, measure: Measure) -> Option<&BTreeSet<usize>> {
        let sets = [(Measure::Winners, &self.winners), (Measure::CanSurvive, &self.can_survive)];
        sets.into_iter().find(|&(each, _)| each == measure).map(|(_, set)| set)
    }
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
