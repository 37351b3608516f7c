//! Forests are lattice points, so they are numbered without hashing.
//!
//! A layer holds the forests of one population, in order. It falls into rows, in which only the
//! last two counts vary, and a rule maps a stretch of a row onto a stretch of another row.

mod numbering;
mod segments;
mod wedge;

use std::ops::Range;

pub use numbering::{Link, Numbering, Row, Sheet, Shift};
pub use segments::Segments;
pub use wedge::{Cutter, Wedge};

/// How many forests of so many species have one population. It is exact below 2^53.
pub fn layer_size(species: usize, population: u64) -> f64 {
    let (others, population) = (species as u64 - 1, population as f64);
    (1..=others).fold(1.0, |size, step| (size * (population + step as f64) / step as f64).round())
}

/// How many forests have a population up to `max`. It is exact below 2^53.
pub fn forests_up_to(species: usize, max: u64) -> f64 {
    layer_size(species + 1, max)
}

/// The largest bound, up to `most`, that has no more than so many forests; or else 0.
pub fn bound_for(species: usize, forests: f64, most: u64) -> u64 {
    crate::settings::largest(most, |max| forests_up_to(species, max) <= forests)
}

/// How each count changes from one position of a row to the next.
pub fn row_direction(species: usize) -> Vec<i64> {
    let step = |from_end| match from_end {
        1 => -1,
        2 => 1,
        _ => 0,
    };
    (1..=species).rev().map(step).collect()
}

/// Calls `visit` on each stretch of `whole` that none of `covers` covers.
#[inline(always)]
pub fn gaps(whole: Range<usize>, covers: &[Range<usize>], mut visit: impl FnMut(Range<usize>)) {
    let mut at = whole.start;
    while at < whole.end {
        let (start, mut next_cover) = (at, whole.end);
        for cover in covers {
            if cover.start <= at {
                at = at.max(cover.end);
            } else if !cover.is_empty() {
                next_cover = next_cover.min(cover.start);
            }
        }
        if at == start {
            visit(start..next_cover);
            at = next_cover;
        }
    }
}

/// The shortest stretch that has both of two.
#[inline(always)]
pub fn hull(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    match (a.is_empty(), b.is_empty()) {
        (true, _) => b.clone(),
        (_, true) => a.clone(),
        _ => a.start.min(b.start)..a.end.max(b.end),
    }
}
