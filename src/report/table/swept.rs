//! The rows of a sweep. Each layer is cut into pieces, which threads encode side by side.
//!
//! With a filter, a first pass over a large layer evaluates the filter alone, so that a forest
//! without a row costs little more than it does to sweep.

use std::io::Write;
use std::ops::{ControlFlow, Range};

use itertools::Itertools;
use rayon::prelude::*;

use super::cells::Cells;
use super::columns::Contents;
use super::encode::{self, Encoder};
use crate::error::{Error, Result};
use crate::explore::chain::Amount;
use crate::explore::weighted::ChainSweep;
use crate::explore::{Block, Layer, Query, Sweep};
use crate::expr::{BLOCK, Draft, Machine};
use crate::space;

/// A thread encodes about so many numbers at a time. An amount counts as several.
const NUMBERS_AT_ONCE: usize = 48 * BLOCK;
const NUMBERS_PER_AMOUNT: usize = 32;
/// The first pass takes so many forests at a time, and is made for layers that have more.
const SIFTED_AT_ONCE: usize = 8 * BLOCK;
/// Forests are picked one by one where no more than one in so many gets a row.
const SPARSE: usize = 16;

/// The outputs of the query: so many numbers of the cells, and then three conditions.
#[derive(Clone, Copy)]
struct Outputs {
    numbers: usize,
    wanted: usize,
    unknown: usize,
    fault: usize,
}

/// Some forests of a layer, in order.
enum Piece {
    All(Range<usize>),
    Picked(Vec<usize>),
}

fn prepare<'p>(cells: &Cells, sweep: &Sweep<'p>) -> (Query, Outputs, Vec<ChainSweep<'p>>) {
    let mut query = cells.query.clone();
    let outputs = Outputs {
        numbers: query.draft.outputs.len(),
        wanted: query.draft.output(cells.wanted),
        unknown: query.draft.output(cells.unknown),
        fault: query.draft.output(cells.fault),
    };
    let chains = cells.chains.iter().map(|measure| ChainSweep::new(sweep, measure, &mut query));
    let chains = chains.collect();
    (query, outputs, chains)
}

pub fn bytes(contents: &Contents, sweep: &Sweep) -> f64 {
    let cells = Cells::new(contents, sweep.max);
    let (query, _, chains) = prepare(&cells, sweep);
    let layer = space::layer_size(sweep.puzzle.species().len(), sweep.max);
    let picked = if contents.filter.is_some() { layer / SPARSE as f64 } else { 0.0 };
    let of_chains: f64 = chains.iter().map(ChainSweep::bytes).sum();
    sweep.bytes(&query) + of_chains + picked * size_of::<usize>() as f64
}

