//! One sweep that checks a puzzle's claims and tallies its forests, for reports and surveys.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use bytesize::ByteSize;
use itertools::Itertools;

use super::distribution::Distribution;
use super::keys::Keys;
use super::tally::{Counter, Distributions, Statistics, Tally};
use crate::claims::{Check, Checker, Halt, Inspector};
use crate::error::{Error, Result};
use crate::explore::sweep::{Layer, Reader};
use crate::explore::{Sweep, Totals};
use crate::expr::{Draft, Input};
use crate::measures::Measure;
use crate::puzzle::ClassNumbers;
use crate::space::Wedge;
use crate::text::with_commas;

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
    /// By how many forests each one stands for.
    counters: BTreeMap<usize, Counter>,
    blank: &'p Counter,
    keys: &'p Keys,
    shared: &'p Mutex<Distributions>,
    /// The outputs for the key, `best` and `steps`.
    columns: [usize; 3],
}

impl Taker<'_> {
    fn take(&mut self, layer: &Layer, places: Option<Range<usize>>) {
        self.inspector.read_and(layer, places, |block, machine| {
            let counter = self.counters.entry(block.images).or_insert_with(|| self.blank.clone());
            counter.begin(layer.population as u64);
            machine.columns(self.columns, counter);
            counter.spill(block.images, self.keys, self.shared);
        });
    }
}

