//! The rows of each layer up to a bound, and each rule as it acts on them.

use std::ops::Range;

use fearless_simd::prelude::*;
use foldhash::HashMap;
use itertools::Itertools;

use super::numbering::Numbering;
use super::tails::{Effect, Tails, write_from_table};
use crate::lanes::{ColumnMut, Lane, Vector, Vectors, dispatch, ramp, splat, store, with_lanes};
use crate::puzzle::Rule;

/// A layer is cut only at multiples of this in a row, so that no vector of columns is split.
const ALIGNMENT: usize = 64;

/// Some columns of one row.
#[derive(Clone, Debug)]
pub struct Span {
    /// The place of column 0.
    pub start: usize,
    pub columns: Range<usize>,
    /// Where the row's suffix sums are, in its [`Spans`].
    sums: usize,
}

impl Span {
    pub fn places(&self) -> Range<usize> {
        self.start + self.columns.start..self.start + self.columns.end
    }

    pub fn with(&self, columns: Range<usize>) -> Self {
        Self { columns, ..*self }
    }
}

/// Some spans, with the suffix sums that name their rows: from the population to the tail's sum.
#[derive(Default)]
pub struct Spans {
    pub spans: Vec<Span>,
    sums: Vec<usize>,
}

impl Spans {
    pub fn clear(&mut self) {
        self.spans.clear();
        self.sums.clear();
    }
}

/// A rule, as it acts on rows.
pub struct Shift {
    /// Its place among the rules that the geometry was made of.
    pub rule: u16,
    /// What it takes of the species of the head, and of the whole tail.
    pub head_takes: Vec<(usize, usize)>,
    pub tail_takes: usize,
    /// What it adds to each suffix sum of a row. The first is its growth.
    pub sums: Vec<isize>,
    /// Its effect on the tail, in [`Tails`].
    pub effect: usize,
}

pub struct Geometry {
    pub numbering: Numbering,
    pub tails: Tails,
    pub max: usize,
    /// The rules, in ascending order of their growth.
    pub shifts: Vec<Shift>,
    /// How many species a head has.
    pub head: usize,
}

impl Geometry {
    /// A stretch this long is not empty once it is cut.
    pub const SHORTEST_STRETCH: usize = 2 * ALIGNMENT;

    pub fn bytes(species: usize, tail: usize, max: u64, rules: usize) -> f64 {
        let shifts = rules * (128 + 16 * species);
        Numbering::bytes(species, max) + Tails::bytes(tail, max, rules) + shifts as f64
    }

    /// A tail has the last `tail` species.
    pub fn new(species: usize, tail: usize, max: u64, rules: &[&Rule]) -> Self {
        let head = species - tail;
        let mut effects = HashMap::<Effect, usize>::default();
        let of_tail = |side: &[(usize, u64)]| {
            let mut counts = vec![0; tail];
            for &(species, count) in side.iter().filter(|(species, _)| *species >= head) {
                counts[species - head] = count as usize;
            }
            counts
        };
        let by_growth = rules.iter().enumerate().sorted_by_key(|(_, rule)| rule.growth());
        let shifts = by_growth.map(|(number, rule)| {
            let mut sums = vec![0; head + 1];
            for &(species, change) in rule.changes() {
                sums[..=species.min(head)].iter_mut().for_each(|sum| *sum += change as isize);
            }
            let of_head = rule.takes().iter().filter(|(species, _)| *species < head);
            let effect = Effect { takes: of_tail(rule.takes()), gives: of_tail(rule.gives()) };
            let next = effects.len();
            Shift {
                rule: number as u16,
                head_takes: of_head.map(|&(species, count)| (species, count as usize)).collect(),
                tail_takes: effect.takes.iter().sum(),
                sums,
                effect: *effects.entry(effect).or_insert(next),
            }
        });
        let shifts = shifts.collect();
        let effects = effects.into_iter().sorted_by_key(|&(_, at)| at).map(|(effect, _)| effect);
        let tails = Tails::new(tail, max, effects.collect());
        Self { numbering: Numbering::new(species, max), tails, max: max as usize, shifts, head }
    }

