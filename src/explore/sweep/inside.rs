//! The moves that stay inside a band. Its places and its rows are numbered through all its layers.

use std::ops::Range;

use super::Plan;
use crate::space::{Link, Row, Shift};

/// The moves of one rule from one sheet.
#[derive(Clone, Copy)]
pub struct Hop {
    pub link: Link,
    /// What a move adds to a position.
    pub along: isize,
    rows_through: usize,
}

impl Hop {
    #[inline(always)]
    pub fn applies_in(&self, row: &Row) -> bool {
        !self.link.applies(row.sum, row.positions.clone()).is_empty()
    }

    /// The row that the moves from the row with this sum lead to, if it has any.
    #[inline(always)]
    pub fn row(&self, sum: usize) -> usize {
        self.rows_through - self.link.rows_left(sum)
    }
}

/// Calls `visit` on each sheet of a band, with its rows and the moves that `shifts` make there.
pub fn each_sheet(
    plan: &Plan,
    populations: Range<usize>,
    shifts: &[Shift],
    mut visit: impl FnMut(&mut dyn Iterator<Item = Row>, &[Hop]),
) {
    let numbering = &plan.numbering;
    let mut rows = 0;
    let layers = plan.layers(populations.clone()).map(|(population, places)| {
        rows += numbering.rows_in(population);
        (population, places, rows - numbering.rows_in(population))
    });
    let (layers, mut hops): (Vec<_>, _) = (layers.collect(), Vec::new());
    for (population, places, _) in &layers {
        let mut walk = numbering.walk(*population, 0..places.len());
        while let Some((sheet, rows)) = walk.next_sheet() {
            hops.clear();
            hops.extend(shifts.iter().filter_map(|shift| {
                let after = population.wrapping_add_signed(shift.growth());
                let (_, places, first_row) = layers.get(after.wrapping_sub(populations.start))?;
                let link = numbering.link(sheet, shift)?;
                Some(Hop {
                    link: numbering.aim(link, sheet, shift, places.start),
                    along: shift.along,
                    rows_through: first_row + numbering.rows_through(sheet, shift),
                })
            }));
            visit(&mut rows.map(|row| Row { start: places.start + row.start, ..row }), &hops);
        }
    }
}
