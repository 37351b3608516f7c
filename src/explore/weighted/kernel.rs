//! One step of the recurrence on a stretch of a layer, where every move leads to a lower layer.
//!
//! Along a row, a link's targets lie side by side, and only the counts of the tail change. A tile of
//! columns takes in one link after another, in loops over arrays that the compiler turns into vector
//! code. No masks are needed, because a column that lacks a move gives it the weight zero.
//!
//! A forest meets the same operations in the same order, whatever its lane, its row or its thread.

use super::recurrence::{Cost, Number, Weight, ways_to_pick};
use crate::explore::chain::WideFloat;
use crate::lanes::{Vectors, dispatch};
use crate::space::{Geometry, Link, Moves, Span};

/// So many columns of `f64` are worked on together, which is four of the widest vectors.
const VECTOR_TILE: usize = 32;

/// The moves from a stretch, and the values where they lead.
pub struct Step<'a, T> {
    pub geometry: &'a Geometry,
    pub vectors: Vectors,
    pub moves: &'a Moves<'a>,
    pub weights: &'a [Weight<T>],
    pub cost: Cost<T>,
    /// The plane of each band that a link may lead into.
    pub sources: &'a [&'a [T]],
    /// A value below this is at risk of underflow in a later step.
    pub floor: f64,
}

/// A number that the kernel is compiled for.
pub trait Kernel: Number {
    /// Writes the value of each forest of the stretch, which is 0 for a stable one. Says whether
    /// any is at risk.
    fn run(step: &Step<Self>, out: &mut [Self]) -> bool;
}

impl Kernel for WideFloat {
    fn run(step: &Step<Self>, out: &mut [Self]) -> bool {
        step.run::<1>(out)
    }
}

impl Kernel for f64 {
    fn run(step: &Step<Self>, out: &mut [Self]) -> bool {
        dispatch!(step.vectors, _simd => step.run::<VECTOR_TILE>(out))
    }
}

/// A link, with all that is the same along its row.
struct Term<'a, T> {
    link: &'a Link<'a>,
    source: &'a [T],
    /// The weight without the factors of the tail, and what the rule takes from the tail.
    of_head: T,
    tail_takes: &'a [(usize, u64)],
}

impl<'a, T: Number> Step<'a, T> {
    #[inline(always)]
    fn run<const TILE: usize>(&self, mut out: &mut [T]) -> bool {
        let mut counts = vec![[0.0; TILE]; self.geometry.tails.len()];
        let mut gathered = [T::zero(); TILE];
        let mut terms = Vec::new();
        let mut is_at_risk = false;
        for (number, row) in self.moves.rows.spans.iter().enumerate() {
            terms.clear();
            for link in self.moves.below(number) {
                terms.push(self.term(row, link));
            }
            let tail_sum = self.geometry.sums(&self.moves.rows, row)[self.geometry.head];
            let own = out.split_off_mut(..row.columns.len()).expect("the stretch has them");
            for (number, own) in own.chunks_mut(TILE).enumerate() {
                let column = row.columns.start + number * TILE;
                self.write_counts(tail_sum, column, &mut counts);
                let values = self.tile(&terms, column, &counts, &mut gathered);
                match own.first_chunk_mut() {
                    Some(whole) => *whole = values,
                    None => own.copy_from_slice(&values[..own.len()]),
                }
            }
            for value in own {
                is_at_risk |= value.is_at_risk(self.floor);
            }
        }
        is_at_risk
    }

    #[inline(always)]
    fn term(&self, row: &Span, link: &'a Link) -> Term<'a, T> {
        let head = self.geometry.head;
        let rule = &self.weights[link.rule as usize];
        let sums = self.geometry.sums(&self.moves.rows, row);
        Term {
            link,
            source: self.sources[link.source as usize],
            of_head: rule.up_to(head, |species| (sums[species] - sums[species + 1]) as f64),
            tail_takes: &rule.takes[rule.takes.partition_point(|&(species, _)| species < head)..],
        }
    }

    /// Writes the count of each species of the tail, from `column` on.
    #[inline(always)]
    fn write_counts<const TILE: usize>(&self, sum: usize, column: usize, out: &mut [[f64; TILE]]) {
        match out {
            [only] => only[0] = sum as f64,
            // The column is the first of the two counts.
            [first, second] => {
                for at in 0..TILE {
                    first[at] = column as f64 + at as f64;
                    second[at] = sum as f64 - first[at];
                }
            }
            _ => {
                for (species, out) in out.iter_mut().enumerate() {
                    let counts = &self.geometry.tails.counts(sum, species)[column..];
                    for (out, &count) in out.iter_mut().zip(counts) {
                        *out = count.into();
                    }
                }
            }
        }
    }

    /// The values from `column` on. Past the end of the row they mean nothing.
    #[inline(always)]
    fn tile<const TILE: usize>(
        &self,
        terms: &[Term<T>],
        column: usize,
        counts: &[[f64; TILE]],
        gathered: &mut [T; TILE],
    ) -> [T; TILE] {
        let mut sums = [T::zero(); TILE];
        let mut totals = [T::zero(); TILE];
        for term in terms {
            if term.link.columns.end <= column || column + TILE <= term.link.columns.start {
                continue;
            }
            let after = term.values_after(column, gathered);
            let mut weights = [term.of_head; TILE];
            for &(species, taken) in term.tail_takes {
                let counts = &counts[species - self.geometry.head];
                for picked in 0..taken {
                    for at in 0..TILE {
                        weights[at] = weights[at] * ways_to_pick(counts[at], picked);
                    }
                }
            }
            for at in 0..TILE {
                sums[at] = sums[at] + weights[at] * after[at];
                totals[at] = totals[at] + weights[at];
            }
        }
        for at in 0..TILE {
            let sum = sums[at] + self.cost.at(totals[at]);
            sums[at] = if totals[at].is_zero() { T::zero() } else { sum / totals[at] };
        }
        sums
    }
}

impl<T: Number> Term<'_, T> {
    /// The value where the move from each column leads; any number where there is no move.
    #[inline(always)]
    fn values_after<'v, const TILE: usize>(
        &'v self,
        column: usize,
        gathered: &'v mut [T; TILE],
    ) -> &'v [T; TILE] {
        let shifted = self.source.get(self.link.base.wrapping_add(column)..);
        if let (None, Some(values)) = (self.link.table, shifted.and_then(<[T]>::first_chunk)) {
            return values;
        }
        self.gather(column, gathered);
        gathered
    }

    #[inline(never)]
    fn gather(&self, first: usize, out: &mut [T]) {
        let columns = &self.link.columns;
        for column in columns.start.max(first)..columns.end.min(first + out.len()) {
            if let Some(place) = self.link.target(column) {
                out[column - first] = self.source[place];
            }
        }
    }
}
