//! A weighted sum of the counts, or its remainder, for each forest of some spans.
//!
//! The sum is a part for the head, which is constant along a row, plus a part for the tail, which
//! all rows with one sum share as a table. So it costs one pass however many species it has.

use std::ops::Range;
use std::sync::OnceLock;

use super::geometry::{Geometry, Span, Spans};
use super::size::{forests_up_to, layer_size};
use super::tails::write_from_table;
use crate::lanes::{ColumnMut, MAX_LANES, Vectors, dispatch, with_lanes};

/// Its values must fit in 16 bits, in which its parts may wrap.
pub struct WeightedSum {
    /// The weight of each species.
    weights: Vec<i64>,
    /// Whether a count is taken as 1 or 0, for whether the species is alive.
    is_of_presence: bool,
    /// Zero if no remainder is taken.
    modulus: i64,
    /// For each sum of the tail, what each column adds to the value at column 0, and room for a
    /// vector after them. Tails of up to two species share one table.
    tables: Vec<OnceLock<Vec<i16>>>,
}

impl WeightedSum {
    /// Twice a remainder must fit in 16 bits.
    pub const LARGEST_MODULUS: i64 = i16::MAX as i64 / 2;

    /// How many a sweep may have.
    pub const MOST: usize = 8;

    /// The most memory for all that a sweep may have, where a tail has so many species.
    pub fn bytes(tail: usize, max: u64) -> f64 {
        let columns = if tail > 2 { forests_up_to(tail, max) } else { layer_size(tail, max) };
        (Self::MOST * size_of::<i16>()) as f64 * columns
    }

    /// A bit for each of some species, which is set if it is alive. A tail has more than two.
    pub fn of_presence(geometry: &Geometry, species: Range<usize>) -> Self {
        let bits: Vec<_> = species.zip((0..).map(|bit| 1 << bit)).collect();
        Self { is_of_presence: true, ..Self::new(geometry, &bits, 0) }
    }

    /// Only the species in `terms` have a weight.
    pub fn new(geometry: &Geometry, terms: &[(usize, i64)], modulus: i64) -> Self {
        let mut weights = vec![0; geometry.numbering.species()];
        terms.iter().for_each(|&(species, weight)| weights[species] = weight);
        let tables = if geometry.tails.len() > 2 { geometry.max + 1 } else { 1 };
        let tables = (0..tables).map(|_| OnceLock::new()).collect();
        Self { weights, is_of_presence: false, modulus, tables }
    }

    /// Writes the value at each forest of `spans`, whose rows are among `rows`. `out` may be
    /// overwritten to its end.
    pub fn write(
        &self,
        (geometry, vectors): (&Geometry, Vectors),
        (rows, spans): (&Spans, &[Span]),
        out: ColumnMut,
    ) {
        dispatch!(vectors, _simd => with_lanes!(ColumnMut, out, out => {
            let mut start = 0;
            for span in spans {
                let sums = geometry.sums(rows, span);
                let table = &self.table(geometry, sums[geometry.head])[span.columns.start..];
                let (of_row, modulus) = (self.of_row(sums), self.modulus as i16);
                write_from_table(table, span.columns.len(), &mut out[start..], #[inline(always)] |own| {
                    let sum = own.wrapping_add(of_row);
                    // Below the modulus, the difference wraps round to a larger number.
                    (sum as u16).min(sum.wrapping_sub(modulus) as u16) as i16
                });
                start += span.columns.len();
            }
        }));
    }

    /// The value at column 0 of the row with these suffix sums.
    #[inline(always)]
    fn of_row(&self, sums: &[usize]) -> i16 {
        // At column 0 the last species has the whole of the tail's sum.
        let mut value = self.term(self.weights.len() - 1, sums[sums.len() - 1]);
        for (species, pair) in sums.windows(2).enumerate() {
            value += self.term(species, pair[0] - pair[1]);
        }
        self.reduced(value)
    }

    #[inline(always)]
    fn term(&self, species: usize, count: usize) -> i64 {
        self.weights[species] * if self.is_of_presence { count.min(1) } else { count } as i64
    }

    #[inline(always)]
    fn reduced(&self, value: i64) -> i16 {
        value.checked_rem_euclid(self.modulus).unwrap_or(value) as i16
    }

    #[inline(always)]
    fn table(&self, geometry: &Geometry, sum: usize) -> &[i16] {
        self.tables[sum.min(self.tables.len() - 1)].get_or_init(|| self.tabulate(geometry, sum))
    }

    #[cold]
    fn tabulate(&self, geometry: &Geometry, sum: usize) -> Vec<i16> {
        let Geometry { tails, head, max, .. } = geometry;
        let last = self.weights.len() - 1;
        let parts: Vec<i64> = if tails.len() > 2 {
            let columns = geometry.numbering.sharings(tails.len(), sum);
            let mut parts = vec![-self.term(last, sum); columns];
            for species in (*head..=last).filter(|&species| self.weights[species] != 0) {
                for (part, &count) in parts.iter_mut().zip(tails.counts(sum, species - head)) {
                    *part += self.term(species, count as usize);
                }
            }
            parts
        } else {
            // The column is the first of the two counts.
            let columns = 0..geometry.numbering.sharings(tails.len(), *max);
            columns.map(|column| self.term(*head, column) - self.term(last, column)).collect()
        };
        parts.into_iter().map(|part| self.reduced(part)).chain([0; MAX_LANES]).collect()
    }
}
