//! A block of forests, given as straight stretches that all run in one direction.

use fearless_simd::prelude::*;
use itertools::izip;

use crate::expr::{Input, Inputs};
use crate::forest::Forest;
use crate::lanes::{Lane, Vector, ramp, splat, store};

pub struct Segments {
    /// How each count changes from one forest of a segment to the next.
    direction: Vec<i64>,
    /// The counts of each segment's first forest, one forest after another.
    firsts: Vec<i64>,
    lens: Vec<usize>,
    len: usize,
}

impl Segments {
    pub fn new(direction: Vec<i64>) -> Self {
        Self { direction, firsts: Vec::new(), lens: Vec::new(), len: 0 }
    }

    pub fn clear(&mut self) {
        self.firsts.clear();
        self.lens.clear();
        self.len = 0;
    }

    /// Adds `len` forests, of which the first has the count `first(s)` of the species `s`.
    #[inline(always)]
    pub fn push(&mut self, len: usize, first: impl Fn(usize) -> i64) {
        for species in 0..self.direction.len() {
            self.firsts.push(first(species));
        }
        self.lens.push(len);
        self.len += len;
    }

    /// Makes `forest` each of the forests in turn, and shows it to `visit` with its place.
    #[inline(always)]
    pub fn for_each(&self, forest: &mut Forest, mut visit: impl FnMut(usize, &Forest)) {
        let mut place = 0;
        for (first, &len) in self.firsts.chunks(self.direction.len()).zip(&self.lens) {
            for along in 0..len as i64 {
                for (count, first, step) in izip!(&mut forest.0, first, &self.direction) {
                    *count = (first + step * along) as u64;
                }
                visit(place, forest);
                place += 1;
            }
        }
    }

    pub fn forest(&self, mut place: usize) -> Forest {
        let mut segment = 0;
        while place >= self.lens[segment] {
            place -= self.lens[segment];
            segment += 1;
        }
        let counts = self.firsts[segment * self.direction.len()..].iter().zip(&self.direction);
        Forest(counts.map(|(first, step)| (first + step * place as i64) as u64).collect())
    }
}

impl Inputs for Segments {
    fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn read<T: Lane, S: Simd>(&self, simd: S, input: Input, out: &mut [T]) {
        let Input::Count(species) = input else { unreachable!("segments hold only counts") };
        let lanes = Vector::<T, S>::LEN;
        let step = self.direction[species];
        let (slope, stride) =
            (ramp::<T, S>(simd) * T::wrap(step), splat::<T, S>(simd, step * lanes as i64));
        let mut start = 0;
        for (segment, &len) in self.lens.iter().enumerate() {
            let mut counts = slope + T::wrap(self.firsts[segment * self.direction.len() + species]);
            // After the first vector they are aligned. The last runs on into the next segment.
            store::<T, S>(counts, &mut out[start..]);
            let ahead = lanes - start % lanes;
            if len > lanes {
                counts += splat::<T, S>(simd, step * ahead as i64);
                let aligned = &mut out[start + ahead..(start + len).next_multiple_of(lanes)];
                for vector in aligned.chunks_exact_mut(lanes) {
                    counts.store_slice(vector);
                    counts += stride;
                }
            }
            start += len;
        }
    }
}
