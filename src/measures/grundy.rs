//! `grundy`: the least number that no move leads to (Sprague, 1935; Grundy, 1939).
//!
//! Each value that a move leads to sets a bit. A lane has bits for only a window of values, so
//! where those are all taken, the moves are taken in again for the next window.

use super::recurrence::{Cycles, Recurrence};
use crate::lanes::{Lanes, Width};

/// How many values a window has. They and one more bit fit beside the sign of a 16-bit lane.
const WINDOW: i64 = 14;
const FULL: i64 = (1 << WINDOW) - 1;
/// The bits of a forest that has a move to `never`. No later move changes them.
const ENDLESS: i64 = -1;

/// While moves are taken in, a value is the bits so far and the first number of their window.
pub struct Grundy;

impl Recurrence<2> for Grundy {
    const CYCLES: Cycles = Cycles::Never;
    const STORED: [bool; 2] = [true, false];
    const LEAST_WIDTH: Width = Width::Bits16;

    fn seed(_: i64, _: i64) -> [i64; 2] {
        [0, 0]
    }

    #[inline(always)]
    fn start<V: Lanes>(zero: V) -> [V; 2] {
        [zero, zero]
    }

    #[inline(always)]
    fn take_in<V: Lanes>([bits, first]: [V; 2], [after, _]: [V; 2], _: V) -> [V; 2] {
        let zero = bits.splat(0);
        let offset = after.wrapping_sub(first);
        let bit = bits.splat(1).shift_left(offset);
        let bit = V::select(offset.is_less(zero), zero, bit);
        let bit = V::select(offset.is_less(bits.splat(WINDOW)), bit, zero);
        let bit = V::select(after.equals(after.largest()), bits.splat(ENDLESS), bit);
        [bits.or(bit), first]
    }

    #[inline(always)]
    fn again<V: Lanes>([bits, first]: [V; 2]) -> Option<[V; 2]> {
        let is_full = bits.equals(bits.splat(FULL));
        if !V::any(is_full) {
            return None;
        }
        let next = first.wrapping_add(first.splat(WINDOW));
        Some([V::select(is_full, bits.splat(0), bits), V::select(is_full, next, first)])
    }

    #[inline(always)]
    fn finish<V: Lanes>([bits, first]: [V; 2]) -> [V; 2] {
        let one = bits.splat(1);
        // Adding one flips the trailing ones, and the zero after them.
        let trailing_ones = bits.xor(bits.wrapping_add(one)).count_ones().wrapping_sub(one);
        let value = first.wrapping_add(trailing_ones);
        [V::select(bits.equals(bits.splat(ENDLESS)), bits.largest(), value), first]
    }
}
