//! One step of the BFS by runs: every move from a level at once.
//!
//! A rule applies on one stretch of a run, found with vector arithmetic, and adds a constant to
//! its keys. The next level is the union of those lists.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::basis::{Basis, MAX_POPULATION};
use super::run::{Run, unite};
use crate::explore::plan::search::RunsPlan;
use crate::lanes::{Divisor, Lane, dispatch};
use crate::puzzle::Puzzle;
use crate::space::gaps;

/// What came of making every move from some runs.
#[derive(Default)]
pub struct Step {
    pub next: Vec<Run>,
    pub stable: Vec<Run>,
    pub moves: u64,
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

/// Makes the moves from levels of runs.
pub struct Stepper<'a> {
    plan: &'a RunsPlan,
    basis: &'a Basis,
    /// Each species and count that some rule takes, once.
    needs: Vec<(usize, u64)>,
    /// For each rule, its needs and what it adds to a key.
    rules: Vec<(Vec<usize>, u64)>,
    /// One for each thread.
    scratch: Vec<Mutex<Scratch>>,
}

impl<'a> Stepper<'a> {
    pub fn new(puzzle: &Puzzle, plan: &'a RunsPlan) -> Self {
        let basis = &plan.basis;
        let needs = puzzle.rules().iter().flat_map(|rule| rule.takes()).copied();
        let needs = needs.sorted_unstable().dedup().collect_vec();
        let rules = puzzle.rules().iter().zip(&basis.moves).map(|(rule, coordinates)| {
            let own = rule.takes().iter().map(|need| needs.partition_point(|other| other < need));
            (own.collect(), basis.pack(coordinates.iter().copied()))
        });
        let scratch = (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
        Self { plan, basis, rules: rules.collect(), needs, scratch }
    }

    /// What a rule adds to a key.
    pub fn shift(&self, rule: usize) -> u64 {
        self.rules[rule].1
    }

    /// Makes every move from the runs of a level.
    pub fn step(&self, level: u64, runs: &[Run]) -> Step {
        let RunsPlan { vectors, piece, ref share, .. } = *self.plan;
        let step = |share: &[Run]| {
            let own =
                &self.scratch[rayon::current_thread_index().unwrap_or(0) % self.scratch.len()];
            let scratch = &mut *own.lock().unwrap_or_else(PoisonError::into_inner);
            let step = |runs| dispatch!(vectors, _simd => self.step_piece(level, runs, scratch));
            let pieces = share.chunks(piece);
            pieces.map(step).reduce(Step::followed_by).unwrap_or_default()
        };
        if runs.len() <= *share.start() {
            return step(runs);
        }
        let even_share = runs.len().div_ceil(rayon::current_num_threads());
        let shares = runs.par_chunks(even_share.clamp(*share.start(), *share.end()));
        shares.map(step).reduce_with(Step::followed_by).unwrap_or_default()
    }

    #[inline(always)]
    fn step_piece(&self, level: u64, runs: &[Run], scratch: &mut Scratch) -> Step {
        let size = runs.len();
        let Scratch { numbers, moved, united } = scratch;
        // Each column has a number for each run. What is left holds their coordinates.
        numbers.resize((5 + self.needs.len() + self.basis.axes.len()) * size, 0);
        moved.resize(size, Run::default());
        let mut rest = numbers.as_mut_slice();
        let mut columns = |count: usize| rest.split_off_mut(..count * size).unwrap_or_default();
        let lens = columns(1);
        let from = columns(1);
        let to = columns(1);
        let bounds = columns(self.needs.len());
        // Moves cover a run's first `covered_to` forests, and those from `covered_from` on.
        let covered_to = columns(1);
        let covered_from = columns(1);
        for (run, len, head, tail) in izip!(runs, &mut *lens, &mut *covered_to, &mut *covered_from)
        {
            *len = (run.end - run.start) as i32;
            *head = 0;
            *tail = *len;
        }
        self.find_bounds(level, runs, rest, bounds);
        let lens = &*lens;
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
            // An empty stretch is written too, and then written over, which saves a branch.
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
        // Only a run whose two covered ends do not meet can have stable forests.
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
        let basis = self.basis;
        let size = runs.len();
        for (axis, column) in coordinates.chunks_mut(size).enumerate() {
            for (coordinate, run) in column.iter_mut().zip(runs) {
                *coordinate = basis.coordinate(run.start, axis) as i32;
            }
        }
        for (&(species, count), spare) in self.needs.iter().zip(bounds.chunks_mut(size)) {
            // Parts of the sum may wrap, but the whole is a count less the need, which fits.
            spare.fill((basis.base(level, species) - count.min(MAX_POPULATION + 1) as i64) as i32);
            for (axis, column) in basis.axes.iter().zip(coordinates.chunks(size)) {
                for (spare, coordinate) in spare.iter_mut().zip(column) {
                    *spare = spare.wrapping_add(coordinate.wrapping_mul(axis[species] as i32));
                }
            }
            let slope = basis.axes[0][species];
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
            if self.basis.axes[0][self.needs[need].0] > 0 {
                from.iter_mut().zip(bounds).for_each(|(from, &bound)| *from = bound.max(*from));
            } else {
                to.iter_mut().zip(bounds).for_each(|(to, &bound)| *to = bound.min(*to));
            }
        }
    }

    /// The runs of `levels`, from those of the first, that may lead to `key` at the level after.
    pub fn run_again(&self, mut runs: Vec<Run>, levels: Range<u64>, key: u64) -> Vec<Vec<Run>> {
        let basis = self.basis;
        let span = |axis: usize| basis.moves.iter().map(|each| each[axis]).minmax().into_option();
        let spans =
            (1..basis.axes.len()).filter_map(|axis| Some((axis, span(axis)?))).collect_vec();
        let each_level = levels.clone().map(|level| {
            let left = (levels.end - level) as i64;
            runs.retain(|run| {
                spans.iter().all(|&(axis, (least, most))| {
                    let distance = basis.coordinate(key, axis) - basis.coordinate(run.start, axis);
                    (least * left..=most * left).contains(&distance)
                })
            });
            let next = self.step(level, &runs).next;
            std::mem::replace(&mut runs, next)
        });
        each_level.collect()
    }
}
