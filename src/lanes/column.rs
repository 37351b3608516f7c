//! Lists of integers whose width is chosen at run time.

use std::ops::Range;

use super::integer::Lane;
use super::vectors::{Vectors, dispatch};

/// How many bits an integer has. Narrower lanes are quicker, since a vector holds more of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Width {
    /// Only planes have these. A program runs in 16 bits or more.
    Bits8,
    Bits16,
    Bits32,
    Bits64,
}

impl Width {
    /// The narrowest that holds numbers of this size, of either sign.
    pub fn holding(size: u64) -> Self {
        match size {
            ..=0x7f => Self::Bits8,
            0x80..=0x7fff => Self::Bits16,
            0x8000..=0x7fff_ffff => Self::Bits32,
            _ => Self::Bits64,
        }
    }

    /// The largest number that a lane holds.
    pub fn largest(self) -> i64 {
        i64::MAX >> (64 - 8 * self.bytes())
    }

    pub fn bytes(self) -> usize {
        1 << self as usize
    }
}

/// Integers of one width, owned.
pub enum Buffer {
    I8(Vec<i8>),
    I16(Vec<i16>),
    I32(Vec<i32>),
    I64(Vec<i64>),
}

/// Integers of one width, to be read.
#[derive(Clone, Copy)]
pub enum Column<'a> {
    I8(&'a [i8]),
    I16(&'a [i16]),
    I32(&'a [i32]),
    I64(&'a [i64]),
}

/// Integers of one width, to be written.
pub enum ColumnMut<'a> {
    I8(&'a mut [i8]),
    I16(&'a mut [i16]),
    I32(&'a mut [i32]),
    I64(&'a mut [i64]),
}

/// Runs `$body` on the integers of a [`Buffer`], [`Column`] or [`ColumnMut`], whatever their width.
macro_rules! with_lanes {
    ($kind:ident, $column:expr, $values:ident => $body:expr) => {
        match $column {
            $kind::I8($values) => $body,
            $kind::I16($values) => $body,
            $kind::I32($values) => $body,
            $kind::I64($values) => $body,
        }
    };
}
pub(crate) use with_lanes;

/// An integer type that a column can hold.
pub trait Typed: Lane {
    fn column(values: &[Self]) -> Column<'_>;
    fn column_mut(values: &mut [Self]) -> ColumnMut<'_>;
    /// The integers of a column that is known to have this width.
    fn of(column: Column<'_>) -> &[Self];
    fn of_mut(column: ColumnMut<'_>) -> &mut [Self];
}

macro_rules! typed {
    ($($lane:ty: $case:ident),*) => {$(
        impl Typed for $lane {
            fn column(values: &[Self]) -> Column<'_> {
                Column::$case(values)
            }

            fn column_mut(values: &mut [Self]) -> ColumnMut<'_> {
                ColumnMut::$case(values)
            }

            fn of(column: Column<'_>) -> &[Self] {
                let Column::$case(values) = column else { panic!("a bug: the wrong width") };
                values
            }

            fn of_mut(column: ColumnMut<'_>) -> &mut [Self] {
                let ColumnMut::$case(values) = column else { panic!("a bug: the wrong width") };
                values
            }
        }
    )*};
}

typed!(i8: I8, i16: I16, i32: I32, i64: I64);

impl Buffer {
    pub fn zeros(width: Width, len: usize) -> Self {
        match width {
            Width::Bits8 => Self::I8(vec![0; len]),
            Width::Bits16 => Self::I16(vec![0; len]),
            Width::Bits32 => Self::I32(vec![0; len]),
            Width::Bits64 => Self::I64(vec![0; len]),
        }
    }

    pub fn column(&self) -> Column<'_> {
        with_lanes!(Self, self, values => Typed::column(values))
    }

    pub fn column_mut(&mut self) -> ColumnMut<'_> {
        with_lanes!(Self, self, values => Typed::column_mut(values))
    }
}

impl Column<'_> {
    pub fn slice(self, range: Range<usize>) -> Self {
        with_lanes!(Self, self, values => Typed::column(&values[range]))
    }

    pub fn get(self, at: usize) -> i64 {
        fn widened<T: Lane>(value: T) -> i64 {
            value.into()
        }
        with_lanes!(Self, self, values => widened(values[at]))
    }

    /// The greatest number short of the largest that the width holds; or else 0.
    pub fn greatest_finite(self, vectors: Vectors) -> i64 {
        #[inline(always)]
        fn greatest<T: Lane>(values: &[T]) -> i64 {
            let mut greatest = T::default();
            for &value in values {
                greatest = greatest.max(if value == T::LARGEST { T::default() } else { value });
            }
            greatest.into()
        }
        dispatch!(vectors, _simd => with_lanes!(Self, self, values => greatest(values)))
    }
}

impl<'a> ColumnMut<'a> {
    pub fn column(&self) -> Column<'_> {
        with_lanes!(Self, self, values => Typed::column(values))
    }

    /// The part from `start` on.
    pub fn from(&mut self, start: usize) -> ColumnMut<'_> {
        with_lanes!(Self, self, values => Typed::column_mut(&mut values[start..]))
    }

    /// Takes the first `len` integers off this column.
    pub fn split_off(&mut self, len: usize) -> Self {
        with_lanes!(Self, self, values => {
            Typed::column_mut(values.split_off_mut(..len).expect("the column is long enough"))
        })
    }

    pub fn set(&mut self, at: usize, value: i64) {
        with_lanes!(Self, self, values => values[at] = Lane::wrap(value));
    }

    pub fn fill(&mut self, value: i64) {
        with_lanes!(Self, self, values => values.fill(Lane::wrap(value)));
    }

    pub fn fill_with_largest(&mut self) {
        with_lanes!(Self, self, values => values.fill(Lane::LARGEST));
    }

    /// Writes `value` at each place whose bit is set.
    pub fn fill_where(&mut self, bits: &[u64], value: i64, vectors: Vectors) {
        #[inline(always)]
        fn fill<T: Lane>(values: &mut [T], bits: &[u64], value: T) {
            for (group, &bits) in values.chunks_mut(64).zip(bits).filter(|(_, bits)| **bits != 0) {
                for (lane, own) in group.iter_mut().enumerate() {
                    *own = if (bits >> lane) & 1 == 1 { value } else { *own };
                }
            }
        }
        dispatch!(vectors, _simd => {
            with_lanes!(Self, self, values => fill(values, bits, Lane::wrap(value)));
        });
    }

    /// Writes `source` at the start. If `largest` is given, it replaces the largest number that
    /// the width of `source` holds.
    pub fn copy(&mut self, source: Column, largest: Option<i64>, vectors: Vectors) {
        #[inline(always)]
        fn convert<F: Lane, T: Lane>(source: &[F], out: &mut [T], largest: Option<i64>) {
            let largest = largest.map_or(F::LARGEST, F::wrap);
            for (out, &value) in out[..source.len()].iter_mut().zip(source) {
                *out = T::wrap(if value == F::LARGEST { largest } else { value }.into());
            }
        }
        match (self, source, largest) {
            (Self::I16(out), Column::I16(source), None) => {
                out[..source.len()].copy_from_slice(source);
            }
            (out, ..) => dispatch!(vectors, _simd => with_lanes!(Self, out, out => {
                with_lanes!(Column, source, source => convert(source, out, largest));
            })),
        }
    }
}
