//! The rows of chosen forests, a batch at a time. A batch is written once all of it is answered.

use std::io::{self, Write};

use itertools::Itertools;

use super::cells::Cells;
use super::columns::Contents;
use super::encode::{self, Encoder};
use crate::error::Result;
use crate::explore::chain::Amount;
use crate::explore::{Answers, answers, oracle};
use crate::forest::Forest;
use crate::measures::Fate;
use crate::settings::Settings;
use crate::starts::{SharedSearch, Starts};

/// With so many rows to a batch, writing them outweighs a sweep of ordinary size.
const LARGEST_BATCH: u64 = 1 << 20;
/// The memory for an amount of a listed forest, with the digits of a count of ordinary size.
const BYTES_PER_AMOUNT: usize = 256;

/// Writes the table, and gives the number of forests at which something is unknown.
pub fn write(contents: &Contents, starts: Starts, out: &mut dyn Write) -> Result<u64> {
    let cells = Cells::new(contents, u64::MAX);
    let bytes_per_forest = 64
        + 8 * contents.puzzle.species().len()
        + Answers::bytes_per_forest(&cells.query.draft)
        + BYTES_PER_AMOUNT * cells.chains.len();
    let writer = Writer {
        contents,
        settings: starts.settings.clone(),
        is_of_inputs: starts.max().is_some(),
        bytes_per_forest: bytes_per_forest as u64,
    };
    let size = writer.batch_size();
    // A filter that reads no measure spares the searches from the forests that it leaves out.
    let plain_filter = contents.filter.as_ref().filter(|filter| filter.measures().is_empty());
    let may_get_row = |forest: &Forest| -> Result<bool> {
        writer.settings.progress.check()?;
        plain_filter.map_or(Ok(true), |filter| filter.holds(forest, &Fate::Unknown))
    };

    // The largest forest of a long file is the likeliest to be refused.
    let mut largest = None;
    starts.read_ahead(size, |forest| {
        if forest.population() >= contents.min && may_get_row(&forest)? {
            largest = largest.take().max(Some(forest));
        }
        Ok(())
    })?;
    if let Some(largest) = largest {
        writer.write_batch(&[largest], false, &mut io::sink())?;
    }

    let keep = |forest: Result<Forest>| {
        forest.and_then(|forest| Ok(may_get_row(&forest)?.then_some(forest))).transpose()
    };
    let mut forests = starts.forests(contents.min)?.filter_map(keep);
    let mut unknown = 0;
    for number in 0_u64.. {
        let batch: Vec<Forest> = forests.by_ref().take(size).try_collect()?;
        unknown += writer.write_batch(&batch, number == 0, out)?;
        if batch.len() < size {
            break;
        }
    }
    Ok(unknown)
}

struct Writer<'a> {
    contents: &'a Contents<'a>,
    settings: Settings,
    /// Inputs reach a small part of what a sweep would take, so they share a search.
    is_of_inputs: bool,
    /// The memory for a listed forest: its counts, its numbers and amounts, and its turn in a sweep.
    bytes_per_forest: u64,
}

impl Writer<'_> {
    /// How many forests of a long list to hold at once. They get a third of the memory.
    fn batch_size(&self) -> usize {
        (self.settings.memory_limit() / 3 / self.bytes_per_forest).clamp(1, LARGEST_BATCH) as usize
    }

    fn write_batch(&self, batch: &[Forest], with_header: bool, out: &mut dyn Write) -> Result<u64> {
        let puzzle = self.contents.puzzle;
        let held = batch.len() as u64 * self.bytes_per_forest;
        let memory = Some(self.settings.memory_limit().saturating_sub(held));
        let settings = Settings { memory, ..self.settings.clone() };
        let max = batch.iter().map(Forest::population).max().unwrap_or(0);
        let cells = Cells::new(self.contents, max);
        let mut draft = cells.query.draft.clone();
        let [wanted, unknown, fault] = [cells.wanted, cells.unknown, cells.fault].map(|wire| {
            let number = draft.circuit.as_number(wire.into()).value;
            draft.output(number)
        });
        let mut search = SharedSearch::new(puzzle, batch, &settings);
        let answers = if self.is_of_inputs {
            search.answers(&draft)?
        } else {
            answers(puzzle, batch, &draft, &settings)?
        };
        let faulty = (0..batch.len()).find(|&at| answers.at(at)[fault] == 1);
        if let Some(at) = faulty.into_iter().chain(answers.overflow).min() {
            drop(search);
            let oracle = oracle(puzzle, &batch[at], &cells.query, &settings)?;
            return Err(cells.fault_at(&batch[at], &oracle));
        }

        let rows = (0..batch.len()).filter(|&at| answers.at(at)[wanted] == 1).collect_vec();
        let chains = search.amounts(&cells.chains, &rows)?;

        if with_header {
            encode::write(&self.contents.header(), out)?;
        }
        let mut unknowns = (0..batch.len()).filter(|&at| answers.at(at)[unknown] == 1).count();
        let mut encoder = Encoder::new(&cells);
        let mut amounts = Vec::new();
        for (row, &at) in rows.iter().enumerate() {
            let numbers = answers.at(at);
            amounts.clear();
            cells.add_amounts(
                |output| numbers[output],
                |chain| chains[chain][row].clone(),
                || batch[at].clone(),
                &mut amounts,
            )?;
            unknowns += usize::from(numbers[unknown] == 0 && amounts.contains(&Amount::Unknown));
            encoder.encode(1, numbers, &amounts);
            if row % 256 == 255 {
                encoder.drain(out)?;
            }
        }
        encoder.drain(out)?;
        Ok(unknowns as u64)
    }
}
