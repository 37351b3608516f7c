//! Arithmetic that is written once, and runs on one integer or on a vector of them.

use fearless_simd::prelude::*;

use super::integer::{Lane, Mask, Vector, splat};

/// Some integers side by side. Each operation acts on every lane alone.
pub trait Lanes: Copy {
    /// A truth value for each lane.
    type Mask: Copy;

    /// A constant, in as many lanes as `self` has.
    fn splat(self, value: i64) -> Self;
    /// The largest number that a lane holds, in as many lanes as `self` has.
    fn largest(self) -> Self;

    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn wrapping_add(self, other: Self) -> Self;
    fn wrapping_sub(self, other: Self) -> Self;
    fn saturating_add(self, other: Self) -> Self;
    /// The result means nothing in a lane where `by` is not within the lane's width.
    fn shift_left(self, by: Self) -> Self;
    fn count_ones(self) -> Self;

    fn equals(self, other: Self) -> Self::Mask;
    fn is_less(self, other: Self) -> Self::Mask;
    fn select(condition: Self::Mask, then: Self, otherwise: Self) -> Self;
    fn any(condition: Self::Mask) -> bool;
}

/// One integer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct One<T>(pub T);

/// The widest vector of `T` that the instruction set `S` has.
#[derive(Clone, Copy)]
pub struct Many<T: Lane, S: Simd> {
    pub simd: S,
    pub vector: Vector<T, S>,
}

/// Writes each operation on two operands, from an expression in `$a` and `$b`.
macro_rules! operations {
    (|$this:ident, $a:ident, $b:ident| $field:tt; $($name:ident -> $result:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> $result {
            let ($this, $a, $b) = (self, self.$field, other.$field);
            $body
        }
    )*};
}

impl<T: Lane> Lanes for One<T> {
    type Mask = bool;

    #[inline(always)]
    fn splat(self, value: i64) -> Self {
        Self(T::wrap(value))
    }

    #[inline(always)]
    fn largest(self) -> Self {
        Self(T::LARGEST)
    }

    operations! { |_this, a, b| 0;
        min -> Self = Self(Ord::min(a, b));
        max -> Self = Self(Ord::max(a, b));
        or -> Self = Self(a | b);
        xor -> Self = Self(a ^ b);
        wrapping_add -> Self = Self(T::wrap(i64::wrapping_add(a.into(), b.into())));
        wrapping_sub -> Self = Self(T::wrap(i64::wrapping_sub(a.into(), b.into())));
        saturating_add -> Self = Self(num_traits::SaturatingAdd::saturating_add(&a, &b));
        shift_left -> Self = Self(T::wrap(i64::wrapping_shl(a.into(), b.into() as u32)));
        equals -> bool = a == b;
        is_less -> bool = a < b;
    }

    #[inline(always)]
    fn count_ones(self) -> Self {
        let own_bits = u64::MAX >> (64 - T::WIDTH);
        self.splat((self.0.into() as u64 & own_bits).count_ones().into())
    }

    #[inline(always)]
    fn select(condition: bool, then: Self, otherwise: Self) -> Self {
        if condition { then } else { otherwise }
    }

    #[inline(always)]
    fn any(condition: bool) -> bool {
        condition
    }
}

impl<T: Lane, S: Simd> Many<T, S> {
    pub const LEN: usize = Vector::<T, S>::LEN;

    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self { simd, vector: splat::<T, S>(simd, 0) }
    }

    /// The vector at the start of `values`.
    #[inline(always)]
    pub fn load(simd: S, values: &[T]) -> Self {
        Self { simd, vector: super::integer::load(simd, values) }
    }

    #[inline(always)]
    fn with(self, vector: Vector<T, S>) -> Self {
        Self { simd: self.simd, vector }
    }
}

impl<T: Lane, S: Simd> Lanes for Many<T, S> {
    type Mask = Mask<T, S>;

    #[inline(always)]
    fn splat(self, value: i64) -> Self {
        self.with(splat::<T, S>(self.simd, value))
    }

    #[inline(always)]
    fn largest(self) -> Self {
        self.splat(T::LARGEST.into())
    }

    operations! { |this, a, b| vector;
        min -> Self = this.with(a.min(b));
        max -> Self = this.with(a.max(b));
        or -> Self = this.with(a | b);
        xor -> Self = this.with(a ^ b);
        wrapping_add -> Self = this.with(a + b);
        wrapping_sub -> Self = this.with(a - b);
        saturating_add -> Self = this.with(a.saturating_add(b));
        shift_left -> Self = this.with(a << b);
    }

    operations! { |_this, a, b| vector;
        equals -> Self::Mask = a.simd_eq(b);
        is_less -> Self::Mask = a.simd_lt(b);
    }

    #[inline(always)]
    fn count_ones(self) -> Self {
        self.with(self.vector.count_ones())
    }

    #[inline(always)]
    fn select(condition: Self::Mask, then: Self, otherwise: Self) -> Self {
        then.with(condition.select(then.vector, otherwise.vector))
    }

    #[inline(always)]
    fn any(condition: Self::Mask) -> bool {
        condition.any_true()
    }
}
