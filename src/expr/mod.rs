//! The expression language: from text, through a syntax tree, to a circuit.

mod bounds;
mod circuit;
mod claim;
mod fold;
mod gate;
mod machine;
pub(crate) mod numeral;
mod program;
mod registers;
pub(crate) mod scan;
mod scope;
pub(crate) mod syntax;
mod term;
pub(crate) mod tokens;
mod trace;

use std::collections::BTreeSet;
use std::fmt;

pub(crate) use bounds::Bounds;
pub(crate) use circuit::{Bind, Circuit};
pub use claim::Claim;
pub(crate) use gate::{Arithmetic, Gate, Input, Wire};
pub(crate) use machine::{BLOCK, ColumnReader, Inputs, Machine};
pub use numeral::parse_count;
pub(crate) use program::{Draft, Program};
pub(crate) use scope::{Scope, is_reserved};
pub(crate) use term::{Element, Term};

use crate::error::{Error, Fault, Result};
use crate::forest::Forest;
use crate::measures::{Fate, Measure};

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
        let wires = circuit.import(source, &term.wires(), |own, input| own.input(input, None));
        Self { text: scan::uncommented(text), circuit, term: Term::from_wires(&wires) }
    }

    /// Copies the expression into `circuit`, with each input replaced as `bind` says.
    pub(crate) fn build(&self, circuit: &mut Circuit, bind: impl Bind) -> Term {
        Term::from_wires(&circuit.import(&self.circuit, &self.term.wires(), bind))
    }

    /// The measures that the expression mentions.
    pub fn measures(&self) -> BTreeSet<Measure> {
        self.inputs().filter_map(Input::measure).collect()
    }

    pub(crate) fn gates(&self) -> usize {
        self.circuit.gates().len()
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = Input> {
        self.circuit.inputs_of(&self.term.wires())
    }

    /// The value at `forest`. Its `fate` matters only if the expression mentions a measure.
    ///
    /// # Errors
    /// Division by zero, overflow, or the `max` of nothing.
    pub fn evaluate(&self, forest: &Forest, fate: &Fate) -> Result<Value> {
        let mut values = Vec::with_capacity(self.circuit.gates().len());
        let run = self.circuit.run(&mut values, |input| input_at(input, forest, fate));
        let fail = |fault| Error::Evaluation {
            expression: self.text.clone(),
            fault,
            forest: forest.to_string(),
        };
        let get = |wire| run.get(wire).ok_or_else(|| fail(Fault::Overflow));
        for (wire, fault) in self.term.faults.into_iter().zip(term::FAULTS) {
            if get(wire)? == 1 {
                return Err(fail(fault));
            }
        }
        Ok(if get(self.term.never)? == 1 {
            Value::Never
        } else if self.circuit.is_condition(self.term) {
            Value::Truth(get(self.term.value)? == 1)
        } else {
            Value::Number(get(self.term.value)?)
        })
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

fn input_at(input: Input, forest: &Forest, fate: &Fate) -> i64 {
    match (input, fate.measures()) {
        (Input::Count(species), _) => forest[species] as i64,
        (Input::Population, _) => forest.population() as i64,
        (Input::Number(_), None) if *fate == Fate::Never => Input::NEVER,
        (Input::Number(_), None) => Input::UNKNOWN,
        (Input::Number(Measure::Best), Some(found)) => found.best as i64,
        (Input::Number(Measure::Worst), Some(found)) => found.worst as i64,
        (Input::Number(_), Some(found)) => found.steps as i64,
        (Input::Member(..), None) | (Input::Word(..), _) => 0,
        (Input::Member(Measure::Winners, s), Some(found)) => found.winners.contains(&s).into(),
        (Input::Member(_, s), Some(found)) => found.can_survive.contains(&s).into(),
    }
}
