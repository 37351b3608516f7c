//! Makes the moves from a level of the queue, with sleep sets (Godefroid, 1990).
//!
//! Two moves that do not affect each other reach the same forest in either order, so only one
//! order is looked up: after a rule, the earlier rules that are independent of it are just counted.

use std::ops::Range;

use fearless_simd::Simd;

use super::grid::Grid;
use crate::explore::packed::bfs::Arrivals;
use crate::explore::packed::map::{self, PackedMap, with_words};
use crate::explore::packed::packing::{Outgrown, Packing};
use crate::explore::plan::search::QueuePlan;
use crate::lanes::Vectors;
use crate::puzzle::Rule;

/// How many parts the map is split into, so that threads can fill it side by side.
pub const SHARDS: usize = 64;

/// A map goes by a hash's high bits, so the shard is picked by the low ones.
#[inline(always)]
pub fn shard_of(packed: &[u64]) -> usize {
    map::hash(packed) as usize % SHARDS
}

/// The moves from some forests: how many, and from which forests there were none.
#[derive(Default)]
pub struct MoveCount {
    pub moves: u64,
    pub stable: Vec<u64>,
    /// Whether some move was counted and not made.
    pub has_skipped: bool,
}

impl MoveCount {
    pub fn add(&mut self, other: Self) {
        self.moves += other.moves;
        self.stable.extend(other.stable);
        self.has_skipped |= other.has_skipped;
    }
}

/// Adds the forests of some bins to a shard, and gives those that are new there.
pub fn pour<'a>(
    vectors: Vectors,
    bins: impl Iterator<Item = &'a Arrivals>,
    words: usize,
    shard: &mut PackedMap<u16>,
) -> Arrivals {
    let mut fresh = Arrivals::default();
    let empty = Arrivals::default();
    let mut bin = &empty;
    // While one bin goes in, the memory for the next is on its way.
    for next in bins.map(Some).chain([None]) {
        let next = next.unwrap_or(&empty);
        with_words!(vectors, words, |simd, words| {
            let mut ahead = next.packed.chunks_exact(words);
            for (packed, &rule) in bin.packed.chunks_exact(words).zip(&bin.rules) {
                ahead.next().inspect(|packed| shard.prefetch(packed));
                if shard.insert(simd, packed, rule).is_none() {
                    fresh.push(packed, rule);
                }
            }
            ahead.for_each(|packed| shard.prefetch(packed));
        });
        bin = next;
    }
    fresh
}

/// Where the results of moves go.
pub trait Sink {
    fn take(&mut self, simd: impl Simd, rule: u16, after: &[u64]);
}

/// The results are sorted into a bin for each shard.
impl Sink for Vec<Arrivals> {
    #[inline(always)]
    fn take(&mut self, _: impl Simd, rule: u16, after: &[u64]) {
        self[shard_of(after)].push(after, rule);
    }
}

/// The results join the forests so far, and those that are new join the next level.
impl Sink for (&mut [PackedMap<u16>], &mut Arrivals) {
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
        if self.0.insert(after, rule) {
            self.1.push(after, rule);
        }
    }
}

/// Makes the moves from a level.
pub struct Successors {
    vectors: Vectors,
    /// For each rule, a bit for each rule that need not be looked up after it.
    sleep_sets: Vec<Vec<u64>>,
}

/// Whether `earlier`, if it applies after a move of `last`, could have been made before that move.
fn can_swap(earlier: &Rule, last: &Rule) -> bool {
    earlier.takes().iter().all(|&(species, _)| last.change(species) <= 0)
        && last.takes().iter().all(|&(species, _)| earlier.change(species) >= 0)
}

impl Successors {
    pub fn new(rules: &[Rule], plan: &QueuePlan) -> Self {
        let sleep_set = |(at, last): (usize, &Rule)| {
            let mut bits = vec![0; at.div_ceil(64)];
            for (number, earlier) in rules[..at].iter().enumerate() {
                bits[number / 64] |= u64::from(can_swap(earlier, last)) << (number % 64);
            }
            bits
        };
        let sleep_sets = rules.iter().enumerate().take(plan.rules_with_sleep_sets).map(sleep_set);
        Self { vectors: plan.vectors, sleep_sets: sleep_sets.collect() }
    }

    /// Sends the results of the moves from some places of a level to `sink`.
    pub fn send(
        &self,
        packing: &Packing,
        level: &Arrivals,
        places: Range<usize>,
        sink: &mut impl Sink,
    ) -> Result<MoveCount, Outgrown> {
        with_words!(self.vectors, packing.words, |simd, words| {
            let mut count = MoveCount::default();
            let mut made = 0;
            let mut after = vec![0; words];
            let forests = level.packed[places.start * words..].chunks_exact(words);
            for (packed, &rule) in forests.zip(&level.rules[places]) {
                let asleep = self.sleep_sets.get(usize::from(rule)).map_or(&[][..], Vec::as_slice);
                let moves = packing.moves(
                    packed,
                    asleep,
                    &mut after[..words],
                    #[inline(always)]
                    |rule, after| {
                        made += 1;
                        sink.take(simd, rule, after);
                    },
                )?;
                count.moves += moves;
                if moves == 0 {
                    count.stable.extend(packed);
                }
            }
            Ok(MoveCount { has_skipped: made < count.moves, ..count })
        })
    }
}
