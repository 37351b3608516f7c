//! A set of the forests in a table, as a bit for each.

use std::sync::LazyLock;

use crate::lanes::{Vectors, dispatch};

const WORD_BITS: usize = u64::BITS as usize;

/// Counting is the inner loop of a fit, and the baseline has no instruction that counts bits.
static VECTORS: LazyLock<Vectors> = LazyLock::new(Vectors::widest);

#[derive(Clone, PartialEq)]
pub struct BitSet(Vec<u64>);

impl BitSet {
    /// The set of the indices of the items that pass `is_in`.
    pub fn of<T>(items: &[T], is_in: impl Fn(&T) -> bool) -> Self {
        let word = |chunk: &[T]| {
            chunk.iter().rev().fold(0, |word, item| (word << 1) | u64::from(is_in(item)))
        };
        Self(items.chunks(WORD_BITS).map(word).collect())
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

    pub fn is_subset(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(a, b)| a & !b == 0)
    }

    /// The size of the intersection.
    pub fn count_common(&self, other: &Self) -> u64 {
        #[inline(always)]
        fn count(a: &[u64], b: &[u64]) -> u64 {
            let mut count = 0;
            for (a, b) in a.iter().zip(b) {
                count += u64::from((a & b).count_ones());
            }
            count
        }
        dispatch!(*VECTORS, _simd => count(&self.0, &other.0))
    }

    pub fn count(&self) -> u64 {
        self.count_common(self)
    }

    pub fn intersects(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).any(|(a, b)| a & b != 0)
    }

    pub fn members(&self) -> impl Iterator<Item = usize> {
        let words = self.0.iter().enumerate().filter(|(_, word)| **word != 0);
        words.flat_map(|(at, word)| {
            let bits = (0..WORD_BITS).filter(move |bit| word & (1 << bit) != 0);
            bits.map(move |bit| WORD_BITS * at + bit)
        })
    }
}
