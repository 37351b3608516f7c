//! Measures at every forest of a network, by the stages of a sweep and the backward BFS.

use itertools::Itertools;

use super::network::Network;
use super::stages::{self, Access, Digraph, Layout, Limits, MARGIN, Query, Seeds, Work};
use crate::error::Result;
use crate::expr::{
    BLOCK, Circuit, Draft, Expression, Input, Inputs, Machine, Oracle, Program, Value, Wire,
};
use crate::forest::Forest;
use crate::lanes::{Buffer, ColumnMut, Vectors, Width};
use crate::measures::{Cycles, Fate};
use crate::puzzle::Puzzle;
use crate::space::OWN_BAND;

/// A network, with the measures that a query reads. None is unknown, since no move is left out.
pub struct Reached<'n, 'p> {
    network: &'n Network<'p>,
    layout: Layout<'p>,
    /// Each has a margin before its first forest, as in a sweep.
    planes: Vec<Buffer>,
}

impl<'n, 'p> Reached<'n, 'p> {
    /// Works out the measures that some expressions read; nothing if they do not fit in memory.
    pub fn new(network: &'n Network<'p>, expressions: &[&Expression]) -> Result<Option<Self>> {
        let mut query = Query::default();
        for expression in expressions {
            expression.add_outputs(&mut query.draft);
        }
        Self::for_query(network, &query)
    }

    /// As [`Self::new`], for a query that has no labels.
    pub fn for_query(network: &'n Network<'p>, query: &Query) -> Result<Option<Self>> {
        let len = network.len();
        let limits = Limits {
            puzzle: network.puzzle,
            max: (0..len).map(|forest| network.population(forest) as i64).max().unwrap_or(0),
            has_bound: false,
            most_moves: len as i64,
            least_width: Width::Bits16,
            has_whole_sets: false,
            equal_drop: None,
            is_reference: false,
        };
        let mut reached = Self { network, layout: Layout::new(query, limits), planes: Vec::new() };
        if reached.layout.stages.is_empty() {
            return Ok(Some(reached));
        }
        let bytes = (len * reached.layout.bytes_per_forest()) as f64
            + BothWays::bytes(network)
            + stages::bfs_bytes(len as f64, len as f64);
        if bytes > network.room() as f64 {
            return Ok(None);
        }
        let graph = BothWays::new(network);
        for stage in 0..reached.layout.stages.len() {
            let planes = reached.solve(stage, &graph)?;
            reached.planes.extend(planes);
        }
        Ok(Some(reached))
    }

    /// The value of an expression at some forests. It reads no measure that the query does not.
    pub fn values(&self, expression: &Expression, forests: &[u32]) -> Result<Vec<Value>> {
        let mut draft = Draft::default();
        let outputs = expression.add_outputs(&mut draft);
        let is_condition = expression.is_condition();
        let mut values = Vec::with_capacity(forests.len());
        self.read(&draft, forests, &mut |some, results, overflow| {
            let failing = results.matches(outputs.fault).take(1).chain(overflow).min();
            if let Some(lane) = failing {
                // The slow way names the fault.
                let forest = some[lane] as usize;
                expression.evaluate_by(&self.network.forest(forest), &self.oracle(forest))?;
            }
            let (first, column) = (values.len(), results.column(outputs.value));
            values.extend((0..some.len()).map(|lane| match column.get(lane) {
                number if is_condition => Value::Truth(number == 1),
                number => Value::Number(number),
            }));
            results.matches(outputs.never).for_each(|lane| values[first + lane] = Value::Never);
            Ok(())
        })?;
        Ok(values)
    }

    /// Runs a draft on some forests. `visit` gets each block of them, the outputs there, and the
    /// first lane in which one overflows.
    pub fn read(&self, draft: &Draft, forests: &[u32], visit: &mut Visit) -> Result<()> {
        let (circuit, outputs) = self.layout.lower(&draft.circuit, &draft.outputs);
        self.run(&circuit, &outputs, forests, visit)
    }

