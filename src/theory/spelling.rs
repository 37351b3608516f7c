//! Writes gates as an expression again, to name the lemmas of a proof.
//!
//! A measure inside another, or behind a `let`, has no text of its own. No proof rests on this text.

use super::subject::Subject;
use crate::expr::syntax::Binding;
use crate::expr::{Arithmetic, Aspect, Circuit, Gate, Input, Term, Wire};
use crate::measures::Measure;
use crate::puzzle::Puzzle;

/// Shared gates are written out at each use, so a text is cut off after so many.
const MOST_GATES: usize = 400;

pub struct Speller<'a> {
    puzzle: &'a Puzzle,
    source: &'a Circuit,
    stable: Wire,
    gates: usize,
}

impl<'a> Speller<'a> {
    pub fn new(puzzle: &'a Puzzle, source: &'a Circuit, stable: Wire) -> Self {
        Self { puzzle, source, stable, gates: 0 }
    }

    pub fn subject(&mut self, subject: Subject) -> String {
        match subject {
            Subject::Number(measure) => measure.name().into(),
            Subject::Member(Measure::Winners, species) => {
                format!("wins({})", self.puzzle.spelling(species))
            }
            Subject::Member(set, species) => {
                format!("{}({})", set.name(), self.puzzle.spelling(species))
            }
            Subject::Nested(measure, argument) => {
                format!("{}({})", measure.name(), self.term(argument))
            }
        }
    }

    pub fn term(&mut self, term: Term) -> String {
        let value = self.wire(term.value, Binding::Conditional);
        if term.never == Wire::FALSE {
            return value;
        }
        format!("if {} then never else {value}", self.wire(term.never, Binding::Or))
    }

    /// The text of a wire, in brackets unless it binds at least as tightly as `least`.
    fn wire(&mut self, wire: Wire, least: Binding) -> String {
        self.gates += 1;
        if self.gates > MOST_GATES {
            return "…".into();
        }
        let (text, binding) = self.bare(wire);
        if binding < least { format!("({text})") } else { text }
    }

    fn bare(&mut self, wire: Wire) -> (String, Binding) {
        let either = |plain, negated| if wire.negated { negated } else { plain };
        match self.source.gates()[wire.gate()] {
            Gate::True => (either("true", "false").into(), Binding::Atom),
            _ if wire == self.stable => ("stable".into(), Binding::Atom),
            _ if wire == !self.stable => ("not stable".into(), Binding::And),
            Gate::Constant(value @ ..0) => (value.to_string(), Binding::Sum),
            Gate::Constant(value) => (value.to_string(), Binding::Atom),
            Gate::Input(Input::Count(species)) => (self.puzzle.spelling(species), Binding::Atom),
            gate @ (Gate::Input(_) | Gate::Nested(..)) => {
                (Subject::of(gate).map_or("N".into(), |own| self.subject(own)), Binding::Atom)
            }
            Gate::Arithmetic(operation, a, b) => self.arithmetic(operation, a, b),
            Gate::Select(condition, a, b) => {
                let [condition, a, b] = [condition, a, b].map(|part| self.wire(part, Binding::Or));
                (format!("if {condition} then {a} else {b}"), Binding::Conditional)
            }
            Gate::And(a, b) if wire.negated => self.joined(!a, "or", !b, Binding::Or),
            Gate::And(a, b) => self.joined(a, "and", b, Binding::And),
            Gate::Xor(a, b) => self.compared(a, either("!=", "=="), b),
            Gate::Less(a, b) => match self.source.gates()[a.gate()] {
                // Such a measure is -1 where it is `never`.
                Gate::Input(Input::Number(measure)) if self.source.value_of(b) == Some(0) => {
                    let text = format!("{} {} never", measure.name(), either("==", "!="));
                    (text, Binding::Comparison)
                }
                _ if self.source.value_of(a).is_some() => self.compared(b, either(">", "<="), a),
                _ => self.compared(a, either("<", ">="), b),
            },
            Gate::Equal(a, b) => {
                let flag = self.flag(a, wire.negated).or_else(|| self.flag(b, wire.negated));
                let is_reversed = self.source.value_of(a).is_some()
                    || self.source.gates()[a.gate()] == Gate::Input(Input::Population);
                let (a, b) = if is_reversed { (b, a) } else { (a, b) };
                flag.unwrap_or_else(|| self.compared(a, either("==", "!="), b))
            }
        }
    }

    /// The condition that a flag of a measure is set, or that it is not, if `flag` is one.
    fn flag(&mut self, flag: Wire, is_set: bool) -> Option<(String, Binding)> {
        let gate = self.source.gates()[flag.gate()];
        Some(match (Subject::of(gate)?, gate) {
            (member @ Subject::Member(..), _) if is_set => (self.subject(member), Binding::Atom),
            (member @ Subject::Member(..), _) => {
                (format!("not {}", self.subject(member)), Binding::And)
            }
            (Subject::Nested(Measure::CanReach, goal), _) if is_set => {
                (format!("always({})", self.term(goal.negated())), Binding::Atom)
            }
            (way @ Subject::Nested(Measure::CanReach, _), _) => (self.subject(way), Binding::Atom),
            (number, Gate::Nested(_, Aspect::Never)) => {
                let sign = if is_set { "==" } else { "!=" };
                (format!("{} {sign} never", self.subject(number)), Binding::Comparison)
            }
            _ => return None,
        })
    }

    fn joined(&mut self, a: Wire, word: &str, b: Wire, binding: Binding) -> (String, Binding) {
        (format!("{} {word} {}", self.wire(a, binding), self.wire(b, binding)), binding)
    }

    fn compared(&mut self, a: Wire, sign: &str, b: Wire) -> (String, Binding) {
        (self.joined(a, sign, b, Binding::Sum).0, Binding::Comparison)
    }

    fn arithmetic(&mut self, operation: Arithmetic, a: Wire, b: Wire) -> (String, Binding) {
        let (sign, left, right) = match operation {
            Arithmetic::Add => ("+", Binding::Sum, Binding::Sum),
            Arithmetic::Sub => ("-", Binding::Sum, Binding::Product),
            Arithmetic::Mul => ("*", Binding::Product, Binding::Atom),
            Arithmetic::Div => ("/", Binding::Product, Binding::Atom),
            Arithmetic::Rem => ("%", Binding::Product, Binding::Atom),
            Arithmetic::Min | Arithmetic::Max => {
                let name = if operation == Arithmetic::Min { "min" } else { "max" };
                let [a, b] = [a, b].map(|part| self.wire(part, Binding::Conditional));
                return (format!("{name}({a}, {b})"), Binding::Atom);
            }
            Arithmetic::Mask => unreachable!("no expression has a mask"),
        };
        (format!("{} {sign} {}", self.wire(a, left), self.wire(b, right)), left)
    }
}
