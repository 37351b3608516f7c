//! The check of the derived class on forests of one animal, where there are many species.
//!
//! There are then no more forests than species, and deriving the invariants of all rules could take
//! far longer than the sweep. But fewer rules have more invariants. So the classes of just the rules
//! that make the moves are finer, and a move that keeps the finer class keeps the puzzle's own.

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::invariant::{remainder, weighted_sum};
use super::invariants::any_basis;
use super::{Invariant, Puzzle, Rule};
use crate::expr::{Arithmetic, Circuit, Term, Wire};

/// The invariants of so few species take no time to derive.
const FEW_SPECIES: usize = 64;
/// Nor do those of so few rules, and they are few and short.
const FEW_RULES: usize = 32;

impl Puzzle {
    /// Whether a sweep up to `max` compares finer classes in place of the puzzle's own.
    pub(crate) fn has_finer_classes(&self, max: u64) -> bool {
        self.declared.is_none() && max <= 1 && self.species.len() > FEW_SPECIES
    }

    /// The rules that apply at some forest up to `max`.
    pub(super) fn rules_up_to(&self, max: u64) -> impl Iterator<Item = &Rule> {
        self.rules.iter().filter(move |rule| rule.animals_taken() <= max)
    }

    /// The class under the rules that can stay within the bound, and how many values it has.
    ///
    /// Such a rule takes at most one animal and gives at most one. So the classes are the connected
    /// components of a graph, with a node for each species and the node 0 for no animal.
    pub(super) fn finer_class_word(&self, max: u64, circuit: &mut Circuit) -> (Term, u64) {
        let node = |side: &[(usize, u64)]| side.first().map_or(0, |&(species, _)| species + 1);
        let stays = |rule: &&Rule| rule.animals_taken() as i64 + rule.growth() <= max as i64;
        let mut components = UnionFind::new(self.species.len() + 1);
        for rule in self.rules_up_to(max).filter(stays) {
            components.union(node(rule.takes()), node(rule.gives()));
        }
        let roots = components.into_labeling();
        let weight = |&root: &usize| if root == roots[0] { 0 } else { root as i64 };
        let weights = roots[1..].iter().map(weight).enumerate().collect_vec();
        (weighted_sum(&weights, circuit, Circuit::unbounded).into(), roots.len() as u64)
    }

    /// Each of `rules`, with the condition that its move keeps the class under a batch of them.
    pub(super) fn keeps_finer_class<'r>(
        &self,
        rules: &[&'r Rule],
        circuit: &mut Circuit,
    ) -> Vec<(&'r Rule, Term)> {
        let conditions = rules.chunks(FEW_RULES).flat_map(|batch| {
            let invariants = any_basis(batch, self.species.len());
            keeps_all(&invariants, batch, circuit)
        });
        rules.iter().copied().zip(conditions.map(Term::from)).collect()
    }
}

/// For each rule, the condition that its move keeps all the invariants.
fn keeps_all(invariants: &[Invariant], rules: &[&Rule], circuit: &mut Circuit) -> Vec<Wire> {
    let changed = |at: usize| rules[at].changes().iter().map(move |&(species, _)| (species, at));
    let changing = (0..rules.len()).flat_map(changed).into_group_map();
    let mut kept = vec![Wire::TRUE; rules.len()];
    for invariant in invariants {
        let touching = invariant.weights.keys().filter_map(|species| changing.get(species));
        let sum = Sum::new(invariant, circuit);
        for &at in touching.flatten().sorted_unstable().dedup() {
            let same = match &sum {
                Some(sum) => sum.is_kept_by(rules[at], circuit),
                // An invariant too large for gates is checked against the rule's changes instead.
                None if invariant.is_kept_by(rules[at]) => Wire::TRUE,
                None => Wire::FALSE,
            };
            kept[at] = circuit.and(kept[at], same);
        }
    }
    kept
}

/// An invariant in gates.
struct Sum {
    weights: Vec<(usize, i64)>,
    modulus: i64,
    before: Wire,
}

impl Sum {
    fn new(invariant: &Invariant, circuit: &mut Circuit) -> Option<Self> {
        let (weights, modulus) = invariant.small()?;
        let before = weighted_sum(&weights, circuit, Circuit::unbounded);
        Some(Self { weights, modulus, before })
    }

    /// Compares the values before and after a move. Only the terms that it changes are built again,
    /// since there may be many others.
    fn is_kept_by(&self, rule: &Rule, circuit: &mut Circuit) -> Wire {
        let term = |&(species, _): &(usize, i64)| {
            let at = self.weights.binary_search_by_key(&species, |term| term.0).ok()?;
            Some(self.weights[at])
        };
        let changed = rule.changes().iter().filter_map(term).collect_vec();
        let old = weighted_sum(&changed, circuit, Circuit::unbounded);
        let new = weighted_sum(&changed, circuit, |circuit: &mut Circuit, input| {
            let count = circuit.unbounded(input);
            rule.shift(circuit, input, count)
        });
        let after = if old == self.before {
            new
        } else {
            let rest = circuit.arithmetic(Arithmetic::Sub, self.before, old);
            circuit.arithmetic(Arithmetic::Add, rest, new)
        };
        let values = [self.before, after].map(|sum| remainder(sum, self.modulus, circuit));
        circuit.equal(values[0], values[1])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::space::planted::WRONG_SHIFT;
    use crate::{FastPath, Paths, Settings, Sweep, Verdict};

    #[test]
    fn a_wrong_shift_in_the_engine_fails_the_finer_class() {
        let puzzle = Puzzle::parse("many", "species x1..x70 \n x2 -> x5").unwrap();
        let paths = Paths::default().force(FastPath::Orbits, false);
        let settings = Settings { paths, ..Settings::default() };
        let verdict =
            || Sweep::new(&puzzle, 1).with(&settings).check_all(&[], true).unwrap()[0].verdict;
        assert_eq!(verdict(), Verdict::Holds);
        WRONG_SHIFT.set(true);
        assert_eq!(verdict(), Verdict::Fails);
    }

    #[test]
    fn a_rule_that_the_invariants_were_not_derived_from_is_seen_to_change_them() {
        let rules = "x1 -> x2 + x3 \n x2 -> 4 x2 \n x4 -> x1 + x5 \n x1 + x2 -> 3 x1 + x2";
        let puzzle = Puzzle::parse("many", &format!("species x1..x70 \n {rules}")).unwrap();
        let mut circuit = Circuit::default();
        let rules = puzzle.rules.iter().collect_vec();
        let wires = keeps_all(&any_basis(&rules[..3], 70), &rules, &mut circuit);
        assert_eq!(circuit.evaluate(&wires, &|_| 1), [1, 1, 1, 0].map(Some));
    }
}
