//! Guessing in ranks, where all species are interchangeable. The table has forests whose counts
//! ascend. So a formula for them speaks of `smallest(i)` and `largest(i)`, and holds for their orbits.

use crate::explore::{OrbitNumbering, OrbitPlan, Symmetry};
use crate::puzzle::Puzzle;
use crate::settings;

/// Whether the species are all interchangeable, and few enough. The rest of this file needs that.
pub fn has_ranks(puzzle: &Puzzle) -> bool {
    (3..=OrbitPlan::MOST_SPECIES).contains(&puzzle.species().len())
        && puzzle.interchangeable().len() == 1
}

pub fn orbits_up_to(puzzle: &Puzzle, max: u64) -> f64 {
    OrbitNumbering::layer_sizes(&Symmetry::new(puzzle, &|_, _| true), max).iter().sum()
}

/// The largest bound, up to `most`, that has no more than so many orbits and can be planned.
pub fn bound_for(puzzle: &Puzzle, orbits: f64, most: u64) -> u64 {
    let species = puzzle.species().len();
    settings::largest(most.min(OrbitNumbering::largest_bound(species)), |max| {
        let is_counted = crate::space::forests_up_to(species, max) <= OrbitPlan::MOST_FORESTS;
        is_counted && orbits_up_to(puzzle, max) <= orbits
    })
}
