//! Turns a query into stages and planes, and its circuit into one that reads those planes.
//!
//! No recurrence knows of the bound. Moves past it are left out, and one more stage finds the
//! forests that can reach such a move. There a measure is unknown.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::catalogue::Entry;
use super::query::Query;
use super::stage::{Limits, Plane, Seeds, Stage, Work};
use crate::expr::{Arithmetic, Aspect, Bounds, Circuit, Input, Nested, Wire};
use crate::lanes::Width;
use crate::measures::{Cycles, Extent, Measure};
use crate::puzzle::Trend;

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

    fn bind(&mut self, input: Input) -> Wire {
        self.bindings.bind(&self.limits, &mut self.circuit, input)
    }

    /// The narrowest lanes that hold `largest`, and one more number for `never`.
    fn width_for(&self, largest: i64) -> Width {
        Width::holding(largest as u64 + 1).max(self.limits.least_width)
    }

    fn add_plane(&mut self, plane: Plane, bounds: Bounds) -> Wire {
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

    /// The values of a measure's input, unless it is unknown.
    fn bounds(&self, input: Input) -> Bounds {
        let Limits { puzzle, max, most_moves, .. } = self.limits;
        let least = if puzzle.trend() == Trend::Falls { 0 } else { Input::NEVER };
        match (input, input.measure().map(Measure::extent)) {
            (Input::Word(_, word), _) => {
                let bits = Input::SET_BITS.min(puzzle.species().len() - word * Input::SET_BITS);
                Bounds::new(0, (1 << bits) - 1)
            }
            (Input::Number(_), Some(Extent::Population)) => Bounds::new(least, max),
            (Input::Number(_), Some(Extent::Moves)) => Bounds::new(least, most_moves),
            (Input::Number(_), Some(Extent::Rules)) => {
                Bounds::new(least, puzzle.rules().len() as i64)
            }
            _ => Bounds::new(0, 1),
        }
    }

    fn add_reference(&mut self, wanted: &[Input]) {
        for &input in wanted {
            let mut bounds = self.bounds(input);
            if matches!(input, Input::Number(_)) {
                bounds.low = Input::UNKNOWN;
            }
            let wire = self.add_plane(Plane::holding(input), bounds);
            self.bindings.0.insert(input, wire);
        }
    }

    fn add_measures(&mut self, wanted: &[Input]) {
        // The measures that are still to get a stage, for each word of the sets.
        let mut missing = BTreeMap::<usize, BTreeSet<Measure>>::new();
        let mut derives_steps = false;
        for &input in wanted {
            let (word, measure) = match input {
                Input::Word(set, word) => (word, set),
                Input::Number(Measure::Steps) if self.limits.equal_drop.is_some() => {
                    derives_steps = true;
                    (0, Measure::Best)
                }
                Input::Number(measure) => (0, measure),
                // Whether such a measure is unknown depends on its own value.
                Input::Unknown(measure) if Entry::of(measure).cycles == Cycles::Never => {
                    (0, measure)
                }
                _ => continue,
            };
            missing.entry(word).or_default().insert(measure);
        }
        for (word, mut measures) in missing {
            while let Some(entry) = Entry::covering(|measure| measures.contains(&measure)) {
                self.add_outcome_stage(entry, word);
                measures.retain(|measure| !entry.measures.contains(measure));
            }
        }
        if let Some(drop) = self.limits.equal_drop.filter(|_| derives_steps) {
            self.derive_steps(drop);
        }
        self.add_unknown(wanted);
    }

    /// Adds a recurrence that starts from the population and the species alive at each outcome.
    fn add_outcome_stage(&mut self, entry: &'static Entry, word: usize) {
        let species = word * Input::SET_BITS..self.limits.puzzle.species().len();
        let has_set = entry.measures.iter().any(|measure| measure.is_set());
        let mut alive = self.circuit.constant(0);
        for (bit, species) in species.take(if has_set { Input::SET_BITS } else { 0 }).enumerate() {
            let count = self.bind(Input::Count(species));
            let is_alive = self.circuit.with_constant(Arithmetic::Min, count, 1);
            let own = self.circuit.with_constant(Arithmetic::Mul, is_alive, 1 << bit);
            alive = self.circuit.arithmetic(Arithmetic::Add, alive, own);
        }
        let arguments = vec![self.bind(Input::Population), alive];
        let inputs = entry.measures.iter().map(|&measure| {
            if measure.is_set() { Input::Word(measure, word) } else { Input::Number(measure) }
        });
        let planes = inputs.clone().map(|input| self.bounds(input)).collect_vec();
        let wires = self.add_recurrence(entry, Seeds::Outcomes, arguments, &planes);
        for (input, wire) in inputs.zip(wires) {
            self.bindings.0.entry(input).or_insert(wire);
        }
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
        // A set has no `never`, so its largest value needs no room above it.
        let numbers = entry.measures.iter().zip(bounds).filter(|(measure, _)| !measure.is_set());
        let width = self.width_for(numbers.map(|(_, bounds)| bounds.high).max().unwrap_or(0));
        let plane = |(measure, &bounds): (&Measure, &Bounds)| {
            let counts_moves = measure.extent() == Extent::Moves;
            let plane = Plane { width, may_be_never: bounds.low < 0, holds: None, counts_moves };
            self.add_plane(plane, bounds)
        };
        entry.measures.iter().zip(bounds).map(plane).collect()
    }

    fn derive_steps(&mut self, drop: u64) {
        let population = self.bind(Input::Population);
        let best = self.bind(Input::Number(Measure::Best));
        let lost = self.circuit.arithmetic(Arithmetic::Sub, population, best);
        self.circuit.narrow(lost, Bounds::new(0, self.limits.max));
        let steps = self.circuit.with_constant(Arithmetic::Div, lost, drop as i64);
        self.bindings.0.insert(Input::Number(Measure::Steps), steps);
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
                let is_finite = self.circuit.at_least(self.bindings.0[&Input::Number(measure)], 0);
                is_unknown = self.circuit.and(is_unknown, is_finite);
            }
            let (then, otherwise) = match input {
                Input::Unknown(_) => (one, zero),
                Input::Word(..) => (zero, self.bindings.0[&input]),
                _ => (unknown, self.bindings.0[&input]),
            };
            anew.push((input, self.circuit.select(is_unknown, then, otherwise)));
        }
        self.bindings.0.extend(anew);
    }
}
