//! The measures of a few vectors of neighbouring forests, and how a move adds to them.

use fearless_simd::prelude::*;

use super::band::{BEST, Band, Layout};
use crate::lanes::{Lane, Mask, Vector, load, prefetch, splat, store};

/// The `best` of a forest while no move from it has been seen: less than having no outcome.
const NO_MOVE: i64 = i16::MIN as i64;

/// How far ahead the sources of a row are asked for.
const AHEAD: usize = 1024;

/// The planes of one pass over a row. Sets of many species take several passes.
#[derive(Clone, Copy)]
pub struct Pass {
    /// Which word of the sets it is about.
    pub word: usize,
    /// The bits of `best` that hold `winners`.
    pub tucked: i64,
    /// The planes of `steps`, `worst`, `winners` and `can_survive`.
    pub planes: [Option<usize>; 4],
}

impl Pass {
    pub fn all(layout: &Layout) -> Vec<Self> {
        let pass = |word| Self {
            word,
            tucked: (1 << layout.tucked) - 1,
            planes: [
                layout.steps.filter(|_| word == 0),
                layout.worst.filter(|_| word == 0),
                layout.winners.clone().nth(word),
                layout.can_survive.clone().nth(word),
            ],
        };
        let words = layout.winners.len().max(layout.can_survive.len());
        (0..words.max(layout.planes.min(1))).map(pass).collect()
    }
}

/// Where a tile's worth of forests lies in a band's values.
#[derive(Clone, Copy)]
pub struct Window<'a, T> {
    pub band: &'a Band<T>,
    pub first: usize,
}

impl<T: Lane> Window<'_, T> {
    #[inline(always)]
    fn load<S: Simd, const VECTORS: usize>(self, simd: S, plane: usize) -> [Vector<T, S>; VECTORS] {
        let (lanes, first) = (Vector::<T, S>::LEN, self.first + plane * self.band.stride);
        let values = &self.band.values[first..first + VECTORS * lanes];
        let mut vectors = [splat::<T, S>(simd, 0); VECTORS];
        for (at, vector) in vectors.iter_mut().enumerate() {
            *vector = load(simd, &values[at * lanes..]);
            prefetch(values, at * lanes + AHEAD);
        }
        vectors
    }
}

pub struct Tile<T: Lane, S: Simd, const VECTORS: usize> {
    simd: S,
    pass: Pass,
    best: [Vector<T, S>; VECTORS],
    /// In the order of the pass's planes.
    others: [[Vector<T, S>; VECTORS]; 4],
}

/// Runs `$body` for each plane of a tile. A closure might lose the instruction set, and an index
/// that is not constant would keep the whole tile out of registers.
macro_rules! each_plane {
    ($tile:ident, |$plane:ident, $vectors:ident| $body:expr) => {
        let ($plane, $vectors) = (BEST, &mut $tile.best);
        $body;
        each_plane!($tile, $plane, $vectors, $body, 0 1 2 3);
    };
    ($tile:ident, $plane:ident, $vectors:ident, $body:expr, $($at:literal)*) => {$(
        if let (Some($plane), $vectors) = ($tile.pass.planes[$at], &mut $tile.others[$at]) {
            $body;
        }
    )*};
}

impl<T: Lane, S: Simd, const VECTORS: usize> Tile<T, S, VECTORS> {
    const LANES: usize = Vector::<T, S>::LEN;

    /// Forests from which no move has been seen.
    #[inline(always)]
    pub fn new(simd: S, pass: Pass) -> Self {
        let empty = [splat::<T, S>(simd, 0); VECTORS];
        let largest = [splat::<T, S>(simd, T::LARGEST.into()); VECTORS];
        let best = [splat::<T, S>(simd, NO_MOVE); VECTORS];
        Self { simd, pass, best, others: [largest, largest, empty, empty] }
    }

