//! Vector code: the instruction sets, and the integer types that fill a vector's lanes.

mod integer;
mod vectors;

pub use integer::{Divisor, Lane, MAX_LANES, Mask, Vector, load, prefetch, ramp, splat, store};
pub use vectors::Vectors;
pub(crate) use vectors::{InstructionSet, dispatch};
