//! Forests are lattice points, so they are numbered without hashing.
//!
//! A layer holds the forests of one population, in order. A forest's counts are a head and a tail,
//! and the forests of a layer that share a head are a row. A rule maps a row into another row.

mod geometry;
mod moves;
mod numbering;
#[cfg(test)]
pub mod planted;
mod ranges;
mod segments;
mod size;
mod sums;
mod tails;

pub use geometry::{Geometry, Span, Spans};
pub use moves::{Link, Moves, OWN_BAND};
pub use numbering::{Numbering, step_to_next};
pub use ranges::{gaps, hull};
pub use segments::Segments;
pub use size::{bound_for, forests_up_to, layer_size};
pub use sums::WeightedSum;
pub use tails::{Piece, Tails};
