//! Exact fractions that are not negative, with Henrici's sum and product (Knuth, TAOCP 4.5.1).
//!
//! Exact odds spend nearly all their time in reducing fractions. These take the divisors of
//! smaller numbers than `BigRational` does, and by a quicker method.

use std::borrow::Cow;

use num_bigint::BigUint;
use num_rational::BigRational;
use num_traits::{One, Zero};

use super::gcd::gcd;

/// A fraction in its lowest terms.
#[derive(Clone, PartialEq)]
pub struct Fraction {
    above: BigUint,
    below: BigUint,
}

impl Fraction {
    /// The bytes of the digits above and below the line.
    pub fn digit_bytes(&self) -> u64 {
        8 * (self.above.bits().div_ceil(64) + self.below.bits().div_ceil(64))
    }

    pub fn plus(&self, other: &Self) -> Self {
        if self.is_zero() {
            return other.clone();
        }
        if other.is_zero() {
            return self.clone();
        }
        let common = gcd(&self.below, &other.below);
        let own_part = &self.below / &common;
        let above = &self.above * (&other.below / &common) + &other.above * &own_part;
        // Only a divisor of `common` can still cancel.
        let cancelled = gcd(&above, &common);
        Self { above: above / &cancelled, below: own_part * (&other.below / cancelled) }
    }

    pub fn times(&self, other: &Self) -> Self {
        self.scaled(&other.above, &other.below)
    }

    pub fn over(&self, other: &Self) -> Self {
        assert!(!other.is_zero(), "a division by zero");
        self.scaled(&other.below, &other.above)
    }

    /// The product with a fraction in its lowest terms.
    fn scaled(&self, above: &BigUint, below: &BigUint) -> Self {
        let (own_above, below) = cancelled(&self.above, below);
        let (above, own_below) = cancelled(above, &self.below);
        Self { above: &*own_above * &*above, below: &*own_below * &*below }
    }
}

/// Two numbers, each divided by their greatest common divisor. Often that is 1, and nothing is copied.
fn cancelled<'a>(a: &'a BigUint, b: &'a BigUint) -> (Cow<'a, BigUint>, Cow<'a, BigUint>) {
    let common = if a.is_one() || b.is_one() { BigUint::one() } else { gcd(a, b) };
    if common.is_one() {
        return (Cow::Borrowed(a), Cow::Borrowed(b));
    }
    (Cow::Owned(a / &common), Cow::Owned(b / &common))
}

impl From<u64> for Fraction {
    fn from(whole: u64) -> Self {
        Self { above: whole.into(), below: BigUint::one() }
    }
}

impl From<Fraction> for BigRational {
    fn from(fraction: Fraction) -> Self {
        Self::new_raw(fraction.above.into(), fraction.below.into())
    }
}

impl Zero for Fraction {
    fn zero() -> Self {
        0.into()
    }

    fn is_zero(&self) -> bool {
        self.above.is_zero()
    }
}

impl One for Fraction {
    fn one() -> Self {
        1.into()
    }
}
