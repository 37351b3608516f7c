//! The plan for a list of forests: which of them one sweep answers, and which get a search each.

use itertools::Itertools;

use super::sweep::SweepPlan;
use crate::explore::stages::Query;
use crate::explore::sweep::Sweep;
use crate::paths::{FastPath, Prospect};
use crate::puzzle::{Puzzle, Trend};
use crate::settings::Settings;
use crate::space;

/// Rough nanoseconds for a sweep to take a forest, with lowering rules and with others, and a layer.
const SWEPT_FOREST: [f64; 2] = [0.5, 10.0];
const SWEPT_LAYER: f64 = 2e3;
/// Rough nanoseconds to begin a search, and for each forest or run that it may reach.
const SEARCH: f64 = 2e4;
const SEARCHED_FOREST: f64 = 5.0;

/// The sweep that leaves the least work in all, for forests that need these `bounds`, which ascend.
pub fn sweep_for_list<'p>(
    puzzle: &'p Puzzle,
    query: &Query,
    bounds: &[u64],
    settings: &Settings,
) -> Option<Sweep<'p>> {
    let per_forest = SWEPT_FOREST[usize::from(puzzle.trend() != Trend::Falls)];
    let dimensions = puzzle.lattice().rank().clamp(1, puzzle.species().len());
    // With equal drops a search works on runs, which have one dimension less.
    let dimensions = dimensions - usize::from(puzzle.equal_drop().is_some() && dimensions > 1);
    let search = |max| SEARCH + SEARCHED_FOREST * space::forests_up_to(dimensions, max).min(1e12);
    let sweep = |max| Sweep::new(puzzle, max).with(settings);
    let fits = |max| SweepPlan::new(&sweep(max), query).bytes <= settings.memory_limit() as f64;
    let largest = bounds.last()?.min(&Sweep::MAX_POPULATION);
    let largest = crate::settings::largest(*largest, fits);

    let mut saved = 0.0;
    let costs = bounds.iter().take_while(|&&max| max <= largest).dedup_with_count();
    let costs = costs.map(|(count, &max)| {
        saved += count as f64 * search(max);
        let forests = space::forests_up_to(puzzle.species().len(), max);
        (per_forest * forests + SWEPT_LAYER * max as f64 - saved, max)
    });
    let cheapest = costs.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|&(_, max)| fits(max));
    let prospect = match cheapest {
        None => Prospect::Impossible("no sweep that reaches a forest of the list fits".into()),
        Some((cost, max)) if cost < 0.0 => Prospect::Gains(format!("one sweep up to N = {max}")),
        Some(_) => Prospect::Idle("a search from each forest is quicker".into()),
    };
    let paths = &settings.paths;
    let mut plan = paths.plan(format!("a list of {} forests", bounds.len()));
    let is_swept = paths.choose(&mut plan, FastPath::SweepForList, prospect);
    paths.announce(&plan);
    cheapest.filter(|_| is_swept).map(|(_, max)| sweep(max))
}