/// Writes the layers up to `last`, and gives the number of forests at which something is unknown.
pub fn write(contents: &Contents, sweep: &Sweep, last: u64, out: &mut dyn Write) -> Result<u64> {
    sweep.admit_by(|sweep| bytes(contents, sweep))?;
    encode::write(&contents.header(), out)?;
    let cells = Cells::new(contents, sweep.max);
    let (query, outputs, mut chains) = prepare(&cells, sweep);
    let filter = Draft { circuit: query.draft.circuit.clone(), outputs: vec![cells.notable] };
    let mut parts =
        (0..2 * rayon::current_num_threads()).map(|_| Part::new(&cells, outputs)).collect_vec();
    let longest = (NUMBERS_AT_ONCE / (outputs.numbers + NUMBERS_PER_AMOUNT * chains.len())).max(1);
    sweep.plan(&query)?.run(|layer| {
        let pieces = if (layer.population as u64) < contents.min {
            Vec::new()
        } else if contents.filter.is_some() && layer.len > SIFTED_AT_ONCE {
            sift(layer, &filter, longest)
        } else {
            cut(0..layer.len, longest).map(Piece::All).collect()
        };
        for chain in &mut chains {
            if chain.needs_every_layer() || !pieces.is_empty() {
                chain.solve_layer(layer)?;
            }
        }
        for some in pieces.chunks(parts.len()) {
            parts
                .par_iter_mut()
                .zip(some)
                .for_each(|(part, piece)| part.add(layer, piece, &chains));
            for part in &mut parts[..some.len()] {
                part.failure.take().map_or(Ok(()), Err)?;
                part.encoder.drain(out)?;
            }
            sweep.settings.progress.check()?;
        }
        let is_last = layer.population as u64 == last;
        Ok(if is_last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok(parts.iter().map(|part| part.unknown).sum())
}

fn cut(places: Range<usize>, longest: usize) -> impl Iterator<Item = Range<usize>> {
    places.clone().step_by(longest).map(move |start| start..places.end.min(start + longest))
}

/// Pieces of at most `longest` forests, with all those where the one output of `filter` holds.
fn sift(layer: &Layer, filter: &Draft, longest: usize) -> Vec<Piece> {
    let program = layer.compile(filter);
    let pick = |machine: &mut Machine, places: Range<usize>| {
        let mut picked = Vec::new();
        let mut is_sparse = true;
        layer.read_with(machine, places.clone(), |block| {
            let count = block.results.count(&[0]) as usize;
            is_sparse &=
                block.overflow.is_none() && (picked.len() + count) * SPARSE <= places.len();
            if is_sparse && count > 0 {
                picked.extend(block.results.matches(0).map(|lane| block.start() + lane));
            }
        });
        if is_sparse { Piece::Picked(picked) } else { Piece::All(places) }
    };
    let stretches = cut(0..layer.len, SIFTED_AT_ONCE).collect_vec().into_par_iter();
    let sifted: Vec<_> =
        stretches.with_min_len(4).map_init(|| Machine::new(&program), pick).collect();
    let mut pieces = Vec::new();
    for piece in sifted {
        match piece {
            Piece::All(places) => pieces.extend(cut(places, longest).map(Piece::All)),
            Piece::Picked(places) => {
                for place in places {
                    match pieces.last_mut() {
                        Some(Piece::Picked(last)) if last.len() < longest => last.push(place),
                        _ => pieces.push(Piece::Picked(vec![place])),
                    }
                }
            }
        }
    }
    pieces
}

/// One thread's share of the rows that are written next.
struct Part<'c> {
    cells: &'c Cells<'c>,
    outputs: Outputs,
    encoder: Encoder<'c>,
    /// The lanes of a block that get a row, and the numbers and amounts of those rows.
    lanes: Vec<usize>,
    numbers: Vec<i64>,
    amounts: Vec<Amount>,
    /// At how many forests so far something is unknown.
    unknown: u64,
    /// Why the first cell that has no value has none.
    failure: Option<Error>,
}

impl<'c> Part<'c> {
    fn new(cells: &'c Cells, outputs: Outputs) -> Self {
        Self {
            cells,
            outputs,
            encoder: Encoder::new(cells),
            lanes: Vec::new(),
            numbers: Vec::new(),
            amounts: Vec::new(),
            unknown: 0,
            failure: None,
        }
    }

    fn add(&mut self, layer: &Layer, piece: &Piece, chains: &[ChainSweep]) {
        let mut visit = |block: &Block| {
            if self.failure.is_none() {
                self.failure = self.add_block(layer, block, chains).err();
            }
        };
        let visit: &mut dyn FnMut(&Block) = &mut visit;
        match piece {
            Piece::All(places) => layer.read(places.clone(), visit),
            Piece::Picked(places) => layer.gather(places, visit),
        }
    }

    fn add_block(&mut self, layer: &Layer, block: &Block, chains: &[ChainSweep]) -> Result<()> {
        let results = block.results;
        let faulty = results.matches(self.outputs.fault).chain(block.overflow).min();
        if let Some(place) = faulty.and_then(|lane| block.places().nth(lane)) {
            return Err(self.cells.fault_at(&layer.forest(place), &layer.oracle(place)));
        }
        self.unknown += results.count(&[self.outputs.unknown]);
        let rows = results.count(&[self.outputs.wanted]) as usize;
        self.lanes.clear();
        if rows < block.len || !chains.is_empty() {
            self.lanes.extend(results.matches(self.outputs.wanted));
        }
        self.numbers.clear();
        for output in 0..self.outputs.numbers {
            if rows == block.len {
                results.append(output, &mut self.numbers);
            } else {
                let column = results.column(output);
                self.numbers.extend(self.lanes.iter().map(|&lane| column.get(lane)));
            }
        }
        self.amounts.clear();
        if !chains.is_empty() {
            self.add_amounts(layer, block, chains)?;
        }
        self.encoder.encode(rows, &self.numbers, &self.amounts);
        Ok(())
    }

    fn add_amounts(&mut self, layer: &Layer, block: &Block, chains: &[ChainSweep]) -> Result<()> {
        let places = block.places().collect_vec();
        let counted = block.results.matches(self.outputs.unknown).collect_vec();
        for (row, &lane) in self.lanes.iter().enumerate() {
            let first = self.amounts.len();
            self.cells.add_amounts(
                |output| self.numbers[output * self.lanes.len() + row],
                |chain| chains[chain].amount(places[lane]),
                || layer.forest(places[lane]),
                &mut self.amounts,
            )?;
            let is_unknown = self.amounts[first..].contains(&Amount::Unknown);
            self.unknown += u64::from(is_unknown && counted.binary_search(&lane).is_err());
        }
        Ok(())
    }
}
