//! The linear forms that a formula can be made of, read off the state equation.
//!
//! A play makes each rule so many times and leaves so many of each species, and the start is
//! linear in those unknowns. The best play is thus an integer program. At an optimum all unknowns
//! are small but those of a basis, which has one for each species. Solving for each basis gives
//! forms that must not be negative, forms that must be whole, and what the play then costs. Which
//! of them matter, and the constants, is left to the data.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;
use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, ToPrimitive, Zero};

use super::objective::Objective;
use crate::puzzle::Puzzle;

/// How many choices of a basis are tried.
const MOST_CHOICES: usize = 5_000;
/// How many of the costs of `best` are compared in pairs, for `steps`.
const MOST_COMPARED: usize = 16;
/// The largest weight or denominator. A larger one would need larger sweeps than are fitted to.
const LARGEST: i64 = 64;

/// So many of the smallest counts, and of the largest, can have weights of their own.
const RANKS_AT_EACH_END: usize = 3;

/// A weight for each species.
pub type LinearForm = Vec<i64>;

pub fn value(form: &[i64], counts: &[u64]) -> i64 {
    form.iter().zip(counts).map(|(weight, &count)| weight * count as i64).sum()
}

#[derive(Default)]
pub struct Forms {
    /// Forms that are compared with constants.
    pub bounds: BTreeSet<LinearForm>,
    /// Forms that are taken modulo a number.
    pub residues: BTreeSet<(LinearForm, i64)>,
    /// Forms that give the value itself, each with its divisor.
    pub costs: BTreeSet<(LinearForm, i64)>,
}

impl Forms {
    pub fn new(puzzle: &Puzzle, objective: Objective) -> Self {
        let alone = (0..puzzle.species().len()).map(|species| species..species + 1);
        Self::of_groups(puzzle, objective, &alone.collect_vec())
    }

    /// Forms over counts in ascending order, for a puzzle whose species are all interchangeable.
    ///
    /// Its bases are far too many to try. But a formula tells only a few ranks from the others, so
    /// two species are kept apart and the rest are lumped. The two then take any ranks near the ends.
    pub fn ranked(puzzle: &Puzzle, objective: Objective) -> Self {
        let species = puzzle.species().len();
        let lumped = Self::of_groups(puzzle, objective, &[0..1, 1..2, 2..species]);
        let ranks = (0..species).filter(|&rank| rank.min(species - 1 - rank) < RANKS_AT_EACH_END);
        let mut forms = Self::default();
        for (first, second) in ranks.tuple_combinations() {
            let spread = |form: &LinearForm| {
                let mut weights = vec![form[2]; species];
                weights[first] = form[0];
                weights[second] = form[1];
                weights
            };
            forms.bounds.extend(lumped.bounds.iter().map(spread));
            forms.residues.extend(lumped.residues.iter().map(|(form, by)| (spread(form), *by)));
            forms.costs.extend(lumped.costs.iter().map(|(form, by)| (spread(form), *by)));
        }
        forms
    }

    /// Forms with a weight for each group of species, whose counts are added up.
    fn of_groups(puzzle: &Puzzle, objective: Objective, groups: &[Range<usize>]) -> Self {
        let species = groups.len();
        // Each unknown has a column, which is what it adds to each count of the start, and a cost.
        let survivors = (0..species).map(|own| {
            let column = (0..species).map(|s| i64::from(s == own)).collect_vec();
            (column, objective.cost_of_survivor())
        });
        let moves = puzzle.rules().iter().map(|rule| {
            let lost = |group: &Range<usize>| group.clone().map(|s| -rule.change(s)).sum();
            let column = groups.iter().map(lost).collect_vec();
            (column, objective.cost_of_move(rule))
        });
        let mut forms = Self::default();
        for basis in survivors.chain(moves).unique().combinations(species).take(MOST_CHOICES) {
            let columns = basis.iter().map(|(column, _)| column).collect_vec();
            // Each row of the inverse gives one unknown in terms of the start's counts.
            let Some(unknowns) = inverse(&columns) else { continue };
            let cost_per_animal = |s: usize| {
                unknowns.iter().zip(&basis).map(|(row, (_, cost))| &row[s] * whole(*cost)).sum()
            };
            let cost = (0..species).map(cost_per_animal).collect_vec();
            forms.costs.extend(over_one_denominator(&cost));
            for (form, denominator) in unknowns.iter().filter_map(|row| over_one_denominator(row)) {
                forms.add(&form, denominator);
            }
        }
        if objective == Objective::Steps {
            // A strategy's length jumps where one way of leaving `best` overtakes another.
            let losses = Self::of_groups(puzzle, Objective::Best, groups).costs;
            let losses = losses.iter().take(MOST_COMPARED);
            for ((a, divisor_a), (b, divisor_b)) in losses.tuple_combinations() {
                let difference = a.iter().zip(b).map(|(a, b)| a * divisor_b - b * divisor_a);
                forms.add(&difference.collect_vec(), 1);
            }
        }
        for subset in (0..species).powerset().skip(1) {
            forms.add(&(0..species).map(|s| i64::from(subset.contains(&s))).collect_vec(), 1);
        }
        forms
    }

