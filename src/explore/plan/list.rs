//! The plan for a list of forests: which of them one sweep answers, and which get a search each.

use itertools::Itertools;

use super::sweep::SweepPlan;
use crate::explore::stages::Query;
use crate::explore::sweep::Sweep;
use crate::measures::Measure;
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
/// The same where every move is kept, as for a measure that is not part of a fate.
const KEPT_FOREST: f64 = 100.0;

/// The sweep that leaves the least work in all, for forests that need these `bounds`, which ascend.
/// `reachable` is how many forests each of them reaches, if that is known.
pub fn sweep_for_list<'p>(
    puzzle: &'p Puzzle,
    query: &Query,
    bounds: &[u64],
    reachable: Option<u64>,
    settings: &Settings,
) -> Option<Sweep<'p>> {
    let per_forest = SWEPT_FOREST[usize::from(puzzle.trend() != Trend::Falls)];
    let keeps_moves = !query.measures().iter().all(|measure| Measure::OF_FATE.contains(measure));
    let dimensions = puzzle.lattice().rank().clamp(1, puzzle.species().len());
    // With equal drops a search works on runs, which have one dimension less.
    let has_runs = !keeps_moves && puzzle.equal_drop().is_some() && dimensions > 1;
    let dimensions = dimensions - usize::from(has_runs);
    let likely = |max| space::forests_up_to(dimensions, max).min(1e12);
    let reached = |max| reachable.map_or_else(|| likely(max), |forests| forests as f64);
    let search =
        |max| SEARCH + reached(max) * if keeps_moves { KEPT_FOREST } else { SEARCHED_FOREST };
    let first = query.first_layer(puzzle);
    let up_to = |max| space::forests_up_to(puzzle.species().len(), max);
    let skipped = first.checked_sub(1).map_or(0.0, up_to);
    let sweep = |max| Sweep::new(puzzle, max).with(settings);
    let fits = |max| SweepPlan::new(&sweep(max), query).bytes <= settings.memory_limit() as f64;
    let largest = bounds.last()?.min(&Sweep::MAX_POPULATION);
    let largest = crate::settings::largest(*largest, fits);

    let mut saved = 0.0;
    let costs = bounds.iter().take_while(|&&max| max <= largest).dedup_with_count();
    let costs = costs.map(|(count, &max)| {
        saved += count as f64 * search(max);
        (per_forest * (up_to(max) - skipped) + SWEPT_LAYER * (max - first) as f64 - saved, max)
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

/// The bounds to try in turn, as multiples of a forest's population. Where that can rise, its
/// measures may need a bound well above it.
pub fn bound_factors(puzzle: &Puzzle) -> &'static [u64] {
    if puzzle.trend() == Trend::MayRise { &[1, 2, 4] } else { &[1] }
}
