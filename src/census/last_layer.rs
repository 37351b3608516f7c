//! The last layer of a census, for a picture of it, whichever way it was solved.

use super::tally::Tally;
use crate::explore::{Layer, OrbitLayer, Query, Sweep};
use crate::expr::{Draft, Machine, Program};
use crate::forest::Forest;
use crate::measures::Measure;
use crate::puzzle::ClassNumbers;
use crate::space::step_to_next;

/// Is shown the last layer, with the classes and the tally of all layers.
pub type LookAtLast<'l> = dyn FnMut(&LastLayer, &ClassNumbers, &Tally) + 'l;

pub enum LastLayer<'a> {
    Forests(&'a Layer<'a>),
    Orbits(&'a OrbitLayer<'a>),
}

impl LastLayer<'_> {
    /// A query with no outputs, by which the layer has these measures.
    pub fn query(sweep: &Sweep, measures: &[Measure]) -> Query {
        let mut query = Query::of_measures(measures.iter().copied(), sweep.puzzle.species().len());
        query.also = std::mem::take(&mut query.draft.outputs);
        query
    }

    pub fn compile(&self, draft: &Draft) -> Program {
        match self {
            Self::Forests(layer) => layer.compile(draft),
            Self::Orbits(layer) => layer.compile(draft),
        }
    }

    /// Runs a machine on so many forests from `first` on, and shows it to `visit` after each block.
    pub fn read(
        &self,
        machine: &mut Machine,
        mut first: Forest,
        len: usize,
        mut visit: impl FnMut(&Machine),
    ) {
        match self {
            Self::Forests(layer) => {
                let start = layer.numbering().place(&first);
                layer.read_with(machine, start..start + len, |block| visit(block.results));
            }
            Self::Orbits(layer) => {
                let forests = std::iter::repeat_with(|| {
                    let forest = first.clone();
                    step_to_next(&mut first.0);
                    forest
                });
                layer.read_with(machine, forests.take(len), visit);
            }
        }
    }
}
