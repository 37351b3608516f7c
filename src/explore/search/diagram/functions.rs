//! Functions of the counts as multi-terminal decision diagrams (Clarke and others, 1993).
//!
//! A function skips the levels that it does not read.

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use itertools::Itertools;

use super::meter::{Meter, Metered};
use super::nodes::remember;
use crate::explore::plan::diagram::cost;
use crate::expr::Gate;

/// The number of a function.
pub type Id = u32;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Function {
    /// Nothing stands for an overflow.
    Constant(Option<i64>),
    /// A function for each count that a level can have.
    Branch { level: usize, by_count: Rc<[Id]> },
}

/// A function, which is negated if it is a condition and its wire is.
#[derive(Clone, Copy)]
pub struct Operand {
    pub id: Id,
    pub is_negated: bool,
}

impl From<Id> for Operand {
    fn from(id: Id) -> Self {
        Self { id, is_negated: false }
    }
}

/// Functions of the counts. Equal ones are shared.
pub struct Functions {
    /// The counts that each level can have.
    ranges: Vec<Range<u32>>,
    all: Vec<Function>,
    ids: HashMap<Function, Id>,
    /// What the current gate makes of some operands.
    results: HashMap<[Id; 3], Id>,
}

impl Functions {
    pub fn new(ranges: Vec<Range<u32>>) -> Self {
        Self { ranges, all: Vec::new(), ids: HashMap::default(), results: HashMap::default() }
    }

    pub fn range(&self, level: usize) -> Range<u32> {
        self.ranges[level].clone()
    }

    /// The highest level that a function reads; none for a constant.
    pub fn top(&self, id: Id) -> Option<usize> {
        match self.all[id as usize] {
            Function::Constant(_) => None,
            Function::Branch { level, .. } => Some(level),
        }
    }

    /// What is left of a function once the count of a level is known. It reads no higher level.
    #[inline(always)]
    pub fn given(&self, operand: Operand, level: usize, count: u32) -> Operand {
        match &self.all[operand.id as usize] {
            Function::Branch { level: own, by_count } if *own == level => {
                Operand { id: by_count[(count - self.ranges[level].start) as usize], ..operand }
            }
            _ => operand,
        }
    }

    /// The value of a constant.
    #[inline(always)]
    pub fn value(&self, operand: Operand) -> Option<Option<i64>> {
        let Function::Constant(value) = self.all[operand.id as usize] else { return None };
        Some(value.map(|value| value ^ i64::from(operand.is_negated)))
    }

    fn share(&mut self, meter: &mut Meter, function: Function) -> Metered<Id> {
        meter.note(cost::NODE);
        if let Some(&known) = self.ids.get(&function) {
            return Ok(known);
        }
        meter.hold(function.bytes())?;
        self.ids.insert(function.clone(), self.all.len() as Id);
        self.all.push(function);
        Ok(self.all.len() as Id - 1)
    }

    pub fn constant(&mut self, meter: &mut Meter, value: Option<i64>) -> Metered<Id> {
        self.share(meter, Function::Constant(value))
    }

    /// The function that is `of(count)` at each count of a level.
    fn branch(
        &mut self,
        meter: &mut Meter,
        level: usize,
        mut of: impl FnMut(&mut Self, &mut Meter, u32) -> Metered<Id>,
    ) -> Metered<Id> {
        let mut by_count = Vec::new();
        for count in self.ranges[level].clone() {
            meter.spend(cost::LOOKUP)?;
            by_count.push(of(self, meter, count)?);
        }
        match by_count.iter().all_equal_value() {
            Ok(&only) => Ok(only),
            Err(_) => self.share(meter, Function::Branch { level, by_count: by_count.into() }),
        }
    }

    pub fn count(&mut self, meter: &mut Meter, level: usize) -> Metered<Id> {
        self.branch(meter, level, |own, meter, count| own.constant(meter, Some(count.into())))
    }

    /// The function that a gate makes of its operands. The gate's own wires are not read.
    pub fn gate(&mut self, meter: &mut Meter, gate: Gate, operands: &[Operand]) -> Metered<Id> {
        let held = meter.bytes();
        let known = self.all.len();
        let id = self.apply(meter, gate, [0, 1, 2].map(|at| operands[at % operands.len()]))?;
        self.results = HashMap::default();
        meter.release_to(held);
        meter.hold(self.all[known..].iter().map(Function::bytes).sum())?;
        Ok(id)
    }

    /// A gate that has only two operands repeats the first.
    fn apply(&mut self, meter: &mut Meter, gate: Gate, operands: [Operand; 3]) -> Metered<Id> {
        let [a, b, _] = operands.map(|operand| self.value(operand));
        match (gate, a, b) {
            (Gate::And(..), Some(Some(0)), _) | (Gate::And(..), _, Some(Some(0))) => {
                return self.constant(meter, Some(0));
            }
            (Gate::And(..), _, Some(Some(1))) if !operands[0].is_negated => {
                return Ok(operands[0].id);
            }
            (Gate::And(..), Some(Some(1)), _) if !operands[1].is_negated => {
                return Ok(operands[1].id);
            }
            // The branches of a choice are numbers, which are never negated.
            (Gate::Select(..), Some(Some(chosen)), _) => {
                return Ok(operands[if chosen == 1 { 1 } else { 2 }].id);
            }
            _ => {}
        }
        let Some(level) = operands.iter().filter_map(|operand| self.top(operand.id)).min() else {
            let value = a.flatten().zip(b.flatten());
            return self.constant(meter, value.and_then(|(a, b)| binary(gate, a, b)));
        };
        let key = operands.map(|operand| operand.id);
        if let Some(&known) = self.results.get(&key) {
            return Ok(known);
        }
        let result = self.branch(meter, level, |own, meter, count| {
            own.apply(meter, gate, operands.map(|operand| own.given(operand, level, count)))
        })?;
        remember(&mut self.results, meter, key, result)?;
        Ok(result)
    }
}

impl Function {
    /// Its memory, with its places in a list and a table that have room to spare.
    fn bytes(&self) -> usize {
        let own =
            if let Self::Branch { by_count, .. } = self { size_of_val(&**by_count) } else { 0 };
        own + 6 * size_of::<Self>()
    }
}

/// The value of a gate with two operands, unless it overflows.
fn binary(gate: Gate, a: i64, b: i64) -> Option<i64> {
    match gate {
        Gate::Arithmetic(operation, ..) => operation.apply(a, b),
        Gate::Less(..) => Some((a < b).into()),
        Gate::Equal(..) => Some((a == b).into()),
        Gate::And(..) => Some(a & b),
        Gate::Xor(..) => Some(a ^ b),
        _ => unreachable!("no other gate has two operands"),
    }
}
