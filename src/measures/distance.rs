//! `distance`: one more than the minimum over the moves, and 0 where the condition holds.

use super::recurrence::{Cycles, Recurrence};
use crate::lanes::Lanes;

pub struct Distance;

impl Recurrence<1> for Distance {
    const CYCLES: Cycles = Cycles::FixedPoint;

    fn seed(_: i64, _: i64) -> [i64; 1] {
        [0]
    }

    #[inline(always)]
    fn start<V: Lanes>(zero: V) -> [V; 1] {
        [zero.largest()]
    }

    #[inline(always)]
    fn take_in<V: Lanes>([distance]: [V; 1], [after]: [V; 1], moves: V) -> [V; 1] {
        [distance.min(after.saturating_add(moves))]
    }

    fn rank([distance]: [i64; 1]) -> (i64, i64) {
        (distance, 0)
    }
}
