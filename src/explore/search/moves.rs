//! Makes the moves from a level of the queue, and hands their results on.
//!
//! Two moves that do not affect each other reach the same forest in either order, so only one
//! order is looked up: after a rule, the earlier rules that are independent of it are just counted.

use std::ops::Range;

use fearless_simd::Simd;

use super::grid::Grid;
use super::packing::{Outgrown, Packing};
use super::table::{self, Table, with_words};
use crate::lanes::{Vectors, dispatch};
use crate::puzzle::Rule;

/// How many parts the table is split into, so that threads can fill it side by side.
pub const SHARDS: usize = 64;

/// A table goes by a hash's high bits, so the shard is picked by the low ones.
#[inline(always)]
pub fn shard_of(packed: &[u64]) -> usize {
    table::hash(packed) as usize % SHARDS
}

/// The moves from some forests: how many, and from which forests there were none.
#[derive(Default)]
pub struct Tally {
    pub moves: u64,
    pub stable: Vec<u64>,
}

/// Forests, each with the rule that led to it.
#[derive(Clone, Default)]
pub struct Arrivals {
    pub packed: Vec<u64>,
    pub rules: Vec<u16>,
}

impl Arrivals {
    #[inline(always)]
    fn push(&mut self, packed: &[u64], rule: u16) {
        self.packed.extend(packed.iter().copied());
        self.rules.push(rule);
    }

    pub fn bytes(&self) -> usize {
        self.packed.capacity() * size_of::<u64>() + self.rules.capacity() * size_of::<u16>()
    }

    pub fn clear(&mut self) {
        self.packed.clear();
        self.rules.clear();
    }

    /// Adds the forests to `shard`, and those that are new there to `fresh`. Meanwhile the memory
    /// for the forests that come `next` is on its way.
    pub fn pour(
        &self,
        next: Option<&Self>,
        words: usize,
        shard: &mut Table<u16>,
        fresh: &mut Self,
    ) {
        with_words!(words, |simd, words| {
            let mut next = next.map_or(&[][..], |next| &next.packed).chunks_exact(words);
            for (packed, &rule) in self.packed.chunks_exact(words).zip(&self.rules) {
                next.next().inspect(|packed| shard.prefetch(packed));
                if shard.insert(simd, packed, rule).is_none() {
                    fresh.push(packed, rule);
                }
            }
            next.for_each(|packed| shard.prefetch(packed));
        });
    }
}

/// Where the results of moves go.
pub trait Sink {
    fn take(&mut self, simd: impl Simd, rule: u16, after: &[u64]);
}

/// A bin for each shard.
impl Sink for Vec<Arrivals> {
    #[inline(always)]
    fn take(&mut self, _: impl Simd, rule: u16, after: &[u64]) {
        self[shard_of(after)].push(after, rule);
    }
}

/// The forests so far, and those of them that are new.
impl Sink for (&mut [Table<u16>], &mut Arrivals) {
    #[inline(always)]
    fn take(&mut self, simd: impl Simd, rule: u16, after: &[u64]) {
        if self.0[shard_of(after)].insert(simd, after, rule).is_none() {
            self.1.push(after, rule);
        }
    }
}

impl Sink for (&mut Grid, &mut Arrivals) {
    #[inline(always)]
    fn take(&mut self, _: impl Simd, rule: u16, after: &[u64]) {
        if self.0.insert(after[0], rule) {
            self.1.push(after, rule);
        }
    }
}

/// Makes the moves from a level.
pub struct Mover<'a> {
    packing: &'a Packing,
    /// For each rule, a bit for each rule that need not be looked up after it.
    skips: Vec<Vec<u64>>,
}

impl<'a> Mover<'a> {
    pub fn new(rules: &[Rule], packing: &'a Packing) -> Self {
        /// The table of pairs would cost more than most searches.
        const MOST_RULES: usize = 512;
        // Then `earlier` applied before `last` was made, and `last` still applies after it.
        let can_swap = |earlier: &Rule, last: &Rule| {
            earlier.takes().iter().all(|&(species, _)| last.change(species) <= 0)
                && last.takes().iter().all(|&(species, _)| earlier.change(species) >= 0)
        };
        let skips = rules.iter().enumerate().take(MOST_RULES).map(|(at, last)| {
            let bits = |chunk: &[Rule]| {
                chunk.iter().rev().fold(0, |bits, rule| bits << 1 | u64::from(can_swap(rule, last)))
            };
            rules[..at].chunks(64).map(bits).collect()
        });
        Self { packing, skips: skips.collect() }
    }

    pub fn make_moves(
        &self,
        level: &Arrivals,
        places: Range<usize>,
        sink: &mut impl Sink,
    ) -> Result<Tally, Outgrown> {
        dispatch!(Vectors::widest(), simd => self.make_each(simd, level, places, sink))
    }

    #[inline(always)]
    fn make_each(
        &self,
        simd: impl Simd,
        level: &Arrivals,
        places: Range<usize>,
        sink: &mut impl Sink,
    ) -> Result<Tally, Outgrown> {
        let (mut tally, mut after, words) = (Tally::default(), Vec::new(), self.packing.words);
        let forests = level.packed[places.start * words..].chunks_exact(words);
        for (packed, &rule) in forests.zip(&level.rules[places]) {
            let skip = self.skips.get(usize::from(rule)).map_or(&[][..], Vec::as_slice);
            match self.packing.moves(
                simd,
                packed,
                skip,
                &mut after,
                #[inline(always)]
                |rule, after| sink.take(simd, rule, after),
            )? {
                0 => tally.stable.extend(packed),
                moves => tally.moves += moves,
            }
        }
        Ok(tally)
    }
}
