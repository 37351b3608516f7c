//! The Smith normal form of an integer matrix, by elimination with the smallest entry as pivot.
//!
//! Clearing the pivot's row and column leaves remainders that are smaller than it, as in Euclid's
//! algorithm. So each corner ends with a pivot that divides all that is left.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, Zero};

pub type Matrix = Vec<Vec<BigInt>>;

/// Brings the top left `rows` × `columns` of `matrix` to Smith normal form: diagonal, with no
/// negative entry, and each entry dividing the next.
///
/// Whole rows and whole columns are operated on. So of U·A·V = S, an identity matrix put to the
/// right of A becomes U, and one put below it becomes V.
pub fn diagonalise(matrix: &mut Matrix, rows: usize, columns: usize) {
    for corner in 0..rows.min(columns) {
        loop {
            let cells = (corner..rows).flat_map(|row| (corner..columns).map(move |at| (row, at)));
            let filled = cells.clone().filter(|&(row, column)| !matrix[row][column].is_zero());
            let Some((row, column)) = filled.min_by_key(|&(row, at)| matrix[row][at].magnitude())
            else {
                return;
            };
            matrix.swap(corner, row);
            matrix.iter_mut().for_each(|row| row.swap(corner, column));
            if matrix[corner][corner].is_negative() {
                matrix[corner].iter_mut().for_each(|entry| *entry = -&*entry);
            }
            let pivot = matrix[corner][corner].clone();
            for row in corner + 1..rows {
                add_row(matrix, row, &-(&matrix[row][corner] / &pivot), corner);
            }
            for column in corner + 1..columns {
                let quotient = &matrix[corner][column] / &pivot;
                for row in matrix.iter_mut().filter(|row| !row[corner].is_zero()) {
                    let multiple = &quotient * &row[corner];
                    row[column] -= multiple;
                }
            }
            // What the pivot does not divide gives a smaller pivot in the next round.
            let mut cleared = (corner + 1..rows).map(|row| &matrix[row][corner]);
            if !cleared.all(Zero::is_zero) {
                continue;
            }
            match cells.into_iter().find(|&(row, at)| !matrix[row][at].is_multiple_of(&pivot)) {
                // A remainder in the pivot's own row is a smaller pivot already.
                Some((row, _)) if row == corner => {}
                // Any other is added to that row, to be divided in the next round.
                Some((row, _)) => add_row(matrix, corner, &BigInt::from(1), row),
                None => break,
            }
        }
    }
}

fn add_row(matrix: &mut Matrix, target: usize, factor: &BigInt, source: usize) {
    let source = matrix[source].clone();
    matrix[target].iter_mut().zip(source).for_each(|(entry, other)| *entry += factor * other);
}

pub fn identity(size: usize) -> Matrix {
    (0..size).map(|row| (0..size).map(|column| u8::from(row == column).into()).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::super::lattice::Lattice;
    use super::*;

    fn product(a: &Matrix, b: &Matrix) -> Matrix {
        let entry =
            |row: &[BigInt], column: usize| row.iter().zip(b).map(|(x, y)| x * &y[column]).sum();
        a.iter().map(|row| (0..b[0].len()).map(|column| entry(row, column)).collect()).collect()
    }

    fn is_unimodular(matrix: &Matrix) -> bool {
        let sparse =
            |row: &Vec<BigInt>| (0..).zip(row.clone()).filter(|e| !e.1.is_zero()).collect();
        let lattice = Lattice::spanned_by(matrix.iter().map(sparse));
        lattice.rank() == matrix.len() && lattice.rows().all(|(at, row)| row[&at] == 1.into())
    }

    #[test]
    fn u_times_a_times_v_is_diagonal_and_each_entry_divides_the_next() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let (rows, columns) = (random.usize(1..6), random.usize(1..6));
            let scale = random.i32(1..4);
            let mut entry = |_| BigInt::from(random.i32(-4..5) * scale);
            let a: Matrix = (0..rows).map(|_| (0..columns).map(&mut entry).collect()).collect();
            let mut work: Matrix =
                a.iter().zip(identity(rows)).map(|(a, i)| [a.clone(), i].concat()).collect();
            work.extend(identity(columns));
            diagonalise(&mut work, rows, columns);

            let s: Matrix = work[..rows].iter().map(|row| row[..columns].to_vec()).collect();
            let u: Matrix = work[..rows].iter().map(|row| row[columns..].to_vec()).collect();
            let v = work[rows..].to_vec();
            assert_eq!(product(&product(&u, &a), &v), s);
            assert!(is_unimodular(&u) && is_unimodular(&v));
            for (row, column) in itertools::iproduct!(0..rows, 0..columns) {
                assert!(s[row][column].is_zero() || row == column && s[row][column].is_positive());
            }
            assert!((1..rows.min(columns)).all(|at| s[at][at].is_multiple_of(&s[at - 1][at - 1])));
        }
    }
}
