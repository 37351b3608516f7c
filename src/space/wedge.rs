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

/// How many more animals the first species of a wall has, in one sheet.
pub struct Lead {
    base: isize,
    by_sum: isize,
    by_position: isize,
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

    /// Finds how the walls cross a sheet, and says whether any of it can be in the wedge.
    #[inline(always)]
    pub fn cross(&self, numbering: &Numbering, sheet: &Sheet, leads: &mut Vec<Lead>) -> bool {
        leads.clear();
        for &(a, b) in &self.walls {
            let [a, b] = [a, b].map(|species| numbering.count_in(sheet, species));
            let [base, by_sum, by_position] = [0, 1, 2].map(|term| a[term] - b[term]);
            if (by_sum, by_position) != (0, 0) || base == 0 {
                leads.push(Lead { base, by_sum, by_position });
            } else if base < 0 {
                return false;
            }
        }
        true
    }

    /// Calls `visit` on the stretches of a row that are in the wedge, each with the number of
    /// forests that one of its own stands for. `counts` is scratch space.
    #[inline(always)]
    pub fn stretches(
        &self,
        (numbering, sheet, row): (&Numbering, &Sheet, &Row),
        (leads, counts): (&[Lead], &mut [usize]),
        mut visit: impl FnMut(Range<usize>, usize),
    ) {
        let all = row.positions.start as isize..row.positions.end as isize;
        let mut spans = [all.clone(), all];
        for &Lead { base, by_sum, by_position } in leads {
            // The forests with a lead of at least 0, and of at least 1. No slope is beyond 2.
            for (least, span) in (0..).zip(&mut spans) {
                let steps = (base + by_sum * row.sum as isize - least) >> (by_position.abs() / 2);
                match by_position {
                    1.. => span.start = span.start.max(-steps),
                    ..0 => span.end = span.end.min(steps + 1),
                    0 if steps < 0 => span.end = 0,
                    0 => {}
                }
            }
            if spans[0].is_empty() {
                return;
            }
        }
        let [closed, open] = spans;
        let open = if open.is_empty() { closed.end..closed.end } else { open };
        for position in (closed.start..open.start).chain(open.end..closed.end).map(|at| at as usize)
        {
            for (species, count) in counts.iter_mut().enumerate() {
                *count = numbering.count(sheet, row, position, species);
            }
            if let Some(images) = self.images_if_last(counts) {
                visit(position..position + 1, images);
            }
        }
        if !open.is_empty() {
            visit(open.start as usize..open.end as usize, self.symmetries.len());
        }
    }

    /// How many different images a forest has, unless one of them comes after it.
    fn images_if_last(&self, counts: &[usize]) -> Option<usize> {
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
