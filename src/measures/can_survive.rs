//! `can_survive`: the union over the moves, of sets that have a bit for each species.

use super::recurrence::{Cycles, Recurrence};
use crate::lanes::Lanes;

pub struct CanSurvive;

impl Recurrence<1> for CanSurvive {
    const CYCLES: Cycles = Cycles::FixedPoint;

    fn seed(_: i64, alive: i64) -> [i64; 1] {
        [alive]
    }

    #[inline(always)]
    fn start<V: Lanes>(zero: V) -> [V; 1] {
        [zero]
    }

    #[inline(always)]
    fn take_in<V: Lanes>([set]: [V; 1], [after]: [V; 1], _: V) -> [V; 1] {
        [set.or(after)]
    }
}
