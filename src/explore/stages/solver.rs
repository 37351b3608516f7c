//! One recurrence at work on its planes, behind an interface that is the same for all.

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::backward_bfs::{self, Digraph};
use super::kernel::{self, MARGIN, Target, Task, Value};
use crate::error::Result;
use crate::lanes::{
    Buffer, ColumnMut, Lane, Lanes, Many, One, Typed, VECTOR_BYTES, Vectors, dispatch, store,
};
use crate::measures::{Cycles, Recurrence};
use crate::settings::Progress;
use crate::space::{Link, Moves, OWN_BAND, hull};

/// The planes that a solver works on.
pub struct Access<'a> {
    pub vectors: Vectors,
    /// The planes that it writes, and what is added to a place to index them. The sum may wrap.
    pub own: Vec<ColumnMut<'a>>,
    pub offset: usize,
    /// The planes of each band that a link may lead into, and where its own begin among them.
    pub sources: &'a [&'a [Buffer]],
    pub first_plane: usize,
}

/// The ways to run a recurrence.
pub trait Solver {
    /// Gives every forest the value that it has before any move is taken in.
    fn start_all(&mut self);

    /// Gives the forests of `moves` what their moves to lower bands offer.
    fn take_lower_bands(&mut self, moves: &Moves);

    /// Lets some columns of a row take in links, in place. Gives columns that cover all changes.
    /// The solver holds the whole band. Under [`Cycles::Never`] the links must be all of the row's.
    fn relax(&mut self, task: Task, row_len: usize) -> Range<usize>;

    /// Finishes the whole band, one forest at a time.
    fn backward_bfs(&mut self, graph: &dyn Digraph, progress: &Progress) -> Result<()>;
}

pub fn open<'a, const PLANES: usize, R: Recurrence<PLANES>, T: Typed>(
    access: Access<'a>,
) -> Box<dyn Solver + 'a> {
    let mut own = access.own.into_iter().map(T::of_mut);
    let own = R::STORED.map(|is_stored| if is_stored { own.next() } else { None });
    let sources = access.sources.iter().map(|band| {
        let mut planes = band.iter().skip(access.first_plane).map(|plane| T::of(plane.column()));
        R::STORED.map(|is_stored| if is_stored { planes.next() } else { None }.unwrap_or_default())
    });
    Box::new(Planes::<PLANES, R, T> {
        vectors: access.vectors,
        own: own.map(Option::unwrap_or_default),
        offset: access.offset,
        sources: sources.collect(),
        changed: None,
        recurrence: PhantomData,
    })
}

/// A plane that is not stored is empty.
struct Planes<'a, const PLANES: usize, R, T> {
    vectors: Vectors,
    own: [&'a mut [T]; PLANES],
    offset: usize,
    sources: Vec<[&'a [T]; PLANES]>,
    /// While the work is in place, the places that have changed.
    changed: Option<Range<usize>>,
    recurrence: PhantomData<R>,
}

impl<const PLANES: usize, R: Recurrence<PLANES>, T: Lane> Planes<'_, PLANES, R, T> {
    #[inline(always)]
    fn band(&self, source: usize) -> [&[T]; PLANES] {
        if source != OWN_BAND {
            return self.sources[source];
        }
        let mut planes: [&[T]; PLANES] = [&[]; PLANES];
        for (plane, own) in planes.iter_mut().zip(&self.own) {
            *plane = own;
        }
        planes
    }

    /// The kernel is compiled here alone, for both of its uses.
    #[inline(never)]
    fn run(&mut self, task: &Task) {
        dispatch!(self.vectors, simd => kernel::run::<PLANES, R, T, _>(simd, self, task));
    }
}

