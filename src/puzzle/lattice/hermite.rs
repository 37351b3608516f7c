//! Integer lattices in Hermite normal form, the one basis that does not depend on how a lattice
//! was given. Vectors are sparse and unbounded, since nets have many species and minors grow.

use std::collections::BTreeMap;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, Zero};

/// The entries that are not zero, by column.
pub type Vector = BTreeMap<usize, BigInt>;

/// `target += factor * source`
pub fn add_multiple(target: &mut Vector, factor: &BigInt, source: &Vector) {
    if factor.is_zero() {
        return;
    }
    for (&column, value) in source {
        let entry = target.entry(column).or_default();
        *entry += factor * value;
        if entry.is_zero() {
            target.remove(&column);
        }
    }
}

/// All whole combinations of some vectors.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lattice {
    /// Each basis row under its first column, the pivot. A pivot is positive, and the entries
    /// above it are not negative and smaller than it.
    rows: BTreeMap<usize, Vector>,
}

impl Lattice {
    /// Inserts the vectors one by one, which suits a few of them.
    pub fn spanned_by(vectors: impl IntoIterator<Item = Vector>) -> Self {
        let mut vectors: Vec<Vector> = vectors.into_iter().collect();
        // Last columns first: a new row then seldom has rows above it to reduce.
        vectors.sort_by_key(|vector| std::cmp::Reverse(vector.keys().next().copied()));
        let mut lattice = Self::default();
        for vector in vectors {
            lattice.insert(vector);
        }
        lattice
    }

    /// The vectors x for which the sum of `x[column] * images[column]` is in `relations`.
    ///
    /// Each image is inserted with its own unit vector to its right. The rows that are then zero
    /// on the left are the answer, and only as many rows as the images have columns ever change.
    pub(super) fn kernel(images: impl Iterator<Item = (usize, Vector)>, relations: Self) -> Self {
        let images: BTreeMap<_, _> = images.collect();
        let all = images.values().chain(relations.rows.values());
        let width = all.filter_map(|row| row.keys().next_back()).max().map_or(0, |last| last + 1);
        let mut both = relations;
        for (column, mut image) in images.into_iter().rev() {
            image.insert(width + column, 1.into());
            both.insert(image);
        }
        let shifted =
            |row: Vector| row.into_iter().map(|(at, entry)| (at - width, entry)).collect();
        let rows = both.rows.split_off(&width).into_iter();
        Self { rows: rows.map(|(pivot, row)| (pivot - width, shifted(row))).collect() }
    }

    pub fn rank(&self) -> usize {
        self.rows.len()
    }

    /// The basis, each row with its pivot's column.
    pub fn rows(&self) -> impl Iterator<Item = (usize, &Vector)> {
        self.rows.iter().map(|(&pivot, row)| (pivot, row))
    }

    /// Adds a vector, and says whether that raised the rank.
    pub fn insert(&mut self, mut vector: Vector) -> bool {
        let rank = self.rank();
        let mut changed = Vec::new();
        loop {
            self.reduce(&mut vector, 0);
            let Some((&pivot, lead)) = vector.first_key_value() else { break };
            if lead.is_negative() {
                vector.values_mut().for_each(|value| *value = -&*value);
            }
            // Euclid's algorithm on the pivots: the remainder takes the row's place.
            changed.push(pivot);
            vector = self.rows.insert(pivot, vector).unwrap_or_default();
        }
        // Rows above a new pivot are reduced again, from the bottom up.
        if let Some(&last) = changed.last() {
            changed.dedup();
            let touched = |row: &Vector| changed.iter().any(|pivot| row.contains_key(pivot));
            let stale = self.rows.range(..=last).filter(|(_, row)| touched(row));
            for pivot in stale.map(|(&pivot, _)| pivot).rev().collect::<Vec<_>>() {
                let mut row = self.rows.remove(&pivot).unwrap_or_default();
                self.reduce(&mut row, pivot + 1);
                self.rows.insert(pivot, row);
            }
        }
        self.rank() > rank
    }

    /// Brings the entries of `vector` from column `from` on below the pivots in their columns.
    pub(super) fn reduce(&self, vector: &mut Vector, mut from: usize) {
        while let Some((&column, value)) = vector.range(from..).next() {
            if let Some(row) = self.rows.get(&column) {
                let quotient = value.div_floor(&row[&column]);
                add_multiple(vector, &-quotient, row);
            }
            from = column + 1;
        }
    }
}
