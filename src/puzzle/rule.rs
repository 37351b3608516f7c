//! A rule: what it takes, what it gives, and how it acts on a forest.

use std::collections::BTreeMap;

use itertools::Itertools;
use num_bigint::BigInt;
use num_rational::{BigRational, Ratio};

use crate::expr::{Arithmetic, Bind, Circuit, Input, Wire};
use crate::forest::Forest;

/// The animals on one side of a rule: species, each with a count above zero, in declared order.
pub type Side = Vec<(usize, u64)>;

/// What a move takes and what it gives. They are kept apart, so `r + s -> r` needs an `r`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    name: String,
    takes: Side,
    gives: Side,
    changes: Vec<(usize, i64)>,
    rate: Ratio<u64>,
}

/// What a puzzle's rules do to the population.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trend {
    /// Every rule lowers it, so there are no cycles. A puzzle with no rules is here too.
    Falls,
    /// Every rule keeps it.
    Stays,
    /// Some rules lower it and the others keep it.
    FallsOrStays,
    /// Some rule raises it.
    MayRise,
}

impl Trend {
    pub fn of<'r>(rules: impl Iterator<Item = &'r Rule>) -> Self {
        match rules.map(|rule| rule.growth().signum()).minmax().into_option() {
            None | Some((_, -1)) => Self::Falls,
            Some((0, 0)) => Self::Stays,
            Some((_, 0)) => Self::FallsOrStays,
            Some(_) => Self::MayRise,
        }
    }
}

impl Rule {
    /// The most animals of one species on one side of a rule.
    pub const MAX_COEFFICIENT: u64 = 1_000_000_000;

    /// A species may come more than once on a side, in any order.
    pub(crate) fn new(name: String, takes: Side, gives: Side) -> Self {
        let (takes, gives) = (tidy(takes), tidy(gives));
        let taken = takes.iter().map(|&(species, count)| (species, -(count as i64)));
        let given = gives.iter().map(|&(species, count)| (species, count as i64));
        let changes = tidy(taken.chain(given));
        Self { name, takes, gives, changes, rate: Ratio::from_integer(1) }
    }

    pub(crate) fn with_rate(self, rate: Ratio<u64>) -> Self {
        Self { rate, ..self }
    }

    pub(crate) fn named(self, name: String) -> Self {
        Self { name, ..self }
    }

    /// The rule that undoes this one.
    pub(crate) fn reversed(&self) -> Self {
        Self::new(self.name.clone(), self.gives.clone(), self.takes.clone())
    }

    /// The name in the puzzle file, or `r1`, `r2`, … by position.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The animals that must be there, as species and counts.
    pub fn takes(&self) -> &[(usize, u64)] {
        &self.takes
    }

    /// The animals that are left in their place, as species and counts.
    pub fn gives(&self) -> &[(usize, u64)] {
        &self.gives
    }

    /// The counts that a move changes, and by how much.
    pub fn changes(&self) -> &[(usize, i64)] {
        &self.changes
    }

    /// The rate in random play, as a numerator and a denominator with no common factor.
    pub fn rate(&self) -> Ratio<u64> {
        self.rate
    }

    /// The weight in random play at a forest: the rate, times the number of ways to pick the
    /// animals that the rule takes. It is zero where the rule does not apply.
    pub fn weight(&self, forest: &Forest) -> BigRational {
        let ways = self.takes.iter().map(|&(species, count)| {
            num_integer::binomial(BigInt::from(forest[species]), count.into())
        });
        BigRational::new(ways.product::<BigInt>() * *self.rate.numer(), (*self.rate.denom()).into())
    }

    pub(crate) fn taken(&self, species: usize) -> u64 {
        entry(&self.takes, species)
    }

    pub(crate) fn animals_taken(&self) -> u64 {
        self.takes.iter().map(|(_, count)| count).sum()
    }

    pub(crate) fn change(&self, species: usize) -> i64 {
        entry(&self.changes, species)
    }

