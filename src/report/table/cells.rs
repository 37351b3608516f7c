//! The cells of a row: the numbers that the engine is to give for each, and their text.

use std::mem::discriminant;

use super::columns::{Column, Contents};
use crate::error::{Error, Fault, Result};
use crate::explore::Query;
use crate::explore::chain::Amount;
use crate::expr::{
    Arithmetic, ChainMeasure, Circuit, Expression, Input, Leaf, Oracle, Quantity, Term, Value, Wire,
};
use crate::forest::Forest;
use crate::measures::{Fate, Measure};
use crate::puzzle::ClassNumbers;

/// The first number of a cell is a code for its text, if it is below this.
pub const UNCODED: i64 = 1 << 17;
/// The first number of an expression that is `never` or unknown.
const BLANK: i64 = -1;

/// How the numbers of a cell become its text.
pub enum Format<'p> {
    /// One number, or a fate below zero.
    Number,
    /// 0 if it settles, and else the fate.
    Fate,
    /// The words of a set of species.
    Set,
    Class(ClassNumbers<'p>),
    /// The forest's counts, where its class is too large for a number.
    ClassOfCounts,
    /// 1, 0 or [`BLANK`].
    Truth,
    /// [`BLANK`], or the value's place in 0, -1, 1, -2, 2, …; and then the value.
    Signed,
    /// A zero, and then the numbers of its whole leaves. The text is that of an amount.
    Amount(&'p Quantity, Vec<Source>),
}

/// Where a leaf of a quantity gets its value.
pub enum Source {
    /// Two outputs from this one on, as in [`Format::Signed`].
    Outputs(usize),
    /// One of [`Cells::chains`].
    Chain(usize),
}

/// The cells of a row, for the forests up to some population.
pub struct Cells<'p> {
    contents: &'p Contents<'p>,
    /// Its outputs are the numbers of one cell after another.
    pub query: Query,
    /// The format of each cell, and how many numbers it has.
    pub cells: Vec<(Format<'p>, usize)>,
    /// The counts and odds that the cells read, each once.
    pub chains: Vec<&'p ChainMeasure>,
    /// An expression's texts are kept for the codes below this. They cover what counts can come
    /// to, and no more, since each thread keeps its own.
    pub signed_codes: i64,
    /// Where a forest gets a row.
    pub wanted: Wire,
    /// Where it gets one, or the filter cannot tell.
    pub notable: Wire,
    /// Where the filter, or a cell that is wanted, depends on a measure that is unknown.
    pub unknown: Wire,
    /// Where one of them has no value.
    pub fault: Wire,
}

impl<'p> Cells<'p> {
    pub fn new(contents: &'p Contents, max: u64) -> Self {
        let mut cells = Self {
            contents,
            query: Query::default(),
            cells: Vec::new(),
            chains: Vec::new(),
            signed_codes: max.saturating_mul(4).clamp(1 << 11, UNCODED as u64) as i64,
            wanted: Wire::TRUE,
            notable: Wire::TRUE,
            unknown: Wire::FALSE,
            fault: Wire::FALSE,
        };
        cells.query.least_population = contents.min;
        if let Some(filter) = &contents.filter {
            let (holds, blank) = cells.add_expression(filter);
            let circuit = &mut cells.query.draft.circuit;
            cells.wanted = circuit.and(!blank, holds.value);
            cells.notable = circuit.any([cells.wanted, cells.unknown, cells.fault]);
        }
        for column in &contents.columns {
            let first = cells.query.draft.outputs.len();
            let format = cells.add_column(column, max);
            cells.cells.push((format, cells.query.draft.outputs.len() - first));
        }
        cells
    }

    fn add_column(&mut self, column: &'p Column, max: u64) -> Format<'p> {
        let species = self.contents.puzzle.species().len();
        match *column {
            Column::Count(species) => self.add_inputs(Format::Number, [Input::Count(species)]),
            Column::Population => self.add_inputs(Format::Number, [Input::Population]),
            Column::Measure(measure) => {
                let format = if measure.is_set() { Format::Set } else { Format::Number };
                self.add_inputs(format, Input::all_of(measure, species))
            }
            Column::Fate => {
                let circuit = &mut self.query.draft.circuit;
                let best = circuit.unbounded(Input::Number(Measure::Best));
                let fate = circuit.with_constant(Arithmetic::Min, best, 0);
                self.note_unknown(&[best]);
                self.query.draft.output(fate);
                Format::Fate
            }
            Column::Class => self.add_class(max),
            Column::Quantity(ref quantity) => match quantity.leaves() {
                [Leaf::Whole(expression)] => self.add_whole(expression),
                _ => self.add_amount(quantity),
            },
        }
    }

    fn add_inputs(
        &mut self,
        format: Format<'p>,
        inputs: impl IntoIterator<Item = Input>,
    ) -> Format<'p> {
        let circuit = &mut self.query.draft.circuit;
        let wires: Vec<Wire> = inputs.into_iter().map(|input| circuit.unbounded(input)).collect();
        self.note_unknown(&wires);
        self.query.draft.outputs.extend(wires);
        format
    }

    fn add_class(&mut self, max: u64) -> Format<'p> {
        /// Up to this population, no digit of a class overflows.
        const MOST_NUMBERED: u64 = 1 << 30;
        let puzzle = self.contents.puzzle;
        let classes = puzzle.class_numbers(max.min(MOST_NUMBERED), 1 << 62);
        let is_declared = puzzle.class_labels().is_some();
        if !is_declared && (classes.is_merged() || max > MOST_NUMBERED) {
            let counts = (0..puzzle.species().len()).map(Input::Count);
            return self.add_inputs(Format::ClassOfCounts, counts);
        }
        let circuit = &mut self.query.draft.circuit;
        let class = classes.number(circuit, Circuit::unbounded);
        let zero = circuit.constant(0);
        let number = circuit.select(self.wanted, class.value, zero);
        self.note_faults(class, self.wanted);
        self.query.draft.output(number);
        Format::Class(classes)
    }

    fn add_whole(&mut self, expression: &Expression) -> Format<'p> {
        let (term, blank) = self.add_expression(expression);
        let draft = &mut self.query.draft;
        if !draft.circuit.is_condition(term) {
            self.add_signed(term, blank);
            return Format::Signed;
        }
        let truth = draft.circuit.as_number(term).value;
        let if_blank = draft.circuit.constant(BLANK);
        let code = draft.circuit.select(blank, if_blank, truth);
        draft.output(code);
        Format::Truth
    }

    fn add_signed(&mut self, term: Term, blank: Wire) {
        let circuit = &mut self.query.draft.circuit;
        let [zero, if_blank] = [0, BLANK].map(|value| circuit.constant(value));
        let value = circuit.as_number(term).value;
        let value = circuit.select(blank, zero, value);
        let small = circuit.with_constant(Arithmetic::Min, value, UNCODED);
        let small = circuit.with_constant(Arithmetic::Max, small, -UNCODED);
        let even = circuit.with_constant(Arithmetic::Mul, small, 2);
        let minus_one = circuit.constant(-1);
        let odd = circuit.arithmetic(Arithmetic::Sub, minus_one, even);
        let code = circuit.arithmetic(Arithmetic::Max, even, odd);
        let code = circuit.select(blank, if_blank, code);
        self.query.draft.outputs.extend([code, value]);
    }

    fn add_amount(&mut self, quantity: &'p Quantity) -> Format<'p> {
        let zero = self.query.draft.circuit.constant(0);
        self.query.draft.output(zero);
        let sources = quantity.leaves().iter().map(|leaf| match leaf {
            Leaf::Whole(expression) => {
                let first = self.query.draft.outputs.len();
                let (term, blank) = self.add_expression(expression);
                self.add_signed(term, blank);
                Source::Outputs(first)
            }
            Leaf::Chain(measure) => {
                let known = self.chains.iter().position(|known| is_same(known, measure));
                Source::Chain(known.unwrap_or_else(|| {
                    self.chains.push(measure);
                    self.chains.len() - 1
                }))
            }
        });
        Format::Amount(quantity, sources.collect())
    }

    /// Gives the expression's term, and where it is `never`, unknown or not wanted.
    fn add_expression(&mut self, expression: &Expression) -> (Term, Wire) {
        let term = expression.copy_into(&mut self.query.draft.circuit);
        let unknown = self.note_unknown(&term.wires());
        // To name a fault, the expression is evaluated again, whole.
        self.query.also.extend(term.wires().into_iter().chain([unknown]));
        let counts = self.query.draft.circuit.and(self.wanted, !unknown);
        self.note_faults(term, counts);
        (term, self.query.draft.circuit.or(!counts, term.never))
    }

    /// Gives where some wires are unknown.
    fn note_unknown(&mut self, wires: &[Wire]) -> Wire {
        let circuit = &mut self.query.draft.circuit;
        let unknown = circuit.is_unknown(wires);
        let matters = circuit.and(self.wanted, unknown);
        self.unknown = circuit.or(self.unknown, matters);
        unknown
    }

    fn note_faults(&mut self, term: Term, counts: Wire) {
        let circuit = &mut self.query.draft.circuit;
        let fault = circuit.any(term.faults);
        let matters = circuit.and(counts, fault);
        self.fault = circuit.or(self.fault, matters);
    }

    /// Appends the amount of each cell of one row that has one. `number` gives an output, and
    /// `chain` one of [`Self::chains`].
    pub fn add_amounts(
        &self,
        number: impl Fn(usize) -> i64,
        chain: impl Fn(usize) -> Amount,
        forest: impl Fn() -> Forest,
        amounts: &mut Vec<Amount>,
    ) -> Result<()> {
        for (format, _) in &self.cells {
            let Format::Amount(quantity, sources) = format else { continue };
            let leaf = |leaf: usize| match sources[leaf] {
                Source::Outputs(first) if number(first) == BLANK => Ok(Amount::Never),
                Source::Outputs(first) => Ok(Amount::Whole(Value::Number(number(first + 1)))),
                Source::Chain(measure) => Ok(chain(measure)),
            };
            let amount = quantity.combine(leaf, |operation, a, b| Amount::apply(operation, a?, b?));
            amounts.push(amount.map_err(|fault| Error::Evaluation {
                expression: quantity.to_string(),
                fault,
                forest: forest().to_string(),
            })?);
        }
        Ok(())
    }

    /// Lets the plain evaluator say what has no value at a forest.
    pub fn fault_at(&self, forest: &Forest, oracle: &Oracle) -> Error {
        let Contents { puzzle, columns, filter, .. } = self.contents;
        let of_whole = |expression: &Expression| expression.evaluate_if_known(forest, oracle).err();
        let of_column = |column: &Column| match column {
            Column::Class => puzzle.class(forest).err(),
            Column::Quantity(quantity) => quantity.leaves().iter().find_map(|leaf| match leaf {
                Leaf::Whole(expression) => of_whole(expression),
                Leaf::Chain(_) => None,
            }),
            _ => None,
        };
        let named = filter.iter().find_map(of_whole).or_else(|| columns.iter().find_map(of_column));
        named.unwrap_or_else(|| Error::Evaluation {
            expression: "class".into(),
            fault: Fault::Overflow,
            forest: forest.to_string(),
        })
    }

    /// The text of a cell that is no amount, from its numbers.
    pub fn text(&self, cell: usize, numbers: &[i64]) -> String {
        let puzzle = self.contents.puzzle;
        match (&self.cells[cell].0, numbers[0]) {
            (Format::Number, ..0) | (Format::Truth | Format::Signed, BLANK) => String::new(),
            (Format::Number, number) => number.to_string(),
            (Format::Truth, truth) => (truth == 1).to_string(),
            (Format::Signed, _) => numbers[1].to_string(),
            (Format::Fate, Input::NEVER) => Fate::Never.name().into(),
            (Format::Fate, Input::UNKNOWN) => Fate::Unknown.name().into(),
            (Format::Fate, _) => Fate::Settles(Default::default()).name().into(),
            (Format::Set, _) => puzzle.joined(Input::members(numbers)),
            (Format::Class(classes), number) => classes.label(number as u64),
            (Format::ClassOfCounts, _) => {
                let forest = Forest(numbers.iter().map(|&count| count as u64).collect());
                puzzle.derived_class(&forest)
            }
            (Format::Amount(..), _) => unreachable!("an amount has its own text"),
        }
    }
}

fn is_same(a: &ChainMeasure, b: &ChainMeasure) -> bool {
    let argument = |measure: &ChainMeasure| match measure {
        ChainMeasure::Chance(argument) | ChainMeasure::Mean(argument) => Some(argument.to_string()),
        _ => None,
    };
    discriminant(a) == discriminant(b) && argument(a) == argument(b)
}
