//! A finished layer of orbits, which answers for any of its forests.

use itertools::Itertools;

use super::band::{Band, Engine};
use super::symmetry::Symmetry;
use crate::explore::stages::MARGIN;
use crate::expr::{BLOCK, Draft, Input, Inputs, Machine, Oracle, Program};
use crate::forest::Forest;
use crate::lanes::{ColumnMut, Vectors};

pub struct OrbitLayer<'a> {
    pub population: usize,
    pub(super) engine: &'a Engine<'a>,
    pub(super) band: &'a Band,
}

impl OrbitLayer<'_> {
    pub fn symmetry(&self) -> &Symmetry {
        &self.engine.plan.symmetry
    }

    /// How many orbits it has.
    pub fn orbits(&self) -> u64 {
        self.engine.numbering.sizes[self.population] as u64
    }

    /// A program for [`Self::read_with`]. It reads no measure that the query does not.
    pub fn compile(&self, draft: &Draft) -> Program {
        let (circuit, outputs) = self.engine.layout.lower(&draft.circuit, &draft.outputs);
        Program::new(&circuit, &outputs, self.engine.vectors)
    }

    /// Runs a machine on some forests of the layer, and shows it to `visit` after each block.
    pub fn read_with(
        &self,
        machine: &mut Machine,
        forests: impl Iterator<Item = Forest>,
        mut visit: impl FnMut(&Machine),
    ) {
        for forests in &forests.chunks(BLOCK) {
            machine.run(&Picked { layer: self, forests: forests.collect() });
            visit(machine);
        }
    }

    /// Evaluates wires at one forest. They read no measure that the query does not.
    pub fn oracle<'b>(&'b self, forest: &'b Forest) -> Box<Oracle<'b>> {
        Box::new(move |source, wires| {
            let (circuit, wires) = self.engine.layout.lower(source, wires);
            Ok(circuit.evaluate(&wires, &|input| self.input_at(input, forest)))
        })
    }

    fn input_at(&self, input: Input, forest: &Forest) -> i64 {
        match input {
            Input::Count(species) => forest[species] as i64,
            Input::Population => self.population as i64,
            Input::Plane(plane) => self.plane_at(plane, forest),
            _ => unreachable!("a query for orbits has no {input:?}"),
        }
    }

    fn plane_at(&self, number: usize, forest: &Forest) -> i64 {
        let Engine { layout, numbering, starts, .. } = self.engine;
        let representative = self.symmetry().representative(forest);
        let place = starts[self.population] + numbering.place(&representative);
        let stored = self.band.planes[number].column().get(MARGIN + place);
        let plane = &layout.planes[number];
        if layout.stages.iter().any(|stage| stage.has_set() && stage.planes.end == number + 1) {
            self.symmetry().rename(stored, &representative, forest)
        } else if plane.may_be_never && stored == plane.width.largest() {
            Input::NEVER
        } else {
            stored
        }
    }
}

/// Some forests of a layer, as a program sees them.
struct Picked<'a> {
    layer: &'a OrbitLayer<'a>,
    forests: Vec<Forest>,
}

impl Inputs for Picked<'_> {
    fn len(&self) -> usize {
        self.forests.len()
    }

    fn read(&self, _: Vectors, input: Input, mut out: ColumnMut) {
        if input == Input::Population {
            return out.fill(self.layer.population as i64);
        }
        for (lane, forest) in self.forests.iter().enumerate() {
            out.set(lane, self.layer.input_at(input, forest));
        }
    }
}
