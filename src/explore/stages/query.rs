//! What a caller wants to know of each forest.

use std::collections::BTreeSet;

use crate::expr::{Claim, Draft, Input, Wire};
use crate::measures::Measure;
use crate::puzzle::{Puzzle, Trend};

/// A circuit over counts and measures. The engine finds the measures that it reads, and no others.
#[derive(Clone, Default)]
pub struct Query {
    /// Its outputs are worked out for each block of forests that is read.
    pub draft: Draft,
    /// More wires of the circuit, whose measures are to be at hand in each layer.
    pub also: Vec<Wire>,
    /// Numbers that are compared along every move, each with how many values it has.
    pub labels: Vec<(Wire, u64)>,
    /// Whether the caller counts forests by value.
    pub is_tallied: bool,
    /// The caller reads no layer below this. Where no move changes the population, those are skipped.
    pub least_population: u64,
}

impl Query {
    /// A query whose outputs are these measures, with each set as its words.
    pub fn of_measures(measures: impl IntoIterator<Item = Measure>, species: usize) -> Self {
        let mut query = Self::default();
        for input in measures.into_iter().flat_map(|measure| Input::all_of(measure, species)) {
            let wire = query.draft.circuit.unbounded(input);
            query.draft.output(wire);
        }
        query
    }

    /// A query for a claim, and for the parts of it that explain a failure.
    pub fn of_claim(claim: &Claim) -> Self {
        let mut query = Self::default();
        for part in claim.parts().chain([claim.condition()]) {
            part.add_outputs(&mut query.draft);
        }
        query
    }

    /// The first layer that a sweep of this puzzle has to solve.
    pub fn first_layer(&self, puzzle: &Puzzle) -> u64 {
        if puzzle.trend() == Trend::Stays { self.least_population } else { 0 }
    }

    pub fn measures(&self) -> BTreeSet<Measure> {
        self.inputs().filter_map(Input::measure).collect()
    }

    /// Every input that the outputs and the other wires read.
    pub fn inputs(&self) -> impl Iterator<Item = Input> {
        self.draft.circuit.inputs_of(&[&self.draft.outputs[..], &self.also].concat())
    }
}
