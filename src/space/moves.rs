//! The moves from some spans of a layer: for each span and rule, where in which band they lead.
//!
//! A band is the layers that are solved together: one, or all of them if some rule raises the
//! population. Everything that follows a move reads it from here, the check of the class too.

use std::ops::Range;

use super::geometry::{Geometry, Span, Spans};
use super::ranges::gaps;
use super::tails::ColumnTable;

/// The source of a link that stays in its band. Lower bands follow, the nearest first.
pub const OWN_BAND: usize = 0;

/// The moves of one rule from one span.
#[derive(Clone)]
pub struct Link<'g> {
    /// The first column that has a move, up to the last.
    pub columns: Range<usize>,
    /// With no table, each of those has a move, to the place that is this plus the column. With a
    /// table, it is this plus the table's entry. The sum may wrap.
    pub base: usize,
    pub table: Option<&'g ColumnTable>,
    /// Which band the moves lead into, as [`Geometry::drops`] lists them.
    pub source: u16,
    /// The place of its rule among those that the geometry was made of.
    pub rule: u16,
    /// The row that they lead to, if that is in their own band.
    pub row: u32,
}

impl Link<'_> {
    /// The place that the move from a column leads to, if it has one.
    pub fn target(&self, column: usize) -> Option<usize> {
        let offset = match self.table {
            _ if !self.columns.contains(&column) => None,
            Some(table) => table.target(column),
            None => Some(column),
        };
        offset.map(|offset| self.base.wrapping_add(offset))
    }

    /// The column whose move leads to a place of the row that the link leads to, if there is one.
    pub fn origin(&self, place: usize) -> Option<usize> {
        let offset = place.wrapping_sub(self.base);
        match self.table {
            Some(table) => table.origin(offset),
            None => self.columns.contains(&offset).then_some(offset),
        }
    }

    /// Columns among which are all those whose moves lead to `places`.
    pub fn origins(&self, places: Range<usize>) -> Range<usize> {
        let Range { start, end } = self.columns;
        if self.table.is_some() {
            return start..end;
        }
        let column = |place: usize| {
            (place.wrapping_sub(self.base) as isize).clamp(start as isize, end as isize) as usize
        };
        column(places.start)..column(places.end)
    }

    /// Two moves at once, for a shift that stays in the row whose column 0 is at `start`.
    pub fn doubled(self, start: usize) -> Self {
        let along = self.base.wrapping_sub(start) as isize;
        // The second move must be possible from where the first leads.
        let columns = self.origins(start + self.columns.start..start + self.columns.end);
        Self { columns, base: self.base.wrapping_add_signed(along), ..self }
    }

    /// A bit for each of the 64 columns from `64 * word` on that has a move.
    #[inline(always)]
    fn has_move(&self, word: usize) -> u64 {
        let bits = bits_within(&self.columns, word);
        self.table.map_or(bits, |table| bits & table.has_move[word])
    }

    fn count(&self) -> usize {
        let Some(table) = self.table else { return self.columns.len() };
        table.moves_before(self.columns.end) - table.moves_before(self.columns.start)
    }
}

/// The words of 64 columns that a range meets.
fn words(columns: &Range<usize>) -> Range<usize> {
    columns.start / 64..columns.end.div_ceil(64)
}

/// A bit for each column of a word that is in a range.
#[inline(always)]
fn bits_within(columns: &Range<usize>, word: usize) -> u64 {
    let below = |end: usize| !u64::MAX.unbounded_shl(end.saturating_sub(64 * word).min(64) as u32);
    below(columns.end) & !below(columns.start)
}

/// Where the links of a span are. They lead below its band, then into it, then past the bound.
#[derive(Clone, Copy)]
struct Groups {
    below: usize,
    inside: usize,
    beyond: usize,
    end: usize,
}

/// Some spans and their links.
#[derive(Default)]
pub struct Moves<'g> {
    pub rows: Spans,
    links: Vec<Link<'g>>,
    groups: Vec<Groups>,
}

impl Geometry {
    /// Whether all layers are one band.
    pub fn is_one_band(&self) -> bool {
        self.shifts.last().is_some_and(|shift| shift.sums[0] > 0)
    }

    /// Whether some move stays in its band.
    pub fn has_moves_inside_bands(&self) -> bool {
        self.shifts.last().is_some_and(|shift| shift.sums[0] >= 0)
    }

    /// The populations of the band that a layer is in.
    pub fn band_of(&self, population: usize) -> Range<usize> {
        if self.is_one_band() { 0..self.max + 1 } else { population..population + 1 }
    }

    /// How many forests the band has that ends with these layers.
    pub fn band_size(&self, populations: Range<usize>) -> usize {
        self.layer_start(populations.end - 1) + self.numbering.layer_size(populations.end - 1)
    }

    /// The place in its band at which a layer begins.
    #[inline(always)]
    pub fn layer_start(&self, population: usize) -> usize {
        let species = self.numbering.species();
        if self.is_one_band() { self.numbering.sharings_below(species, population) } else { 0 }
    }