    /// How much a move changes the population.
    pub fn growth(&self) -> i64 {
        self.changes.iter().map(|(_, change)| change).sum()
    }

    /// Whether the animals that the rule takes are there.
    pub fn applies(&self, counts: &[u64]) -> bool {
        self.takes.iter().all(|&(species, count)| counts[species] >= count)
    }

    /// The forest after one move, if the rule applies.
    pub fn apply(&self, forest: &Forest) -> Option<Forest> {
        self.applies(forest).then(|| {
            let mut after = forest.clone();
            self.repeat(&mut after, 1);
            after
        })
    }

    /// How many moves of this rule can be made in a row.
    pub(crate) fn repeats(&self, counts: &[u64]) -> u64 {
        if !self.applies(counts) {
            return 0;
        }
        let falling = self.changes.iter().filter(|(_, change)| *change < 0);
        let limits =
            falling.map(|&(s, change)| (counts[s] - self.taken(s)) / change.unsigned_abs());
        limits.min().map_or(u64::MAX, |more| more + 1)
    }

    /// Makes so many moves, or takes them back if that is negative. They must be possible.
    pub(crate) fn repeat(&self, forest: &mut Forest, times: i64) {
        for &(species, change) in &self.changes {
            forest.0[species] = forest[species].wrapping_add_signed(change * times);
        }
    }

    /// [`Self::applies`] in gates. `bind` supplies the counts.
    pub(crate) fn guard(&self, circuit: &mut Circuit, mut bind: impl Bind) -> Wire {
        self.takes.iter().fold(Wire::TRUE, |guard, &(species, least)| {
            let count = bind(circuit, Input::Count(species));
            let enough = circuit.at_least(count, least as i64);
            circuit.and(guard, enough)
        })
    }

    /// The condition that the rule applies, and leads past the population `max`.
    pub(crate) fn leaves(&self, max: i64, circuit: &mut Circuit, mut bind: impl Bind) -> Wire {
        if self.growth() <= 0 {
            return Wire::FALSE;
        }
        let population = bind(circuit, Input::Population);
        let is_near = circuit.at_least(population, max - self.growth() + 1);
        let applies = self.guard(circuit, bind);
        circuit.and(is_near, applies)
    }

    /// [`Self::apply`] in gates: what an input that is `before` now comes to after a move.
    pub(crate) fn shift(&self, circuit: &mut Circuit, input: Input, before: Wire) -> Wire {
        let change = match input {
            Input::Count(species) => self.change(species),
            _ => self.growth(),
        };
        circuit.with_constant(Arithmetic::Add, before, change)
    }

    /// `2 goats + wolves -> lions`
    pub(crate) fn equation(&self, names: &[String]) -> String {
        let side = |side: &Side| {
            let animals = side.iter().map(|&(species, count)| match count {
                1 => names[species].clone(),
                _ => format!("{count} {}", names[species]),
            });
            if side.is_empty() { "0".to_owned() } else { animals.format(" + ").to_string() }
        };
        let arrow = format!("{} -> {}", side(&self.takes), side(&self.gives));
        if self.rate == Ratio::from_integer(1) { arrow } else { format!("{arrow} @ {}", self.rate) }
    }
}

fn entry<T: Copy + Default>(sparse: &[(usize, T)], species: usize) -> T {
    sparse.binary_search_by_key(&species, |entry| entry.0).map_or(T::default(), |at| sparse[at].1)
}

/// Sorts by species, adds up repeats and drops zeros.
fn tidy<T>(entries: impl IntoIterator<Item = (usize, T)>) -> Vec<(usize, T)>
where
    T: Default + PartialEq + std::ops::AddAssign,
{
    let mut sums = BTreeMap::<usize, T>::new();
    for (species, value) in entries {
        *sums.entry(species).or_default() += value;
    }
    sums.into_iter().filter(|(_, sum)| *sum != T::default()).collect()
}
