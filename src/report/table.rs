//! The CSV table with a row for each forest.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::ops::ControlFlow;
use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;

use super::columns::{Cells, Column};
use super::csv_line;
use super::encode::Encoder;
use super::list::ForestReader;
use crate::error::{Error, Result, unknown};
use crate::explore::{Answers, Layer, Sweep, answers};
use crate::expr::BLOCK;
use crate::forest::Forest;
use crate::measures::Measure;
use crate::puzzle::Puzzle;
use crate::settings::Settings;

/// With so many rows to a batch, writing them outweighs a sweep of ordinary size.
const LARGEST_BATCH: u64 = 1 << 20;
/// A thread encodes about so many numbers at a time.
const NUMBERS_AT_ONCE: usize = 48 * BLOCK;

/// A CSV table with a row for each forest.
///
/// ```
/// use magic_forest::{Puzzle, Settings, Table};
///
/// let (puzzle, mut csv) = (Puzzle::load("classic")?, Vec::new());
/// let table = Table::new(&puzzle).columns(&["class", "best"])?;
/// table.write_list(&[puzzle.forest([17, 55, 6])?], &Settings::default(), &mut csv)?;
/// assert_eq!(csv, b"class,best\neoo,23\n");
/// # Ok::<(), magic_forest::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Table<'p> {
    puzzle: &'p Puzzle,
    columns: Vec<Column>,
}

impl<'p> Table<'p> {
    /// The usual columns: each species, `population`, `class`, `fate` and the measures of a fate.
    pub fn new(puzzle: &'p Puzzle) -> Self {
        let counts = (0..puzzle.species().len()).map(Column::Count);
        let rest = [Column::Population, Column::Class, Column::Fate];
        Self {
            puzzle,
            columns: counts.chain(rest).chain(Measure::OF_FATE.map(Column::Measure)).collect(),
        }
    }

    /// Just these columns, in this order.
    ///
    /// # Errors
    /// There is no column of some name, or no name.
    pub fn columns(self, names: &[impl AsRef<str>]) -> Result<Self> {
        let mut all = Self::new(self.puzzle).columns;
        all.extend(Measure::ALL.iter().copied().map(Column::Measure));
        let known = all.iter().map(|column| column.name(self.puzzle));
        let find = |name: &str| {
            let at = known.clone().position(|known| known == name);
            at.map(|at| all[at]).ok_or_else(|| Error::Input(unknown("column", name, known.clone())))
        };
        let columns: Vec<_> = names.iter().map(|name| find(name.as_ref().trim())).try_collect()?;
        if columns.is_empty() {
            return Err(Error::Input("a table needs at least one column".into()));
        }
        Ok(Self { columns, ..self })
    }

    /// Writes every forest up to the population `max`, in order. Gives the number whose fate is unknown.
    ///
    /// # Errors
    /// The sweep would not fit in memory or was cancelled, or `out` fails.
    pub fn write_up_to(&self, max: u64, settings: &Settings, out: impl Write) -> Result<u64> {
        self.write_layers(&Sweep::new(self.puzzle, max).with(settings), max, out)
    }

