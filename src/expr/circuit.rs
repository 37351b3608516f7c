//! What every expression is lowered to: a list of gates over integers and truth values.
//!
//! Every gate has a value everywhere (division by zero gives 0), equal gates are shared, and a
//! gate comes after its operands. So a circuit is run by one pass, with no recursion, whether on
//! one forest, on a block of forests, or by an SMT solver.

use foldhash::HashMap;

use super::bounds::Bounds;
use super::gate::{Arithmetic, Aspect, Gate, Input, Nested, Wire};

/// Supplies a wire for each input of something that is built into a circuit.
pub trait Bind: FnMut(&mut Circuit, Input) -> Wire {}

impl<F: FnMut(&mut Circuit, Input) -> Wire> Bind for F {}

/// A list of gates, which simplifies as it is built.
#[derive(Clone, Debug)]
pub struct Circuit {
    gates: Vec<Gate>,
    bounds: Vec<Option<Bounds>>,
    wires: HashMap<Gate, Wire>,
}

impl Default for Circuit {
    fn default() -> Self {
        Self {
            gates: vec![Gate::True],
            bounds: vec![Some(Bounds::new(0, 1))],
            wires: HashMap::default(),
        }
    }
}

impl Circuit {
    pub fn gates(&self) -> &[Gate] {
        &self.gates
    }

    /// The range of a gate, where nothing that it depends on can overflow.
    pub fn bounds(&self, gate: usize) -> Option<Bounds> {
        self.bounds[gate]
    }

    /// The range of an input that the circuit has.
    pub fn bounds_of(&self, input: Input) -> Option<Bounds> {
        self.bounds[self.wires[&Gate::Input(input)].gate()]
    }

    /// Gives a number tighter bounds than interval arithmetic finds for it.
    pub fn narrow(&mut self, number: Wire, bounds: Bounds) {
        self.bounds[number.gate()] = Some(bounds);
    }

    /// Lets an input supply what a gate would work out.
    pub fn replace(&mut self, number: Wire, input: Input) {
        self.gates[number.gate()] = Gate::Input(input);
        self.wires.insert(Gate::Input(input), number);
    }

