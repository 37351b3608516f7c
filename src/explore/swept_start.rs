//! A measure at one start that reaches much, by a sweep in place of keeping every move.

use std::ops::ControlFlow;

use super::Search;
use super::plan::search::reduce_for_sweep;
use super::plan::{SweepPlan, bound_factors, sweep_for_list};
use super::stages::Query;
use crate::error::Result;
use crate::expr::{Expression, Value};
use crate::paths::FastPath;

impl Search<'_> {
    /// The value of an expression at the start, if a sweep is likely to find it sooner than
    /// [`Self::keep_moves`] would for so many `reachable` forests, and does find it.
    ///
    /// # Errors
    /// The expression has no value, or the job was cancelled.
    pub fn value_by_sweep(&self, expression: &Expression, reachable: u64) -> Result<Option<Value>> {
        let whole = self.job();
        let reduced = reduce_for_sweep(whole, expression);
        let (job, expression) = match &reduced {
            Some((reduction, expression)) => (reduction.job(whole.settings), expression),
            None => (whole, expression),
        };
        let population = job.start.population();
        let mut query = Query { least_population: population, ..Query::default() };
        expression.add_outputs(&mut query.draft);
        for &factor in bound_factors(job.puzzle) {
            let bounds = [population.max(factor - 1).saturating_mul(factor)];
            let sweep = sweep_for_list(job.puzzle, &query, &bounds, Some(reachable), job.settings);
            let Some(sweep) = sweep else { break };
            job.settings.paths.note_taken(FastPath::SweepForList);
            let mut value = None;
            SweepPlan::new(&sweep, &query).run(|layer| {
                if (layer.population as u64) < population {
                    return Ok(ControlFlow::Continue(()));
                }
                let oracle = layer.oracle(layer.numbering().place(job.start));
                value = expression.evaluate_if_known(whole.start, &oracle)?;
                Ok(ControlFlow::Break(()))
            })?;
            if value.is_some() {
                return Ok(value);
            }
        }
        Ok(None)
    }
}
