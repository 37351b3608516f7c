//! Fills a band with what the bands below it offer, and with its stable forests.

use std::collections::VecDeque;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::band::{BEST, Band, SET_BITS};
use super::kernel::{Canvas, Kernel};
use super::tile::{Pass, Tile};
use super::{Plan, Totals};
use crate::expr::Input;
use crate::lanes::{Lane, Vectors, dispatch};
use crate::puzzle::Trend;
use crate::space::{Row, Sheet};

/// What the moves from a band lead to.
pub struct Offers<T> {
    /// The finished bands that it pulls from, the most recent first.
    pub below: VecDeque<Band<T>>,
    /// A row of what a move inside the band offers so far, and of what one past the bound does.
    inside: Band<T>,
    beyond: Band<T>,
}

impl<T: Lane> Offers<T> {
    pub fn new(plan: &Plan, below: VecDeque<Band<T>>) -> Self {
        let (layout, has_rows) =
            (&plan.layout, plan.trend != Trend::Falls && plan.numbering.species() > 1);
        let row = |best| {
            let mut row =
                Band::new(layout.planes, if has_rows { plan.sweep.max as usize + 1 } else { 1 });
            for (plane, values) in row.planes_mut().enumerate() {
                let is_number = [layout.steps, layout.worst].contains(&Some(plane));
                values.fill(if plane == BEST {
                    best
                } else if is_number {
                    T::LARGEST
                } else {
                    T::default()
                });
            }
            row
        };
        Self { below, inside: row(T::wrap(Input::NEVER)), beyond: row(T::LARGEST) }
    }
}

/// A stretch of one layer, and its part of each plane.
pub struct Chunk<'a, T> {
    plan: &'a Plan<'a>,
    /// The lowest population in the band.
    floor: usize,
    population: usize,
    pub places: Range<usize>,
    pub planes: Vec<&'a mut [T]>,
}

/// Cuts a band into stretches, in order.
pub fn chunks<'a, T: Lane>(
    plan: &'a Plan,
    band: &'a mut Band<T>,
) -> impl Iterator<Item = Chunk<'a, T>> {
    let populations = band.populations.clone();
    let mut rest: Vec<&mut [T]> = band.planes_mut().collect();
    let floor = populations.start;
    let stretches = populations
        .flat_map(|population| plan.stretches(population).map(move |places| (population, places)));
    stretches.map(move |(population, places)| {
        let planes = rest.iter_mut().filter_map(|plane| plane.split_off_mut(..places.len()));
        Chunk { plan, floor, population, planes: planes.collect(), places }
    })
}

struct ChunkRow<'r, 'a, T> {
    chunk: &'r mut Chunk<'a, T>,
    sheet: &'r Sheet,
    row: &'r Row,
    word: usize,
    stable: &'r mut u64,
}

impl<'b, T: Lane> Canvas<T, &'b Band<T>> for ChunkRow<'_, '_, T> {
    #[inline(always)]
    fn band<'c>(&'c self, origin: &'c &'b Band<T>) -> &'c Band<T> {
        origin
    }

    #[inline(always)]
    fn open<S: Simd, const VECTORS: usize>(
        &self,
        simd: S,
        pass: Pass,
        _: usize,
    ) -> Tile<T, S, VECTORS> {
        Tile::new(simd, pass)
    }

    /// The last tile of a row runs on into the next row, which is written after it.
    #[inline(always)]
    fn close<S: Simd, const VECTORS: usize>(
        &mut self,
        mut tile: Tile<T, S, VECTORS>,
        positions: Range<usize>,
    ) {
        let Self { chunk, sheet, row, word, .. } = self;
        tile.store(&mut chunk.planes, row.start + positions.start - chunk.places.start);
        // In a wider tile every forest has a move.
        let mut stable = if VECTORS == 1 {
            tile.stable() & ((1 << (positions.end - positions.start)) - 1)
        } else {
            0
        };
        while stable != 0 {
            let first = stable.trailing_zeros();
            let (start, len) =
                (positions.start + first as usize, (stable >> first).trailing_ones());
            chunk.settle(sheet, row, start..start + len as usize, *word);
            *self.stable += u64::from(len);
            stable &= stable + (1 << first);
        }
    }
}

impl<T: Lane> Chunk<'_, T> {
    /// Writes what is known without the moves that stay inside the band.
    pub fn fill(&mut self, offers: &Offers<T>) -> Totals {
        let mut totals = Totals::default();
        for &pass in &self.plan.passes {
            totals = dispatch!(Vectors::widest(), simd => self.fill_pass(simd, pass, offers));
        }
        Totals { forests: self.places.len() as u64, ..totals }
    }

    #[inline(always)]
    fn fill_pass<S: Simd>(&mut self, simd: S, pass: Pass, offers: &Offers<T>) -> Totals {
        let Plan { numbering, shifts, sweep, .. } = self.plan;
        let (mut totals, mut kernel) = (Totals::default(), Kernel::new(pass));
        let mut walk = numbering.walk(self.population, self.places.clone());
        while let Some((sheet, rows)) = walk.next_sheet() {
            kernel.links.clear();
            for shift in shifts {
                let Some(link) = numbering.link(sheet, shift) else { continue };
                let after = self.population.wrapping_add_signed(shift.growth());
                kernel.links.push(if after < self.floor {
                    (numbering.aim(link, sheet, shift, 0), &offers.below[self.floor - 1 - after])
                } else {
                    (link, if after as u64 > sweep.max { &offers.beyond } else { &offers.inside })
                });
            }
            for row in rows {
                let canvas = &mut ChunkRow {
                    chunk: self,
                    sheet,
                    row: &row,
                    word: pass.word,
                    stable: &mut totals.stable,
                };
                totals.moves += kernel.run(simd, canvas, row.sum, row.positions.clone()) as u64;
            }
        }
        totals
    }

    /// A stable forest is its own outcome.
    #[inline(never)]
    fn settle(&mut self, sheet: &Sheet, row: &Row, positions: Range<usize>, word: usize) {
        let Plan { numbering, layout, .. } = self.plan;
        let first = row.start + positions.start - self.places.start;
        let mut fill = |plane: Option<usize>, lanes: Range<usize>, value: usize| {
            if let Some(plane) = plane {
                self.planes[plane][first..][lanes].fill(T::wrap(value as i64));
            }
        };
        let len = positions.len();
        fill(layout.worst, 0..len, self.population);
        fill(layout.steps, 0..len, 0);
        // Only at the ends of a row can a species be missing that the rest of it has.
        for lanes in [0..len, 0..1, len - 1..len] {
            let position = positions.start + lanes.start.midpoint(lanes.end - 1);
            let species = (word * SET_BITS..numbering.species()).take(SET_BITS);
            let alive = species.map(|species| numbering.count(sheet, row, position, species) > 0);
            let set = alive.enumerate().map(|(bit, alive)| usize::from(alive) << bit).sum();
            fill(
                Some(BEST),
                lanes.clone(),
                (self.population << layout.tucked) + set % (1 << layout.tucked),
            );
            fill(layout.winners.clone().nth(word), lanes.clone(), set);
            fill(layout.can_survive.clone().nth(word), lanes, set);
        }
    }
}
