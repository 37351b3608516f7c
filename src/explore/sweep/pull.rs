//! The vector kernel: each row of a band takes its measures from the rows that its moves lead to.

use std::collections::VecDeque;
use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::band::{BEST, Band, Layout, MARGIN, SET_BITS, TILE};
use super::{Plan, Totals};
use crate::lanes::{LEVEL, Lane, Vector, load, ramp, splat, store};
use crate::space::{Link, Row, gaps};

/// How many forests a thread takes at a time.
const CHUNK: usize = 1 << 15;

/// Fills `band` with what is known without the moves that stay inside it.
pub fn fill<T: Lane>(plan: &Plan, band: &mut Band<T>, below: &VecDeque<Band<T>>) -> Totals {
    let (populations, stride) = (band.populations.clone(), band.stride);
    let mut rest: Vec<&mut [T]> = band.planes_mut().collect();
    let mut chunks = Vec::new();
    for population in populations.clone() {
        let size = plan.numbering.layer_size(population);
        for start in (0..size).step_by(CHUNK) {
            let places = start..size.min(start + CHUNK);
            let planes = rest.iter_mut().filter_map(|plane| plane.split_off_mut(..places.len()));
            let planes = planes.collect();
            chunks.push(Chunk {
                plan,
                floor: populations.start,
                stride,
                population,
                places,
                planes,
            });
        }
    }
    let fill = |mut chunk: Chunk<T>| dispatch!(*LEVEL, simd => chunk.fill(simd, below));
    chunks.into_par_iter().map(fill).reduce(Totals::default, |a, b| a + b)
}

/// A stretch of one layer, and its part of each plane.
struct Chunk<'a, T> {
    plan: &'a Plan<'a>,
    /// The lowest population in the band.
    floor: usize,
    stride: usize,
    population: usize,
    places: Range<usize>,
    planes: Vec<&'a mut [T]>,
}

/// Where one rule's moves from a row lead.
struct Source<'a, T> {
    /// The band below, in which `origin` is the place for position 0.
    values: &'a [T],
    origin: usize,
    positions: Range<usize>,
}

/// The planes of one pass over a row. Sets of many species take several passes.
#[derive(Clone, Copy)]
struct Pass {
    steps: Option<usize>,
    worst: Option<usize>,
    winners: Option<usize>,
    can_survive: Option<usize>,
}

fn passes(layout: &Layout) -> Vec<Pass> {
    let pass = |word| Pass {
        steps: layout.steps.filter(|_| word == 0),
        worst: layout.worst.filter(|_| word == 0),
        winners: layout.winners.clone().nth(word),
        can_survive: layout.can_survive.clone().nth(word),
    };
    (0..layout.winners.len().max(layout.can_survive.len()).max(1)).map(pass).collect()
}

