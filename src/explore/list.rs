//! The fates of a list of forests: the small ones by one sweep, the rest by a search each.

use itertools::Itertools;
use rayon::prelude::*;

use super::{Search, Sweep};
use crate::error::Result;
use crate::forest::Forest;
use crate::measures::{Fate, Measure};
use crate::puzzle::{Puzzle, Trend};
use crate::settings::Settings;
use crate::space;

/// How many forests of a long list to hold at once. They get a third of the memory.
pub fn batch_size(puzzle: &Puzzle, settings: &Settings) -> usize {
    /// With so many rows to a batch, writing them outweighs a sweep of ordinary size.
    const PLENTY: u64 = 1 << 20;
    (settings.memory_limit() / 3 / bytes_per_forest(puzzle)).clamp(1, PLENTY) as usize
}

/// The most that a listed forest takes: its counts, its fate with two sets, and its turn in a sweep.
fn bytes_per_forest(puzzle: &Puzzle) -> u64 {
    400 + 48 * puzzle.species().len() as u64
}

/// As [`fates`], in the memory that the batch itself leaves.
pub fn fates_of_batch(puzzle: &Puzzle, batch: &[Forest], settings: &Settings) -> Result<Vec<Fate>> {
    let held = batch.len() as u64 * bytes_per_forest(puzzle);
    let memory = Some(settings.memory_limit().saturating_sub(held));
    fates(puzzle, batch, &Settings { memory, ..settings.clone() })
}

/// The fate of each of `forests`, in their order.
///
/// # Errors
/// A forest is not of this puzzle, a search is sure not to fit in memory, or the job was cancelled.
pub fn fates(puzzle: &Puzzle, forests: &[Forest], settings: &Settings) -> Result<Vec<Fate>> {
    forests.iter().try_for_each(|forest| puzzle.forest(forest.to_vec()).map(drop))?;
    let mut fates = vec![Fate::Unknown; forests.len()];
    // Where the population can rise, a forest's fate may need a bound well above its own.
    let stretches = if puzzle.trend() == Trend::MayRise { &[1, 2, 4][..] } else { &[1] };
    for stretch in stretches {
        let open = (0..forests.len()).filter(|&at| fates[at] == Fate::Unknown);
        let open = open.map(|at| (forests[at].population(), at)).sorted_unstable().collect_vec();
        let bounds =
            open.iter().map(|(population, _)| population.saturating_mul(*stretch)).collect_vec();
        let Some(sweep) = cheapest_sweep(puzzle, &bounds, settings) else { break };
        let mut open = open.into_iter().peekable();
        sweep.run(&Measure::ALL.into(), |layer| {
            let mut fate_at = layer.fates();
            while let Some((_, at)) =
                open.next_if(|&(population, _)| population == layer.population as u64)
            {
                fates[at] = fate_at(layer.numbering.place(&forests[at]));
            }
            Ok(())
        })?;
    }
    // Searches first run side by side, each in a small share of memory that does not depend on
    // the threads. Those that need more then take turns with all of it.
    let small = settings.memory_limit() / 64;
    let shared = Settings { memory: Some(small), ..settings.part() };
    fates.par_iter_mut().zip(forests).filter(|(fate, _)| **fate == Fate::Unknown).for_each(
        |(fate, forest)| {
            *fate = Search::new(puzzle, forest)
                .with(&shared)
                .solve()
                .map_or(Fate::Unknown, |found| found.fate);
        },
    );
    for (fate, forest) in fates.iter_mut().zip(forests).filter(|(fate, _)| **fate == Fate::Unknown)
    {
        *fate = Search::new(puzzle, forest).with(settings).solve()?.fate;
    }
    Ok(fates)
}

/// The sweep that leaves the least work in all, by a rough count of nanoseconds.
fn cheapest_sweep<'p>(
    puzzle: &'p Puzzle,
    populations: &[u64],
    settings: &Settings,
) -> Option<Sweep<'p>> {
    let species = puzzle.species().len();
    let per_forest = if puzzle.trend() == Trend::Falls { 0.5 } else { 10.0 };
    let search = |population: u64| {
        let dimensions = puzzle.lattice().rank().clamp(1, species);
        let dimensions = dimensions - usize::from(puzzle.equal_drop().is_some() && dimensions > 1);
        2e4 + 5.0 * space::forests_up_to(dimensions, population).min(1e12)
    };
    let (mut saved, mut cheapest) = (0.0, (0.0, None));
    for (count, &max) in populations.iter().dedup_with_count() {
        saved += count as f64 * search(max);
        let sweep = Sweep::new(puzzle, max).with(settings);
        let cost = per_forest * sweep.forests() + 1e3 * max as f64 - saved;
        if cost < cheapest.0 && sweep.admit(&Measure::ALL.into()).is_ok() {
            cheapest = (cost, Some(sweep));
        }
    }
    cheapest.1
}
