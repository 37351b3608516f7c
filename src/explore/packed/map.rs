//! A hash map from packed forests to small values: open addressing in buckets of a cache line,
//! compared by vector as in Abseil's Swiss tables.
//!
//! The number of words in a key is known only at run time. A general table would then keep its
//! keys elsewhere, at a second cache miss for each look-up; this one keeps them in its buckets.

use std::hash::{BuildHasher, Hasher};

use fearless_simd::prelude::*;
use fearless_simd::u64x8;
use foldhash::fast::FixedState;

use crate::lanes::{Vectors, dispatch, prefetch};

/// No packed forest has this word, since its spare bits are clear.
const EMPTY: u64 = u64::MAX;

#[inline(always)]
pub fn hash(packed: &[u64]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    packed.iter().for_each(|&word| hasher.write_u64(word));
    hasher.finish()
}

/// The first words of as many keys as fill a cache line. They are compared with no branch between.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Bucket([u64; SLOTS]);

const SLOTS: usize = 8;

impl Bucket {
    /// A bit for each slot that holds `word`.
    #[inline(always)]
    fn matches(&self, simd: impl Simd, word: u64) -> u64 {
        u64x8::from_slice(simd, &self.0).simd_eq(word).to_bitmask()
    }
}

/// A full bucket spills into the next. All keys must have the same number of words.
pub struct PackedMap<V> {
    vectors: Vectors,
    buckets: Vec<Bucket>,
    /// For each slot, the words of its key after the first.
    tails: Vec<u64>,
    values: Vec<V>,
    len: usize,
    first_size: usize,
}

impl<V: Copy + Default> PackedMap<V> {
    /// An empty map, which will have `first_size` buckets once it has a key.
    pub fn new(vectors: Vectors, first_size: usize) -> Self {
        Self {
            vectors,
            buckets: Vec::new(),
            tails: Vec::new(),
            values: Vec::new(),
            len: 0,
            first_size,
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Forgets every key. It keeps its memory, unless that was mostly unused.
    pub fn clear(&mut self) {
        if 8 * self.len < self.buckets.len() {
            *self = Self::new(self.vectors, self.first_size);
        }
        self.buckets.fill(Bucket([EMPTY; SLOTS]));
        self.len = 0;
    }

    /// The most memory that an entry takes, which is when the table has just grown.
    pub fn bytes_each(words: usize) -> usize {
        2 * (8 * words + size_of::<V>())
    }

    /// The bucket where a key is sought first: the hash, scaled to the number of buckets.
    #[inline(always)]
    fn home(&self, packed: &[u64]) -> usize {
        ((u128::from(hash(packed)) * self.buckets.len() as u128) >> 64) as usize
    }

    /// The slot of a key, or else the empty slot where it belongs.
    #[inline(always)]
    fn slot(&self, simd: impl Simd, packed: &[u64]) -> Result<usize, usize> {
        let tail = &packed[1..];
        let mut at = self.home(packed);
        loop {
            let mut candidates = self.buckets[at].matches(simd, packed[0]);
            while candidates != 0 {
                let slot = at * SLOTS + candidates.trailing_zeros() as usize;
                if self.tails[slot * tail.len()..].iter().zip(tail).all(|(a, b)| a == b) {
                    return Ok(slot);
                }
                candidates &= candidates - 1;
            }
            match self.buckets[at].matches(simd, EMPTY) {
                0 => at = if at + 1 < self.buckets.len() { at + 1 } else { 0 },
                free => return Err(at * SLOTS + free.trailing_zeros() as usize),
            }
        }
    }

    pub fn get(&self, packed: &[u64]) -> Option<V> {
        self.prefetch(packed);
        (self.len > 0)
            .then(|| dispatch!(self.vectors, simd => self.slot(simd, packed)).ok())
            .flatten()
            .map(|slot| self.values[slot])
    }

    /// Adds a key, unless it is there. Gives the value that it had.
    #[inline(always)]
    pub fn insert(&mut self, simd: impl Simd, packed: &[u64], value: V) -> Option<&V> {
        // The map grows when it is five sixths full.
        if 6 * self.len >= 5 * self.values.len() {
            self.grow(packed.len());
        }
        self.insert_with_room(simd, packed, value)
    }

    #[inline(always)]
    fn insert_with_room(&mut self, simd: impl Simd, packed: &[u64], value: V) -> Option<&V> {
        let slot = match self.slot(simd, packed) {
            Ok(slot) => return Some(&self.values[slot]),
            Err(slot) => slot,
        };
        self.buckets[slot / SLOTS].0[slot % SLOTS] = packed[0];
        self.tails[slot * (packed.len() - 1)..][..packed.len() - 1].copy_from_slice(&packed[1..]);
        self.values[slot] = value;
        self.len += 1;
        None
    }

    /// Asks for the memory that a key's look-up will most likely need.
    #[inline(always)]
    pub fn prefetch(&self, packed: &[u64]) {
        let home = self.home(packed);
        prefetch(&self.buckets, home);
        prefetch(&self.buckets, home + 1);
        prefetch(&self.values, home * SLOTS);
        if packed.len() > 1 {
            prefetch(&self.tails, home * SLOTS * (packed.len() - 1));
        }
    }

    #[cold]
    fn grow(&mut self, words: usize) {
        let buckets = self.first_size.max(self.buckets.len() * 3 / 2 + 1);
        let larger = Self {
            buckets: vec![Bucket([EMPTY; SLOTS]); buckets],
            tails: vec![0; buckets * SLOTS * (words - 1)],
            values: vec![V::default(); buckets * SLOTS],
            ..Self::new(self.vectors, self.first_size)
        };
        let old = std::mem::replace(self, larger);
        with_words!(self.vectors, words, |simd, words| self.take_in(simd, &old, words));
    }

    #[inline(always)]
    fn take_in(&mut self, simd: impl Simd, old: &Self, words: usize) {
        let mut key = vec![0; words];
        for (slot, &value) in old.values.iter().enumerate() {
            key[0] = old.buckets[slot / SLOTS].0[slot % SLOTS];
            key[1..words].copy_from_slice(&old.tails[slot * (words - 1)..][..words - 1]);
            if key[0] != EMPTY {
                self.insert_with_room(simd, &key[..words], value);
            }
        }
    }
}

/// Runs `$body` with these vector instructions, and with `$words` as a constant where
/// that is small, so that loops over it unroll.
macro_rules! with_words {
    ($vectors:expr, $count:expr, |$simd:ident, $words:ident| $body:expr) => {
        $crate::lanes::dispatch!($vectors, $simd => match $count {
            $words @ 1 => $body,
            $words @ 2 => $body,
            $words => $body,
        })
    };
}
pub(crate) use with_words;
