//! What some outputs of a circuit depend on, and copying just that into another.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::circuit::{Bind, Circuit};
use super::gate::{Aspect, Gate, Input, Wire};

/// How far a walk through a circuit goes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Depth {
    Whole,
    /// It leaves out the arguments of nested measures.
    Outermost,
}

impl Circuit {
    /// The gates that `outputs` depend on, in order.
    pub fn needed_for(&self, outputs: &[Wire]) -> Vec<usize> {
        self.trace(outputs, Depth::Whole)
    }

    /// Those of them that are not just for the argument of a nested measure.
    pub fn outermost(&self, outputs: &[Wire]) -> impl Iterator<Item = Gate> + use<'_> {
        self.trace(outputs, Depth::Outermost).into_iter().map(|gate| self.gates()[gate])
    }

    fn trace(&self, outputs: &[Wire], depth: Depth) -> Vec<usize> {
        let mut pending: Vec<usize> = outputs.iter().map(|wire| wire.gate()).collect();
        let mut needed = HashSet::default();
        while let Some(at) = pending.pop() {
            let gate = self.gates()[at];
            if needed.insert(at) && (depth == Depth::Whole || !matches!(gate, Gate::Nested(..))) {
                pending.extend(gate.operands().map(Wire::gate));
            }
        }
        let mut needed: Vec<usize> = needed.into_iter().collect();
        needed.sort_unstable();
        needed
    }

    /// The inputs that `outputs` depend on, as [`Gate::input`] gives them.
    pub fn inputs_of(&self, outputs: &[Wire]) -> impl Iterator<Item = Input> + use<'_> {
        self.needed_for(outputs).into_iter().filter_map(|gate| self.gates()[gate].input())
    }

    /// The condition that some measure which `outputs` depend on is unknown.
    pub fn is_unknown(&mut self, outputs: &[Wire]) -> Wire {
        let (mut measures, mut flags) = (BTreeSet::new(), Vec::new());
        for gate in self.outermost(outputs) {
            match gate {
                Gate::Input(input) => measures.extend(input.measure()),
                Gate::Nested(nested, _) => flags.push(Gate::Nested(nested, Aspect::Unknown)),
                _ => {}
            }
        }
        let mut known = Wire::TRUE;
        for flag in measures.into_iter().map(Input::Unknown).map(Gate::Input).chain(flags) {
            let unknown = self.add_gate(flag, None);
            let is_known = self.is_zero(unknown);
            known = self.and(known, is_known);
        }
        !known
    }

    /// Copies what `outputs` need from `source`, with each input replaced as `bind` says.
    pub fn import(&mut self, source: &Self, outputs: &[Wire], mut bind: impl Bind) -> Vec<Wire> {
        self.copy_gates(source, outputs, &mut bind, Depth::Whole)
    }

    /// As [`Self::import`], where each nested measure is an [`Input::Nested`] to be bound.
    pub fn flatten(&mut self, source: &Self, outputs: &[Wire], mut bind: impl Bind) -> Vec<Wire> {
        self.copy_gates(source, outputs, &mut bind, Depth::Outermost)
    }

    fn copy_gates(
        &mut self,
        source: &Self,
        outputs: &[Wire],
        bind: &mut dyn Bind,
        depth: Depth,
    ) -> Vec<Wire> {
        let mut copies = HashMap::from_iter([(Wire::TRUE.gate(), Wire::TRUE)]);
        let copy_of = |copies: &HashMap<usize, Wire>, wire: Wire| {
            Some(copies.get(&wire.gate())?.negated_if(wire.negated))
        };
        for gate in source.trace(outputs, depth) {
            let at = |wire| copy_of(&copies, wire).expect("a gate comes after its operands");
            let copy = match source.gates()[gate] {
                Gate::True => Wire::TRUE,
                Gate::Constant(value) => self.constant(value),
                Gate::Input(input) => bind(self, input),
                Gate::Arithmetic(operation, a, b) => self.arithmetic(operation, at(a), at(b)),
                Gate::Select(condition, a, b) => self.select(at(condition), at(a), at(b)),
                Gate::Less(a, b) => self.less(at(a), at(b)),
                Gate::Equal(a, b) => self.equal(at(a), at(b)),
                Gate::And(a, b) => self.and(at(a), at(b)),
                Gate::Xor(a, b) => self.xor(at(a), at(b)),
                Gate::Nested(..) if depth == Depth::Outermost => bind(self, Input::Nested(gate)),
                Gate::Nested(nested, aspect) => {
                    self.nested(nested.with_wires(nested.wires().map(at)), aspect)
                }
            };
            copies.insert(gate, copy);
        }
        outputs.iter().filter_map(|&wire| copy_of(&copies, wire)).collect()
    }
}
