//! The BFS over packed forests, which takes any puzzle.
//!
//! A wide level is done in batches of two rounds. First threads make the moves and sort the
//! results by shard; then each shard takes in its own. Batches and shards are fixed, so the order
//! of forests, and with it the strategy, does not depend on the threads.

use rayon::prelude::*;

use super::goal::Goal;
use super::packing::{self, Outgrown, Packing};
use super::seen::{Grid, List, Shard};
use super::{Findings, Search, Strategy};
use crate::error::Result;

/// How many forests one thread makes the moves of at a time.
const PIECE: usize = 1024;
/// How many pieces are in a batch, at most, and how many words their moves may come to.
const BATCH: (usize, usize) = (32, 1 << 21);

pub fn search(search: &Search, goal: Option<&Goal>) -> Result<Findings> {
    let mut reached = crate::explore::Totals::default();
    let findings = packing::with_room(search, |packing| {
        let mut queue = Queue::new(search, packing);
        let outcome = queue.run(goal)?;
        reached = queue.findings.totals;
        Ok(outcome.map(|()| queue.findings))
    })?;
    Ok(findings.unwrap_or(Findings { totals: reached, complete: false, ..Findings::default() }))
}

enum Seen {
    Grid(Grid),
    Hashed(Vec<Shard>),
}

impl Seen {
    #[inline(always)]
    fn insert(&mut self, packing: &Packing, packed: &[u64], rule: u16) -> bool {
        match self {
            Self::Grid(grid) => grid.insert(packing, packed, rule),
            Self::Hashed(shards) => shards[Shard::of(packed)].insert(packed, rule),
        }
    }
}

/// The moves from some forests: how many, and from which forests there were none.
#[derive(Default)]
struct Tally {
    moves: u64,
    stable: Vec<u64>,
}

/// The results of some moves that belong to one shard, and their rules.
#[derive(Clone, Default)]
struct Bin {
    packed: Vec<u64>,
    rules: Vec<u16>,
}

struct Queue<'a> {
    search: &'a Search<'a>,
    packing: &'a Packing,
    seen: Seen,
    next: Vec<u64>,
    /// For each piece of a batch, a bin for each shard.
    bins: Vec<Vec<Bin>>,
    findings: Findings,
}

/// Calls `$body` with `$words` as a constant where that is small, so that loops over it unroll.
macro_rules! with_words {
    ($count:expr, $words:ident => $body:expr) => {
        match $count {
            1 => {
                let $words = 1;
                $body
            }
            2 => {
                let $words = 2;
                $body
            }
            $words => $body,
        }
    };
}

impl<'a> Queue<'a> {
    fn new(search: &'a Search, packing: &'a Packing) -> Self {
        let hashed = || Seen::Hashed((0..Shard::COUNT).map(|_| Shard::default()).collect());
        let seen = Grid::new(search).map_or_else(hashed, Seen::Grid);
        Self {
            search,
            packing,
            seen,
            next: Vec::new(),
            bins: Vec::new(),
            findings: Findings::default(),
        }
    }

    fn run(&mut self, goal: Option<&Goal>) -> Result<Result<(), Outgrown>> {
        let (Search { puzzle, start, settings }, packing) = (self.search, self.packing);
        let words = packing.words;
        let pieces =
            (BATCH.1 / (PIECE * words * puzzle.rules().len().clamp(1, 64))).clamp(1, BATCH.0);
        let mut watch = goal.map(|goal| goal.watch(&vec![0; start.len()]));
        let mut level = packing.pack(start);
        self.seen.insert(packing, &level, 0);
        self.findings.totals.forests = 1;
        settings.progress.start(None);
        for steps in 0.. {
            if let Some(watch) = &mut watch {
                level
                    .chunks(words)
                    .for_each(|packed| watch.push(1, |s| packing.count(packed, s) as i64));
                self.findings.end = watch.finish()?;
            }
            if level.is_empty() || goal.is_some() && self.findings.end.is_some() {
                break;
            }
            for batch in level.chunks(pieces * PIECE * words) {
                if self.bytes(level.len()) > settings.memory_limit() {
                    self.findings.complete = false;
                    return Ok(Ok(()));
                }
                let known = self.next.len();
                let tally = match self.expand(batch) {
                    Ok(tally) => tally,
                    Err(outgrown) => return Ok(Err(outgrown)),
                };
                self.findings.totals.moves += tally.moves;
                self.findings.totals.forests += ((self.next.len() - known) / words) as u64;
                for stable in tally.stable.chunks(words).filter(|_| goal.is_none()) {
                    self.findings.reach(packing.forest(stable), steps);
                }
                settings.progress.advance((batch.len() / words) as u64)?;
            }
            level.clear();
            std::mem::swap(&mut level, &mut self.next);
        }
        self.findings.way = self.way_back();
        Ok(Ok(()))
    }

