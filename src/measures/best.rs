//! `best`, `steps` and `winners`: a maximum, with what goes with the moves that attain it.

use super::recurrence::{Cycles, Recurrence, SECOND_PLANE};
use crate::lanes::Lanes;

/// The three are one recurrence, since a move counts for the others only if it keeps `best`.
/// The winners take no plane, one or two.
pub struct Best<const STEPS: bool, const WINNERS: usize>;

impl<const STEPS: bool, const WINNERS: usize> Recurrence<4> for Best<STEPS, WINNERS> {
    const CYCLES: Cycles = Cycles::FixedPoint;
    const STORED: [bool; 4] = [true, STEPS, WINNERS > 0, WINNERS > 1];

    fn seed(population: i64, alive: i64) -> [i64; 4] {
        if WINNERS > 1 {
            [population, 0, alive % (1 << SECOND_PLANE), alive >> SECOND_PLANE]
        } else {
            [population, 0, alive, 0]
        }
    }

    #[inline(always)]
    fn start<V: Lanes>(zero: V) -> [V; 4] {
        [zero.splat(-1), zero.largest(), zero, zero]
    }

    #[inline(always)]
    fn take_in<V: Lanes>(own: [V; 4], after: [V; 4], moves: V) -> [V; 4] {
        let [best, steps, winners, more_winners] = own;
        let [offered_best, offered_steps, offered_winners, offered_more] = after;
        let offered_steps = offered_steps.saturating_add(moves);
        let is_better = best.is_less(offered_best);
        let is_tied = best.equals(offered_best);
        let steps = V::select(is_tied, steps.min(offered_steps), steps);
        let winners = V::select(is_tied, winners.or(offered_winners), winners);
        let more_winners = V::select(is_tied, more_winners.or(offered_more), more_winners);
        [
            best.max(offered_best),
            V::select(is_better, offered_steps, steps),
            V::select(is_better, offered_winners, winners),
            V::select(is_better, offered_more, more_winners),
        ]
    }

    fn rank([best, steps, ..]: [i64; 4]) -> (i64, i64) {
        (-best, steps)
    }
}
