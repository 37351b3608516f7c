//! Compares each forest's label with that of the forest that each of its moves leads to.
//!
//! The comparison is a recurrence, so it runs in the same kernel and on the same links as the
//! measures do. If those read a wrong forest, so does this.

use fearless_simd::prelude::*;

use super::kernel::{self, Target, Task, Value};
use crate::lanes::{
    Buffer, Column, Lanes, Many, Typed, VECTOR_BYTES, Vectors, dispatch, with_lanes,
};
use crate::measures::{Cycles, Recurrence};
use crate::space::{Link, Moves};

/// What came of comparing the labels along some moves.
#[derive(Default)]
pub struct Comparison {
    /// The moves that were compared.
    pub moves: u64,
    /// Those that change the label.
    pub changes: u64,
    /// The forests that they are from: places, each with a bit for the forests from there on.
    origins: Vec<(usize, u64)>,
}

impl Comparison {
    /// The places of the forests that have a move that changes a label. Some may come twice.
    pub fn origins(&self) -> impl Iterator<Item = usize> {
        self.origins.iter().flat_map(|&(first, bits)| {
            (0..VECTOR_BYTES)
                .filter(move |lane| (bits >> lane) & 1 == 1)
                .map(move |lane| first + lane)
        })
    }

    /// Takes in the comparison of another label along the same moves. A move may change both, so
    /// their changes are not added up.
    pub fn beside(mut self, mut other: Self) -> Self {
        self.origins.append(&mut other.origins);
        Self {
            moves: self.moves.min(other.moves),
            changes: self.changes.max(other.changes),
            ..self
        }
    }
}

/// Compares along all of `moves` that stay within the bound. A place plus `offset` indexes `own`,
/// and `plane` is the label's place among the planes of each source.
pub fn compare(
    vectors: Vectors,
    moves: &Moves,
    (own, offset): (Column, usize),
    (sources, plane): (&[&[Buffer]], usize),
) -> Comparison {
    fn in_lanes<T: Typed>(vectors: Vectors, moves: &Moves, mut labels: Labels<T>) -> Comparison {
        dispatch!(vectors, simd => {
            for (at, span) in moves.rows.spans.iter().enumerate() {
                let links = moves.within_bound(at);
                let task = Task { start: span.start, columns: span.columns.clone(), links, moves: 1 };
                labels.comparison.moves += kernel::run::<2, Changes, T, _>(simd, &mut labels, &task) as u64;
            }
        });
        labels.comparison
    }
    with_lanes!(Column, own, own => {
        let planes = sources.iter().map(|band| band.get(plane).map(Buffer::column));
        let sources = planes.map(|plane| plane.map(Typed::of).unwrap_or_default()).collect();
        in_lanes(vectors, moves, Labels { own, offset, sources, comparison: Comparison::default() })
    })
}

/// A value is the forest's own label, and how many of its moves lead to another.
struct Changes;

impl Recurrence<2> for Changes {
    const CYCLES: Cycles = Cycles::Never;
    const STORED: [bool; 2] = [true, false];

    fn seed(_: i64, _: i64) -> [i64; 2] {
        [0, 0]
    }

    #[inline(always)]
    fn start<V: Lanes>(zero: V) -> [V; 2] {
        [zero, zero]
    }

    #[inline(always)]
    fn take_in<V: Lanes>([label, changes]: [V; 2], [after, _]: [V; 2], moves: V) -> [V; 2] {
        [label, V::select(label.equals(after), changes, changes.wrapping_add(moves))]
    }
}

struct Labels<'a, T> {
    own: &'a [T],
    offset: usize,
    sources: Vec<&'a [T]>,
    comparison: Comparison,
}

impl<T: Typed> Target<T, 2> for Labels<'_, T> {
    #[inline(always)]
    fn source(&self, link: &Link) -> [&[T]; 2] {
        [self.sources[link.source as usize], &[]]
    }

    #[inline(always)]
    fn begin<S: Simd>(&self, simd: S, place: usize) -> Value<T, S, 2> {
        #[cold]
        #[inline(never)]
        fn padded<T: Typed>(values: &[T]) -> [T; VECTOR_BYTES] {
            std::array::from_fn(|lane| values.get(lane).copied().unwrap_or_default())
        }
        // A thread's own stretch of a plane has no margin.
        let own = &self.own[place.wrapping_add(self.offset)..];
        let labels = if own.len() >= Many::<T, S>::LEN {
            Many::load(simd, own)
        } else {
            Many::load(simd, &padded(own))
        };
        [labels, Many::zero(simd)]
    }

    #[inline(always)]
    fn end<S: Simd, const VECTORS: usize>(
        &mut self,
        values: [Value<T, S, 2>; VECTORS],
        place: usize,
        _: usize,
    ) {
        #[cold]
        #[inline(never)]
        fn note<T: Typed>(comparison: &mut Comparison, place: usize, bits: u64, changes: &[T]) {
            comparison.origins.push((place, bits));
            comparison.changes += changes.iter().map(|&count| count.into() as u64).sum::<u64>();
        }
        let mut all = values[0][1];
        for [_, changes] in &values {
            all = all.or(*changes);
        }
        if all.vector.simd_eq(T::default()).all_true() {
            return;
        }
        for (vector, [_, changes]) in values.iter().enumerate() {
            let bits = changes.vector.simd_ne(T::default()).to_bitmask();
            let first = place + vector * Many::<T, S>::LEN;
            note(&mut self.comparison, first, bits, changes.vector.to_array().as_ref());
        }
    }
}
