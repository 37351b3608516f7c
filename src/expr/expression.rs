//! An expression on its own, and its value at one forest.

use std::collections::BTreeSet;
use std::fmt;

use super::circuit::{Bind, Circuit};
use super::gate::{Gate, Input, Wire};
use super::program::Draft;
use super::scan;
use super::term::{self, Term};
use crate::error::{Error, Fault, Result};
use crate::forest::Forest;
use crate::measures::{Fate, Measure};

/// Gives what some wires of a circuit come to at one forest: nothing for one that overflows.
pub(crate) type Oracle<'a> = dyn Fn(&Circuit, &[Wire]) -> Result<Vec<Option<i64>>> + 'a;

/// The oracle of a forest whose fate is known.
pub(crate) fn by_fate<'a>(forest: &'a Forest, fate: &'a Fate) -> Box<Oracle<'a>> {
    Box::new(move |circuit, wires| {
        let mut measures = circuit.gates().iter().filter_map(|gate| gate.input()?.measure());
        if let Some(other) = measures.find(|measure| !Measure::OF_FATE.contains(measure)) {
            let name = other.name();
            return Err(Error::Input(format!("a fate does not hold `{name}`; it takes a search")));
        }
        Ok(circuit.evaluate(wires, &|input| input.at(forest, fate).expect("a fate holds it")))
    })
}

/// What an expression comes to at one forest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// A whole number.
    Number(i64),
    /// Larger than any number.
    Never,
    /// The value of a condition.
    Truth(bool),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Never => f.write_str("never"),
            Self::Truth(truth) => truth.fmt(f),
        }
    }
}

impl serde::Serialize for Value {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Number(number) => serializer.serialize_i64(number),
            Self::Never => serializer.serialize_str("never"),
            Self::Truth(truth) => serializer.serialize_bool(truth),
        }
    }
}

/// The outputs of a draft that are one expression.
pub(crate) struct Outputs {
    /// A number, which means nothing where one of the conditions holds.
    pub value: usize,
    pub never: usize,
    pub unknown: usize,
    pub fault: usize,
}

/// An expression over one puzzle's forests. [`Puzzle::expression`](crate::Puzzle::expression)
/// makes one.
#[derive(Clone, Debug)]
pub struct Expression {
    text: String,
    circuit: Circuit,
    term: Term,
}

impl Expression {
    /// Cuts `term` out of a larger circuit.
    pub(crate) fn new(text: &str, source: &Circuit, term: Term) -> Self {
        let mut circuit = Circuit::default();
        let wires = circuit.import(source, &term.wires(), Circuit::unbounded);
        Self { text: scan::uncommented(text), circuit, term: Term::from_wires(&wires) }
    }

    /// A numeric measure, even where a puzzle has given its name to something else.
    pub(crate) fn of_measure(measure: Measure) -> Self {
        let mut circuit = Circuit::default();
        let term = circuit.measure(measure);
        Self { text: measure.name().into(), circuit, term }
    }

    /// Copies the expression into `circuit`, with each input replaced as `bind` says.
    pub(crate) fn build(&self, circuit: &mut Circuit, bind: impl Bind) -> Term {
        Term::from_wires(&circuit.import(&self.circuit, &self.term.wires(), bind))
    }

    /// The measures that the expression mentions.
    pub fn measures(&self) -> BTreeSet<Measure> {
        self.inputs().filter_map(Input::measure).collect()
    }

    /// The measure that the expression is, if it is just one that takes no argument.
    pub(crate) fn plain_measure(&self) -> Option<Measure> {
        let gate = self.circuit.gates()[self.term.value.gate()];
        let Gate::Input(Input::Number(measure)) = gate else { return None };
        (self.circuit.clone().measure(measure) == self.term).then_some(measure)
    }

    /// The condition that this one and another both hold.
    pub(crate) fn and(&self, other: &Self) -> Self {
        let mut circuit = self.circuit.clone();
        let second = other.copy_into(&mut circuit);
        let term = circuit.both(self.term, second);
        Self { text: format!("({self}) and ({other})"), circuit, term }
    }

    /// Whether its values are true and false, and not numbers.
    pub(crate) fn is_condition(&self) -> bool {
        self.circuit.is_condition(self.term)
    }

    /// Copies the expression into `circuit` as it is.
    pub(crate) fn copy_into(&self, circuit: &mut Circuit) -> Term {
        self.build(circuit, Circuit::unbounded)
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = Input> {
        self.circuit.inputs_of(&self.term.wires())
    }

    /// The value at `forest`. Its `fate` matters only if the expression mentions a measure.
    ///
    /// # Errors
    /// Division by zero, overflow, the `max` of nothing, or a measure that a fate does not hold.
    pub fn evaluate(&self, forest: &Forest, fate: &Fate) -> Result<Value> {
        self.evaluate_by(forest, &by_fate(forest, fate))
    }

    /// The value at the forest that `oracle` speaks for.
    pub(crate) fn evaluate_by(&self, forest: &Forest, oracle: &Oracle) -> Result<Value> {
        let wires = self.term.wires();
        let values = oracle(&self.circuit, &wires)?;
        let fail = |fault| Error::Evaluation {
            expression: self.text.clone(),
            fault,
            forest: forest.to_string(),
        };
        let get = |wire| {
            let at = wires.iter().position(|&own| own == wire);
            at.and_then(|at| values[at]).ok_or_else(|| fail(Fault::Overflow))
        };
        for (wire, fault) in self.term.faults.into_iter().zip(term::FAULTS) {
            if get(wire)? == 1 {
                return Err(fail(fault));
            }
        }
        Ok(if get(self.term.never)? == 1 {
            Value::Never
        } else if self.is_condition() {
            Value::Truth(get(self.term.value)? == 1)
        } else {
            Value::Number(get(self.term.value)?)
        })
    }

    /// As [`Self::evaluate_by`]; nothing if the value depends on a measure that is unknown.
    pub(crate) fn evaluate_if_known(
        &self,
        forest: &Forest,
        oracle: &Oracle,
    ) -> Result<Option<Value>> {
        let mut circuit = self.circuit.clone();
        let unknown = circuit.is_unknown(&self.term.wires());
        if oracle(&circuit, &[unknown])? == [Some(1)] {
            return Ok(None);
        }
        self.evaluate_by(forest, oracle).map(Some)
    }

    /// Makes the expression outputs of a draft.
    pub(crate) fn add_outputs(&self, draft: &mut Draft) -> Outputs {
        let circuit = &mut draft.circuit;
        let term = self.copy_into(circuit);
        let unknown = circuit.is_unknown(&term.wires());
        let value = circuit.as_number(term).value;
        let fault = circuit.any(term.faults);
        let fault = circuit.and(!unknown, fault);
        let [value, never, unknown, fault] =
            [value, term.never, unknown, fault].map(|wire| draft.output(wire));
        Outputs { value, never, unknown, fault }
    }

    pub(crate) fn holds(&self, forest: &Forest, fate: &Fate) -> Result<bool> {
        Ok(self.evaluate(forest, fate)? == Value::Truth(true))
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
