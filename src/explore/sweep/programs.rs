//! The programs of a sweep: one for the arguments of each stage, and one for the query.
//!
//! Sums over many species are not left to gates. The programs read them as inputs.

use itertools::Itertools;

use crate::explore::stages::Layout;
use crate::expr::{Bounds, Circuit, Gate, Input, Program, Wire};
use crate::lanes::{Vectors, Width};
use crate::space::{Geometry, WeightedSum};

pub struct Programs {
    pub stages: Vec<Program>,
    pub query: Program,
    /// What each [`Input::Sum`] is.
    pub sums: Vec<WeightedSum>,
}

impl Programs {
    pub fn new(layout: &Layout, geometry: &Geometry, vectors: Vectors) -> Self {
        let mut circuit = layout.circuit.clone();
        let candidates = invariants(&mut circuit, layout, geometry);
        let mut sums = Vec::new();
        for (wire, sum) in candidates.into_iter().chain(presences(layout, geometry)) {
            let fits = |Bounds { low, high }| high.max(-low) <= Width::Bits16.largest();
            if matches!(circuit.gates()[wire.gate()], Gate::Arithmetic(..))
                && circuit.bounds(wire.gate()).is_some_and(fits)
            {
                circuit.replace(wire, Input::Sum(sums.len()));
                sums.push(sum);
            }
        }
        let least_width = layout.limits.least_width;
        let compile = |outputs| Program::at_least(least_width, &circuit, outputs, vectors);
        let stages = layout.stages.iter().map(|stage| compile(&stage.arguments)).collect();
        Self { stages, query: compile(&layout.outputs), sums }
    }
}

/// The first few invariants with their wires, if the class is made of them.
fn invariants(
    circuit: &mut Circuit,
    layout: &Layout,
    geometry: &Geometry,
) -> Vec<(Wire, WeightedSum)> {
    let puzzle = layout.limits.puzzle;
    let is_finer = puzzle.has_finer_classes(layout.limits.max as u64);
    if puzzle.class_labels().is_some() || is_finer || !layout.has_labels() {
        return Vec::new();
    }
    let counts = Some(Bounds::new(0, layout.limits.max));
    let first = puzzle.class_invariants().take(WeightedSum::MOST / 2);
    first
        .filter_map(|invariant| {
            let (terms, modulus) = invariant.small()?;
            // Equal gates are shared, so this is the wire that the class reads.
            let wire = invariant.build(circuit, |circuit, input| circuit.input(input, counts))?;
            let is_small = modulus <= WeightedSum::LARGEST_MODULUS;
            is_small.then(|| (wire, WeightedSum::new(geometry, &terms, modulus)))
        })
        .collect()
}

/// The first few sets of living species, which seeds are made of, if a tail has tables.
fn presences(layout: &Layout, geometry: &Geometry) -> Vec<(Wire, WeightedSum)> {
    if geometry.tails.len() <= 2 {
        return Vec::new();
    }
    let first = layout.presences.iter().unique().take(WeightedSum::MOST / 2);
    first
        .map(|(wire, species)| (*wire, WeightedSum::of_presence(geometry, species.clone())))
        .collect()
}
