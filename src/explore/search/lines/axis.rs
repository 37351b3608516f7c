//! A direction that cuts everything a start can reach into straight lines, and a key for each line.
//!
//! The axis is a short whole combination of the rules' changes that keeps the population, and
//! along which no rule moves. So a rule maps a stretch of one line onto a stretch of another.

use itertools::Itertools;
use num_traits::ToPrimitive;

use crate::puzzle::lattice::{self, Lattice};
use crate::puzzle::{Puzzle, Rule, Trend};

/// The fields of a key take all but two of the species, and the population.
const MOST_SPECIES: usize = 6;
const KEY_BITS: usize = 25;
/// With these limits every field fits.
const MAX_POPULATION: u64 = 100_000;
const LONGEST_STEP: i64 = 64;

/// The counts of a forest, or a change of them, filled up with zeros.
pub type Point = [i64; MOST_SPECIES];

/// The direction of all lines.
pub struct Axis {
    /// What a step along a line adds to each count.
    pub step: Point,
    /// A key is these times the counts.
    weights: [i128; MOST_SPECIES],
}

/// The point that has `count(s)` of each species `s`.
pub fn point(count: impl Fn(usize) -> i64) -> Point {
    std::array::from_fn(count)
}

impl Axis {
    /// The axis for a search from so many animals, or why there is none.
    pub fn new(puzzle: &Puzzle, population: u64) -> Result<Self, String> {
        if puzzle.trend() == Trend::MayRise {
            return Err("a rule raises the population".into());
        }
        if puzzle.species().len() > MOST_SPECIES {
            return Err(format!("there are more than {MOST_SPECIES} species"));
        }
        if population > MAX_POPULATION {
            return Err(format!("there are more than {MAX_POPULATION} animals"));
        }
        Self::shortest(puzzle).ok_or_else(|| "no short direction crosses every rule".into())
    }

    fn shortest(puzzle: &Puzzle) -> Option<Self> {
        let species = puzzle.species().len();
        // With the population as the first column, all rows but the first keep it.
        let with_growth = |rule: &Rule| {
            let changes =
                lattice::change_of(rule).into_iter().map(|(species, by)| (species + 1, by));
            changes.chain((rule.growth() != 0).then(|| (0, rule.growth().into()))).collect()
        };
        let all = Lattice::spanned_by(puzzle.rules().iter().map(with_growth));
        let small = |row: &lattice::Vector| {
            let entry = |at| row.get(&at).map_or(Some(0), |entry| entry.to_i16().map(i64::from));
            (1..=MOST_SPECIES).map(entry).collect::<Option<Vec<_>>>()
        };
        let level = all.rows().filter(|&(pivot, _)| pivot > 0).map(|(_, row)| small(row));
        let mut basis: Vec<_> = level.collect::<Option<_>>()?;
        lattice::shorten(&mut basis, |_, _, _| ());

        let pairs = basis.iter().permutations(2).cartesian_product(-2..=2);
        let sums = pairs.map(|(pair, times)| point(|s| pair[0][s] + times * pair[1][s]));
        let moves_along = |step: &Point, rule: &Rule| {
            let mut pairs = (0..species).tuple_combinations();
            !rule.changes().is_empty()
                && pairs.all(|(a, b)| step[a] * rule.change(b) == step[b] * rule.change(a))
        };
        let steps = basis.iter().map(|row| point(|s| row[s])).chain(sums);
        let steps = steps.filter(|step| !puzzle.rules().iter().any(|rule| moves_along(step, rule)));
        let length = |step: &Point| step.iter().map(|each| each.abs()).sum::<i64>();
        let step = steps.min_by_key(length).filter(|step| length(step) <= LONGEST_STEP)?;

        // Each field is a sum that a step leaves as it is, and one of them follows from the rest.
        let moving = step.iter().position(|&each| each != 0)?;
        let mut weights = [1 << (KEY_BITS * (species - 2)); MOST_SPECIES];
        for (field, other) in (0..species).filter(|&other| other != moving).skip(1).enumerate() {
            weights[other] += i128::from(step[moving]) << (KEY_BITS * field);
            weights[moving] -= i128::from(step[other]) << (KEY_BITS * field);
        }
        Some(Self { step, weights })
    }

    /// The same for the forests of one line, and larger for a larger population. It is linear.
    pub fn key(&self, counts: &Point) -> i128 {
        self.weights.iter().zip(counts).map(|(&weight, &count)| weight * i128::from(count)).sum()
    }

    /// How many steps from `counts` lead to forests with at least the animals of `needs`.
    /// The range may be reversed.
    #[inline(always)]
    pub fn span(
        &self,
        counts: &Point,
        needs: impl IntoIterator<Item = (usize, u64)>,
    ) -> (i64, i64) {
        let mut from = i64::from(i32::MIN);
        let mut to = i64::from(i32::MAX);
        for (species, need) in needs {
            let spare = counts[species] - need as i64;
            match self.step[species] {
                rise @ 1.. => from = from.max(-spare.div_euclid(rise)),
                fall @ ..0 => to = to.min(spare.div_euclid(-fall) + 1),
                0 if spare < 0 => to = to.min(from),
                0 => {}
            }
        }
        (from, to)
    }

    /// The forest so many steps on.
    pub fn along(&self, from: &Point, steps: i64) -> Point {
        point(|species| from[species] + steps * self.step[species])
    }

    /// How many steps a forest is from the first of its line.
    #[inline(always)]
    pub fn position(&self, counts: &Point) -> i64 {
        let rising = self.step.iter().zip(counts).filter(|(step, _)| **step > 0);
        rising.map(|(step, count)| count.div_euclid(*step)).min().unwrap_or(0)
    }
}
