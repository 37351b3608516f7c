//! The kinds of number that odds are worked out in.

use std::borrow::Borrow;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Range};

use itertools::izip;
use ndarray::linalg::general_mat_mul;
use ndarray::{ArrayViewMut2, Axis};
use num_traits::{One, Zero};

use super::fraction::Fraction;
use super::long::LongFloat;
use super::real::ROUNDING;
use super::wide::WideFloat;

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
    /// How many states an elimination takes at a time.
    const PANEL: usize = 1;
    const CAN_UNDERFLOW: bool = false;
    /// The most relative error of one operation.
    const ROUNDING: f64 = ROUNDING;

    fn whole(number: u64) -> Self;

    /// The memory for its digits, beside its own size.
    fn heap_bytes(&self) -> u64 {
        0
    }

    #[inline(always)]
    fn add_multiple(sums: &mut [Self], factor: &Self, terms: &[Self]) {
        if !factor.is_zero() {
            for (sum, term) in sums.iter_mut().zip(terms).filter(|(_, term)| !term.is_zero()) {
                *sum += term.clone() * factor;
            }
        }
    }

    fn dot(a: &[Self], b: &[Self]) -> Self {
        sum(a.iter().zip(b).filter(|(a, _)| !a.is_zero()).map(|(a, b)| a.clone() * b))
    }

    /// In a matrix with rows of `width`, passes what the rows below `panel` have in its columns on
    /// along the panel's own rows.
    fn update_below(matrix: &mut [Self], width: usize, panel: Range<usize>) {
        pass_through(matrix, width, panel, width);
    }
}

/// As [`Arithmetic::update_below`], for the columns before `end`.
#[inline(always)]
fn pass_through<P: Arithmetic>(matrix: &mut [P], width: usize, panel: Range<usize>, end: usize) {
    let (above, below) = matrix.split_at_mut(panel.end * width);
    for row in below.chunks_exact_mut(width) {
        for state in panel.clone() {
            let (before, after) = row[..end].split_at_mut(state + 1);
            P::add_multiple(after, &before[state], &above[state * width..][state + 1..end]);
        }
    }
}

impl Arithmetic for f64 {
    const PANEL: usize = 16;
    const CAN_UNDERFLOW: bool = true;

    fn whole(number: u64) -> Self {
        number as f64
    }

    #[inline(always)]
    fn add_multiple(sums: &mut [Self], factor: &Self, terms: &[Self]) {
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
    }

    /// Keeps several sums, so that each addition need not wait for the last.
    fn dot(a: &[Self], b: &[Self]) -> Self {
        const SUMS: usize = 8;
        let (a, a_rest) = a.as_chunks::<SUMS>();
        let (b, b_rest) = b.as_chunks::<SUMS>();
        let mut sums = [0.0; SUMS];
        for (a, b) in a.iter().zip(b) {
            izip!(&mut sums, a, b).for_each(|(sum, a, b)| *sum += a * b);
        }
        sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
    }

    /// Beyond the panel's own columns this is a product of matrices, where nearly all the time goes.
    fn update_below(matrix: &mut [Self], width: usize, panel: Range<usize>) {
        pass_through(matrix, width, panel.clone(), panel.end);
        let height = matrix.len() / width;
        let matrix = ArrayViewMut2::from_shape((height, width), matrix).expect("rows are whole");
        let (_, rest) = matrix.split_at(Axis(0), panel.start);
        let (_, rest) = rest.split_at(Axis(1), panel.start);
        let (of_panel, below) = rest.split_at(Axis(0), panel.len());
        let (_, chances) = of_panel.split_at(Axis(1), panel.len());
        let (weights, mut sums) = below.split_at(Axis(1), panel.len());
        general_mat_mul(1.0, &weights, &chances, 1.0, &mut sums);
    }
}

impl Arithmetic for WideFloat {
    fn whole(number: u64) -> Self {
        Self::new(number as f64)
    }
}

impl Arithmetic for LongFloat {
    const ROUNDING: f64 = 32.0 * ROUNDING * ROUNDING;

    fn whole(number: u64) -> Self {
        let part = |bits: u64| Self::from(WideFloat::whole(bits));
        let low = number & u64::from(u32::MAX);
        part(number - low) + part(low)
    }
}

impl Arithmetic for Fraction {
    const ROUNDING: f64 = 0.0;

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
operator!(WideFloat, LongFloat, Fraction; plus: Add add, AddAssign add_assign);
operator!(WideFloat, LongFloat, Fraction; times: Mul mul, MulAssign mul_assign);
operator!(WideFloat, LongFloat, Fraction; over: Div div, DivAssign div_assign);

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

/// A sum in which no term is rounded more than 3 + log2(terms) times.
pub fn sum_in_pairs<P: Arithmetic>(terms: &[P]) -> P {
    match terms {
        [] => P::zero(),
        [first, rest @ ..] if rest.len() < 6 => {
            rest.iter().fold(first.clone(), |sum, term| sum + term)
        }
        _ => {
            let (left, right) = terms.split_at(terms.len() / 2);
            sum_in_pairs(left) + sum_in_pairs(right)
        }
    }
}