    #[inline(always)]
    pub fn load(simd: S, pass: Pass, window: Window<T>) -> Self {
        let mut tile = Self::new(simd, pass);
        each_plane!(tile, |plane, vectors| *vectors = window.load(simd, plane));
        tile
    }

    /// Writes as much as fits from a place of `planes` on.
    #[inline(always)]
    pub fn store(&mut self, planes: &mut [&mut [T]], place: usize) {
        each_plane!(self, |plane, vectors| Self::store_plane(vectors, &mut planes[plane][place..]));
    }

    /// Only a lone vector can run past the end of a plane.
    #[inline(always)]
    fn store_plane(vectors: &[Vector<T, S>; VECTORS], out: &mut [T]) {
        let out = if VECTORS == 1 { out } else { &mut out[..VECTORS * Self::LANES] };
        for (at, &vector) in vectors.iter().enumerate() {
            store::<T, S>(vector, &mut out[at * Self::LANES..]);
        }
    }

    /// Writes over the tile at `first` in a band's values, and says whether that changed it.
    #[inline(always)]
    pub fn replace(&mut self, band: &mut Band<T>, first: usize) -> bool {
        let (simd, mut changes) = (self.simd, splat::<T, S>(self.simd, 0));
        each_plane!(self, |plane, vectors| {
            let values = &mut band.values[first + plane * band.stride..][..VECTORS * Self::LANES];
            for (at, &vector) in vectors.iter().enumerate() {
                changes |= vector ^ load(simd, &values[at * Self::LANES..]);
            }
            Self::store_plane(vectors, values);
        });
        changes.simd_ne(T::default()).any_true()
    }

    /// Takes in the forests `after`, which these reach by so many `moves`. `lanes` has a bit for
    /// each forest of a lone vector that does, unless all do.
    #[inline(always)]
    pub fn absorb(&mut self, after: Window<T>, lanes: Option<u64>, moves: T) {
        let Self { simd, pass, best, .. } = *self;
        let (no_move, tucked) = (splat::<T, S>(simd, NO_MOVE), splat::<T, S>(simd, pass.tucked));
        let applies = Mask::<T, S>::from_bitmask(simd, lanes.unwrap_or(u64::MAX));
        let mut offered: [_; VECTORS] = after.load(simd, BEST);
        if lanes.is_some() {
            offered[0] = applies.select(offered[0], no_move);
        }
        macro_rules! merge {
            ($plane:literal, |$own:ident, $after:ident, $at:ident| $merged:expr) => {
                if let Some(plane) = pass.planes[$plane] {
                    let vectors: [_; VECTORS] = after.load(simd, plane);
                    for $at in 0..VECTORS {
                        let ($own, $after) = (self.others[$plane][$at], vectors[$at]);
                        self.others[$plane][$at] = $merged;
                    }
                }
            };
        }
        // `$after` is used twice. Else the compiler would mask its load, which is far slower.
        macro_rules! by_best {
            ($at:ident, $own:expr, $after:expr, $tied:expr) => {{
                let (own, after) = (best[$at] | tucked, offered[$at] | tucked);
                after.simd_gt(own).select($after, after.simd_eq(own).select($tied, $own))
            }};
        }
        merge!(0, |own, after, at| {
            let steps = after.saturating_add(moves);
            by_best!(at, own, steps, own.min(steps))
        });
        merge!(1, |own, worst, at| applies.select(own.min(worst), own));
        merge!(2, |own, winners, at| by_best!(at, own, winners, own | winners));
        merge!(3, |own, can_survive, at| applies.select(own | can_survive, own));
        for at in 0..VECTORS {
            let is_tied = ((best[at] ^ offered[at]) & !tucked).simd_eq(T::default());
            self.best[at] = is_tied.select(best[at] | offered[at], best[at].max(offered[at]));
        }
    }

    /// A bit for each forest of the first vector that has no move.
    #[inline(always)]
    pub fn stable(&self) -> u64 {
        self.best[0].simd_eq(T::wrap(NO_MOVE)).to_bitmask()
    }
}
