//! Turns a query into stages and planes, and its circuit into one that reads those planes.
//!
//! No recurrence knows of the bound. Moves past it are left out, and one more stage finds the
//! forests that can reach such a move. There a measure is unknown.

use std::ops::Range;

use itertools::Itertools;

use super::catalogue::Entry;
use super::query::Query;
use super::stage::{Limits, Plane, Seeds, Stage, Work};
use crate::expr::{Arithmetic, Aspect, Bounds, Circuit, Input, Nested, Wire};
use crate::lanes::Width;
use crate::measures::{Extent, Measure};

/// The wires of the layout's circuit that a nested measure comes to.
#[derive(Clone, Copy)]
pub struct Found {
    pub value: Wire,
    pub never: Wire,
    pub unknown: Wire,
}

#[derive(Clone)]
pub struct Layout<'p> {
    pub limits: Limits<'p>,
    pub stages: Vec<Stage>,
    pub planes: Vec<Plane>,
    /// A circuit over counts and planes, with the query's outputs and the stages' arguments.
    pub circuit: Circuit,
    pub outputs: Vec<Wire>,
    /// All that has been asked, with its nested measures. An [`Input::Nested`] is a gate of this.
    pub asked: Circuit,
    /// The wires that have a bit for each of some species, which is set if it is alive.
    pub presences: Vec<(Wire, Range<usize>)>,
    bindings: Bindings,
    /// The nested measures that have their stages, by their arguments in `asked`.
    found: foldhash::HashMap<Nested, Found>,
    /// The condition that a move past the bound can be reached, once it has its stage.
    reaches_bound: Option<Wire>,
}

/// The wire of the layout's circuit that stands for each input that the engine finds.
#[derive(Clone, Default)]
struct Bindings(foldhash::HashMap<Input, Wire>);

/// The input whose plane supplies `input`.
fn stored_as(input: Input) -> Input {
    match input {
        Input::Member(set, species) => Input::Word(set, species / Input::SET_BITS),
        other => other,
    }
}

impl Bindings {
    fn bind(&self, limits: &Limits, circuit: &mut Circuit, input: Input) -> Wire {
        match input {
            Input::Count(_) | Input::Population => {
                circuit.input(input, Some(Bounds::new(0, limits.max)))
            }
            Input::Limb { .. } => {
                circuit.input(input, Some(Bounds::new(0, (1 << Input::LIMB_BITS) - 1)))
            }
            Input::Member(_, species) => {
                let bit = 1 << (species % Input::SET_BITS);
                circuit.with_constant(Arithmetic::Mask, self.0[&stored_as(input)], bit)
            }
            Input::Number(_)
            | Input::Word(..)
            | Input::Unknown(_)
            | Input::Label(_)
            | Input::Sum(_)
            | Input::Plane(_)
            | Input::Nested(_) => self.0[&input],
        }
    }
}

impl<'p> Layout<'p> {
    pub fn new(query: &Query, limits: Limits<'p>) -> Self {
        let mut layout = Self {
            limits,
            stages: Vec::new(),
            planes: Vec::new(),
            circuit: Circuit::default(),
            outputs: Vec::new(),
            asked: Circuit::default(),
            presences: Vec::new(),
            bindings: Bindings::default(),
            found: foldhash::HashMap::default(),
            reaches_bound: None,
        };
        for (at, &(wire, values)) in query.labels.iter().enumerate() {
            let label = layout.import(&query.draft.circuit, &[wire])[0];
            let label = if limits.is_reference { label } else { layout.add_label(label, values) };
            layout.bindings.0.insert(Input::Label(at), label);
        }
        let is_plain = |measure| Measure::ALL.contains(&measure);
        let wanted = query.inputs().filter(|input| input.measure().is_some_and(is_plain));
        let wanted = wanted.map(stored_as).unique().collect_vec();
        if limits.is_reference {
            layout.add_reference(&wanted);
        } else if !wanted.is_empty() {
            layout.add_measures(&wanted);
        }
        layout.outputs = layout.import(&query.draft.circuit, &query.draft.outputs);
        layout.import(&query.draft.circuit, &query.also);
        layout
    }

    /// Some more wires as a circuit over counts and planes. They read no measure that the query
    /// does not.
    pub fn lower(&self, source: &Circuit, wires: &[Wire]) -> (Circuit, Vec<Wire>) {
        let mut layout = self.clone();
        let wires = layout.import(source, wires);
        assert_eq!(layout.planes.len(), self.planes.len(), "a bug: the query lacks a measure");
        (layout.circuit, wires)
    }

    pub fn has_labels(&self) -> bool {
        self.stages.iter().any(|stage| matches!(stage.work, Work::Label))
    }

    /// The memory for one forest.
    pub fn bytes_per_forest(&self) -> usize {
        self.planes.iter().map(|plane| plane.width.bytes()).sum()
    }

    /// Copies wires into the layout's circuit, and adds stages for the nested measures that they read.
    fn import(&mut self, source: &Circuit, wires: &[Wire]) -> Vec<Wire> {
        let wires = self.asked.import(source, wires, Circuit::unbounded);
        for input in self.asked.needed_for(&wires).into_iter().map(Input::Nested) {
            if let Some((nested, aspect)) = self.asked.nested_at(input)
                && !self.bindings.0.contains_key(&input)
            {
                let wire = self.aspect_of(nested, aspect);
                self.bindings.0.insert(input, wire);
            }
        }
        self.flatten(&wires)
    }

