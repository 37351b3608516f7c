//! Why a result is incomplete, and how that is told to a person.

use std::fmt;

use bytesize::ByteSize;

use crate::text::with_commas;

/// The largest count of one species that a search can hold.
pub const MAX_COUNT: u64 = u32::MAX as u64;

/// Why a [`Search`](crate::Search) or a [`Graph`](crate::Graph) was cut short.
///
/// ```
/// use magic_forest::{Incomplete, Puzzle, Search};
///
/// let puzzle = Puzzle::parse("growth", "species a \n a -> 2 a")?;
/// let solution = Search::new(&puzzle, &puzzle.forest([1])?).solve()?;
/// assert_eq!(solution.incomplete, Some(Incomplete::Endless));
/// # Ok::<(), magic_forest::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Incomplete {
    /// Moves were found that can be repeated for ever while the forest grows.
    Endless,
    /// A move takes a count past 2^32 − 1.
    CountLimit {
        /// The name of the species.
        species: String,
    },
    /// There are more moves than can be counted or numbered.
    MoveLimit {
        /// The most that can.
        limit: u64,
    },
    /// A part of the job did not fit in memory.
    MemoryLimit {
        /// What did not fit.
        part: Part,
        /// The memory that the job may use, in bytes.
        limit: u64,
        /// False if only finitely many forests can be reached, so that more memory would do.
        may_be_endless: bool,
    },
    /// Moves lead past the population that a graph was asked for.
    PopulationBound {
        /// That population.
        max: u64,
    },
}

/// A part of a job that takes memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// The forests that can be reached.
    Search,
    /// The forests with their moves, in a [`Graph`](crate::Graph).
    Graph,
    /// The moves of a strategy, after the search has found where it ends.
    Strategy,
    /// The numbers of plays and strategies, with the moves that they are counted on.
    Counts,
    /// The odds, with the moves that they are worked out on.
    Odds,
}

impl fmt::Display for Incomplete {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Endless => f.write_str(
                "the forests that can be reached are endless: \
                 some moves can be repeated for ever while the forest grows",
            ),
            Self::CountLimit { species } => write!(
                f,
                "a move takes the count of {species} past {}, the most that a search can hold",
                with_commas(MAX_COUNT)
            ),
            Self::MoveLimit { limit } => {
                write!(f, "the number of moves is past the limit of {}", with_commas(limit))
            }
            Self::MemoryLimit { part, limit, may_be_endless } => {
                write!(f, "{part} did not fit in the memory limit of {}; ", ByteSize(*limit))?;
                f.write_str(if *may_be_endless {
                    "the forests that can be reached may be endless"
                } else {
                    "the job is finite, so more memory would finish it"
                })
            }
            Self::PopulationBound { max } => write!(f, "moves lead past the bound N = {max}"),
        }
    }
}

impl std::error::Error for Incomplete {}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Search => "the search",
            Self::Graph => "the graph",
            Self::Strategy => "the strategy",
            Self::Counts => "the counts of plays and strategies",
            Self::Odds => "the odds",
        })
    }
}
