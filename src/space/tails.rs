//! The columns of a row: their counts, and where a rule takes each.
//!
//! A row has a column for each tail with its sum, in order. A rule keeps that order, so it maps the
//! n-th tail that has what it takes to the n-th that has what it gives. With a tail of two counts
//! that is a shift. With more it is a table, which all rows with that sum share.

use std::ops::Range;
use std::sync::OnceLock;

use super::numbering::step_to_next;
use super::size::{forests_up_to, layer_size};
use crate::lanes::{Lane, MAX_LANES, VECTOR_BYTES};

/// A table's entry for a column that has no move.
const NONE: u32 = u32::MAX;

/// What a rule takes and gives of each species of the tail.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Effect {
    pub takes: Vec<usize>,
    pub gives: Vec<usize>,
}

/// Where a rule takes the columns of a row.
#[derive(Clone)]
pub struct ColumnMap<'t> {
    /// The first column that has a move, up to the last.
    pub columns: Range<usize>,
    /// With no table, each of them has a move, which adds this to it.
    pub shift: isize,
    pub table: Option<&'t ColumnTable>,
}

/// A column map that is no shift.
#[derive(Default)]
pub struct ColumnTable {
    columns: Range<usize>,
    /// What a move adds to a column, if the map is a shift after all.
    shift: Option<isize>,
    /// For each column, the one that its move leads to.
    targets: Vec<u32>,
    /// A bit for each column that has a move.
    pub has_move: Vec<u64>,
    /// For each word of those bits, how many are set in the words before it.
    earlier_moves: Vec<u32>,
    /// For each column of the other row, the one whose move leads there.
    origins: OnceLock<Vec<u32>>,
    /// The map cut up for vectors of 1, 2, 4, … lanes.
    pieces: [OnceLock<Pieces>; VECTOR_BYTES.ilog2() as usize + 1],
}

/// Moves from one vector of columns whose targets fit in one vector too.
#[derive(Clone, Copy)]
pub struct Piece {
    /// The first target.
    pub first: u32,
    /// A bit for each target, counted from the first, and for each lane that moves to one.
    pub targets: u64,
    pub lanes: u64,
}

/// The pieces of each vector of a row.
pub struct Pieces {
    starts: Vec<u32>,
    pieces: Vec<Piece>,
}

/// The tails of all rows. Counts and tables are made when they are first needed.
pub struct Tails {
    len: usize,
    effects: Vec<Effect>,
    /// For each sum and species, the count in each column, with room for a vector after them.
    counts: Vec<OnceLock<Vec<Vec<i16>>>>,
    /// For each sum, a table for each effect.
    tables: Vec<OnceLock<ColumnTable>>,
}

impl Tails {
    /// Counts are kept in 16 bits, so a tail of more than two species needs a bound up to this.
    pub const MAX_SUM: u64 = i16::MAX as u64;

    /// The most memory for tails of `len` species, under so many rules.
    pub fn bytes(len: usize, max: u64, rules: usize) -> f64 {
        if len <= 2 {
            return 0.0;
        }
        let headers = (max + 1) as f64 * (rules * size_of::<OnceLock<ColumnTable>>()) as f64;
        headers + forests_up_to(len, max) * (2 * len + 10 * rules) as f64
    }

    pub fn new(len: usize, max: u64, effects: Vec<Effect>) -> Self {
        let sums = if len <= 2 { 0 } else { max as usize + 1 };
        let counts = (0..sums).map(|_| OnceLock::new()).collect();
        let tables = (0..sums * effects.len()).map(|_| OnceLock::new()).collect();
        Self { len, effects, counts, tables }
    }

    /// How many species a tail has.
    pub fn len(&self) -> usize {
        self.len
    }

    /// The count of one species in each column. The tail has more than two.
    pub fn counts(&self, sum: usize, species: usize) -> &[i16] {
        let padded = self.padded_counts(sum, species);
        &padded[..padded.len() - MAX_LANES]
    }

    /// As [`Self::counts`], with room for a vector after them.
    #[inline(always)]
    pub(super) fn padded_counts(&self, sum: usize, species: usize) -> &[i16] {
        &self.counts[sum].get_or_init(|| self.list_counts(sum))[species]
    }

    #[cold]
    fn list_counts(&self, sum: usize) -> Vec<Vec<i16>> {
        let size = layer_size(self.len, sum as u64) as usize;
        let mut all = vec![vec![0; size + MAX_LANES]; self.len];
        let mut tail = vec![0; self.len];
        tail[self.len - 1] = sum as u64;
        for column in 0..size {
            for (counts, &count) in all.iter_mut().zip(&tail) {
                counts[column] = count as i16;
            }
            step_to_next(&mut tail);
        }
        all
    }

