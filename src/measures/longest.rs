//! `longest`: one more than the maximum over the moves.

use super::recurrence::{Cycles, Recurrence};
use crate::lanes::Lanes;

pub struct Longest;

impl Recurrence<1> for Longest {
    const CYCLES: Cycles = Cycles::Never;

    fn seed(_: i64, _: i64) -> [i64; 1] {
        [0]
    }

    #[inline(always)]
    fn start<V: Lanes>(zero: V) -> [V; 1] {
        [zero]
    }

    /// `never` is the largest number, so the sum and the maximum both pass it on.
    #[inline(always)]
    fn take_in<V: Lanes>([longest]: [V; 1], [after]: [V; 1], moves: V) -> [V; 1] {
        [longest.max(after.saturating_add(moves))]
    }
}
