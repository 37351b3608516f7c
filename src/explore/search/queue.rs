//! The BFS over packed forests, which takes any puzzle.
//!
//! A wide level is done in batches of two rounds. First threads make the moves and sort the
//! results by shard; then each shard takes in its own. Batches and shards are fixed, so the order
//! of forests, and with it the strategy, does not depend on the threads. Near the memory
//! limit batches shrink, so that one fits even if every rule leads to a new forest.

use std::ops::Range;

use rayon::prelude::*;

use super::goal::Goal;
use super::grid::Grid;
use super::moves::{Arrivals, Mover, SHARDS, Tally, shard_of};
use super::packing::{self, Outgrown, Packing};
use super::table::Table;
use super::{Findings, Incomplete, Part, Search};
use crate::error::Result;
use crate::forest::Forest;
use crate::lanes::{Vectors, dispatch};
use crate::puzzle::Trend;

/// How many forests one thread makes the moves of at a time.
const PIECE: usize = 1024;
/// How many pieces are in a batch, at most, and how many words their moves may come to.
const BATCH_PIECES: usize = 16;
const BATCH_WORDS: usize = 1 << 21;

/// After so many forests, and whenever they double, a search looks whether it is endless.
const FIRST_LOOK: u64 = 100_000;

pub fn search(search: &Search, goal: Option<&Goal>) -> Result<Findings> {
    let mut reached = crate::explore::Totals::default();
    let findings = packing::with_room(search, |packing| {
        let mut queue = Queue::new(search, packing);
        let outcome = queue.run(goal)?;
        reached = queue.findings.totals;
        Ok(outcome.map(|()| queue.findings))
    })?;
    Ok(findings.unwrap_or_else(|why| {
        let mut findings = Findings { totals: reached, ..Findings::default() };
        findings.cut_short(why);
        findings
    }))
}

/// The forests so far, each with the rule that first led to it.
enum Seen {
    Grid(Grid),
    Hashed(Vec<Table<u16>>),
}

struct Queue<'a> {
    search: &'a Search<'a>,
    packing: &'a Packing,
    mover: Mover<'a>,
    seen: Seen,
    next: Arrivals,
    /// For each piece of a batch, what it sends to each shard.
    bins: Vec<Vec<Arrivals>>,
    bin_bytes: usize,
    findings: Findings,
}

impl<'a> Queue<'a> {
    fn new(search: &'a Search, packing: &'a Packing) -> Self {
        let hashed =
            || Seen::Hashed((0..SHARDS).map(|at| Table::starting_with(8 + at % 5)).collect());
        let seen = Grid::new(search, packing).map_or_else(hashed, Seen::Grid);
        let mover = Mover::new(search.puzzle.rules(), packing);
        Self {
            search,
            packing,
            mover,
            seen,
            next: Arrivals::default(),
            bins: Vec::new(),
            bin_bytes: 0,
            findings: Findings::default(),
        }
    }

    fn run(&mut self, goal: Option<&Goal>) -> Result<Result<(), Outgrown>> {
        let (Search { puzzle, start, settings }, packing) = (self.search, self.packing);
        let (words, limit) = (packing.words, settings.memory_limit());
        let batch = PIECE
            * (BATCH_WORDS / (PIECE * words * puzzle.rules().len().clamp(1, 64)))
                .clamp(1, BATCH_PIECES);
        let mut watch = goal.map(|goal| goal.watch(&vec![0; start.len()]));
        // A new forest is in a bin, in a list of new ones, in the table and in the next level.
        let most_per_forest = 4 * Table::<u16>::bytes_each(words) * puzzle.rules().len().max(1);
        // The first rule has no earlier ones to skip.
        let mut level = Arrivals { packed: packing.pack(start), rules: vec![0] };
        match &mut self.seen {
            Seen::Grid(grid) => grid.insert(level.packed[0], 0),
            Seen::Hashed(shards) => {
                let shard = &mut shards[shard_of(&level.packed)];
                dispatch!(Vectors::widest(), simd => shard.insert(simd, &level.packed, 0).is_none())
            }
        };
        self.findings.totals.forests = 1;
        let mut next_look = FIRST_LOOK;
        settings.progress.start(None);
        for steps in 0.. {
            if let Some(watch) = &mut watch {
                level
                    .packed
                    .chunks(words)
                    .for_each(|packed| watch.push(1, |s| packing.count(packed, s) as i64));
                self.findings.end = watch.finish()?;
            }
            let size = level.rules.len();
            if size == 0 || goal.is_some() && self.findings.end.is_some() {
                break;
            }
            if goal.is_none() && self.findings.totals.forests >= next_look {
                next_look *= 2;
                if self.is_endless(&level) {
                    self.findings.cut_short(Incomplete::Endless);
                    return Ok(Ok(()));
                }
            }
            let mut first = 0;
            while first < size {
                let room = limit.saturating_sub(self.bytes(&level)) as usize / most_per_forest;
                if room == 0 {
                    self.findings.cut_short(if self.is_endless(&level) {
                        Incomplete::Endless
                    } else {
                        self.search.out_of_memory(Part::Search)
                    });
                    return Ok(Ok(()));
                }
                let places = first..size.min(first + batch.min(room));
                first = places.end;
                settings.progress.advance(places.len() as u64)?;
                let known = self.next.rules.len();
                let tally = match self.expand(&level, places) {
                    Ok(tally) => tally,
                    Err(outgrown) => return Ok(Err(outgrown)),
                };
                self.findings.totals.moves += tally.moves;
                self.findings.totals.forests += (self.next.rules.len() - known) as u64;
                for stable in tally.stable.chunks(words).filter(|_| goal.is_none()) {
                    self.findings.reach(packing.forest(stable), steps);
                }
            }
            level.clear();
            std::mem::swap(&mut level, &mut self.next);
        }
        if let Some(mut forest) = self.findings.end.clone() {
            let held = self.bytes(&level);
            let mut findings = std::mem::take(&mut self.findings);
            let mut packed = vec![0; words];
            let way = std::iter::from_fn(|| self.step_back(&mut forest, &mut packed));
            findings.trace(way, held, limit);
            self.findings = findings;
        }
        Ok(Ok(()))
    }

