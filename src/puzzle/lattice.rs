//! Integer lattices in Hermite normal form, the one basis that does not depend on how a lattice
//! was given. Vectors are sparse and unbounded, since nets have many species and minors grow.

use std::collections::BTreeMap;

use itertools::Itertools;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, Zero};

use super::rule::Rule;

/// The entries that are not zero, by column.
pub type Vector = BTreeMap<usize, BigInt>;

pub fn change_of(rule: &Rule) -> Vector {
    rule.changes().iter().map(|&(species, change)| (species, change.into())).collect()
}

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
#[derive(Clone, Debug, Default)]
pub struct Lattice {
    /// Each basis row under its first column, the pivot. A pivot is positive, and the entries
    /// above it are not negative and smaller than it.
    rows: BTreeMap<usize, Vector>,
}

impl Lattice {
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
    fn reduce(&self, vector: &mut Vector, mut from: usize) {
        while let Some((&column, value)) = vector.range(from..).next() {
            if let Some(row) = self.rows.get(&column) {
                let quotient = value.div_floor(&row[&column]);
                add_multiple(vector, &-quotient, row);
            }
            from = column + 1;
        }
    }
}

pub fn dot(a: &[i64], b: &[i64]) -> i64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Reduces a basis pair by pair, as Lagrange and Gauss did in two dimensions: a multiple of one
/// vector is taken off another while that shortens it. `on_step` is given the index of the vector
/// that changed, that of the other, and the multiple.
pub fn shorten(basis: &mut [Vec<i64>], mut on_step: impl FnMut(usize, usize, i64)) {
    let pairs = (0..basis.len()).permutations(2).collect_vec();
    while let Some((long, short, times)) = pairs.iter().find_map(|pair| {
        let (long, short) = (&basis[pair[0]], &basis[pair[1]]);
        let overlap = dot(long, short);
        let length = dot(short, short);
        // This is `overlap / length`, rounded to the nearest whole number.
        let times = (2 * overlap + length).div_euclid(2 * length);
        (2 * overlap.abs() > length).then_some((pair[0], pair[1], times))
    }) {
        basis[long] = basis[long].iter().zip(&basis[short]).map(|(a, b)| a - times * b).collect();
        on_step(long, short, times);
    }
}
