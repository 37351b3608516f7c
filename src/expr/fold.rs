//! Chains of gates whose result does not depend on the order of their parts.
//!
//! The parts are sorted, so that equal chains share their gates however they were written.

use std::ops::Not;

use itertools::Itertools;

use super::circuit::Circuit;
use super::gate::{Arithmetic, Wire};

impl Circuit {
    pub fn all(&mut self, conditions: impl IntoIterator<Item = Wire>) -> Wire {
        self.all_of(conditions.into_iter().collect())
    }

    pub fn any(&mut self, conditions: impl IntoIterator<Item = Wire>) -> Wire {
        !self.all(conditions.into_iter().map(Wire::not))
    }

    fn all_of(&mut self, mut conditions: Vec<Wire>) -> Wire {
        conditions.sort_unstable();
        conditions.into_iter().dedup().fold(Wire::TRUE, |all, next| self.and(all, next))
    }

    /// The `min` or the `max` of the numbers whose conditions hold; 0 if none does.
    /// Each part is a condition and a number.
    pub fn extreme_of(&mut self, operation: Arithmetic, mut parts: Vec<[Wire; 2]>) -> Wire {
        parts.sort_unstable();
        parts.dedup();
        let mut extreme = self.constant(0);
        let mut found = Wire::FALSE;
        for [counts, number] in parts {
            if found == Wire::FALSE {
                extreme = self.select(counts, number, extreme);
            } else {
                let better = self.arithmetic(operation, extreme, number);
                let better = self.select(found, better, number);
                extreme = self.select(counts, better, extreme);
            }
            found = self.or(found, counts);
        }
        extreme
    }
}