    fn bytes(&self, level: &Arrivals) -> u64 {
        let each = Table::<u16>::bytes_each(self.packing.words);
        let seen = match &self.seen {
            Seen::Grid(grid) => grid.bytes(),
            Seen::Hashed(_) => self.findings.totals.forests as usize * each,
        };
        (seen + level.bytes() + self.next.bytes() + self.bin_bytes) as u64
    }

    /// Makes every move from some places of a level, and adds the new forests to the next.
    fn expand(&mut self, level: &Arrivals, places: Range<usize>) -> Result<Tally, Outgrown> {
        let Self { packing, mover, seen, next, bins, .. } = self;
        let shards = match seen {
            Seen::Grid(grid) => return mover.make_moves(level, places, &mut (grid, next)),
            Seen::Hashed(shards) if places.len() <= PIECE => {
                return mover.make_moves(level, places, &mut (shards.as_mut_slice(), next));
            }
            Seen::Hashed(shards) => shards,
        };
        let pieces = places.len().div_ceil(PIECE);
        bins.resize(bins.len().max(pieces), vec![Arrivals::default(); SHARDS]);
        let tallies = bins[..pieces].par_iter_mut().enumerate().map(|(piece, bins)| {
            bins.iter_mut().for_each(Arrivals::clear);
            let first = places.start + piece * PIECE;
            let places = first..places.end.min(first + PIECE);
            mover.make_moves(level, places, bins)
        });
        let mut all = Tally::default();
        for tally in tallies.collect::<Vec<_>>() {
            let tally = tally?;
            all.moves += tally.moves;
            all.stable.extend(tally.stable);
        }
        let fresh = shards.par_iter_mut().enumerate().map(|(number, shard)| {
            let mut fresh = Arrivals::default();
            let mut bin = &Arrivals::default();
            for next in bins[..pieces].iter().map(|bins| Some(&bins[number])).chain([None]) {
                bin.pour(next, packing.words, shard, &mut fresh);
                bin = next.unwrap_or(bin);
            }
            fresh
        });
        for fresh in fresh.collect::<Vec<_>>() {
            next.packed.extend(fresh.packed);
            next.rules.extend(fresh.rules);
        }
        self.bin_bytes = bins.iter().flatten().map(Arrivals::bytes).sum();
        Ok(all)
    }

    /// Makes `forest` the one before it on the way from the start, and gives the rule made there.
    fn step_back(&self, forest: &mut Forest, packed: &mut [u64]) -> Option<usize> {
        (*forest != self.search.start).then(|| self.packing.pack_into(forest, packed))?;
        let rule = match &self.seen {
            Seen::Grid(grid) => grid.rule(packed[0]),
            Seen::Hashed(shards) => shards[shard_of(packed)].get(packed).map(usize::from),
        }?;
        self.search.puzzle.rules()[rule].repeat(forest, -1);
        Some(rule)
    }

    /// Whether one of a few forests of a level proves that the search has no end.
    fn is_endless(&self, level: &Arrivals) -> bool {
        let forests = level.packed.chunks(self.packing.words);
        let mut samples = forests.step_by(level.rules.len().div_ceil(8));
        self.search.puzzle.trend() == Trend::MayRise
            && samples.any(|packed| self.proves_endless(packed))
    }

    /// Whether the way to a forest passed one that it has all the animals of, and more. Those
    /// moves can be made again and again, so the search would only end at the memory limit.
    fn proves_endless(&self, packed: &[u64]) -> bool {
        let last = self.packing.forest(packed);
        let (mut earlier, mut packed) = (last.clone(), packed.to_vec());
        while self.step_back(&mut earlier, &mut packed).is_some() {
            if earlier.iter().zip(last.iter()).all(|(a, b)| a <= b) {
                return true;
            }
        }
        false
    }
}
