//! Where a play must end to bear out the value of a nested measure.

use super::circuit::Circuit;
use super::expression::{Expression, Oracle};
use super::gate::{Aspect, Gate, Nested, Wire};
use super::syntax::Comparison;
use super::term::Term;
use crate::error::Result;
use crate::measures::Measure;

#[derive(Clone)]
pub struct Ending {
    pub condition: Expression,
    /// Whether the forest must be stable as well.
    pub is_outcome: bool,
    /// If the condition has a nested measure of its own, the argument that lies deepest in it.
    /// For `ends_in(C)` that is `not C`.
    pub innermost: Option<Expression>,
}

impl Ending {
    /// The ending for the first nested measure of `expression` that some play attains, at the
    /// forest that `oracle` speaks for.
    pub fn of(expression: &Expression, oracle: &Oracle) -> Result<Option<Self>> {
        let mut circuit = Circuit::default();
        let term = expression.copy_into(&mut circuit);
        for nested in outermost(&circuit, &[term.value, term.never]) {
            let aspects = [Aspect::Value, Aspect::Never, Aspect::Unknown];
            let wires = aspects.map(|aspect| circuit.nested(nested, aspect));
            let [Some(value), Some(0), Some(0)] = oracle(&circuit, &wires)?[..] else { continue };
            let mut condition = Term { never: nested.never, ..nested.value.into() };
            let mut innermost = None;
            let is_outcome = matches!(nested.measure, Measure::Most | Measure::Least);
            if is_outcome {
                let value = circuit.constant(value).into();
                condition = circuit.compare(Comparison::Equal, condition, value);
            } else {
                let inner = |outer: &Nested| outermost(&circuit, &[outer.value]).pop();
                let is_condition = |inner: &Nested| circuit.is_condition(inner.value.into());
                let inner = std::iter::successors(inner(&nested), inner).take_while(is_condition);
                innermost = inner.last().map(|inner| Term::from(inner.value));
            }
            let cut = |term| Expression::new(&expression.to_string(), &circuit, term);
            let (condition, innermost) = (cut(condition), innermost.map(cut));
            return Ok(Some(Self { condition, is_outcome, innermost }));
        }
        Ok(None)
    }
}

fn outermost(circuit: &Circuit, wires: &[Wire]) -> Vec<Nested> {
    let nested = |gate| if let Gate::Nested(nested, _) = gate { Some(nested) } else { None };
    circuit.outermost(wires).filter_map(nested).collect()
}
