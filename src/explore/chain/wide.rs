//! A float with an exponent of its own, for chances that are too small for an `f64`.
//!
//! The number is an `f64` times a power of 2^512. Scaling by that is exact, so within the range of
//! an `f64` every operation rounds just as it would there.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::BigUint;
use num_rational::BigRational;
use num_traits::{One, ToPrimitive, Zero, pow};

/// 2^256, and its square.
pub(super) const HALF_STEP: f64 = 1.157_920_892_373_162e77;
pub(super) const STEP: f64 = HALF_STEP * HALF_STEP;

/// A number that is not negative, with the digits of an `f64` and a range that no search exhausts.
///
/// ```
/// use magic_forest::{Puzzle, Search, WideFloat};
///
/// let puzzle = Puzzle::parse("run", "species a b \n a + b -> b \n a + b -> a @ 9")?;
/// let odds = Search::new(&puzzle, &puzzle.forest([500, 1])?).odds::<WideFloat>()?.unwrap();
/// let (_, chance) = odds.outcomes[0];
/// assert_eq!(format!("{chance:.3e}"), "1.000e-500");
/// assert_eq!(chance.to_f64(), None);
/// # Ok::<(), magic_forest::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WideFloat {
    /// Zero, or from 2^-256 up to 2^256.
    significand: f64,
    /// The power of 2^512. It is 0 for zero.
    scale: i64,
}

impl WideFloat {
    /// `number` is finite and not negative.
    pub(crate) fn new(number: f64) -> Self {
        Self::scaled(number, 0)
    }

    /// The significand, and the power of 2^512.
    pub(super) fn parts(self) -> (f64, i64) {
        (self.significand, self.scale)
    }

    #[inline]
    pub(super) fn scaled(mut significand: f64, mut scale: i64) -> Self {
        if significand == 0.0 {
            return Self::zero();
        }
        while significand < 1.0 / HALF_STEP {
            significand *= STEP;
            scale -= 1;
        }
        while significand >= HALF_STEP {
            assert!(significand.is_finite(), "a division by zero");
            significand /= STEP;
            scale += 1;
        }
        Self { significand, scale }
    }

    /// The size of a fraction, without its sign.
    pub fn from_ratio(fraction: &BigRational) -> Self {
        let whole = |number: &BigUint| {
            let dropped = number.bits().saturating_sub(128);
            let leading = (number >> dropped).to_f64().expect("128 bits fit an f64");
            Self::new(leading) * pow(Self::new(2.0), dropped as usize)
        };
        let plain = fraction.to_f64().filter(|number| number.is_normal());
        plain.map_or_else(
            || whole(fraction.numer().magnitude()) / whole(fraction.denom().magnitude()),
            |number| Self::new(number.abs()),
        )
    }

    /// The same number, unless an `f64` would lose digits of it.
    pub fn to_f64(self) -> Option<f64> {
        Some(self.rounded()).filter(|number| number.is_normal() || self.is_zero())
    }

    /// The nearest `f64`, which may be zero or infinite.
    pub(crate) fn rounded(self) -> f64 {
        let factor = if self.scale < 0 { 1.0 / STEP } else { STEP };
        // Three steps leave the range of an `f64`.
        (0..self.scale.abs().min(3)).fold(self.significand, |number, _| number * factor)
    }

    /// The logarithm to base 10.
    pub fn log10(self) -> f64 {
        self.significand.log10() + self.scale as f64 * STEP.log10()
    }

    #[inline]
    pub(super) fn plus(self, other: &Self) -> Self {
        if self.is_zero() || other.is_zero() {
            return if self.is_zero() { *other } else { self };
        }
        let (small, large) = if self.scale < other.scale { (self, *other) } else { (*other, self) };
        match large.scale - small.scale {
            0 => Self::scaled(large.significand + small.significand, large.scale),
            1 => Self::scaled(large.significand + small.significand / STEP, large.scale),
            _ => large,
        }
    }

    /// The larger of two numbers less the smaller.
    pub(crate) fn distance(self, other: Self) -> Self {
        let (small, large) = if self < other { (self, other) } else { (other, self) };
        match large.scale - small.scale {
            0 => Self::scaled(large.significand - small.significand, large.scale),
            1 => Self::scaled(large.significand - small.significand / STEP, large.scale),
            _ => large,
        }
    }

    #[inline]
    pub(super) fn times(self, other: &Self) -> Self {
        Self::scaled(self.significand * other.significand, self.scale + other.scale)
    }

    #[inline]
    pub(super) fn over(self, other: &Self) -> Self {
        Self::scaled(self.significand / other.significand, self.scale - other.scale)
    }
}

impl PartialOrd for WideFloat {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let key = |number: &Self| (!number.is_zero(), number.scale, number.significand);
        key(self).partial_cmp(&key(other))
    }
}

impl Zero for WideFloat {
    fn zero() -> Self {
        Self { significand: 0.0, scale: 0 }
    }

    fn is_zero(&self) -> bool {
        self.significand == 0.0
    }
}

impl One for WideFloat {
    fn one() -> Self {
        Self { significand: 1.0, scale: 0 }
    }
}

impl fmt::LowerExp for WideFloat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(number) = self.to_f64() {
            return fmt::LowerExp::fmt(&number, f);
        }
        // A power of ten brings the number near 1, where an `f64` can round its digits.
        let shift = self.log10() as i64;
        let power = pow(Self::new(10.0), shift.unsigned_abs() as usize);
        let near_one = if shift < 0 { self.times(&power) } else { self.over(&power) };
        let text = format!("{:.*e}", f.precision().unwrap_or(11), near_one.rounded());
        let (digits, exponent) = text.split_once('e').ok_or(fmt::Error)?;
        let exponent = shift + exponent.parse::<i64>().map_err(|_| fmt::Error)?;
        f.pad_integral(true, "", &format!("{digits}e{exponent}"))
    }
}

/// As an `f64` where it is one, and else with an exponent.
impl fmt::Display for WideFloat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_f64() {
            Some(number) => fmt::Display::fmt(&number, f),
            None => fmt::LowerExp::fmt(self, f),
        }
    }
}
