//! The linear forms that a formula can be made of, read off the state equation.
//!
//! A play makes each rule so many times and leaves so many of each species, and the start is
//! linear in those unknowns. The best play is thus an integer program. At an optimum all unknowns
//! are small but those of a basis, which has one for each species. Solving for each basis gives
//! forms that must not be negative, forms that must be whole, and what the play then costs. Which
//! of them matter, and the constants, is left to the data.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;
use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, ToPrimitive, Zero};

use super::target::{NEVER, Table};
use crate::expr::Expression;
use crate::measures::Measure;
use crate::puzzle::Puzzle;

/// How many choices of a basis are tried.
const MOST_CHOICES: usize = 5_000;
/// How far from zero constants may be at first, unless a rule takes more of a species.
const LEAST_REACH: u64 = 6;
/// How many values are compared in pairs.
const MOST_COMPARED: usize = 20;
/// How many of the slopes that a table has are taken as forms, and the longest step that finds one.
const MOST_SLOPES: usize = 16;
const LONGEST_STEP: u64 = 6;
/// The moduli that are tried on short forms, where the rules do not say which matter.
const SMALL_MODULI: [i64; 2] = [3, 4];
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
    pub values: BTreeSet<(LinearForm, i64)>,
    /// About how far from zero a constant may be.
    pub reach: i64,
}

/// What is added up over a play.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Total {
    Survivors,
    SurvivorsOf(usize),
    Moves,
}

impl Forms {
    pub const MOST_REACH: i64 = 100;

    pub fn new(puzzle: &Puzzle, target: &Expression) -> Self {
        let alone = (0..puzzle.species().len()).map(|species| species..species + 1);
        Self::of_groups(puzzle, target, &alone.collect_vec())
    }

    /// Forms over counts in ascending order, for a puzzle whose species are all interchangeable.
    ///
    /// Its bases are far too many to try. But a formula tells only a few ranks from the others, so
    /// two species are kept apart and the rest are lumped. The two then take any ranks near the ends.
    pub fn ranked(puzzle: &Puzzle, target: &Expression) -> Self {
        let species = puzzle.species().len();
        let lumped = Self::of_groups(puzzle, target, &[0..1, 1..2, 2..species]);
        let ranks = (0..species).filter(|&rank| rank.min(species - 1 - rank) < RANKS_AT_EACH_END);
        let mut forms = Self { reach: lumped.reach, ..Self::default() };
        for (first, second) in ranks.tuple_combinations() {
            let spread = |form: &LinearForm| {
                let mut weights = vec![form[2]; species];
                weights[first] = form[0];
                weights[second] = form[1];
                weights
            };
            forms.bounds.extend(lumped.bounds.iter().map(spread));
            forms.residues.extend(lumped.residues.iter().map(|(form, by)| (spread(form), *by)));
            forms.values.extend(lumped.values.iter().map(|(form, by)| (spread(form), *by)));
        }
        forms
    }

    /// Forms with a weight for each group of species, whose counts are added up.
    fn of_groups(puzzle: &Puzzle, target: &Expression, groups: &[Range<usize>]) -> Self {
        let species = groups.len();
        let measures = Vec::from_iter(target.measures());
        // The best of some total is an integer program. Anything else may turn on any total, and on
        // where one way of leaving `best` overtakes another.
        let totals = match measures[..] {
            _ if target.is_condition() => vec![],
            [Measure::Best | Measure::Worst] => vec![Total::Survivors],
            [Measure::Steps] => vec![Total::Moves],
            _ => (0..species)
                .map(Total::SurvivorsOf)
                .chain([Total::Survivors, Total::Moves])
                .collect(),
        };
        let is_plain = totals == [Total::Survivors];
        let taken = puzzle.rules().iter().flat_map(|rule| rule.takes()).map(|&(_, count)| count);
        let reach = taken.fold(LEAST_REACH, u64::max).min(Self::MOST_REACH as u64) as i64;
        let mut forms = Self { reach, ..Self::default() };
        let mut populations = BTreeSet::new();
        for Basis { survivors, unknowns } in bases(puzzle, groups) {
            let value = |total| {
                let counted = unknowns.iter().zip(&survivors).filter(|(_, survivor)| match total {
                    Total::Survivors => survivor.is_some(),
                    Total::SurvivorsOf(own) => **survivor == Some(own),
                    Total::Moves => survivor.is_none(),
                });
                let weight = |s: usize| counted.clone().map(|(row, _)| &row[s]).sum();
                over_one_denominator(&(0..species).map(weight).collect_vec())
            };
            forms.values.extend(totals.iter().copied().filter_map(value));
            populations.extend(value(Total::Survivors));
            for (form, denominator) in unknowns.iter().filter_map(|row| over_one_denominator(row)) {
                forms.add(&form, denominator);
            }
        }
        forms.values.insert((vec![0; species], 1));
        if !is_plain {
            forms.compare(populations.iter().take(MOST_COMPARED));
        }
        for subset in (0..species).powerset().skip(1) {
            forms.add(&(0..species).map(|s| i64::from(subset.contains(&s))).collect_vec(), 1);
        }
        let follows_from_bases = |measure| Measure::OF_FATE.contains(measure);
        if measures.is_empty() || !measures.iter().all(follows_from_bases) {
            forms.add_short_forms(species);
        }
        forms
    }

