//! One forest of each set of mirror images: the one whose counts come last in order.
//!
//! A symmetry that first moves the species `a`, to `b`, puts a wall at `a == b`. Strictly inside
//! all walls, a forest comes after all its images and they are all different. Only on a wall do
//! the images have to be compared.

use std::cmp::Ordering;
use std::ops::Range;

use itertools::Itertools;

use super::{Numbering, Row, Sheet};
use crate::puzzle::Symmetry;

pub struct Wedge {
    pub symmetries: Vec<Symmetry>,
    /// Pairs of species of which the first is to have no fewer animals.
    walls: Vec<(usize, usize)>,
}

impl Wedge {
    /// `symmetries` are a group.
    pub fn new(symmetries: Vec<Symmetry>) -> Self {
        let first_moved =
            |symmetry: &Symmetry| (0..).zip(symmetry.0.iter().copied()).find(|(a, b)| a != b);
        let walls = symmetries.iter().filter_map(first_moved).sorted().dedup().collect();
        Self { symmetries, walls }
    }

    /// Every forest, each for itself.
    pub fn whole(species: usize) -> Self {
        Self::new(vec![Symmetry((0..species).collect())])
    }

    pub fn is_whole(&self) -> bool {
        self.walls.is_empty()
    }

    pub fn species(&self) -> usize {
        self.symmetries[0].0.len()
    }

    /// How many different images a forest has, unless one of them comes after it.
    fn images_if_last(&self, counts: &[isize]) -> Option<usize> {
        let mut same = 1;
        for Symmetry(order) in &self.symmetries[1..] {
            let mut orderings = order.iter().zip(counts).map(|(&from, own)| counts[from].cmp(own));
            match orderings.find(|ordering| ordering.is_ne()) {
                Some(Ordering::Greater) => return None,
                Some(_) => {}
                None => same += 1,
            }
        }
        Some(self.symmetries.len() / same)
    }
}

/// Cuts the wedge's part out of the rows of one sheet after another.
pub struct Cutter<'w> {
    wedge: &'w Wedge,
    /// In the current sheet, as [`Numbering::count_in`] gives them: each count, and for each wall
    /// that matters there how many more animals its first species has.
    terms: Vec<[isize; 3]>,
    leads: Vec<[isize; 3]>,
    counts: Vec<isize>,
    stretches: Vec<(Range<usize>, usize)>,
}

impl<'w> Cutter<'w> {
    pub fn new(wedge: &'w Wedge) -> Self {
        let (terms, counts) = (vec![[0; 3]; wedge.species()], vec![0; wedge.species()]);
        Self { wedge, terms, leads: Vec::new(), counts, stretches: Vec::new() }
    }

    /// Says whether any of the sheet can be in the wedge.
    #[inline(always)]
    pub fn enter(&mut self, numbering: &Numbering, sheet: &Sheet) -> bool {
        for (species, terms) in self.terms.iter_mut().enumerate() {
            *terms = numbering.count_in(sheet, species);
        }
        self.leads.clear();
        for &(a, b) in &self.wedge.walls {
            match std::array::from_fn(|term| self.terms[a][term] - self.terms[b][term]) {
                [lead, 0, 0] if lead < 0 => return false,
                [lead, 0, 0] if lead > 0 => {}
                lead => self.leads.push(lead),
            }
        }
        true
    }

    /// The stretches of a row that are in the wedge, each with the number of images of its forests.
    #[inline(always)]
    pub fn cut(&mut self, row: &Row) -> impl Iterator<Item = (Range<usize>, usize)> {
        let all = row.positions.start as isize..row.positions.end as isize;
        // Where every lead is at least 0, and at least 1. A step changes none by more than 2.
        let mut spans = [all.clone(), all];
        for lead @ &[.., by_position] in &self.leads {
            for (least, span) in (0..).zip(&mut spans) {
                let steps = (row.value(*lead, 0) - least) >> (by_position.abs() / 2);
                match by_position {
                    1.. => span.start = span.start.max(-steps),
                    ..0 => span.end = span.end.min(steps + 1),
                    0 if steps < 0 => span.end = 0,
                    0 => {}
                }
            }
        }
        let [closed, open] = spans;
        let open = if open.is_empty() { closed.end..closed.end } else { open };
        self.stretches.clear();
        for position in (closed.start..open.start).chain(open.end..closed.end) {
            for (count, &terms) in self.counts.iter_mut().zip(&self.terms) {
                *count = row.value(terms, position);
            }
            if let Some(images) = self.wedge.images_if_last(&self.counts) {
                self.stretches.push((position as usize..position as usize + 1, images));
            }
        }
        if !open.is_empty() {
            self.stretches
                .push((open.start as usize..open.end as usize, self.wedge.symmetries.len()));
        }
        self.stretches.iter().cloned()
    }
}
