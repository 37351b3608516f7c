//! The meaning of each operator, `never` and faults included, spelled out in gates.

use itertools::Itertools;

use super::circuit::Circuit;
use super::gate::{Arithmetic, Input, Wire};
use super::syntax::Comparison;
use crate::error::Fault;
use crate::measures::Measure;

/// The faults that gates can express, in the order of [`Term::faults`].
pub const FAULTS: [Fault; 2] = [Fault::DivisionByZero, Fault::MaxOfNothing];

type Faults = [Wire; FAULTS.len()];

/// A number or a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    /// It means nothing where the term is `never` or has a fault.
    pub value: Wire,
    pub never: Wire,
    /// Where each of [`FAULTS`] occurs on a branch that is taken.
    pub faults: Faults,
}

impl From<Wire> for Term {
    fn from(value: Wire) -> Self {
        Self { value, never: Wire::FALSE, faults: [Wire::FALSE; 2] }
    }
}

impl Term {
    pub fn wires(self) -> [Wire; 4] {
        [self.value, self.never, self.faults[0], self.faults[1]]
    }

    pub fn from_wires(wires: &[Wire]) -> Self {
        Self { value: wires[0], never: wires[1], faults: [wires[2], wires[3]] }
    }

    pub fn negated(self) -> Self {
        Self { value: !self.value, ..self }
    }
}

/// An element of a `min`, `max`, `sum`, `any` or `all`, which counts where its filter holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Element {
    pub filter: Term,
    pub term: Term,
}

impl From<Term> for Element {
    fn from(term: Term) -> Self {
        Self { filter: Wire::TRUE.into(), term }
    }
}

impl Circuit {
    pub fn is_condition(&self, term: Term) -> bool {
        self.gates()[term.value.gate()].is_condition()
    }

    pub fn never(&mut self) -> Term {
        Term { never: Wire::TRUE, ..self.constant(0).into() }
    }

    pub fn measure(&mut self, measure: Measure) -> Term {
        let number = self.unbounded(Input::Number(measure));
        Term { never: !self.at_least(number, 0), ..number.into() }
    }

    /// A condition counts as 1 or 0.
    pub fn as_number(&mut self, term: Term) -> Term {
        if !self.is_condition(term) {
            return term;
        }
        let (one, zero) = (self.constant(1), self.constant(0));
        Term { value: self.select(term.value, one, zero), ..term }
    }

    /// The faults of `first`, and those of `second` where it is `reached`.
    fn faults_of(&mut self, first: Faults, reached: Wire, second: Faults) -> Faults {
        std::array::from_fn(|kind| {
            let second = self.and(reached, second[kind]);
            self.or(first[kind], second)
        })
    }

    /// Arithmetic on `never` gives `never`.
    pub fn calculate(&mut self, operation: Arithmetic, a: Term, b: Term) -> Term {
        let (a, b) = (self.as_number(a), self.as_number(b));
        let never = self.or(a.never, b.never);
        let mut faults = self.faults_of(a.faults, Wire::TRUE, b.faults);
        if matches!(operation, Arithmetic::Div | Arithmetic::Rem) {
            let by_zero = self.is_zero(b.value);
            faults = self.faults_of(faults, !b.never, [by_zero, Wire::FALSE]);
        }
        Term { value: self.arithmetic(operation, a.value, b.value), never, faults }
    }

    pub fn compare(&mut self, comparison: Comparison, a: Term, b: Term) -> Term {
        let (a, b) = match comparison {
            Comparison::Unequal => return self.compare(Comparison::Equal, a, b).negated(),
            Comparison::AtLeast => return self.compare(Comparison::Less, a, b).negated(),
            Comparison::AtMost => return self.compare(Comparison::Less, b, a).negated(),
            Comparison::Greater => return self.compare(Comparison::Less, b, a),
            Comparison::Equal if self.is_condition(a) && self.is_condition(b) => (a, b),
            Comparison::Equal | Comparison::Less => (self.as_number(a), self.as_number(b)),
        };
        let value = if comparison == Comparison::Equal {
            let equal = self.equal(a.value, b.value);
            let equal = self.and(!b.never, equal);
            self.select(a.never, b.never, equal)
        } else {
            let less = self.less(a.value, b.value);
            let less = self.or(b.never, less);
            self.and(!a.never, less)
        };
        Term { faults: self.faults_of(a.faults, Wire::TRUE, b.faults), ..value.into() }
    }

    /// `a and b`, where `b` is not looked at if `a` is false.
    pub fn both(&mut self, a: Term, b: Term) -> Term {
        let faults = self.faults_of(a.faults, a.value, b.faults);
        Term { faults, ..self.and(a.value, b.value).into() }
    }

    pub fn either(&mut self, a: Term, b: Term) -> Term {
        self.both(a.negated(), b.negated()).negated()
    }

    pub fn choose(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        let (then, otherwise) = if self.is_condition(then) && self.is_condition(otherwise) {
            (then, otherwise)
        } else {
            (self.as_number(then), self.as_number(otherwise))
        };
        let faults = self.faults_of(condition.faults, condition.value, then.faults);
        Term {
            value: self.select(condition.value, then.value, otherwise.value),
            never: self.select(condition.value, then.never, otherwise.never),
            faults: self.faults_of(faults, !condition.value, otherwise.faults),
        }
    }

    /// The `min` or the `max` of some elements.
    pub fn extreme(&mut self, operation: Arithmetic, elements: Vec<Element>) -> Term {
        let (mut result, mut parts) = (Term::from(Wire::FALSE), Vec::new());
        for Element { filter, term } in elements.into_iter().unique() {
            let term = self.as_number(term);
            let own_faults = self.faults_of(filter.faults, filter.value, term.faults);
            result.faults = self.faults_of(result.faults, Wire::TRUE, own_faults);
            let counts = if operation == Arithmetic::Min {
                self.and(filter.value, !term.never)
            } else {
                let endless = self.and(filter.value, term.never);
                result.never = self.or(result.never, endless);
                filter.value
            };
            parts.push([counts, term.value]);
        }
        let found = self.any(parts.iter().map(|&[counts, _]| counts));
        result.value = self.extreme_of(operation, parts);
        if operation == Arithmetic::Min {
            result.never = !found;
        } else {
            result.faults = self.faults_of(result.faults, Wire::TRUE, [Wire::FALSE, !found]);
        }
        result
    }

    pub fn total(&mut self, elements: Vec<Element>) -> Term {
        let zero = Term::from(self.constant(0));
        elements.into_iter().fold(zero, |total, Element { filter, term }| {
            let term = self.choose(filter, term, zero);
            self.calculate(Arithmetic::Add, total, term)
        })
    }

    pub fn exists(&mut self, elements: impl IntoIterator<Item = Element>) -> Term {
        let terms = elements.into_iter().unique().map(|each| self.both(each.filter, each.term));
        let terms = terms.collect_vec();
        if terms.iter().all(|term| *term == term.value.into()) {
            return self.any(terms.iter().map(|term| term.value)).into();
        }
        // A fault counts only up to the first element that holds, so the order matters.
        terms.into_iter().fold(Wire::FALSE.into(), |any, term| self.either(any, term))
    }
}
