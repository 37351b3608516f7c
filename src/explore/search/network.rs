//! Everything that a start can reach, with its moves, in a compact form for counting and odds.

use std::ops::Range;

use fearless_simd::Simd;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::frame::Frame;
use super::packing::{self, Outgrown, Packing};
use super::table::{Table, with_words};
use super::{Incomplete, Part, Search};
use crate::error::Result;
use crate::forest::Forest;

/// The memory for a forest beside its packing: its first move, its turn, and a number or two.
const BYTES_PER_FOREST: usize = 64;
const BYTES_PER_MOVE: usize = 10;
/// The memory for an order, and for finding the components of a graph with cycles.
const ORDER_BYTES_PER_FOREST: usize = 16;
const COMPONENT_BYTES_PER_FOREST: usize = 96;
const COMPONENT_BYTES_PER_MOVE: usize = 20;
/// Forests and moves are numbered in 32 bits.
const MAX_MOVES: usize = i32::MAX as usize;

/// Forests are numbered in BFS order, so the start is 0.
pub struct Network<'s> {
    pub search: &'s Search<'s>,
    packing: Packing,
    /// The packed forests, one after another.
    forests: Vec<u64>,
    /// Where each forest's moves begin, and at the last place where they all end.
    firsts: Vec<usize>,
    targets: Vec<u32>,
    rules: Vec<u16>,
}

/// The forests that have an outcome, in an order in which moves only lead forwards,
/// except within a tangle: a stretch of two or more forests that can all reach each other.
pub struct Order {
    pub forests: Vec<u32>,
    pub tangles: Vec<Range<usize>>,
    pub settles: Vec<bool>,
}

impl<'s> Network<'s> {
    /// `part` is what the moves are kept for.
    pub fn new(search: &'s Search, part: Part) -> Result<Result<Self, Incomplete>> {
        let Search { puzzle, start, settings } = search;
        let least = (8 + BYTES_PER_FOREST + BYTES_PER_MOVE) as f64;
        super::admit(puzzle, start, settings, "keeping every move", |forests, _| forests * least)?;
        let network = packing::with_room(search, |packing| {
            let mut network = Self {
                search,
                packing: packing.clone(),
                forests: packing.pack(start),
                firsts: vec![0],
                targets: Vec::new(),
                rules: Vec::new(),
            };
            let is_whole = with_words!(packing.words, |simd, words| network.explore(simd, words))?;
            Ok(is_whole.map(|is_whole| match is_whole {
                true => Ok(network),
                false if network.targets.len() > MAX_MOVES => {
                    Err(Incomplete::MoveLimit { limit: MAX_MOVES as u64 })
                }
                false => Err(search.out_of_memory(part)),
            }))
        })?;
        Ok(network.flatten())
    }

    /// Says whether it stayed within the limits.
    #[inline(always)]
    fn explore(&mut self, simd: impl Simd, words: usize) -> Result<Result<bool, Outgrown>> {
        /// The moves of so many forests are looked up together, so that cache misses overlap.
        const BATCH: usize = 64;
        const BATCH_WORDS: usize = 1 << 17;
        let Search { puzzle, start, settings } = self.search;
        let batch = (BATCH_WORDS / (words * puzzle.rules().len()).max(1)).clamp(1, BATCH);
        // Where all ways to a forest have one length, a move can only lead to the next level.
        let forgets_levels = Frame::new(puzzle, start).is_some();
        let (mut numbers, mut level_end) = (Table::default(), 1);
        let (mut arrivals, mut after) = (Vec::new(), Vec::new());
        numbers.insert(simd, &self.forests, 0);
        settings.progress.start(None);
        while self.len() < level_end {
            let batch = self.len()..level_end.min(self.len() + batch);
            settings.progress.advance(batch.len() as u64)?;
            // While the table grows, the old one is still there.
            let table = numbers.len() * Table::<u32>::bytes_each(words) * 3 / 2;
            let bytes = self.bytes() + table as u64;
            if bytes > settings.memory_limit() || self.targets.len() > MAX_MOVES {
                return Ok(Ok(false));
            }
            arrivals.clear();
            for before in self.forests[batch.start * words..batch.end * words].chunks_exact(words) {
                let made = self.packing.moves(
                    simd,
                    before,
                    &[],
                    &mut after,
                    #[inline(always)]
                    |rule, after| {
                        numbers.prefetch(&after[..words]);
                        arrivals.extend_from_slice(&after[..words]);
                        self.rules.push(rule);
                    },
                );
                if let Err(outgrown) = made {
                    return Ok(Err(outgrown));
                }
                self.firsts.push(self.rules.len());
            }
            for arrival in arrivals.chunks_exact(words) {
                let next = (self.forests.len() / words) as u32;
                let known = numbers.insert(simd, arrival, next).copied();
                if known.is_none() {
                    self.forests.extend_from_slice(arrival);
                }
                self.targets.push(known.unwrap_or(next));
            }
            if self.len() == level_end {
                level_end = self.forests.len() / words;
                if forgets_levels {
                    numbers.clear();
                }
            }
        }
        Ok(Ok(true))
    }

    /// Its memory, with that for working on it.
    pub fn bytes(&self) -> u64 {
        let words = self.packing.words;
        (self.forests.len() / words * (8 * words + BYTES_PER_FOREST)
            + self.targets.len() * BYTES_PER_MOVE) as u64
    }

