//! The linear forms that a formula can be made of, read off the state equation.
//!
//! A play makes each rule so many times and leaves so many of each species, and the start is
//! linear in those unknowns. At an optimum all but as many as there are species are small. Solving
//! for each choice of the others gives forms that must not be negative, forms that must be whole,
//! and what the play then costs. Which of them matter, and the constants, is left to the data.

use std::collections::BTreeSet;

use itertools::Itertools;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, ToPrimitive, Zero};

use crate::measures::Measure;
use crate::puzzle::Puzzle;

/// How many choices of unknowns are solved for.
const MOST_CHOICES: usize = 5_000;
const MOST_RIVALS: usize = 16;
/// Larger weights and denominators would need larger sweeps than are fitted to.
const LARGEST: i64 = 64;

/// A weight for each species.
pub type Form = Vec<i64>;

pub fn value(form: &[i64], counts: &[u64]) -> i64 {
    form.iter().zip(counts).map(|(weight, &count)| weight * count as i64).sum()
}

#[derive(Default)]
pub struct Forms {
    /// To be compared with constants.
    pub bounds: BTreeSet<Form>,
    /// To be taken modulo a number.
    pub residues: BTreeSet<(Form, i64)>,
    /// To be divided by a number, for the value itself.
    pub costs: BTreeSet<(Form, i64)>,
}

impl Forms {
    /// The costs are of `N - best`, `worst` or `steps`, each of which a play keeps small.
    pub fn new(puzzle: &Puzzle, measure: Measure) -> Self {
        let species = puzzle.species().len();
        // Each unknown, with what it adds to each count of the start, and to the cost.
        let rules = puzzle.rules().iter().map(|rule| {
            let cost = match measure {
                Measure::Best => -rule.growth(),
                Measure::Worst => 0,
                _ => 1,
            };
            ((0..species).map(|s| -rule.change(s)).collect_vec(), cost)
        });
        let left = (0..species).map(|own| {
            (
                (0..species).map(|s| i64::from(s == own)).collect_vec(),
                i64::from(measure == Measure::Worst),
            )
        });
        let mut forms = Self::default();
        for chosen in left.chain(rules).unique().combinations(species).take(MOST_CHOICES) {
            let Some(solutions) = inverse(&chosen.iter().map(|(column, _)| column).collect_vec())
            else {
                continue;
            };
            let weighted = |s: usize| {
                solutions.iter().zip(&chosen).map(|(row, (_, cost))| &row[s] * whole(*cost)).sum()
            };
            forms.costs.extend(over_one_denominator(&(0..species).map(weighted).collect_vec()));
            solutions
                .iter()
                .filter_map(|row| over_one_denominator(row))
                .for_each(|(form, below)| forms.add(&form, below));
        }
        if measure == Measure::Steps {
            // A strategy's length jumps where one way of leaving `best` overtakes another.
            let losses =
                Self::new(puzzle, Measure::Best).costs.into_iter().take(MOST_RIVALS).collect_vec();
            for ((a, below_a), (b, below_b)) in losses.iter().tuple_combinations() {
                forms
                    .add(&a.iter().zip(b).map(|(a, b)| a * below_b - b * below_a).collect_vec(), 1);
            }
        }
        for subset in (0..species).powerset().skip(1) {
            forms.add(&(0..species).map(|s| i64::from(subset.contains(&s))).collect_vec(), 1);
        }
        forms
    }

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

pub fn size(form: &[i64]) -> i64 {
    form.iter().map(|weight| weight.abs()).sum()
}

fn whole(number: i64) -> BigRational {
    BigRational::from_integer(number.into())
}

fn over_one_denominator(weights: &[BigRational]) -> Option<(Form, i64)> {
    let below =
        weights.iter().fold(num_bigint::BigInt::one(), |below, weight| below.lcm(weight.denom()));
    let small =
        |number: num_bigint::BigInt| number.to_i64().filter(|number| number.abs() <= LARGEST);
    Some((
        weights
            .iter()
            .map(|weight| small((weight * &below).to_integer()))
            .collect::<Option<_>>()?,
        small(below)?,
    ))
}

/// The rows of the inverse of the matrix with these columns, by Gauss and Jordan.
fn inverse(columns: &[&Form]) -> Option<Vec<Vec<BigRational>>> {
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
