//! Structural reduction (after Berthelot, 1987): the puzzle without its dead rules and idle species.
//!
//! A rule is dead if it needs more of a species than the start has, and no live rule adds to that
//! species. A species is idle if no live rule changes its count. What is left has the same moves,
//! and its forests keep their order.

use itertools::Itertools;

use super::findings::Findings;
use super::job::Job;
use super::strategy::Strategy;
use crate::expr::{Arithmetic, Circuit, Expression, Input, Wire};
use crate::forest::Forest;
use crate::measures::{Fate, Measure};
use crate::paths::FastPath;
use crate::puzzle::{Puzzle, Rule};
use crate::settings::Settings;

/// A smaller puzzle and start, and how they map onto the whole ones.
pub struct Reduction {
    pub puzzle: Puzzle,
    pub start: Forest,
    whole_start: Forest,
    idle_animals: u64,
    /// For each species of the whole puzzle, its place in the smaller one unless it is idle.
    places: Vec<Option<usize>>,
    /// For each rule of the smaller puzzle, its place in the whole one.
    rules: Vec<usize>,
}

impl Reduction {
    /// Gives nothing if there is nothing to drop.
    pub fn new(puzzle: &Puzzle, start: &Forest) -> Option<Self> {
        let rules = live_rules(puzzle, start);
        let live = || rules.iter().map(|&rule| &puzzle.rules()[rule]);
        let changed = live().flat_map(Rule::changes).map(|&(species, _)| species);
        // A puzzle needs a species, even if nothing can change.
        let kept = changed.sorted_unstable().dedup().pad_using(1, |_| 0).collect_vec();
        if kept.len() == start.len() && rules.len() == puzzle.rules().len() {
            return None;
        }
        let places =
            (0..start.len()).map(|species| kept.binary_search(&species).ok()).collect_vec();
        let side = |side: &[(usize, u64)]| {
            side.iter().filter_map(|&(species, count)| Some((places[species]?, count))).collect()
        };
        let smaller =
            |rule: &Rule| Rule::new(rule.name().into(), side(rule.takes()), side(rule.gives()));
        let names = kept.iter().map(|&species| puzzle.species()[species].clone());
        Some(Self {
            puzzle: Puzzle::new(puzzle.name(), "", names.collect(), live().map(smaller).collect()),
            start: Forest(kept.iter().map(|&species| start[species]).collect()),
            whole_start: start.clone(),
            idle_animals: places.iter().positions(Option::is_none).map(|idle| start[idle]).sum(),
            places,
            rules,
        })
    }

    /// The search that takes the place of the whole one.
    pub fn job<'a>(&'a self, settings: &'a Settings) -> Job<'a> {
        settings.paths.note_taken(FastPath::Reduction);
        self.planned(settings)
    }

    /// As [`Self::job`], to plan with. The path is not yet noted as taken.
    pub fn planned<'a>(&'a self, settings: &'a Settings) -> Job<'a> {
        Job::new(&self.puzzle, &self.start, settings)
    }

    /// A count of the whole forest, given the counts of the reduced one.
    pub fn whole_count(&self, species: usize, reduced: impl Fn(usize) -> i64) -> i64 {
        self.places[species].map_or(self.whole_start[species] as i64, reduced)
    }

    /// A change of the reduced counts as one of the whole counts.
    pub fn whole_change(&self, change: &[i64]) -> Vec<i64> {
        self.places.iter().map(|place| place.map_or(0, |place| change[place])).collect()
    }

    /// A forest without its idle species.
    pub fn reduced_forest(&self, whole: &Forest) -> Forest {
        let kept = self.places.iter().positions(Option::is_some);
        Forest(kept.map(|species| whole[species]).collect())
    }

    /// A reduced forest with its idle species again.
    pub fn whole_forest(&self, reduced: &Forest) -> Forest {
        let count = |species| self.whole_count(species, |place| reduced[place] as i64) as u64;
        Forest((0..self.places.len()).map(count).collect())
    }

