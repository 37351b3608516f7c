//! The programs of a sweep: one for the arguments of each stage, and one for the query.

use crate::explore::stages::Layout;
use crate::expr::{Bounds, Circuit, Gate, Input, Program};
use crate::lanes::{Vectors, Width};
use crate::space::{Geometry, Tails, WeightedSum};

pub struct Programs {
    pub stages: Vec<Program>,
    pub query: Program,
    /// What each [`Input::Sum`] is.
    pub sums: Vec<WeightedSum>,
}

impl Programs {
    pub fn new(layout: &Layout, geometry: &Geometry, vectors: Vectors) -> Self {
        let mut circuit = layout.circuit.clone();
        let sums = replace_invariants(&mut circuit, layout, geometry);
        let least_width = layout.limits.least_width;
        let compile = |outputs| Program::at_least(least_width, &circuit, outputs, vectors);
        let stages = layout.stages.iter().map(|stage| compile(&stage.arguments)).collect();
        Self { stages, query: compile(&layout.outputs), sums }
    }
}

/// Turns the gates of the first few invariants into inputs, if the class is made of them.
fn replace_invariants(
    circuit: &mut Circuit,
    layout: &Layout,
    geometry: &Geometry,
) -> Vec<WeightedSum> {
    let puzzle = layout.limits.puzzle;
    if puzzle.class_labels().is_some() {
        return Vec::new();
    }
    let counts = Some(Bounds::new(0, layout.limits.max));
    let mut sums = Vec::new();
    let mut wires = Vec::new();
    for invariant in puzzle.class_invariants().take(Tails::MOST_SUMS) {
        // Equal gates are shared, so this is the wire that the class reads, if it reads any.
        let wire = invariant.build(circuit, |circuit, input| circuit.input(input, counts));
        let Some((wire, (terms, modulus))) = wire.zip(invariant.small()) else { continue };
        let is_narrow = |Bounds { low, high }| high.max(-low) <= Width::Bits16.largest();
        if matches!(circuit.gates()[wire.gate()], Gate::Arithmetic(..))
            && circuit.bounds(wire.gate()).is_some_and(is_narrow)
            && modulus <= WeightedSum::LARGEST_MODULUS
        {
            wires.push(wire);
            sums.push(WeightedSum::new(geometry, &terms, modulus));
        }
    }
    for (number, wire) in wires.into_iter().enumerate() {
        circuit.replace(wire, Input::Sum(number));
    }
    sums
}
