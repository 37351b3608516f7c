//! Picks forests to fit to from a sweep: some of each layer, or some where a formula is wrong.
//!
//! Of the forests that qualify, those with the smallest hashes are kept. So the sample is even, and
//! does not depend on the threads.

use std::collections::BinaryHeap;
use std::ops::ControlFlow;

use itertools::Itertools;

use super::ranked;
use super::target::{NEVER, Table};
use crate::error::{Error, Fault, Result};
use crate::explore::{
    Block, Comparison, OrbitPlan, OrbitReader, Query, Reader, Representatives, Sweep, oracle,
};
use crate::expr::{self, Expression, Machine, Oracle, Outputs, Value};
use crate::forest::Forest;
use crate::puzzle::Puzzle;
use crate::settings::{self, Settings};
use crate::space;

/// The sweeps for one target.
#[derive(Clone, Copy)]
pub struct Examples<'a> {
    pub puzzle: &'a Puzzle,
    pub settings: &'a Settings,
    pub target: &'a Expression,
    /// Whether a forest may stand for all its renamings.
    pub is_symmetric: bool,
}

#[derive(Default)]
pub struct Picked {
    /// In order of population.
    pub table: Table,
    /// How many forests, or orbits, have a known value.
    pub known: u64,
    /// How many orbits were looked at, if the sweep went by orbits.
    pub orbits: Option<u64>,
}

/// The outputs of the query.
struct Columns {
    target: Outputs,
    qualifies: usize,
}

impl Examples<'_> {
    fn sweep(&self, max: u64) -> Sweep<'_> {
        Sweep::new(self.puzzle, max).with(self.settings)
    }

    fn query(&self, formula: Option<&Expression>) -> (Query, Columns) {
        let mut query = Query::default();
        let target = self.target.add_outputs(&mut query.draft);
        let mut qualifies = !query.draft.outputs[target.unknown];
        if let Some(formula) = formula {
            let circuit = &mut query.draft.circuit;
            let [value, guessed] = [self.target, formula].map(|each| each.copy_into(circuit));
            let agrees = circuit.compare(expr::syntax::Comparison::Equal, value, guessed);
            qualifies = circuit.and(qualifies, !agrees.value);
        }
        let qualifies = query.draft.output(qualifies);
        (query, Columns { target, qualifies })
    }

    fn orbit_plan<'s>(&self, sweep: &'s Sweep, query: &Query) -> Option<OrbitPlan<'s>> {
        let plan = OrbitPlan::new(sweep, &|_, _| self.is_symmetric, |_| Ok((query.clone(), ())));
        plan.ok().map(|(plan, ())| plan)
    }

    /// Whether a sweep up to `max` goes by orbits.
    pub fn has_orbits(&self, max: u64) -> bool {
        self.orbit_plan(&self.sweep(max), &self.query(None).0).is_some()
    }

    fn bytes(&self, sweep: &Sweep, query: &Query) -> f64 {
        self.orbit_plan(sweep, query).map_or_else(|| sweep.bytes(query), |plan| plan.bytes())
    }

    /// Refuses a sweep that does not fit in memory beside `extra(max)` bytes.
    pub fn admit(&self, max: u64, extra: impl Fn(u64) -> f64) -> Result<()> {
        let (query, _) = self.query(None);
        self.sweep(max).admit_memory(|sweep| self.bytes(sweep, &query) + extra(sweep.max))
    }

    /// The largest bound, up to `most`, at which `formula` can be checked in the memory.
    pub fn bound_in_memory(&self, formula: &Expression, most: u64) -> u64 {
        let (query, _) = self.query(Some(formula));
        let limit = self.settings.memory_limit() as f64;
        settings::largest(most, |max| self.bytes(&self.sweep(max), &query) <= limit)
    }

    /// How many forests, or orbits, a sweep up to `max` has.
    pub fn size(&self, max: u64, by_orbits: bool) -> f64 {
        if by_orbits {
            ranked::orbits_up_to(self.puzzle, max)
        } else {
            space::forests_up_to(self.puzzle.species().len(), max)
        }
    }

    /// Takes up to `per_layer` forests of each population: any of known value, or those where
    /// `formula` is wrong. It takes none past the population `last(first)`, where `first` is the
    /// least that has one.
    pub fn pick(
        &self,
        max: u64,
        formula: Option<&Expression>,
        per_layer: usize,
        last: &dyn Fn(u64) -> u64,
    ) -> Result<Picked> {
        let sweep = self.sweep(max);
        let (query, columns) = self.query(formula);
        let mut picked = Picked::default();
        let is_past = |picked: &Picked, population: usize| {
            let first = picked.table.first().map(|(forest, _)| forest.population());
            first.is_some_and(|first| population as u64 > last(first))
        };
        if let Some(plan) = self.orbit_plan(&sweep, &query) {
            plan.run_for(&mut Picker::for_threads(&columns, per_layer), |layer, pickers| {
                let found = Picker::gather(pickers);
                if let Some(forest) = found.fault {
                    return Err(self.fault_at(&forest, &layer.oracle(&forest)));
                }
                *picked.orbits.get_or_insert(0) += layer.orbits();
                picked.known += found.known;
                if !is_past(&picked, layer.population) {
                    picked.table.extend(found.smallest());
                }
                Ok(())
            })?;
            return Ok(picked);
        }
        let mut pickers = Picker::for_threads(&columns, per_layer);
        sweep.plan(&query)?.run_for(&mut pickers, |layer, pickers| {
            let found = Picker::gather(pickers);
            if let Some(place) = found.fault {
                return Err(self.fault_at(&layer.forest(place), &layer.oracle(place)));
            }
            if is_past(&picked, layer.population) {
                return Ok(ControlFlow::Break(()));
            }
            picked.known += found.known;
            picked.table.extend(found.smallest().map(|(at, value)| (layer.forest(at), value)));
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(picked)
    }

    /// The target's value at one forest, by a search.
    pub fn value_at(&self, forest: &Forest) -> Result<Option<i64>> {
        let oracle = oracle(self.puzzle, forest, &self.query(None).0, self.settings)?;
        Ok(self.target.evaluate_if_known(forest, &oracle)?.map(|value| match value {
            Value::Number(number) => number,
            Value::Never => NEVER,
            Value::Truth(truth) => truth.into(),
        }))
    }

    /// Lets the plain evaluator say what has no value at a forest.
    fn fault_at(&self, forest: &Forest, oracle: &Oracle) -> Error {
        self.target.evaluate_if_known(forest, oracle).err().unwrap_or_else(|| Error::Evaluation {
            expression: self.target.to_string(),
            fault: Fault::Overflow,
            forest: forest.to_string(),
        })
    }
}

/// What one thread has seen of a layer. `K` tells the layer's forests apart.
struct Picker<'c, K> {
    columns: &'c Columns,
    room: usize,
    /// The hash, the key and the value of each forest that is kept.
    kept: BinaryHeap<(u64, K, i64)>,
    known: u64,
    fault: Option<K>,
}