    /// Adds the tests that `form / denominator` is not negative, and that it is whole.
    fn add(&mut self, form: &[i64], denominator: i64) {
        let sign = form.iter().find(|weight| **weight != 0).map_or(1, |first| first.signum());
        let common = form.iter().fold(0, |common, weight| weight.gcd(&common)).max(1);
        self.bounds.insert(form.iter().map(|weight| sign * weight / common).collect());
        for modulus in (2..=denominator).filter(|modulus| denominator % modulus == 0) {
            // Any multiple by a unit says the same, so the one with the smallest weights is kept.
            let small =
                |weight: i64| (weight + (modulus - 1) / 2).rem_euclid(modulus) - (modulus - 1) / 2;
            let multiples = (1..modulus).filter(|unit| unit.gcd(&modulus) == 1);
            let multiples =
                multiples.map(|unit| form.iter().map(|weight| small(unit * weight)).collect_vec());
            let neatest = multiples.min_by_key(|form| {
                (size(form), form.iter().map(|weight| *weight < 0).collect_vec(), form.clone())
            });
            self.residues.extend(neatest.map(|form| (form, modulus)));
        }
    }
}

/// The sum of the weights' magnitudes.
pub fn size(form: &[i64]) -> i64 {
    form.iter().map(|weight| weight.abs()).sum()
}

fn whole(number: i64) -> BigRational {
    BigRational::from_integer(number.into())
}

/// Writes fractions as whole numbers over their least common denominator, if all are small.
fn over_one_denominator(weights: &[BigRational]) -> Option<(LinearForm, i64)> {
    let denominator = weights.iter().fold(BigInt::one(), |lcm, weight| lcm.lcm(weight.denom()));
    let small = |number: BigInt| number.to_i64().filter(|number| number.abs() <= LARGEST);
    let numerators = weights.iter().map(|weight| small((weight * &denominator).to_integer()));
    Some((numerators.collect::<Option<_>>()?, small(denominator)?))
}

/// The rows of the inverse of the matrix with these columns, by Gauss-Jordan elimination.
fn inverse(columns: &[&LinearForm]) -> Option<Vec<Vec<BigRational>>> {
    let size = columns.len();
    let row = |at: usize| {
        columns
            .iter()
            .map(move |column| column[at])
            .chain((0..size).map(move |s| i64::from(s == at)))
    };
    let mut rows = (0..size).map(|at| row(at).map(whole).collect_vec()).collect_vec();
    for at in 0..size {
        let found = (at..size).find(|&row| !rows[row][at].is_zero())?;
        rows.swap(at, found);
        let pivot = rows[at].iter().map(|entry| entry / &rows[at][at]).collect_vec();
        for row in rows.iter_mut().filter(|row| !row[at].is_zero()) {
            let factor = row[at].clone();
            row.iter_mut().zip(&pivot).for_each(|(entry, pivot)| *entry -= &factor * pivot);
        }
        rows[at] = pivot;
    }
    Some(rows.into_iter().map(|row| row[size..].to_vec()).collect())
}
