//! The way for a library user to read counts and odds from every start.

use std::ops::ControlFlow;

use super::argument::Argument;
use super::chain_sweep::ChainSweep;
use crate::error::{Error, Result};
use crate::explore::chain::Amount;
use crate::explore::{Query, Sweep, SweepPlan, Totals};
use crate::expr::{BLOCK, Leaf, Quantity};
use crate::forest::Forest;
use crate::space::step_to_next;

/// Where the values of a quantity's leaf come from.
enum Source<'p> {
    Whole(Box<Argument>),
    Chain(Box<ChainSweep<'p>>),
}

impl<'p> Sweep<'p> {
    /// Calls `visit` on every forest, in order, with the value of a quantity there. A condition
    /// is 1 or 0.
    ///
    /// ```
    /// use magic_forest::{Puzzle, Sweep};
    ///
    /// let puzzle = Puzzle::load("classic")?;
    /// let mut plays = Vec::new();
    /// Sweep::new(&puzzle, 12).for_each_amount(&puzzle.quantity("plays")?, |forest, amount| {
    ///     if forest.iter().all(|&count| count == forest[0]) {
    ///         plays.push(amount.to_string());
    ///     }
    /// })?;
    /// assert_eq!(plays, ["1", "3", "21", "255", "4053"]);
    /// # Ok::<(), magic_forest::Error>(())
    /// ```
    ///
    /// # Errors
    /// The sweep would not fit in memory or was cancelled, or the quantity has no value somewhere.
    pub fn for_each_amount(
        &self,
        quantity: &Quantity,
        mut visit: impl FnMut(&Forest, Amount),
    ) -> Result<Totals> {
        self.visit_amounts(quantity, &mut visit)
    }

    fn visit_amounts(
        &self,
        quantity: &Quantity,
        visit: &mut dyn FnMut(&Forest, Amount),
    ) -> Result<Totals> {
        self.admit_by(|sweep| {
            let (query, sources) = sweep.sources(quantity);
            let bytes = |source: &Source| match source {
                Source::Whole(_) => 0.0,
                Source::Chain(chain) => chain.bytes(),
            };
            sweep.bytes(&query) + sources.iter().map(bytes).sum::<f64>()
        })?;
        let (query, mut sources) = self.sources(quantity);
        SweepPlan::new(self, &query).run(|layer| {
            for source in &mut sources {
                match source {
                    Source::Whole(argument) => argument.prepare(layer),
                    Source::Chain(chain) => chain.solve_layer(layer)?,
                }
            }
            let mut forest = layer.forest(0);
            for start in (0..layer.len).step_by(BLOCK) {
                let places = Vec::from_iter(start..layer.len.min(start + BLOCK));
                let columns = sources.iter().map(|source| match source {
                    Source::Whole(argument) => argument.amounts(layer, &places),
                    Source::Chain(chain) => Ok(places.iter().map(|&at| chain.amount(at)).collect()),
                });
                let columns: Vec<Vec<Amount>> = columns.collect::<Result<_>>()?;
                for place in places {
                    let amount = quantity.combine(
                        |leaf| Ok(columns[leaf][place - start].clone()),
                        |operation, a, b| Amount::apply(operation, a?, b?),
                    );
                    let amount = amount.map_err(|fault| Error::Evaluation {
                        expression: quantity.to_string(),
                        fault,
                        forest: forest.to_string(),
                    })?;
                    visit(&forest, amount);
                    step_to_next(&mut forest.0);
                }
            }
            Ok(ControlFlow::Continue(()))
        })
    }

    fn sources(&self, quantity: &Quantity) -> (Query, Vec<Source<'p>>) {
        let mut query = Query::default();
        let sources = quantity.leaves().iter().map(|leaf| match leaf {
            Leaf::Whole(whole) => Source::Whole(Argument::new(whole, self.max, &mut query).into()),
            Leaf::Chain(measure) => {
                Source::Chain(ChainSweep::new(self, measure, &mut query).into())
            }
        });
        let sources = sources.collect();
        (query, sources)
    }
}