impl<'c, K: Ord> Picker<'c, K> {
    fn new(columns: &'c Columns, room: usize) -> Self {
        Self { columns, room, kept: BinaryHeap::new(), known: 0, fault: None }
    }

    fn for_threads(columns: &'c Columns, room: usize) -> Vec<Self> {
        (0..rayon::current_num_threads()).map(|_| Self::new(columns, room)).collect()
    }

    /// Joins what the threads have seen, and leaves them empty.
    fn gather(pickers: &mut [Self]) -> Self {
        let mut all = Self::new(pickers[0].columns, pickers[0].room);
        for picker in pickers {
            all.kept.append(&mut picker.kept);
            all.known += std::mem::take(&mut picker.known);
            all.fault = all.fault.into_iter().chain(picker.fault.take()).min();
        }
        all
    }

    fn smallest(self) -> impl Iterator<Item = (K, i64)> {
        let kept = self.kept.into_iter().sorted_unstable().take(self.room);
        kept.map(|(_, key, value)| (key, value))
    }

    fn take(
        &mut self,
        results: &Machine,
        len: usize,
        overflow: Option<usize>,
        key: impl Fn(usize) -> K,
        hash: impl Fn(usize) -> u64,
    ) {
        let Columns { target, qualifies } = self.columns;
        let faults = results.matches(target.fault).chain(overflow).map(&key);
        self.fault = faults.chain(self.fault.take()).min();
        self.known += len as u64 - results.count(&[target.unknown]);
        let nevers = results.bits(target.never);
        let values = results.column(target.value);
        for lane in results.matches(*qualifies) {
            let hash = hash(lane);
            let is_full = self.kept.len() == self.room;
            if is_full && self.kept.peek().is_some_and(|largest| largest.0 < hash) {
                continue;
            }
            let is_never = (nevers[lane / 64] >> (lane % 64)) & 1 == 1;
            self.kept.push((hash, key(lane), if is_never { NEVER } else { values.get(lane) }));
            if is_full {
                self.kept.pop();
            }
        }
    }
}

impl Reader for Picker<'_, usize> {
    fn read(&mut self, block: &Block) {
        let place = |lane| block.start() + lane;
        let layer = scramble(0, block.population as u64);
        let hash = |lane| scramble(layer, place(lane) as u64);
        self.take(block.results, block.len, block.overflow, place, hash);
    }

    fn compared(&mut self, _: &Comparison) {}
}

impl OrbitReader for Picker<'_, Forest> {
    fn read(&mut self, orbits: &Representatives, results: &Machine) {
        let hash = |lane| orbits.forest(lane).iter().copied().fold(0, scramble);
        self.take(results, orbits.len(), None, |lane| orbits.forest(lane), hash);
    }
}

/// Multiplicative hashing, which is the same on every machine and in every run.
fn scramble(hash: u64, number: u64) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
    let once = (hash ^ number).wrapping_add(1).wrapping_mul(GOLDEN_RATIO);
    (once ^ (once >> 32)).wrapping_mul(GOLDEN_RATIO)
}