    /// Adds the tests of which of two values is larger.
    fn compare<'v>(&mut self, values: impl Iterator<Item = &'v (LinearForm, i64)> + Clone) {
        for ((a, divisor_a), (b, divisor_b)) in values.tuple_combinations() {
            let difference = a.iter().zip(b).map(|(a, b)| a * divisor_b - b * divisor_a);
            self.add(&difference.collect_vec(), 1);
        }
    }

    /// Adds the differences of counts, and small moduli for all short forms.
    fn add_short_forms(&mut self, species: usize) {
        for (a, b) in (0..species).tuple_combinations() {
            self.add(&(0..species).map(|s| i64::from(s == a) - i64::from(s == b)).collect_vec(), 1);
        }
        let is_short = |form: &&LinearForm| size(form) <= 3 || form.iter().all_equal();
        let short = self.bounds.iter().filter(is_short).cloned().collect_vec();
        for (form, modulus) in short.iter().cartesian_product(SMALL_MODULI) {
            self.add(form, modulus);
        }
    }

    /// Adds the commonest slopes of a table as values. The rules say nothing of those of an
    /// expression such as `2*best - most(a + 3*b)`.
    pub fn add_slopes(&mut self, table: &Table) {
        let finite = table.iter().filter(|(_, value)| *value != NEVER);
        let values: HashMap<&[u64], i64> = finite.map(|row| (&row.0[..], row.1)).collect();
        let slope = |counts: &[u64], step: u64| {
            let along = |species: usize| {
                let mut moved = counts.to_vec();
                let mut next = || {
                    moved[species] += step;
                    values.get(&moved[..]).copied()
                };
                let [second, third] = [next()?, next()?];
                let rise = second.checked_sub(values[counts])?;
                (third.checked_sub(second)? == rise).then(|| whole(rise) / whole(step as i64))
            };
            over_one_denominator(&(0..counts.len()).map(along).collect::<Option<Vec<_>>>()?)
        };
        let places = values.keys().cartesian_product(1..=LONGEST_STEP);
        let slopes = places.filter_map(|(counts, step)| slope(counts, step)).counts();
        let commonest =
            slopes.into_iter().map(|(slope, times)| (times, slope)).k_largest(MOST_SLOPES);
        let new = commonest.map(|(_, slope)| slope).filter(|slope| !self.values.contains(slope));
        let new = new.collect_vec();
        self.compare(new.iter());
        self.values.extend(new);
    }

    /// Adds the tests that `form / denominator` is not negative, and that it is whole.
    fn add(&mut self, form: &[i64], denominator: i64) {
        let sign = form.iter().find(|weight| **weight != 0).map_or(1, |first| first.signum());
        let common = form.iter().fold(0, |common, weight| weight.gcd(&common)).max(1);
        if size(form) == 0 {
            return;
        }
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

/// One choice of the unknowns that are large.
struct Basis {
    /// The species of each unknown that counts survivors. The others count moves.
    survivors: Vec<Option<usize>>,
    /// Each unknown in terms of the start's counts.
    unknowns: Vec<Vec<BigRational>>,
}

fn bases(puzzle: &Puzzle, groups: &[Range<usize>]) -> impl Iterator<Item = Basis> {
    let species = groups.len();
    // Each unknown has a column, which is what it adds to each count of the start.
    let survivors = (0..species)
        .map(move |own| ((0..species).map(|s| i64::from(s == own)).collect_vec(), Some(own)));
    let moves = puzzle.rules().iter().map(|rule| {
        let lost = |group: &Range<usize>| group.clone().map(|s| -rule.change(s)).sum();
        (groups.iter().map(lost).collect_vec(), None)
    });
    let choices = survivors.chain(moves).unique().combinations(species).take(MOST_CHOICES);
    choices.filter_map(|basis| {
        let unknowns = inverse(&basis.iter().map(|(column, _)| column).collect_vec())?;
        Some(Basis { survivors: basis.iter().map(|(_, survivor)| *survivor).collect(), unknowns })
    })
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
