//! The place of a forest in its layer, and where a rule takes a row.
//!
//! Both are worked out from suffix sums: the population, the population without the first
//! species, without the first two, and so on. A rule adds a constant to each.

use std::ops::Range;

use crate::forest::Forest;
use crate::puzzle::Rule;

/// The numbering of each layer up to a bound.
pub struct Numbering {
    species: usize,
    /// At `parts * stride + n`, the ways to share `n - 1` animals among `parts` species.
    ways: Vec<usize>,
    stride: usize,
}

/// The forests of a layer that agree on all but the last three counts: a triangle of rows, the
/// longest first. With fewer species, the layer is the start of such a triangle.
pub struct Sheet {
    /// The suffix sums, down to that of the last three species.
    sums: Vec<usize>,
}

/// The forests of a sheet that agree on all but the last two counts, or a stretch of them.
/// A forest's position in the row is the first of those two counts.
#[derive(Clone, Debug)]
pub struct Row {
    /// The sum of the last two counts.
    pub sum: usize,
    /// The place of position 0 in the layer.
    pub start: usize,
    pub positions: Range<usize>,
}

/// A rule, as it acts on sheets.
pub struct Shift {
    /// What it takes of the species that are constant in a sheet, and of the last three.
    takes: Vec<(usize, usize)>,
    takes_last: [usize; 3],
    /// What it adds to each suffix sum of a sheet.
    sums: Vec<isize>,
    /// What it adds to the sum of a row, and to a position.
    across: isize,
    pub along: isize,
}

/// The moves of one rule from one sheet.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// The rule applies in the rows up to this sum, but not at so many first and last positions.
    largest_sum: usize,
    margins: [usize; 2],
    across: isize,
    /// The end of the sheet that the moves lead to, plus what they add to a position.
    end: usize,
    /// 0 until the link is aimed, and then 1.
    is_aimed: usize,
}

/// How many forests the last `rows` of a sheet have.
#[inline(always)]
fn triangle(rows: usize) -> usize {
    rows * (rows + 1) / 2
}

impl Numbering {
    pub fn bytes(species: usize, max: u64) -> f64 {
        8.0 * (species.max(3) + 1) as f64 * (max as f64 + 2.0)
    }

    pub fn new(species: usize, max: u64) -> Self {
        let stride = max as usize + 2;
        let mut ways = vec![0_usize; (species.max(3) + 1) * stride];
        ways[1] = 1;
        for parts in 1..=species.max(3) {
            for at in parts * stride + 1..(parts + 1) * stride {
                ways[at] = ways[at - 1].saturating_add(ways[at - stride]);
            }
        }
        Self { species, ways, stride }
    }

    pub fn species(&self) -> usize {
        self.species
    }

    pub fn layer_size(&self, population: usize) -> usize {
        self.ways[self.species * self.stride + population + 1]
    }

    /// A row is named like a forest whose last two species are merged.
    pub fn rows_in(&self, population: usize) -> usize {
        self.ways[(self.species - 1).max(1) * self.stride + population + 1]
    }

    /// How many suffix sums name a sheet.
    fn depth(&self) -> usize {
        self.species.max(3) - 2
    }

    /// How many sharings among `parts` there are up to the last whose first suffix sums are `sums`.
    #[inline(always)]
    fn end(&self, parts: usize, sums: impl IntoIterator<Item = usize>) -> usize {
        let mut sums = sums.into_iter();
        let all = self.ways[parts * self.stride + sums.next().unwrap_or(0) + 1];
        sums.enumerate()
            .fold(all, |end, (at, sum)| end - self.ways[(parts - at) * self.stride + sum])
    }

    /// The place of a forest in its layer.
    pub fn place(&self, counts: &[u64]) -> usize {
        let sums = (0..self.species).map(|at| counts[at..].iter().sum::<u64>() as usize);
        self.end(self.species, sums) - 1
    }