    /// What the limit leaves beside the network itself and an [`Order`] of it.
    pub fn room(&self) -> u64 {
        let held = size_of_val(self.forests.as_slice())
            + size_of_val(self.firsts.as_slice())
            + self.targets.len() * BYTES_PER_MOVE
            + self.len() * ORDER_BYTES_PER_FOREST;
        self.search.settings.memory_limit().saturating_sub(held as u64)
    }

    pub fn len(&self) -> usize {
        self.firsts.len() - 1
    }

    pub fn forest(&self, number: usize) -> Forest {
        self.packing.forest(&self.forests[number * self.packing.words..])
    }

    #[inline(always)]
    pub fn count(&self, number: usize, species: usize) -> u64 {
        self.packing.count(&self.forests[number * self.packing.words..], species)
    }

    /// The forest that each move from a forest leads to.
    pub fn targets(&self, number: usize) -> impl Iterator<Item = usize> + Clone {
        self.targets[self.firsts[number]..self.firsts[number + 1]].iter().map(|&to| to as usize)
    }

    /// The rule of each move from a forest.
    pub fn rules(&self, number: usize) -> impl Iterator<Item = usize> + Clone {
        self.rules[self.firsts[number]..self.firsts[number + 1]].iter().map(|&rule| rule.into())
    }

    pub fn is_stable(&self, number: usize) -> bool {
        self.firsts[number] == self.firsts[number + 1]
    }

    /// Nothing if finding the cycles would outgrow the memory limit.
    pub fn order(&self) -> Option<Order> {
        let onwards = |from: usize| self.targets(from).filter(move |&to| to != from);
        if (0..self.len()).all(|from| self.targets(from).all(|to| to > from)) {
            let forests = (0..self.len() as u32).collect();
            return Some(Order { forests, tangles: Vec::new(), settles: vec![true; self.len()] });
        }
        // Forests are taken as the last move into them is passed, which is all that is needed
        // without cycles. What is left over goes to petgraph.
        let mut waiting = vec![0_u32; self.len()];
        (0..self.len()).flat_map(onwards).for_each(|to| waiting[to] += 1);
        let mut forests: Vec<u32> = if waiting[0] == 0 { vec![0] } else { Vec::new() };
        let mut next = 0;
        while let Some(&from) = forests.get(next) {
            for to in onwards(from as usize) {
                waiting[to] -= 1;
                forests.extend((waiting[to] == 0).then_some(to as u32));
            }
            next += 1;
        }
        let left = (0..self.len()).filter(|&from| waiting[from] > 0);
        let moves = left.flat_map(|from| onwards(from).map(move |to| (from as u32, to as u32)));
        let needed = self.len() * COMPONENT_BYTES_PER_FOREST
            + moves.clone().count() * COMPONENT_BYTES_PER_MOVE;
        if forests.len() < self.len() && needed as u64 > self.room() {
            return None;
        }
        let mut graph = DiGraph::<(), ()>::from_edges(moves);
        while forests.len() < self.len() && graph.node_count() < self.len() {
            graph.add_node(());
        }
        let components =
            kosaraju_scc(&graph).into_iter().rev().filter(|nodes| waiting[nodes[0].index()] > 0);
        let mut groups: Vec<Range<usize>> = Vec::new();
        for mut nodes in components {
            nodes.sort_unstable();
            groups.extend((nodes.len() > 1).then_some(forests.len()..forests.len() + nodes.len()));
            forests.extend(nodes.iter().map(|node| node.index() as u32));
        }
        Some(self.keep_settling(&forests, &groups))
    }

    fn keep_settling(&self, forests: &[u32], tangles: &[Range<usize>]) -> Order {
        let mut order =
            Order { forests: Vec::new(), tangles: Vec::new(), settles: vec![false; self.len()] };
        let groups = groups(forests, tangles);
        for group in groups.clone().rev() {
            let has_outcome = |&from: &u32| {
                self.is_stable(from as usize)
                    || self.targets(from as usize).any(|to| order.settles[to])
            };
            if group.iter().any(has_outcome) {
                group.iter().for_each(|&forest| order.settles[forest as usize] = true);
            }
        }
        for group in groups.filter(|group| order.settles[group[0] as usize]) {
            let start = order.forests.len();
            order.tangles.extend((group.len() > 1).then_some(start..start + group.len()));
            order.forests.extend(group);
        }
        order
    }
}

impl Order {
    /// Each tangle, and each other forest alone, in order.
    pub fn groups(&self) -> impl Iterator<Item = &[u32]> {
        groups(&self.forests, &self.tangles)
    }
}

fn groups<'a>(
    forests: &'a [u32],
    tangles: &'a [Range<usize>],
) -> impl DoubleEndedIterator<Item = &'a [u32]> + Clone {
    (0..=tangles.len()).flat_map(move |at| {
        let start = at.checked_sub(1).map_or(0, |before| tangles[before].end);
        let tangle = tangles.get(at).cloned();
        let end = tangle.as_ref().map_or(forests.len(), |tangle| tangle.start);
        forests[start..end].chunks(1).chain(tangle.map(|tangle| &forests[tangle]))
    })
}
