//! The Smith normal form of a sparse integer matrix, by elimination with the smallest entry as pivot.
//!
//! Clearing the pivot's row and column leaves remainders that are smaller than it, as in Euclid's
//! algorithm. So each corner ends with a pivot that divides all that is left. The order of the
//! steps decides which basis of the invariants comes out, and with it the class labels.

use itertools::Itertools;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

use super::lattice::{Vector, add_multiple};

/// The diagonal of U·A·V = S up to its last entry that is not zero. Each entry is positive and
/// divides the next.
///
/// A has these `rows`. What is done to its columns is done to the vectors in `transform` too, so
/// unit vectors become the columns of V.
pub fn diagonalise(mut rows: Vec<Vector>, transform: &mut [Vector]) -> Vec<BigInt> {
    let mut diagonal: Vec<BigInt> = Vec::new();
    loop {
        let corner = diagonal.len();
        let rest = &mut rows[corner..];
        // The last pivot divides all that is left, so no entry is smaller.
        let least = diagonal.last().cloned().unwrap_or_else(BigInt::one);
        let Some((row, column)) = smallest(rest, &least) else { return diagonal };
        rest.swap(0, row);
        swap_columns(rest, corner, column);
        transform.swap(corner, column);
        let (own, others) = rest.split_first_mut().expect("the pivot has a row");
        if own[&corner].is_negative() {
            own.values_mut().for_each(|entry| *entry = -&*entry);
        }
        let pivot = own[&corner].clone();
        for other in others.iter_mut() {
            if let Some(entry) = other.get(&corner) {
                add_multiple(other, &-(entry / &pivot), own);
            }
        }
        reduce_first_row(rest, corner, transform);

        // What the pivot does not divide gives a smaller pivot in the next round.
        if rest[1..].iter().any(|row| row.contains_key(&corner)) {
            continue;
        }
        let has_remainder = |row: &Vector| !row.values().all(|entry| entry.is_multiple_of(&pivot));
        match (pivot != least).then(|| rest.iter().position(has_remainder)).flatten() {
            // A remainder in the pivot's own row is a smaller pivot already.
            Some(0) => {}
            // Any other is added to that row, to be divided in the next round.
            Some(row) => {
                let other = rest[row].clone();
                add_multiple(&mut rest[0], &BigInt::one(), &other);
            }
            None => diagonal.push(pivot),
        }
    }
}

/// The row and the column of the first entry of the smallest magnitude, which is at least `least`.
fn smallest(rows: &[Vector], least: &BigInt) -> Option<(usize, usize)> {
    let entries = rows.iter().enumerate().flat_map(|(row, entries)| {
        entries.iter().map(move |(&column, entry)| (entry.magnitude(), (row, column)))
    });
    let up_to_least = entries.take_while_inclusive(|(size, _)| *size != least.magnitude());
    up_to_least.min().map(|(_, place)| place)
}

fn swap_columns(rows: &mut [Vector], a: usize, b: usize) {
    for row in rows.iter_mut().filter(|_| a != b) {
        let moved =
            [row.remove(&a).map(|entry| (b, entry)), row.remove(&b).map(|entry| (a, entry))];
        row.extend(moved.into_iter().flatten());
    }
}

/// Takes multiples of the pivot's column off the later ones, which leaves remainders in its row.
fn reduce_first_row(rows: &mut [Vector], corner: usize, transform: &mut [Vector]) {
    let pivot = &rows[0][&corner];
    let factors = rows[0].range(corner + 1..).map(|(&column, entry)| (column, -(entry / pivot)));
    let factors: Vector = factors.filter(|(_, factor)| !factor.is_zero()).collect();
    for row in rows {
        if let Some(entry) = row.get(&corner).cloned() {
            add_multiple(row, &entry, &factors);
        }
    }
    let own = transform[corner].clone();
    factors.iter().for_each(|(&column, factor)| add_multiple(&mut transform[column], factor, &own));
}

#[cfg(test)]
mod tests {
    use super::super::invariant::dot;
    use super::super::lattice::Lattice;
    use super::*;

    fn sparse(entries: impl Iterator<Item = BigInt>) -> Vector {
        entries.enumerate().filter(|(_, entry)| !entry.is_zero()).collect()
    }

    #[test]
    fn the_rows_of_a_times_v_span_a_diagonal_in_which_each_entry_divides_the_next() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let (rows, columns) = (random.usize(1..6), random.usize(1..6));
            let scale = random.i32(1..4);
            let mut entry = |_| BigInt::from(random.i32(-4..5) * scale);
            let a = (0..rows).map(|_| sparse((0..columns).map(&mut entry))).collect_vec();
            let identity = (0..columns).map(|at| Vector::from([(at, 1.into())])).collect_vec();
            let mut v = identity.clone();
            let diagonal = diagonalise(a.clone(), &mut v);

            let product = a.iter().map(|row| sparse(v.iter().map(|column| dot(row, column))));
            let s = diagonal.iter().cloned().enumerate().map(|entry| Vector::from([entry]));
            assert_eq!(Lattice::spanned_by(product), Lattice::spanned_by(s));
            assert_eq!(Lattice::spanned_by(v), Lattice::spanned_by(identity));
            assert!(diagonal.iter().all(Signed::is_positive));
            assert!(diagonal.iter().tuple_windows().all(|(a, b)| b.is_multiple_of(a)));
        }
    }
}
