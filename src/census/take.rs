//! One sweep that checks a puzzle's claims and tallies its forests.

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use itertools::Itertools;

use super::by_orbits::OrbitCensus;
use super::counter::Counter;
use super::distribution::Distribution;
use super::last_layer::{LastLayer, LookAtLast};
use super::statistics::Statistics;
use super::tally::{Distributions, Tally};
use crate::claims::{Check, Checker, ClassCheck, Inspector};
use crate::error::Result;
use crate::explore::{Block, Comparison, Declined, Query, Reader, Sweep, Totals};
use crate::expr::{Circuit, Input};
use crate::measures::Measure;
use crate::puzzle::ClassNumbers;
use crate::settings::in_pool;

/// Classes are merged where they would make more rows than this in classes.csv.
const MOST_ROWS: u64 = 250_000;
/// So many classes are never merged.
const FEW_CLASSES: u64 = 256;

/// The forests of a sweep, counted as a report counts them, and the verdicts on its claims.
///
/// ```
/// use magic_forest::{Puzzle, Sweep};
///
/// let puzzle = Puzzle::load("classic")?;
/// let census = Sweep::new(&puzzle, 10).census()?;
/// assert_eq!(census.overall().forests(), 286);
/// assert_eq!(census.classes().map(|(label, _)| label).collect::<Vec<_>>()[0], "eee");
/// # Ok::<(), magic_forest::Error>(())
/// ```
pub struct Census<'p> {
    /// The forests, their moves and the stable ones.
    pub totals: Totals<u128>,
    /// The invariance of the class, then each of the puzzle's claims.
    pub checks: Vec<Check>,
    pub(crate) classes: ClassNumbers<'p>,
    pub(crate) tally: Tally,
}

impl<'p> Sweep<'p> {
    /// Checks the puzzle's claims and counts its forests, and writes nothing.
    ///
    /// # Errors
    /// As [`Self::check`].
    pub fn census(&self) -> Result<Census<'p>> {
        in_pool(|| Census::take(self, &[], &mut |_, _, _| ()))
    }
}

impl<'p> Census<'p> {
    /// The statistics of all forests.
    pub fn overall(&self) -> Statistics {
        self.tally.overall()
    }

    /// The label and the statistics of each class that has forests. Where there are very many,
    /// a label has `*` for the invariants that are left out.
    pub fn classes(&self) -> impl Iterator<Item = (String, &Statistics)> {
        self.tally.classes.iter().map(|(&class, found)| (self.label(class), found))
    }

    /// As [`Self::classes`], for each population in turn.
    pub fn layers(&self) -> impl Iterator<Item = (u64, String, &Statistics)> {
        let layers = self.tally.layers.iter();
        layers.map(|(population, class, found)| (*population, self.label(*class), found))
    }

    /// Each class and value of `best`, with the number of forests that have both.
    pub fn by_best(&self) -> impl Iterator<Item = (String, u64, u128)> {
        self.labelled(&self.tally.best)
    }

    /// Each class and value of `steps`, with the number of forests that have both.
    pub fn by_steps(&self) -> impl Iterator<Item = (String, u64, u128)> {
        self.labelled(&self.tally.steps)
    }

    fn label(&self, class: usize) -> String {
        self.classes.label(class as u64)
    }

    fn labelled(&self, distribution: &Distribution) -> impl Iterator<Item = (String, u64, u128)> {
        distribution.iter().map(|(class, value, forests)| (self.label(class), value, forests))
    }

    /// The least memory for what a census leaves.
    pub(crate) fn result_bytes(sweep: &Sweep) -> f64 {
        rows(sweep) * size_of::<(u64, usize, Statistics)>() as f64 + distribution_bytes(sweep)
    }

    /// The least memory for taking a census.
    pub(crate) fn bytes(sweep: &Sweep, also: &[Measure]) -> f64 {
        if let Ok(census) = OrbitCensus::plan(sweep, &classes(sweep), also) {
            return census.bytes() + Self::result_bytes(sweep);
        }
        let (query, checker, _) = query(sweep, also);
        sweep.bytes(&query) + checker.bytes() + Self::result_bytes(sweep)
    }

    /// `last` is shown the last layer, which has the measures in `also` too.
    pub(crate) fn take(sweep: &Sweep<'p>, also: &[Measure], last: &mut LookAtLast) -> Result<Self> {
        sweep.admit_memory(|sweep| Self::bytes(sweep, also))?;
        let classes = classes(sweep);
        // What memory is left goes half to the counts on their way, and half to the distributions.
        let spare = (sweep.settings.memory_limit() as f64 - Self::bytes(sweep, also)) / 2.0;
        let distributions = Distributions::new((spare + distribution_bytes(sweep)) as u64);
        let mut tally = Tally::default();
        tally.layers.reserve_exact(rows(sweep).min(sweep.forests()) as usize);
        let (totals, checks) = match OrbitCensus::plan(sweep, &classes, also) {
            Ok(census) => census.take(&classes, &mut tally, distributions, spare, last)?,
            Err(orbits) => ForestCensus { sweep, also, orbits }.take(
                &classes,
                &mut tally,
                distributions,
                spare,
                last,
            )?,
        };
        Ok(Self { totals, checks, classes, tally })
    }
}

