//! A weighted sum of the counts, or its remainder, for each forest of some spans.
//!
//! The sum is a part for the head, which is constant along a row, plus a part for the tail, which
//! all rows with one sum share as a table. So it costs one pass however many species it has.

use std::sync::OnceLock;

use super::geometry::{Geometry, Span, Spans};
use super::tails::write_from_table;
use crate::lanes::{ColumnMut, MAX_LANES, Vectors, dispatch, with_lanes};

/// Its values must fit in 16 bits, in which its parts may wrap.
pub struct WeightedSum {
    /// The weight of each species.
    weights: Vec<i64>,
    /// Zero if no remainder is taken.
    modulus: i64,
    /// For each sum of the tail, the part of each column, less that of the tail's sum in the last
    /// species. Tails of up to two species share one table. Each has room for a vector after it.
    tables: Vec<OnceLock<Vec<i16>>>,
}

impl WeightedSum {
    /// Twice a remainder must fit in 16 bits.
    pub const LARGEST_MODULUS: i64 = i16::MAX as i64 / 2;

    /// Only the species in `terms` have a weight.
    pub fn new(geometry: &Geometry, terms: &[(usize, i64)], modulus: i64) -> Self {
        let mut weights = vec![0; geometry.numbering.species()];
        terms.iter().for_each(|&(species, weight)| weights[species] = weight);
        let tables = if geometry.tails.len() > 2 { geometry.max + 1 } else { 1 };
        Self { weights, modulus, tables: (0..tables).map(|_| OnceLock::new()).collect() }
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
        let mut value = self.weights[self.weights.len() - 1] * sums[sums.len() - 1] as i64;
        for (weight, pair) in self.weights.iter().zip(sums.windows(2)) {
            value += weight * (pair[0] - pair[1]) as i64;
        }
        self.reduced(value)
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
        let last = self.weights[self.weights.len() - 1];
        let weights = self.weights[*head..].iter().map(|weight| weight - last);
        let parts: Vec<i64> = if tails.len() > 2 {
            let mut parts = vec![0; geometry.numbering.sharings(tails.len(), sum)];
            for (species, weight) in weights.enumerate() {
                for (part, &count) in parts.iter_mut().zip(tails.counts(sum, species)) {
                    *part += weight * i64::from(count);
                }
            }
            parts
        } else {
            // The column is the first of the two counts.
            let columns = geometry.numbering.sharings(tails.len(), *max) as i64;
            (0..columns).map(|column| column * (self.weights[*head] - last)).collect()
        };
        parts.into_iter().map(|part| self.reduced(part)).chain([0; MAX_LANES]).collect()
    }
}
