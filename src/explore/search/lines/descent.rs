//! Takes the layers from the top down, counts each when it is final, and lets it go.
//!
//! The first layer with a stable forest has the end of the strategy, so only the layers down to it
//! are needed for the way back. The nearest goal may lie in any layer, so it is known only at the end.
//! Where those are many, they are dropped in segments, and made again
//! from checkpoints. A segment is as large as the checkpoints so far, so memory goes with the
//! square root of the depths, and the work at most doubles (as in Griewank, 1992).

use super::layer::Layer;
use super::shortest_paths::{Layers, ShortestPaths, point_of};
use crate::error::Result;
use crate::explore::plan::search::{LinesPlan, LinesWork};
use crate::explore::search::findings::Findings;
use crate::explore::search::goal::Goal;
use crate::explore::search::job::Job;
use crate::explore::search::way_back::way_back;
use crate::forest::Forest;
use crate::lanes::dispatch;
use crate::paths::FastPath;

/// The least memory for a box of so many forests, whose side is so long.
pub fn least_bytes(plan: &LinesPlan, forests: f64, side: f64) -> f64 {
    let at_once = if plan.has_one_layer { forests } else { forests / side };
    at_once * size_of::<i16>() as f64
}

/// Gives nothing if the depths, their memory or the work outgrow the plan.
pub fn search(job: Job, plan: &LinesPlan, goal: Option<&Goal>) -> Result<Option<Findings>> {
    let Job { puzzle, start, settings, .. } = job;
    let limit = settings.memory_limit();
    let paths = ShortestPaths::new(job, plan);
    let mut pending = paths.begin(start);
    let mut history = Some(History::new(&pending));
    let mut watch = goal.map(|goal| goal.watch(&plan.axis.step[..start.len()]));
    let mut findings = Findings::default();
    let mut work = LinesWork::default();
    let mut reported = work;
    settings.progress.start(None);
    while !pending.is_empty() {
        let held = bytes(&pending) + history.as_ref().map_or(0, History::bytes);
        let made_before = work.bytes_made;
        let mut interruption = Ok(());
        let finished = paths.finish_top(&mut pending, &mut work, &mut |work| {
            interruption = report(job, work, &mut reported);
            // A layer is copied as it grows.
            let fits = 2 * (held + (work.bytes_made - made_before)) as u64 <= limit;
            interruption.is_ok() && fits && plan.beats_queue(work)
        });
        interruption?;
        let Some((population, layer)) = finished else { return Ok(None) };
        if dispatch!(plan.vectors, _simd => layer.is_too_deep()) {
            return Ok(None);
        }
        match &mut watch {
            Some(watch) => layer.show(watch, &plan.axis),
            None => {
                dispatch!(plan.vectors, _simd => layer.add_to(&mut findings, puzzle, &plan.axis));
            }
        }
        let Some(mut so_far) = history.take() else { continue };
        so_far.keep(population, layer);
        let mut end = findings.end.clone().zip(findings.fate.measures().map(|found| found.steps));
        if let Some(watch) = watch.as_mut().filter(|_| pending.is_empty()) {
            end = watch.finish_with_depth()?.map(|(steps, end)| (end, steps));
        }
        if let Some((end, steps)) = end {
            let held = (bytes(&pending) + so_far.bytes()) as u64;
            findings.end = Some(end.clone());
            findings.trace(so_far.way_to(end, steps, job, plan, &paths), held, limit);
            settings.progress.check()?;
        } else {
            so_far.end_segment_if_due(plan, &pending);
            history = Some(so_far);
        }
    }
    settings.paths.note_taken(FastPath::Lines);
    Ok(Some(findings))
}

/// Tells the job of the work since it was last `reported`.
fn report(job: Job, work: &LinesWork, reported: &mut LinesWork) -> Result<()> {
    let before = std::mem::replace(reported, *work);
    job.settings.progress.advance((work.reached - before.reached) as u64)?;
    job.spend((LinesPlan::cost(work) - LinesPlan::cost(&before)) as u64)
}

fn bytes(layers: &Layers) -> usize {
    layers.values().map(Layer::bytes).sum()
}

/// The population of the top layer.
fn top(layers: &Layers) -> u64 {
    layers.last_key_value().map_or(0, |(&population, _)| population)
}

/// What is kept of the finished layers.
struct History {
    /// The finished layers from the population `kept_from` down.
    kept: Layers,
    kept_from: u64,
    kept_bytes: usize,
    /// The pending layers as they were when each segment began. The last is that of `kept`.
    checkpoints: Vec<Layers>,
    checkpoint_bytes: usize,
}

impl History {
    fn new(pending: &Layers) -> Self {
        Self {
            kept: Layers::new(),
            kept_from: top(pending),
            kept_bytes: 0,
            checkpoints: vec![pending.clone()],
            checkpoint_bytes: bytes(pending),
        }
    }

    fn bytes(&self) -> usize {
        self.kept_bytes + self.checkpoint_bytes
    }

    fn keep(&mut self, population: u64, layer: Layer) {
        self.kept_bytes += layer.bytes();
        self.kept.insert(population, layer);
    }

    fn end_segment_if_due(&mut self, plan: &LinesPlan, pending: &Layers) {
        let Some(least) = plan.least_segment else { return };
        // A checkpoint must free more than it takes.
        if self.kept_bytes > least.max(self.checkpoint_bytes + bytes(pending)) {
            self.kept.clear();
            self.kept_from = top(pending);
            self.kept_bytes = 0;
            self.checkpoints.push(pending.clone());
            self.checkpoint_bytes += bytes(pending);
        }
    }

    /// The rules on a shortest way to `end`, from last to first. It ends early if cancelled.
    fn way_to(
        mut self,
        end: Forest,
        steps: u64,
        job: Job,
        plan: &LinesPlan,
        paths: &ShortestPaths,
    ) -> impl Iterator<Item = usize> {
        self.checkpoints.pop();
        let largest_drop = paths.largest_drop();
        way_back(job.puzzle, end, steps, move |_, before, depth| {
            let population = before.population();
            if population > job.start.population() {
                return false;
            }
            while population > self.kept_from {
                // The forest that the way has come to is at most one drop below this one.
                self.kept = self.kept.split_off(&population.saturating_sub(largest_drop));
                if self.restore_segment(job, paths).is_none() {
                    return false;
                }
            }
            self.depth(plan, before) == Some(depth)
        })
    }

    fn depth(&self, plan: &LinesPlan, forest: &Forest) -> Option<u64> {
        let layer = self.kept.get(&forest.population())?;
        layer.depth(&plan.axis, &point_of(forest)).map(|depth| depth as u64)
    }

    /// Makes the segment above the kept layers again, unless there is none or the job is cancelled.
    fn restore_segment(&mut self, job: Job, paths: &ShortestPaths) -> Option<()> {
        let mut pending = self.checkpoints.pop()?;
        job.settings.paths.note_taken(FastPath::Checkpoints);
        let below = std::mem::replace(&mut self.kept_from, top(&pending));
        let mut work = LinesWork::default();
        let mut goes_on = |_: &LinesWork| job.settings.progress.check().is_ok();
        while top(&pending) > below {
            let (population, layer) = paths.finish_top(&mut pending, &mut work, &mut goes_on)?;
            self.kept.insert(population, layer);
        }
        Some(())
    }
}
