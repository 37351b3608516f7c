//! Each measure by its plain definition, on the explicit graph.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::NodeIndex;

use crate::explore::Graph;
use crate::expr::{Input, Oracle};
use crate::measures::{Fate, Measure};

pub struct Definitions<'g> {
    graph: &'g Graph<'g>,
    fates: OnceCell<Vec<Fate>>,
    /// The strongly connected components. A move leads only to its own or to an earlier one.
    components: OnceCell<Vec<Vec<NodeIndex>>>,
    /// The values of the inputs that an oracle has been asked for.
    asked: RefCell<HashMap<Input, Vec<i64>>>,
}

impl<'g> Definitions<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        Self {
            graph,
            fates: OnceCell::new(),
            components: OnceCell::new(),
            asked: RefCell::default(),
        }
    }

    /// Evaluates wires at one node.
    pub fn oracle(&self, node: NodeIndex) -> Box<Oracle<'_>> {
        let at = move |input| {
            self.asked.borrow_mut().entry(input).or_insert_with(|| self.values(input))[node.index()]
        };
        Box::new(move |circuit, wires| Ok(circuit.evaluate(wires, &at)))
    }

    /// The value of an input at each node.
    pub fn values(&self, input: Input) -> Vec<i64> {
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
