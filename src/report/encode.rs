//! The fast way to write a sweep as a table: a program gives each cell as a number, and the text
//! for each number of a column is made once. Threads encode stretches, which are written in order.

use std::io::Write;

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::table::{Column, Table, failed};
use crate::error::Result;
use crate::explore::Sweep;
use crate::explore::sweep::{Block, Layer, SET_BITS};
use crate::expr::{Arithmetic, BLOCK, Circuit, Draft, Input, Inputs, Machine, Program, Wire};
use crate::measures::{Fate, Measure};
use crate::puzzle::ClassNumbers;

/// The most species whose sets fit in one number.
const MOST_IN_A_NUMBER: usize = 60;

pub struct Encoding<'a> {
    table: &'a Table<'a>,
    classes: ClassNumbers<'a>,
    /// Its first outputs are the columns.
    program: Program,
    unknown: usize,
    fault: usize,
}

impl<'a> Encoding<'a> {
    /// Nothing if the classes or the sets are too many for a number.
    pub fn new(table: &'a Table, sweep: &Sweep) -> Option<Self> {
        let (puzzle, mut draft) = (table.puzzle, Draft::default());
        let has_class = table.columns.contains(&Column::Class);
        let classes = puzzle.class_numbers(sweep.max, 1 << 62);
        if has_class && classes.is_merged() || puzzle.species().len() > MOST_IN_A_NUMBER {
            return None;
        }
        let bind = |circuit: &mut Circuit, input| sweep.bind(circuit, input);
        let class = classes.number(&mut draft.circuit, bind);
        let best = bind(&mut draft.circuit, Input::Number(Measure::Best));
        for &column in &table.columns {
            let circuit = &mut draft.circuit;
            let wire = match column {
                Column::Count(species) => bind(circuit, Input::Count(species)),
                Column::Population => bind(circuit, Input::Population),
                Column::Class => class.value,
                Column::Fate => circuit.with_constant(Arithmetic::Min, best, 0),
                Column::Measure(set @ (Measure::Winners | Measure::CanSurvive)) => {
                    let bits = (0..puzzle.species().len()).step_by(SET_BITS).map(|first| {
                        let word = bind(circuit, Input::Word(set, first / SET_BITS));
                        circuit.with_constant(Arithmetic::Mul, word, 1 << first)
                    });
                    let bits = bits.collect_vec();
                    circuit.sum(bits)
                }
                Column::Measure(measure) => bind(circuit, Input::Number(measure)),
            };
            draft.output(wire);
        }
        let is_unknown = !draft.circuit.at_least(best, Input::NEVER);
        let unknown =
            draft.output(if table.measures().is_empty() { Wire::FALSE } else { is_unknown });
        let fault = draft.circuit.any(class.faults.into_iter().filter(|_| has_class));
        let fault = draft.output(fault);
        Some(Self { table, classes, program: draft.compile(), unknown, fault })
    }

    /// A cell as it stands in the file, with the comma after it.
    fn text(&self, column: Column, number: i64) -> Vec<u8> {
        let text = match (column, number) {
            (Column::Class, _) => self.classes.label(number as u64),
            (Column::Fate, Input::NEVER) => Fate::Never.name().into(),
            (Column::Fate, Input::UNKNOWN) => Fate::Unknown.name().into(),
            (Column::Fate, _) => Fate::Settles(Default::default()).name().into(),
            (Column::Measure(Measure::Winners | Measure::CanSurvive), _) => self
                .table
                .puzzle
                .joined((0..MOST_IN_A_NUMBER).filter(|species| number >> species & 1 == 1)),
            (_, ..0) => String::new(),
            _ => number.to_string(),
        };
        // Alone in its row an empty cell is quoted, or the row would be taken for a blank line.
        let mut line = if text.is_empty() && self.table.columns.len() > 1 {
            vec![b'\n']
        } else {
            super::csv_line([&text])
        };
        line.pop();
        line.push(b',');
        line
    }