    pub fn value_of(&self, wire: Wire) -> Option<i64> {
        match self.gates[wire.gate()] {
            Gate::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub(super) fn add_gate(&mut self, gate: Gate, bounds: Option<Bounds>) -> Wire {
        let gate = bounds.and_then(Bounds::only_value).map_or(gate, Gate::Constant);
        *self.wires.entry(gate).or_insert_with(|| {
            self.gates.push(gate);
            self.bounds.push(bounds);
            Wire { gate: self.gates.len() as u32 - 1, negated: false }
        })
    }

    fn add_condition(&mut self, gate: Gate) -> Wire {
        let is_safe = gate.operands().all(|operand| self.bounds[operand.gate()].is_some());
        self.add_gate(gate, is_safe.then(|| Bounds::new(0, 1)))
    }

    pub fn constant(&mut self, value: i64) -> Wire {
        self.add_gate(Gate::Constant(value), Some(Bounds::new(value, value)))
    }

    pub fn input(&mut self, input: Input, bounds: Option<Bounds>) -> Wire {
        self.add_gate(Gate::Input(input), bounds)
    }

    /// An input of which nothing is known yet.
    pub fn unbounded(&mut self, input: Input) -> Wire {
        self.input(input, None)
    }

    pub fn nested(&mut self, nested: Nested, aspect: Aspect) -> Wire {
        self.add_gate(Gate::Nested(nested, aspect), None)
    }

    pub fn arithmetic(&mut self, operation: Arithmetic, a: Wire, b: Wire) -> Wire {
        use Arithmetic::{Add, Div, Max, Min, Mul, Sub};
        match (operation, self.value_of(a), self.value_of(b)) {
            (_, Some(a), Some(b)) if let Some(value) = operation.apply(a, b) => {
                return self.constant(value);
            }
            (Add | Sub, _, Some(0)) | (Mul | Div, _, Some(1)) => return a,
            (Add, Some(0), _) | (Mul, Some(1), _) => return b,
            (Min | Max, ..) if a == b => return a,
            _ => {}
        }
        let commutes = matches!(operation, Add | Mul | Min | Max);
        let (a, b) = if commutes { (a.min(b), a.max(b)) } else { (a, b) };
        let bounds = self.both_bounds(a, b).and_then(|(a, b)| a.apply(operation, b));
        self.add_gate(Gate::Arithmetic(operation, a, b), bounds)
    }

    /// A number as another plus a constant, which may be zero.
    pub fn split_offset(&self, number: Wire) -> (Wire, i64) {
        let Gate::Arithmetic(Arithmetic::Add, a, b) = self.gates[number.gate()] else {
            return (number, 0);
        };
        let split = |rest, offset| Some((rest, self.value_of(offset)?));
        split(a, b).or(split(b, a)).unwrap_or((number, 0))
    }

    /// An operation whose second operand is a constant.
    pub fn with_constant(&mut self, operation: Arithmetic, a: Wire, b: i64) -> Wire {
        let b = self.constant(b);
        self.arithmetic(operation, a, b)
    }

    pub fn sum(&mut self, terms: impl IntoIterator<Item = Wire>) -> Wire {
        let zero = self.constant(0);
        terms.into_iter().fold(zero, |sum, term| self.arithmetic(Arithmetic::Add, sum, term))
    }

    pub fn select(&mut self, condition: Wire, then: Wire, otherwise: Wire) -> Wire {
        if condition.negated {
            return self.select(!condition, otherwise, then);
        }
        if condition == Wire::TRUE || then == otherwise {
            return then;
        }
        if self.gates[then.gate()].is_condition() {
            let (then, otherwise) = (self.and(condition, then), self.and(!condition, otherwise));
            return self.or(then, otherwise);
        }
        let bounds = self.bounds[condition.gate()].and(self.both_bounds(then, otherwise));
        let bounds = bounds.map(|(a, b)| a.hull(b));
        self.add_gate(Gate::Select(condition, then, otherwise), bounds)
    }

    pub fn less(&mut self, a: Wire, b: Wire) -> Wire {
        match self.both_bounds(a, b) {
            Some((a, b)) if a.high < b.low => Wire::TRUE,
            Some((a, b)) if a.low >= b.high => Wire::FALSE,
            // `x < 1` and `0 < x` share a gate with `x == 0`.
            Some((x, y)) if x.low == 0 && y.only_value() == Some(1) => self.is_zero(a),
            Some((x, y)) if y.low == 0 && x.only_value() == Some(0) => !self.is_zero(b),
            _ => self.add_condition(Gate::Less(a, b)),
        }
    }

    /// Whether two numbers, or two truth values, are the same.
    pub fn equal(&mut self, a: Wire, b: Wire) -> Wire {
        if self.gates[a.gate()].is_condition() {
            return !self.xor(a, b);
        }
        if let Some(condition) = self.choice_of(a, b).or(self.choice_of(b, a)) {
            return condition;
        }
        match self.both_bounds(a, b) {
            Some(_) if a == b => Wire::TRUE,
            Some((a, b)) if a.high < b.low || b.high < a.low => Wire::FALSE,
            _ => self.add_condition(Gate::Equal(a.min(b), a.max(b))),
        }
    }

    /// The condition under which a choice between two constants gives `wanted`, which is one of them.
    fn choice_of(&self, choice: Wire, wanted: Wire) -> Option<Wire> {
        let Gate::Select(condition, a, b) = self.gates[choice.gate()] else { return None };
        self.value_of(a).and(self.value_of(b))?;
        (wanted == a || wanted == b).then(|| condition.negated_if(wanted == b))
    }

    pub fn is_zero(&mut self, number: Wire) -> Wire {
        let zero = self.constant(0);
        self.equal(number, zero)
    }

    pub fn at_least(&mut self, number: Wire, least: i64) -> Wire {
        let least = self.constant(least);
        !self.less(number, least)
    }

    pub fn and(&mut self, a: Wire, b: Wire) -> Wire {
        match (a.min(b), a.max(b)) {
            (Wire::TRUE, other) => other,
            (Wire::FALSE, _) => Wire::FALSE,
            (a, b) if a == b => a,
            // Where the condition may overflow, that is still to be an error.
            (a, b) if a == !b && self.bounds[a.gate()].is_some() => Wire::FALSE,
            (a, b) => self.add_condition(Gate::And(a, b)),
        }
    }

    pub fn or(&mut self, a: Wire, b: Wire) -> Wire {
        !self.and(!a, !b)
    }

    pub(super) fn xor(&mut self, a: Wire, b: Wire) -> Wire {
        let plain = |wire: Wire| Wire { negated: false, ..wire };
        let xor = match (plain(a.min(b)), plain(a.max(b))) {
            (a, b) if a == b => Wire::FALSE,
            (Wire::TRUE, other) => !other,
            (a, b) => self.add_condition(Gate::Xor(a, b)),
        };
        xor.negated_if(a.negated != b.negated)
    }

    fn both_bounds(&self, a: Wire, b: Wire) -> Option<(Bounds, Bounds)> {
        self.bounds[a.gate()].zip(self.bounds[b.gate()])
    }

    /// What some wires come to on one forest: nothing for one that overflows.
    pub fn evaluate(&self, wires: &[Wire], input: &dyn Fn(Input) -> i64) -> Vec<Option<i64>> {
        let mut values = Vec::with_capacity(self.gates.len());
        let run = self.run(&mut values, input);
        wires.iter().map(|&wire| run.get(wire)).collect()
    }

    /// Runs every gate on one forest. `values` is scratch space that the result reads from.
    pub fn run<'v>(
        &self,
        values: &'v mut Vec<Option<i64>>,
        input: impl Fn(Input) -> i64,
    ) -> Run<'v> {
        values.clear();
        for &gate in &self.gates {
            let at = |wire| Run(values).get(wire);
            let both = |a, b| at(a).zip(at(b));
            let value = match gate {
                Gate::True => Some(1),
                Gate::Constant(value) => Some(value),
                Gate::Input(source) => Some(input(source)),
                Gate::Arithmetic(op, a, b) => both(a, b).and_then(|(a, b)| op.apply(a, b)),
                Gate::Select(condition, a, b) => {
                    at(condition).and_then(|chosen| at(if chosen == 1 { a } else { b }))
                }
                Gate::Less(a, b) => both(a, b).map(|(a, b)| i64::from(a < b)),
                Gate::Equal(a, b) => both(a, b).map(|(a, b)| i64::from(a == b)),
                // An overflow on a side that does not matter is no error.
                Gate::And(a, b) if at(a) == Some(0) || at(b) == Some(0) => Some(0),
                Gate::And(a, b) => both(a, b).map(|_| 1),
                Gate::Xor(a, b) => both(a, b).map(|(a, b)| a ^ b),
                Gate::Nested(..) => unreachable!("a circuit is flattened before it is run"),
            };
            values.push(value);
        }
        Run(values)
    }
}

/// The values of a circuit's gates on one forest.
#[derive(Clone, Copy)]
pub struct Run<'v>(&'v [Option<i64>]);

impl Run<'_> {
    /// A number, or 1 or 0 for a truth value; nothing after an overflow.
    pub fn get(self, wire: Wire) -> Option<i64> {
        self.0[wire.gate()].map(|value| value ^ i64::from(wire.negated))
    }
}