    fn bytes(&self, level: usize) -> u64 {
        let seen = match &self.seen {
            Seen::Grid(grid) => grid.bytes(),
            Seen::Hashed(_) => {
                self.findings.totals.forests as usize * (List::bytes_each(self.packing.words) + 2)
            }
        };
        (seen + 8 * (level + self.next.len())) as u64
    }

    /// Makes every move from `batch`, and adds the new forests to the next level.
    fn expand(&mut self, batch: &[u64]) -> Result<Tally, Outgrown> {
        let Self { packing, seen, next, bins, .. } = self;
        let piece = PIECE * packing.words;
        let shards = match seen {
            Seen::Hashed(shards) if batch.len() > piece => shards,
            _ => {
                return make_moves(
                    packing,
                    batch,
                    #[inline(always)]
                    |rule, after| {
                        if seen.insert(packing, after, rule) {
                            next.extend(after.iter().copied());
                        }
                    },
                );
            }
        };
        let pieces = batch.len().div_ceil(piece);
        bins.resize(bins.len().max(pieces), vec![Bin::default(); Shard::COUNT]);
        let tallies = batch.par_chunks(piece).zip(&mut bins[..pieces]).map(|(forests, bins)| {
            for bin in bins.iter_mut() {
                bin.packed.clear();
                bin.rules.clear();
            }
            make_moves(
                packing,
                forests,
                #[inline(always)]
                |rule, after| {
                    let bin = &mut bins[Shard::of(after)];
                    bin.packed.extend(after.iter().copied());
                    bin.rules.push(rule);
                },
            )
        });
        let mut all = Tally::default();
        for tally in tallies.collect::<Vec<_>>() {
            let tally = tally?;
            all.moves += tally.moves;
            all.stable.extend(tally.stable);
        }
        let fresh = shards.par_iter_mut().enumerate().map(|(number, shard)| {
            let mut fresh = Vec::new();
            for bin in bins[..pieces].iter().map(|bins| &bins[number]) {
                with_words!(packing.words, words => {
                    for (packed, &rule) in bin.packed.chunks_exact(words).zip(&bin.rules) {
                        if shard.insert(packed, rule) {
                            fresh.extend(packed.iter().copied());
                        }
                    }
                });
            }
            fresh
        });
        fresh.collect::<Vec<_>>().into_iter().for_each(|fresh| next.extend(fresh));
        Ok(all)
    }

    fn way_back(&self) -> Option<Strategy> {
        let mut forest = self.findings.end.clone()?;
        Some(Strategy::from_last_to_first(std::iter::from_fn(|| {
            let packed = (forest != self.search.start).then(|| self.packing.pack(&forest))?;
            let rule = match &self.seen {
                Seen::Grid(grid) => grid.rule(self.packing, &packed),
                Seen::Hashed(shards) => shards[Shard::of(&packed)].rule(&packed),
            }?;
            forest = self.search.puzzle.rules()[rule].repeat(&forest, -1);
            Some(rule)
        })))
    }
}

#[inline(always)]
fn make_moves(
    packing: &Packing,
    forests: &[u64],
    mut visit: impl FnMut(u16, &[u64]),
) -> Result<Tally, Outgrown> {
    let (mut tally, mut after) = (Tally::default(), Vec::new());
    for packed in forests.chunks_exact(packing.words) {
        match packing.moves(packed, &mut after, &mut visit)? {
            0 => tally.stable.extend(packed),
            moves => tally.moves += moves,
        }
    }
    Ok(tally)
}
