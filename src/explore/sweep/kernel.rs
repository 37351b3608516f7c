//! The vector kernel: a stretch of a row takes its measures from the rows that its moves lead to.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::band::{Band, MARGIN, TILE};
use super::tile::{Pass, Tile, Window};
use crate::lanes::{Lane, Vector};
use crate::space::Link;

/// The row that is being worked out. An `Origin` tells the bands apart that its moves lead into.
pub trait Canvas<T: Lane, Origin> {
    fn band<'c>(&'c self, origin: &'c Origin) -> &'c Band<T>;

    /// What is known so far of the forests from `position` on.
    fn open<S: Simd, const VECTORS: usize>(
        &self,
        simd: S,
        pass: Pass,
        position: usize,
    ) -> Tile<T, S, VECTORS>;

    /// Tiles come in order, but may overlap. Lanes past `positions` have taken in no move.
    fn close<S: Simd, const VECTORS: usize>(
        &mut self,
        tile: Tile<T, S, VECTORS>,
        positions: Range<usize>,
    );
}

pub struct Kernel<Origin> {
    pub pass: Pass,
    pub links: Vec<(Link, Origin)>,
    /// How many moves each link stands for.
    pub repeats: usize,
    /// For each link that applies in a row, the place that position 0 would lead to.
    sources: Vec<(usize, Origin)>,
}

impl<Origin: Copy> Kernel<Origin> {
    pub fn new(pass: Pass) -> Self {
        Self { pass, links: Vec::new(), repeats: 1, sources: Vec::new() }
    }

    /// Works out some positions of the row with this `sum`, and gives the number of their moves.
    #[inline(always)]
    pub fn run<T: Lane, S: Simd>(
        &mut self,
        simd: S,
        canvas: &mut impl Canvas<T, Origin>,
        sum: usize,
        positions: Range<usize>,
    ) -> usize {
        let lanes = Vector::<T, S>::LEN;
        if positions.len() <= 2 * lanes {
            return self.run_edge(simd, canvas, sum, positions);
        }
        // Away from the ends of a row, every rule applies everywhere or nowhere.
        let mut inner = positions.clone();
        self.sources.clear();
        for &(ref link, origin) in &self.links {
            let own = link.applies(sum, positions.clone());
            if !own.is_empty() {
                inner = inner.start.max(own.start)..inner.end.min(own.end);
                self.sources.push((MARGIN.wrapping_add(link.target(sum, 0)), origin));
            }
        }
        if inner.len() < 2 * lanes || self.sources.is_empty() {
            inner = positions.end..positions.end;
        }
        let moves = self.run_edge(simd, canvas, sum, positions.start..inner.start);
        if !inner.is_empty() {
            self.run_inner(simd, canvas, inner.clone());
        }
        moves
            + inner.len() * self.sources.len()
            + self.run_edge(simd, canvas, sum, inner.end..positions.end)
    }

    /// It is kept out of line, since its many forms take long to compile.
    #[inline(never)]
    fn run_inner<T: Lane, S: Simd>(
        &self,
        simd: S,
        canvas: &mut impl Canvas<T, Origin>,
        positions: Range<usize>,
    ) {
        macro_rules! run {
            ($vectors:expr, $planes:expr) => {
                simd.vectorize(
                    #[inline(always)]
                    || {
                        self.run_tiles::<T, S, { $vectors }>(
                            simd,
                            Pass { planes: $planes, ..self.pass },
                            canvas,
                            positions,
                        )
                    },
                )
            };
        }
        // With a report's planes as constants, the others cost no tests and no registers.
        match self.pass.planes {
            _ if positions.len() < TILE * Vector::<T, S>::LEN => run!(2, self.pass.planes),
            [None, None, None, None] if const { T::WIDTH == 16 } => run!(TILE, [None; 4]),
            [Some(1), None, None, None] => run!(TILE, [Some(1), None, None, None]),
            [None, None, Some(1), None] if const { T::WIDTH == 16 } => {
                run!(TILE, [None, None, Some(1), None])
            }
            _ => run!(TILE, self.pass.planes),
        }
    }

    #[inline(always)]
    fn run_tiles<T: Lane, S: Simd, const VECTORS: usize>(
        &self,
        simd: S,
        pass: Pass,
        canvas: &mut impl Canvas<T, Origin>,
        positions: Range<usize>,
    ) {
        let width = VECTORS * Vector::<T, S>::LEN;
        let mut end = positions.start;
        while end < positions.end {
            end = positions.end.min(end + width);
            let mut tile = canvas.open::<S, VECTORS>(simd, pass, end - width);
            for &(first, origin) in &self.sources {
                let after =
                    Window { band: canvas.band(&origin), first: first.wrapping_add(end - width) };
                tile.absorb(after, None, T::wrap(self.repeats as i64));
            }
            canvas.close(tile, end - width..end);
        }
    }

    #[inline(always)]
    fn run_edge<T: Lane, S: Simd>(
        &self,
        simd: S,
        canvas: &mut impl Canvas<T, Origin>,
        sum: usize,
        positions: Range<usize>,
    ) -> usize {
        let (mut start, mut moves) = (positions.start, 0);
        while start < positions.end {
            let end = positions.end.min(start + Vector::<T, S>::LEN);
            let mut tile = canvas.open::<S, 1>(simd, self.pass, start);
            for &(ref link, origin) in &self.links {
                let own = link.applies(sum, start..end);
                if !own.is_empty() {
                    let after = Window {
                        band: canvas.band(&origin),
                        first: MARGIN.wrapping_add(link.target(sum, start)),
                    };
                    let lanes = (1 << (own.end - start)) - (1 << (own.start - start));
                    tile.absorb(after, Some(lanes), T::wrap(self.repeats as i64));
                    moves += own.end - own.start;
                }
            }
            canvas.close(tile, start..end);
            start = end;
        }
        moves
    }
}
