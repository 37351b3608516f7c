//! The measures of a few vectors of neighbouring forests, and how a move adds to them.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::band::{BEST, Layout};
use crate::lanes::{Lane, Mask, Vector, load, prefetch, splat, store};

/// The `best` of a forest while no move from it has been seen: less than having no outcome.
pub const NO_MOVE: i64 = -2;

/// How far ahead in a long row its sources are asked for.
const AHEAD: usize = 1024;

/// The planes of one pass over a row. Sets of many species take several passes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pass {
    /// Which word of the sets it is about.
    word: usize,
    steps: Option<usize>,
    worst: Option<usize>,
    winners: Option<usize>,
    can_survive: Option<usize>,
}

/// Runs `$body` with `$pass` as a constant if it is one of a report's, so that no loop tests it.
macro_rules! with_constant {
    ($pass:ident => $body:expr) => {
        match $pass {
            Pass::WINNERS => {
                let $pass = Pass::WINNERS;
                $body
            }
            Pass::STEPS_AND_WINNERS => {
                let $pass = Pass::STEPS_AND_WINNERS;
                $body
            }
            $pass => $body,
        }
    };
}
pub(super) use with_constant;

impl Pass {
    pub const WINNERS: Self =
        Self { word: 0, steps: None, worst: None, winners: Some(1), can_survive: None };
    pub const STEPS_AND_WINNERS: Self = Self { steps: Some(1), winners: Some(2), ..Self::WINNERS };

    pub fn all(layout: &Layout) -> Vec<Self> {
        let pass = |word| Self {
            word,
            steps: layout.steps.filter(|_| word == 0),
            worst: layout.worst.filter(|_| word == 0),
            winners: layout.winners.clone().nth(word),
            can_survive: layout.can_survive.clone().nth(word),
        };
        (0..layout.winners.len().max(layout.can_survive.len()).max(layout.planes.min(1)))
            .map(pass)
            .collect()
    }
}

/// Where a tile's worth of forests lies in a band's values.
#[derive(Clone, Copy)]
pub struct Window<'a, T> {
    pub values: &'a [T],
    pub stride: usize,
    pub first: usize,
}

impl<T: Lane> Window<'_, T> {
    #[inline(always)]
    fn load<S: Simd, const VECTORS: usize>(self, simd: S, plane: usize) -> [Vector<T, S>; VECTORS] {
        let lanes = Vector::<T, S>::LEN;
        let first = self.first + plane * self.stride;
        let values = &self.values[first..first + VECTORS * lanes];
        let mut vectors = [splat::<T, S>(simd, 0); VECTORS];
        for (at, vector) in vectors.iter_mut().enumerate() {
            *vector = load(simd, &values[at * lanes..]);
            if VECTORS > 1 {
                prefetch(values, at * lanes + AHEAD);
            }
        }
        vectors
    }
}

pub struct Tile<T: Lane, S: Simd, const VECTORS: usize> {
    simd: S,
    pass: Pass,
    best: [Vector<T, S>; VECTORS],
    steps: [Vector<T, S>; VECTORS],
    worst: [Vector<T, S>; VECTORS],
    winners: [Vector<T, S>; VECTORS],
    can_survive: [Vector<T, S>; VECTORS],
}

/// Runs `$body` for each plane of a tile's pass. Closures would risk losing the instruction set.
macro_rules! each_plane {
    ($tile:ident, |$plane:ident, $vectors:ident| $body:expr) => {
        let ($plane, $vectors) = (BEST, &mut $tile.best);
        $body;
        each_plane!($tile, $plane, $vectors, $body, steps worst winners can_survive);
    };
    ($tile:ident, $plane:ident, $vectors:ident, $body:expr, $($measure:ident)*) => {$(
        if let (Some($plane), $vectors) = ($tile.pass.$measure, &mut $tile.$measure) {
            $body;
        }
    )*};
}

impl<T: Lane, S: Simd, const VECTORS: usize> Tile<T, S, VECTORS> {
    const LANES: usize = Vector::<T, S>::LEN;
    pub const WIDTH: usize = VECTORS * Self::LANES;

