//! Exact solutions of a dense integer system, from one LU factorisation modulo a prime.
//!
//! Each solve modulo the prime gives one more digit of the solution in that base (Dixon's p-adic
//! lifting), and Euclid's algorithm turns enough digits into fractions. So big numbers appear only
//! in the answer, and never in the matrix.

use itertools::Itertools;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

/// So small that [`MOST_COLUMNS`] products of two residues add up within 64 bits.
pub const PRIMES: [u64; 3] = [59_990_027, 59_990_033, 59_990_069];
pub const MOST_COLUMNS: usize = 5_000;

/// The LU factors of a largest square part of a matrix that is invertible modulo a prime.
pub struct Factors {
    prime: u64,
    /// The rows of the square part.
    pub rows: Vec<usize>,
    /// All columns, those of the square part first.
    pub columns: Vec<usize>,
    /// The determinant of the square part modulo the prime, up to its sign.
    pub determinant: u64,
    /// Each row of L left of the diagonal, and the inverse of its diagonal entry.
    lower: Vec<(Vec<u32>, u64)>,
    /// Each whole row of U. The diagonal is 1.
    upper: Vec<Vec<u32>>,
}

impl Factors {
    pub fn new(matrix: &[Vec<i64>], prime: u64) -> Self {
        let width = matrix.first().map_or(0, Vec::len);
        let mut factors = Self {
            prime,
            rows: Vec::new(),
            columns: (0..width).collect(),
            determinant: 1,
            lower: Vec::new(),
            upper: Vec::new(),
        };
        for (at, row) in matrix.iter().enumerate() {
            if factors.rows.len() < width && factors.take_in(row) {
                factors.rows.push(at);
            }
        }
        factors
    }

    /// Eliminates with the rows so far, and keeps the row if anything is left of it.
    fn take_in(&mut self, row: &[i64]) -> bool {
        let prime = self.prime;
        let rank = self.upper.len();
        let residues = self.columns.iter().map(|&at| row[at].rem_euclid(prime as i64) as u64);
        let mut sums = residues.collect_vec();
        let mut lower = Vec::with_capacity(rank);
        for (at, upper) in self.upper.iter().enumerate() {
            let factor = (sums[at] % prime) as u32;
            lower.push(factor);
            if factor != 0 {
                add_multiple(&mut sums[at..], prime as u32 - factor, &upper[at..]);
            }
        }
        let Some(pivot) = (rank..sums.len()).find(|&at| !sums[at].is_multiple_of(prime)) else {
            return false;
        };
        sums.swap(rank, pivot);
        self.columns.swap(rank, pivot);
        self.upper.iter_mut().for_each(|upper| upper.swap(rank, pivot));
        let lead = sums[rank] % prime;
        let inverse = (lead as i64).extended_gcd(&(prime as i64)).x.rem_euclid(prime as i64) as u64;
        self.determinant = self.determinant * lead % prime;
        self.lower.push((lower, inverse));
        self.upper.push(sums.iter().map(|sum| (sum % prime * inverse % prime) as u32).collect());
        true
    }

    /// Solves the square part modulo the prime.
    fn solve(&self, right: &[i128]) -> Vec<u32> {
        let prime = self.prime;
        let less = |value: u64, sum: u64| (value + prime - sum % prime) % prime;
        let mut values = Vec::with_capacity(right.len());
        for ((lower, inverse), right) in self.lower.iter().zip(right) {
            let right = right.rem_euclid(prime.into()) as u64;
            values.push((less(right, dot(lower, &values)) * inverse % prime) as u32);
        }
        for (at, upper) in self.upper.iter().enumerate().rev() {
            values[at] = less(values[at].into(), dot(&upper[at + 1..], &values[at + 1..])) as u32;
        }
        values
    }

    /// The x for which `square` · x = `denominator` · `right`, where `square` is the square part.
    /// The denominator is first multiplied by what it takes to make x whole.
    pub fn solve_exactly(
        &self,
        square: &[Vec<i64>],
        right: &[i64],
        denominator: &mut BigInt,
    ) -> Vec<BigInt> {
        let mut residual = right.iter().map(|&entry| i128::from(entry)).collect_vec();
        let mut solution = vec![BigInt::zero(); right.len()];
        let mut modulus = BigInt::one();
        let mut next_try = 2 * MARGIN;
        loop {
            let digits = self.solve(&residual);
            for (residual, row) in residual.iter_mut().zip(square) {
                let terms = row.iter().zip(&digits).map(|(&a, &x)| i128::from(a) * i128::from(x));
                *residual = (*residual - terms.sum::<i128>()) / i128::from(self.prime);
            }
            solution.iter_mut().zip(digits).for_each(|(sum, digit)| *sum += &modulus * digit);
            modulus *= self.prime;
            if modulus.bits() >= next_try {
                if let Some((numerators, found)) = fractions(&solution, &modulus, denominator) {
                    *denominator = found;
                    return numerators;
                }
                next_try += next_try / 4;
            }
        }
    }
}

/// A row of the system adds up to fewer bits than this. So if the numerators and the denominator
/// are so many bits below the modulus, an equation that holds modulo it holds exactly.
const MARGIN: u64 = 80;

/// Numerators and a multiple of `known` as their denominator, which give `residues` and are all
/// [`MARGIN`] bits below `modulus`.
fn fractions(
    residues: &[BigInt],
    modulus: &BigInt,
    known: &BigInt,
) -> Option<(Vec<BigInt>, BigInt)> {
    let is_small = |number: &BigInt| number.bits() + MARGIN < modulus.bits();
    let half = modulus / 2;
    let mut denominator = known.clone();
    let mut numerators: Vec<BigInt> = Vec::new();
    for residue in residues {
        let mut numerator = (residue * &denominator + &half) % modulus - &half;
        if !is_small(&numerator) {
            let factor;
            (numerator, factor) = fraction(&numerator, modulus)?;
            numerators.iter_mut().for_each(|earlier| *earlier *= &factor);
            denominator *= factor;
        }
        numerators.push(numerator);
    }
    (numerators.iter().all(is_small) && is_small(&denominator)).then_some((numerators, denominator))
}

/// The fraction that gives `residue` with [`MARGIN`] bits to spare, if there is one. It comes before
/// the largest quotient in Euclid's algorithm.
fn fraction(residue: &BigInt, modulus: &BigInt) -> Option<(BigInt, BigInt)> {
    let mut before = (modulus.clone(), BigInt::zero());
    let mut now = (residue.mod_floor(modulus), BigInt::one());
    let mut largest = MARGIN;
    let mut found = None;
    while !now.0.is_zero() {
        let (quotient, remainder) = before.0.div_rem(&now.0);
        if quotient.bits() > largest {
            largest = quotient.bits();
            found = Some((&now.0 * now.1.signum(), now.1.abs()));
        }
        let next = (remainder, before.1 - quotient * &now.1);
        before = std::mem::replace(&mut now, next);
    }
    found
}

fn add_multiple(sums: &mut [u64], factor: u32, row: &[u32]) {
    sums.iter_mut().zip(row).for_each(|(sum, &entry)| *sum += u64::from(factor) * u64::from(entry));
}

fn dot(a: &[u32], b: &[u32]) -> u64 {
    a.iter().zip(b).map(|(&a, &b)| u64::from(a) * u64::from(b)).sum()
}
