//! One sweep that checks a puzzle's claims and tallies its forests, for reports and surveys.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use itertools::Itertools;

use super::keys::Keys;
use super::tally::{Counter, Statistics, Tally};
use crate::claims::{Check, Checker, Halt, Inspector};
use crate::error::Result;
use crate::explore::sweep::{Layer, Reader};
use crate::explore::{Sweep, Totals};
use crate::expr::{Draft, Input};
use crate::measures::Measure;
use crate::puzzle::ClassNumbers;
use crate::space::Wedge;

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
    /// The outputs for the key, `best` and `steps`.
    columns: [usize; 3],
}

impl Taker<'_> {
    fn take(&mut self, layer: &Layer, places: Option<Range<usize>>) {
        self.inspector.read_and(layer, places, |block, machine| {
            let counter = self.counters.entry(block.images).or_insert_with(|| self.blank.clone());
            counter.begin(layer.population as u64);
            machine.columns(self.columns, counter);
        });
    }
}

impl Reader for Taker<'_> {
    fn read(&mut self, layer: &Layer, places: Range<usize>) {
        self.take(layer, Some(places));
    }

    fn finish(&mut self, layer: &Layer) {
        self.take(layer, None);
        self.counters.values_mut().for_each(Counter::finish_layer);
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
    let each = 2 * size_of::<(u64, usize, Statistics)>() + 96 * rayon::current_num_threads();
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

        let blank = &Counter::new(keys.count(), puzzle.equal_drop());
        let taker = |_| Taker {
            inspector: checker.inspector(&programs),
            counters: BTreeMap::new(),
            blank,
            columns,
        };
        let mut takers = (0..rayon::current_num_threads()).map(taker).collect_vec();
        let mut tally = Tally::default();
        let totals = sweep.run_for(&measures(sweep, also), &mut takers, |layer, takers| {
            let population = layer.population as u64;
            checker.close(layer, takers.iter_mut().map(|taker| &mut taker.inspector))?;
            tally.gather_layer(
                population,
                &keys,
                takers.iter_mut().flat_map(|taker| &mut taker.counters),
            );
            if population == sweep.max {
                last(layer, &classes, &tally);
            }
            Ok::<_, Halt>(())
        })?;
        tally.gather_rest(&keys, takers.into_iter().flat_map(|taker| taker.counters));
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