    fn flatten(&mut self, asked: &[Wire]) -> Vec<Wire> {
        let bind = |circuit: &mut Circuit, input| self.bindings.bind(&self.limits, circuit, input);
        self.circuit.flatten(&self.asked, asked, bind)
    }

    fn aspect_of(&mut self, nested: Nested, aspect: Aspect) -> Wire {
        let found = self.found.get(&nested).copied().unwrap_or_else(|| {
            if self.limits.is_reference {
                return self.add_nested_reference(nested);
            }
            let wires = self.flatten(&nested.wires());
            self.add_nested(nested.with_wires([wires[0], wires[1], wires[2]]))
        });
        self.found.insert(nested, found);
        let wire = match aspect {
            Aspect::Value => found.value,
            Aspect::Never => found.never,
            Aspect::Unknown => found.unknown,
        };
        self.circuit.as_number(wire.into()).value
    }

    /// Gives each aspect of a nested measure a plane for the reference to fill.
    fn add_nested_reference(&mut self, nested: Nested) -> Found {
        let [value, never, unknown] =
            [Aspect::Value, Aspect::Never, Aspect::Unknown].map(|aspect| {
                let input = Input::Nested(self.asked.nested(nested, aspect).gate());
                self.planes.push(Plane::holding(input));
                self.circuit.unbounded(Input::Plane(self.planes.len() - 1))
            });
        Found { value, never, unknown }
    }

    /// The wire of the layout's circuit that stands for an input.
    pub(super) fn bind(&mut self, input: Input) -> Wire {
        self.bindings.bind(&self.limits, &mut self.circuit, input)
    }

    /// From now on `wire` stands for the input.
    pub(super) fn define(&mut self, input: Input, wire: Wire) {
        self.bindings.0.insert(input, wire);
    }

    /// The narrowest lanes that hold `largest`, and one more number for `never`.
    pub(super) fn width_for(&self, largest: i64) -> Width {
        Width::holding(largest as u64 + 1).max(self.limits.least_width)
    }

    pub(super) fn add_plane(&mut self, plane: Plane, bounds: Bounds) -> Wire {
        self.planes.push(plane);
        self.circuit.input(Input::Plane(self.planes.len() - 1), Some(bounds))
    }

    fn add_label(&mut self, label: Wire, values: u64) -> Wire {
        let first = self.planes.len();
        self.stages.push(Stage {
            name: "class",
            work: Work::Label,
            planes: first..first + 1,
            arguments: vec![label],
        });
        let largest = (values - 1) as i64;
        // The comparison counts a forest's moves in the label's lanes.
        let width = self.width_for(largest.max(self.limits.puzzle.rules().len() as i64));
        let plane = Plane { width, may_be_never: false, holds: None, counts_moves: false };
        self.add_plane(plane, Bounds::new(0, largest))
    }

    /// Adds a stage whose planes have these bounds, and gives the wire of each.
    pub(super) fn add_recurrence(
        &mut self,
        entry: &'static Entry,
        seeds: Seeds,
        arguments: Vec<Wire>,
        bounds: &[Bounds],
    ) -> Vec<Wire> {
        let first = self.planes.len();
        let planes = first..first + bounds.len();
        let (name, work) = (entry.measures[0].name(), Work::Recurrence(entry, seeds));
        self.stages.push(Stage { name, work, planes, arguments });
        // A set has no `never`, and may have a bit in the place of the sign.
        let width = |(measure, bounds): (&Measure, &Bounds)| {
            let of_set = Width::holding(bounds.high as u64 / 2).max(self.limits.least_width);
            if measure.is_set() { of_set } else { self.width_for(bounds.high) }
        };
        let width = entry.measures.iter().zip(bounds).map(width).fold(entry.least_width, Ord::max);
        let plane = |(measure, &bounds): (&Measure, &Bounds)| {
            let counts_moves = measure.extent() == Extent::Moves;
            let plane = Plane { width, may_be_never: bounds.low < 0, holds: None, counts_moves };
            if bounds.high <= width.largest() {
                return self.add_plane(plane, bounds);
            }
            let signed = self.add_plane(plane, Bounds::new(-width.largest() - 1, width.largest()));
            self.circuit.with_constant(Arithmetic::Mask, signed, bounds.high)
        };
        entry.measures.iter().zip(bounds).map(plane).collect()
    }

    /// The condition that some move leads past the bound.
    pub(super) fn leaves(&mut self) -> Wire {
        let Limits { puzzle, max, has_bound, .. } = self.limits;
        let bind = |circuit: &mut Circuit, input| self.bindings.bind(&self.limits, circuit, input);
        let rules = puzzle.rules().iter().filter(|_| has_bound);
        let leaving = rules.map(|rule| rule.leaves(max, &mut self.circuit, bind)).collect_vec();
        self.circuit.any(leaving)
    }

    /// The condition that a move past the bound can be reached.
    pub(super) fn reaches_bound(&mut self) -> Wire {
        let reaches = self.reaches_bound.unwrap_or_else(|| {
            let leaves = self.leaves();
            self.add_reachable(leaves)
        });
        *self.reaches_bound.insert(reaches)
    }
}