    /// The place of a rule of the smaller puzzle in the whole one.
    pub fn whole_rule(&self, rule: usize) -> usize {
        self.rules[rule]
    }

    /// A way in the smaller puzzle as one in the whole.
    pub fn whole_way(&self, way: Strategy) -> Strategy {
        way.renumbered(&self.rules)
    }

    /// The animals of the idle species.
    pub fn idle_animals(&self) -> u64 {
        self.idle_animals
    }

    /// An expression that has the values of `whole` at the reduced forests that the start reaches.
    /// There is none if it reads a class whose invariants are too large for gates.
    pub fn expression(&self, whole: &Expression) -> Option<Expression> {
        let mut circuit = Circuit::default();
        let mut is_possible = true;
        let term = whole.build(&mut circuit, |circuit: &mut Circuit, input| {
            is_possible &= !matches!(input, Input::Limb { .. });
            self.whole_input(circuit, input)
        });
        is_possible.then(|| Expression::new(&whole.to_string(), &circuit, term))
    }

    /// An input of the whole puzzle, in gates over those of the smaller one.
    pub fn whole_input(&self, circuit: &mut Circuit, input: Input) -> Wire {
        let with_idle_animals = |circuit: &mut Circuit| {
            let reduced = circuit.unbounded(input);
            circuit.with_constant(Arithmetic::Add, reduced, self.idle_animals as i64)
        };
        match input {
            Input::Count(species) => match self.places[species] {
                Some(place) => circuit.unbounded(Input::Count(place)),
                None => circuit.constant(self.whole_start[species] as i64),
            },
            Input::Population => with_idle_animals(circuit),
            Input::Number(measure @ (Measure::Best | Measure::Worst)) => {
                let reduced = circuit.measure(measure);
                let whole = with_idle_animals(circuit);
                circuit.select(reduced.never, reduced.value, whole)
            }
            Input::Member(set, species) => match self.places[species] {
                Some(place) => circuit.unbounded(Input::Member(set, place)),
                None if self.whole_start[species] == 0 => circuit.constant(0),
                // An idle species with animals is alive in every outcome.
                None => {
                    let settles = !circuit.measure(Measure::Best).never;
                    circuit.as_number(settles.into()).value
                }
            },
            _ => circuit.unbounded(input),
        }
    }

    /// What the search of the whole puzzle would have found.
    pub fn restore(&self, mut findings: Findings) -> Findings {
        let all = 0..self.places.len();
        if let Fate::Settles(measures) = &mut findings.fate {
            measures.best += self.idle_animals;
            measures.worst += self.idle_animals;
            for set in [&mut measures.winners, &mut measures.can_survive] {
                let is_alive = |&species: &usize| {
                    self.whole_count(species, |place| set.contains(&place).into()) > 0
                };
                *set = all.clone().filter(is_alive).collect();
            }
        }
        findings.end = findings.end.map(|end| self.whole_forest(&end));
        findings.way = findings.way.map(|way| self.whole_way(way));
        findings
    }
}

/// The places of the rules that are not dead, in ascending order.
fn live_rules(puzzle: &Puzzle, start: &Forest) -> Vec<usize> {
    // Each rule waits for the species that the start has too few of.
    let mut waiting_for = vec![Vec::new(); start.len()];
    let mut lacks = vec![0; puzzle.rules().len()];
    for (number, rule) in puzzle.rules().iter().enumerate() {
        for &(species, _) in rule.takes().iter().filter(|&&(species, count)| start[species] < count)
        {
            waiting_for[species].push(number);
            lacks[number] += 1;
        }
    }
    let mut ready = lacks.iter().positions(|&lacks| lacks == 0).collect_vec();
    while let Some(rule) = ready.pop() {
        for &(species, _) in puzzle.rules()[rule].changes().iter().filter(|(_, change)| *change > 0)
        {
            for other in std::mem::take(&mut waiting_for[species]) {
                lacks[other] -= 1;
                if lacks[other] == 0 {
                    ready.push(other);
                }
            }
        }
    }
    lacks.iter().positions(|&lacks| lacks == 0).collect()
}
