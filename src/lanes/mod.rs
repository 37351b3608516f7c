//! Vector code: the instruction sets, and the integer types that fill a vector's lanes.

mod column;
mod generic;
mod integer;
mod vectors;

pub(crate) use column::with_lanes;
pub use column::{Buffer, Column, ColumnMut, Typed, Width};
pub use generic::{Lanes, Many, One};
pub use integer::{
    Divisor, Lane, MAX_LANES, Mask, VECTOR_BYTES, Vector, load, prefetch, ramp, splat, store,
};
pub use vectors::Vectors;
pub(crate) use vectors::{InstructionSet, dispatch};
