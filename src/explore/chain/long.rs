//! A wide float with twice the digits: the sum of two `f64`s (Dekker, 1971), times a power of 2^512.
//!
//! The bound on an elimination's error grows with the size of its factor. With these numbers it
//! stays below the last digit of an `f64`.

use num_traits::{One, Zero};

use super::wide::{HALF_STEP, STEP, WideFloat};

/// A number that is not negative.
#[derive(Clone, Copy)]
pub struct LongFloat {
    /// As the significand of a [`WideFloat`].
    high: f64,
    /// What `high` is off by.
    low: f64,
    scale: i64,
}

impl LongFloat {
    /// `high` is at least as large as `low`, and at most one step out of range.
    #[inline(always)]
    fn new(high: f64, low: f64, scale: i64) -> Self {
        let sum = high + low;
        let low = low - (sum - high);
        if sum >= HALF_STEP {
            Self { high: sum / STEP, low: low / STEP, scale: scale + 1 }
        } else if sum >= 1.0 / HALF_STEP {
            Self { high: sum, low, scale }
        } else {
            Self { high: sum * STEP, low: low * STEP, scale: scale - 1 }
        }
    }

    #[inline(always)]
    pub fn plus(self, other: &Self) -> Self {
        if self.is_zero() || other.is_zero() {
            return if self.is_zero() { *other } else { self };
        }
        let (small, large) = if self.scale < other.scale { (self, *other) } else { (*other, self) };
        let factor = match large.scale - small.scale {
            0 => 1.0,
            1 => 1.0 / STEP,
            _ => return large,
        };
        let more = small.high * factor;
        let sum = large.high + more;
        let added = sum - large.high;
        let lost = (large.high - (sum - added)) + (more - added);
        Self::new(sum, lost + (large.low + small.low * factor), large.scale)
    }

    #[inline(always)]
    pub fn times(self, other: &Self) -> Self {
        let product = self.high * other.high;
        let lost = self.high.mul_add(other.high, -product);
        let cross = self.high * other.low + self.low * other.high;
        Self::new(product, lost + cross, self.scale + other.scale)
    }

    pub fn over(self, other: &Self) -> Self {
        let quotient = self.high / other.high;
        let remainder =
            (-quotient).mul_add(other.high, self.high) + (self.low - quotient * other.low);
        Self::new(quotient, remainder / other.high, self.scale - other.scale)
    }
}

impl From<WideFloat> for LongFloat {
    fn from(number: WideFloat) -> Self {
        let (high, scale) = number.parts();
        Self { high, low: 0.0, scale }
    }
}

impl From<LongFloat> for WideFloat {
    fn from(number: LongFloat) -> Self {
        Self::scaled(number.high, number.scale)
    }
}

impl Zero for LongFloat {
    fn zero() -> Self {
        WideFloat::zero().into()
    }

    fn is_zero(&self) -> bool {
        self.high == 0.0
    }
}

impl One for LongFloat {
    fn one() -> Self {
        WideFloat::one().into()
    }
}