    /// The suffix sums of a span's row.
    #[inline(always)]
    pub fn sums<'s>(&self, spans: &'s Spans, span: &Span) -> &'s [usize] {
        &spans.sums[span.sums..][..=self.head]
    }

    /// The place of column 0 in the row whose suffix sums are `sum(0)`, `sum(1)`, …
    #[inline(always)]
    pub fn row_start(&self, sum: impl Fn(usize) -> usize) -> usize {
        let end = self.numbering.end(self.numbering.species(), sum(0), (1..=self.head).map(&sum));
        end - self.numbering.sharings(self.tails.len(), sum(self.head))
    }

    /// The last place up to `place` at which a layer may be cut.
    pub fn cut_before(&self, population: usize, place: usize) -> usize {
        let mut sums = vec![0; self.head + 1];
        self.numbering.find_sums(population, place, &mut sums);
        place - (place - self.row_start(|at| sums[at])) % ALIGNMENT
    }

    /// Adds the spans that make up some places of a layer.
    pub fn add_spans(&self, population: usize, places: Range<usize>, out: &mut Spans) {
        let mut at = out.sums.len();
        out.sums.resize(at + self.head + 1, 0);
        self.numbering.find_sums(population, places.start, &mut out.sums[at..]);
        let mut start = self.row_start(|species| out.sums[at + species]);
        loop {
            let end = start + self.numbering.sharings(self.tails.len(), out.sums[at + self.head]);
            let columns = places.start.saturating_sub(start)..end.min(places.end) - start;
            out.spans.push(Span { start, columns, sums: at });
            if end >= places.end {
                return;
            }
            out.sums.extend_from_within(at..);
            at += self.head + 1;
            // The next head has one more of the last species that can, and none of those after it.
            let sums = &mut out.sums[at..];
            let last = sums.iter().rposition(|&sum| sum > 0).expect("the layer goes on");
            let rest = sums[last] - 1;
            sums[last..].fill(rest);
            start = end;
        }
    }

    /// Writes the count of one species for each forest of `spans`, whose rows are among `rows`.
    /// `out` may be overwritten to its end.
    pub fn write_counts(
        &self,
        vectors: Vectors,
        (rows, spans): (&Spans, &[Span]),
        species: usize,
        out: ColumnMut,
    ) {
        let in_tail = species.checked_sub(self.head);
        if let Some(in_tail) = in_tail.filter(|_| self.tails.len() > 2) {
            return dispatch!(vectors, _simd => with_lanes!(ColumnMut, out, out => {
                let mut start = 0;
                for span in spans {
                    let table = self.tails.padded_counts(self.sums(rows, span)[self.head], in_tail);
                    let (table, len) = (&table[span.columns.start..], span.columns.len());
                    write_from_table(table, len, &mut out[start..], |count| count);
                    start += len;
                }
            }));
        }
        // Along a row any other count is constant, or is the column, or is the rest of the sum.
        let step = match in_tail {
            None => 0,
            Some(in_tail) if in_tail + 1 == self.tails.len() => -1,
            Some(_) => 1,
        };
        let lines = spans.iter().map(|span| {
            let sums = self.sums(rows, span);
            let first = match step {
                0 => sums[species] - sums[species + 1],
                1 => span.columns.start,
                _ => sums[self.head] - span.columns.start,
            };
            (first as i64, span.columns.len())
        });
        write_lines(vectors, lines, step, out);
    }
}

/// Writes arithmetic progressions with one `step`, each given by its first value and its length.
/// `out` may be overwritten to its end, which is a whole number of vectors from its start.
#[inline(always)]
pub fn write_lines(
    vectors: Vectors,
    lines: impl Iterator<Item = (i64, usize)>,
    step: i64,
    out: ColumnMut,
) {
    #[inline(always)]
    fn write<T: Lane, S: Simd>(
        simd: S,
        lines: impl Iterator<Item = (i64, usize)>,
        step: i64,
        out: &mut [T],
    ) {
        let lanes = Vector::<T, S>::LEN;
        let slope = ramp::<T, S>(simd) * T::wrap(step);
        let stride = splat::<T, S>(simd, step * lanes as i64);
        let mut start = 0;
        for (first, len) in lines {
            let mut values = slope + T::wrap(first);
            // After the first vector they are aligned. The last runs on into the next line.
            store::<T, S>(values, &mut out[start..]);
            if len > lanes {
                let ahead = lanes - start % lanes;
                values += splat::<T, S>(simd, step * ahead as i64);
                let aligned = &mut out[start + ahead..(start + len).next_multiple_of(lanes)];
                for vector in aligned.chunks_exact_mut(lanes) {
                    values.store_slice(vector);
                    values += stride;
                }
            }
            start += len;
        }
    }
    dispatch!(vectors, simd => with_lanes!(ColumnMut, out, out => write(simd, lines, step, out)));
}
