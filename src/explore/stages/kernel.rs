//! The vector kernel: some columns of a row take in the moves of their links.
//!
//! Away from the ends of a row, each link is a shift that applies everywhere, and several vectors
//! are worked on together with no masks. Elsewhere it takes one vector at a time. A table's moves
//! are a compress and an expand under two masks, since a rule keeps the order of forests.
//!
//! The loops are written out, because a closure that is not inlined loses the instruction set.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::lanes::{Lane, Lanes, Many, Mask, VECTOR_BYTES, prefetch};
use crate::measures::Recurrence;
use crate::space::{Link, Piece};

/// Room before and after the forests of a plane, so that a vector can be loaded across either end.
pub const MARGIN: usize = VECTOR_BYTES;

/// How many vectors are worked on together.
const TILE: usize = 4;

/// How far ahead of a vector its plane is asked for, in bytes. A rule keeps the order of forests, so
/// its moves read each plane in order; but there are more such streams than a processor follows.
const AHEAD: usize = 256;

/// The value of a recurrence at each forest of a vector.
pub type Value<T, S, const PLANES: usize> = [Many<T, S>; PLANES];

/// Where the kernel reads, and what becomes of its results.
pub trait Target<T: Lane, const PLANES: usize> {
    /// The planes of the band that a link leads into, with their margins.
    fn source(&self, link: &Link) -> [&[T]; PLANES];

    /// What the forests from `place` on begin with.
    fn begin<S: Simd>(&self, simd: S, place: usize) -> Value<T, S, PLANES>;

    /// Takes the results for `len` forests from `place` on. They come in ascending order, and
    /// only a lone vector can have lanes to spare.
    fn end<S: Simd, const VECTORS: usize>(
        &mut self,
        values: [Value<T, S, PLANES>; VECTORS],
        place: usize,
        len: usize,
    );
}

/// Some columns of a row, and the moves that they are to take in.
pub struct Task<'a> {
    /// The place of column 0.
    pub start: usize,
    /// The first is a multiple of a vector's lanes.
    pub columns: Range<usize>,
    pub links: &'a [Link<'a>],
    /// How many moves each link stands for.
    pub moves: usize,
}

/// Does a task, and gives the number of moves that it took in.
#[inline(always)]
pub fn run<const PLANES: usize, R: Recurrence<PLANES>, T: Lane, S: Simd>(
    simd: S,
    target: &mut impl Target<T, PLANES>,
    task: &Task,
) -> usize {
    let lanes = Many::<T, S>::LEN;
    let mut inner = task.columns.clone();
    for link in task.links {
        inner.start = inner.start.max(link.columns.start);
        inner.end = if link.table.is_some() { 0 } else { inner.end.min(link.columns.end) };
    }
    let mut taken = 0;
    let mut column = task.columns.start;
    while column < task.columns.end {
        if inner.start <= column && column + TILE * lanes <= inner.end {
            taken += run_tile::<PLANES, R, T, S>(simd, target, task, column);
            column += TILE * lanes;
        } else {
            taken += run_vector::<PLANES, R, T, S>(simd, target, task, column);
            column += lanes;
        }
    }
    taken
}

/// The stored planes of a recurrence, from an index of each on.
#[inline(always)]
pub fn load<const PLANES: usize, R: Recurrence<PLANES>, T: Lane, S: Simd>(
    simd: S,
    planes: [&[T]; PLANES],
    index: usize,
) -> Value<T, S, PLANES> {
    let mut value = [Many::zero(simd); PLANES];
    for plane in 0..PLANES {
        if R::STORED[plane] {
            prefetch_ahead(planes[plane], index);
            value[plane] = Many::load(simd, &planes[plane][index..]);
        }
    }
    value
}

/// Asks for the part of a plane that is wanted some time after the vector at `index`.
#[inline(always)]
pub fn prefetch_ahead<T>(plane: &[T], index: usize) {
    prefetch(plane, index + AHEAD / size_of::<T>());
}

