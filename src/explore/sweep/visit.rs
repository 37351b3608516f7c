//! The ways for a library user to look at a sweep: forest by forest, or layer by layer.

use std::ops::ControlFlow;

use super::fates::Fates;
use super::job::Sweep;
use super::layer::Layer;
use crate::error::Result;
use crate::explore::plan::SweepPlan;
use crate::explore::stages::Query;
use crate::explore::{Graph, Totals};
use crate::expr::Expression;
use crate::forest::Forest;
use crate::measures::Fate;
use crate::space::{self, step_to_next};

/// The values of some expressions at each forest of one population, in the order of forests.
pub struct LayerValues<'a> {
    layer: &'a Layer<'a>,
    columns: &'a [Vec<i64>],
}

impl LayerValues<'_> {
    /// What stands for `never`.
    pub const NEVER: i64 = i64::MAX;
    /// What stands for a value that depends on a forest past the bound.
    pub const UNKNOWN: i64 = i64::MIN;

    /// The population of the layer.
    pub fn population(&self) -> u64 {
        self.layer.population as u64
    }

    /// The value of one of the expressions at each forest. A condition is 1 or 0.
    pub fn values(&self, expression: usize) -> &[i64] {
        &self.columns[expression]
    }

    /// The forest at a place of the layer.
    ///
    /// # Panics
    /// The layer has no such place.
    pub fn forest(&self, place: usize) -> Forest {
        assert!(place < self.layer.len, "the layer has {} forests", self.layer.len);
        self.layer.forest(place)
    }
}

impl<'p> Sweep<'p> {
    /// Calls `visit` on every forest, in order, on the calling thread.
    ///
    /// # Errors
    /// The sweep would not fit in memory, or was cancelled.
    pub fn for_each(&self, mut visit: impl FnMut(&Forest, &Fate)) -> Result<Totals> {
        let query = Fates::query(self.puzzle.species().len());
        let mut fates = Fates::default();
        let mut numbers = Vec::new();
        self.plan(&query)?.run(|layer| {
            let mut forest = layer.forest(0);
            layer.read(0..layer.len, |block| {
                numbers.clear();
                for output in 0..query.draft.outputs.len() {
                    block.results.append(output, &mut numbers);
                }
                for lane in 0..block.len {
                    visit(&forest, fates.at(numbers[lane..].iter().step_by(block.len).copied()));
                    step_to_next(&mut forest.0);
                }
            });
            Ok(ControlFlow::Continue(()))
        })
    }

    /// Calls `visit` on each layer, in order, with the values of `expressions` as slices, until it
    /// breaks. The totals are those of the layers that it has seen.
    ///
    /// ```
    /// use std::ops::ControlFlow;
    ///
    /// use magic_forest::{Puzzle, Sweep};
    ///
    /// let puzzle = Puzzle::load("classic")?;
    /// let mut first = None;
    /// Sweep::new(&puzzle, 1000).for_each_layer(&[puzzle.expression("longest")?], |layer| {
    ///     first = layer.values(0).iter().position(|&moves| moves == 10).map(|at| layer.forest(at));
    ///     if first.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    /// })?;
    /// assert_eq!(first.map(|forest| forest.population()), Some(11));
    /// # Ok::<(), magic_forest::Error>(())
    /// ```
    ///
    /// # Errors
    /// The sweep would not fit in memory or was cancelled, or an expression has no value somewhere.
    pub fn for_each_layer(
        &self,
        expressions: &[Expression],
        mut visit: impl FnMut(&LayerValues) -> ControlFlow<()>,
    ) -> Result<Totals> {
        let mut query = Query::default();
        let cells: Vec<_> =
            expressions.iter().map(|each| each.add_outputs(&mut query.draft)).collect();
        let layer_bytes = |max| 8.0 * space::layer_size(self.puzzle.species().len(), max);
        self.admit_by(|sweep| sweep.bytes(&query) + cells.len() as f64 * layer_bytes(sweep.max))?;
        let mut columns = vec![Vec::new(); cells.len()];
        SweepPlan::new(self, &query).run(|layer| {
            let mut fault = None;
            for column in &mut columns {
                column.clear();
                column.reserve_exact(layer.len);
            }
            layer.read(0..layer.len, |block| {
                for (cell, column) in cells.iter().zip(&mut columns) {
                    block.results.append(cell.value, column);
                    let own = &mut column[block.start()..];
                    block
                        .results
                        .matches(cell.never)
                        .for_each(|lane| own[lane] = LayerValues::NEVER);
                    block
                        .results
                        .matches(cell.unknown)
                        .for_each(|lane| own[lane] = LayerValues::UNKNOWN);
                }
                let faults = cells.iter().flat_map(|cell| block.results.matches(cell.fault));
                fault =
                    fault.or(faults.chain(block.overflow).min().map(|lane| block.start() + lane));
            });
            if let Some(place) = fault {
                let (forest, oracle) = (layer.forest(place), layer.oracle(place));
                for expression in expressions {
                    expression.evaluate_if_known(&forest, &oracle)?;
                }
            }
            Ok(visit(&LayerValues { layer, columns: &columns }))
        })
    }

    /// The graph of all its forests.
    ///
    /// # Errors
    /// The graph would not fit in memory, or the job was cancelled.
    pub fn graph(&self) -> Result<Graph<'p>> {
        Graph::up_to(self.puzzle, self.max, &self.settings)
    }

    /// The memory that the sweep needs to answer a query.
    pub(crate) fn bytes(&self, query: &Query) -> f64 {
        SweepPlan::new(self, query).bytes
    }

    /// The plan for a query, unless the sweep cannot fit or is past a limit.
    pub(crate) fn plan<'a>(&'a self, query: &'a Query) -> Result<SweepPlan<'a>> {
        self.admit_by(|sweep| sweep.bytes(query))?;
        Ok(SweepPlan::new(self, query))
    }
}
