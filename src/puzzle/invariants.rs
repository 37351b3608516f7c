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
use super::lattice::{Lattice, Quotient, Vector, add_multiple};
use super::smith;
use super::{Puzzle, Rule, Trend};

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

/// A basis of the invariants of some rules, over the species that they change.
/// It is the quickest to find, and not meant to be read.
pub(super) fn any_basis(rules: &[&Rule], species: usize) -> Vec<Invariant> {
    let changed = rules.iter().flat_map(|rule| rule.changes()).map(|&(species, _)| species);
    let changed = changed.sorted_unstable().dedup().collect_vec();
    let place = |species: usize| changed.partition_point(|&other| other < species);
    let row = |rule: &&Rule| rule.changes().iter().map(|&(s, by)| (place(s), by)).collect();
    let basis = Quotient::new(rules.iter().map(row), changed.len()).basis();
    let invariant = |(weights, modulus): (Vector, BigInt)| {
        let weights = weights.into_iter().map(|(at, weight)| (changed[at], weight)).collect();
        Invariant { weights, modulus, species }.reduced()
    };
    let rows = basis.iter().map(|(pivot, row)| (*pivot, row));
    generators(rows, changed.len()).into_iter().map(invariant).collect()
}

fn derive(puzzle: &Puzzle) -> Vec<Invariant> {
    let species = puzzle.species().len();
    let invariant = |weights, modulus| Invariant { weights, modulus, species };
    let (exact, modular): (Vec<_>, Vec<_>) = generators(puzzle.lattice().rows(), species)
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
    basis.extend(modular.map(Invariant::reduced));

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
    let is_kept = |each: &Invariant| puzzle.rules.iter().all(|rule| each.is_kept_by(rule));
    assert!(basis.iter().all(is_kept), "a bug: some rule changes a derived invariant");
    basis
}

/// Weights with their modulus, which together generate every invariant.
/// `basis` has rows with their pivots' columns, and no other row has the column of a pivot of 1.
fn generators<'l>(
    basis: impl Iterator<Item = (usize, &'l Vector)>,
    species: usize,
) -> Vec<(Vector, BigInt)> {
    let (unit_rows, core_rows): (Vec<_>, Vec<_>) =
        basis.partition(|(pivot, row)| row[pivot].is_one());
    let core = core_rows.iter().flat_map(|(_, row)| row.keys().copied()).sorted().dedup();
    let core = core.collect_vec();
    let place = |species: &usize| core.partition_point(|other| other < species);
    let renumbered =
        |row: &Vector| row.iter().map(|(s, entry)| (place(s), entry.clone())).collect();
    let unit = |species: usize| Vector::from([(species, 1.into())]);
    let mut transform = core.iter().copied().map(unit).collect_vec();
    let matrix = core_rows.iter().map(|(_, row)| renumbered(row)).collect();
    let diagonal = smith::diagonalise(matrix, &mut transform);

    let moduli = diagonal.into_iter().chain(std::iter::repeat(BigInt::zero()));
    let from_core = transform.into_iter().zip(moduli);
    let pivots: BTreeSet<usize> = unit_rows.iter().map(|&(pivot, _)| pivot).collect();
    let free = (0..species).filter(|s| core.binary_search(s).is_err() && !pivots.contains(s));
    let from_free = free.map(|species| (unit(species), BigInt::zero()));

    let mut unit_columns = vec![Vector::new(); species];
    for &(pivot, row) in &unit_rows {
        for (&column, value) in row.iter().filter(|&(&column, _)| column != pivot) {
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
    let size = own.size();
    let units = units.filter(|&unit| !own.outgrows(&size, unit));
    let nothing = Vector::new();
    let mut changes = units.map(|unit| (unit, BigInt::zero(), &nothing)).collect_vec();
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
        changes.extend(factors.into_iter().map(|factor| (1, factor, &other.weights)));
    }
    let candidates =
        changes.iter().map(|(scale, factor, other)| own.combined(*scale, factor, other));
    let neatest = candidates.min_by_key(Invariant::clumsiness);
    let better = neatest.filter(|neatest| neatest.clumsiness() < own.clumsiness());
    better.map(|better| basis[at] = better).is_some()
}
