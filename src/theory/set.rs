//! A set of the forests in a table, as a bit for each.

use crate::lanes::{Vectors, dispatch};

#[derive(Clone, PartialEq)]
pub struct Set(Vec<u64>);

impl Set {
    pub fn of<T>(items: &[T], is_in: impl Fn(&T) -> bool) -> Self {
        let word = |chunk: &[T]| {
            chunk.iter().rev().fold(0, |word, item| word << 1 | u64::from(is_in(item)))
        };
        Self(items.chunks(64).map(word).collect())
    }

    fn combined(&self, other: &Self, word: impl Fn(u64, u64) -> u64) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(&a, &b)| word(a, b)).collect())
    }

    pub fn and(&self, other: &Self) -> Self {
        self.combined(other, |a, b| a & b)
    }

    pub fn or(&self, other: &Self) -> Self {
        self.combined(other, |a, b| a | b)
    }

    pub fn without(&self, other: &Self) -> Self {
        self.combined(other, |a, b| a & !b)
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(a, b)| a & !b == 0)
    }

    pub fn count_with(&self, other: &Self) -> u64 {
        #[inline(always)]
        fn count(a: &[u64], b: &[u64]) -> u64 {
            let mut count = 0;
            for (a, b) in a.iter().zip(b) {
                count += u64::from((a & b).count_ones());
            }
            count
        }
        dispatch!(Vectors::widest(), _simd => count(&self.0, &other.0))
    }

    pub fn count(&self) -> u64 {
        self.count_with(self)
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).any(|(a, b)| a & b != 0)
    }

    pub fn places(&self) -> impl Iterator<Item = usize> {
        let words = self.0.iter().enumerate().filter(|(_, word)| **word != 0);
        words.flat_map(|(at, word)| {
            (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| 64 * at + bit)
        })
    }
}
