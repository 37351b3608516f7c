//! The vector kernel: each row of a band takes its measures from the rows that its moves lead to.

use std::collections::VecDeque;
use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::band::{BEST, Band, MARGIN, SET_BITS, TILE};
use super::tile::{Pass, Tile, Window, with_constant};
use super::{Plan, Totals};
use crate::expr::Input;
use crate::lanes::{LEVEL, Lane, Vector};
use crate::space::{Link, Row, Sheet};

/// A stretch of one layer, and its part of each plane.
pub struct Chunk<'a, T> {
    plan: &'a Plan<'a>,
    /// The lowest population in the band.
    floor: usize,
    stride: usize,
    population: usize,
    pub places: Range<usize>,
    pub planes: Vec<&'a mut [T]>,
}

/// The moves from one sheet.
#[derive(Default)]
struct Moves<'a, T> {
    /// Those into a band below, with its values.
    down: Vec<(Link, &'a [T])>,
    /// The others, with the `best` that they offer for now.
    elsewhere: Vec<(Link, T)>,
}

/// Cuts a band into stretches, in order.
pub fn chunks<'a, T: Lane>(
    plan: &'a Plan,
    band: &'a mut Band<T>,
) -> impl Iterator<Item = Chunk<'a, T>> {
    let (populations, stride) = (band.populations.clone(), band.stride);
    let mut rest: Vec<&mut [T]> = band.planes_mut().collect();
    let floor = populations.start;
    let stretches = populations
        .flat_map(|population| plan.stretches(population).map(move |places| (population, places)));
    stretches.map(move |(population, places)| {
        let planes = rest.iter_mut().filter_map(|plane| plane.split_off_mut(..places.len()));
        Chunk { plan, floor, stride, population, planes: planes.collect(), places }
    })
}

impl<T: Lane> Chunk<'_, T> {
    /// Writes what is known without the moves that stay inside the band.
    pub fn fill(&mut self, below: &VecDeque<Band<T>>) -> Totals {
        let mut totals = Totals::default();
        for &pass in &self.plan.passes {
            totals = dispatch!(*LEVEL, simd => with_constant!(pass => self.fill_pass(simd, pass, below)));
        }
        Totals { forests: self.places.len() as u64, ..totals }
    }

    #[inline(always)]
    fn fill_pass<S: Simd>(&mut self, simd: S, pass: Pass, below: &VecDeque<Band<T>>) -> Totals {
        let (mut totals, mut moves) = (Totals::default(), Moves::default());
        let mut walk = self.plan.numbering.walk(self.population, self.places.clone());
        while let Some((sheet, rows)) = walk.next_sheet() {
            self.find_moves(sheet, below, &mut moves);
            for row in rows {
                let (lanes, mut position) = (Vector::<T, S>::LEN, row.positions.start);
                while position + 2 * lanes < row.positions.end {
                    let tile = Tile::<T, S, TILE>::new(simd, pass);
                    self.work_out(tile, (sheet, &row, position), &moves, &mut totals);
                    position += TILE * lanes;
                }
                while position < row.positions.end {
                    let tile = Tile::<T, S, 1>::new(simd, pass);
                    self.work_out(tile, (sheet, &row, position), &moves, &mut totals);
                    position += lanes;
                }
            }
        }
        totals
    }

    #[inline(always)]
    fn find_moves<'b>(
        &self,
        sheet: &Sheet,
        below: &'b VecDeque<Band<T>>,
        moves: &mut Moves<'b, T>,
    ) {
        let Plan { numbering, shifts, sweep, .. } = self.plan;
        moves.down.clear();
        moves.elsewhere.clear();
        for shift in shifts {
            let Some(link) = numbering.link(sheet, shift) else { continue };
            let after = self.population.wrapping_add_signed(shift.growth());
            if after < self.floor {
                let values = &below[self.floor - 1 - after].values;
                moves.down.push((numbering.aim(link, sheet, shift, MARGIN), values));
            } else {
                let escapes = after as u64 > sweep.max;
                moves
                    .elsewhere
                    .push((link, if escapes { T::LARGEST } else { T::wrap(Input::NEVER) }));
            }
        }
    }

    /// The last tile of a row runs on into the next row, which is written after it.
    #[inline(always)]
    fn work_out<S: Simd, const VECTORS: usize>(
        &mut self,
        mut tile: Tile<T, S, VECTORS>,
        (sheet, row, position): (&Sheet, &Row, usize),
        moves: &Moves<T>,
        totals: &mut Totals,
    ) {
        let end = row.positions.end.min(position + Tile::<T, S, VECTORS>::WIDTH);
        for &(ref link, values) in &moves.down {
            let own = link.applies(row.sum, position..end);
            if !own.is_empty() {
                totals.moves += own.len() as u64;
                let after =
                    Window { values, stride: self.stride, first: link.target(row.sum, position) };
                tile.absorb(after, own.start - position..own.end - position, T::wrap(1));
            }
        }
        for (link, best) in &moves.elsewhere {
            let own = link.applies(row.sum, position..end);
            if !own.is_empty() {
                totals.moves += own.len() as u64;
                tile.absorb_fate(*best, own.start - position..own.end - position);
            }
        }
        let mut stable = tile.stable(end - position);
        tile.store(&mut self.planes, row.start + position - self.places.start);
        while stable != 0 {
            let first = stable.trailing_zeros();
            let len = (stable >> first).trailing_ones();
            let start = position + first as usize;
            self.settle(sheet, row, start..start + len as usize, tile.word());
            totals.stable += u64::from(len);
            stable &= stable.wrapping_add(1 << first);
        }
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
        fill(Some(BEST), 0..len, self.population);
        fill(layout.worst, 0..len, self.population);
        fill(layout.steps, 0..len, 0);
        // Only at the ends of a row can a species be missing that the rest of it has.
        for lanes in [0..len, 0..1, len - 1..len] {
            let position = positions.start + lanes.start.midpoint(lanes.end - 1);
            let species = (word * SET_BITS..numbering.species()).take(SET_BITS);
            let alive = species.map(|species| numbering.count(sheet, row, position, species) > 0);
            let set = alive.enumerate().map(|(bit, alive)| usize::from(alive) << bit).sum();
            fill(layout.winners.clone().nth(word), lanes.clone(), set);
            fill(layout.can_survive.clone().nth(word), lanes, set);
        }
    }
}
