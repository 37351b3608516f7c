//! The sets of packed forests that a queue has seen, each with the rule that first led to it.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use num_traits::ToPrimitive;

use super::Search;
use super::packing::Packing;
use crate::puzzle::Trend;

#[inline(always)]
pub fn hash(packed: &[u64]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    packed.iter().for_each(|&word| hasher.write_u64(word));
    hasher.finish()
}

/// Forests in the order in which they came, and an index to find them by.
#[derive(Default)]
pub struct List {
    index: HashTable<u32>,
    packed: Vec<u64>,
}

impl List {
    pub fn len(&self) -> usize {
        self.index.len()
    }

    #[inline(always)]
    pub fn get(&self, place: usize, words: usize) -> &[u64] {
        &self.packed[place * words..][..words]
    }

    pub fn find(&self, packed: &[u64]) -> Option<usize> {
        let found = self
            .index
            .find(hash(packed), |&place| self.get(place as usize, packed.len()) == packed);
        found.map(|&place| place as usize)
    }

    /// The place of a forest, and whether it is new.
    #[inline(always)]
    pub fn insert(&mut self, packed: &[u64]) -> (u32, bool) {
        let at = |&place: &u32| &self.packed[place as usize * packed.len()..][..packed.len()];
        let next = self.index.len() as u32;
        let is_it = |place: &u32| at(place).iter().zip(packed).all(|(a, b)| a == b);
        match self.index.entry(hash(packed), is_it, |place| hash(at(place))) {
            Entry::Occupied(known) => (*known.get(), false),
            Entry::Vacant(free) => {
                free.insert(next);
                self.packed.extend(packed.iter().copied());
                (next, true)
            }
        }
    }

    /// The most memory that a forest takes here, with the index just grown.
    pub fn bytes_each(words: usize) -> usize {
        8 * words + 12
    }
}

/// One of the parts that a hashed set is split into, so that threads can fill it side by side.
#[derive(Default)]
pub struct Shard {
    list: List,
    rules: Vec<u16>,
}

impl Shard {
    pub const COUNT: usize = 64;

    /// The table uses a hash's lowest and highest bits, so the shard is picked by middle ones.
    #[inline(always)]
    pub fn of(packed: &[u64]) -> usize {
        (hash(packed) >> 40) as usize % Self::COUNT
    }

    #[inline(always)]
    pub fn insert(&mut self, packed: &[u64], rule: u16) -> bool {
        let (_, is_new) = self.list.insert(packed);
        if is_new {
            self.rules.push(rule);
        }
        is_new
    }

    pub fn rule(&self, packed: &[u64]) -> Option<usize> {
        self.list.find(packed).map(|place| self.rules[place].into())
    }
}

/// A byte for every forest that the invariants allow, where those are few enough.
///
/// The counts of the lattice's pivot species fix a forest. Given the earlier ones, each moves in
/// multiples of its pivot, so dividing by that leaves no holes.
pub struct Grid {
    /// A species, the bits that the pivot lets its count drop, and its stride.
    axes: Vec<(usize, u32, usize)>,
    /// One more than the rule, or 0 for a forest not yet seen.
    cells: Vec<u8>,
}

impl Grid {
    pub fn new(search: &Search) -> Option<Self> {
        /// A small search is over before a grid is set up.
        const SMALLEST_POPULATION: u64 = 40;
        let (puzzle, population) = (search.puzzle, search.start.population());
        let suits = puzzle.trend() != Trend::MayRise
            && puzzle.rules().len() < u8::MAX.into()
            && search.start.len() <= 8
            && population >= SMALLEST_POPULATION;
        let (mut axes, mut size) = (Vec::new(), 1_usize);
        for (species, row) in
            suits.then(|| puzzle.lattice())?.rows().collect::<Vec<_>>().into_iter().rev()
        {
            let dropped = row[&species].to_u64()?.ilog2();
            axes.push((species, dropped, size));
            size = size.checked_mul((population >> dropped) as usize + 1)?;
        }
        // Pages that are never touched cost nothing.
        (size as u64 <= search.settings.memory_limit() / 2)
            .then(|| Self { axes, cells: vec![0; size] })
    }

    pub fn bytes(&self) -> usize {
        self.cells.len()
    }

    #[inline(always)]
    fn cell(&self, packing: &Packing, packed: &[u64]) -> usize {
        let along = |&(species, dropped, stride)| {
            (packing.count(packed, species) >> dropped) as usize * stride
        };
        self.axes.iter().map(|axis: &(usize, u32, usize)| along(axis)).sum()
    }

    #[inline(always)]
    pub fn insert(&mut self, packing: &Packing, packed: &[u64], rule: u16) -> bool {
        let cell = self.cell(packing, packed);
        let is_new = self.cells[cell] == 0;
        if is_new {
            self.cells[cell] = rule as u8 + 1;
        }
        is_new
    }

    pub fn rule(&self, packing: &Packing, packed: &[u64]) -> Option<usize> {
        usize::from(self.cells[self.cell(packing, packed)]).checked_sub(1)
    }
}
