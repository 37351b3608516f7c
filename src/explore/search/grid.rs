//! A byte for every forest that the invariants allow, where those are few enough.
//!
//! The counts of the lattice's pivot species fix a forest. Given the earlier ones, each moves in
//! multiples of its pivot, so dividing by that leaves no holes. Cells are laid out in tiles of
//! about a page, since a level of a BFS is a thin surface that would else touch a page per forest.

use num_traits::ToPrimitive;

use super::Search;
use super::packing::Packing;
use crate::puzzle::Trend;

pub struct Grid {
    /// Each pivot species' field in a packed forest, and what each count adds to the cell's place.
    axes: Vec<(u32, u64, Vec<usize>)>,
    /// One more than the rule, or 0 for a forest not yet seen.
    cells: Vec<u8>,
}

impl Grid {
    pub fn new(search: &Search, packing: &Packing) -> Option<Self> {
        /// A small search is over before a grid is set up.
        const POPULATIONS: std::ops::Range<u64> = 40..1 << 20;
        const PAGE_BITS: usize = 12;
        let (puzzle, population) = (search.puzzle, search.start.population());
        let suits = puzzle.trend() != Trend::MayRise
            && puzzle.rules().len() < u8::MAX.into()
            && packing.words == 1
            && search.start.len() <= 8
            && POPULATIONS.contains(&population);
        let lattice = suits.then(|| puzzle.lattice())?;
        let side = 1 << (PAGE_BITS / lattice.rank().max(1));
        let (mut axes, mut within) = (Vec::new(), 1);
        let mut size = usize::checked_pow(side, lattice.rank() as u32)?;
        for (species, row) in lattice.rows() {
            let (pivot, between) = (row[&species].to_usize()?, size);
            size = size.checked_mul(population as usize / pivot / side + 1)?;
            let coordinates = (0..=population as usize).map(|count| count / pivot);
            let places = coordinates.map(|at| at / side * between + at % side * within);
            let (shift, mask) = packing.field(species);
            axes.push((shift, mask, places.collect()));
            within *= side;
        }
        // Pages that are never touched cost nothing.
        (size as u64 <= search.settings.memory_limit() / 2)
            .then(|| Self { axes, cells: vec![0; size] })
    }

    pub fn bytes(&self) -> usize {
        let places = self.axes.iter().map(|(_, _, places)| size_of_val(places.as_slice()));
        self.cells.len() + places.sum::<usize>()
    }

    #[inline(always)]
    fn cell(&self, packed: u64) -> usize {
        let mut cell = 0;
        for (shift, mask, places) in &self.axes {
            cell += places[(packed >> shift & mask) as usize];
        }
        cell
    }

    #[inline(always)]
    pub fn insert(&mut self, packed: u64, rule: u16) -> bool {
        let cell = self.cell(packed);
        let is_new = self.cells[cell] == 0;
        if is_new {
            self.cells[cell] = rule as u8 + 1;
        }
        is_new
    }

    pub fn rule(&self, packed: u64) -> Option<usize> {
        usize::from(self.cells[self.cell(packed)]).checked_sub(1)
    }
}
