//! An expression beside counts and odds, such as the argument of `chance`, as layers give it.

use std::ops::Range;

use crate::error::Result;
use crate::explore::chain::Amount;
use crate::explore::{Block, Layer, Query};
use crate::expr::{
    Bounds, Circuit, Draft, Expression, Input, Machine, Outputs, Program, Value, Wire,
};

pub struct Argument {
    expression: Expression,
    /// It has a program of its own, so that the query's readers neither run it nor see it overflow.
    draft: Draft,
    program: Option<Program>,
    layout_key: Option<i64>,
    outputs: Outputs,
    /// The output that says that it is known, and is not zero.
    holds: usize,
    pub may_be_negative: bool,
    pub may_be_never: bool,
}

impl Argument {
    /// Adds the measures that the expression reads to a query, for a sweep up to `max`.
    pub fn new(expression: &Expression, max: u64, query: &mut Query) -> Self {
        let counts = Bounds::new(0, max.min(i32::MAX as u64) as i64);
        let mut circuit = Circuit::default();
        let term = expression.build(&mut circuit, |circuit: &mut Circuit, input| {
            let is_count = matches!(input, Input::Count(_) | Input::Population);
            circuit.input(input, is_count.then_some(counts))
        });
        let value = circuit.as_number(term).value;
        let in_query = expression.copy_into(&mut query.draft.circuit).wires();
        query.also.push(query.draft.circuit.is_unknown(&in_query));
        query.also.extend(in_query);
        let mut draft = Draft::default();
        let outputs = expression.add_outputs(&mut draft);
        let is_zero = draft.circuit.is_zero(draft.outputs[outputs.value]);
        let holds = draft.circuit.and(!is_zero, !draft.outputs[outputs.unknown]);
        Self {
            expression: expression.clone(),
            outputs,
            holds: draft.output(holds),
            draft,
            program: None,
            layout_key: None,
            may_be_negative: circuit.at_least(value, 0) != Wire::TRUE,
            may_be_never: term.never != Wire::FALSE,
        }
    }

    /// Makes it ready to be read in the band of a layer.
    pub fn prepare(&mut self, layer: &Layer) {
        if self.layout_key != Some(layer.layout_key()) {
            self.layout_key = Some(layer.layout_key());
            self.program = Some(layer.compile(&self.draft));
        }
    }

    fn machine(&self) -> Machine<'_> {
        Machine::new(self.program.as_ref().expect("it has been prepared"))
    }

    /// Shows `visit` each of `places` where the condition holds or is unknown, and whether it is known.
    pub fn find(
        &self,
        layer: &Layer,
        places: Range<usize>,
        mut visit: impl FnMut(usize, bool),
    ) -> Result<()> {
        let mut checked = Ok(());
        layer.read_with(&mut self.machine(), places, |block| {
            if checked.is_ok() {
                checked = self.check(layer, block);
            }
            let start = block.start();
            block.results.matches(self.holds).for_each(|lane| visit(start + lane, true));
            block.results.matches(self.outputs.unknown).for_each(|lane| visit(start + lane, false));
        });
        checked
    }

    /// The value at each of some places. A condition is 1 or 0.
    pub fn amounts(&self, layer: &Layer, places: &[usize]) -> Result<Vec<Amount>> {
        let mut amounts = Vec::with_capacity(places.len());
        let mut checked = Ok(());
        layer.gather_with(&mut self.machine(), places, |block| {
            if checked.is_ok() {
                checked = self.check(layer, block);
            }
            let first = amounts.len();
            let values = block.results.column(self.outputs.value);
            amounts.extend((0..block.len).map(|at| Amount::Whole(Value::Number(values.get(at)))));
            let own = &mut amounts[first..];
            block.results.matches(self.outputs.never).for_each(|at| own[at] = Amount::Never);
            block.results.matches(self.outputs.unknown).for_each(|at| own[at] = Amount::Unknown);
        });
        checked.map(|()| amounts)
    }

    /// Fails at the first forest of a block where the expression has no value.
    fn check(&self, layer: &Layer, block: &Block) -> Result<()> {
        let fault = block.results.matches(self.outputs.fault).next();
        let Some(first) = fault.into_iter().chain(block.overflow).min() else { return Ok(()) };
        for place in block.places().skip(first) {
            self.expression.evaluate_if_known(&layer.forest(place), &layer.oracle(place))?;
        }
        Ok(())
    }
}
