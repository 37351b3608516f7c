//! A block of forests, given as straight stretches that all run in one direction.

use super::geometry::write_lines;
use crate::expr::{Input, Inputs};
use crate::forest::Forest;
use crate::lanes::{ColumnMut, Vectors};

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

    fn read(&self, vectors: Vectors, input: Input, out: ColumnMut) {
        let Input::Count(species) = input else { unreachable!("segments hold only counts") };
        let firsts = self.firsts.iter().skip(species).step_by(self.direction.len());
        let lines = firsts.copied().zip(self.lens.iter().copied());
        write_lines(vectors, lines, self.direction[species], out);
    }
}