impl<const PLANES: usize, R: Recurrence<PLANES>, T: Lane> Target<T, PLANES>
    for Planes<'_, PLANES, R, T>
{
    #[inline(always)]
    fn source(&self, link: &Link) -> [&[T]; PLANES] {
        self.band(link.source as usize)
    }

    #[inline(always)]
    fn begin<S: Simd>(&self, simd: S, place: usize) -> Value<T, S, PLANES> {
        if self.changed.is_some() && R::CYCLES == Cycles::FixedPoint {
            kernel::load::<PLANES, R, T, S>(simd, self.band(OWN_BAND), MARGIN + place)
        } else {
            R::start(Many::zero(simd))
        }
    }

    #[inline(always)]
    fn end<S: Simd, const VECTORS: usize>(
        &mut self,
        mut values: [Value<T, S, PLANES>; VECTORS],
        place: usize,
        len: usize,
    ) {
        let lanes = Many::<T, S>::LEN;
        let index = place.wrapping_add(self.offset);
        // Lanes past `len` belong to the next row. In place they keep their values; otherwise that
        // row is written afterwards.
        if let Some(changed) = &self.changed {
            let zero = Many::zero(values[0][0].simd);
            let mut difference = zero;
            for (vector, value) in values.iter_mut().enumerate() {
                let own = self.band(OWN_BAND);
                let old = kernel::load::<PLANES, R, T, S>(zero.simd, own, index + vector * lanes);
                if VECTORS == 1 {
                    *value = kernel::select(kernel::low_bits(len), *value, old);
                }
                for plane in 0..PLANES {
                    if R::STORED[plane] {
                        difference = difference.or(value[plane].xor(old[plane]));
                    }
                }
            }
            if difference.equals(zero).all_true() {
                return;
            }
            self.changed = Some(hull(changed, &(place..place + len)));
        }
        for (plane, own) in self.own.iter_mut().enumerate() {
            if R::STORED[plane] {
                // Only a lone vector can run past the end of a thread's stretch.
                let out = if VECTORS == 1 {
                    &mut own[index..]
                } else {
                    &mut own[index..][..VECTORS * lanes]
                };
                for (vector, value) in values.iter().enumerate() {
                    kernel::prefetch_ahead(out, vector * lanes);
                    store::<T, S>(value[plane].vector, &mut out[vector * lanes..]);
                }
            }
        }
    }
}

impl<const PLANES: usize, R: Recurrence<PLANES>, T: Lane> Solver for Planes<'_, PLANES, R, T> {
    fn start_all(&mut self) {
        for (plane, start) in self.own.iter_mut().zip(R::start(One(T::default()))) {
            plane.fill(start.0);
        }
    }

    fn take_lower_bands(&mut self, moves: &Moves) {
        self.changed = None;
        for (at, span) in moves.rows.spans.iter().enumerate() {
            let columns = span.columns.clone();
            self.run(&Task { start: span.start, columns, links: moves.below(at), moves: 1 });
        }
    }

    fn relax(&mut self, task: Task, row_len: usize) -> Range<usize> {
        // A table's pieces are for whole vectors.
        let lanes = VECTOR_BYTES / size_of::<T>();
        let first = task.columns.start / lanes * lanes;
        let end = task.columns.end.next_multiple_of(lanes).min(row_len);
        self.changed = Some(0..0);
        self.run(&Task { columns: first..end, ..task });
        match self.changed.take() {
            Some(places) if !places.is_empty() => {
                places.start - task.start..places.end - task.start
            }
            _ => 0..0,
        }
    }

    fn backward_bfs(&mut self, graph: &dyn Digraph, progress: &Progress) -> Result<()> {
        backward_bfs::solve::<PLANES, R, T>(self, graph, progress)
    }
}

impl<const PLANES: usize, R: Recurrence<PLANES>, T: Lane> backward_bfs::Values<T, PLANES>
    for Planes<'_, PLANES, R, T>
{
    #[inline(always)]
    fn get(&self, source: usize, place: usize) -> [One<T>; PLANES] {
        let planes = self.band(source);
        let at = |plane: usize| {
            if R::STORED[plane] { planes[plane][MARGIN + place] } else { T::default() }
        };
        std::array::from_fn(|plane| One(at(plane)))
    }

    #[inline(always)]
    fn set(&mut self, place: usize, value: [One<T>; PLANES]) {
        for plane in (0..PLANES).filter(|&plane| R::STORED[plane]) {
            self.own[plane][MARGIN + place] = value[plane].0;
        }
    }
}