    /// How far below a band each of its sources is, in ascending order, from its own 0.
    pub fn drops(&self) -> Vec<usize> {
        let mut drops = vec![0];
        if !self.is_one_band() {
            drops.extend(self.shifts.iter().rev().map(|shift| shift.sums[0].unsigned_abs()));
            drops.dedup();
        }
        drops
    }

    /// The number in its band of the row whose suffix sums are `sum(0)`, `sum(1)`, …
    #[inline(always)]
    fn row_number(&self, sum: impl Fn(usize) -> usize) -> usize {
        // A row is numbered like a forest whose tail is one species.
        let parts = self.head + 1;
        let below =
            if self.is_one_band() { self.numbering.sharings_below(parts, sum(0)) } else { 0 };
        below + self.numbering.end(parts, sum(0), (1..parts).map(&sum)) - 1
    }
}

impl<'g> Moves<'g> {
    /// The memory for so many rows, whose heads have so many species, and so many links.
    pub fn bytes(rows: f64, head: usize, links: f64) -> f64 {
        let row = size_of::<Span>() + size_of::<Groups>() + 8 * (head + 1);
        rows * row as f64 + links * size_of::<Link>() as f64
    }

    pub fn clear(&mut self) {
        self.rows.clear();
        self.links.clear();
        self.groups.clear();
    }

    /// Adds the moves from some places of a layer. `drops` are those of the geometry.
    pub fn add(
        &mut self,
        geometry: &'g Geometry,
        drops: &[usize],
        population: usize,
        places: Range<usize>,
    ) {
        geometry.add_spans(population, places, &mut self.rows);
        let is_one_band = geometry.is_one_band();
        for span in &self.rows.spans[self.groups.len()..] {
            let sums = geometry.sums(&self.rows, span);
            let tail_sum = sums[geometry.head];
            let first = self.links.len();
            let mut groups = Groups { below: first, inside: first, beyond: first, end: first };
            for shift in &geometry.shifts {
                let has = |&(at, count): &(usize, usize)| sums[at] - sums[at + 1] >= count;
                if tail_sum < shift.tail_takes || !shift.head_takes.iter().all(has) {
                    continue;
                }
                let map = geometry.tails.map(shift.effect, tail_sum);
                let columns = map.columns.start.max(span.columns.start)
                    ..map.columns.end.min(span.columns.end);
                if columns.is_empty() {
                    continue;
                }
                let rule = shift.rule;
                let mut link = Link { columns, base: 0, table: map.table, source: 0, rule, row: 0 };
                let after = |at: usize| sums[at].wrapping_add_signed(shift.sums[at]);
                if after(0) <= geometry.max {
                    let start = geometry.layer_start(after(0)) + geometry.row_start(after);
                    link.base = start.wrapping_add_signed(map.shift);
                    groups.beyond += 1;
                    if is_one_band || after(0) == population {
                        link.row = geometry.row_number(after) as u32;
                    } else {
                        let drop = population - after(0);
                        link.source = drops.partition_point(|&other| other < drop) as u16;
                        groups.inside += 1;
                    }
                }
                self.links.push(link);
            }
            groups.end = self.links.len();
            self.groups.push(groups);
        }
    }

    /// The links of a span that lead to lower bands.
    #[inline(always)]
    pub fn below(&self, span: usize) -> &[Link<'g>] {
        &self.links[self.groups[span].below..self.groups[span].inside]
    }

    /// The links of a span that stay in its band.
    #[inline(always)]
    pub fn inside(&self, span: usize) -> &[Link<'g>] {
        &self.links[self.groups[span].inside..self.groups[span].beyond]
    }

    /// The links of a span that stay within the bound.
    #[inline(always)]
    pub fn within_bound(&self, span: usize) -> &[Link<'g>] {
        &self.links[self.groups[span].below..self.groups[span].beyond]
    }

    /// The links of a span that lead past the bound. Their targets mean nothing.
    pub fn beyond(&self, span: usize) -> &[Link<'g>] {
        &self.links[self.groups[span].beyond..self.groups[span].end]
    }

    /// How many moves there are, wherever they lead.
    pub fn count(&self) -> u64 {
        self.links.iter().map(|link| link.count() as u64).sum()
    }

    /// Lists the forests that have no move, in order.
    pub fn find_stable(&self, stable: &mut Vec<Span>) {
        stable.clear();
        let mut covers = Vec::new();
        for (span, groups) in self.rows.spans.iter().zip(&self.groups) {
            let links = &self.links[groups.below..groups.end];
            let shifts = links.iter().filter(|link| link.table.is_none());
            covers.clear();
            covers.extend(shifts.map(|link| link.columns.clone()));
            gaps(span.columns.clone(), &covers, |gap| {
                if covers.len() == links.len() {
                    return stable.push(span.with(gap));
                }
                for word in words(&gap) {
                    let moving = links.iter().fold(0, |bits, link| bits | link.has_move(word));
                    let mut bits = bits_within(&gap, word) & !moving;
                    while bits != 0 {
                        let skipped = bits.trailing_zeros();
                        let len = (bits >> skipped).trailing_ones();
                        let first = 64 * word + skipped as usize;
                        stable.push(span.with(first..first + len as usize));
                        bits &= u64::MAX.unbounded_shl(skipped + len);
                    }
                }
            });
        }
    }
}