    /// The suffix sums of the forest at a place of a layer.
    fn sums_at(&self, population: usize, place: usize) -> Vec<usize> {
        let mut later = self.layer_size(population) - 1 - place;
        let mut sums = vec![population];
        for at in 1..self.species {
            let ways = &self.ways[(self.species - at + 1) * self.stride..][..=sums[at - 1]];
            sums.push(ways.partition_point(|&ways| ways <= later) - 1);
            later -= ways[sums[at]];
        }
        sums
    }

    pub fn forest(&self, population: usize, place: usize) -> Forest {
        let sums = self.sums_at(population, place);
        let count = |at: usize| (sums[at] - sums.get(at + 1).unwrap_or(&0)) as u64;
        Forest((0..self.species).map(count).collect())
    }

    pub fn walk(&self, population: usize, places: Range<usize>) -> Walk {
        let mut sums = self.sums_at(population, places.start);
        let sum = sums[self.species.max(2) - 2];
        sums.truncate(self.depth());
        let end = self.end(self.depth() + 2, sums.iter().copied());
        let rows = Rows { left: sum + 1, start: end - triangle(sum + 1), places };
        Walk { sheet: Sheet { sums }, rows, begun: false }
    }

    #[inline(always)]
    pub fn count(&self, sheet: &Sheet, row: &Row, position: usize, species: usize) -> usize {
        row.value(self.count_in(sheet, species), position as isize) as usize
    }

    /// A count in a sheet: a constant, what a row's sum adds to it, and what a position adds.
    #[inline(always)]
    pub fn count_in(&self, sheet: &Sheet, species: usize) -> [isize; 3] {
        match self.species - species {
            1 => [0, 1, -1],
            2 => [0, 0, 1],
            3 => [sheet.sums[species] as isize, -1, 0],
            _ => [(sheet.sums[species] - sheet.sums[species + 1]) as isize, 0, 0],
        }
    }

    pub fn shift(&self, rule: &Rule) -> Shift {
        let mut sums = vec![0; self.species];
        for &(species, change) in rule.changes() {
            sums[..=species].iter_mut().for_each(|sum| *sum += change as isize);
        }
        let across = sums[self.species.max(2) - 2];
        sums.truncate(self.depth());
        let constant = rule.takes().iter().filter(|(species, _)| species + 3 < self.species);
        let from_end = |back| self.species.checked_sub(back);
        Shift {
            takes: constant.map(|&(species, count)| (species, count as usize)).collect(),
            takes_last: [3, 2, 1].map(|back| from_end(back).map_or(0, |s| rule.taken(s) as usize)),
            sums,
            across,
            along: from_end(2).map_or(0, |species| rule.change(species) as isize),
        }
    }

    /// The moves of a rule from a sheet, if it has any. Until they are aimed, each leads to the
    /// place that is its position.
    #[inline(always)]
    pub fn link(&self, sheet: &Sheet, shift: &Shift) -> Option<Link> {
        let has = |&(at, count): &(usize, usize)| sheet.sums[at] - sheet.sums[at + 1] >= count;
        let [third, second, last] = shift.takes_last;
        let largest_sum = sheet.sums[sheet.sums.len() - 1].checked_sub(third)?;
        let link = Link {
            largest_sum,
            margins: [second, last],
            across: shift.across,
            end: 0,
            is_aimed: 0,
        };
        (second + last <= largest_sum && shift.takes.iter().all(has)).then_some(link)
    }

    /// Aims a link whose moves stay within the bound, at a layer that begins at the place `first`.
    #[inline(always)]
    pub fn aim(&self, link: Link, sheet: &Sheet, shift: &Shift, first: usize) -> Link {
        let end = first + self.end(self.depth() + 2, sheet.after(shift));
        Link { end: end.wrapping_add_signed(shift.along), is_aimed: 1, ..link }
    }

    /// How many rows its layer has, up to the end of the sheet that an aimed link leads to.
    pub fn rows_through(&self, sheet: &Sheet, shift: &Shift) -> usize {
        self.end(self.depth() + 1, sheet.after(shift))
    }
}

