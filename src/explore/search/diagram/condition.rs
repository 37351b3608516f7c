//! A condition as functions of the counts, made gate by gate.
//!
//! The parts of a conjunction stay apart, since their product can be far larger. The terms of a sum
//! are added from the highest level down, since only the sum so far must then be told apart.

use foldhash::HashSet;
use itertools::Itertools;

use super::functions::{Functions, Id, Operand};
use super::meter::{Meter, Metered};
use super::order::Order;
use crate::expr::{Arithmetic, Bounds, Circuit, Gate, Input, Wire};

/// So many terms of at most this size cannot overflow, in any order.
const MOST_TERMS: usize = 1 << 14;
const LARGEST_TERM: u64 = 1 << 47;

/// Functions that are yet to be added, or taken away.
type Sum = Vec<(Arithmetic, Id)>;

/// Conditions of which one is false just where `wire` is. The circuit reads only counts.
pub fn conjuncts(
    functions: &mut Functions,
    meter: &mut Meter,
    order: &Order,
    (source, wire): (&Circuit, Wire),
) -> Metered<Vec<Operand>> {
    let level_of = |input| match input {
        Input::Count(species) => order.level(species),
        _ => unreachable!("the condition reads only counts"),
    };
    let mut circuit = Circuit::default();
    let wire = circuit.import(source, &[wire], |circuit: &mut Circuit, input| {
        let counts = functions.range(level_of(input));
        circuit.input(input, Some(Bounds::new(counts.start.into(), i64::from(counts.end) - 1)))
    })[0];
    let wires = split(&circuit, wire);
    let mut gates =
        Gates { circuit: &circuit, functions, sums: vec![Sum::new(); circuit.gates().len()] };
    for number in circuit.needed_for(&wires) {
        gates.sums[number] = match circuit.gates()[number] {
            Gate::True => alone(gates.functions.constant(meter, Some(1))?),
            Gate::Constant(value) => alone(gates.functions.constant(meter, Some(value))?),
            Gate::Input(input) => alone(gates.functions.count(meter, level_of(input))?),
            gate => gates.combine(meter, gate)?,
        };
    }
    wires.into_iter().map(|wire| gates.operand(meter, wire)).collect()
}

fn alone(id: Id) -> Sum {
    vec![(Arithmetic::Add, id)]
}

/// What each gate of a circuit comes to.
struct Gates<'a> {
    circuit: &'a Circuit,
    functions: &'a mut Functions,
    sums: Vec<Sum>,
}

impl Gates<'_> {
    fn combine(&mut self, meter: &mut Meter, gate: Gate) -> Metered<Sum> {
        use Arithmetic::{Add, Sub};
        let operands = match gate {
            Gate::Arithmetic(sign @ (Add | Sub), a, b)
                if let Some(sum) = self.joined(a, sign, b) =>
            {
                meter.hold(size_of_val(sum.as_slice()))?;
                return Ok(sum);
            }
            // The difference of two sums has far fewer values than the pair.
            Gate::Less(a, b) | Gate::Equal(a, b) if let Some(sum) = self.joined(a, Sub, b) => {
                vec![
                    self.add_up(meter, sum)?.into(),
                    self.functions.constant(meter, Some(0))?.into(),
                ]
            }
            _ => gate.operands().map(|wire| self.operand(meter, wire)).try_collect()?,
        };
        Ok(alone(self.functions.gate(meter, gate, &operands)?))
    }

    /// The terms of `a + b` or `a - b`, unless their order might matter.
    fn joined(&self, a: Wire, sign: Arithmetic, b: Wire) -> Option<Sum> {
        let is_small = |wire: Wire| {
            let size = |bounds: Bounds| bounds.low.unsigned_abs().max(bounds.high.unsigned_abs());
            self.circuit.bounds(wire.gate()).is_some_and(|bounds| size(bounds) <= LARGEST_TERM)
        };
        let [first, second] = [a, b].map(|wire| &self.sums[wire.gate()]);
        let signed = |&(own, id)| (if own == sign { Arithmetic::Add } else { Arithmetic::Sub }, id);
        (is_small(a) && is_small(b) && first.len() + second.len() <= MOST_TERMS)
            .then(|| first.iter().copied().chain(second.iter().map(signed)).collect())
    }

    fn add_up(&mut self, meter: &mut Meter, mut sum: Sum) -> Metered<Id> {
        if let [(Arithmetic::Add, only)] = sum[..] {
            return Ok(only);
        }
        sum.sort_by_key(|&(_, id)| self.functions.top(id));
        let mut total = self.functions.constant(meter, Some(0))?;
        for (sign, term) in sum {
            let gate = Gate::Arithmetic(sign, Wire::TRUE, Wire::TRUE);
            total = self.functions.gate(meter, gate, &[total.into(), term.into()])?;
        }
        Ok(total)
    }

    /// The function on a wire.
    fn operand(&mut self, meter: &mut Meter, wire: Wire) -> Metered<Operand> {
        let sum = std::mem::take(&mut self.sums[wire.gate()]);
        let id = self.add_up(meter, sum)?;
        self.sums[wire.gate()] = alone(id);
        Ok(Operand { id, is_negated: wire.negated })
    }
}

/// The wires whose conjunction is `wire`.
fn split(circuit: &Circuit, wire: Wire) -> Vec<Wire> {
    let mut conjuncts = Vec::new();
    let mut seen = HashSet::default();
    let mut pending = vec![wire];
    while let Some(wire) = pending.pop() {
        match circuit.gates()[wire.gate()] {
            _ if !seen.insert(wire) => {}
            Gate::And(a, b) if !wire.negated => pending.extend([a, b]),
            _ => conjuncts.push(wire),
        }
    }
    conjuncts
}
