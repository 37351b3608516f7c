//! The linear invariants of a puzzle, from the Smith normal form of its rules' changes.
//!
//! The changes are first brought to Hermite normal form, which forgets the order of the rules. A
//! row with the pivot 1 only fixes that species' coefficient in terms of later ones, so the Smith
//! form is needed just for the few other rows. The basis is then shortened to be read by people.

use std::collections::BTreeSet;

use itertools::Itertools;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::invariant::{Invariant, dot};
use super::lattice::{Lattice, Vector, add_multiple};
use super::smith::{self, Matrix};
use super::{Puzzle, Trend};

/// Shortening compares all pairs, and nobody reads a larger basis.
const MOST_TO_SHORTEN: usize = 40;
const MOST_PASSES: usize = 20;

impl Puzzle {
    /// A basis of the linear invariants: the exact ones, then the modular ones.
    ///
    /// It depends on the rules' changes alone, and not on their order. If the population is
    /// conserved, it comes first.
    pub fn invariants(&self) -> &[Invariant] {
        self.invariants.get_or_init(|| derive(self))
    }
}

impl Invariant {
    /// The invariant as an expression, such as `(goats + wolves) % 2`.
    pub fn expression(&self, puzzle: &Puzzle) -> String {
        let mut sum = String::new();
        for (&species, weight) in self.weights.iter().sorted_by_key(|(_, w)| w.is_negative()) {
            if !sum.is_empty() {
                sum += if weight.is_negative() { " - " } else { " + " };
            }
            if !weight.magnitude().is_one() {
                sum += &format!("{}*", weight.magnitude());
            }
            sum += &puzzle.spelling(species);
        }
        match (self.modulus.is_zero(), self.weights.len()) {
            (true, _) => sum,
            (false, 1) => format!("{sum} % {}", self.modulus),
            (false, _) => format!("({sum}) % {}", self.modulus),
        }
    }
}

fn derive(puzzle: &Puzzle) -> Vec<Invariant> {
    let species = puzzle.species().len();
    let invariant = |weights, modulus| Invariant { weights, modulus, species };
    let (exact, modular): (Vec<_>, Vec<_>) = generators(puzzle.lattice(), species)
        .into_iter()
        .partition(|(_, modulus)| modulus.is_zero());

    let kernel = Lattice::spanned_by(exact.into_iter().map(|(weights, _)| weights));
    let mut basis = kernel.rows().map(|(_, row)| invariant(row.clone(), 0.into())).collect_vec();
    let keeps_population = puzzle.trend() == Trend::Stays;
    if keeps_population {
        // Only the first row has the first species, so the population can stand in for that row.
        basis[0].weights = (0..species).map(|species| (species, 1.into())).collect();
    }
    let modular = modular.into_iter().map(|(weights, modulus)| invariant(weights, modulus));
    basis.extend(modular.map(|raw| raw.combined(1, &0.into(), &Vector::new())));

    let (fixed, size) = (usize::from(keeps_population), basis.len());
    for _ in (0..MOST_PASSES).filter(|_| size <= MOST_TO_SHORTEN) {
        if (fixed..size).filter(|&at| shorten(&mut basis, at)).count() == 0 {
            break;
        }
    }
    basis[fixed..].sort_by_cached_key(|each| (each.modulus.clone(), each.clumsiness()));
    for invariant in &mut basis {
        if invariant.weights.values().all(Signed::is_negative) {
            *invariant = invariant.combined(-1, &0.into(), &Vector::new());
        }
    }
    basis
}

/// Weights with their modulus, which together generate every invariant.
fn generators(lattice: &Lattice, species: usize) -> Vec<(Vector, BigInt)> {
    let (unit_rows, core_rows): (Vec<_>, Vec<_>) =
        lattice.rows().partition(|(pivot, row)| row[pivot].is_one());
    let core: BTreeSet<usize> = core_rows.iter().flat_map(|(_, row)| row.keys().copied()).collect();
    let dense =
        |row: &Vector| core.iter().map(|c| row.get(c).cloned().unwrap_or_default()).collect();
    let mut matrix: Matrix = core_rows.iter().map(|(_, row)| dense(row)).collect();
    matrix.extend(smith::identity(core.len()));
    smith::diagonalise(&mut matrix, core_rows.len(), core.len());

    let (diagonal, transform) = matrix.split_at(core_rows.len());
    let from_core = (0..core.len()).map(|column| {
        let weights = core.iter().zip(transform).map(|(&s, row)| (s, row[column].clone()));
        let modulus = diagonal.get(column).map_or(BigInt::zero(), |row| row[column].clone());
        (weights.filter(|(_, weight)| !weight.is_zero()).collect::<Vector>(), modulus)
    });
    let pivots: BTreeSet<usize> = unit_rows.iter().map(|&(pivot, _)| pivot).collect();
    let free = (0..species).filter(|s| !core.contains(s) && !pivots.contains(s));
    let from_free = free.map(|species| (Vector::from([(species, 1.into())]), BigInt::zero()));

    let mut unit_columns = vec![Vector::new(); species];
    for &(pivot, row) in &unit_rows {
        for (&column, value) in row.range(pivot + 1..) {
            unit_columns[column].insert(pivot, -value);
        }
    }
    let complete = |(weights, modulus): (Vector, BigInt)| {
        let mut whole = weights.clone();
        weights.iter().for_each(|(&s, weight)| add_multiple(&mut whole, weight, &unit_columns[s]));
        (whole, modulus)
    };
    from_core.chain(from_free).filter(|(_, modulus)| !modulus.is_one()).map(complete).collect()
}

/// Tries each change to one invariant that leaves a basis, and says whether one was for the better.
fn shorten(basis: &mut [Invariant], at: usize) -> bool {
    const MOST_MULTIPLES: i64 = 200;
    let own = &basis[at];
    let modulus = own.modulus.to_i64().unwrap_or(i64::MAX);
    let multiples = || (1..modulus.min(MOST_MULTIPLES)).chain([-1]);
    let units = multiples().filter(|scale| scale.gcd(&modulus) == 1);
    let mut candidates =
        units.map(|unit| own.combined(unit, &0.into(), &Vector::new())).collect_vec();
    for (_, other) in basis.iter().enumerate().filter(|&(place, _)| place != at) {
        let factors = match (modulus, other.modulus.is_zero()) {
            (0, false) => Vec::new(),
            (0, true) => {
                let length = dot(&other.weights, &other.weights);
                let projection = -dot(&own.weights, &other.weights) / length;
                vec![projection, 1.into(), (-1).into()]
            }
            _ => {
                let step = &own.modulus / own.modulus.gcd(&other.modulus);
                multiples().take(8).map(|multiple| &step * multiple).collect()
            }
        };
        candidates.extend(factors.iter().map(|factor| own.combined(1, factor, &other.weights)));
    }
    let neatest = candidates.into_iter().min_by_key(Invariant::clumsiness);
    let better = neatest.filter(|neatest| neatest.clumsiness() < own.clumsiness());
    better.map(|better| basis[at] = better).is_some()
}
