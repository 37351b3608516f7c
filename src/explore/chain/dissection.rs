//! An order of elimination that makes few new moves: nested dissection (George and Liu, 1978).
//!
//! A level of a breadth-first search separates the levels before it from those after it. The parts
//! are ordered first, each in the same way, and the separator last.

use std::ops::Range;

use itertools::Itertools;

use super::arithmetic::Arithmetic;
use super::block::Block;
use super::stop::{Stop, take_memory};
use crate::explore::plan::cycles::Shape;

/// A part of up to so many states is not split.
const LEAF: usize = 8;
/// The mark of a state that is in a separator.
const PLACED: u32 = u32::MAX;
/// The memory for a state in the searches and in the order.
const BYTES_PER_STATE: usize = 32;

/// A separator, or a part that is not split.
pub struct Node {
    /// Its own states, as a stretch of the order.
    pub pivots: Range<usize>,
    /// How many parts it separates.
    pub children: u32,
    /// The first node of its subtree, which ends with itself.
    pub first: u32,
    boundary: Range<usize>,
}

/// The tree of separators, with each node after its children.
#[derive(Default)]
pub struct Dissection {
    pub nodes: Vec<Node>,
    /// The state at each position of the order, and the position of each state.
    pub states: Vec<u32>,
    pub positions: Vec<u32>,
    boundaries: Vec<u32>,
}

impl Dissection {
    pub fn new(mut graph: Neighbours, room: u64) -> Result<Self, Stop> {
        let all = (0..graph.marks.len() as u32).collect_vec();
        let mut tree = Self::default();
        tree.add_parts(&mut graph, &all);
        tree.positions = all;
        for (position, &state) in (0..).zip(&tree.states) {
            tree.positions[state as usize] = position;
        }
        tree.find_boundaries(&graph, take_memory(graph.bytes(), room)?)?;
        Ok(tree)
    }

    pub fn bytes(&self) -> u64 {
        let numbers = self.states.len() + self.positions.len() + self.boundaries.len();
        (size_of_val(self.nodes.as_slice()) + numbers * size_of::<u32>()) as u64
    }

    /// The later positions that a node's subtree has a move to or from, in ascending order.
    pub fn boundary(&self, node: &Node) -> &[u32] {
        &self.boundaries[node.boundary.clone()]
    }

    /// How many states a node's subtree has.
    pub fn states_below(&self, node: &Node) -> usize {
        node.pivots.end - self.nodes[node.first as usize].pivots.start
    }

    /// How many numbers a triangular factor has for the nodes with more than `dropped` states below.
    pub fn factor_len(&self, dropped: usize) -> usize {
        let len = |node: &Node| {
            let own = node.pivots.len();
            own * node.boundary.len() + own * (own + 1) / 2
        };
        self.nodes.iter().filter(|node| self.states_below(node) > dropped).map(len).sum()
    }

    /// Adds a subtree for each connected part of what is left of `region`, and counts them.
    fn add_parts(&mut self, graph: &mut Neighbours, region: &[u32]) -> u32 {
        let mut parts = 0;
        for &seed in region {
            if graph.marks[seed as usize] == PLACED {
                continue;
            }
            let first = self.nodes.len() as u32;
            let levels = graph.long_levels(seed);
            let separator = graph.separator(&levels);
            separator.iter().for_each(|&state| graph.marks[state as usize] = PLACED);
            let children = self.add_parts(graph, &levels.states);
            let pivots = self.states.len()..self.states.len() + separator.len();
            self.states.extend(separator);
            self.nodes.push(Node { pivots, children, first, boundary: 0..0 });
            parts += 1;
        }
        parts
    }

    fn find_boundaries(&mut self, graph: &Neighbours, room: u64) -> Result<(), Stop> {
        let mut waiting: Vec<Range<usize>> = Vec::new();
        let mut boundary = Vec::new();
        for at in 0..self.nodes.len() {
            let Node { pivots, children, .. } = &self.nodes[at];
            for child in waiting.drain(waiting.len() - *children as usize..) {
                boundary.extend_from_slice(&self.boundaries[child]);
            }
            for &state in &self.states[pivots.clone()] {
                boundary
                    .extend(graph.of(state).iter().map(|&other| self.positions[other as usize]));
            }
            boundary.retain(|&position| position as usize >= pivots.end);
            boundary.sort_unstable();
            boundary.dedup();
            let span = self.boundaries.len()..self.boundaries.len() + boundary.len();
            self.boundaries.append(&mut boundary);
            waiting.push(span.clone());
            self.nodes[at].boundary = span;
            take_memory(self.bytes(), room)?;
        }
        Ok(())
    }
}

