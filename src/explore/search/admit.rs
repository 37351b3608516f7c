//! Refuses a search before it begins, by a lower bound on the forests that it must hold.

use crate::error::{Error, Result};
use crate::explore::incomplete::MAX_COUNT;
use crate::forest::Forest;
use crate::puzzle::lattice::{self, Lattice};
use crate::puzzle::{Puzzle, Rule};
use crate::settings::Settings;
use crate::text::with_commas;

/// Refuses a start that is not of this puzzle, or has a count that no search can hold.
pub fn check_counts(puzzle: &Puzzle, start: &Forest) -> Result<()> {
    puzzle.forest(start.to_vec())?;
    let Some(species) = start.iter().position(|&count| count > MAX_COUNT) else { return Ok(()) };
    Err(Error::Input(format!(
        "the count of {} is past the limit of a search, {}; only a formula can answer",
        puzzle.species()[species],
        with_commas(MAX_COUNT)
    )))
}

/// Refuses a search that is sure not to fit.
///
/// Rules whose changes are independent, each made at most so often that the start has the animals
/// for all of them, reach a whole box of distinct forests. `bytes` is given the box's size and the
/// length of its side. That is only a lower bound, so it cannot tell which start would fit.
pub fn admit(
    puzzle: &Puzzle,
    start: &Forest,
    settings: &Settings,
    job: &str,
    bytes: impl Fn(f64, f64) -> f64,
) -> Result<()> {
    /// A rule that can be made fewer times than this would only shorten the box's side.
    const PLENTY: u64 = 16;
    check_counts(puzzle, start)?;
    let mut span = Lattice::default();
    let mut demand = vec![0; start.len()];
    let is_plentiful = |rule: &&Rule| rule.growth() <= 0 && rule.repeats(start) >= PLENTY;
    for rule in puzzle.rules().iter().filter(is_plentiful) {
        if span.rank() < 64 && span.insert(lattice::change_of(rule)) {
            rule.takes().iter().for_each(|&(species, count)| demand[species] += count);
        }
    }
    let times =
        start.iter().zip(&demand).filter_map(|(count, &each)| count.checked_div(each)).min();
    let side = times.unwrap_or(0) as f64 + 1.0;
    let least = bytes(side.powi(span.rank() as i32), side);
    let limit = settings.memory_limit();
    if least <= limit as f64 {
        return Ok(());
    }
    Err(Error::TooLarge {
        job: format!("{job} from {start}"),
        needed: least as u64,
        limit,
        advice: "that estimate is a lower bound, so try a much smaller start".into(),
    })
}
