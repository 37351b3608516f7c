//! One sweep that checks a puzzle's claims and tallies its forests, for reports and surveys.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;

use super::tally::{Counter, Statistics, Tally};
use crate::claims::{Check, Checker, Inspector};
use crate::error::Result;
use crate::explore::sweep::{Layer, Reader};
use crate::explore::{Sweep, Totals};
use crate::expr::{Circuit, Draft, Input};
use crate::measures::Measure;
use crate::puzzle::ClassNumbers;

/// Classes are merged where they would make more rows than this in classes.csv.
const MOST_ROWS: u64 = 250_000;
/// So many classes are never merged.
const FEW_CLASSES: u64 = 256;

pub struct Census<'p> {
    pub totals: Totals,
    pub checks: Vec<Check>,
    pub classes: ClassNumbers<'p>,
    pub tally: Tally,
}

/// One thread's part in a census.
struct Taker<'p> {
    inspector: Inspector<'p>,
    counter: Counter,
    /// The outputs for the class, `best` and `steps`.
    columns: [usize; 3],
}

impl Reader for Taker<'_> {
    fn read(&mut self, layer: &Layer, places: Range<usize>) {
        self.counter.begin(layer.population as u64);
        self.inspector
            .read_and(layer, places, |machine| machine.columns(self.columns, &mut self.counter));
    }

    fn finish(&mut self, _: usize) {
        self.counter.finish_layer();
    }
}

fn classes<'p>(sweep: &Sweep<'p>) -> ClassNumbers<'p> {
    let max = sweep.max.min(Sweep::MAX_POPULATION);
    sweep.puzzle.class_numbers(max, FEW_CLASSES.max(MOST_ROWS / (max + 1)))
}

fn measures(sweep: &Sweep, also: &[Measure]) -> BTreeSet<Measure> {
    let own = [Measure::Best, Measure::Steps].iter().chain(also).copied();
    own.chain(Checker::measures(sweep.puzzle.claims())).collect()
}

/// The memory for the tally up to each bound.
fn bytes(sweep: &Sweep) -> impl Fn(u64) -> f64 {
    let each = 2 * size_of::<(u64, usize, Statistics)>() + 64 * rayon::current_num_threads();
    move |max| (classes(&sweep.up_to(max)).count() * each as u64) as f64 * (max as f64 + 2.0)
}

impl<'p> Census<'p> {
    pub fn admit(sweep: &Sweep, also: &[Measure]) -> Result<()> {
        sweep.admit_beside(&measures(sweep, also), bytes(sweep))
    }

    /// `last` is shown the last layer, which has the measures in `also` too.
    pub fn take(
        sweep: &Sweep<'p>,
        also: &[Measure],
        mut last: impl FnMut(&Layer, &ClassNumbers, &Tally),
    ) -> Result<Self> {
        Self::admit(sweep, also)?;
        let (puzzle, classes, mut draft) = (sweep.puzzle, classes(sweep), Draft::default());
        let bind = |circuit: &mut Circuit, input| sweep.bind(circuit, input);
        let mut checker = Checker::new(sweep, puzzle.claims(), true, &mut draft);
        let class = classes.number(&mut draft.circuit, bind).value;
        let [best, steps] =
            [Measure::Best, Measure::Steps].map(|m| bind(&mut draft.circuit, Input::Number(m)));
        let columns = [class, best, steps].map(|wire| draft.output(wire));
        let programs = sweep.compile(&draft);

        let counter = Counter::new(classes.count(), puzzle.equal_drop());
        let taker = |_| Taker {
            inspector: checker.inspector(&programs),
            counter: counter.clone(),
            columns,
        };
        let mut takers = (0..rayon::current_num_threads()).map(taker).collect_vec();
        let mut tally = Tally::default();
        let totals = sweep.run_for(&measures(sweep, also), &mut takers, |layer, takers| {
            let population = layer.population as u64;
            checker.close(layer, takers.iter_mut().map(|taker| &mut taker.inspector))?;
            tally.gather_layer(population, takers.iter_mut().map(|taker| &mut taker.counter));
            if population == sweep.max {
                last(layer, &classes, &tally);
            }
            Ok(())
        })?;
        takers.into_iter().for_each(|taker| tally.gather_rest(taker.counter));
        Ok(Self { totals, checks: checker.verdicts()?, classes, tally })
    }
}
