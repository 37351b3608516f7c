//! The visitor of the packed BFS that keeps, for each forest, the rule that first led to it.
//!
//! A wide batch is done in two rounds. First threads make the moves and sort the results by shard;
//! then each shard takes in its own. Batches and shards are fixed, so the order of forests, and
//! with it the strategy, does not depend on the threads.

use std::ops::{ControlFlow, Range};

use rayon::prelude::*;

use super::grid::Grid;
use super::moves::{MoveCount, SHARDS, Successors, pour, shard_of};
use crate::error::Result;
use crate::explore::packed::bfs::{Arrivals, Bfs, Halt, Visitor};
use crate::explore::packed::map::PackedMap;
use crate::explore::packed::packing::{Outgrown, Packing};
use crate::explore::plan::search::QueuePlan;
use crate::explore::search::findings::Findings;
use crate::explore::search::goal::{Goal, Watch};
use crate::explore::search::job::Job;
use crate::explore::{Incomplete, Part};
use crate::forest::Forest;
use crate::lanes::dispatch;
use crate::paths::FastPath;
use crate::puzzle::Trend;

/// Searches until the goal is met; or, with none, through everything.
pub fn search(job: Job, plan: &QueuePlan, goal: Option<&Goal>) -> Result<Findings> {
    let Job { puzzle, start, settings, .. } = job;
    let bfs =
        Bfs { puzzle, starts: std::slice::from_ref(start), settings, batch: QueuePlan::batch };
    let (mut queue, incomplete) = bfs.run(|packing| Queue::new(job, plan, packing, goal))?;
    let held = queue.bytes();
    let mut findings = std::mem::take(&mut queue.findings);
    if let Some(why) = incomplete {
        findings.cut_short(why);
    }
    if let Some(mut forest) = findings.end.clone() {
        let mut packed = vec![0; queue.packing.words];
        let way = std::iter::from_fn(|| queue.step_back(&mut forest, &mut packed));
        findings.trace(way, held, settings.memory_limit());
    }
    Ok(findings)
}

/// The forests so far, each with the rule that first led to it.
enum Seen {
    Grid(Grid),
    Hashed(Vec<PackedMap<u16>>),
}

struct Queue<'a> {
    job: Job<'a>,
    plan: &'a QueuePlan,
    packing: Packing,
    successors: Successors,
    seen: Seen,
    watch: Option<Watch<'a>>,
    /// For each piece of a batch, what it sends to each shard.
    bins: Vec<Vec<Arrivals>>,
    bin_bytes: usize,
    depth: u64,
    /// After so many forests, the search looks whether it is endless.
    next_look: u64,
    findings: Findings,
}