impl Reader for Taker<'_> {
    fn read(&mut self, layer: &Layer, places: Range<usize>) {
        self.take(layer, Some(places));
    }

    fn finish(&mut self, layer: &Layer) {
        self.take(layer, None);
        for (&images, counter) in &mut self.counters {
            counter.finish_layer();
            counter.spill(images, self.keys, self.shared);
        }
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

/// How many pairs of a class and a population there may be.
fn rows(sweep: &Sweep) -> f64 {
    classes(sweep).count() as f64 * (sweep.max as f64 + 2.0)
}

/// The least memory for the distributions. Long plays need more.
fn distribution_bytes(sweep: &Sweep) -> f64 {
    (rows(sweep) + 64.0 * classes(sweep).count() as f64)
        * 3.0
        * Distribution::BYTES_PER_VALUE as f64
}

fn outgrown(sweep: &Sweep, tally: &Tally) -> Error {
    Error::Input(format!(
        "plays of up to {} moves have too many different lengths to count within the memory limit \
         of {}; lower the bound or raise the limit",
        with_commas(tally.overall().steps.max),
        ByteSize(sweep.settings.memory_limit())
    ))
}

impl<'p> Census<'p> {
    /// The least memory for what a census leaves.
    pub fn result_bytes(sweep: &Sweep) -> f64 {
        rows(sweep) * size_of::<(u64, usize, Statistics)>() as f64 + distribution_bytes(sweep)
    }

    /// The least memory for taking a census.
    pub fn bytes(sweep: &Sweep, also: &[Measure]) -> f64 {
        sweep.bytes(&measures(sweep, also)) + Self::result_bytes(sweep)
    }

    /// `last` is shown the last layer, which has the measures in `also` too.
    pub fn take(
        sweep: &Sweep<'p>,
        also: &[Measure],
        mut last: impl FnMut(&Layer, &ClassNumbers, &Tally),
    ) -> Result<Self> {
        sweep.admit_by(|sweep| Self::bytes(sweep, also))?;
        sweep.with_symmetry(sweep.puzzle.claims(), |wedge| {
            Self::take_in(wedge, sweep, also, &mut last)
        })
    }

    fn take_in(
        wedge: &Wedge,
        sweep: &Sweep<'p>,
        also: &[Measure],
        mut last: impl FnMut(&Layer, &ClassNumbers, &Tally),
    ) -> Result<Self, Halt> {
        let (puzzle, classes, mut draft) = (sweep.puzzle, classes(sweep), Draft::default());
        let keys = Keys::new(sweep, &classes, &wedge.symmetries).ok_or(Halt::Asymmetric)?;
        let mut checker = Checker::new(sweep, wedge, puzzle.claims(), true, &mut draft);
        let key = keys.build(sweep, &classes, &mut draft.circuit);
        let [best, steps] = [Measure::Best, Measure::Steps]
            .map(|m| sweep.bind(&mut draft.circuit, Input::Number(m)));
        // With equal drops the counter never looks at `steps`.
        let steps = if puzzle.equal_drop().is_some() { best } else { steps };
        let columns = [key, best, steps].map(|wire| draft.output(wire));
        let programs = sweep.compile(&draft);

        // What memory is left goes half to the threads' counters, and half to the shared counts.
        let spare = (sweep.settings.memory_limit() as f64 - Self::bytes(sweep, also)) / 2.0;
        let counters = rayon::current_num_threads() * wedge.symmetries.len().min(4);
        let blank = &Counter::new(keys.count(), puzzle.equal_drop(), spare as usize / counters);
        let shared = Mutex::new(Distributions::new((spare + distribution_bytes(sweep)) as u64));
        let taker = |_| Taker {
            inspector: checker.inspector(&programs),
            counters: BTreeMap::new(),
            blank,
            keys: &keys,
            shared: &shared,
            columns,
        };
        let mut takers = (0..rayon::current_num_threads()).map(taker).collect_vec();
        let mut tally = Tally::default();
        tally.layers.reserve_exact(rows(sweep).min(sweep.forests()) as usize);
        let totals = sweep.run_for(&measures(sweep, also), &mut takers, |layer, takers| {
            let population = layer.population as u64;
            checker.close(layer, takers.iter_mut().map(|taker| &mut taker.inspector))?;
            tally.gather_layer(
                population,
                &keys,
                takers.iter_mut().flat_map(|taker| &mut taker.counters),
            );
            if shared.lock().unwrap_or_else(PoisonError::into_inner).is_outgrown() {
                return Err(outgrown(sweep, &tally).into());
            }
            if population == sweep.max {
                last(layer, &classes, &tally);
            }
            Ok::<_, Halt>(())
        })?;
        let counters = takers.into_iter().flat_map(|taker| taker.counters).collect_vec();
        let shared = shared.into_inner().unwrap_or_else(PoisonError::into_inner);
        if !tally.gather_rest(&keys, counters.into_iter(), shared) {
            return Err(outgrown(sweep, &tally).into());
        }
        Ok(Self { totals, checks: checker.verdicts()?, classes, tally })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Puzzle, Settings};

    /// Random rules with all their images under a random renaming or two, and a claim.
    fn symmetric_puzzle(random: &mut fastrand::Rng, species: usize) -> Puzzle {
        let mut renamings = vec![(0..species).collect_vec(); random.usize(1..3)];
        renamings.iter_mut().for_each(|order| random.shuffle(order));
        let rule = |_| {
            let taken = random.usize(2..4);
            [taken, taken - random.usize(..taken).min(random.usize(1..3))]
                .map(|animals| (0..animals).map(|_| random.usize(..species)).sorted().collect_vec())
        };
        let mut rules: BTreeSet<_> = (0..1 + species % 2).map(rule).collect();
        for order in renamings.iter().cycle().take(24) {
            let renamed = |side: Vec<usize>| side.iter().map(|&s| order[s]).sorted().collect_vec();
            rules.extend(rules.clone().into_iter().map(|sides| sides.map(renamed)));
        }
        let side = |side: &Vec<usize>| side.iter().map(|s| format!("x{s}")).join(" + ");
        let rules =
            rules.iter().map(|[takes, gives]| format!("{} -> {}", side(takes), side(gives)));
        let claims = [
            "wins(x0) => best > 0",
            "min(a - b for a, b in species if a % 2 == 0) < 1 or x1 != 5 or N < 12",
            "not wins(x1) or x0 != 2 or x1 != 7",
            "best == never or best <= N",
        ];
        let class = random.choice(["", "", "class even: N % 2 < 2", "class few: x0 < 3"]).unwrap();
        let (rules, claim) = (rules.format("\n"), random.choice(claims).unwrap());
        let text = format!("species x0..x{}\n{rules}\n{class}\nclaim c: {claim}", species - 1);
        Puzzle::parse("random", &text).unwrap()
    }

    #[test]
    fn a_census_of_a_wedge_is_that_of_all_forests_or_else_gives_up() {
        let (mut random, mut agreed, mut gave_up) = (fastrand::Rng::with_seed(1), 0, 0);
        let random = (0..160).map(|at| symmetric_puzzle(&mut random, 2 + at % 4));
        let built_in =
            ["classic", "chameleons", "ring", "k-species"].map(|name| Puzzle::load(name).unwrap());
        for puzzle in random.chain(built_in) {
            let sweep = Sweep::new(&puzzle, [60, 30, 14, 10][puzzle.species().len() - 2]);
            let reference =
                sweep.clone().with(&Settings { reference: true, ..Settings::default() });
            let (plain, wedge) = (
                Census::take(&reference, &[], |_, _, _| ()).unwrap(),
                Wedge::new(puzzle.symmetries()),
            );
            let Ok(fast) = Census::take_in(&wedge, &sweep, &[], |_, _, _| ()) else {
                assert_eq!(puzzle.name(), "random");
                gave_up += 1;
                continue;
            };
            assert!(fast.tally == plain.tally, "{}", puzzle.source());
            let checks = [fast, plain].map(|census| serde_json::to_string(&census.checks).unwrap());
            assert_eq!(checks[0], checks[1], "{}", puzzle.source());
            agreed += usize::from(!wedge.is_whole());
        }
        assert!(agreed > 30 && gave_up > 30, "{agreed} {gave_up}");
    }
}
