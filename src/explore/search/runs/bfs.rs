//! Breadth-first search whose levels are sorted lists of runs of keys in a [`Basis`].
//!
//! One level in so many is saved as a checkpoint. A way back is found by running again from
//! there, on just the runs that can still reach its end.

use super::basis::Basis;
use super::run::{self, Run};
use super::step::Stepper;
use crate::error::Result;
use crate::explore::plan::search::RunsPlan;
use crate::explore::search::findings::Findings;
use crate::explore::search::goal::Goal;
use crate::explore::search::job::Job;
use crate::explore::search::way_back::way_back;
use crate::explore::{Incomplete, Part};
use crate::forest::Forest;
use crate::paths::FastPath;

/// A step holds about so many times its level: the level, and the next in overlapping pieces.
const LEVELS_AT_ONCE: usize = 6;

/// The least memory for a box of so many forests, whose side is so long.
pub fn least_bytes(plan: &RunsPlan, forests: f64, side: f64) -> f64 {
    forests / side * size_of::<Run>() as f64 / plan.save_every as f64
}

/// Gives nothing if the search goes so deep that its keys may not fit.
pub fn search(job: Job, plan: &RunsPlan, goal: Option<&Goal>) -> Result<Option<Findings>> {
    let Job { puzzle, settings, .. } = job;
    let basis = &plan.basis;
    let stepper = Stepper::new(puzzle, plan);
    let limit = settings.memory_limit();
    let deepest = basis.deepest();
    let mut watch = goal.map(|goal| goal.watch(&basis.axes[0]));
    let mut findings = Findings::default();
    // The level and the key of `findings.end`.
    let mut end = None;
    let mut saved = Vec::new();
    let mut saved_bytes = 0;
    let mut runs = vec![Run { start: basis.origin(), end: basis.origin() + 1 }];
    settings.progress.start(None);
    for level in 0.. {
        let forests: u64 = runs.iter().map(|run| run.end - run.start).sum();
        findings.totals.forests += forests;
        settings.progress.advance(forests)?;
        let looks = if goal.is_some() { forests } else { 0 };
        job.spend(((1 + runs.len()) * puzzle.rules().len() * RunsPlan::RULE_COST) as u64 + looks)?;
        if level % plan.save_every == 0 {
            saved_bytes += size_of_val(runs.as_slice()) + 2 * size_of::<Vec<Run>>();
            saved.push(runs.clone());
        }
        if let Some(watch) = &mut watch {
            for run in &runs {
                watch.push((run.end - run.start) as usize, |s| basis.count(level, run.start, s));
            }
            if let Some(forest) = watch.finish()? {
                end = key_of(basis, level, &runs, &forest).map(|key| (level, key));
                findings.end = Some(forest);
                break;
            }
        }
        if level >= deepest {
            return Ok(None);
        }
        if (saved_bytes + LEVELS_AT_ONCE * size_of_val(runs.as_slice())) as u64 > limit {
            findings.cut_short(job.out_of_memory(Part::Search));
            return Ok(Some(findings));
        }
        let step = stepper.step(level, &runs);
        // Each forest but the start has a move into it, so the moves are the first to overflow.
        let Some(moves) = findings.totals.moves.checked_add(step.moves).filter(|&n| n < u64::MAX)
        else {
            findings.cut_short(Incomplete::MoveLimit { limit: u64::MAX - 1 });
            return Ok(Some(findings));
        };
        findings.totals.moves = moves;
        if goal.is_none() {
            for key in step.stable.iter().flat_map(|run| run.start..run.end) {
                if findings.reach(basis.forest(level, key), level) {
                    end = Some((level, key));
                }
            }
        }
        runs = step.next;
        if runs.is_empty() {
            break;
        }
    }
    if let Some((level, key)) = end {
        let mut trail =
            Trail { stepper, save_every: plan.save_every, saved, levels: Vec::new(), key };
        let end = basis.forest(level, key);
        let way = way_back(puzzle, end, level, |rule, _, level| trail.steps_back(rule, level));
        findings.trace(way, saved_bytes as u64, limit);
    }
    settings.paths.note_taken(FastPath::Runs);
    Ok(Some(findings))
}

/// The key of a forest that is in one of a level's runs.
fn key_of(basis: &Basis, level: u64, runs: &[Run], forest: &Forest) -> Option<u64> {
    let moving = basis.axes[0].iter().position(|&step| step != 0);
    let along = |key, s: usize| (forest[s] as i64 - basis.count(level, key, s)) / basis.axes[0][s];
    let candidate = |run: &Run| {
        let key =
            run.start.wrapping_add_signed(moving.map_or(0, |species| along(run.start, species)));
        ((run.start..run.end).contains(&key) && basis.forest(level, key) == *forest).then_some(key)
    };
    runs.iter().find_map(candidate)
}

/// The levels behind a forest on the way back.
struct Trail<'a> {
    stepper: Stepper<'a>,
    save_every: u64,
    saved: Vec<Vec<Run>>,
    /// The levels from the last checkpoint up to the one before the forest.
    levels: Vec<Vec<Run>>,
    key: u64,
}

impl Trail<'_> {
    /// Takes back a move of `rule`, if that leads into `level`.
    fn steps_back(&mut self, rule: usize, level: u64) -> bool {
        if self.levels.is_empty() {
            let checkpoint = level / self.save_every;
            let runs = std::mem::take(&mut self.saved[checkpoint as usize]);
            self.levels =
                self.stepper.run_again(runs, checkpoint * self.save_every..level + 1, self.key);
        }
        let before = self.key.wrapping_sub(self.stepper.shift(rule));
        let is_there = self.levels.pop_if(|runs| run::contains(runs, before)).is_some();
        if is_there {
            self.key = before;
        }
        is_there
    }
}
