//! What the rules do to the population, read off their changes with no search.

use itertools::Itertools;

use super::{Puzzle, Rule, Trend};
use crate::forest::Forest;

impl Puzzle {
    /// False if the rules alone show that no moves lead back to where they began, so that there
    /// is no trap.
    pub fn may_have_cycles(&self) -> bool {
        self.trend() != Trend::Falls
            && self.lattice().rank() < self.rules().len()
            && !self.terminates()
    }

    /// Finds a population that no forest reached from `start` exceeds, if that is easy. The bound
    /// is the weight of the start, under weights of the species that no move adds to.
    pub(crate) fn population_bound(&self, start: &Forest) -> Option<u64> {
        const MOST_ROUNDS: usize = 32;
        let mut weights = vec![1_i64; self.species.len()];
        let gain = |rule: &Rule, weights: &[i64]| {
            let mut changes = rule.changes().iter();
            changes.try_fold(0_i64, |gain, &(s, change)| {
                gain.checked_add(weights[s].checked_mul(change)?)
            })
        };
        for _ in 0..MOST_ROUNDS {
            let mut is_settled = true;
            for rule in &self.rules {
                if let gain @ 1.. = gain(rule, &weights)? {
                    // The first species that the rule uses up is made heavy enough to pay for it.
                    let &(spent, change) = rule.changes().iter().find(|(_, change)| *change < 0)?;
                    weights[spent] = weights[spent].checked_add((gain - 1) / -change + 1)?;
                    is_settled = false;
                }
            }
            if is_settled {
                let mut parts = weights.iter().zip(start.iter());
                return parts.try_fold(0_u64, |sum, (&weight, &count)| {
                    sum.checked_add(count.checked_mul(weight as u64)?)
                });
            }
        }
        None
    }

    /// What each move takes off the population, if that is the same for all rules and above zero.
    pub(crate) fn equal_drop(&self) -> Option<u64> {
        let growth = self.rules.iter().map(Rule::growth).all_equal_value().ok()?;
        (growth < 0).then_some(growth.unsigned_abs())
    }
}
