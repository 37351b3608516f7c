//! Gathers the forests of a [`Wedge`] into blocks, apart by how many forests each stands for.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::band::{Planes, Stored};
use super::{Block, Layer};
use crate::expr::{BLOCK, Inputs};
use crate::lanes::{LEVEL, MAX_LANES, Vector, load};
use crate::space::{Segments, Wedge};

/// The last vector of a stretch may run on past the block.
const STRIDE: usize = BLOCK + MAX_LANES;

pub struct Packer<'w> {
    wedge: &'w Wedge,
    /// By their number of images, the forests that wait for a block to fill.
    counts: Vec<Segments>,
    narrow: Vec<Vec<i16>>,
    wide: Vec<Vec<i32>>,
}

impl<'w> Packer<'w> {
    pub fn new(wedge: &'w Wedge) -> Self {
        let (sizes, species) = (wedge.symmetries.len() + 1, wedge.symmetries[0].0.len());
        let counts = (0..sizes).map(|_| Segments::new(crate::space::row_direction(species)));
        Self {
            wedge,
            counts: counts.collect(),
            narrow: vec![Vec::new(); sizes],
            wide: vec![Vec::new(); sizes],
        }
    }

    /// Takes the wedge's part of `places`, and calls `visit` on each block that this fills.
    pub fn add(&mut self, layer: &Layer, places: Range<usize>, visit: &mut dyn FnMut(&Block)) {
        let Self { wedge, counts, narrow, wide } = self;
        dispatch!(*LEVEL, simd => match &layer.planes {
            Planes::Narrow(planes) => pack(simd, wedge, (layer, planes, places), (counts, narrow), visit),
            Planes::Wide(planes) => pack(simd, wedge, (layer, planes, places), (counts, wide), visit),
        });
    }

    /// Calls `visit` on the forests that still wait.
    pub fn finish(&mut self, layer: &Layer, visit: &mut dyn FnMut(&Block)) {
        for (images, counts) in
            self.counts.iter_mut().enumerate().filter(|(_, counts)| counts.len() > 0)
        {
            if layer.is_wide() {
                send(layer, counts, &self.wide[images], images, visit);
            } else {
                send(layer, counts, &self.narrow[images], images, visit);
            }
        }
    }
}

#[inline(always)]
fn pack<T: Stored, S: Simd>(
    simd: S,
    wedge: &Wedge,
    (layer, planes, places): (&Layer, &[&[T]], Range<usize>),
    (counts, packed): (&mut [Segments], &mut [Vec<T>]),
    visit: &mut dyn FnMut(&Block),
) {
    let (numbering, lanes) = (layer.numbering, Vector::<T, S>::LEN);
    let (mut walk, mut scratch) =
        (numbering.walk(layer.population, places), vec![0; numbering.species()]);
    let mut leads = Vec::new();
    while let Some((sheet, rows)) = walk.next_sheet() {
        if !wedge.cross(numbering, sheet, &mut leads) {
            continue;
        }
        for row in rows {
            wedge.stretches(
                (numbering, sheet, &row),
                (&leads, &mut scratch),
                #[inline(always)]
                |mut positions, images| {
                    let (counts, packed) = (&mut counts[images], &mut packed[images]);
                    packed.resize(planes.len() * STRIDE, T::default());
                    while !positions.is_empty() {
                        let len = positions.len().min(BLOCK - counts.len());
                        for (plane, out) in planes.iter().zip(packed.chunks_exact_mut(STRIDE)) {
                            let (values, out) = (
                                &plane[row.start + positions.start - layer.first..],
                                &mut out[counts.len()..],
                            );
                            if values.len() < len + lanes {
                                out[..len].copy_from_slice(&values[..len]);
                                continue;
                            }
                            let mut at = 0;
                            while at < len {
                                load(simd, &values[at..]).store_slice(&mut out[at..][..lanes]);
                                at += lanes;
                            }
                        }
                        counts.push(len, |species| {
                            numbering.count(sheet, &row, positions.start, species) as i64
                        });
                        positions.start += len;
                        if counts.len() == BLOCK {
                            send(layer, counts, packed, images, visit);
                        }
                    }
                },
            );
        }
    }
}

#[inline(never)]
fn send<T: Stored>(
    layer: &Layer,
    counts: &mut Segments,
    packed: &[T],
    images: usize,
    visit: &mut dyn FnMut(&Block),
) {
    let layer = Layer { first: 0, planes: T::view(packed.chunks(STRIDE).collect()), ..*layer };
    visit(&Block { layer: &layer, start: 0, counts, images });
    counts.clear();
}
