//! The BFS whose levels are sorted lists of runs: stretches of consecutive keys in a [`Frame`].
//!
//! A rule applies on one stretch of a run, found with vector arithmetic, and adds a constant to
//! its keys. The next level is the union of those lists. One level in so many is saved, and a way
//! back is found by running again from there, on just the runs that can still reach its end.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::frame::{Frame, MAX_POPULATION};
use super::goal::Goal;
use super::{Findings, Incomplete, Part, Search};
use crate::error::Result;
use crate::forest::Forest;
use crate::lanes::{Divisor, Lane, Vectors, dispatch};
use crate::puzzle::Puzzle;
use crate::space::gaps;

/// The fewest runs that are worth a thread, and how many are worked on at a time.
const SHARE: usize = 256;
const PIECE: usize = 512;
/// How many levels lie between saved ones. Running again costs more in more than two dimensions.
const SAVE_EVERY: u64 = 64;
const SAVE_EVERY_IN_SPACE: u64 = 8;
/// A step holds about so many times its level: the level, and the next in overlapping pieces.
const LEVELS_AT_ONCE: usize = 6;

/// The memory for a box of so many forests, whose side is so long.
pub fn bytes(forests: f64, side: f64) -> f64 {
    forests / side * size_of::<Run>() as f64 / SAVE_EVERY as f64
}

#[derive(Clone, Copy, Default)]
struct Run {
    start: u64,
    end: u64,
}

/// What came of making every move from some runs.
#[derive(Default)]
struct Step {
    next: Vec<Run>,
    stable: Vec<Run>,
    moves: u64,
}

impl Step {
    /// Adds the step from later runs. The two overlap only near where they meet.
    fn followed_by(mut self, later: Self) -> Self {
        let first = later.next.first().map_or(u64::MAX, |run| run.start);
        let tail = self.next.split_off(self.next.partition_point(|run| run.end < first));
        unite(&tail, &later.next, &mut self.next);
        self.stable.extend(later.stable);
        Self { moves: self.moves + later.moves, ..self }
    }
}

/// Room to work in. Where levels are thin, asking for it would take longer than the work.
#[derive(Default)]
struct Scratch {
    numbers: Vec<i32>,
    moved: Vec<Run>,
    united: Vec<Run>,
}

/// Gives nothing if the search outgrows the frame.
pub fn search(search: &Search, frame: &Frame, goal: Option<&Goal>) -> Result<Option<Findings>> {
    let mover = Mover::new(search.puzzle, frame);
    let save_every = if frame.axes.len() <= 2 { SAVE_EVERY } else { SAVE_EVERY_IN_SPACE };
    let (limit, deepest) = (search.settings.memory_limit() as usize, frame.deepest());
    let mut watch = goal.map(|goal| goal.watch(&frame.axes[0]));
    let (mut findings, mut end) = (Findings::default(), None);
    let (mut saved, mut saved_bytes) = (Vec::new(), 0);
    let mut runs = vec![Run { start: frame.origin(), end: frame.origin() + 1 }];
    search.settings.progress.start(None);
    for level in 0.. {
        let forests = runs.iter().map(|run| run.end - run.start).sum();
        findings.totals.forests += forests;
        search.settings.progress.advance(forests)?;
        if level % save_every == 0 {
            saved_bytes += size_of_val(runs.as_slice()) + 2 * size_of::<Vec<Run>>();
            saved.push(runs.clone());
        }
        if let Some(watch) = &mut watch {
            for run in &runs {
                watch.push((run.end - run.start) as usize, |s| frame.count(level, run.start, s));
            }
            if let Some(forest) = watch.finish()? {
                end = key_of(frame, level, &runs, &forest).map(|key| (level, key));
                findings.end = Some(forest);
                break;
            }
        }
        if level >= deepest {
            return Ok(None);
        }
        if saved_bytes + LEVELS_AT_ONCE * size_of_val(runs.as_slice()) > limit {
            findings.cut_short(search.out_of_memory(Part::Search));
            return Ok(Some(findings));
        }
        let step = mover.step(level, &runs);
        // Each forest but the start has a move into it, so the moves are the first to overflow.
        let Some(moves) = findings.totals.moves.checked_add(step.moves).filter(|&n| n < u64::MAX)
        else {
            findings.cut_short(Incomplete::MoveLimit { limit: u64::MAX - 1 });
            return Ok(Some(findings));
        };
        findings.totals.moves = moves;
        for key in step.stable.iter().filter(|_| goal.is_none()).flat_map(|run| run.start..run.end)
        {
            if findings.reach(frame.forest(level, key), level) {
                end = Some((level, key));
            }
        }
        runs = step.next;
        if runs.is_empty() {
            break;
        }
    }
    if let Some((level, key)) = end {
        let way = mover.way_back(level, key, saved, save_every);
        findings.trace(way, saved_bytes as u64, limit as u64);
    }
    Ok(Some(findings))
}

