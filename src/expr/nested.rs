//! Measures that take an expression, such as `most(E)` and `always(C)`, spelled out in gates.
//!
//! Such a measure is a gate that no circuit can run, since it depends on other forests. The engine
//! works out its argument at all of them, and then stands an input in its place.

use super::circuit::Circuit;
use super::gate::{Arithmetic, Aspect, Gate, Input, Nested, Wire};
use super::term::Term;
use crate::measures::Measure;

impl Circuit {
    /// `most` or `least` of a number over the outcomes. `stable` says which forests those are.
    pub fn over_outcomes(&mut self, measure: Measure, number: Term, stable: Wire) -> Term {
        let number = self.as_number(number);
        let faults = number.faults.map(|fault| self.and(stable, fault));
        self.nest(measure, Term { faults, ..number })
    }

    pub fn distance(&mut self, condition: Term) -> Term {
        self.nest(Measure::Distance, condition)
    }

    pub fn can_reach(&mut self, condition: Term) -> Term {
        if condition == Wire::FALSE.into() || condition == Wire::TRUE.into() {
            return condition;
        }
        let way = self.nest(Measure::CanReach, condition);
        Term { faults: way.faults, ..(!way.never).into() }
    }

    pub fn always(&mut self, condition: Term) -> Term {
        self.can_reach(condition.negated()).negated()
    }

    /// Every forest can reach an outcome or a trap, and no move leaves one. So this asks about just those.
    pub fn ends_in(&mut self, condition: Term) -> Term {
        let stays = self.always(condition);
        let can_come_to_stay = self.can_reach(stays);
        self.always(can_come_to_stay)
    }

    /// [`Self::ends_in`] where every play ends, so that one pass over the outcomes is enough.
    pub fn at_every_outcome(&mut self, condition: Term) -> Term {
        let number = self.as_number(condition);
        let least = self.nest(Measure::Least, number);
        Term { faults: least.faults, ..(!self.is_zero(least.value)).into() }
    }

    /// A fault of the argument at any forest that can be reached is a fault of the measure.
    fn nest(&mut self, measure: Measure, argument: Term) -> Term {
        let Term { value, never, faults } = argument;
        let unknown = self.is_unknown(&[value, never]);
        let nested = Nested { measure, value, never, unknown };
        Term {
            value: self.nested(nested, Aspect::Value),
            never: self.has_aspect(nested, Aspect::Never),
            faults: faults.map(|fault| self.can_reach(fault.into()).value),
        }
    }

    pub(super) fn has_aspect(&mut self, nested: Nested, aspect: Aspect) -> Wire {
        let flag = self.nested(nested, aspect);
        !self.is_zero(flag)
    }

    /// The nested measure that an [`Input::Nested`] from this circuit stands for.
    pub fn nested_at(&self, input: Input) -> Option<(Nested, Aspect)> {
        let Input::Nested(gate) = input else { return None };
        let Gate::Nested(nested, aspect) = self.gates()[gate] else { return None };
        Some((nested, aspect))
    }

    /// The number, with an overflow where its size is 2^61 or more.
    pub fn within_61_bits(&mut self, number: Wire) -> Wire {
        let shifted = self.with_constant(Arithmetic::Mul, number, 4);
        self.with_constant(Arithmetic::Div, shifted, 4)
    }
}
