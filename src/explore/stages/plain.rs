//! The stages of the measures that take no expression.
//!
//! A set of species is stored in parts, each of which fits a lane of the stage that finds it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use itertools::Itertools;

use super::catalogue::Entry;
use super::layout::Layout;
use super::stage::{Limits, Plane, Seeds};
use crate::expr::{Arithmetic, Bounds, Input, Wire};
use crate::lanes::Width;
use crate::measures::{Cycles, Extent, Measure, SECOND_PLANE};
use crate::puzzle::Trend;

/// The wire of each measure and part. A number has only the part 0.
type Parts = BTreeMap<(Measure, usize), Wire>;

impl Layout<'_> {
    /// Gives each `wanted` input a plane for the reference to fill.
    pub(super) fn add_reference(&mut self, wanted: &[Input]) {
        for &input in wanted {
            let bounds = match input {
                Input::Number(measure) => Bounds::new(Input::UNKNOWN, self.bounds(measure).high),
                Input::Word(_, word) => set_bounds(self.species_of(word, Input::SET_BITS)),
                _ => Bounds::new(0, 1),
            };
            let wire = self.add_plane(Plane::holding(input), bounds);
            self.define(input, wire);
        }
    }

    pub(super) fn add_measures(&mut self, wanted: &[Input]) {
        let bits = self.bits_of_part(wanted);
        // The measures that are still to get a stage, for each part.
        let mut missing = BTreeMap::<usize, BTreeSet<Measure>>::new();
        let mut derived_drop = None;
        for &input in wanted {
            let (parts, measure) = match input {
                Input::Word(set, word) => (self.parts_of(word, bits), set),
                Input::Number(Measure::Steps) if self.limits.equal_drop.is_some() => {
                    derived_drop = self.limits.equal_drop;
                    (0..1, Measure::Best)
                }
                Input::Number(measure) => (0..1, measure),
                // Whether such a measure is unknown depends on its own value.
                Input::Unknown(measure) if Entry::of(measure).cycles == Cycles::Never => {
                    (0..1, measure)
                }
                _ => continue,
            };
            for part in parts {
                missing.entry(part).or_default().insert(measure);
            }
        }
        let found = self.add_stages(missing, bits);
        // Each stage of the winners finds `best` too, and any of them will do.
        for (&(measure, _), &wire) in found.iter().filter(|((each, _), _)| !each.is_set()) {
            self.define(Input::Number(measure), wire);
        }
        for &input in wanted {
            if let Input::Word(set, word) = input {
                let wire = self.word_from_parts(&found, set, word, bits);
                self.define(input, wire);
            }
        }
        if let Some(drop) = derived_drop {
            self.derive_steps(drop);
        }
        self.add_unknown(wanted);
    }

    /// The values of a measure that is a number, unless it is unknown.
    fn bounds(&self, measure: Measure) -> Bounds {
        let Limits { puzzle, max, most_moves, .. } = self.limits;
        let least = if puzzle.trend() == Trend::Falls { 0 } else { Input::NEVER };
        match measure.extent() {
            Extent::Population => Bounds::new(least, max),
            Extent::Moves => Bounds::new(least, most_moves),
            Extent::Rules => Bounds::new(least, puzzle.rules().len() as i64),
            Extent::Set | Extent::Argument => unreachable!("{measure:?} is no plain number"),
        }
    }

    /// How many species a part has: a byte's worth, if the numbers beside the winners fit in bytes.
    fn bits_of_part(&self, wanted: &[Input]) -> usize {
        if self.limits.has_whole_sets {
            return self.limits.puzzle.species().len();
        }
        let has_steps = wanted.contains(&Input::Number(Measure::Steps));
        let steps = if has_steps { self.limits.most_moves } else { 0 };
        if self.width_for(steps.max(self.limits.max)) == Width::Bits8 { 8 } else { Input::SET_BITS }
    }

    /// The species of a part or of a word, where each has so many `bits`.
    fn species_of(&self, part: usize, bits: usize) -> Range<usize> {
        part * bits..self.limits.puzzle.species().len().min((part + 1) * bits)
    }

    /// The parts that have a species of a word.
    fn parts_of(&self, word: usize, bits: usize) -> Range<usize> {
        let species = self.species_of(word, Input::SET_BITS);
        species.start / bits..species.end.div_ceil(bits)
    }

    fn add_stages(
        &mut self,
        mut missing: BTreeMap<usize, BTreeSet<Measure>>,
        bits: usize,
    ) -> Parts {
        let mut found = Parts::new();
        while let Some((part, mut measures)) = missing.pop_first() {
            while let Some(mut entry) = Entry::covering(|measure| measures.contains(&measure)) {
                measures.retain(|measure| !entry.measures.contains(measure));
                // The next part of the set goes into the same stage, where there is a plane for it.
                if let Some(wider) = entry.with_second_plane()
                    && let Some(next) = missing.get_mut(&(part + 1))
                    && next.remove(&wider.measures[entry.measures.len()])
                {
                    entry = wider;
                }
                for (key, wire) in self.add_outcome_stage(entry, part, bits) {
                    found.entry(key).or_insert(wire);
                }
            }
        }
        found
    }

    /// Adds a recurrence that starts from the population and the species alive at each outcome.
    fn add_outcome_stage(&mut self, entry: &'static Entry, first: usize, bits: usize) -> Parts {
        let mut alive = self.circuit.constant(0);
        let mut keys = Vec::new();
        let mut planes = Vec::new();
        let mut part = first;
        for &measure in entry.measures {
            keys.push((measure, part));
            if !measure.is_set() {
                planes.push(self.bounds(measure));
                continue;
            }
            let species = self.species_of(part, bits);
            planes.push(set_bounds(species.clone()));
            let presence = self.presence(species);
            let scale = if part == first { 1 } else { 1 << SECOND_PLANE };
            let presence = self.circuit.with_constant(Arithmetic::Mul, presence, scale);
            alive = self.circuit.arithmetic(Arithmetic::Add, alive, presence);
            part += 1;
        }
        let arguments = vec![self.bind(Input::Population), alive];
        let wires = self.add_recurrence(entry, Seeds::Outcomes, arguments, &planes);
        keys.into_iter().zip(wires).collect()
    }

    /// A bit for each of some species, which is set if it is alive.
    fn presence(&mut self, species: Range<usize>) -> Wire {
        let mut bits = self.circuit.constant(0);
        for (bit, species) in species.clone().enumerate() {
            let count = self.bind(Input::Count(species));
            let is_alive = self.circuit.with_constant(Arithmetic::Min, count, 1);
            let own = self.circuit.with_constant(Arithmetic::Mul, is_alive, 1 << bit);
            bits = self.circuit.arithmetic(Arithmetic::Add, bits, own);
        }
        self.presences.push((bits, species));
        bits
    }

    fn word_from_parts(&mut self, found: &Parts, set: Measure, word: usize, bits: usize) -> Wire {
        let whole = self.species_of(word, Input::SET_BITS);
        let pieces = self.parts_of(word, bits).map(|part| {
            let stored = self.species_of(part, bits);
            let shared = stored.start.max(whole.start)..stored.end.min(whole.end);
            let circuit = &mut self.circuit;
            let skipped = shared.start - stored.start;
            let mut piece =
                circuit.with_constant(Arithmetic::Div, found[&(set, part)], 1 << skipped);
            if shared.end < stored.end {
                piece = circuit.with_constant(Arithmetic::Mask, piece, (1 << shared.len()) - 1);
            }
            circuit.with_constant(Arithmetic::Mul, piece, 1 << (shared.start - whole.start))
        });
        let pieces = pieces.collect_vec();
        self.circuit.sum(pieces)
    }

    fn derive_steps(&mut self, drop: u64) {
        let population = self.bind(Input::Population);
        let best = self.bind(Input::Number(Measure::Best));
        let lost = self.circuit.arithmetic(Arithmetic::Sub, population, best);
        self.circuit.narrow(lost, Bounds::new(0, self.limits.max));
        let steps = self.circuit.with_constant(Arithmetic::Div, lost, drop as i64);
        self.define(Input::Number(Measure::Steps), steps);
    }

    /// Binds each `wanted` input anew, to say that it is unknown where it is.
    fn add_unknown(&mut self, wanted: &[Input]) {
        let reaches_bound = self.reaches_bound();
        let [unknown, zero, one] = [Input::UNKNOWN, 0, 1].map(|value| self.circuit.constant(value));
        let mut anew = Vec::new();
        for &input in wanted {
            let measure = input.measure().expect("only measures are wanted");
            let mut is_unknown = reaches_bound;
            if Entry::of(measure).cycles == Cycles::Never {
                // A cycle within the bound settles it, whatever lies beyond.
                let value = self.bind(Input::Number(measure));
                let is_finite = self.circuit.at_least(value, 0);
                is_unknown = self.circuit.and(is_unknown, is_finite);
            }
            let (then, otherwise) = match input {
                Input::Unknown(_) => (one, zero),
                Input::Word(..) => (zero, self.bind(input)),
                _ => (unknown, self.bind(input)),
            };
            anew.push((input, self.circuit.select(is_unknown, then, otherwise)));
        }
        anew.into_iter().for_each(|(input, wire)| self.define(input, wire));
    }
}

/// The values of a set that has a bit for each of these species.
fn set_bounds(species: Range<usize>) -> Bounds {
    Bounds::new(0, (1 << species.len()) - 1)
}
