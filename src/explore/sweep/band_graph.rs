//! The moves inside a band, as links between its rows, forwards and backwards.

use std::cell::OnceCell;
use std::ops::Range;

use crate::explore::stages::Digraph;
use crate::space::{Geometry, Link, Moves, Span};

pub struct BandGraph<'g> {
    /// A span for each whole row. Places are those of the band.
    pub moves: Moves<'g>,
    /// The links into each row, as their own row and their place among its links inside the band.
    incoming: Vec<(u32, u32)>,
    /// Where those of each row begin, and then where the last end.
    starts: Vec<usize>,
    /// The row of each forest. Only the backward BFS needs it.
    row_of: OnceCell<Vec<u32>>,
}

impl<'g> BandGraph<'g> {
    /// The memory for a band, whose rows have a head of so many species, with that of the rounds.
    pub fn bytes(forests: f64, rows: f64, head: usize, links: f64) -> f64 {
        let per_row = size_of::<usize>() + size_of::<[Range<usize>; 2]>();
        Moves::bytes(rows, head, links) + 4.0 * forests + rows * per_row as f64 + 8.0 * links
    }

    pub fn new(geometry: &'g Geometry, drops: &[usize], populations: Range<usize>) -> Self {
        let mut moves = Moves::default();
        for population in populations {
            let known = moves.rows.spans.len();
            moves.add(geometry, drops, population, 0..geometry.numbering.layer_size(population));
            for span in &mut moves.rows.spans[known..] {
                span.start += geometry.layer_start(population);
            }
        }
        // A counting sort by the row that a link leads to, which fills each row's part from its end.
        let rows = moves.rows.spans.len();
        let mut starts = vec![0; rows + 1];
        (0..rows).flat_map(|row| moves.inside(row)).for_each(|link| starts[link.row as usize] += 1);
        for row in 0..rows {
            starts[row + 1] += starts[row];
        }
        let mut incoming = vec![(0, 0); starts[rows]];
        for row in 0..rows {
            for (at, link) in moves.inside(row).iter().enumerate() {
                starts[link.row as usize] -= 1;
                incoming[starts[link.row as usize]] = (row as u32, at as u32);
            }
        }
        Self { moves, incoming, starts, row_of: OnceCell::new() }
    }

    pub fn rows(&self) -> &[Span] {
        &self.moves.rows.spans
    }

    /// Each link into a row, after the row that it is from.
    #[inline(always)]
    pub fn links_into(&self, row: usize) -> impl Iterator<Item = (usize, &Link<'g>)> {
        let incoming = self.incoming[self.starts[row]..self.starts[row + 1]].iter();
        incoming.map(|&(from, at)| (from as usize, &self.moves.inside(from as usize)[at as usize]))
    }

    fn row_of(&self, forest: u32) -> usize {
        let all = self.row_of.get_or_init(|| {
            let mut all = Vec::with_capacity(self.len());
            for (row, span) in self.rows().iter().enumerate() {
                all.resize(span.places().end, row as u32);
            }
            all
        });
        all[forest as usize] as usize
    }
}

impl Digraph for BandGraph<'_> {
    fn len(&self) -> usize {
        self.rows().last().map_or(0, |span| span.places().end)
    }

    fn predecessors(&self, forest: u32, out: &mut Vec<u32>) {
        out.clear();
        for (from, link) in self.links_into(self.row_of(forest)) {
            if let Some(column) = link.origin(forest as usize) {
                out.push((self.rows()[from].start + column) as u32);
            }
        }
    }

    fn successors(&self, forest: u32, out: &mut Vec<(usize, usize)>) {
        let row = self.row_of(forest);
        let column = forest as usize - self.rows()[row].start;
        let links = self.moves.within_bound(row).iter();
        out.clear();
        out.extend(links.filter_map(|link| Some((link.source as usize, link.target(column)?))));
    }
}