    /// The map of an effect on the rows with this sum, which is at least what the effect takes.
    #[inline(always)]
    pub fn map(&self, effect: usize, sum: usize) -> ColumnMap<'_> {
        let Effect { takes, gives } = &self.effects[effect];
        match takes[..] {
            [_] => ColumnMap { columns: 0..1, shift: 0, table: None },
            // The column is the first of the two counts.
            [first, second] => {
                let shift = gives[0] as isize - first as isize;
                ColumnMap { columns: first..sum + 1 - second, shift, table: None }
            }
            _ => {
                let slot = &self.tables[sum * self.effects.len() + effect];
                let table = slot.get_or_init(|| self.tabulate(effect, sum));
                ColumnMap {
                    columns: table.columns.clone(),
                    shift: table.shift.unwrap_or(0),
                    table: table.shift.is_none().then_some(table),
                }
            }
        }
    }

    /// The columns that have at least these animals.
    fn columns_with(&self, sum: usize, animals: &[usize]) -> Vec<u32> {
        let mut columns: Vec<u32> = (0..self.counts(sum, 0).len() as u32).collect();
        for (species, &least) in animals.iter().enumerate().filter(|(_, least)| **least > 0) {
            let counts = self.counts(sum, species);
            columns.retain(|&column| counts[column as usize] as usize >= least);
        }
        columns
    }

    #[cold]
    fn tabulate(&self, effect: usize, sum: usize) -> ColumnTable {
        let Effect { takes, gives } = &self.effects[effect];
        let after = sum - takes.iter().sum::<usize>() + gives.iter().sum::<usize>();
        let origins = self.columns_with(sum, takes);
        // Past the bound there is no row to lead to, and only `has_move` is read.
        let is_within = after < self.counts.len();
        let targets = if is_within { self.columns_with(after, gives) } else { origins.clone() };
        let span = |all: &[u32]| all[0] as usize..all[all.len() - 1] as usize + 1;
        let mut table = ColumnTable { columns: span(&origins), ..ColumnTable::default() };
        if table.columns.len() == origins.len() && span(&targets).len() == targets.len() {
            table.shift = Some(targets[0] as isize - origins[0] as isize);
            return table;
        }
        let size = self.counts(sum, 0).len();
        table.targets = vec![NONE; size];
        table.has_move = vec![0; size / 64 + 1];
        for (origin, target) in origins.into_iter().zip(targets) {
            table.targets[origin as usize] = target;
            table.has_move[origin as usize / 64] |= 1 << (origin % 64);
        }
        let mut moves = 0;
        for word in &table.has_move {
            table.earlier_moves.push(moves);
            moves += word.count_ones();
        }
        table
    }
}

impl ColumnTable {
    /// How many of the columns before `column` have a move.
    #[inline]
    pub fn moves_before(&self, column: usize) -> usize {
        let in_word = self.has_move[column / 64] & ((1 << (column % 64)) - 1);
        (self.earlier_moves[column / 64] + in_word.count_ones()) as usize
    }

    /// The column that the move from `column` leads to, if it has one.
    pub fn target(&self, column: usize) -> Option<usize> {
        Some(self.targets[column]).filter(|&target| target != NONE).map(|target| target as usize)
    }

    /// The column whose move leads to `target`, if there is one.
    pub fn origin(&self, target: usize) -> Option<usize> {
        let origins = self.origins.get_or_init(|| {
            let mut origins = vec![NONE; self.targets[self.columns.end - 1] as usize + 1];
            for column in self.columns.clone() {
                self.target(column).inspect(|&target| origins[target] = column as u32);
            }
            origins
        });
        origins.get(target).filter(|&&origin| origin != NONE).map(|&origin| origin as usize)
    }

    /// The pieces of the vector of so many `lanes` that begins at `column`, a multiple of them.
    #[inline(always)]
    pub fn pieces(&self, lanes: usize, column: usize) -> &[Piece] {
        let all = self.pieces[lanes.ilog2() as usize].get_or_init(|| self.cut(lanes));
        let vector = column / lanes;
        &all.pieces[all.starts[vector] as usize..all.starts[vector + 1] as usize]
    }

    #[cold]
    fn cut(&self, lanes: usize) -> Pieces {
        let mut all = Pieces { starts: vec![0], pieces: Vec::new() };
        for targets in self.targets.chunks(lanes) {
            let mut open: Option<Piece> = None;
            for (lane, &target) in targets.iter().enumerate().filter(|(_, to)| **to != NONE) {
                all.pieces.extend(open.take_if(|piece| target - piece.first >= lanes as u32));
                let piece = open.get_or_insert(Piece { first: target, targets: 0, lanes: 0 });
                piece.targets |= 1 << (target - piece.first);
                piece.lanes |= 1 << lane;
            }
            all.pieces.extend(open);
            all.starts.push(all.pieces.len() as u32);
        }
        all
    }
}

/// Writes what `value` makes of the first `len` entries of a table, which has room for a vector
/// after them. `out` may be overwritten to its end.
#[inline(always)]
pub(super) fn write_from_table<T: Lane>(
    table: &[i16],
    len: usize,
    out: &mut [T],
    value: impl Fn(i16) -> i16,
) {
    let vectors = len.div_ceil(MAX_LANES).min(out.len() / MAX_LANES);
    let (whole, rest) = out.split_at_mut(vectors * MAX_LANES);
    let entries = table.as_chunks::<MAX_LANES>().0;
    for (out, &entries) in whole.as_chunks_mut::<MAX_LANES>().0.iter_mut().zip(entries) {
        for lane in 0..MAX_LANES {
            out[lane] = T::wrap(value(entries[lane]).into());
        }
    }
    if len > whole.len() {
        for (out, &entry) in rest.iter_mut().zip(&table[whole.len()..len]) {
            *out = T::wrap(value(entry).into());
        }
    }
}
