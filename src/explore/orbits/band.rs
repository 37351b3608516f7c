//! What all threads of a job share, and the planes of the layers that are solved together.

use std::ops::Range;

use super::links::{Guards, Shift};
use super::numbering::OrbitNumbering;
use super::representatives::MOST_LISTED;
use crate::explore::plan::OrbitPlan;
use crate::explore::stages::{Layout, MARGIN};
use crate::expr::Program;
use crate::lanes::{Buffer, Vectors};
use crate::puzzle::Rule;

pub struct Engine<'a> {
    pub plan: &'a OrbitPlan<'a>,
    pub layout: &'a Layout<'a>,
    pub vectors: Vectors,
    pub numbering: OrbitNumbering,
    pub guards: Guards,
    /// The rules that lead to a lower band; those that stay inside one; and the reverses of those.
    pub downwards: Vec<Shift>,
    pub inside: Vec<Shift>,
    pub backwards: Vec<Shift>,
    /// The arguments of each stage, and then the outputs of the query.
    pub programs: Vec<Program>,
    /// Where each layer begins in its band.
    pub starts: Vec<usize>,
}

impl<'a> Engine<'a> {
    pub fn new(plan: &'a OrbitPlan<'a>) -> Self {
        let layout = &plan.layout;
        let vectors = plan.summary.vectors;
        let numbering = OrbitNumbering::new(&plan.symmetry, plan.sweep.max);
        let shift = |rule: &Rule| Shift::new(rule, &numbering);
        let outputs = layout.stages.iter().map(|stage| &stage.arguments).chain([&layout.outputs]);
        let mut starts = vec![0; numbering.sizes.len()];
        if plan.is_one_band() {
            for population in 1..starts.len() {
                starts[population] = starts[population - 1] + numbering.sizes[population - 1];
            }
        }
        Self {
            plan,
            layout,
            vectors,
            guards: Guards::new(&plan.rules, &numbering),
            downwards: plan.rules_to_lower_bands().map(shift).collect(),
            inside: plan.rules_inside_bands().map(shift).collect(),
            backwards: plan.rules_inside_bands().map(|rule| shift(&rule.reversed())).collect(),
            programs: outputs.map(|wires| Program::new(&layout.circuit, wires, vectors)).collect(),
            starts,
            numbering,
        }
    }

    /// The population that a rule leads to, if that is within the bound.
    pub fn layer_after(&self, shift: &Shift, population: usize) -> Option<usize> {
        population.checked_add_signed(shift.growth).filter(|&after| after < self.starts.len())
    }

    /// Cuts a layer into the places that are listed at a time.
    pub fn stretches(&self, population: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let size = self.numbering.sizes[population];
        (0..size).step_by(MOST_LISTED).map(move |start| start..size.min(start + MOST_LISTED))
    }
}

pub struct Band {
    pub populations: Range<usize>,
    /// How many orbits it has.
    pub len: usize,
    /// Each has a margin before its first orbit, as in a sweep.
    pub planes: Vec<Buffer>,
}

impl Band {
    pub fn new(engine: &Engine, populations: Range<usize>) -> Self {
        let len = engine.numbering.sizes[populations.clone()].iter().sum();
        let planes = engine.layout.planes.iter();
        let planes = planes.map(|plane| Buffer::zeros(plane.width, MARGIN + len)).collect();
        Self { populations, len, planes }
    }
}
