//! What some outputs of a circuit depend on, and copying just that into another.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::circuit::{Bind, Circuit};
use super::gate::{Gate, Input, Wire};

impl Circuit {
    /// The gates that `outputs` depend on, in order.
    pub fn needed_for(&self, outputs: &[Wire]) -> Vec<usize> {
        let mut pending: Vec<usize> = outputs.iter().map(|wire| wire.gate()).collect();
        let mut needed = HashSet::default();
        while let Some(gate) = pending.pop() {
            if needed.insert(gate) {
                pending.extend(self.gates()[gate].operands().map(Wire::gate));
            }
        }
        let mut needed: Vec<usize> = needed.into_iter().collect();
        needed.sort_unstable();
        needed
    }

    /// The inputs that `outputs` depend on.
    pub fn inputs_of(&self, outputs: &[Wire]) -> impl Iterator<Item = Input> + use<'_> {
        self.needed_for(outputs).into_iter().filter_map(|gate| match self.gates()[gate] {
            Gate::Input(input) => Some(input),
            _ => None,
        })
    }

    /// The condition that some measure which `outputs` depend on is unknown.
    pub fn is_unknown(&mut self, outputs: &[Wire]) -> Wire {
        let measures: BTreeSet<_> = self.inputs_of(outputs).filter_map(Input::measure).collect();
        let mut known = Wire::TRUE;
        for measure in measures {
            let unknown = self.input(Input::Unknown(measure), None);
            let is_known = self.is_zero(unknown);
            known = self.and(known, is_known);
        }
        !known
    }

    /// Copies what `outputs` need from `source`, with each input replaced as `bind` says.
    pub fn import(&mut self, source: &Self, outputs: &[Wire], mut bind: impl Bind) -> Vec<Wire> {
        self.copy_gates(source, outputs, &mut bind)
    }

    fn copy_gates(&mut self, source: &Self, outputs: &[Wire], bind: &mut dyn Bind) -> Vec<Wire> {
        let mut copies = HashMap::from_iter([(Wire::TRUE.gate(), Wire::TRUE)]);
        let copy_of = |copies: &HashMap<usize, Wire>, wire: Wire| {
            Some(copies.get(&wire.gate())?.negated_if(wire.negated))
        };
        for gate in source.needed_for(outputs) {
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
            };
            copies.insert(gate, copy);
        }
        outputs.iter().filter_map(|&wire| copy_of(&copies, wire)).collect()
    }
}
