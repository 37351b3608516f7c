//! The depths of one layer, by Bellman and Ford's method on a whole line at a time.
//!
//! A line whose depths have fallen offers them, plus one, along every rule that keeps the
//! population. Lines are taken forwards and backwards in turn (Yen, 1970) until nothing falls.
//! The layer is then final, and makes its offers once along the rules that lower the population.

use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

use fearless_simd::Simd;
use itertools::Itertools;

use super::axis::{Axis, Point, point};
use super::layer::{FAR, Layer, Line};
use crate::explore::plan::search::{LinesPlan, LinesWork};
use crate::explore::search::job::Job;
use crate::forest::Forest;
use crate::lanes::{MAX_LANES, dispatch};
use crate::puzzle::Rule;

/// Layers by their populations.
pub type Layers = BTreeMap<u64, Layer>;

/// Is asked after each line whether the work may go on.
type Supervisor<'a> = dyn FnMut(&LinesWork) -> bool + 'a;

/// A rule, with what it adds to the counts and to a line's key.
struct Shift<'a> {
    rule: &'a Rule,
    change: Point,
    key: i128,
}

/// Finds depths, a layer at a time.
pub struct ShortestPaths<'a> {
    plan: &'a LinesPlan,
    keeping: Vec<Shift<'a>>,
    lowering: Vec<Shift<'a>>,
}

/// What the lines that one line's moves lead to are offered.
#[derive(Default)]
struct Offers {
    /// The positions in that one line.
    positions: Range<usize>,
    /// One more than the depth at each, and then a vector of slack.
    depths: Vec<i16>,
}

pub fn point_of(forest: &Forest) -> Point {
    point(|species| forest.get(species).map_or(0, |&count| count as i64))
}

impl<'a> ShortestPaths<'a> {
    pub fn new(job: Job<'a>, plan: &'a LinesPlan) -> Self {
        // A rule that takes more than the population never applies, and its change may not fit a key.
        let can_act = |rule: &&Rule| {
            !rule.changes().is_empty() && rule.animals_taken() <= job.start.population()
        };
        let shifts = job.puzzle.rules().iter().filter(can_act).map(|rule| {
            let change = point(|species| rule.change(species));
            Shift { rule, change, key: plan.axis.key(&change) }
        });
        let (keeping, lowering) = shifts.partition(|shift| shift.rule.growth() == 0);
        Self { plan, keeping, lowering }
    }

    /// The layers before any move: just the start, at depth 0.
    pub fn begin(&self, start: &Forest) -> Layers {
        let counts = point_of(start);
        let mut layer = Layer::default();
        let (line, at) = layer.find(&self.plan.axis, &counts, self.plan.axis.key(&counts));
        dispatch!(self.plan.vectors, simd => layer.lower(simd, line, at..at + 1, &[0; MAX_LANES]));
        Layers::from([(start.population(), layer)])
    }

    /// The most that one move lowers the population.
    pub fn largest_drop(&self) -> u64 {
        self.lowering.iter().map(|shift| shift.rule.growth().unsigned_abs()).max().unwrap_or(0)
    }

    /// Takes the top layer out of `pending`, finishes it, and passes it on to the others.
    /// Gives nothing if there is no layer, or if `supervisor` stops the work.
    pub fn finish_top(
        &self,
        pending: &mut Layers,
        work: &mut LinesWork,
        supervisor: &mut Supervisor,
    ) -> Option<(u64, Layer)> {
        let (population, mut layer) = pending.pop_last()?;
        dispatch!(self.plan.vectors, simd => {
            self.fixpoint(simd, &mut layer, work, supervisor)?;
            self.pass_down(simd, &layer, population, pending, work, supervisor)
        })?;
        Some((population, layer))
    }

    #[inline(always)]
    fn fixpoint(
        &self,
        simd: impl Simd,
        layer: &mut Layer,
        work: &mut LinesWork,
        supervisor: &mut Supervisor,
    ) -> Option<()> {
        let axis = &self.plan.axis;
        let mut offers = Offers::default();
        let mut waiting = layer.lines.iter().positions(|line| !line.stale.is_empty()).collect_vec();
        let mut direction = 1;
        while !waiting.is_empty() && !self.keeping.is_empty() {
            let turns = waiting.drain(..).map(|at| (direction * layer.lines[at].key, at));
            let mut this_pass: BinaryHeap<_> = turns.collect();
            while let Some((turn, at)) = this_pass.pop() {
                let stale = std::mem::take(&mut layer.lines[at].stale);
                let line = layer.lines[at].clone();
                offers.fill(layer, &line, stale);
                for shift in &self.keeping {
                    let from = line.applies(axis, shift.rule, &offers.positions);
                    let Some(woken) = offers.make(simd, axis, &line, from, shift, layer, work)
                    else {
                        continue;
                    };
                    let its_turn = direction * layer.lines[woken].key;
                    if its_turn < turn {
                        this_pass.push((its_turn, woken));
                    } else {
                        waiting.push(woken);
                    }
                }
                supervisor(work).then_some(())?;
            }
            direction = -direction;
        }
        Some(())
    }

    #[inline(always)]
    fn pass_down(
        &self,
        simd: impl Simd,
        layer: &Layer,
        population: u64,
        pending: &mut Layers,
        work: &mut LinesWork,
        supervisor: &mut Supervisor,
    ) -> Option<()> {
        let axis = &self.plan.axis;
        let mut offers = Offers::default();
        for line in layer.lines.iter().filter(|_| !self.lowering.is_empty()) {
            offers.fill(layer, line, line.reached.clone());
            for shift in &self.lowering {
                let from = line.applies(axis, shift.rule, &offers.positions);
                if !from.is_empty() {
                    let below = population - shift.rule.growth().unsigned_abs();
                    offers.make(
                        simd,
                        axis,
                        line,
                        from,
                        shift,
                        pending.entry(below).or_default(),
                        work,
                    );
                }
            }
            supervisor(work).then_some(())?;
        }
        Some(())
    }
}

impl Offers {
    #[inline(always)]
    fn fill(&mut self, layer: &Layer, line: &Line, positions: Range<usize>) {
        let depths = layer.depths(line, positions.clone());
        self.depths.clear();
        self.depths.extend(depths.iter().map(|depth| depth.saturating_add(1)));
        self.depths.extend([FAR; MAX_LANES]);
        self.positions = positions;
    }

    /// Makes the offers of the positions `from` of `line` along one rule, to a line of `target`.
    /// Gives the number of that line, if it has just become stale.
    #[inline(always)]
    #[expect(clippy::too_many_arguments)]
    fn make(
        &self,
        simd: impl Simd,
        axis: &Axis,
        line: &Line,
        from: Range<usize>,
        shift: &Shift,
        target: &mut Layer,
        work: &mut LinesWork,
    ) -> Option<usize> {
        if from.is_empty() {
            return None;
        }
        let before = axis.along(&line.first, from.start as i64);
        let after = point(|species| before[species] + shift.change[species]);
        let held = target.bytes();
        let (to, position) = target.find(axis, &after, line.key + shift.key);
        let was_stale = !target.lines[to].stale.is_empty();
        let offers = &self.depths[from.start - self.positions.start..];
        work.reached += target.lower(simd, to, position..position + from.len(), offers);
        work.bytes_made += target.bytes() - held;
        work.links += 1;
        work.offers += from.len();
        (!was_stale && !target.lines[to].stale.is_empty()).then_some(to)
    }
}
