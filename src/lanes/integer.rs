//! The integer types that vector code runs on, and vectors of them.

use fearless_simd::SimdIntElement;
use fearless_simd::prelude::*;

/// The size of the widest vector, and so the most lanes that any has.
pub const VECTOR_BYTES: usize = 64;

/// The most lanes that a vector has, where they are wider than a byte.
pub const MAX_LANES: usize = VECTOR_BYTES / 2;

/// The widest vector of `T` that the instruction set `S` has.
pub type Vector<T, S> = <T as SimdIntElement>::Native<S>;

/// One truth value for each lane of a [`Vector`].
pub type Mask<T, S> = <Vector<T, S> as SimdBase<S>>::Mask;

/// The vector at the start of `values`.
#[inline(always)]
pub fn load<T: Lane, S: Simd>(simd: S, values: &[T]) -> Vector<T, S> {
    Vector::<T, S>::from_slice(simd, &values[..Vector::<T, S>::LEN])
}

/// Writes as much of `vector` as fits at the start of `out`.
#[inline(always)]
pub fn store<T: Lane, S: Simd>(vector: Vector<T, S>, out: &mut [T]) {
    #[cold]
    #[inline(never)]
    fn store_part<T: Copy>(lanes: impl AsRef<[T]>, out: &mut [T]) {
        out.copy_from_slice(&lanes.as_ref()[..out.len()]);
    }
    match out.get_mut(..Vector::<T, S>::LEN) {
        Some(whole) => vector.store_slice(whole),
        None => store_part(vector.to_array(), out),
    }
}

/// Asks for the memory at a place of `values`, which need not be within them, ahead of its use.
#[inline(always)]
pub fn prefetch<T>(values: &[T], place: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = fearless_simd::Level::baseline().as_sse2() {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn hint(sse2: Sse2, address: *const i8) {
                _mm_prefetch::<_MM_HINT_T0>(address);
            }
        );
        hint(sse2, values.as_ptr().wrapping_add(place).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (values, place);
}

#[inline(always)]
pub fn splat<T: Lane, S: Simd>(simd: S, value: i64) -> Vector<T, S> {
    Vector::<T, S>::splat(simd, T::wrap(value))
}

/// 0, 1, 2, …
#[inline(always)]
pub fn ramp<T: Lane, S: Simd>(simd: S) -> Vector<T, S> {
    Vector::<T, S>::from_fn(simd, |lane| T::wrap(lane as i64))
}

pub trait Lane:
    SimdIntElement
    + num_traits::WrappingAdd
    + num_traits::SaturatingAdd
    + Into<i64>
    + Send
    + Sync
    + 'static
{
    const WIDTH: u32;
    const LARGEST: Self;

    /// The low bits of `value`.
    fn wrap(value: i64) -> Self;

    /// Floor division by a constant.
    fn divide(self, by: Divisor<Self>) -> Self;

    /// What [`Self::divide`] leaves over.
    fn remainder(self, by: Divisor<Self>) -> Self;
}

/// A divisor of 2 or more, as a multiplier and a shift: vectors can multiply, but not divide.
#[derive(Clone, Copy)]
pub struct Divisor<T> {
    divisor: T,
    multiplier: T,
    shift: u32,
}

impl<T: Lane> Divisor<T> {
    /// The method is Granlund and Montgomery's; dividends have one bit less than their lanes.
    pub fn new(divisor: u64) -> Self {
        let shift = (divisor - 1).ilog2();
        let multiplier = (1u128 << (T::WIDTH + shift)).div_ceil(u128::from(divisor));
        Self { divisor: T::wrap(divisor as i64), multiplier: T::wrap(multiplier as i64), shift }
    }
}

macro_rules! lanes {
    ($($lane:ty, $unsigned:ty, $double:ty;)*) => {$(
        impl Lane for $lane {
            const WIDTH: u32 = <$lane>::BITS;
            const LARGEST: Self = <$lane>::MAX;

            #[inline(always)]
            fn wrap(value: i64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn divide(self, by: Divisor<Self>) -> Self {
                // For a negative x, floor(x / d) is !(!x / d).
                let sign = self >> (Self::BITS - 1);
                let product = <$double>::from((self ^ sign) as $unsigned)
                    * <$double>::from(by.multiplier as $unsigned);
                ((product >> Self::BITS) as $unsigned).wrapping_shr(by.shift) as Self ^ sign
            }

            #[inline(always)]
            fn remainder(self, by: Divisor<Self>) -> Self {
                self.wrapping_sub(self.divide(by).wrapping_mul(by.divisor))
            }
        }
    )*};
}

lanes! {
    i8, u8, u16;
    i16, u16, u32;
    i32, u32, u64;
    i64, u64, u128;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn division_by_a_constant_floors_across_the_whole_lane() {
        for divisor in (2..70).chain([255, 256, 257, 10_007, 32_767]) {
            let by = Divisor::<i16>::new(divisor as u64);
            assert!((i16::MIN..=i16::MAX).all(|x| x.divide(by) == x.div_euclid(divisor)));
        }
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let (x, divisor) = (random.i64(..), random.i64(2..) >> random.u32(..60) | 2);
            assert_eq!(x.divide(Divisor::<i64>::new(divisor as u64)), x.div_euclid(divisor));
            let (x, divisor) = (x as i32, (divisor as i32 & i32::MAX) | 2);
            assert_eq!(x.divide(Divisor::<i32>::new(divisor as u64)), x.div_euclid(divisor));
        }
    }
}
