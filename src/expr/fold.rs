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

    /// The `min` or the `max` of the numbers whose conditions hold; any number if none does.
    /// Each part is a condition and a number.
    pub fn extreme_of(&mut self, operation: Arithmetic, mut parts: Vec<[Wire; 2]>) -> Wire {
        parts.sort_unstable();
        parts.dedup();
        let mut extreme = self.constant(0);
        let mut found = Wire::FALSE;
        for [counts, number] in parts {
            extreme = if found == Wire::FALSE {
                number
            } else if [found, counts] == [Wire::TRUE; 2] {
                self.arithmetic(operation, extreme, number)
            } else {
                // A comparison and one choice cost less than the operation and two.
                let is_min = operation == Arithmetic::Min;
                let is_better =
                    if is_min { self.less(number, extreme) } else { self.less(extreme, number) };
                let is_wanted = self.or(!found, is_better);
                let is_taken = self.and(counts, is_wanted);
                self.select(is_taken, number, extreme)
            };
            found = self.or(found, counts);
        }
        extreme
    }
}