fn key_of(frame: &Frame, level: u64, runs: &[Run], forest: &Forest) -> Option<u64> {
    let moving = frame.axes[0].iter().position(|&step| step != 0);
    let along = |key, s: usize| (forest[s] as i64 - frame.count(level, key, s)) / frame.axes[0][s];
    let candidate = |run: &Run| {
        let key =
            run.start.wrapping_add_signed(moving.map_or(0, |species| along(run.start, species)));
        ((run.start..run.end).contains(&key) && frame.forest(level, key) == *forest).then_some(key)
    };
    runs.iter().find_map(candidate)
}

struct Mover<'a> {
    puzzle: &'a Puzzle,
    frame: &'a Frame,
    /// Each species and count that some rule takes, once.
    needs: Vec<(usize, u64)>,
    /// For each rule, its needs and what it adds to a key.
    rules: Vec<(Vec<usize>, u64)>,
    /// One for each thread.
    scratch: Vec<Mutex<Scratch>>,
}

impl<'a> Mover<'a> {
    fn new(puzzle: &'a Puzzle, frame: &'a Frame) -> Self {
        let needs = puzzle.rules().iter().flat_map(|rule| rule.takes()).copied();
        let needs = needs.sorted_unstable().dedup().collect_vec();
        let rules = puzzle.rules().iter().zip(&frame.moves).map(|(rule, coordinates)| {
            let own = rule.takes().iter().map(|need| needs.partition_point(|other| other < need));
            (own.collect(), frame.pack(coordinates.iter().copied()))
        });
        let scratch = (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
        Self { puzzle, frame, rules: rules.collect(), needs, scratch }
    }

    fn step(&self, level: u64, runs: &[Run]) -> Step {
        // In more than two dimensions neighbouring pieces overlap widely, and are joined in a tree.
        let is_flat = self.frame.axes.len() <= 2;
        let step = |share: &[Run]| {
            let own =
                &self.scratch[rayon::current_thread_index().unwrap_or(0) % self.scratch.len()];
            let scratch = &mut *own.lock().unwrap_or_else(PoisonError::into_inner);
            let step =
                |runs| dispatch!(Vectors::widest(), _simd => self.step_piece(level, runs, scratch));
            let pieces = share.chunks(if is_flat { PIECE } else { 4 * PIECE });
            pieces.map(step).reduce(Step::followed_by).unwrap_or_default()
        };
        if runs.len() <= SHARE {
            return step(runs);
        }
        let share = runs.len().div_ceil(rayon::current_num_threads()).max(SHARE);
        let shares = runs.par_chunks(if is_flat { share } else { share.min(4 * PIECE) });
        shares.map(step).reduce_with(Step::followed_by).unwrap_or_default()
    }

    #[inline(always)]
    fn step_piece(&self, level: u64, runs: &[Run], scratch: &mut Scratch) -> Step {
        let (size, Scratch { numbers, moved, united }) = (runs.len(), scratch);
        numbers.resize((5 + self.needs.len() + self.frame.axes.len()) * size, 0);
        moved.resize(size, Run::default());
        let mut rest = numbers.as_mut_slice();
        let mut columns = |count: usize| rest.split_off_mut(..count * size).unwrap_or_default();
        let (lens, from, to, bounds) =
            (columns(1), columns(1), columns(1), columns(self.needs.len()));
        // Moves cover a run's first `covered_to` forests, and those from `covered_from` on.
        let (covered_to, covered_from) = (columns(1), columns(1));
        for (run, len, head, tail) in izip!(runs, &mut *lens, &mut *covered_to, &mut *covered_from)
        {
            *len = (run.end - run.start) as i32;
            (*head, *tail) = (0, *len);
        }
        self.find_bounds(level, runs, rest, bounds);
        let (lens, bounds) = (&*lens, &*bounds);
        let mut step = Step { next: Vec::with_capacity(2 * size + 8), ..Step::default() };
        for (needs, shift) in &self.rules {
            self.clip(needs, bounds, 0..size, lens, from, to);
            for (&from, &to, &len, head, tail) in
                izip!(&*from, &*to, lens, &mut *covered_to, &mut *covered_from)
            {
                step.moves += u64::from((to.max(from) - from).cast_unsigned());
                *head = if from <= *head { to.max(*head) } else { *head };
                *tail = if to == len { from.min(*tail) } else { *tail };
            }
            let mut kept = 0;
            for (run, &from, &to) in izip!(runs, &*from, &*to) {
                let first = run.start.wrapping_add(*shift);
                moved[kept] = Run {
                    start: first.wrapping_add(from as u64),
                    end: first.wrapping_add(to as u64),
                };
                kept += usize::from(from < to);
            }
            united.clear();
            unite(&step.next, &moved[..kept], united);
            std::mem::swap(&mut step.next, united);
        }
        for at in (0..size).filter(|&at| covered_to[at] < covered_from[at]) {
            let covers = self.rules.iter().map(|(needs, _)| {
                let (mut from, mut to) = ([0], [0]);
                self.clip(needs, bounds, at..at + 1, lens, &mut from, &mut to);
                from[0] as usize..to[0].max(0) as usize
            });
            gaps(0..lens[at] as usize, &covers.collect_vec(), |gap| {
                let first = runs[at].start;
                step.stable
                    .push(Run { start: first + gap.start as u64, end: first + gap.end as u64 });
            });
        }
        step
    }

    /// For each need and run: where in the run the need starts to be met, if its species rises
    /// along runs, and else where it stops being met.
    #[inline(always)]
    fn find_bounds(&self, level: u64, runs: &[Run], coordinates: &mut [i32], bounds: &mut [i32]) {
        let (frame, size) = (self.frame, runs.len());
        for (axis, column) in coordinates.chunks_mut(size).enumerate() {
            for (coordinate, run) in column.iter_mut().zip(runs) {
                *coordinate = frame.coordinate(run.start, axis) as i32;
            }
        }
        for (&(species, count), spare) in self.needs.iter().zip(bounds.chunks_mut(size)) {
            // Parts of the sum may wrap, but the whole is a count less the need, which fits.
            spare.fill((frame.base(level, species) - count.min(MAX_POPULATION + 1) as i64) as i32);
            for (axis, column) in frame.axes.iter().zip(coordinates.chunks(size)) {
                for (spare, coordinate) in spare.iter_mut().zip(column) {
                    *spare = spare.wrapping_add(coordinate.wrapping_mul(axis[species] as i32));
                }
            }
            let slope = frame.axes[0][species];
            if slope.abs() > 1 {
                let by = Divisor::<i32>::new(slope.unsigned_abs());
                spare.iter_mut().for_each(|spare| *spare = spare.divide(by));
            }
            match slope.signum() {
                1 => spare.iter_mut().for_each(|spare| *spare = -*spare),
                -1 => spare.iter_mut().for_each(|spare| *spare += 1),
                _ => spare
                    .iter_mut()
                    .for_each(|spare| *spare = if *spare < 0 { 0 } else { i32::MAX }),
            }
        }
    }

    /// The stretch of each of some runs where all of a rule's needs are met.
    #[inline(always)]
    fn clip(
        &self,
        needs: &[usize],
        bounds: &[i32],
        runs: Range<usize>,
        lens: &[i32],
        from: &mut [i32],
        to: &mut [i32],
    ) {
        from.fill(0);
        to.copy_from_slice(&lens[runs.clone()]);
        for &need in needs {
            let bounds = &bounds[need * lens.len()..][runs.clone()];
            if self.frame.axes[0][self.needs[need].0] > 0 {
                from.iter_mut().zip(bounds).for_each(|(from, &bound)| *from = bound.max(*from));
            } else {
                to.iter_mut().zip(bounds).for_each(|(to, &bound)| *to = bound.min(*to));
            }
        }
    }

    /// The rules on a way to `key`, from last to first.
    fn way_back(
        &self,
        mut level: u64,
        mut key: u64,
        mut saved: Vec<Vec<Run>>,
        save_every: u64,
    ) -> impl Iterator<Item = usize> {
        let (mut levels, mut last): (Vec<Vec<Run>>, _) = (Vec::new(), 0);
        let mut forest = self.frame.forest(level, key);
        std::iter::from_fn(move || {
            let before = level.checked_sub(1)?;
            if levels.is_empty() {
                saved.truncate((before / save_every) as usize + 1);
                levels = self.run_again(saved.pop()?, before - before % save_every..level, key);
            }
            let runs = levels.pop()?;
            let leads_here = |&rule: &usize| {
                let from = key.wrapping_sub(self.rules[rule].1);
                let run = runs.get(runs.partition_point(|run| run.end <= from));
                let is_given = |&(species, count): &(usize, u64)| forest[species] >= count;
                run.is_some_and(|run| run.start <= from)
                    && self.puzzle.rules()[rule].gives().iter().all(is_given)
            };
            // Staying with one rule makes for long runs of moves.
            last = [last].into_iter().chain(0..self.rules.len()).find(leads_here)?;
            (level, key) = (before, key.wrapping_sub(self.rules[last].1));
            self.puzzle.rules()[last].repeat(&mut forest, -1);
            Some(last)
        })
    }

    /// The runs of `levels`, from those of the first, that may lead to `key` at the level after.
    fn run_again(&self, mut runs: Vec<Run>, levels: Range<u64>, key: u64) -> Vec<Vec<Run>> {
        let frame = self.frame;
        let span = |axis: usize| frame.moves.iter().map(|each| each[axis]).minmax().into_option();
        let spans =
            (1..frame.axes.len()).filter_map(|axis| Some((axis, span(axis)?))).collect_vec();
        let each_level = levels.clone().map(|level| {
            let left = (levels.end - level) as i64;
            runs.retain(|run| {
                spans.iter().all(|&(axis, (least, most))| {
                    let distance = frame.coordinate(key, axis) - frame.coordinate(run.start, axis);
                    (least * left..=most * left).contains(&distance)
                })
            });
            let next = self.step(level, &runs).next;
            std::mem::replace(&mut runs, next)
        });
        each_level.collect()
    }
}

/// Appends the union of two sorted lists to `out`, joining runs that touch.
fn unite(mut a: &[Run], mut b: &[Run], out: &mut Vec<Run>) {
    out.reserve(a.len() + b.len());
    while let (Some(first), Some(second)) = (a.first(), b.first()) {
        let mut run = if first.start <= second.start { *first } else { *second };
        loop {
            if let Some((next, rest)) = a.split_first().filter(|(next, _)| next.start <= run.end) {
                (run.end, a) = (run.end.max(next.end), rest);
            } else if let Some((next, rest)) =
                b.split_first().filter(|(next, _)| next.start <= run.end)
            {
                (run.end, b) = (run.end.max(next.end), rest);
            } else {
                break;
            }
        }
        out.push(run);
    }
    out.extend_from_slice(a);
    out.extend_from_slice(b);
}