#[inline(always)]
fn run_tile<const PLANES: usize, R: Recurrence<PLANES>, T: Lane, S: Simd>(
    simd: S,
    target: &mut impl Target<T, PLANES>,
    task: &Task,
    column: usize,
) -> usize {
    let lanes = Many::<T, S>::LEN;
    let place = task.start + column;
    let moves = Many::zero(simd).splat(task.moves as i64);
    let mut tile = [[moves; PLANES]; TILE];
    for (vector, value) in tile.iter_mut().enumerate() {
        *value = target.begin(simd, place + vector * lanes);
    }
    let mut taken = 0;
    let mut is_done = false;
    while !is_done {
        for link in task.links {
            let index = MARGIN.wrapping_add(link.base).wrapping_add(column);
            let mut windows = target.source(link);
            for (plane, window) in windows.iter_mut().enumerate() {
                if R::STORED[plane] {
                    *window = &window[index..][..TILE * lanes];
                }
            }
            for (vector, value) in tile.iter_mut().enumerate() {
                let after = load::<PLANES, R, T, S>(simd, windows, vector * lanes);
                *value = R::take_in(*value, after, moves);
            }
            taken += TILE * lanes;
        }
        is_done = true;
        for value in &mut tile {
            if let Some(again) = R::again(*value) {
                *value = again;
                is_done = false;
            }
        }
    }
    for value in &mut tile {
        *value = R::finish(*value);
    }
    target.end(tile, place, TILE * lanes);
    taken
}

#[inline(always)]
fn run_vector<const PLANES: usize, R: Recurrence<PLANES>, T: Lane, S: Simd>(
    simd: S,
    target: &mut impl Target<T, PLANES>,
    task: &Task,
    column: usize,
) -> usize {
    let lanes = Many::<T, S>::LEN;
    let end = task.columns.end.min(column + lanes);
    let moves = Many::zero(simd).splat(task.moves as i64);
    let mut value = target.begin(simd, task.start + column);
    let mut taken = 0;
    loop {
        for link in task.links {
            let from = link.columns.start.max(column);
            let to = link.columns.end.min(end);
            if from >= to {
                continue;
            }
            let source = target.source(link);
            let base = MARGIN.wrapping_add(link.base);
            let Some(table) = link.table else {
                let after = load::<PLANES, R, T, S>(simd, source, base.wrapping_add(column));
                let bits = low_bits(to - from) << (from - column);
                value = take_in_where::<PLANES, R, T, S>(bits, value, after, moves);
                taken += to - from;
                continue;
            };
            for piece in table.pieces(lanes, column) {
                let window = load::<PLANES, R, T, S>(simd, source, base + piece.first as usize);
                let after = arrange(window, piece);
                value = take_in_where::<PLANES, R, T, S>(piece.lanes, value, after, moves);
                taken += piece.lanes.count_ones() as usize;
            }
        }
        let Some(again) = R::again(value) else { break };
        value = again;
    }
    target.end([R::finish(value)], task.start + column, end - column);
    taken
}

/// A word with so many low bits set, from 1 to 64.
#[inline(always)]
pub fn low_bits(count: usize) -> u64 {
    u64::MAX >> (64 - count)
}

/// Puts each target of a piece in the lane whose move leads to it.
#[inline(always)]
fn arrange<const PLANES: usize, T: Lane, S: Simd>(
    mut window: Value<T, S, PLANES>,
    piece: &Piece,
) -> Value<T, S, PLANES> {
    let simd = window[0].simd;
    let targets = Mask::<T, S>::from_bitmask(simd, piece.targets);
    let lanes = Mask::<T, S>::from_bitmask(simd, piece.lanes);
    for plane in &mut window {
        plane.vector = plane.vector.compress(targets).expand(lanes);
    }
    window
}

/// Takes in a move in the lanes whose bits are set.
#[inline(always)]
fn take_in_where<const PLANES: usize, R: Recurrence<PLANES>, T: Lane, S: Simd>(
    bits: u64,
    own: Value<T, S, PLANES>,
    after: Value<T, S, PLANES>,
    moves: Many<T, S>,
) -> Value<T, S, PLANES> {
    select(bits, R::take_in(own, after, moves), own)
}

/// `then` in the lanes whose bits are set, and `otherwise` in the rest.
#[inline(always)]
pub fn select<const PLANES: usize, T: Lane, S: Simd>(
    bits: u64,
    then: Value<T, S, PLANES>,
    mut otherwise: Value<T, S, PLANES>,
) -> Value<T, S, PLANES> {
    let mask = Mask::<T, S>::from_bitmask(then[0].simd, bits);
    for (otherwise, then) in otherwise.iter_mut().zip(&then) {
        *otherwise = Many::select(mask, *then, *otherwise);
    }
    otherwise
}