impl Row {
    /// What terms like those of [`Numbering::count_in`] come to at a position.
    #[inline(always)]
    pub fn value(&self, [base, by_sum, by_position]: [isize; 3], position: isize) -> isize {
        base + by_sum * self.sum as isize + by_position * position
    }
}

impl Sheet {
    #[inline(always)]
    fn after(&self, shift: &Shift) -> impl Iterator<Item = usize> {
        self.sums.iter().zip(&shift.sums).map(|(sum, &more)| sum.wrapping_add_signed(more))
    }
}

impl Shift {
    pub fn growth(&self) -> isize {
        self.sums[0]
    }
}

impl Link {
    /// Those of some positions in a row where the rule applies. The range may be reversed.
    #[inline(always)]
    pub fn applies(&self, sum: usize, positions: Range<usize>) -> Range<usize> {
        let len = if sum <= self.largest_sum { sum + 1 } else { 0 };
        positions.start.max(self.margins[0])..positions.end.min(len.saturating_sub(self.margins[1]))
    }

    /// How many rows of its sheet there are from the row that a move leads to, on.
    #[inline(always)]
    pub fn rows_left(&self, sum: usize) -> usize {
        sum.wrapping_add_signed(self.across) + 1
    }

    /// The place that the move from a position leads to, or would if the rule applied there.
    #[inline(always)]
    pub fn target(&self, sum: usize, position: usize) -> usize {
        self.end.wrapping_add(position).wrapping_sub(self.is_aimed * triangle(self.rows_left(sum)))
    }

    /// For a rule that moves `along` a row and stays in it: so many moves at once.
    pub fn repeated(mut self, along: isize, times: usize) -> Self {
        self.margins[usize::from(along > 0)] += along.unsigned_abs() * (times - 1);
        Self { end: self.end.wrapping_add_signed(along * (times as isize - 1)), ..self }
    }
}

/// Steps through the sheets that meet a stretch of a layer.
pub struct Walk {
    sheet: Sheet,
    rows: Rows,
    begun: bool,
}

impl Walk {
    /// The next sheet, with what it has of the stretch.
    #[inline(always)]
    pub fn next_sheet(&mut self) -> Option<(&Sheet, Rows)> {
        let (sums, rows) = (&mut self.sheet.sums, &mut self.rows);
        if std::mem::replace(&mut self.begun, true) {
            rows.start += triangle(rows.left);
            if rows.start >= rows.places.end {
                return None;
            }
            let at = sums.iter().rposition(|&sum| sum > 0)?;
            rows.left = sums[at];
            sums[at..].fill(rows.left - 1);
        }
        Some((&self.sheet, rows.clone()))
    }
}

/// The rows of one sheet that meet a stretch of a layer.
#[derive(Clone)]
pub struct Rows {
    left: usize,
    start: usize,
    places: Range<usize>,
}

impl Iterator for Rows {
    type Item = Row;

    #[inline(always)]
    fn next(&mut self) -> Option<Row> {
        let Self { left: len, start, ref places } = *self;
        if len == 0 || start >= places.end {
            return None;
        }
        let positions = places.start.saturating_sub(start)..len.min(places.end - start);
        (self.left, self.start) = (len - 1, start + len);
        Some(Row { sum: len - 1, start, positions })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_follow_the_order_of_forests() {
        for (species, population) in itertools::iproduct!(1..6, 0..7) {
            let numbering = Numbering::new(species, 6);
            let size = numbering.layer_size(population);
            assert_eq!(size as f64, super::super::layer_size(species, population as u64));
            let forests: Vec<_> =
                (0..size).map(|place| numbering.forest(population, place)).collect();
            assert!(forests.is_sorted_by(|a, b| a < b));
            for (place, forest) in forests.iter().enumerate() {
                assert_eq!(forest.population(), population as u64);
                assert_eq!(numbering.place(forest), place);
            }
        }
    }
}