/// A census that looks at every forest.
struct ForestCensus<'a> {
    sweep: &'a Sweep<'a>,
    also: &'a [Measure],
    orbits: Declined,
}

impl ForestCensus<'_> {
    fn take(
        self,
        classes: &ClassNumbers,
        tally: &mut Tally,
        distributions: Distributions,
        spare: f64,
        last: &mut LookAtLast,
    ) -> Result<(Totals<u128>, Vec<Check>)> {
        let Self { sweep, also, orbits } = self;
        let (query, mut checker, columns) = query(sweep, also);
        let mut plan = sweep.plan(&query)?;
        plan.summary.choices.insert(0, orbits);

        let shared = Mutex::new(distributions);
        let threads = rayon::current_num_threads();
        let taker = |_| Taker {
            inspector: checker.inspector(),
            counter: Counter::new(&plan, classes.count() as usize, spare as usize / threads),
            shared: &shared,
            columns,
        };
        let mut takers = (0..threads).map(taker).collect_vec();

        let totals = plan.run_for(&mut takers, |layer, takers| {
            checker
                .close_layer(layer, takers.iter_mut().map(|each| &mut each.inspector).collect())?;
            let found = takers.iter_mut().flat_map(|each| each.counter.sums.drain_layer());
            tally.add_layer(layer.population as u64, found);
            if shared.lock().unwrap_or_else(PoisonError::into_inner).is_outgrown() {
                return Err(tally.outgrown(&sweep.settings));
            }
            if layer.population as u64 == sweep.max {
                last(&LastLayer::Forests(layer), classes, tally);
            }
            Ok(ControlFlow::Continue(()))
        })?;

        let values = takers.into_iter().map(|taker| taker.counter.sums.values).collect_vec();
        let mut shared = shared.into_inner().unwrap_or_else(PoisonError::into_inner);
        values.into_iter().for_each(|values| shared.add_all(values));
        if shared.is_outgrown() {
            return Err(tally.outgrown(&sweep.settings));
        }
        [tally.best, tally.steps] = shared.measures;
        Ok((totals.into(), checker.verdicts()?))
    }
}

/// One thread's part in a census.
struct Taker<'a> {
    inspector: Inspector,
    counter: Counter,
    shared: &'a Mutex<Distributions>,
    /// The outputs for the class, `best` and `steps`.
    columns: [usize; 3],
}

impl Taker<'_> {
    /// Moves the counts that this thread has no room for to those that all threads share.
    fn spill(&mut self) {
        let values = &mut self.counter.sums.values;
        if values.iter().any(|each| each.has_overflow()) {
            self.shared.lock().unwrap_or_else(PoisonError::into_inner).add_overflow(values);
        }
    }
}

impl Reader for Taker<'_> {
    fn read(&mut self, block: &Block) {
        self.inspector.read(block);
        // After an overflow the outputs mean nothing, and the job is about to fail.
        if block.overflow.is_none() {
            self.counter.sums.population = block.population as u64;
            block.results.columns(self.columns, &mut self.counter);
            self.spill();
        }
    }

    fn compared(&mut self, comparison: &Comparison) {
        self.inspector.compared(comparison);
    }

    fn finish_layer(&mut self) {
        self.counter.finish_layer();
        self.spill();
    }
}

/// The query of a census, with its checker and its outputs for the class, `best` and `steps`.
fn query<'a>(sweep: &'a Sweep, also: &[Measure]) -> (Query, Checker<'a>, [usize; 3]) {
    let mut query = LastLayer::query(sweep, also);
    query.is_tallied = true;
    let checker =
        Checker::new(sweep, sweep.puzzle.claims(), Some(ClassCheck::AlongLinks), &mut query);
    let classes = classes(sweep);
    let circuit = &mut query.draft.circuit;
    let class = match query.labels[..] {
        // The engine has this number in a plane already.
        [_] if !classes.is_merged() && !sweep.puzzle.has_finer_classes(sweep.max) => {
            circuit.unbounded(Input::Label(0))
        }
        _ => classes.number(circuit, Circuit::unbounded).value,
    };
    let [best, steps] =
        [Measure::Best, Measure::Steps].map(|each| circuit.unbounded(Input::Number(each)));
    let columns = [class, best, steps].map(|wire| query.draft.output(wire));
    (query, checker, columns)
}

fn classes<'p>(sweep: &Sweep<'p>) -> ClassNumbers<'p> {
    let max = sweep.max.min(Sweep::MAX_POPULATION);
    sweep.puzzle.class_numbers(max, FEW_CLASSES.max(MOST_ROWS / (max + 1)))
}

/// How many pairs of a class and a population there may be.
fn rows(sweep: &Sweep) -> f64 {
    classes(sweep).count() as f64 * (sweep.max as f64 + 2.0)
}

/// The least memory for the distributions. Long plays need more.
fn distribution_bytes(sweep: &Sweep) -> f64 {
    let values = rows(sweep) + 64.0 * classes(sweep).count() as f64;
    3.0 * values * Distribution::BYTES_PER_VALUE as f64
}
