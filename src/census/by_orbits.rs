//! A census by orbits. Forests are counted by the kind of their orbit, and each kind is then shared
//! out among the classes, so the tallies are those that looking at every forest gives.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use itertools::{Itertools, izip};

use super::arrangements::{Arrangements, Kinds, Shares};
use super::distribution::Distribution;
use super::last_layer::{LastLayer, LookAtLast};
use super::statistics::Statistics;
use super::tally::{Distributions, Tally};
use crate::claims::{Check, Checker, ClassCheck, OrbitInspector};
use crate::error::Result;
use crate::explore::{Declined, OrbitPlan, OrbitReader, Query, Representatives, Sweep, Totals};
use crate::expr::{Input, Machine};
use crate::measures::Measure;
use crate::puzzle::{ClassNumbers, Trend};
use crate::settings::Progress;

/// A thread hands its counts on when it has so many.
const MOST_HELD: usize = 8_000;

pub struct OrbitCensus<'a> {
    plan: OrbitPlan<'a>,
    /// A plan for the last layer alone, if the measures that only it needs are found so.
    last_plan: Option<OrbitPlan<'a>>,
    checker: Checker<'a>,
    kinds: Kinds,
    /// The outputs for the kind, `best` and `steps`.
    columns: [usize; 3],
}

impl<'a> OrbitCensus<'a> {
    /// The last layer has the measures in `also` too.
    pub fn plan(
        sweep: &'a Sweep,
        classes: &ClassNumbers,
        also: &[Measure],
    ) -> Result<Self, Declined> {
        let claims = sweep.puzzle.claims();
        let verdicts_allow = Checker::allows_swap(sweep.puzzle, claims, true);
        let allows =
            |a, b| Kinds::allows_swap(&classes.linear_digits(), a, b) && verdicts_allow(a, b);
        // Where no move joins the layers, those below the last can do without its measures.
        let is_last_apart = sweep.puzzle.trend() == Trend::Stays && !also.is_empty();
        let (plan, (checker, kinds, columns)) = OrbitPlan::new(sweep, &allows, |symmetry| {
            let kinds = Kinds::new(sweep, classes, symmetry)
                .ok_or("renaming permutes the classes in too many ways to tally them")?;
            let mut query = LastLayer::query(sweep, if is_last_apart { &[] } else { also });
            let checker = Checker::new(sweep, claims, Some(ClassCheck::AfterEachMove), &mut query);
            let circuit = &mut query.draft.circuit;
            let kind = kinds.number(classes, circuit);
            let [best, steps] =
                [Measure::Best, Measure::Steps].map(|each| circuit.unbounded(Input::Number(each)));
            let columns = [kind, best, steps].map(|wire| query.draft.output(wire));
            Ok((query, (checker, kinds, columns)))
        })?;
        let last_query = Query { least_population: sweep.max, ..LastLayer::query(sweep, also) };
        let last_plan =
            is_last_apart.then(|| OrbitPlan::new(sweep, &allows, |_| Ok((last_query, ()))));
        let last_plan = last_plan.transpose()?.map(|(plan, ())| plan);
        Ok(Self { plan, last_plan, checker, kinds, columns })
    }

    /// The least memory, beside that for the result.
    pub fn bytes(&self) -> f64 {
        let solving = self.last_plan.iter().map(OrbitPlan::bytes).fold(self.plan.bytes(), f64::max);
        solving + self.checker.bytes() + self.kinds.bytes() + self.count_bytes()
    }

    /// The least memory for the counts by kind. Long plays need more.
    fn count_bytes(&self) -> f64 {
        let each = 2 * (self.plan.sweep.max as usize + 64) * Distribution::BYTES_PER_VALUE;
        self.kinds.most.min(self.plan.orbits()) * each as f64
    }

