//! Seeks positive weights of the species. If no move adds to them, they bound what a start can
//! reach. If every move lowers them, every play ends.
//!
//! That is a linear program. With each weight written as 1 + x, every x must be at least 0, and
//! every rule's loss of weight at least 0 or 1. The simplex method solves it on a dictionary of exact fractions,
//! always pivoting on the first variable that will do, so that it cannot cycle (Bland, "New finite
//! pivoting rules for the simplex method", 1977).

use std::collections::BTreeMap;

use itertools::Itertools;
use num_rational::BigRational;
use num_traits::{One, Signed, Zero};

use super::{Puzzle, Rule};
use crate::forest::Forest;

/// The search gives up after so many changes to terms, which take about a second.
const MOST_WORK: usize = 2_000_000;
const BYTES_PER_TERM: u64 = 100;

/// One line of the dictionary: `variable = constant + terms`.
/// The species' variables are numbered first, and then the rules'.
struct Equation {
    variable: usize,
    constant: BigRational,
    terms: BTreeMap<usize, BigRational>,
}

impl Puzzle {
    /// Whether weights prove that `start` reaches only finitely many forests.
    /// False also if they are not found within `memory` bytes and a fixed amount of work.
    pub(crate) fn has_bounding_weights(&self, start: &Forest, memory: u64) -> bool {
        let most_terms = (memory / BYTES_PER_TERM) as usize;
        self.population_bound(start).is_some()
            || self.has_weights(usable_rules(self, start), 0, most_terms)
    }

    /// Whether weights prove that every start reaches only finitely many forests.
    pub(crate) fn is_bounded(&self) -> bool {
        self.has_weights(self.rules.iter().collect(), 0, MOST_WORK)
    }

    /// Whether there is a linear ranking function: weights whose sum every move lowers.
    /// False also if they are not found within a fixed amount of work.
    pub(crate) fn terminates(&self) -> bool {
        self.has_weights(self.rules.iter().collect(), 1, MOST_WORK)
    }

    fn has_weights(&self, rules: Vec<&Rule>, least_loss: i64, most_terms: usize) -> bool {
        if rules.iter().all(|rule| -rule.growth() >= least_loss) {
            return true;
        }
        let rules = rules.into_iter().unique_by(|rule| rule.changes());
        let losses = (self.species.len()..).zip(rules);
        let dictionary = losses.map(|(at, rule)| Equation::loss(at, rule, least_loss));
        is_feasible(dictionary.collect(), most_terms)
    }
}

/// The rules, less those that take a species which can never be there.
fn usable_rules<'p>(puzzle: &'p Puzzle, start: &Forest) -> Vec<&'p Rule> {
    let mut can_appear = start.iter().map(|&count| count > 0).collect_vec();
    let mut waiting = puzzle.rules.iter().collect_vec();
    let mut usable = Vec::new();
    loop {
        let known = usable.len();
        usable.extend(waiting.extract_if(.., |rule| {
            let is_usable = rule.takes().iter().all(|&(species, _)| can_appear[species]);
            if is_usable {
                rule.gives().iter().for_each(|&(species, _)| can_appear[species] = true);
            }
            is_usable
        }));
        if usable.len() == known {
            return usable;
        }
    }
}

/// Whether all the variables can be at least 0 together.
fn is_feasible(mut dictionary: Vec<Equation>, most_terms: usize) -> bool {
    let mut work = 0;
    while work < MOST_WORK {
        let negative = dictionary.iter().positions(|equation| equation.constant.is_negative());
        let Some(at) = negative.min_by_key(|&at| dictionary[at].variable) else { return true };
        let equation = dictionary.swap_remove(at);
        let raising = equation.terms.iter().find(|(_, factor)| factor.is_positive());
        // With no term that can raise it, the variable is negative whatever the others are.
        let Some((&entering, _)) = raising else { return false };
        let pivot = equation.solved_for(entering);
        let mut terms = 0;
        for equation in &mut dictionary {
            work += 1 + equation.substitute(&pivot);
            terms += equation.terms.len();
            if terms > most_terms {
                return false;
            }
        }
        dictionary.push(pivot);
    }
    false
}

fn whole(number: i64) -> BigRational {
    BigRational::from_integer(number.into())
}

impl Equation {
    /// The weight that a move of `rule` takes off a forest, beyond the `least` that it must.
    fn loss(variable: usize, rule: &Rule, least: i64) -> Self {
        let terms = rule.changes().iter().map(|&(species, change)| (species, whole(-change)));
        Self { variable, constant: whole(-rule.growth() - least), terms: terms.collect() }
    }

    /// The same equation, with one of its terms on the left.
    fn solved_for(mut self, variable: usize) -> Self {
        let divisor = -self.terms.remove(&variable).expect("the variable is a term");
        self.terms.insert(self.variable, -BigRational::one());
        self.terms.values_mut().for_each(|factor| *factor /= &divisor);
        Self { variable, constant: self.constant / divisor, terms: self.terms }
    }

    /// Replaces the variable of `other` by what it equals, and says how many terms that changed.
    fn substitute(&mut self, other: &Self) -> usize {
        let Some(times) = self.terms.remove(&other.variable) else { return 0 };
        self.constant += &times * &other.constant;
        for (&variable, factor) in &other.terms {
            let sum = self.terms.remove(&variable).unwrap_or_else(Zero::zero) + &times * factor;
            if !sum.is_zero() {
                self.terms.insert(variable, sum);
            }
        }
        other.terms.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_are_found_just_where_trying_all_small_ones_finds_some() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut bounded = 0;
        for _ in 0..400 {
            let mut side = || ["a", "b", "c"].map(|name| (random.u8(..3), name));
            let mut text = || {
                let terms = side().into_iter().filter(|&(count, _)| count > 0);
                let terms = terms.map(|(count, name)| format!("{count} {name}"));
                terms.pad_using(1, |_| "a".into()).join(" + ")
            };
            let rules = (0..4).map(|_| format!("{} -> {}", text(), text())).join("\n");
            let puzzle = Puzzle::parse("random", &format!("species a b c\n{rules}")).unwrap();
            let exists = itertools::iproduct!(1..25, 1..25, 1..25).any(|(a, b, c)| {
                let gain =
                    |rule: &Rule| a * rule.change(0) + b * rule.change(1) + c * rule.change(2);
                puzzle.rules.iter().all(|rule| gain(rule) <= 0)
            });
            assert_eq!(puzzle.is_bounded(), exists, "{rules}");
            bounded += usize::from(exists);
        }
        assert!((50..350).contains(&bounded), "{bounded}");
    }
}
