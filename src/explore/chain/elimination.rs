//! Gaussian elimination that never subtracts (Grassmann, Taksar and Heyman, 1985), in the
//! multifrontal form (Duff and Reid, 1983).
//!
//! To eliminate a state is to replace each move into it by moves to where it leads. The pivot is
//! the sum of what leaves the state, so no digits cancel however long play is.
//!
//! Each node of a dissection has a front: a dense matrix of the moves among its own states and its
//! boundary. What is left of it once its own states are gone is added into its parent's front.
//!
//! ```text
//!             own   boundary  reward  exit
//! own       [  ·       ·        ·      ·  ]
//! boundary  [  ·       ·        ·      ·  ]
//! inflow    [  ·       ·                  ]
//! ```

use std::mem::replace;
use std::ops::Range;

use super::arithmetic::{Arithmetic, heap_bytes, sum_in_pairs};
use super::block::Block;
use super::dissection::{Dissection, Node};
use super::markov::Direction;
use super::stop::{Stop, take_memory};
use crate::paths::FastPath;
use crate::settings::Settings;

/// The solution of a block's system.
pub struct Eliminated<P> {
    pub values: Vec<P>,
    /// The most relative error, if the numbers are rounded and cannot underflow.
    pub error: f64,
}

/// Solves a block for the right-hand side `given`. The factors of subtrees with up to `dropped`
/// states are not kept, and are made again when they are needed.
pub fn eliminate<P: Arithmetic>(
    block: &Block<P>,
    tree: &Dissection,
    given: &[P],
    dropped: usize,
    room: u64,
    settings: &Settings,
) -> Result<Eliminated<P>, Stop> {
    let len = block.len();
    let room = take_memory((len * (size_of::<u32>() + size_of::<P>())) as u64, room)?;
    let kept = tree.factor_len(dropped);
    take_memory((kept * size_of::<P>()) as u64, room)?;
    let mut work = Elimination {
        block,
        tree,
        given,
        settings,
        room,
        rows: vec![0; len],
        waiting: Vec::new(),
        factor: Vec::with_capacity(kept),
        held: 0,
        roundings: 0,
    };
    let is_dropped = |node: &Node| tree.states_below(node) <= dropped;
    for node in &tree.nodes {
        work.reduce(node, !is_dropped(node))?;
    }
    // Each state's row of weights was off to begin with.
    let error = work.roundings as f64 * P::ROUNDING + 2.0 * len as f64 * block.weight_error;
    let mut values = vec![P::zero(); len];
    let mut remade_from = tree.nodes.len();
    for (at, node) in tree.nodes.iter().enumerate().rev() {
        if is_dropped(node) && at < remade_from {
            settings.paths.note_taken(FastPath::DropFactors);
            remade_from = node.first as usize;
            tree.nodes[remade_from..=at].iter().try_for_each(|node| work.reduce(node, true))?;
            work.held -= work.waiting.pop().map_or(0, |(_, front)| front.bytes());
        }
        work.substitute(node, &mut values)?;
    }
    Ok(Eliminated { values, error: error.exp_m1() })
}

/// A dense matrix, row by row, with a row and two columns beyond those of its states.
struct Front<P> {
    states: usize,
    entries: Vec<P>,
}

impl<P: Arithmetic> Front<P> {
    fn least_bytes(states: usize) -> u64 {
        ((states + 1) * (states + 2) * size_of::<P>()) as u64
    }

    fn bytes(&self) -> u64 {
        Self::least_bytes(self.states) + heap_bytes(&self.entries)
    }

    fn width(&self) -> usize {
        self.states + 2
    }

    fn row(&mut self, row: usize) -> &mut [P] {
        let width = self.width();
        &mut self.entries[row * width..][..width]
    }

    /// Eliminates some states in turn, and notes their pivots. Their rows become chances.
    fn eliminate(&mut self, panel: Range<usize>, pivots: &mut Vec<P>) {
        let width = self.width();
        for state in panel.clone() {
            let (above, below) = self.entries.split_at_mut((state + 1) * width);
            let own = &mut above[state * width..];
            let pivot = sum_in_pairs(&own[state + 1..self.states]) + &own[self.states + 1];
            let own = &mut own[state + 1..];
            own.iter_mut().for_each(|weight| *weight /= &pivot);
            for row in below.chunks_exact_mut(width).take(panel.end - state - 1) {
                let (before, after) = row.split_at_mut(state + 1);
                P::add_multiple(after, &before[state], own);
            }
            pivots.push(pivot);
        }
        P::update_below(&mut self.entries, width, panel);
    }

    /// How many roundings of the answer the elimination of `state` can have been worth.
    ///
    /// By the matrix-tree theorem an answer is a ratio of sums of products, with one weight from
    /// each row. So to perturb a row by ε moves it by at most 2ε (O'Cinneide, 1993).
    fn roundings(&self, state: usize) -> usize {
        let width = self.width();
        let is_move = |weight: &&P| !weight.is_zero();
        let after = &self.entries[state * width + state..];
        let targets = after[1..width - state].iter().filter(is_move).count();
        let sources = after.iter().step_by(width).skip(1).filter(is_move).count();
        let in_pivot = targets.saturating_sub(1).min(width.ilog2() as usize + 4);
        let in_substitution = in_pivot + sources.max(targets) + 3;
        2 * sources * (in_pivot + 3) + in_substitution
    }
}

