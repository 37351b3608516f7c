//! Numbers the orbits of each population, as the ways to make change for it.
//!
//! Species stand at positions, block after block. In a representative the counts of a block ascend,
//! so each is the one before it plus a gap. A gap adds an animal to its own position and to the rest
//! of the block: it is a number of coins of that value. The **rest** of a position is what is left of
//! the population after its coins, and orbits are in the lexicographic order of their rests.
//!
//! ```text
//!   counts 1 1 4 6    gaps 1 0 3 2    coins 4 3 2 1    rests 8 8 2 0
//! ```
//!
//! An orbit's place is then a sum with one entry of a table for each rest.

use itertools::Itertools;

use super::symmetry::Symmetry;
use crate::forest::Forest;

/// The table has room for any 16-bit index, so that a lookup needs no check.
type Table = [u32; 1 << 16];

/// Where a species stands.
#[derive(Clone, Copy)]
pub struct Position {
    pub species: usize,
    /// How many positions of its block come before it.
    pub index: usize,
    /// How many do not, which is the value of its coin.
    pub coin: usize,
}

pub struct OrbitNumbering {
    pub positions: Vec<Position>,
    /// The position of each species.
    pub position_of: Vec<usize>,
    /// How many orbits each layer has.
    pub sizes: Vec<usize>,
    /// For each position and rest: how many orbits agree before that position, and have a smaller rest there.
    pub(super) earlier: Box<Table>,
}

fn positions(symmetry: &Symmetry) -> Vec<Position> {
    let all = symmetry.blocks.iter().flat_map(|block| {
        let position = |(index, &species)| Position { species, index, coin: block.len() - index };
        block.iter().enumerate().map(position)
    });
    all.collect()
}

/// Lets the ways to make each sum use one more kind of coin.
fn add_coin(ways: &mut [f64], coin: usize) {
    for sum in coin..ways.len() {
        ways[sum] += ways[sum - coin];
    }
}

impl OrbitNumbering {
    pub const BYTES: usize = size_of::<Table>();

    /// The largest bound at which the table's indices fit in signed 16-bit lanes.
    pub fn largest_bound(species: usize) -> u64 {
        (i16::MAX as usize / species - 1) as u64
    }

    /// How many orbits each layer has. It is exact below 2^53.
    pub fn layer_sizes(symmetry: &Symmetry, max: u64) -> Vec<f64> {
        let mut ways = vec![0.0; max as usize + 1];
        ways[0] = 1.0;
        positions(symmetry).iter().for_each(|position| add_coin(&mut ways, position.coin));
        ways
    }

    /// No layer may have 2^32 orbits.
    pub fn new(symmetry: &Symmetry, max: u64) -> Self {
        let positions = positions(symmetry);
        let mut earlier: Box<Table> = vec![0; 1 << 16].try_into().expect("it has that length");
        let mut ways = vec![0.0; max as usize + 1];
        ways[0] = 1.0;
        for (at, position) in positions.iter().enumerate().rev() {
            add_coin(&mut ways, position.coin);
            for rest in position.coin..ways.len() {
                earlier[at * ways.len() + rest] = ways[rest - position.coin] as u32;
            }
        }
        let position_of = (0..positions.len()).sorted_by_key(|&at| positions[at].species).collect();
        let sizes = ways.iter().map(|&orbits| orbits as usize).collect();
        Self { positions, position_of, sizes, earlier }
    }

    /// Where the entries of a position begin in the table.
    pub(super) fn row(&self, position: usize) -> usize {
        position * self.sizes.len()
    }

    pub fn place(&self, representative: &Forest) -> usize {
        let mut rest = representative.population() as usize;
        let mut place = 0;
        let mut before = 0;
        for (at, position) in self.positions.iter().enumerate() {
            let count = representative[position.species] as usize;
            let gap = if position.index == 0 { count } else { count - before };
            rest -= position.coin * gap;
            place += self.earlier[self.row(at) + rest] as usize;
            before = count;
        }
        place
    }

    /// The rest of a position, given what there was `before` its coins. Takes the orbits that this
    /// passes over off `place`.
    pub(super) fn rest_at(&self, position: usize, before: usize, place: &mut usize) -> usize {
        let earlier = |rest| self.earlier[self.row(position) + rest] as usize;
        let mut rests = (0..=before).rev().step_by(self.positions[position].coin);
        let rest = rests.find(|&rest| earlier(rest) <= *place).expect("the least passes over none");
        *place -= earlier(rest);
        rest
    }
}