    /// Writes the layers of `sweep` up to `last`.
    pub(super) fn write_layers(
        &self,
        sweep: &Sweep,
        last: u64,
        mut out: impl Write,
    ) -> Result<u64> {
        let sweep = sweep.as_far_as_needed_for(last);
        sweep.admit_by(|sweep| self.bytes(sweep))?;
        self.write_header(&mut out)?;
        let cells = Cells::new(self.puzzle, &self.columns, sweep.max);
        let mut query = cells.query.clone();
        let numbers = query.draft.outputs.len();
        let unknown = query.draft.circuit.is_unknown(&cells.query.draft.outputs);
        let [unknown, fault] = [unknown, cells.fault].map(|wire| query.draft.output(wire));
        let part = |_| Part {
            encoder: Encoder::new(&cells),
            numbers: Vec::new(),
            unknown: 0,
            fault: None,
        };
        let mut parts = (0..2 * rayon::current_num_threads()).map(part).collect_vec();
        let len = (NUMBERS_AT_ONCE / numbers).max(1);
        sweep.plan(&query)?.run(|layer| {
            for first in (0..layer.len).step_by(len * parts.len()) {
                let busy = parts.len().min((layer.len - first).div_ceil(len));
                parts[..busy].par_iter_mut().enumerate().for_each(|(at, part)| {
                    let start = first + at * len;
                    part.encode(
                        layer,
                        start..layer.len.min(start + len),
                        [numbers, unknown, fault],
                    );
                });
                for part in &mut parts[..busy] {
                    if let Some(place) = part.fault {
                        self.puzzle.class(&layer.forest(place))?;
                    }
                    out.write_all(part.encoder.drain()).map_err(failed)?;
                }
            }
            let is_last = layer.population as u64 == last;
            Ok(if is_last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(parts.iter().map(|part| part.unknown).sum())
    }

    /// The memory for a table of a sweep.
    pub(super) fn bytes(&self, sweep: &Sweep) -> f64 {
        sweep.bytes(&Cells::new(self.puzzle, &self.columns, sweep.max).query)
    }

    /// Writes the given forests, in their order. Gives the number whose fate is unknown.
    ///
    /// # Errors
    /// A search is sure not to fit in memory, the job was cancelled, or `out` fails.
    pub fn write_list(
        &self,
        forests: &[Forest],
        settings: &Settings,
        out: impl Write,
    ) -> Result<u64> {
        self.write_stream(forests.iter().cloned().map(Ok), settings, out)
    }

    /// As [`Self::write_list`], for the forests in a CSV file, as [`ForestReader`] reads them.
    ///
    /// A bad row is refused before anything is written, unless the file is a pipe or a device.
    ///
    /// # Errors
    /// As [`Self::write_list`], or the file cannot be read or is malformed.
    pub fn write_file(
        &self,
        path: impl AsRef<Path>,
        settings: &Settings,
        out: impl Write,
    ) -> Result<u64> {
        let path = path.as_ref();
        let file = File::open(path).map_err(Error::at(path))?;
        let read = || ForestReader::new(self.puzzle, &path.to_string_lossy(), &file);
        let metadata = file.metadata().map_err(Error::at(path))?;
        // A file of one batch is read whole before anything is written in any case.
        let shortest_row = 2 * self.puzzle.species().len() as u64;
        let batch = self.batch_size(settings);
        if metadata.is_file() && metadata.len() / shortest_row > batch as u64 {
            self.vet(read()?, settings)?;
            (&file).rewind().map_err(Error::at(path))?;
        }
        self.write_stream(read()?, settings, out)
    }

    /// Reads a list to its end and tries its largest forest, which is the likeliest to be refused.
    fn vet(
        &self,
        forests: impl Iterator<Item = Result<Forest>>,
        settings: &Settings,
    ) -> Result<()> {
        let mut largest = None;
        for forest in forests {
            settings.progress.check()?;
            largest = largest.max(Some(forest?));
        }
        self.write_batch(largest.as_slice(), settings, false, io::sink()).map(drop)
    }

    /// As [`Self::write_list`], for any number of forests: they are held a batch at a time.
    ///
    /// # Errors
    /// As [`Self::write_list`], or `forests` gives an error. Earlier batches have been written then.
    pub fn write_stream(
        &self,
        forests: impl IntoIterator<Item = Result<Forest>>,
        settings: &Settings,
        mut out: impl Write,
    ) -> Result<u64> {
        let size = self.batch_size(settings);
        let mut forests = forests.into_iter();
        let mut unknown = 0;
        for number in 0_u64.. {
            settings.progress.check()?;
            let batch: Vec<Forest> = forests.by_ref().take(size).try_collect()?;
            unknown += self.write_batch(&batch, settings, number == 0, &mut out)?;
            if batch.len() < size {
                break;
            }
        }
        Ok(unknown)
    }

    /// The memory for a listed forest: its counts, its numbers, and its turn in a sweep.
    fn bytes_per_forest(&self) -> u64 {
        let cells = Cells::new(self.puzzle, &self.columns, u64::MAX);
        (48 + 8 * self.puzzle.species().len() + Answers::bytes_per_forest(&cells.query.draft))
            as u64
    }

    /// How many forests of a long list to hold at once. They get a third of the memory.
    fn batch_size(&self, settings: &Settings) -> usize {
        (settings.memory_limit() / 3 / self.bytes_per_forest()).clamp(1, LARGEST_BATCH) as usize
    }

    /// Writes some forests, once all are answered. Gives the number that have an unknown measure.
    fn write_batch(
        &self,
        batch: &[Forest],
        settings: &Settings,
        with_header: bool,
        mut out: impl Write,
    ) -> Result<u64> {
        let max = batch.iter().map(Forest::population).max().unwrap_or(0);
        let cells = Cells::new(self.puzzle, &self.columns, max);
        let mut draft = cells.query.draft.clone();
        let fault = draft.circuit.as_number(cells.fault.into()).value;
        let fault = draft.output(fault);
        let memory =
            settings.memory_limit().saturating_sub(batch.len() as u64 * self.bytes_per_forest());
        let answers = answers(
            self.puzzle,
            batch,
            &draft,
            &Settings { memory: Some(memory), ..settings.clone() },
        )?;
        let faulty = (0..batch.len()).find(|&at| answers.at(at)[fault] == 1);
        if let Some(at) = faulty.into_iter().chain(answers.overflow).min() {
            self.puzzle.class(&batch[at])?;
        }
        if with_header {
            self.write_header(&mut out)?;
        }
        let mut encoder = Encoder::new(&cells);
        for at in 0..batch.len() {
            encoder.encode(1, answers.at(at));
            if at % 256 == 255 || at + 1 == batch.len() {
                out.write_all(encoder.drain()).map_err(failed)?;
            }
        }
        Ok((0..batch.len()).filter(|&at| answers.is_unknown(at)).count() as u64)
    }

    fn write_header(&self, mut out: impl Write) -> Result<()> {
        let names = self.columns.iter().map(|column| column.name(self.puzzle));
        out.write_all(&csv_line(names)).map_err(failed)
    }
}

/// One thread's share of the rows that are written next.
struct Part<'c> {
    encoder: Encoder<'c>,
    numbers: Vec<i64>,
    /// How many rows so far have an unknown measure.
    unknown: u64,
    /// The first place at which a cell has no value.
    fault: Option<usize>,
}

impl Part<'_> {
    /// The query's first outputs are so many `numbers`; `unknown` and `fault` are two more.
    fn encode(
        &mut self,
        layer: &Layer,
        places: std::ops::Range<usize>,
        [numbers, unknown, fault]: [usize; 3],
    ) {
        layer.read(places, |block| {
            let lane = block.results.matches(fault).chain(block.overflow).min();
            self.fault = self.fault.or(lane.map(|lane| block.start() + lane));
            self.unknown += block.results.count(&[unknown]);
            self.numbers.clear();
            (0..numbers).for_each(|output| block.results.append(output, &mut self.numbers));
            self.encoder.encode(block.len, &self.numbers);
        });
    }
}

fn failed(cause: io::Error) -> Error {
    Error::at("the table")(cause)
}