    pub fn write_layer(
        &self,
        layer: &Layer,
        encoders: &mut [Encoder],
        out: &mut impl Write,
    ) -> Result<()> {
        const CHUNK: usize = 4 * BLOCK;
        for batch in (0..layer.len).step_by(CHUNK * encoders.len()) {
            let busy = encoders.len().min((layer.len - batch).div_ceil(CHUNK));
            encoders[..busy].par_iter_mut().enumerate().for_each(|(at, encoder)| {
                let start = batch + at * CHUNK;
                layer.blocks(start..layer.len.min(start + CHUNK), |block| encoder.encode(block));
            });
            for encoder in &mut encoders[..busy] {
                if let Some(place) = encoder.fault {
                    self.table.puzzle.class(&layer.forest(place))?;
                }
                out.write_all(&encoder.bytes[..std::mem::take(&mut encoder.len)])
                    .map_err(failed)?;
            }
        }
        Ok(())
    }
}

/// A cell of up to 15 bytes, and in the last byte its length, so that it is copied in one move.
type ShortCell = [u8; 16];

/// The texts made so far for one column.
#[derive(Default)]
struct Texts {
    /// By the number plus two, since fates go down to -2. The length 0 means not here.
    short: Vec<ShortCell>,
    other: HashMap<i64, Vec<u8>>,
}

pub struct Encoder<'e> {
    encoding: &'e Encoding<'e>,
    machine: Machine<'e>,
    texts: Vec<Texts>,
    /// The columns of a block, one after another.
    numbers: Vec<i64>,
    /// The rows so far are the first `len` of these.
    bytes: Vec<u8>,
    len: usize,
    pub unknown: u64,
    fault: Option<usize>,
}

impl<'e> Encoder<'e> {
    pub fn new(encoding: &'e Encoding) -> Self {
        Self {
            encoding,
            machine: Machine::new(&encoding.program),
            texts: encoding.table.columns.iter().map(|_| Texts::default()).collect(),
            numbers: Vec::new(),
            bytes: Vec::new(),
            len: 0,
            unknown: 0,
            fault: None,
        }
    }

    fn encode(&mut self, block: &Block) {
        let Self { encoding, machine, texts, numbers, bytes, .. } = self;
        let fault = machine.run(block).into_iter().chain(machine.matches(encoding.fault)).min();
        self.fault = self.fault.or(fault.map(|lane| block.start + lane));
        self.unknown += machine.count([encoding.unknown]);
        numbers.clear();
        (0..texts.len()).for_each(|column| machine.columns([column], numbers));
        let (rows, mut len) = (block.len(), self.len);
        for row in 0..rows {
            for (column, texts) in texts.iter_mut().enumerate() {
                let number = numbers[column * rows + row];
                let short = texts.short.get((number + 2) as usize).filter(|cell| cell[15] > 0);
                if let Some((cell, room)) = short.zip(bytes.get_mut(len..len + 16)) {
                    room.copy_from_slice(cell);
                    len += usize::from(cell[15]);
                } else {
                    let text = texts
                        .text(number, || encoding.text(encoding.table.columns[column], number));
                    if bytes.len() < len + text.len() + 16 {
                        bytes.resize(2 * (len + text.len() + 16), 0);
                    }
                    bytes[len..][..text.len()].copy_from_slice(text);
                    len += text.len();
                }
            }
            bytes[len - 1] = b'\n';
        }
        self.len = len;
    }
}

impl Texts {
    fn text(&mut self, number: i64, make: impl FnOnce() -> Vec<u8>) -> &[u8] {
        const MOST: usize = 1 << 17;
        if self.other.len() == MOST {
            self.other.clear();
        }
        let (text, place) = (self.other.entry(number).or_insert_with(make), (number + 2) as usize);
        if text.len() < 16 && place < MOST {
            self.short.resize(self.short.len().max(place + 1), [0; 16]);
            self.short[place][..text.len()].copy_from_slice(text);
            self.short[place][15] = text.len() as u8;
        }
        text
    }
}
