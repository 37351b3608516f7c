//! What some outputs of a circuit depend on, and copying just that into another.

use foldhash::{HashMap, HashSet};

use super::circuit::{Bind, Circuit};
use super::gate::{Arithmetic, Gate, Input, Wire};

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

    /// The remainders of linear sums by constants, if `outputs` depend on the inputs only by them.
    pub fn remainders_behind(&self, outputs: &[Wire]) -> Option<Vec<Wire>> {
        let (mut linear, mut remainders) = (HashSet::default(), Vec::new());
        for gate in self.needed_for(outputs) {
            let is_linear = |wire: Wire| linear.contains(&wire.gate());
            let is_constant = |wire| self.value_of(wire).is_some();
            match self.gates()[gate] {
                Gate::Input(_) => {}
                other if !other.operands().any(is_linear) => continue,
                Gate::Arithmetic(Arithmetic::Rem, _, by) if self.value_of(by)? != 0 => {
                    remainders.push(Wire { gate: gate as u32, negated: false });
                    continue;
                }
                Gate::Arithmetic(Arithmetic::Mul, a, b) if is_constant(a) || is_constant(b) => {}
                Gate::Arithmetic(Arithmetic::Add | Arithmetic::Sub, a, b)
                    if [a, b].into_iter().all(|wire| is_linear(wire) || is_constant(wire)) => {}
                _ => return None,
            }
            linear.insert(gate);
        }
        outputs.iter().all(|wire| !linear.contains(&wire.gate())).then_some(remainders)
    }

    /// Copies what `outputs` need from `source`, with each input replaced as `bind` says.
    pub fn import(&mut self, source: &Self, outputs: &[Wire], mut bind: impl Bind) -> Vec<Wire> {
        let mut copies = HashMap::from_iter([(Wire::TRUE.gate(), Wire::TRUE)]);
        let copy_of = |copies: &HashMap<usize, Wire>, wire: Wire| {
            Some(copies.get(&wire.gate())?.negated_if(wire.negated))
        };
        for gate in source.needed_for(outputs) {
            let fold = source.folds.get(&gate);
            if let Some(copy) =
                fold.and_then(|fold| self.refold(fold, |wire| copy_of(&copies, wire)))
            {
                copies.insert(gate, copy);
                continue;
            }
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
