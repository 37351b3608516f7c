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

/// The forests of a layer that agree on all but the last two counts.
/// A forest's position in the row is the first of those two.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// The suffix sums, down to that of the last two species.
    sums: Vec<usize>,
    /// The place of the row's first forest in the layer.
    pub start: usize,
    pub len: usize,
}

/// A rule, as it acts on rows.
pub struct Shift {
    /// What it takes of the species that are constant along a row.
    takes: Vec<(usize, usize)>,
    /// What it takes of the species that rises along a row, and of the one that falls.
    takes_rising: usize,
    takes_falling: usize,
    /// What it adds to each suffix sum.
    sums: Vec<isize>,
}

/// The moves of one rule from one row.
#[derive(Clone, Debug)]
pub struct Link {
    /// The positions where the rule applies.
    pub positions: Range<usize>,
    /// Added to a position, it gives the place in the layer that the move leads to.
    pub offset: isize,
}

impl Numbering {
    pub fn bytes(species: usize, max: u64) -> f64 {
        8.0 * (species + 1) as f64 * (max as f64 + 2.0)
    }

    pub fn new(species: usize, max: u64) -> Self {
        let stride = max as usize + 2;
        let mut ways = vec![0_usize; (species + 1) * stride];
        ways[1] = 1;
        for parts in 1..=species {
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

    pub fn rows_in(&self, population: usize) -> usize {
        self.ways[self.row_parts() * self.stride + population + 1]
    }

    /// A row is named like a forest whose last two species are merged.
    fn row_parts(&self) -> usize {
        (self.species - 1).max(1)
    }

    /// The place of a sharing among `parts`, by counting those that come after it.
    #[inline(always)]
    fn rank(&self, parts: usize, sum: impl Fn(usize) -> usize) -> usize {
        let mut place = self.ways[parts * self.stride + sum(0) + 1] - 1;
        for at in 1..parts {
            place -= self.ways[(parts - at + 1) * self.stride + sum(at)];
        }
        place
    }

    /// The place of a forest in its layer.
    pub fn place(&self, counts: &[u64]) -> usize {
        self.rank(self.species, |at| counts[at..].iter().sum::<u64>() as usize)
    }

    /// The row that holds a place of a layer.
    pub fn row_at(&self, population: usize, place: usize) -> Row {
        let mut later = self.layer_size(population) - 1 - place;
        let mut sums = vec![population];
        for at in 1..self.row_parts() {
            let ways = &self.ways[(self.species - at + 1) * self.stride..][..=sums[at - 1]];
            sums.push(ways.partition_point(|&ways| ways <= later) - 1);
            later -= ways[sums[at]];
        }
        let len = self.row_len(&sums);
        Row { sums, start: place + later + 1 - len, len }
    }

    fn row_len(&self, sums: &[usize]) -> usize {
        if self.species == 1 { 1 } else { sums[sums.len() - 1] + 1 }
    }

    pub fn walk(&self, population: usize, places: Range<usize>) -> Walk {
        Walk { row: self.row_at(population, places.start), places, begun: false }
    }

    pub fn forest(&self, population: usize, place: usize) -> Forest {
        let row = self.row_at(population, place);
        Forest((0..self.species).map(|s| self.count(&row, place - row.start, s) as u64).collect())
    }

    #[inline(always)]
    pub fn count(&self, row: &Row, position: usize, species: usize) -> usize {
        match self.species - species {
            1 => row.sums[row.sums.len() - 1] - position,
            2 => position,
            _ => row.sums[species] - row.sums[species + 1],
        }
    }

    /// How each count changes from one position of a row to the next.
    pub fn row_direction(&self) -> Vec<i64> {
        let step = |from_end| match from_end {
            1 => -1,
            2 => 1,
            _ => 0,
        };
        (1..=self.species).rev().map(step).collect()
    }

    pub fn shift(&self, rule: &Rule) -> Shift {
        let mut sums = vec![0; self.species];
        for &(species, change) in rule.changes() {
            sums[..=species].iter_mut().for_each(|sum| *sum += change as isize);
        }
        let constant = rule.takes().iter().filter(|(species, _)| species + 2 < self.species);
        Shift {
            takes: constant.map(|&(species, count)| (species, count as usize)).collect(),
            takes_rising: self.species.checked_sub(2).map_or(0, |s| rule.taken(s) as usize),
            takes_falling: rule.taken(self.species - 1) as usize,
            sums,
        }
    }

    /// The positions of a row where a rule applies.
    #[inline(always)]
    pub fn applies(&self, row: &Row, shift: &Shift) -> Option<Range<usize>> {
        let has =
            |&(species, count): &(usize, usize)| row.sums[species] - row.sums[species + 1] >= count;
        let end = (row.sums[row.sums.len() - 1] + 1).saturating_sub(shift.takes_falling);
        let positions = shift.takes_rising..end.min(row.len);
        (!positions.is_empty() && shift.takes.iter().all(has)).then_some(positions)
    }

    /// Where the moves from `positions`, as [`Self::applies`] gave them, lead within the bound.
    #[inline(always)]
    pub fn link(&self, row: &Row, shift: &Shift, positions: Range<usize>) -> Link {
        let last = row.sums[row.sums.len() - 1] - positions.start;
        let before = |at: usize| if at + 1 == self.species { last } else { row.sums[at] };
        let place = self.rank(self.species, |at| before(at).wrapping_add_signed(shift.sums[at]));
        Link { offset: place as isize - positions.start as isize, positions }
    }

    /// Which row of its layer a rule that applies in `row` leads to.
    pub fn row_after(&self, row: &Row, shift: &Shift) -> usize {
        self.rank(self.row_parts(), |at| row.sums[at].wrapping_add_signed(shift.sums[at]))
    }
}

impl Shift {
    pub fn growth(&self) -> isize {
        self.sums[0]
    }
}

/// Steps through the rows that meet a stretch of a layer.
pub struct Walk {
    row: Row,
    places: Range<usize>,
    begun: bool,
}

impl Walk {
    /// The next row, with those of its positions that are in the stretch.
    #[inline(always)]
    pub fn next_row(&mut self) -> Option<(&Row, Range<usize>)> {
        let row = &mut self.row;
        if std::mem::replace(&mut self.begun, true) {
            row.start += row.len;
            if row.start >= self.places.end {
                return None;
            }
            let at = row.sums.iter().rposition(|&sum| sum > 0)?;
            let lower = row.sums[at] - 1;
            row.sums[at..].iter_mut().for_each(|sum| *sum = lower);
            row.len = lower + 1;
        }
        let first = self.places.start.saturating_sub(row.start);
        Some((row, first..row.len.min(self.places.end - row.start)))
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
