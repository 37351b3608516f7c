//! `worst`: the minimum over the moves.

use super::recurrence::{Cycles, Recurrence};
use crate::lanes::Lanes;

pub struct Worst;

impl Recurrence<1> for Worst {
    const CYCLES: Cycles = Cycles::FixedPoint;

    fn seed(population: i64, _: i64) -> [i64; 1] {
        [population]
    }

    #[inline(always)]
    fn start<V: Lanes>(zero: V) -> [V; 1] {
        [zero.largest()]
    }

    #[inline(always)]
    fn take_in<V: Lanes>([worst]: [V; 1], [after]: [V; 1], _: V) -> [V; 1] {
        [worst.min(after)]
    }

    fn rank([worst]: [i64; 1]) -> (i64, i64) {
        (worst, 0)
    }
}
