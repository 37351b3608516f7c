//! `best`, `steps` and `winners`: a maximum, with what goes with the moves that attain it.

use super::recurrence::{Cycles, Recurrence};
use crate::lanes::Lanes;

/// The three are one recurrence, since a move counts for the others only if it keeps `best`.
pub struct Best<const STEPS: bool, const WINNERS: bool>;

impl<const STEPS: bool, const WINNERS: bool> Recurrence<3> for Best<STEPS, WINNERS> {
    const CYCLES: Cycles = Cycles::FixedPoint;
    const STORED: [bool; 3] = [true, STEPS, WINNERS];

    fn seed(population: i64, alive: i64) -> [i64; 3] {
        [population, 0, alive]
    }

    #[inline(always)]
    fn start<V: Lanes>(zero: V) -> [V; 3] {
        [zero.splat(-1), zero.largest(), zero]
    }

    #[inline(always)]
    fn take_in<V: Lanes>(own: [V; 3], after: [V; 3], moves: V) -> [V; 3] {
        let [best, steps, winners] = own;
        let [offered_best, offered_steps, offered_winners] = after;
        let offered_steps = offered_steps.saturating_add(moves);
        let is_better = best.is_less(offered_best);
        let is_tied = best.equals(offered_best);
        let steps = V::select(is_tied, steps.min(offered_steps), steps);
        let winners = V::select(is_tied, winners.or(offered_winners), winners);
        [
            best.max(offered_best),
            V::select(is_better, offered_steps, steps),
            V::select(is_better, offered_winners, winners),
        ]
    }

    fn rank([best, steps, _]: [i64; 3]) -> (i64, i64) {
        (-best, steps)
    }
}
