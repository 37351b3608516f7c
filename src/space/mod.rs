//! Forests are lattice points, so they are numbered without hashing.
//!
//! A layer holds the forests of one population, in order. It falls into rows, in which only the
//! last two counts vary, and a rule maps a stretch of a row onto a stretch of another row.

mod numbering;
mod segments;

use std::ops::Range;

pub use numbering::{Link, Numbering, Row, Shift};
pub use segments::Segments;

/// How many forests of so many species have one population. It is exact below 2^53.
pub fn layer_size(species: usize, population: u64) -> f64 {
    let (others, population) = (species as u64 - 1, population as f64);
    (1..=others).fold(1.0, |size, step| (size * (population + step as f64) / step as f64).round())
}

/// How many forests have a population up to `max`. It is exact below 2^53.
pub fn forests_up_to(species: usize, max: u64) -> f64 {
    layer_size(species + 1, max)
}

/// Calls `visit` on each stretch of `whole` that none of `covers` covers.
pub fn gaps(whole: Range<usize>, covers: &[Range<usize>], mut visit: impl FnMut(Range<usize>)) {
    let mut at = whole.start;
    while at < whole.end {
        let covering = covers.iter().filter(|cover| cover.contains(&at));
        at = covering.map(|cover| cover.end).max().unwrap_or_else(|| {
            let later = covers.iter().filter(|cover| cover.start > at && !cover.is_empty());
            let end = later.map(|cover| cover.start).fold(whole.end, usize::min);
            visit(at..end);
            end
        });
    }
}
