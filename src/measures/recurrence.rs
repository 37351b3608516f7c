//! What a measure is to the engine: a value at a stable forest, and a way to take in one move.
//!
//! It is written once, over [`Lanes`]. The kernel and the rounds inside a layer run it on vectors,
//! and the backward BFS on one lane.

use crate::lanes::{Lanes, Width};

/// Where a set has two planes, the bits of a seed that are for the second begin here.
pub const SECOND_PLANE: u32 = 16;

/// What a recurrence comes to where moves can go round a cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cycles {
    /// The least fixed point. Taking in a move twice must be the same as taking it in once.
    FixedPoint,
    /// `never`, at every forest that can reach a cycle.
    Never,
}

/// How the value of a forest follows from those of the forests that its moves lead to.
///
/// A value is `PLANES` integers, none negative. A number that is -1, or the largest that its lane
/// holds, is `never`. Its methods must be `#[inline(always)]`, to be compiled for each set of
/// vector instructions.
pub trait Recurrence<const PLANES: usize>: 'static {
    const CYCLES: Cycles;

    /// Which integers are kept. The others are scratch space, and mean nothing in `after`.
    const STORED: [bool; PLANES] = [true; PLANES];

    /// The narrowest lanes that its arithmetic can do with.
    const LEAST_WIDTH: Width = Width::Bits8;

    /// The value at a stable forest, from its population and a bit for each species that is alive.
    fn seed(population: i64, alive: i64) -> [i64; PLANES];

    /// The value before any move has been taken in.
    fn start<V: Lanes>(zero: V) -> [V; PLANES];

    /// Takes in a forest that so many `moves` lead to, and whose value is `after`.
    fn take_in<V: Lanes>(own: [V; PLANES], after: [V; PLANES], moves: V) -> [V; PLANES];

    /// Once all moves are in: a value from which to take them all in again, if that is needed.
    #[inline(always)]
    fn again<V: Lanes>(_own: [V; PLANES]) -> Option<[V; PLANES]> {
        None
    }

    /// Once all moves are in: the value that is kept. Only [`Cycles::Never`] may change it.
    #[inline(always)]
    fn finish<V: Lanes>(own: [V; PLANES]) -> [V; PLANES] {
        own
    }

    /// The backward BFS passes values on in ascending order of this, as Dijkstra's algorithm does.
    /// Any order gives the same result; a good one reaches each forest only once.
    fn rank(_value: [i64; PLANES]) -> (i64, i64) {
        (0, 0)
    }
}
