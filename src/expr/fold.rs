//! Chains of gates whose result does not depend on the order of their parts.
//!
//! The parts are sorted, when a chain is made and again when it is copied. So a claim about all
//! species shares its gates with its mirror images.

use std::ops::Not;

use itertools::Itertools;

use super::circuit::Circuit;
use super::gate::{Arithmetic, Wire};

/// What a chain was made from.
#[derive(Clone, Debug)]
pub enum Fold {
    All(Vec<Wire>),
    /// Numbers, each after the condition under which it counts.
    Extreme(Arithmetic, Vec<[Wire; 2]>),
}

impl Circuit {
    pub fn all(&mut self, conditions: impl IntoIterator<Item = Wire>) -> Wire {
        let conditions = conditions.into_iter().sorted_unstable().dedup().collect_vec();
        let first_new = self.gates().len();
        let all = conditions.iter().fold(Wire::TRUE, |all, &next| self.and(all, next));
        self.remember(all, first_new, Fold::All(conditions))
    }

    /// The `min` or the `max` of the numbers whose conditions hold; 0 if none does.
    pub fn extreme_of(&mut self, operation: Arithmetic, mut parts: Vec<[Wire; 2]>) -> Wire {
        parts.sort_unstable();
        parts.dedup();
        let (mut extreme, mut found) = (self.constant(0), Wire::FALSE);
        let first_new = self.gates().len();
        for &[counts, number] in &parts {
            let better = if found == Wire::FALSE {
                number
            } else {
                self.arithmetic(operation, extreme, number)
            };
            let better = self.select(found, better, number);
            extreme = self.select(counts, better, extreme);
            found = self.or(found, counts);
        }
        self.remember(extreme, first_new, Fold::Extreme(operation, parts))
    }

    fn remember(&mut self, result: Wire, first_new: usize, fold: Fold) -> Wire {
        if result.gate() >= first_new && !result.negated {
            self.folds.insert(result.gate(), fold);
        }
        result
    }

    /// Makes a fold again from the copies of its parts, if all of them have been copied.
    pub(super) fn refold(
        &mut self,
        fold: &Fold,
        copy_of: impl Fn(Wire) -> Option<Wire>,
    ) -> Option<Wire> {
        Some(match fold {
            Fold::All(parts) => {
                self.all(parts.iter().map(|&part| copy_of(part)).collect::<Option<Vec<_>>>()?)
            }
            Fold::Extreme(operation, parts) => {
                let parts = parts
                    .iter()
                    .map(|&[counts, number]| Some([copy_of(counts)?, copy_of(number)?]));
                self.extreme_of(*operation, parts.collect::<Option<_>>()?)
            }
        })
    }

    pub fn any(&mut self, conditions: impl IntoIterator<Item = Wire>) -> Wire {
        !self.all(conditions.into_iter().map(Wire::not))
    }
}
