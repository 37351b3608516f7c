//! The kinds of number that odds are worked out in, and the chance of each rule in them.

use std::borrow::Borrow;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign};

use num_traits::{One, Zero};

use super::fraction::Fraction;
use super::wide::WideFloat;
use crate::puzzle::Rule;

/// A number that odds can be worked out in. They need no subtraction.
pub trait Arithmetic:
    Clone
    + Zero
    + One
    + AddAssign
    + MulAssign
    + DivAssign
    + for<'a> Add<&'a Self, Output = Self>
    + for<'a> Mul<&'a Self, Output = Self>
    + for<'a> Div<&'a Self, Output = Self>
    + for<'a> AddAssign<&'a Self>
    + for<'a> DivAssign<&'a Self>
{
    fn whole(number: u64) -> Self;

    /// The memory for its digits, beside its own size.
    fn heap_bytes(&self) -> u64 {
        0
    }
}

impl Arithmetic for WideFloat {
    fn whole(number: u64) -> Self {
        Self::new(number as f64)
    }
}

impl Arithmetic for Fraction {
    fn whole(number: u64) -> Self {
        number.into()
    }

    fn heap_bytes(&self) -> u64 {
        // Spare capacity, and the gaps that freed numbers leave, take about as much again.
        if self.is_zero() { 0 } else { 2 * self.digit_bytes() + 64 }
    }
}

/// An operator and its assigning form, each by value and by reference, from a method of that name.
macro_rules! operator {
    ($($Number:ty),+; $method:ident: $Op:ident $op:ident, $Assign:ident $assign:ident) => {$(
        impl<T: Borrow<Self>> $Op<T> for $Number {
            type Output = Self;

            fn $op(self, other: T) -> Self {
                self.$method(other.borrow())
            }
        }

        impl<T: Borrow<Self>> $Assign<T> for $Number {
            fn $assign(&mut self, other: T) {
                *self = self.$method(other.borrow());
            }
        }
    )+};
}
operator!(WideFloat, Fraction; plus: Add add, AddAssign add_assign);
operator!(WideFloat, Fraction; times: Mul mul, MulAssign mul_assign);
operator!(WideFloat, Fraction; over: Div div, DivAssign div_assign);

/// Adds to a number, and keeps `held`, the memory for the digits of all numbers, up to date.
#[inline(always)]
pub fn add_counted<P: Arithmetic>(number: &mut P, more: P, held: &mut u64) {
    *held -= number.heap_bytes();
    *number += more;
    *held += number.heap_bytes();
}

/// The memory for the digits of some numbers.
pub fn heap_bytes<'a, P: Arithmetic + 'a>(numbers: impl IntoIterator<Item = &'a P>) -> u64 {
    numbers.into_iter().map(P::heap_bytes).sum()
}

pub fn sum<P: Arithmetic>(terms: impl Iterator<Item = P>) -> P {
    terms.fold(P::zero(), |sum, term| sum + term)
}

/// A rule's rate times the number of ways to pick its animals.
#[inline(always)]
fn weight<P: Arithmetic>(rule: &Rule, count: &impl Fn(usize) -> u64) -> P {
    let mut weight = P::whole(*rule.rate().numer());
    if !rule.rate().is_integer() {
        weight /= P::whole(*rule.rate().denom());
    }
    for &(species, taken) in rule.takes() {
        let there = count(species);
        for picked in 0..taken.min(there - taken) {
            weight *= P::whole(there - picked);
            if picked > 0 {
                weight /= P::whole(picked + 1);
            }
        }
    }
    weight
}

/// Writes the chance of each of `rules`, at a forest where they all apply, to `out`.
pub fn chances<P: Arithmetic>(rules: &[&Rule], count: impl Fn(usize) -> u64, out: &mut Vec<P>) {
    out.clear();
    for rule in rules {
        out.push(weight(rule, &count));
    }
    let total = sum(out.iter().cloned());
    out.iter_mut().for_each(|weight| *weight /= &total);
}
