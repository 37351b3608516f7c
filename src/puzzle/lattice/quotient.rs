//! Forests modulo the rules' changes, as a group with few generators and relations.
//!
//! The Hermite normal form takes its pivots in the order of the species, and on the way its rows
//! fill in with huge numbers. So the group is found first, with the pivots that are cheapest:
//! sparse elimination gives most species in terms of a small core. The Hermite normal form is then
//! the kernel of the map from the species to that group.

use itertools::Itertools;
use num_traits::One;

use super::dense;
use super::hermite::{Lattice, Vector, add_multiple};
use super::sparse::{self, Eliminated, Row};
use crate::puzzle::rule::Rule;

/// A core with fewer rows than this, or with fewer entries in a row on average, is quick as it is.
const LEAST_DENSE: usize = 12;

pub fn change_of(rule: &Rule) -> Vector {
    unbounded(rule.changes())
}

fn unbounded(row: &[(usize, i64)]) -> Vector {
    row.iter().map(|&(column, entry)| (column, entry.into())).collect()
}

/// Whole vectors modulo a lattice.
pub struct Quotient {
    /// Each species in terms of those that were not eliminated, reduced by the relations.
    images: Vec<Vector>,
    /// The part of the lattice that has only those species.
    relations: Lattice,
}

impl Quotient {
    /// Each row has its entries that are not zero, in the order of their columns.
    pub fn new(rows: impl IntoIterator<Item = Row>, columns: usize) -> Self {
        let rows = rows.into_iter().unique().collect();
        let Eliminated { pivots, core } = sparse::eliminate(rows, columns);
        let entries: usize = core.iter().map(Vec::len).sum();
        let is_dense = core.len() >= LEAST_DENSE && entries >= LEAST_DENSE * core.len();
        let modular = is_dense.then(|| dense::span(&core)).flatten();
        let core =
            modular.unwrap_or_else(|| Lattice::spanned_by(core.iter().map(|r| unbounded(r))));

        let reduced = |mut vector| {
            core.reduce(&mut vector, 0);
            vector
        };
        let mut images = (0..columns).map(|at| reduced(unbounded(&[(at, 1)]))).collect_vec();
        let mut relations = Vec::new();
        for (pivot, row) in pivots.into_iter().rev() {
            let mut image = Vector::new();
            row.iter().for_each(|&(at, by)| add_multiple(&mut image, &by.into(), &images[at]));
            // No row so far has the pivot's column, so its image is still itself.
            let own = image[&pivot].clone();
            if own.magnitude().is_one() {
                add_multiple(&mut images[pivot], &-own, &image);
                core.reduce(&mut images[pivot], 0);
            } else {
                relations.push(reduced(image));
            }
        }
        relations.extend(core.rows().map(|(_, row)| row.clone()));
        let relations = Lattice::spanned_by(relations);
        images.iter_mut().for_each(|image| relations.reduce(image, 0));
        Self { images, relations }
    }

    /// A basis of the lattice, each row with its pivot's column. It is like the Hermite normal form
    /// for some other order of the species: no other row has the column of a pivot that is 1.
    pub fn basis(&self) -> Vec<(usize, Vector)> {
        let eliminated =
            self.images.iter().enumerate().filter(|(at, image)| !image.contains_key(at));
        let unit_rows = eliminated.map(|(at, image)| {
            let negated = image.iter().map(|(&column, entry)| (column, -entry));
            (at, negated.chain([(at, 1.into())]).collect())
        });
        let others = self.relations.rows().filter(|(pivot, row)| !row[pivot].is_one());
        unit_rows.chain(others.map(|(pivot, row)| (pivot, row.clone()))).collect()
    }

    /// The lattice, in Hermite normal form.
    pub fn into_lattice(self) -> Lattice {
        Lattice::kernel(self.images.into_iter().enumerate(), self.relations)
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// Rows of up to `length` entries, each up to `size` times a common factor.
    fn random_rows(random: &mut Rng, columns: usize, length: usize, size: i64) -> Vec<Row> {
        let scale = *random.choice(&[1, 1, 2, 6]).unwrap();
        let row = |random: &mut Rng| {
            let places = random.choose_multiple(0..columns, length).into_iter().sorted();
            let entries = places.map(|at| (at, scale * random.i64(-size..=size)));
            entries.filter(|&(_, entry)| entry != 0).collect()
        };
        let count = *random.choice(&[columns / 2, columns, columns, 2 * columns]).unwrap();
        (0..count).map(|_| row(random)).collect()
    }

    fn plain(rows: &[Row]) -> Lattice {
        Lattice::spanned_by(rows.iter().map(|row| unbounded(row)))
    }

    #[test]
    fn the_lattice_is_the_one_that_plain_insertion_gives() {
        let mut random = Rng::with_seed(1);
        for (_, length, size) in itertools::iproduct!(0..15, [2, 3, 5, 14], [1, 3, 60, 1_000_000]) {
            let columns = random.usize(1..if length < 5 { 50 } else { 20 });
            let rows = random_rows(&mut random, columns, length, size);
            let quotient = Quotient::new(rows.clone(), columns);
            let basis = quotient.basis().into_iter().map(|(_, row)| row).collect_vec();
            let expected = plain(&rows);
            assert_eq!(basis.len(), expected.rank(), "{rows:?}");
            assert_eq!(Lattice::spanned_by(basis), expected, "{rows:?}");
            assert_eq!(quotient.into_lattice(), expected, "{rows:?}");
        }
    }

    #[test]
    fn so_is_that_of_the_dense_method() {
        let mut random = Rng::with_seed(2);
        for (_, length, size) in itertools::iproduct!(0..25, [2, 10], [1, 9, 1 << 60]) {
            let columns = random.usize(1..11);
            let rows = random_rows(&mut random, columns, length, size);
            assert_eq!(dense::span(&rows), Some(plain(&rows)), "{rows:?}");
        }
    }

    #[test]
    fn a_determinant_that_its_primes_divide_does_not_mislead_the_dense_method() {
        for prime in super::super::modular::PRIMES.map(|prime| prime as i64) {
            for corner in [prime, prime + 1, prime - 1, prime * prime] {
                let rows = [vec![(0, 1), (1, 2), (2, 5)], vec![(0, 3), (1, 6 + corner), (2, 15)]];
                assert_eq!(dense::span(&rows), Some(plain(&rows)), "{rows:?}");
                let rows = [vec![(0, corner)]];
                assert_eq!(dense::span(&rows), Some(plain(&rows)), "{rows:?}");
            }
        }
    }
}
