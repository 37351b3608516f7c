//! Some states of a chain that are solved together, with their moves as compressed sparse rows.

use super::arithmetic::{Arithmetic, heap_bytes, sum};
use super::markov::{Chain, Direction};
use super::stop::{Stop, take_memory};

/// The place of a state that is not in the block.
const OUTSIDE: u32 = u32::MAX;

/// For each state, some other states, each with a weight.
pub struct Rows<P> {
    pub firsts: Vec<u32>,
    pub others: Vec<u32>,
    pub weights: Vec<P>,
}

impl<P> Rows<P> {
    #[inline(always)]
    pub fn row(&self, state: usize) -> impl Iterator<Item = (usize, &P)> {
        let span = self.firsts[state] as usize..self.firsts[state + 1] as usize;
        self.others[span.clone()].iter().map(|&other| other as usize).zip(&self.weights[span])
    }
}

impl<P: Arithmetic> Rows<P> {
    fn transposed(&self) -> Self {
        let mut firsts = vec![0; self.firsts.len()];
        self.others.iter().for_each(|&other| firsts[other as usize] += 1);
        (1..firsts.len()).for_each(|state| firsts[state] += firsts[state - 1]);
        let mut others = vec![0; self.others.len()];
        let mut weights = vec![P::zero(); self.others.len()];
        // Each row is filled from its end, which leaves `firsts` at its beginning.
        for state in (0..firsts.len() - 1).rev() {
            for (other, weight) in self.row(state) {
                firsts[other] -= 1;
                others[firsts[other] as usize] = state as u32;
                weights[firsts[other] as usize] = weight.clone();
            }
        }
        Self { firsts, others, weights }
    }
}

/// States that can all leave the block, numbered from 0.
pub struct Block<P> {
    pub direction: Direction,
    /// The moves from each state, and the same moves by their targets.
    pub moves: Rows<P>,
    pub arrivals: Rows<P>,
    /// The weight at each state of all that leaves the block, and of everything.
    pub exits: Vec<P>,
    pub totals: Vec<P>,
    /// The most relative error in any of these weights.
    pub weight_error: f64,
}

impl<P: Arithmetic> Block<P> {
    pub fn len(&self) -> usize {
        self.exits.len()
    }

    /// The terms on the right of each state's equation.
    pub fn terms(&self) -> &Rows<P> {
        match self.direction {
            Direction::Forwards => &self.arrivals,
            Direction::Backwards => &self.moves,
        }
    }

    fn bytes_for(states: usize, moves: usize) -> u64 {
        (2 * (states + moves) * (size_of::<u32>() + size_of::<P>())) as u64
    }

    pub fn bytes(&self) -> u64 {
        let digits = heap_bytes(self.moves.weights.iter().chain(&self.totals));
        Self::bytes_for(self.len(), self.moves.others.len()) + 2 * digits
    }
}

/// Cuts blocks out of a chain.
pub struct Cutter<'a, P> {
    pub chain: &'a dyn Chain<P>,
    pub direction: Direction,
    len: usize,
    /// The place of each state in the block that is being made. It is empty until one is.
    places: Vec<u32>,
}

impl<'a, P: Arithmetic> Cutter<'a, P> {
    pub fn new(chain: &'a dyn Chain<P>, len: usize, direction: Direction) -> Self {
        Self { chain, direction, len, places: Vec::new() }
    }

    /// The block of `states`, with its weights as another kind of number.
    pub fn block<Q: Arithmetic>(
        &mut self,
        states: &[u32],
        convert: impl Fn(P) -> Q,
        room: u64,
    ) -> Result<Block<Q>, Stop> {
        self.places.resize(self.len, OUTSIDE);
        (0..).zip(states).for_each(|(place, &state)| self.places[state as usize] = place);
        let block = self.placed_block(states, convert, room);
        states.iter().for_each(|&state| self.places[state as usize] = OUTSIDE);
        block
    }

    fn placed_block<Q: Arithmetic>(
        &self,
        states: &[u32],
        convert: impl Fn(P) -> Q,
        room: u64,
    ) -> Result<Block<Q>, Stop> {
        let mut rows = Rows { firsts: vec![0], others: Vec::new(), weights: Vec::<Q>::new() };
        let mut exits = Vec::with_capacity(states.len());
        let mut totals = Vec::with_capacity(states.len());
        let mut moves = Vec::new();
        for &state in states {
            let first = rows.others.len();
            let mut exit = self.chain.moves(state as usize, &mut moves);
            moves.sort_unstable_by_key(|&(to, _)| to);
            for (to, weight) in moves.drain(..) {
                let place = self.places[to];
                if place == OUTSIDE {
                    exit += weight;
                } else if rows.others[first..].last() == Some(&place) {
                    rows.weights[rows.others.len() - 1] += convert(weight);
                } else {
                    rows.others.push(place);
                    rows.weights.push(convert(weight));
                }
            }
            let exit = convert(exit);
            totals.push(sum(rows.weights[first..].iter().cloned()) + &exit);
            exits.push(exit);
            rows.firsts.push(u32::try_from(rows.others.len()).or(Err(Stop::Memory))?);
            take_memory(Block::<Q>::bytes_for(states.len(), rows.others.len()), room)?;
        }
        Ok(Block {
            direction: self.direction,
            arrivals: rows.transposed(),
            moves: rows,
            exits,
            totals,
            weight_error: self.chain.weight_error(),
        })
    }
}