struct Elimination<'a, P> {
    block: &'a Block<P>,
    tree: &'a Dissection,
    given: &'a [P],
    settings: &'a Settings,
    room: u64,
    /// The row of each position in the front that is being made.
    rows: Vec<u32>,
    /// The fronts that have yet to be added to their parents'.
    waiting: Vec<(&'a Node, Front<P>)>,
    /// For each eliminated state, its value in terms of the later ones in its front, and a constant.
    factor: Vec<P>,
    /// The memory for the waiting fronts, and for digits in the factor and the values.
    held: u64,
    roundings: usize,
}

impl<'a, P: Arithmetic> Elimination<'a, P> {
    fn check_memory(&self, more: u64) -> Result<(), Stop> {
        let factor = size_of_val(self.factor.as_slice()) as u64;
        take_memory(self.held + factor + more, self.room).map(drop)
    }

    /// Eliminates a node's own states.
    fn reduce(&mut self, node: &'a Node, keeps_factor: bool) -> Result<(), Stop> {
        let mut front = self.assemble(node)?;
        let own = node.pivots.len();
        let mut pivots = Vec::with_capacity(own);
        for first in (0..own).step_by(P::PANEL) {
            self.settings.progress.check()?;
            front.eliminate(first..own.min(first + P::PANEL), &mut pivots);
            self.check_memory(front.bytes())?;
        }
        if !P::CAN_UNDERFLOW {
            self.roundings += (0..own).map(|state| front.roundings(state)).sum::<usize>();
            // Each of the rows was rounded once for each child that was added in.
            self.roundings += 2 * (front.states + 1) * node.children as usize;
        }
        if keeps_factor {
            self.check_memory(front.bytes() + (own * front.states * size_of::<P>()) as u64)?;
            self.keep(&mut front, &pivots);
        }
        if !self.tree.boundary(node).is_empty() {
            self.held += front.bytes();
            self.waiting.push((node, front));
        }
        Ok(())
    }

    /// The front of a node: the block's moves to and from its own states, and what its children left.
    fn assemble(&mut self, node: &Node) -> Result<Front<P>, Stop> {
        let Self { block, tree, .. } = *self;
        let states = node.pivots.len() + tree.boundary(node).len();
        self.check_memory(Front::<P>::least_bytes(states))?;
        let mut front = Front { states, entries: vec![P::zero(); (states + 1) * (states + 2)] };
        let boundary = tree.boundary(node).iter().map(|&position| position as usize);
        for (row, position) in (0..).zip(node.pivots.clone().chain(boundary)) {
            self.rows[position] = row;
        }
        for (own, &state) in tree.states[node.pivots.clone()].iter().enumerate() {
            let state = state as usize;
            let row_from = |first: usize, other: usize| {
                let position = tree.positions[other] as usize;
                (position >= first).then(|| self.rows[position] as usize)
            };
            for (to, weight) in block.moves.row(state) {
                if let Some(column) = row_from(node.pivots.start, to) {
                    front.row(own)[column] = weight.clone();
                }
            }
            for (from, weight) in block.arrivals.row(state) {
                if let Some(row) = row_from(node.pivots.end, from) {
                    front.row(row)[own] = weight.clone();
                }
            }
            front.row(own)[states + 1] = block.exits[state].clone();
            match block.direction {
                Direction::Forwards => front.row(states)[own] = self.given[state].clone(),
                Direction::Backwards => front.row(own)[states] = self.given[state].clone(),
            }
        }
        let mut columns = Vec::with_capacity(states + 2);
        for (child, mut left) in self.waiting.drain(self.waiting.len() - node.children as usize..) {
            self.held -= left.bytes();
            columns.clear();
            columns.extend(tree.boundary(child).iter().map(|&at| self.rows[at as usize] as usize));
            columns.extend([states, states + 1]);
            let gone = child.pivots.len();
            for (from, &row) in (gone..=left.states).zip(&columns) {
                let sums = front.row(row);
                for (weight, &column) in left.row(from)[gone..].iter().zip(&columns) {
                    sums[column] += weight;
                }
            }
        }
        Ok(front)
    }

    /// Moves the rows or the columns of the eliminated states into the factor.
    fn keep(&mut self, front: &mut Front<P>, pivots: &[P]) {
        let first = self.factor.len();
        let last = front.states;
        let width = front.width();
        let take = |weight: &mut P| replace(weight, P::zero());
        for (state, pivot) in pivots.iter().enumerate() {
            match self.block.direction {
                Direction::Forwards => {
                    let rows = front.entries[(state + 1) * width..].chunks_exact_mut(width);
                    self.factor.extend(rows.map(|row| take(&mut row[state]) / pivot));
                }
                Direction::Backwards => {
                    self.factor.extend(front.row(state)[state + 1..=last].iter_mut().map(take));
                }
            }
        }
        self.held += heap_bytes(&self.factor[first..]);
    }

    /// Finds the values of a node's own states from those of its boundary, and lets its factor go.
    fn substitute(&mut self, node: &Node, values: &mut [P]) -> Result<(), Stop> {
        let state_at = |position: usize| self.tree.states[position] as usize;
        let boundary = self.tree.boundary(node).iter().map(|&position| position as usize);
        let in_front = node.pivots.clone().chain(boundary);
        let mut known: Vec<P> = in_front.map(|at| values[state_at(at)].clone()).collect();
        known.push(P::one());
        for (own, position) in node.pivots.clone().enumerate().rev() {
            let later = &known[own + 1..];
            let first = self.factor.len() - later.len();
            self.held -= heap_bytes(&self.factor[first..]);
            let value = P::dot(&self.factor[first..], later);
            self.factor.truncate(first);
            self.held += value.heap_bytes();
            values[state_at(position)] = value.clone();
            known[own] = value;
        }
        self.check_memory(heap_bytes(&known))
    }
}
