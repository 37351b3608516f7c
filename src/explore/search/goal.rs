//! The condition that a search is to stop at, tried on blocks of forests.

use itertools::Itertools;

use super::job::Job;
use super::reduction::Reduction;
use crate::error::Result;
use crate::explore::incomplete::MAX_COUNT;
use crate::expr::{
    BLOCK, Bounds, Circuit, Draft, Expression, Input, Inputs, Machine, Program, Wire,
};
use crate::forest::Forest;
use crate::measures::Fate;
use crate::space::Segments;

/// A condition on the forests of the whole puzzle.
pub struct Goal<'a> {
    /// How the forests that are searched differ from those, if they do.
    reduction: Option<&'a Reduction>,
    condition: &'a Expression,
    /// True where the condition holds, or has a fault.
    draft: Draft,
    program: Program,
}

impl<'a> Goal<'a> {
    /// `condition` mentions no measure.
    pub fn new(job: Job, reduction: Option<&'a Reduction>, condition: &'a Expression) -> Self {
        let most =
            job.puzzle.population_bound(job.start).map_or(MAX_COUNT, |most| most.min(MAX_COUNT));
        let bounds = Some(Bounds::new(0, most as i64));
        let mut draft = Draft::default();
        let term = condition.build(&mut draft.circuit, |circuit, input| {
            if input != Input::Population {
                return circuit.input(input, bounds);
            }
            let counts = (0..job.start.len()).map(|s| circuit.input(Input::Count(s), bounds));
            let counts = counts.collect_vec();
            circuit.sum(counts)
        });
        let stops = draft.circuit.any(term.faults.into_iter().chain([term.value]));
        draft.output(stops);
        Self { reduction, condition, program: draft.compile(job.settings.paths.vectors()), draft }
    }

    /// Where the search is to stop, in gates over the counts of the forests that are searched.
    pub fn circuit(&self) -> (Circuit, Wire) {
        let mut circuit = Circuit::default();
        let bind = |circuit: &mut Circuit, input| match self.reduction {
            Some(reduction) => reduction.whole_input(circuit, input),
            None => circuit.unbounded(input),
        };
        let stops = circuit.import(&self.draft.circuit, &self.draft.outputs, bind)[0];
        (circuit, stops)
    }

    /// Fails if the search stopped at a forest for a fault, which the plain evaluator puts into words.
    pub fn confirm(&self, end: &Forest) -> Result<()> {
        let whole = self.reduction.map(|reduction| reduction.whole_forest(end));
        let holds = self.condition.holds(whole.as_ref().unwrap_or(end), &Fate::Unknown)?;
        assert!(holds, "a bug: the search stopped at a forest that is no goal");
        Ok(())
    }

    /// A watch over forests that come in segments along `direction`.
    pub fn watch(&self, direction: &[i64]) -> Watch<'_> {
        let direction = match self.reduction {
            Some(reduction) => reduction.whole_change(direction),
            None => direction.to_vec(),
        };
        let machine = Machine::new(&self.program);
        let block = Segments::new(direction.clone());
        Watch { goal: self, machine, direction, block, depths: Vec::new(), nearest: None }
    }
}

/// Gathers forests into blocks, and keeps the smallest of the nearest that meet the goal.
pub struct Watch<'g> {
    goal: &'g Goal<'g>,
    machine: Machine<'g>,
    direction: Vec<i64>,
    block: Segments,
    /// The depth of each forest of the block. It is empty where forests come a level at a time.
    depths: Vec<i16>,
    nearest: Option<(i16, Forest)>,
}

impl Watch<'_> {
    /// The depth of a forest that has not been reached.
    pub const FAR: i16 = i16::MAX;

    /// Adds `len` forests of one level, of which the first has the count `first(s)` of the species `s`.
    pub fn push(&mut self, len: usize, first: impl Fn(usize) -> i64) {
        self.push_segment(len, &[], first);
    }

    /// As [`Self::push`], for forests that lie at these depths.
    pub fn push_at_depths(&mut self, depths: &[i16], first: impl Fn(usize) -> i64) {
        self.push_segment(depths.len(), depths, first);
    }

    fn push_segment(&mut self, len: usize, depths: &[i16], first: impl Fn(usize) -> i64) {
        let reduction = self.goal.reduction;
        let first = |species| match reduction {
            Some(reduction) => reduction.whole_count(species, &first),
            None => first(species),
        };
        let mut done = 0;
        while done < len {
            let part = (len - done).min(BLOCK - self.block.len());
            self.block.push(part, |species| first(species) + done as i64 * self.direction[species]);
            self.depths.extend_from_slice(depths.get(done..done + part).unwrap_or_default());
            done += part;
            if self.block.len() == BLOCK {
                self.look();
            }
        }
    }

    fn look(&mut self) {
        let depth = |place: usize| self.depths.get(place).copied().unwrap_or(0);
        let most = self.nearest.as_ref().map_or(Self::FAR - 1, |&(depth, _)| depth);
        let is_near = |&place: &usize| depth(place) <= most;
        let stops = |&place: &usize| {
            self.goal.condition.holds(&self.block.forest(place), &Fate::Unknown).unwrap_or(true)
        };
        let places = match self.machine.run(&self.block) {
            None => self.machine.matches(0).filter(is_near).collect_vec(),
            Some(_) => (0..self.block.len()).filter(is_near).filter(stops).collect_vec(),
        };
        let places = places.into_iter().min_set_by_key(|&place| depth(place));
        let found = places.into_iter().map(|place| (depth(place), self.block.forest(place)));
        self.nearest = self.nearest.take().into_iter().chain(found).min();
        self.block.clear();
        self.depths.clear();
    }

    /// The smallest forest since the last call that meets the goal.
    pub fn finish(&mut self) -> Result<Option<Forest>> {
        Ok(self.finish_with_depth()?.map(|(_, forest)| forest))
    }

    /// The smallest of the nearest forests since the last call that meet the goal, and its depth.
    pub fn finish_with_depth(&mut self) -> Result<Option<(u64, Forest)>> {
        self.look();
        let Some((depth, forest)) = self.nearest.take() else { return Ok(None) };
        let forest = match self.goal.reduction {
            Some(reduction) => reduction.reduced_forest(&forest),
            None => forest,
        };
        self.goal.confirm(&forest)?;
        Ok(Some((depth as u64, forest)))
    }
}
