//! Gathers the forests of a [`Wedge`] into blocks, apart by how many forests each stands for.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::band::{Planes, Stored};
use super::{Block, Layer};
use crate::expr::{BLOCK, Inputs};
use crate::lanes::{Lane, MAX_LANES, Vector, Vectors, dispatch, load};
use crate::space::{Cutter, Segments, Wedge, row_direction};

/// The last vector of a stretch may run on past the block.
const STRIDE: usize = BLOCK + MAX_LANES;

type Visit<'a> = dyn FnMut(&Block) + 'a;

pub struct Packer<'w> {
    narrow: Piles<'w, i16>,
    wide: Piles<'w, i32>,
}

struct Piles<'w, T> {
    cutter: Cutter<'w>,
    /// One for each number of images.
    piles: Vec<Pile<T>>,
}

/// Forests that wait for a block to fill.
struct Pile<T> {
    images: usize,
    counts: Segments,
    planes: Vec<T>,
}

impl<'w> Packer<'w> {
    pub fn new(wedge: &'w Wedge) -> Self {
        Self { narrow: Piles::new(wedge), wide: Piles::new(wedge) }
    }

    /// Takes the wedge's part of `places`, and calls `visit` on each block that this fills.
    pub fn add(&mut self, layer: &Layer, places: Range<usize>, visit: &mut Visit) {
        dispatch!(Vectors::widest(), simd => match &layer.planes {
            Planes::Narrow(planes) => self.narrow.add(simd, layer, planes, places, visit),
            Planes::Wide(planes) => self.wide.add(simd, layer, planes, places, visit),
        });
    }

    /// Calls `visit` on the forests that still wait.
    pub fn finish(&mut self, layer: &Layer, visit: &mut Visit) {
        self.narrow.piles.iter_mut().for_each(|pile| pile.send(layer, visit));
        self.wide.piles.iter_mut().for_each(|pile| pile.send(layer, visit));
    }
}

impl<'w, T: Stored> Piles<'w, T> {
    fn new(wedge: &'w Wedge) -> Self {
        let counts = || Segments::new(row_direction(wedge.species()));
        let pile = |images| Pile { images, counts: counts(), planes: Vec::new() };
        Self { cutter: Cutter::new(wedge), piles: (0..=wedge.symmetries.len()).map(pile).collect() }
    }

    #[inline(always)]
    fn add<S: Simd>(
        &mut self,
        simd: S,
        layer: &Layer,
        planes: &[&[T]],
        places: Range<usize>,
        visit: &mut Visit,
    ) {
        let mut walk = layer.numbering.walk(layer.population, places);
        while let Some((sheet, rows)) = walk.next_sheet() {
            if !self.cutter.enter(layer.numbering, sheet) {
                continue;
            }
            for row in rows {
                for (mut positions, images) in self.cutter.cut(&row) {
                    let pile = &mut self.piles[images];
                    pile.planes.resize(planes.len() * STRIDE, T::default());
                    while !positions.is_empty() {
                        let (first, filled) = (positions.start, pile.counts.len());
                        let len = positions.len().min(BLOCK - filled);
                        for (plane, out) in planes.iter().zip(pile.planes.chunks_exact_mut(STRIDE))
                        {
                            copy(
                                simd,
                                &plane[row.start + first - layer.first..],
                                len,
                                &mut out[filled..],
                            );
                        }
                        pile.counts.push(len, |species| {
                            layer.numbering.count(sheet, &row, first, species) as i64
                        });
                        positions.start += len;
                        if filled + len == BLOCK {
                            pile.send(layer, visit);
                        }
                    }
                }
            }
        }
    }
}

/// Copies at least `len` values. Most stretches are too short to be worth a call to `memcpy`.
#[inline(always)]
fn copy<T: Lane, S: Simd>(simd: S, values: &[T], len: usize, out: &mut [T]) {
    let (lanes, mut at) = (Vector::<T, S>::LEN, 0);
    if values.len() < len + lanes {
        return out[..len].copy_from_slice(&values[..len]);
    }
    while at < len {
        load(simd, &values[at..]).store_slice(&mut out[at..][..lanes]);
        at += lanes;
    }
}

impl<T: Stored> Pile<T> {
    #[inline(never)]
    fn send(&mut self, layer: &Layer, visit: &mut Visit) {
        if self.counts.len() > 0 {
            let planes = T::view(self.planes.chunks(STRIDE).collect());
            let layer = &Layer { first: 0, planes, ..*layer };
            visit(&Block { layer, start: 0, counts: &self.counts, images: self.images });
            self.counts.clear();
        }
    }
}
