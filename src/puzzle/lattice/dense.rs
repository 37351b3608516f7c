//! The Hermite normal form of a dense core, without the huge numbers that elimination goes through.
//!
//! Take independent rows (B F), with B square, and a common denominator d of B⁻¹F and B⁻¹V for a
//! few arbitrary columns V. A vector (x y) is a whole combination of those rows just if
//! x·B⁻¹F = y and x·B⁻¹ is whole. Nearly always x·B⁻¹V being whole is enough for the latter, and
//! the determinant of B tells when it is. So the lattice is the kernel of a map to a few numbers,
//! taken modulo the images of the other rows.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::{One, Zero};

use super::hermite::{Lattice, Vector, add_multiple};
use super::modular::{Factors, MOST_COLUMNS, PRIMES};
use super::sparse::Row;

/// The lattice that `rows` span, unless they have too many columns.
pub fn span(rows: &[Row]) -> Option<Lattice> {
    let names = rows.iter().flatten().map(|&(column, _)| column).unique().sorted().collect_vec();
    if names.len() > MOST_COLUMNS {
        return None;
    }
    let mut matrix = rows.iter().map(|row| written_out(row, &names)).collect_vec();
    mix(&mut matrix, names.len());
    let factors = Factors::new(&matrix, PRIMES[0]);
    let (bound, free) = factors.columns.split_at(factors.rows.len());
    let column = |at: usize| factors.rows.iter().map(|&row| matrix[row][at]).collect_vec();
    let part = |&row: &usize| bound.iter().map(|&at| matrix[row][at]).collect_vec();
    let square = factors.rows.iter().map(part).collect_vec();

    let mut map = Map { images: vec![Vector::new(); bound.len()], denominator: BigInt::one() };
    let probes = map.add_probes(&factors, &square);
    for (coordinate, &at) in (probes..).zip(free) {
        map.add_solution(coordinate, &factors, &square, &column(at));
    }
    let mut relations = map.wholes(probes);
    let of_free = (probes..).map(|coordinate| Vector::from([(coordinate, -&map.denominator)]));
    let mut images = vec![Vector::new(); names.len()];
    for (&at, image) in factors.columns.iter().zip(map.images.into_iter().chain(of_free)) {
        images[at] = image;
    }
    for (_, row) in matrix.iter().enumerate().filter(|(at, _)| !factors.rows.contains(at)) {
        let mut sum = Vector::new();
        row.iter().zip(&images).for_each(|(&by, image)| add_multiple(&mut sum, &by.into(), image));
        relations.insert(sum);
    }
    Some(Lattice::kernel(names.into_iter().zip(images), relations))
}

/// A number that depends on the key alone, so that every run does the same work.
fn arbitrary(key: (usize, usize)) -> u16 {
    FixedState::default().hash_one(key) as u16
}

/// Adds some of the rows beyond the first `width` to each of those. Then B seldom has more cyclic
/// factors than the whole lattice has. A sum that would overflow is left out.
fn mix(matrix: &mut [Vec<i64>], width: usize) {
    const ADDED: usize = 6;
    let (first, spare) = matrix.split_at_mut(width.min(matrix.len()));
    for (at, row) in first.iter_mut().enumerate() {
        for turn in 0..ADDED.min(spare.len()) {
            let other = &spare[usize::from(arbitrary((at, turn))) % spare.len()];
            let sum = row.iter().zip(other).map(|(own, &other)| own.checked_add(other));
            if let Some(sum) = sum.collect() {
                *row = sum;
            }
        }
    }
}

fn written_out(row: &Row, columns: &[usize]) -> Vec<i64> {
    let mut entries = row.iter().peekable();
    let entry = |&column: &usize| entries.next_if(|entry| entry.0 == column).map_or(0, |e| e.1);
    columns.iter().map(entry).collect()
}

/// The rows of d·B⁻¹(V F), as far as they are known.
struct Map {
    images: Vec<Vector>,
    denominator: BigInt,
}

impl Map {
    fn add_solution(&mut self, at: usize, factors: &Factors, square: &[Vec<i64>], right: &[i64]) {
        let before = self.denominator.clone();
        let solution = factors.solve_exactly(square, right, &mut self.denominator);
        let scale = &self.denominator / before;
        for (image, entry) in self.images.iter_mut().zip(solution) {
            if !scale.is_one() {
                image.values_mut().for_each(|entry| *entry *= &scale);
            }
            image.extend((!entry.is_zero()).then_some((at, entry)));
        }
    }

    /// Adds columns to V until they tell all classes of B's rows apart, and says how many it took.
    ///
    /// It takes at least one for each cyclic factor of the group of those classes.
    /// The classes that they tell apart number a divisor of the determinant. The two are compared
    /// modulo each prime, so a cofactor other than 1 would have to be ±1 modulo all of them.
    fn add_probes(&mut self, factors: &Factors, square: &[Vec<i64>]) -> usize {
        let determinant = |prime| {
            let factors = Factors::new(square, prime);
            if factors.rows.len() == square.len() { factors.determinant } else { 0 }
        };
        let determinants = [factors.determinant, determinant(PRIMES[1]), determinant(PRIMES[2])];
        let mut probes = 0;
        loop {
            for _ in 0..=probes / 4 {
                let right = (0..square.len()).map(|row| arbitrary((row, probes)).into());
                self.add_solution(probes, factors, square, &right.collect_vec());
                probes += 1;
            }
            let classes = self.classes(probes);
            let agrees = |(prime, determinant): (u64, u64)| {
                [determinant, (prime - determinant) % prime]
                    .map(BigInt::from)
                    .contains(&(&classes % prime))
            };
            if PRIMES.into_iter().zip(determinants).all(agrees) {
                return probes;
            }
        }
    }

    /// The images whose first `probes` coordinates stand for whole numbers, and whose others are 0.
    fn wholes(&self, probes: usize) -> Lattice {
        Lattice::spanned_by((0..probes).map(|at| Vector::from([(at, self.denominator.clone())])))
    }

    /// How many values the map has modulo the denominator, while it has only the columns of V.
    fn classes(&self, probes: usize) -> BigInt {
        let mut values = self.wholes(probes);
        for image in &self.images {
            values.insert(image.clone());
        }
        values.rows().map(|(pivot, row)| &self.denominator / &row[&pivot]).product()
    }
}
