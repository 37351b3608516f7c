//! The columns of a table: the numbers that the engine is to give for each, and their text.

use crate::explore::Query;
use crate::expr::{Arithmetic, Circuit, Input, Wire};
use crate::forest::Forest;
use crate::measures::{Fate, Measure};
use crate::puzzle::{ClassNumbers, Puzzle};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Count(usize),
    Population,
    Class,
    Fate,
    Measure(Measure),
}

impl Column {
    pub fn name(self, puzzle: &Puzzle) -> &str {
        match self {
            Self::Count(species) => &puzzle.species()[species],
            Self::Population => "population",
            Self::Class => "class",
            Self::Fate => "fate",
            Self::Measure(measure) => measure.name(),
        }
    }
}

/// How the numbers of a cell become its text.
enum Format<'p> {
    /// One number, or a fate below zero.
    Number,
    /// 0 if it settles, and else the fate.
    Fate,
    /// The words of a set of species.
    Set,
    Class(ClassNumbers<'p>),
    /// The forest's counts, where its class is too large for a number.
    ClassOfCounts,
}

/// The cells of a row, for the forests up to some population.
pub struct Cells<'p> {
    puzzle: &'p Puzzle,
    /// Its outputs are the numbers of one cell after another.
    pub query: Query,
    /// The format of each cell, and how many numbers it has.
    cells: Vec<(Format<'p>, usize)>,
    /// Where a declared class has no value.
    pub fault: Wire,
}

impl<'p> Cells<'p> {
    pub fn new(puzzle: &'p Puzzle, columns: &[Column], max: u64) -> Self {
        let mut cells =
            Self { puzzle, query: Query::default(), cells: Vec::new(), fault: Wire::FALSE };
        for &column in columns {
            let (format, wires) = cells.lower(column, max);
            cells.cells.push((format, wires.len()));
            cells.query.draft.outputs.extend(wires);
        }
        cells
    }

    fn lower(&mut self, column: Column, max: u64) -> (Format<'p>, Vec<Wire>) {
        /// Up to this population, no digit of a class overflows.
        const MOST_NUMBERED: u64 = 1 << 30;
        let species = self.puzzle.species().len();
        let circuit = &mut self.query.draft.circuit;
        match column {
            Column::Count(species) => {
                (Format::Number, vec![circuit.unbounded(Input::Count(species))])
            }
            Column::Population => (Format::Number, vec![circuit.unbounded(Input::Population)]),
            Column::Fate => {
                let best = circuit.unbounded(Input::Number(Measure::Best));
                (Format::Fate, vec![circuit.with_constant(Arithmetic::Min, best, 0)])
            }
            Column::Measure(measure) => {
                let wires = Input::all_of(measure, species).map(|input| circuit.unbounded(input));
                (if measure.is_set() { Format::Set } else { Format::Number }, wires.collect())
            }
            Column::Class => {
                let classes = self.puzzle.class_numbers(max.min(MOST_NUMBERED), 1 << 62);
                let is_declared = self.puzzle.class_labels().is_some();
                if !is_declared && (classes.is_merged() || max > MOST_NUMBERED) {
                    let counts = (0..species).map(|at| circuit.unbounded(Input::Count(at)));
                    return (Format::ClassOfCounts, counts.collect());
                }
                let class = classes.number(circuit, Circuit::unbounded);
                self.fault = circuit.any(class.faults);
                (Format::Class(classes), vec![class.value])
            }
        }
    }

    /// How many numbers each cell has.
    pub fn widths(&self) -> impl Iterator<Item = usize> {
        self.cells.iter().map(|&(_, width)| width)
    }

    /// The text of one cell, from its numbers.
    pub fn text(&self, cell: usize, numbers: &[i64]) -> String {
        match (&self.cells[cell].0, numbers[0]) {
            (Format::Number, ..0) => String::new(),
            (Format::Number, number) => number.to_string(),
            (Format::Fate, Input::NEVER) => Fate::Never.name().into(),
            (Format::Fate, Input::UNKNOWN) => Fate::Unknown.name().into(),
            (Format::Fate, _) => Fate::Settles(Default::default()).name().into(),
            (Format::Set, _) => self.puzzle.joined(Input::members(numbers)),
            (Format::Class(classes), number) => classes.label(number as u64),
            (Format::ClassOfCounts, _) => {
                let forest = Forest(numbers.iter().map(|&count| count as u64).collect());
                self.puzzle.derived_class(&forest)
            }
        }
    }
}