impl<T: Lane> Chunk<'_, T> {
    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, below: &VecDeque<Band<T>>) -> Totals {
        let Plan { numbering, shifts, layout, sweep } = self.plan;
        let passes = passes(layout);
        let mut totals = Totals { forests: self.places.len() as u64, ..Totals::default() };
        let (mut sources, mut movable, mut escaping) = (Vec::new(), Vec::new(), Vec::new());
        let mut walk = numbering.walk(self.population, self.places.clone());
        while let Some((row, positions)) = walk.next_row() {
            sources.clear();
            movable.clear();
            for shift in shifts {
                let Some(applies) = numbering.applies(row, shift) else { continue };
                let own = applies.start.max(positions.start)..applies.end.min(positions.end);
                if own.is_empty() {
                    continue;
                }
                totals.moves += own.len() as u64;
                movable.push(own.clone());
                let after = self.population.wrapping_add_signed(shift.growth());
                if after < self.floor {
                    let Link { positions, offset } = numbering.link(row, shift, own);
                    let values = &below[self.floor - 1 - after].values;
                    sources.push(Source {
                        values,
                        origin: MARGIN.wrapping_add_signed(offset),
                        positions,
                    });
                } else if after as u64 > sweep.max {
                    escaping.push(own);
                }
            }
            for &pass in &passes {
                let (lanes, mut position) = (Vector::<T, S>::LEN, positions.start);
                while position + (TILE - 1) * lanes < positions.end {
                    self.merge::<S, TILE>(simd, pass, row, position, &sources);
                    position += TILE * lanes;
                }
                for position in (position..positions.end).step_by(lanes) {
                    self.merge::<S, 1>(simd, pass, row, position, &sources);
                }
            }
            gaps(positions, &movable, |stable| {
                totals.stable += stable.len() as u64;
                self.settle(row, stable);
            });
            for positions in escaping.drain(..) {
                let places = self.place(row, positions.start)..self.place(row, positions.end);
                self.planes[BEST][places].fill(T::LARGEST);
            }
        }
        totals
    }

    #[inline(always)]
    fn place(&self, row: &Row, position: usize) -> usize {
        row.start + position - self.places.start
    }

    /// Works out so many vectors from `position` on. The last vector of a row runs on into the
    /// next row, which is written after it.
    #[inline(always)]
    fn merge<S: Simd, const VECTORS: usize>(
        &mut self,
        simd: S,
        pass: Pass,
        row: &Row,
        position: usize,
        sources: &[Source<T>],
    ) {
        let (lanes, width) = (Vector::<T, S>::LEN, VECTORS * Vector::<T, S>::LEN);
        // A move that does not apply offers less than no outcome.
        let (no_move, no_outcome) = (splat::<T, S>(simd, -2), splat::<T, S>(simd, -1));
        let (empty, largest) = (splat::<T, S>(simd, 0), splat::<T, S>(simd, T::LARGEST.into()));
        let (mut best, mut steps, mut worst) =
            ([no_outcome; VECTORS], [largest; VECTORS], [largest; VECTORS]);
        let (mut winners, mut can_survive) = ([empty; VECTORS], [empty; VECTORS]);
        for source in sources {
            let Range { start, end } = source.positions;
            if position >= end || position + width <= start {
                continue;
            }
            macro_rules! each_vector {
                ($plane:expr, |$at:ident, $after:ident| $body:expr) => {
                    if let Some(plane) = $plane {
                        let values = &source.values
                            [source.origin.wrapping_add(position) + plane * self.stride..][..width];
                        for $at in 0..VECTORS {
                            let $after = load(simd, &values[$at * lanes..]);
                            $body;
                        }
                    }
                };
            }
            let mut offered = [no_move; VECTORS];
            each_vector!(Some(BEST), |at, after| offered[at] = after);
            if VECTORS == 1 || position < start || position + width > end {
                for (at, offered) in offered.iter_mut().enumerate() {
                    let here = ramp::<T, S>(simd) + T::wrap((position + at * lanes) as i64);
                    let applies =
                        here.simd_ge(T::wrap(start as i64)) & here.simd_lt(T::wrap(end as i64));
                    *offered = applies.select(*offered, no_move);
                }
            }
            each_vector!(pass.steps, |at, after| {
                let kept = offered[at].simd_gt(best[at]).select(largest, steps[at]);
                steps[at] = offered[at].simd_ge(best[at]).select(kept.min(after), kept)
            });
            each_vector!(pass.winners, |at, after| {
                let kept = offered[at].simd_gt(best[at]).select(empty, winners[at]);
                winners[at] = offered[at].simd_ge(best[at]).select(kept | after, kept)
            });
            each_vector!(pass.worst, |at, after| {
                worst[at] = offered[at].simd_gt(no_move).select(worst[at].min(after), worst[at])
            });
            each_vector!(pass.can_survive, |at, after| {
                can_survive[at] |= offered[at].simd_gt(no_move).select(after, empty)
            });
            for at in 0..VECTORS {
                best[at] = best[at].max(offered[at]);
            }
        }
        let place = self.place(row, position);
        macro_rules! keep {
            ($plane:expr, |$at:ident| $vector:expr) => {
                if let Some(plane) = $plane {
                    let out = &mut self.planes[plane][place..];
                    for $at in 0..VECTORS {
                        store::<T, S>($vector, &mut out[$at * lanes..]);
                    }
                }
            };
        }
        keep!(Some(BEST), |at| best[at]);
        keep!(pass.steps, |at| steps[at].saturating_add(T::wrap(1)));
        keep!(pass.worst, |at| worst[at]);
        keep!(pass.winners, |at| winners[at]);
        keep!(pass.can_survive, |at| can_survive[at]);
    }

    /// A stable forest is its own outcome. Its sets are empty so far.
    #[inline(never)]
    fn settle(&mut self, row: &Row, positions: Range<usize>) {
        let Plan { numbering, layout, .. } = self.plan;
        let places = self.place(row, positions.start)..self.place(row, positions.end);
        let numbers =
            [(Some(BEST), self.population), (layout.worst, self.population), (layout.steps, 0)];
        for (plane, value) in numbers {
            if let Some(plane) = plane {
                self.planes[plane][places.clone()].fill(T::wrap(value as i64));
            }
        }
        for set in [&layout.winners, &layout.can_survive].into_iter().filter(|set| !set.is_empty())
        {
            for species in 0..numbering.species() {
                let words = &mut self.planes[set.start + species / SET_BITS][places.clone()];
                for (word, position) in words.iter_mut().zip(positions.clone()) {
                    let alive = numbering.count(row, position, species) > 0;
                    *word |= T::from(alive) << (species % SET_BITS);
                }
            }
        }
    }
}