impl Visitor for Queue<'_> {
    fn start(&mut self, packed: &[u64]) -> bool {
        self.findings.totals.forests += 1;
        match &mut self.seen {
            Seen::Grid(grid) => grid.insert(packed, 0),
            Seen::Hashed(shards) => {
                let shard = &mut shards[shard_of(packed)];
                dispatch!(self.plan.vectors, simd => shard.insert(simd, packed, 0).is_none())
            }
        }
    }

    fn enter(&mut self, level: &Arrivals, depth: u64) -> Result<ControlFlow<()>, Halt> {
        self.depth = depth;
        if let Some(watch) = &mut self.watch {
            for packed in level.packed.chunks(self.packing.words) {
                watch.push(1, |species| self.packing.count(packed, species) as i64);
            }
            self.findings.end = watch.finish()?;
            if self.findings.end.is_some() {
                return Ok(ControlFlow::Break(()));
            }
        } else if self.findings.totals.forests >= self.next_look {
            // A goal may be met among endless forests, so only a search without one stops here.
            self.next_look *= 2;
            if self.is_endless(level) {
                return Err(Halt::CutShort(Incomplete::Endless));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn expand(
        &mut self,
        level: &Arrivals,
        places: Range<usize>,
        next: &mut Arrivals,
    ) -> Result<(), Halt> {
        let known = next.len();
        let forests = places.len();
        let count = self.make_moves(level, places, next)?;
        self.job.spend(self.plan.cost(
            self.job.puzzle,
            self.packing.words,
            forests,
            count.moves,
        ))?;
        self.findings.totals.moves += count.moves;
        self.findings.totals.forests += (next.len() - known) as u64;
        if count.has_skipped {
            self.job.settings.paths.note_taken(FastPath::SleepSets);
        }
        if self.watch.is_none() {
            for stable in count.stable.chunks(self.packing.words) {
                self.findings.reach(self.packing.forest(stable), self.depth);
            }
        }
        Ok(())
    }

    fn bytes(&self) -> u64 {
        let each = PackedMap::<u16>::bytes_each(self.packing.words);
        let seen = match &self.seen {
            Seen::Grid(grid) => grid.bytes(),
            Seen::Hashed(_) => self.findings.totals.forests as usize * each,
        };
        (seen + self.bin_bytes) as u64
    }

    fn bytes_per_move(&self) -> usize {
        // A new forest is in a bin, in a list of new ones, in the map and in the next level.
        4 * PackedMap::<u16>::bytes_each(self.packing.words)
    }

    fn why_full(&self, level: &Arrivals) -> Incomplete {
        if self.is_endless(level) {
            Incomplete::Endless
        } else {
            self.job.out_of_memory(Part::Search)
        }
    }
}

impl<'a> Queue<'a> {
    fn new(job: Job<'a>, plan: &'a QueuePlan, packing: Packing, goal: Option<&'a Goal>) -> Self {
        let seen = if let Some(layout) = &plan.grid {
            job.settings.paths.note_taken(FastPath::Grid);
            Seen::Grid(Grid::new(layout, &packing))
        } else {
            // Maps that start at different sizes grow at different times, which evens out their memory.
            Seen::Hashed((0..SHARDS).map(|at| PackedMap::new(plan.vectors, 8 + at % 5)).collect())
        };
        Self {
            job,
            plan,
            packing,
            successors: Successors::new(job.puzzle.rules(), plan),
            seen,
            watch: goal.map(|goal| goal.watch(&vec![0; job.start.len()])),
            bins: Vec::new(),
            bin_bytes: 0,
            depth: 0,
            next_look: QueuePlan::FIRST_LOOK,
            findings: Findings::default(),
        }
    }

    fn make_moves(
        &mut self,
        level: &Arrivals,
        places: Range<usize>,
        next: &mut Arrivals,
    ) -> Result<MoveCount, Outgrown> {
        let Self { packing, successors, seen, bins, .. } = self;
        let shards = match seen {
            Seen::Grid(grid) => return successors.send(packing, level, places, &mut (grid, next)),
            Seen::Hashed(shards) if places.len() <= QueuePlan::PIECE => {
                return successors.send(packing, level, places, &mut (shards.as_mut_slice(), next));
            }
            Seen::Hashed(shards) => shards,
        };
        let pieces = places.len().div_ceil(QueuePlan::PIECE);
        bins.resize(bins.len().max(pieces), vec![Arrivals::default(); SHARDS]);
        let counts = bins[..pieces].par_iter_mut().enumerate().map(|(piece, bins)| {
            bins.iter_mut().for_each(Arrivals::clear);
            let first = places.start + piece * QueuePlan::PIECE;
            successors.send(packing, level, first..places.end.min(first + QueuePlan::PIECE), bins)
        });
        let mut all = MoveCount::default();
        for count in counts.collect::<Vec<_>>() {
            all.add(count?);
        }
        let vectors = self.plan.vectors;
        let fresh = shards.par_iter_mut().enumerate().map(|(number, shard)| {
            pour(vectors, bins[..pieces].iter().map(|bins| &bins[number]), packing.words, shard)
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
        if forest == self.job.start {
            return None;
        }
        self.packing.pack_into(forest, packed);
        let rule = match &self.seen {
            Seen::Grid(grid) => grid.rule(packed),
            Seen::Hashed(shards) => shards[shard_of(packed)].get(packed).map(usize::from),
        }?;
        self.job.puzzle.rules()[rule].repeat(forest, -1);
        Some(rule)
    }

    /// Whether one of a few forests of a level proves that the search has no end.
    fn is_endless(&self, level: &Arrivals) -> bool {
        let forests = level.packed.chunks(self.packing.words);
        let mut samples = forests.step_by(level.len().div_ceil(QueuePlan::SAMPLES));
        self.job.puzzle.trend() == Trend::MayRise
            && samples.any(|packed| self.proves_endless(packed))
    }

    /// Whether the way to a forest passed one that it has all the animals of, and more. Those
    /// moves can be made again and again, so the search would only end at the memory limit.
    fn proves_endless(&self, packed: &[u64]) -> bool {
        let last = self.packing.forest(packed);
        let mut earlier = last.clone();
        let mut packed = packed.to_vec();
        while self.step_back(&mut earlier, &mut packed).is_some() {
            if earlier.iter().zip(last.iter()).all(|(a, b)| a <= b) {
                return true;
            }
        }
        false
    }
}
