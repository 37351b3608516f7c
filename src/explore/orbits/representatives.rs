//! Lists the representatives of some neighbouring orbits, with the size of each orbit.
//!
//! The rests are stepped as an odometer. Along a row only the last two counts change, so the others
//! are written a vector at a time.

use std::ops::Range;

use super::numbering::{OrbitNumbering, Position};
use crate::forest::Forest;
use crate::lanes::MAX_LANES;

/// The most orbits that are listed at a time. Their counts stay in the first-level cache.
pub const MOST_LISTED: usize = 1024;

/// A number for each orbit, and room for a vector that runs past the last.
pub type Lanes = [i16; MOST_LISTED + MAX_LANES];

pub struct Representatives<'a> {
    pub numbering: &'a OrbitNumbering,
    pub population: usize,
    /// The counts, by position.
    pub counts: Vec<Lanes>,
    /// How many forests each orbit has.
    pub sizes: Vec<u128>,
    odometer: Odometer<'a>,
}

impl<'a> Representatives<'a> {
    pub fn new(numbering: &'a OrbitNumbering) -> Self {
        let positions = &numbering.positions;
        Self {
            numbering,
            population: 0,
            counts: vec![[0; _]; positions.len()],
            sizes: Vec::with_capacity(MOST_LISTED),
            odometer: Odometer::new(positions),
        }
    }

    pub fn len(&self) -> usize {
        self.sizes.len()
    }

    pub fn forest(&self, lane: usize) -> Forest {
        let positions = self.numbering.position_of.iter();
        Forest(positions.map(|&at| self.counts[at][lane] as u64).collect())
    }

    /// Lists some places of a layer, in place of those before.
    pub fn list(&mut self, population: usize, places: Range<usize>) {
        self.population = population;
        self.sizes.clear();
        let mut place = places.start;
        self.odometer.rests[0] = population;
        for at in 0..self.counts.len() {
            let rest = self.numbering.rest_at(at, self.odometer.rests[at], &mut place);
            self.odometer.set(at, rest);
        }
        loop {
            self.add_row(places.len() - self.len());
            if self.len() == places.len() {
                return;
            }
            self.odometer.step_to_next_row();
        }
    }

    /// Lists the rest of the odometer's row, or the first `most` of that. The last two positions are
    /// of one block, and each step takes an animal from the first of them to the second.
    fn add_row(&mut self, most: usize) {
        let Self { counts, sizes, odometer, .. } = self;
        let (head, [lows, highs]) = counts.split_last_chunk_mut().expect("a block has two species");
        let at = head.len();
        let len = most.min((odometer.rests[at] - odometer.rests[at + 1]) / 2 + 1);
        let [low, high] = [at, at + 1].map(|last| odometer.digits[last].count);
        for done in (0..len).step_by(MAX_LANES / 2) {
            let lanes = sizes.len() + done..sizes.len() + done + MAX_LANES / 2;
            for (column, digit) in head.iter_mut().zip(&odometer.digits) {
                column[lanes.clone()].fill(digit.count);
            }
            let both = lows[lanes.clone()].iter_mut().zip(&mut highs[lanes]);
            for (step, (own_low, own_high)) in both.enumerate() {
                *own_low = low - (done + step) as i16;
                *own_high = high + (done + step) as i16;
            }
        }
        // Only the ends of a row can have a tie in the last two counts.
        sizes.push(odometer.orders[at + 2]);
        if len > 1 {
            let block = odometer.positions[at].index as u128 + 2;
            let without_ties = odometer.orders[at] * (block - 1) * block;
            sizes.extend(std::iter::repeat_n(without_ties, len - 2));
            odometer.set(at, odometer.rests[at + 1] + 2 * (len - 1));
            odometer.set(at + 1, 0);
            sizes.push(odometer.orders[at + 2]);
        }
    }
}

/// One representative.
struct Odometer<'a> {
    positions: &'a [Position],
    digits: Vec<Digit>,
    /// The population, and then the rest of each position.
    rests: Vec<usize>,
    /// In how many ways the counts before each position can be ordered within their blocks.
    orders: Vec<u128>,
    /// Pascal's triangle, in rows of one length.
    binomials: Vec<[u64; 64]>,
}

#[derive(Clone, Copy, Default)]
struct Digit {
    count: i16,
    /// How many positions of the block have this count, up to and with this one.
    ties: usize,
}

impl<'a> Odometer<'a> {
    fn new(positions: &'a [Position]) -> Self {
        let row = |n: u64| std::array::from_fn(|k| num_integer::binomial(n, k as u64));
        Self {
            positions,
            digits: vec![Digit::default(); positions.len()],
            rests: vec![0; positions.len() + 1],
            orders: vec![1; positions.len() + 1],
            binomials: (0..=positions.len() as u64).map(row).collect(),
        }
    }

    /// Gives a position its rest. Those before it have theirs.
    #[inline(always)]
    fn set(&mut self, at: usize, rest: usize) {
        let Position { index, coin, .. } = self.positions[at];
        let gap = (self.rests[at] - rest) as u16 / coin as u16;
        let before = if index == 0 { Digit::default() } else { self.digits[at - 1] };
        let ties = if gap == 0 { before.ties + 1 } else { 1 };
        self.digits[at] = Digit { count: before.count + gap as i16, ties };
        self.rests[at + 1] = rest;
        let places_of_ties = self.binomials[index + 1][ties];
        self.orders[at + 1] = self.orders[at + 1 - ties] * u128::from(places_of_ties);
    }

    /// The layer must have one.
    fn step_to_next_row(&mut self) {
        let has_coin = |&at: &usize| self.rests[at + 1] < self.rests[at];
        let at = (0..self.positions.len() - 2).rfind(has_coin).expect("the layer goes on");
        self.set(at, self.rests[at + 1] + self.positions[at].coin);
        for later in at + 1..self.positions.len() {
            let least = self.rests[later] as u16 % self.positions[later].coin as u16;
            self.set(later, least.into());
        }
    }
}
