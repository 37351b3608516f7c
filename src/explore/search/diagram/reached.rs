//! All that a start reaches as one diagram, and the questions that a search asks of it.

use itertools::Itertools;
use num_traits::ToPrimitive;

use super::edge::{Edge, Plain, Valued};
use super::meter::{Halt, Meter, Metered};
use super::nodes::{Level, compact};
use super::order::Order;
use super::saturation::{LevelRules, relation};
use super::select;
use super::totals::{Size, size};
use super::trail::Trail;
use super::tuning::Reach;
use crate::explore::plan::diagram::{DiagramPlan, cost};
use crate::explore::plan::search::finiteness_memory;
use crate::explore::search::job::Job;
use crate::explore::search::strategy::Strategy;
use crate::explore::search::way_back::way_back;
use crate::expr::{Circuit, Wire};
use crate::forest::Forest;
use crate::paths::FastPath;
use crate::puzzle::Rule;

/// The forests that a start reaches. Its levels hold nothing else.
pub struct Reached<E> {
    pub order: Order,
    pub levels: Vec<Level<E>>,
    pub set: E,
}

impl Reached<Plain> {
    pub fn without_depths(job: Job, meter: &mut Meter) -> Metered<Self> {
        Self::new(job, meter, None, false)
    }
}

impl Reached<Valued> {
    /// `order` is the one that served for the plain set.
    pub fn with_depths(job: Job, meter: &mut Meter, order: Order) -> Metered<Self> {
        Self::new(job, meter, Some(order), true)
    }
}

impl<E: Edge> Reached<E> {
    fn new(job: Job, meter: &mut Meter, first: Option<Order>, has_depths: bool) -> Metered<Self> {
        let Job { puzzle, start, settings, .. } = job;
        let held = meter.bytes();
        let mut is_finite = has_depths;
        let on_pause = |meter: &mut Meter, levels: &[Level<E>], rules: &[LevelRules<E>], set| {
            if !is_finite && meter.work() > DiagramPlan::work_if_endless(meter.limit()) {
                is_finite = puzzle.has_bounding_weights(start, finiteness_memory(meter.limit()));
                is_finite.then_some(()).ok_or(Halt::TooLarge)?;
            }
            if meter.work() > DiagramPlan::WORK_BEFORE_PROGRESS {
                let held = meter.bytes();
                let (levels, set) = compact(levels, meter, set, held)?;
                show_progress(job, &size(&levels, rules, meter, set)?);
                meter.release_to(held);
            }
            Ok(())
        };
        let reach = Reach { rules: puzzle.rules(), start, has_depths };
        let (diagrams, set) = reach.run(meter, first, on_pause)?;
        let (levels, set) = compact(&diagrams.levels, meter, set, held)?;
        settings.paths.note_taken(FastPath::Diagram);
        Ok(Self { order: diagrams.order, levels, set })
    }

    /// The size of all of it, or of a part that is alone in its levels.
    pub fn size_of(
        &self,
        job: Job,
        meter: &mut Meter,
        levels: &[Level<E>],
        set: E,
    ) -> Metered<Size> {
        let rules = relation(meter, job.puzzle.rules(), &self.order, false)?;
        size(levels, &rules, meter, set)
    }

    /// The forests where a wire is true or overflows, in levels of their own.
    pub fn select(
        &self,
        meter: &mut Meter,
        (circuit, wire): &(Circuit, Wire),
    ) -> Metered<(Vec<Level<E>>, E)> {
        select::by_condition(&self.levels, meter, self.set, &self.order, (circuit, *wire))
    }

    fn trail(&self, forest: &Forest) -> Trail<'_, E> {
        Trail::new(&self.levels, &self.order, self.set, forest)
    }

    /// The depth of a forest that is reached. If all moves `drop` the population alike, none is kept.
    pub fn depth(&self, job: Job, drop: Option<u64>, forest: &Forest) -> u64 {
        match drop {
            Some(drop) => (job.start.population() - forest.population()) / drop,
            None => self.trail(forest).depth(),
        }
    }

    /// A shortest way to a forest that is reached, unless that does not fit in memory.
    pub fn way_to(
        &self,
        job: Job,
        meter: &mut Meter,
        drop: Option<u64>,
        end: &Forest,
    ) -> Metered<Option<Strategy>> {
        let steps = self.depth(job, drop, end);
        let nearer = u64::from(drop.is_none());
        loop {
            let room = meter.room();
            let mut trail = self.trail(end);
            let mut metered = Ok(());
            let way = way_back(job.puzzle, end.clone(), steps, |rule, before, _| {
                let work = cost::NODE + cost::EDGE * trail.walked;
                metered = metered.and_then(|()| meter.spend(work));
                metered.is_ok() && trail.steps_back(&job.puzzle.rules()[rule], before, nearer)
            });
            let way = Strategy::within(room, way);
            metered?;
            if way.is_some() || !meter.is_shared() {
                return Ok(way);
            }
            meter.take_other_half()?;
        }
    }
}

/// The condition that none of some rules applies.
pub fn none_applies<'r>(rules: impl IntoIterator<Item = &'r Rule>) -> (Circuit, Wire) {
    let mut circuit = Circuit::default();
    let guards = rules.into_iter().map(|rule| rule.guard(&mut circuit, Circuit::unbounded));
    let guards = guards.collect_vec();
    let none = !circuit.any(guards);
    (circuit, none)
}

/// Says that at least the forests of some set have been reached.
pub fn show_progress(job: Job, size: &Size) {
    job.settings.progress.raise_to(size.forests.to_u64().unwrap_or(u64::MAX));
}
