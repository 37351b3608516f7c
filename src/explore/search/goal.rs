//! The condition that a search is to stop at, tried on blocks of forests.

use itertools::Itertools;

use super::job::Job;
use super::reduction::Reduction;
use crate::error::Result;
use crate::explore::incomplete::MAX_COUNT;
use crate::expr::{BLOCK, Bounds, Draft, Expression, Input, Inputs, Machine, Program};
use crate::forest::Forest;
use crate::measures::Fate;
use crate::space::Segments;

/// A condition on the forests of the whole puzzle.
pub struct Goal<'a> {
    /// How the forests that are searched differ from those, if they do.
    reduction: Option<&'a Reduction>,
    condition: &'a Expression,
    /// True where the condition holds, or has a fault.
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
        Self { reduction, condition, program: draft.compile(job.settings.paths.vectors()) }
    }

    /// A watch over forests that come in segments along `direction`.
    pub fn watch(&self, direction: &[i64]) -> Watch<'_> {
        let direction = match self.reduction {
            Some(reduction) => reduction.whole_change(direction),
            None => direction.to_vec(),
        };
        let machine = Machine::new(&self.program);
        let block = Segments::new(direction.clone());
        Watch { goal: self, machine, direction, block, smallest: None }
    }
}

/// Gathers forests into blocks, and keeps the smallest that meets the goal.
pub struct Watch<'g> {
    goal: &'g Goal<'g>,
    machine: Machine<'g>,
    direction: Vec<i64>,
    block: Segments,
    smallest: Option<Forest>,
}

impl Watch<'_> {
    /// Adds `len` forests, of which the first has the count `first(s)` of the species `s`.
    pub fn push(&mut self, len: usize, first: impl Fn(usize) -> i64) {
        let reduction = self.goal.reduction;
        let first = |species| match reduction {
            Some(reduction) => reduction.whole_count(species, &first),
            None => first(species),
        };
        let mut done = 0;
        while done < len {
            let part = (len - done).min(BLOCK - self.block.len());
            self.block.push(part, |species| first(species) + done as i64 * self.direction[species]);
            done += part;
            if self.block.len() == BLOCK {
                self.look();
            }
        }
    }

    fn look(&mut self) {
        let stops =
            |forest: &Forest| self.goal.condition.holds(forest, &Fate::Unknown).unwrap_or(true);
        let found = match self.machine.run(&self.block) {
            None => self.machine.matches(0).map(|place| self.block.forest(place)).min(),
            Some(_) => {
                (0..self.block.len()).map(|place| self.block.forest(place)).filter(stops).min()
            }
        };
        self.smallest = self.smallest.take().into_iter().chain(found).min();
        self.block.clear();
    }

    /// The smallest forest since the last call that meets the goal.
    pub fn finish(&mut self) -> Result<Option<Forest>> {
        self.look();
        let Some(forest) = self.smallest.take() else { return Ok(None) };
        // It may have been picked for a fault, which the plain evaluator puts into words.
        self.goal.condition.holds(&forest, &Fate::Unknown)?;
        Ok(Some(match self.goal.reduction {
            Some(reduction) => reduction.reduced_forest(&forest),
            None => forest,
        }))
    }
}
