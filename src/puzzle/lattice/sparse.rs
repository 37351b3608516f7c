//! Sparse elimination in machine integers, which leaves a small core of a large lattice.
//!
//! Euclid's algorithm on the rows that have some column leaves only one of them with it, the pivot
//! row, which is set aside. With an entry of 1 or -1 that takes one step. Columns are taken in the
//! order of the fill-in that they may cause (Markowitz's rule), for as long as that is small and
//! nothing overflows.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::{EitherOrBoth, Itertools};

/// A larger entry takes so many steps of Euclid's algorithm that its column is left to the core.
const LARGEST_PIVOT: u64 = 64;
/// This leaves room for the dense method to add up some rows of the core.
const LARGEST_ENTRY: u64 = 1 << 59;
/// A column that causes more fill-in than this costs less in the core.
const MOST_FILL: usize = 200_000;

/// The entries that are not zero, each with its column, in the order of the columns.
pub type Row = Vec<(usize, i64)>;

/// Rows that together span the same lattice as the given ones.
pub struct Eliminated {
    /// Each comes with a column that it has, and no later pivot row and no row of the core.
    pub pivots: Vec<(usize, Row)>,
    pub core: Vec<Row>,
}

pub fn eliminate(rows: Vec<Row>, columns: usize) -> Eliminated {
    let mut matrix = Matrix::new(rows, columns);
    let mut pivots = Vec::new();
    while let Some(column) = matrix.next_column() {
        pivots.extend(matrix.clear(column).map(|row| (column, matrix.take(row))));
    }
    let core = matrix.rows.into_iter().filter(|row| !row.is_empty()).collect();
    Eliminated { pivots, core }
}

struct Matrix {
    /// A row that has been a pivot is left empty.
    rows: Vec<Row>,
    /// The rows that have had an entry in each column. Some may have lost it, or come twice.
    holders: Vec<Vec<usize>>,
    /// How many entries each column has.
    heights: Vec<usize>,
    /// Rows by the fill-in of their best pivot, as it was when they were queued.
    queue: BinaryHeap<Reverse<(usize, usize)>>,
    /// The fill-in under which each row is queued. Its other places in the queue are out of date.
    queued: Vec<Option<usize>>,
}

impl Matrix {
    fn new(rows: Vec<Row>, columns: usize) -> Self {
        let mut holders = vec![Vec::new(); columns];
        for (at, row) in rows.iter().enumerate() {
            row.iter().for_each(|&(column, _)| holders[column].push(at));
        }
        let heights = holders.iter().map(Vec::len).collect();
        let queued = vec![None; rows.len()];
        let mut matrix = Self { rows, holders, heights, queue: BinaryHeap::new(), queued };
        (0..matrix.rows.len()).for_each(|row| matrix.enqueue(row));
        matrix
    }

    /// The fill-in and the column of a row's best pivot. A larger entry counts for more steps.
    fn best_in(&self, row: usize) -> Option<(usize, usize)> {
        let row = &self.rows[row];
        let small = row.iter().filter(|(_, entry)| entry.unsigned_abs() <= LARGEST_PIVOT);
        let steps =
            |column: usize, entry: i64| (self.heights[column] - 1) * entry.unsigned_abs() as usize;
        let (steps, column) = small.map(|&(column, entry)| (steps(column, entry), column)).min()?;
        Some((steps * (row.len() - 1), column))
    }

    fn enqueue(&mut self, row: usize) {
        self.queued[row] = self.best_in(row).map(|(fill, _)| fill);
        self.queue.extend(self.queued[row].map(|fill| Reverse((fill, row))));
    }

    fn next_column(&mut self) -> Option<usize> {
        while let Some(Reverse((fill, row))) = self.queue.pop() {
            if fill > MOST_FILL {
                break;
            }
            if self.queued[row].take_if(|queued| *queued == fill).is_none() {
                continue;
            }
            match self.best_in(row) {
                Some((fill_now, column)) if fill_now <= fill => return Some(column),
                _ => self.enqueue(row),
            }
        }
        None
    }

    /// Takes a column out of all rows but one, and gives that one. It stops short of an overflow.
    fn clear(&mut self, column: usize) -> Option<usize> {
        loop {
            let mut holders = self.holders_of(column);
            let size = |row: &Row| (entry_at(row, column).unsigned_abs(), row.len());
            let smallest = holders.iter().position_min_by_key(|&&row| size(&self.rows[row]))?;
            let row = holders.swap_remove(smallest);
            if holders.is_empty() {
                return Some(row);
            }
            let pivot = self.rows[row].clone();
            let divisor = entry_at(&pivot, column);
            let factor = |&other: &usize| -(entry_at(&self.rows[other], column) / divisor);
            let factors = holders.iter().map(factor).collect_vec();
            let added = largest(factors.iter().copied()).saturating_mul(largest_in(&pivot));
            let present = holders.iter().map(|&other| largest_in(&self.rows[other])).max()?;
            if added.saturating_add(present) > LARGEST_ENTRY {
                return None;
            }
            for (other, factor) in holders.into_iter().zip(factors) {
                self.add_multiple(other, factor, &pivot);
                self.enqueue(other);
            }
        }
    }

    fn take(&mut self, row: usize) -> Row {
        let row = std::mem::take(&mut self.rows[row]);
        for &(column, _) in &row {
            self.heights[column] -= 1;
            // A column that is nearly empty now makes its rows better than the queue knows.
            if self.heights[column] <= 2 {
                self.holders_of(column).into_iter().for_each(|other| self.enqueue(other));
            }
        }
        row
    }

    fn holders_of(&mut self, column: usize) -> Vec<usize> {
        let holders = &mut self.holders[column];
        holders.sort_unstable();
        holders.dedup();
        holders.retain(|&row| entry_at(&self.rows[row], column) != 0);
        holders.clone()
    }

    fn add_multiple(&mut self, target: usize, factor: i64, source: &Row) {
        let old = std::mem::take(&mut self.rows[target]);
        let mut sum = Vec::with_capacity(old.len() + source.len());
        for pair in old.iter().merge_join_by(source, |a, b| a.0.cmp(&b.0)) {
            match pair {
                EitherOrBoth::Left(&kept) => sum.push(kept),
                EitherOrBoth::Right(&(column, entry)) => {
                    sum.push((column, factor * entry));
                    self.heights[column] += 1;
                    self.holders[column].push(target);
                }
                EitherOrBoth::Both(&(column, own), &(_, entry)) => match own + factor * entry {
                    0 => self.heights[column] -= 1,
                    entry => sum.push((column, entry)),
                },
            }
        }
        self.rows[target] = sum;
    }
}

fn entry_at(row: &Row, column: usize) -> i64 {
    row.binary_search_by_key(&column, |&(column, _)| column).map_or(0, |at| row[at].1)
}

fn largest(numbers: impl Iterator<Item = i64>) -> u64 {
    numbers.map(i64::unsigned_abs).max().unwrap_or(0)
}

fn largest_in(row: &Row) -> u64 {
    largest(row.iter().map(|&(_, entry)| entry))
}
