//! A set of the forests in a table, as a bit for each.

use std::sync::LazyLock;

use crate::lanes::{Vectors, dispatch};

pub const WORD_BITS: usize = u64::BITS as usize;

/// Counting is the inner loop of a fit, and the baseline has no instruction that counts bits.
static VECTORS: LazyLock<Vectors> = LazyLock::new(Vectors::widest);

#[derive(Clone, PartialEq, Hash)]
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

    pub fn is_empty(&self) -> bool {
        !self.intersects(self)
    }

    pub fn members(&self) -> impl Iterator<Item = usize> {
        self.0
            .iter()
            .enumerate()
            .flat_map(|(at, &word)| bits(word).map(move |bit| WORD_BITS * at + bit))
    }

    /// Up to `most` members, evenly spaced.
    pub fn sample(&self, most: usize) -> Vec<usize> {
        let all = self.count() as usize;
        let taken = most.min(all);
        let mut ranks = (0..taken).map(|at| at * all / taken).peekable();
        let mut sample = Vec::new();
        let mut before = 0;
        for (at, &word) in self.0.iter().enumerate() {
            let after = before + word.count_ones() as usize;
            while let Some(rank) = ranks.next_if(|&rank| rank < after) {
                sample.extend(bits(word).nth(rank - before).map(|bit| WORD_BITS * at + bit));
            }
            before = after;
        }
        sample
    }

    /// Cuts the set into blocks of whole words, and puts in each place the block that `sources` names.
    pub fn with_blocks_from(&self, sources: &[usize]) -> Self {
        let words = self.0.len() / sources.len();
        Self(
            sources.iter().flat_map(|source| &self.0[source * words..][..words]).copied().collect(),
        )
    }

    /// Cuts the set into so many blocks of whole words, and makes each the union of all.
    pub fn in_any_block(&self, blocks: usize) -> Self {
        let mut union = vec![0; self.0.len() / blocks];
        for block in self.0.chunks(union.len().max(1)) {
            union.iter_mut().zip(block).for_each(|(all, word)| *all |= word);
        }
        Self(union.repeat(blocks))
    }
}

/// The places of a word's ones, from the lowest.
fn bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}
