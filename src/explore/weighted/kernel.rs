//! One step of the recurrence on a stretch of a layer, where every move leads to a lower layer.
//!
//! Along a row, a link's targets lie side by side, and only the counts of the tail change. So each
//! step is a loop over plain slices, which the compiler turns into vector code for `f64`. A forest
//! meets the same operations in the same order, whatever its lane, its row or its thread.

use std::ops::Range;

use super::recurrence::{Cost, Number, Weight, ways_to_pick};
use crate::lanes::{ColumnMut, MAX_LANES, Vectors};
use crate::space::{Geometry, Link, Moves, Span};

/// So many columns are worked on together, which keeps their sums in the first cache.
const COLUMNS: usize = 512;

/// The moves from a stretch, and the values where they lead.
pub struct Step<'a, T> {
    pub geometry: &'a Geometry,
    pub vectors: Vectors,
    pub moves: &'a Moves<'a>,
    pub weights: &'a [Weight<T>],
    pub cost: Cost<T>,
    /// The plane of each band that a link may lead into.
    pub sources: &'a [&'a [T]],
}

/// One thread's scratch space, with a number for each column.
pub struct Scratch<T> {
    /// For each species of the tail.
    counts: Vec<Vec<i32>>,
    /// The weights of one link, and the values where its moves lead if they have to be gathered.
    weights: Vec<T>,
    gathered: Vec<T>,
    /// The weighted values and the weights of all links so far.
    sums: Vec<T>,
    total_weights: Vec<T>,
}

impl<T: Number> Scratch<T> {
    pub fn new(geometry: &Geometry, forests: usize) -> Self {
        let columns = COLUMNS.min(forests).next_multiple_of(MAX_LANES);
        Self {
            counts: vec![vec![0; columns + MAX_LANES]; geometry.tails.len()],
            weights: vec![T::zero(); columns],
            gathered: vec![T::zero(); columns],
            sums: vec![T::zero(); columns],
            total_weights: vec![T::zero(); columns],
        }
    }
}

impl<T: Number> Step<'_, T> {
    /// Writes the value of each forest of the stretch, which is 0 for a stable one. Says whether
    /// any is at risk from lying below `floor`.
    #[inline(always)]
    pub fn run(&self, scratch: &mut Scratch<T>, mut out: &mut [T], floor: f64) -> bool {
        let mut is_at_risk = false;
        for (number, row) in self.moves.rows.spans.iter().enumerate() {
            for first in row.columns.clone().step_by(COLUMNS) {
                let span = row.with(first..row.columns.end.min(first + COLUMNS));
                let values = out.split_off_mut(..span.columns.len()).expect("the stretch has them");
                self.write_counts(&span, scratch);
                scratch.sums[..values.len()].fill(T::zero());
                scratch.total_weights[..values.len()].fill(T::zero());
                for link in self.moves.below(number) {
                    self.take_in(&span, link, scratch);
                }
                let sums = scratch.sums.iter().zip(&scratch.total_weights);
                for (value, (&sum, &total)) in values.iter_mut().zip(sums) {
                    let sum = sum + self.cost.at(total);
                    *value = if total.is_zero() { total } else { sum / total };
                    is_at_risk |= value.is_at_risk(floor);
                }
            }
        }
        is_at_risk
    }

    #[inline(always)]
    fn write_counts(&self, span: &Span, scratch: &mut Scratch<T>) {
        let spans = (&self.moves.rows, std::slice::from_ref(span));
        for (species, counts) in (self.geometry.head..).zip(&mut scratch.counts) {
            self.geometry.write_counts(self.vectors, spans, species, ColumnMut::I32(counts));
        }
    }

    /// Adds a link's weights to the totals, and its weighted values to the sums.
    #[inline(always)]
    fn take_in(&self, span: &Span, link: &Link, scratch: &mut Scratch<T>) {
        let columns =
            link.columns.start.max(span.columns.start)..link.columns.end.min(span.columns.end);
        if columns.is_empty() {
            return;
        }
        let lanes = columns.start - span.columns.start..columns.end - span.columns.start;
        self.write_weights(span, link, lanes.clone(), scratch);
        let source = self.sources[link.source as usize];
        let after = if link.table.is_none() {
            &source[link.base.wrapping_add(columns.start)..][..columns.len()]
        } else {
            for (value, column) in scratch.gathered.iter_mut().zip(columns) {
                *value = link.target(column).map_or(T::zero(), |place| source[place]);
            }
            &scratch.gathered
        };
        let moves = scratch.weights.iter().zip(after);
        let own = scratch.sums[lanes.clone()].iter_mut().zip(&mut scratch.total_weights[lanes]);
        for ((sum, total), (&weight, &after)) in own.zip(moves) {
            *sum = *sum + weight * after;
            *total = *total + weight;
        }
    }

    /// The weight is zero in a column that has no move.
    #[inline(always)]
    fn write_weights(
        &self,
        span: &Span,
        link: &Link,
        lanes: Range<usize>,
        scratch: &mut Scratch<T>,
    ) {
        let head = self.geometry.head;
        let rule = &self.weights[link.rule as usize];
        let sums = self.geometry.sums(&self.moves.rows, span);
        let weights = &mut scratch.weights[..lanes.len()];
        weights.fill(rule.up_to(head, |species| (sums[species] - sums[species + 1]) as i32));
        for &(species, taken) in rule.takes.iter().filter(|(species, _)| *species >= head) {
            let counts = &scratch.counts[species - head][lanes.clone()];
            for picked in 0..taken {
                for (weight, &count) in weights.iter_mut().zip(counts) {
                    *weight = *weight * ways_to_pick(count, picked);
                }
            }
        }
    }
}