    /// Forests from which no move has been seen.
    #[inline(always)]
    pub fn new(simd: S, pass: Pass) -> Self {
        let empty = [splat::<T, S>(simd, 0); VECTORS];
        let largest = [splat::<T, S>(simd, T::LARGEST.into()); VECTORS];
        let best = [splat::<T, S>(simd, NO_MOVE); VECTORS];
        Self {
            simd,
            pass,
            best,
            steps: largest,
            worst: largest,
            winners: empty,
            can_survive: empty,
        }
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

    #[inline(always)]
    fn store_plane(vectors: &[Vector<T, S>; VECTORS], out: &mut [T]) {
        // Indices that are not constant would keep the whole tile out of registers.
        if let Some(out) = out.get_mut(..Self::WIDTH) {
            for at in 0..VECTORS {
                vectors[at].store_slice(&mut out[at * Self::LANES..][..Self::LANES]);
            }
        } else {
            for at in 0..VECTORS {
                store::<T, S>(vectors[at], out.get_mut(at * Self::LANES..).unwrap_or_default());
            }
        }
    }

    /// Writes over the tile at `first` in a band's values, and says whether that changed it.
    #[inline(always)]
    pub fn replace(&mut self, values: &mut [T], stride: usize, first: usize) -> bool {
        let (simd, mut changes) = (self.simd, splat::<T, S>(self.simd, 0));
        each_plane!(self, |plane, vectors| {
            let old: [_; VECTORS] = Window { values, stride, first }.load(simd, plane);
            for at in 0..VECTORS {
                changes |= old[at] ^ vectors[at];
            }
            Self::store_plane(vectors, &mut values[first + plane * stride..][..Self::WIDTH]);
        });
        changes.simd_ne(T::default()).any_true()
    }

    /// `offered` in some of the tile's lanes, and no move in the others.
    #[inline(always)]
    fn only_in(&self, lanes: Range<usize>, offered: &mut [Vector<T, S>; VECTORS]) {
        if VECTORS > 1 && lanes.len() == Self::WIDTH {
            return;
        }
        let bits = Self::first_lanes(lanes.end - lanes.start);
        let bits = if Self::WIDTH <= 64 {
            u128::from((bits as u64) << lanes.start)
        } else {
            bits << lanes.start
        };
        for (at, offered) in offered.iter_mut().enumerate() {
            let applies =
                Mask::<T, S>::from_bitmask(self.simd, (bits >> (at * Self::LANES)) as u64);
            *offered = applies.select(*offered, splat::<T, S>(self.simd, NO_MOVE));
        }
    }

    /// So many bits, and at least one.
    #[inline(always)]
    fn first_lanes(len: usize) -> u128 {
        if Self::WIDTH <= 64 {
            u128::from(u64::MAX >> (64 - len))
        } else {
            u128::MAX >> (128 - len)
        }
    }

    /// Takes in the forests `after`, which the forests in `lanes` reach by so many `moves`.
    #[inline(always)]
    pub fn absorb(&mut self, after: Window<T>, lanes: Range<usize>, moves: T) {
        let Self { simd, pass, best, .. } = *self;
        let mut offered = after.load(simd, BEST);
        self.only_in(lanes, &mut offered);
        macro_rules! merge {
            ($measure:ident, |$own:ident, $after:ident, $at:ident| $merged:expr) => {
                if let Some(plane) = pass.$measure {
                    let vectors: [_; VECTORS] = after.load(simd, plane);
                    for $at in 0..VECTORS {
                        let ($own, $after) = (self.$measure[$at], vectors[$at]);
                        self.$measure[$at] = $merged;
                    }
                }
            };
        }
        let no_move = T::wrap(NO_MOVE);
        // Each loaded vector is used twice. Else the compiler masks the load, which is far slower.
        merge!(steps, |own, after, at| {
            let after = after.saturating_add(moves);
            let kept = offered[at].simd_eq(best[at]).select(own.min(after), own);
            offered[at].simd_gt(best[at]).select(after, kept)
        });
        merge!(winners, |own, after, at| {
            let kept = offered[at].simd_eq(best[at]).select(own | after, own);
            offered[at].simd_gt(best[at]).select(after, kept)
        });
        merge!(worst, |own, after, at| offered[at].simd_gt(no_move).select(own.min(after), own));
        merge!(can_survive, |own, after, at| offered[at].simd_gt(no_move).select(own | after, own));
        for at in 0..VECTORS {
            self.best[at] = best[at].max(offered[at]);
        }
    }

    /// Takes in moves from `lanes` that offer a `best` which has no other measures to go with it.
    #[inline(always)]
    pub fn absorb_fate(&mut self, best: T, lanes: Range<usize>) {
        let mut offered = [splat::<T, S>(self.simd, best.into()); VECTORS];
        self.only_in(lanes, &mut offered);
        let (empty, largest) =
            (splat::<T, S>(self.simd, 0), splat::<T, S>(self.simd, T::LARGEST.into()));
        for (at, &offered) in offered.iter().enumerate() {
            let is_better = offered.simd_gt(self.best[at]);
            self.steps[at] = is_better.select(largest, self.steps[at]);
            self.winners[at] = is_better.select(empty, self.winners[at]);
            self.best[at] = self.best[at].max(offered);
        }
    }

    /// Which word of the sets this tile has.
    #[inline(always)]
    pub fn word(&self) -> usize {
        self.pass.word
    }

    /// A bit for each of the first `len` forests that has no move.
    #[inline(always)]
    pub fn stable(&self, len: usize) -> u128 {
        let mut bits = 0;
        for at in 0..VECTORS {
            let is_stable = self.best[at].simd_eq(T::wrap(NO_MOVE)).to_bitmask();
            bits |= u128::from(is_stable) << (at * Self::LANES);
        }
        bits & Self::first_lanes(len)
    }
}
