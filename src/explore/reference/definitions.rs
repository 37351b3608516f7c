//! Each measure by its plain definition, on the explicit graph.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::NodeIndex;

use super::nested;
use crate::error::{Error, Fault, Result};
use crate::explore::Graph;
use crate::expr::{Circuit, Gate, Input, Oracle, Wire};
use crate::measures::{Fate, Measure};

pub struct Definitions<'g> {
    graph: &'g Graph<'g>,
    fates: OnceCell<Vec<Fate>>,
    /// The strongly connected components. A move leads only to its own or to an earlier one.
    components: OnceCell<Vec<Vec<NodeIndex>>>,
    /// All that has been asked. An [`Input::Nested`] is a gate of this.
    asked: RefCell<Circuit>,
    known: RefCell<HashMap<Input, Rc<[i64]>>>,
}

impl<'g> Definitions<'g> {
    /// `asked` has the nested measures that [`Self::values`] may be asked for.
    pub fn new(graph: &'g Graph, asked: Circuit) -> Self {
        Self {
            graph,
            fates: OnceCell::new(),
            components: OnceCell::new(),
            asked: asked.into(),
            known: RefCell::default(),
        }
    }

    /// Evaluates wires at one node.
    pub fn oracle(&self, node: NodeIndex) -> Box<Oracle<'_>> {
        Box::new(move |circuit, wires| {
            let wires = self.asked.borrow_mut().import(circuit, wires, Circuit::unbounded);
            Ok(self.evaluator(&wires)?(node))
        })
    }

    /// Evaluates wires of what has been asked, at any node.
    fn evaluator(&self, wires: &[Wire]) -> Result<impl Fn(NodeIndex) -> Vec<Option<i64>> + use<>> {
        let mut flat = Circuit::default();
        let wires = flat.flatten(&self.asked.borrow(), wires, Circuit::unbounded);
        let inputs = flat.gates().iter().copied().filter_map(Gate::input);
        let values: HashMap<_, _> =
            inputs.map(|input| self.values(input).map(|all| (input, all))).try_collect()?;
        Ok(move |node: NodeIndex| flat.evaluate(&wires, &|input| values[&input][node.index()]))
    }

    /// The value of an input at each node.
    pub fn values(&self, input: Input) -> Result<Rc<[i64]>> {
        if let Some(known) = self.known.borrow().get(&input) {
            return Ok(known.clone());
        }
        let nested = self.asked.borrow().nested_at(input);
        let values: Rc<[i64]> = match nested {
            Some((nested, aspect)) => {
                let overflow = |node: NodeIndex| Error::Evaluation {
                    expression: format!("{}(…)", nested.measure.name()),
                    fault: Fault::Overflow,
                    forest: self.graph.petgraph()[node].to_string(),
                };
                let evaluate = self.evaluator(&nested.wires())?;
                let argument =
                    |node| nested::Answer::of(&evaluate(node)).ok_or_else(|| overflow(node));
                let answers = nested::answers(self.graph, nested.measure, &argument)?;
                answers.into_iter().map(|answer| answer.aspect(aspect)).collect()
            }
            None => self.plain_values(input).into(),
        };
        self.known.borrow_mut().insert(input, values.clone());
        Ok(values)
    }

    fn plain_values(&self, input: Input) -> Vec<i64> {
        let forests = self.graph.petgraph().node_weights();
        let Some(measure) = input.measure() else {
            return forests.filter_map(|forest| input.at(forest, &Fate::Unknown)).collect();
        };
        let numbers = match measure {
            Measure::Best
            | Measure::Worst
            | Measure::Steps
            | Measure::Winners
            | Measure::CanSurvive => {
                let fates = self.fates.get_or_init(|| self.graph.fates());
                return forests
                    .zip(fates)
                    .filter_map(|(forest, fate)| input.at(forest, fate))
                    .collect();
            }
            Measure::Longest => {
                self.where_play_ends(|after| after.iter().max().map_or(0, |most| most + 1))
            }
            Measure::Grundy => self.where_play_ends(|after| {
                (0..).find(|value| !after.contains(value)).unwrap_or_default()
            }),
            Measure::Most | Measure::Least | Measure::Distance | Measure::CanReach => {
                unreachable!("a nested measure is a gate, and no input")
            }
        };
        if input == Input::Unknown(measure) {
            return numbers.into_iter().map(|number| (number == Input::UNKNOWN).into()).collect();
        }
        numbers
    }

    /// A number that follows from those after each move, and is `never` if moves can go on for ever.
    fn where_play_ends(&self, from_moves: impl Fn(&[i64]) -> i64) -> Vec<i64> {
        let graph = self.graph.petgraph();
        let mut numbers = vec![Input::NEVER; graph.node_count()];
        for &node in self.components.get_or_init(|| kosaraju_scc(graph)).iter().flatten() {
            // On a cycle, some move leads to a node that is still `never`, and so this stays so.
            let after: Vec<i64> = graph.neighbors(node).map(|to| numbers[to.index()]).collect();
            numbers[node.index()] = if after.contains(&Input::NEVER) {
                Input::NEVER
            } else if self.graph.is_open(node) || after.contains(&Input::UNKNOWN) {
                Input::UNKNOWN
            } else {
                from_moves(&after)
            };
        }
        numbers
    }
}