/// A connected part, in the order of a breadth-first search.
struct Levels {
    states: Vec<u32>,
    /// Where each level begins, and at the last place where they all end.
    firsts: Vec<usize>,
}

impl Levels {
    fn len(&self) -> usize {
        self.firsts.len() - 1
    }

    fn level(&self, level: usize) -> &[u32] {
        &self.states[self.firsts[level]..self.firsts[level + 1]]
    }

    /// The level that is smallest for the parts that it leaves, among those near the middle.
    fn best_cut(&self) -> usize {
        let len = self.states.len();
        let is_central =
            |&level: &usize| 4 * self.firsts[level + 1] >= len && 4 * self.firsts[level] <= 3 * len;
        let cost = |&level: &usize| {
            let pairs = self.firsts[level] as f64 * (len - self.firsts[level + 1]) as f64;
            self.level(level).len() as f64 / pairs
        };
        let central = (0..self.len()).filter(is_central);
        central.min_by(|a, b| cost(a).total_cmp(&cost(b))).expect("some level holds the median")
    }
}

/// A block's moves without their directions.
pub struct Neighbours {
    firsts: Vec<usize>,
    others: Vec<u32>,
    /// The last search that met each state.
    marks: Vec<u32>,
    searches: u32,
}

impl Neighbours {
    pub fn new<P: Arithmetic>(block: &Block<P>, room: u64) -> Result<Self, Stop> {
        take_memory(Self::bytes_for(block.len(), 2 * block.moves.others.len()), room)?;
        let mut firsts = vec![0];
        let mut others = Vec::new();
        let mut row = Vec::new();
        for state in 0..block.len() {
            let both = block.moves.row(state).chain(block.arrivals.row(state));
            both.for_each(|(other, _)| row.push(other as u32));
            row.sort_unstable();
            row.dedup();
            others.append(&mut row);
            firsts.push(others.len());
        }
        Ok(Self { firsts, others, marks: vec![0; block.len()], searches: 0 })
    }

    fn bytes_for(states: usize, neighbours: usize) -> u64 {
        (states * BYTES_PER_STATE + neighbours * size_of::<u32>()) as u64
    }

    fn bytes(&self) -> u64 {
        Self::bytes_for(self.marks.len(), self.others.len())
    }

    /// Measures the block by the first cut of each connected part.
    pub fn shape(&mut self) -> Shape {
        let states = self.marks.len();
        let mut shape = Shape { states, moves: self.others.len(), width: 0, length: 0 };
        let before = self.searches;
        for seed in 0..states {
            if self.marks[seed] <= before {
                let levels = self.long_levels(seed as u32);
                shape.width = shape.width.max(levels.level(levels.best_cut()).len());
                shape.length = shape.length.max(levels.len());
            }
        }
        shape
    }

    fn of(&self, state: u32) -> &[u32] {
        &self.others[self.firsts[state as usize]..self.firsts[state as usize + 1]]
    }

    /// The part that holds `seed`, searched from its far end, which makes the levels many and small.
    fn long_levels(&mut self, seed: u32) -> Levels {
        let levels = self.levels(&[seed], 0);
        if levels.states.len() <= LEAF {
            return levels;
        }
        self.levels(levels.level(levels.len() - 1), levels.states.len())
    }

    fn levels(&mut self, roots: &[u32], expected: usize) -> Levels {
        self.searches += 1;
        let mut states = Vec::with_capacity(expected.max(2 * LEAF));
        states.extend_from_slice(roots);
        roots.iter().for_each(|&root| self.marks[root as usize] = self.searches);
        let mut firsts = Vec::with_capacity(2 * LEAF);
        let mut first = 0;
        while first < states.len() {
            firsts.push(first);
            let end = states.len();
            for at in first..end {
                let state = states[at] as usize;
                for &other in &self.others[self.firsts[state]..self.firsts[state + 1]] {
                    if self.marks[other as usize] < self.searches {
                        self.marks[other as usize] = self.searches;
                        states.push(other);
                    }
                }
            }
            first = end;
        }
        firsts.push(first);
        Levels { states, firsts }
    }

    /// The states of the best level that have a neighbour in the next; or all of a small part.
    fn separator(&mut self, levels: &Levels) -> Vec<u32> {
        if levels.states.len() <= LEAF {
            return levels.states.clone();
        }
        let cut = levels.best_cut();
        let mut separator = levels.level(cut).to_vec();
        if cut + 1 < levels.len() {
            self.searches += 1;
            levels
                .level(cut + 1)
                .iter()
                .for_each(|&next| self.marks[next as usize] = self.searches);
            let is_next = |&other: &u32| self.marks[other as usize] == self.searches;
            separator.retain(|&state| self.of(state).iter().any(is_next));
        }
        separator
    }
}
