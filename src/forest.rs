//! A forest: one count for each species.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// One count for each species, in declared order.
///
/// Forests are ordered by population, then by their counts, first species first.
/// [`Puzzle::forest`](crate::Puzzle::forest) makes one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Forest(pub(crate) Vec<u64>);

impl Forest {
    /// The largest count of one species.
    pub const MAX_COUNT: u64 = 1_000_000_000_000_000_000;

    /// The sum of the counts.
    pub fn population(&self) -> u64 {
        self.iter().sum()
    }

    /// The species that have at least one animal.
    pub fn alive(&self) -> impl Iterator<Item = usize> {
        self.iter().positions(|&count| count > 0)
    }
}

impl Deref for Forest {
    type Target = [u64];

    fn deref(&self) -> &[u64] {
        &self.0
    }
}

impl Ord for Forest {
    fn cmp(&self, other: &Self) -> Ordering {
        self.population().cmp(&other.population()).then_with(|| self.0.cmp(&other.0))
    }
}

impl PartialOrd for Forest {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Forest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({})", self.iter().format(","))
    }
}
