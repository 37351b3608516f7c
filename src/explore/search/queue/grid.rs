//! A perfect hash: a byte for every forest that the invariants allow.
//!
//! The counts of the lattice's pivot species fix a forest. Given the earlier ones, each moves in
//! multiples of its pivot, so dividing by that leaves no holes. Cells are laid out in tiles of
//! about a page, since a level of a BFS is a thin surface that would else touch a page per forest.

use num_traits::ToPrimitive;

use crate::explore::packed::packing::{Field, Packing};
use crate::puzzle::Puzzle;

const PAGE_BITS: usize = 12;

/// The shape of a grid, which is known before any of it is made.
pub struct GridLayout {
    /// The number of cells.
    pub size: usize,
    population: usize,
    /// The cells along each side of a tile.
    side: usize,
    axes: Vec<AxisLayout>,
}

struct AxisLayout {
    species: usize,
    pivot: usize,
    /// How far apart neighbours lie: tiles, and the cells of a tile.
    tile_stride: usize,
    cell_stride: usize,
}

impl GridLayout {
    /// The most rules that a cell can tell apart.
    pub const MOST_RULES: usize = u8::MAX as usize - 1;

    /// The layout for counts of up to `population`, unless its size overflows.
    pub fn new(puzzle: &Puzzle, population: usize) -> Option<Self> {
        let lattice = puzzle.lattice();
        let side = 1 << (PAGE_BITS / lattice.rank().max(1));
        let mut size = usize::checked_pow(side, lattice.rank() as u32)?;
        let mut cell_stride = 1;
        let mut axes = Vec::new();
        for (species, row) in lattice.rows() {
            let pivot = row[&species].to_usize()?;
            axes.push(AxisLayout { species, pivot, tile_stride: size, cell_stride });
            size = size.checked_mul(population / pivot / side + 1)?;
            cell_stride *= side;
        }
        Some(Self { size, population, side, axes })
    }

    /// What a count adds to the place of a cell.
    fn offset(&self, axis: &AxisLayout, count: usize) -> usize {
        let coordinate = count / axis.pivot;
        coordinate / self.side * axis.tile_stride + coordinate % self.side * axis.cell_stride
    }
}

/// The forests so far, each with the rule that first led to it.
pub struct Grid {
    /// Each pivot species' field in a packed forest, and what each count adds to the cell's place.
    axes: Vec<(Field, Vec<usize>)>,
    /// One more than the rule, or 0 for a forest not yet seen. Untouched pages cost nothing.
    cells: Vec<u8>,
}

impl Grid {
    pub fn new(layout: &GridLayout, packing: &Packing) -> Self {
        let axes = layout.axes.iter().map(|axis| {
            let offsets = (0..=layout.population).map(|count| layout.offset(axis, count));
            (packing.field(axis.species), offsets.collect())
        });
        Self { axes: axes.collect(), cells: vec![0; layout.size] }
    }

    pub fn bytes(&self) -> usize {
        let offsets = self.axes.iter().map(|(_, offsets)| size_of_val(offsets.as_slice()));
        self.cells.len() + offsets.sum::<usize>()
    }

    #[inline(always)]
    fn cell(&self, packed: &[u64]) -> usize {
        let mut cell = 0;
        for (field, offsets) in &self.axes {
            cell += offsets[field.read(packed) as usize];
        }
        cell
    }

    /// Adds a forest, and says whether it is new.
    #[inline(always)]
    pub fn insert(&mut self, packed: &[u64], rule: u16) -> bool {
        let cell = self.cell(packed);
        let is_new = self.cells[cell] == 0;
        if is_new {
            self.cells[cell] = rule as u8 + 1;
        }
        is_new
    }

    /// The rule that first led to a forest, if it has been seen.
    pub fn rule(&self, packed: &[u64]) -> Option<usize> {
        usize::from(self.cells[self.cell(packed)]).checked_sub(1)
    }
}