    /// Evaluates wires at one forest. They read no measure that the query does not.
    pub fn oracle(&self, forest: usize) -> Box<Oracle<'_>> {
        Box::new(move |source, wires| {
            let (circuit, wires) = self.layout.lower(source, wires);
            Ok(circuit.evaluate(&wires, &|input| self.input_at(input, forest)))
        })
    }

    /// As [`Self::oracle`], where the network need not be kept.
    pub fn into_oracle(self, forest: usize) -> Box<Oracle<'p>> {
        let planes = (0..self.planes.len()).map(|plane| self.input_at(Input::Plane(plane), forest));
        let planes = planes.collect_vec();
        let (layout, counts) = (self.layout, self.network.forest(forest));
        Box::new(move |source, wires| {
            let (circuit, wires) = layout.lower(source, wires);
            Ok(circuit.evaluate(&wires, &|input| match input {
                Input::Plane(plane) => planes[plane],
                _ => of_counts(layout.limits.puzzle, &counts, input),
            }))
        })
    }

    /// The planes of one stage.
    fn solve(&self, number: usize, graph: &BothWays) -> Result<Vec<Buffer>> {
        let Self { network, layout, .. } = self;
        let stage = &layout.stages[number];
        let Work::Recurrence(entry, seeds) = stage.work else {
            unreachable!("a query of a network has no labels")
        };
        let width = layout.planes[stage.planes.start].width;
        let planes = stage.planes.clone().map(|_| Buffer::zeros(width, network.len() + MARGIN));
        let mut planes = planes.collect_vec();
        if entry.cycles == Cycles::Never {
            planes.iter_mut().for_each(|plane| plane.column_mut().fill_with_largest());
        } else {
            entry.open(width, self.access(&mut planes)).start_all();
            let forests = 0..network.len() as u32;
            let may_be_seed =
                |&forest: &u32| seeds == Seeds::Condition || network.is_stable(forest as usize);
            let forests = forests.filter(may_be_seed).collect_vec();
            self.run(
                &layout.circuit,
                &stage.arguments,
                &forests,
                &mut |some, results, overflow| {
                    if let Some(lane) = overflow {
                        return Err(stage.overflow_at(&network.forest(some[lane] as usize)));
                    }
                    let mut seed = |lane: usize, population, alive| {
                        entry.seed(population, alive, &mut |plane, value| {
                            planes[plane].column_mut().set(MARGIN + some[lane] as usize, value);
                        });
                    };
                    if seeds == Seeds::Condition {
                        results.matches(0).for_each(|lane| seed(lane, 0, 1));
                    } else {
                        let [population, alive] = [0, 1].map(|output| results.column(output));
                        (0..some.len()).for_each(|at| seed(at, population.get(at), alive.get(at)));
                    }
                    Ok(())
                },
            )?;
        }
        let progress = &network.settings.progress;
        entry.open(width, self.access(&mut planes)).backward_bfs(graph, progress)?;
        Ok(planes)
    }

    fn access<'b>(&self, planes: &'b mut [Buffer]) -> Access<'b> {
        let own = planes.iter_mut().map(Buffer::column_mut).collect();
        let vectors = self.network.plan.vectors;
        Access { vectors, own, offset: MARGIN, sources: &[], first_plane: 0 }
    }

    /// Runs wires of a circuit over counts and planes.
    fn run(
        &self,
        source: &Circuit,
        wires: &[Wire],
        forests: &[u32],
        visit: &mut Visit,
    ) -> Result<()> {
        // A program takes the population to be the same throughout a block, which here it is not.
        let mut circuit = Circuit::default();
        let wires = circuit.import(source, wires, |circuit: &mut Circuit, input| {
            let own = if input == Input::Population { POPULATION } else { input };
            circuit.input(own, source.bounds_of(input))
        });
        let program = Program::new(&circuit, &wires, self.network.plan.vectors);
        let mut machine = Machine::new(&program);
        for some in forests.chunks(BLOCK) {
            let overflow = machine.run(&Block { reached: self, forests: some });
            visit(some, &machine, overflow)?;
            self.network.settings.progress.check()?;
        }
        Ok(())
    }

    fn input_at(&self, input: Input, forest: usize) -> i64 {
        let network = self.network;
        match input {
            Input::Count(species) => network.count(forest, species) as i64,
            Input::Population | POPULATION => network.population(forest) as i64,
            Input::Plane(plane) => {
                let layout = &self.layout.planes[plane];
                let stored = self.planes[plane].column().get(MARGIN + forest);
                let is_never = layout.may_be_never && stored == layout.width.largest();
                if is_never { Input::NEVER } else { stored }
            }
            _ => of_counts(network.puzzle, &network.forest(forest), input),
        }
    }
}

fn of_counts(puzzle: &Puzzle, forest: &Forest, input: Input) -> i64 {
    match input {
        Input::Limb { invariant, limb } => puzzle.invariants()[invariant].limb(forest, limb),
        _ => input.at(forest, &Fate::Unknown).expect("the layout binds measures to planes"),
    }
}

/// Takes some forests, a machine that has just run on them, and the first lane that overflows.
pub type Visit<'v> = dyn FnMut(&[u32], &Machine, Option<usize>) -> Result<()> + 'v;

/// The population, as an input that may differ from lane to lane.
const POPULATION: Input = Input::Plane(usize::MAX);

struct Block<'a> {
    reached: &'a Reached<'a, 'a>,
    forests: &'a [u32],
}

impl Inputs for Block<'_> {
    fn len(&self) -> usize {
        self.forests.len()
    }

    fn read(&self, _: Vectors, input: Input, mut out: ColumnMut) {
        for (lane, &forest) in self.forests.iter().enumerate() {
            out.set(lane, self.reached.input_at(input, forest as usize));
        }
    }
}

/// A network with its moves reversed as well, in compressed sparse rows.
struct BothWays<'a> {
    network: &'a Network<'a>,
    firsts: Vec<u32>,
    sources: Vec<u32>,
}

impl<'a> BothWays<'a> {
    fn bytes(network: &Network) -> f64 {
        let moves: usize = (0..network.len()).map(|from| network.targets(from).count()).sum();
        ((network.len() + moves) * size_of::<u32>()) as f64
    }

    /// A counting sort by target, which fills the part of each from its end.
    fn new(network: &'a Network<'a>) -> Self {
        let len = network.len();
        let mut firsts = vec![0_u32; len + 1];
        (0..len).flat_map(|from| network.targets(from)).for_each(|to| firsts[to] += 1);
        for forest in 0..len {
            firsts[forest + 1] += firsts[forest];
        }
        let mut sources = vec![0; firsts[len] as usize];
        for from in 0..len {
            for to in network.targets(from) {
                firsts[to] -= 1;
                sources[firsts[to] as usize] = from as u32;
            }
        }
        Self { network, firsts, sources }
    }
}

impl Digraph for BothWays<'_> {
    fn len(&self) -> usize {
        self.network.len()
    }

    fn predecessors(&self, forest: u32, out: &mut Vec<u32>) {
        let [first, end] = [0, 1].map(|more| self.firsts[forest as usize + more] as usize);
        out.clear();
        out.extend_from_slice(&self.sources[first..end]);
    }

    fn successors(&self, forest: u32, out: &mut Vec<(usize, usize)>) {
        out.clear();
        out.extend(self.network.targets(forest as usize).map(|to| (OWN_BAND, to)));
    }
}