    /// The counts by kind may take `spare` bytes more than the least.
    pub fn take(
        self,
        classes: &ClassNumbers,
        tally: &mut Tally,
        mut distributions: Distributions,
        spare: f64,
        last: &mut LookAtLast,
    ) -> Result<(Totals<u128>, Vec<Check>)> {
        let by_kind = Distributions::new((spare + self.count_bytes()) as u64);
        let Self { plan, last_plan, mut checker, kinds, columns } = self;
        let Sweep { max, settings, .. } = plan.sweep;
        let shared = Mutex::new(ByKind { layer: BTreeMap::new(), distributions: by_kind });
        let taker = |_| Taker {
            inspector: checker.orbit_inspector(),
            columns,
            values: Default::default(),
            counts: HashMap::default(),
            shared: &shared,
        };
        let mut takers = (0..rayon::current_num_threads()).map(taker).collect_vec();

        let arrangements = Arrangements::new(&kinds, &settings.progress)?;
        let totals = plan.run_for(&mut takers, |layer, takers| {
            let inspectors = takers.iter_mut().map(|each| &mut each.inspector);
            checker.close_orbits(layer, inspectors.collect())?;
            takers.iter_mut().for_each(Taker::hand_on);
            let mut shared = shared.lock().unwrap_or_else(PoisonError::into_inner);
            let found = std::mem::take(&mut shared.layer).into_iter().flat_map(|(kind, all)| {
                let Shares { classes, whole } = arrangements.shares(kind);
                let part = all.scaled(|count| count / whole);
                classes
                    .into_iter()
                    .map(move |(class, parts)| (class, part.scaled(|each| each * parts)))
            });
            tally.add_layer(layer.population as u64, found);
            if shared.distributions.is_outgrown() {
                return Err(tally.outgrown(settings));
            }
            if layer.population as u64 == *max && last_plan.is_none() {
                last(&LastLayer::Orbits(layer), classes, tally);
            }
            Ok(())
        })?;
        if let Some(plan) = last_plan {
            plan.run(|layer| last(&LastLayer::Orbits(layer), classes, tally))?;
        }

        let by_kind = shared.into_inner().unwrap_or_else(PoisonError::into_inner).distributions;
        share_out(&by_kind, &arrangements, &mut distributions, &settings.progress)?;
        if distributions.is_outgrown() {
            return Err(tally.outgrown(settings));
        }
        [tally.best, tally.steps] = distributions.measures;
        Ok((totals, checker.verdicts_by_orbits(totals)?))
    }
}

/// Adds the distributions by kind to those by class.
fn share_out(
    by_kind: &Distributions,
    arrangements: &Arrangements,
    by_class: &mut Distributions,
    progress: &Progress,
) -> Result<()> {
    for (measure, distribution) in by_kind.measures.iter().enumerate() {
        for (kind, values) in &distribution.iter().chunk_by(|&(kind, ..)| kind) {
            progress.check()?;
            let Shares { classes, whole } = arrangements.shares(kind);
            let values = values.map(|(_, value, forests)| (value, forests / whole)).collect_vec();
            for (class, parts) in classes {
                for &(value, part) in &values {
                    by_class.add(measure, class, value, parts * part);
                }
            }
        }
    }
    Ok(())
}

/// The counts of all threads, with kinds in place of classes.
struct ByKind {
    layer: BTreeMap<usize, Statistics>,
    distributions: Distributions,
}

/// One thread's part in a census.
struct Taker<'a> {
    inspector: OrbitInspector,
    columns: [usize; 3],
    /// Scratch space for those columns.
    values: [Vec<i64>; 3],
    /// The forests by their kind, `best` and `steps`.
    counts: HashMap<(i64, i64, i64), u128>,
    shared: &'a Mutex<ByKind>,
}

impl Taker<'_> {
    fn hand_on(&mut self) {
        let mut shared = self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        for ((kind, best, steps), forests) in self.counts.drain() {
            let statistics = Statistics::of_alike(forests, best, steps);
            shared.layer.entry(kind as usize).or_default().absorb(&statistics);
            if statistics.settles > 0 {
                shared.distributions.add(0, kind as usize, best as u64, forests);
                shared.distributions.add(1, kind as usize, steps as u64, forests);
            }
        }
    }
}

impl OrbitReader for Taker<'_> {
    fn read(&mut self, orbits: &Representatives, results: &Machine) {
        self.inspector.read(orbits, results);
        for (values, output) in self.values.iter_mut().zip(self.columns) {
            values.clear();
            results.append(output, values);
        }
        let [kinds, best, steps] = &self.values;
        for (&kind, &best, &steps, size) in izip!(kinds, best, steps, &orbits.sizes) {
            *self.counts.entry((kind, best, steps)).or_default() += size;
        }
        if self.counts.len() > MOST_HELD {
            self.hand_on();
        }
    }
}
