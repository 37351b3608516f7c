//! A number with a bound on its error, which is printed with only the digits that are right.
//!
//! The arithmetic is that of intervals, each kept as a midpoint and a radius.

use std::fmt;
use std::ops::{Add, Mul, Neg, Sub};

use num_bigint::{BigInt, Sign};
use num_rational::BigRational;
use num_traits::{Zero, pow};

use super::wide::WideFloat;

/// The most that one operation on floats adds to a relative error, with a little to spare.
pub const ROUNDING: f64 = 1.01 * f64::EPSILON / 2.0;

/// No more digits than these are printed, so that the method seldom shows in the answer.
const MOST_DIGITS: i64 = 12;

/// A number of any size and sign, and a guaranteed bound on its error.
///
/// It is displayed as the true value rounded to at most twelve digits, and to fewer where the
/// bound leaves those in doubt. A value that cannot be told from zero keeps its decimal places.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Real {
    is_negative: bool,
    size: WideFloat,
    error: WideFloat,
}

impl Real {
    /// A number that is off by at most `relative_error` times `value`.
    pub fn new(value: WideFloat, relative_error: f64) -> Self {
        Self { is_negative: false, size: value, error: value * WideFloat::new(relative_error) }
    }

    /// The value without its sign.
    pub fn size(self) -> WideFloat {
        self.size
    }

    /// The most that the value is off by.
    pub fn error(self) -> WideFloat {
        self.error
    }

    /// Whether the value is below zero.
    pub fn is_negative(self) -> bool {
        self.is_negative && !self.size.is_zero()
    }

    /// The value, unless an `f64` would lose digits of it.
    pub fn to_f64(self) -> Option<f64> {
        self.size.to_f64().map(|size| if self.is_negative() { -size } else { size })
    }

    /// The logarithm of the size to base 10, where the error is well below the size.
    #[must_use]
    pub fn log10(self) -> Self {
        let log = self.size.log10();
        // The logarithm is a sum of two parts, of which one is below 80.
        let error = (self.error / self.size).rounded() + 4.0 * ROUNDING * (log.abs() + 160.0);
        Self {
            is_negative: log < 0.0,
            size: WideFloat::new(log.abs()),
            error: WideFloat::new(error),
        }
    }

    /// The result of an operation that rounded once, on numbers whose errors came to `error`.
    fn rounded(is_negative: bool, size: WideFloat, error: WideFloat) -> Self {
        let error = error + size * WideFloat::new(ROUNDING);
        // The bound was itself rounded a few times.
        Self { is_negative, size, error: error * WideFloat::new(1.0 + 8.0 * ROUNDING) }
    }

    /// The quotient, unless the divisor may be zero.
    pub fn checked_div(self, divisor: Self) -> Option<Self> {
        (divisor.size > divisor.error).then(|| {
            let size = self.size / divisor.size;
            let error = (self.error + size * divisor.error) / divisor.size.distance(divisor.error);
            Self::rounded(self.is_negative != divisor.is_negative, size, error)
        })
    }

    /// The smaller of two numbers.
    #[must_use]
    pub fn min(self, other: Self) -> Self {
        let gap = self - other;
        let smaller = if gap.is_negative() { self } else { other };
        if gap.size > gap.error {
            return smaller;
        }
        Self { error: self.error + other.error, ..smaller }
    }

    /// The larger of two numbers.
    #[must_use]
    pub fn max(self, other: Self) -> Self {
        -(-self).min(-other)
    }

    /// The size as a whole number times a power of ten, rounded alike wherever the true value lies.
    fn digits(self) -> (u64, i64) {
        let leading = (self.size + self.error).log10().floor() as i64;
        let mut place = leading + 1 - MOST_DIGITS;
        let power = pow(WideFloat::new(10.0), place.unsigned_abs() as usize);
        let in_units = |number| if place < 0 { number * power } else { number / power };
        let mut size = WideFloat::rounded(in_units(self.size));
        let mut error = WideFloat::rounded(in_units(self.error));
        // Powers of ten up to the 22nd are exact, and squaring doubles the error of the others.
        error += size * ROUNDING * (4 + place.abs() / 16) as f64;
        while (size - size.round()).abs() + error >= 0.5 {
            size /= 10.0;
            error = error / 10.0 + size * ROUNDING;
            place += 1;
        }
        (size.round() as u64, place)
    }
}

impl From<&BigRational> for Real {
    fn from(fraction: &BigRational) -> Self {
        let size = Self::new(WideFloat::from_ratio(fraction), 4.0 * ROUNDING);
        if fraction.numer().sign() == Sign::Minus { -size } else { size }
    }
}

impl From<BigInt> for Real {
    fn from(whole: BigInt) -> Self {
        Self::from(&BigRational::from_integer(whole))
    }
}

impl From<i64> for Real {
    fn from(whole: i64) -> Self {
        let is_exact = whole.unsigned_abs() >> f64::MANTISSA_DIGITS == 0;
        let error = if is_exact { 0.0 } else { ROUNDING };
        let size = Self::new(WideFloat::new(whole.unsigned_abs() as f64), error);
        if whole < 0 { -size } else { size }
    }
}

impl Neg for Real {
    type Output = Self;

    fn neg(self) -> Self {
        Self { is_negative: !self.is_negative, ..self }
    }
}

impl Add for Real {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let larger = if self.size < other.size { other } else { self };
        let size = if self.is_negative == other.is_negative {
            self.size + other.size
        } else {
            self.size.distance(other.size)
        };
        Self::rounded(larger.is_negative, size, self.error + other.error)
    }
}

impl Sub for Real {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Real {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let error = self.error * (other.size + other.error) + self.size * other.error;
        Self::rounded(self.is_negative != other.is_negative, self.size * other.size, error)
    }
}

impl fmt::Display for Real {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.size.is_zero() && self.error.is_zero() {
            return f.pad("0");
        }
        let (whole, place) = self.digits();
        if whole == 0 {
            return f.pad(&match place {
                -20..0 => format!("{:.*}", -place as usize, 0.0),
                _ => format!("0e{place}"),
            });
        }
        let all = whole.to_string();
        let leading = place + all.len() as i64 - 1;
        let digits = all.trim_end_matches('0');
        // The digits with a point after so many, if any follow it.
        let pointed = |before: usize| match digits.split_at_checked(before) {
            Some((whole, part)) if !part.is_empty() => format!("{whole}.{part}"),
            _ => format!("{digits:0<before$}"),
        };
        let text = match leading {
            -5..0 => format!("0.{}{digits}", "0".repeat(-leading as usize - 1)),
            0.. if place <= 0 => pointed(leading as usize + 1),
            _ => format!("{}e{leading}", pointed(1)),
        };
        f.pad(&if self.is_negative { format!("-{text}") } else { text })
    }
}

/// The digits that are displayed: as a number, or beyond the range of an `f64` as text.
impl serde::Serialize for Real {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let text = self.to_string();
        match self.to_f64().and_then(|_| text.parse().ok()) {
            Some(number) => serializer.serialize_f64(number),
            None => serializer.serialize_str(&text),
        }
    }
}
