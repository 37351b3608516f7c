//! Counts and odds at each node of a small petgraph graph, straight from their definitions.

use itertools::Itertools;
use magic_forest::{BigRational, Fate, Forest, Graph};
use num_bigint::BigUint;
use num_traits::{One, Zero};
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;

#[derive(Debug)]
pub enum Exact {
    Fraction(BigRational),
    Count(BigUint),
    Word(&'static str),
}

pub struct Definitions<'g> {
    graph: &'g Graph<'g>,
    forests: Vec<&'g Forest>,
    /// The target and the weight of each move from each node.
    moves: Vec<Vec<(usize, BigRational)>>,
}

impl<'g> Definitions<'g> {
    pub fn new(graph: &'g Graph<'g>) -> Self {
        let plain = graph.petgraph();
        let moves = plain.node_indices().map(|node| {
            let weight = |rule: usize| graph.puzzle().rules()[rule].weight(&plain[node]);
            plain.edges(node).map(|edge| (edge.target().index(), weight(*edge.weight()))).collect()
        });
        Self { graph, forests: plain.node_weights().collect(), moves: moves.collect() }
    }

    fn each<T>(&self, value: impl FnMut(usize) -> T) -> Vec<T> {
        (0..self.forests.len()).map(value).collect()
    }

    fn is_stable(&self, node: usize) -> bool {
        self.graph.puzzle().is_stable(self.forests[node])
    }

    fn is_open(&self, node: usize) -> bool {
        self.graph.is_open(NodeIndex::new(node))
    }

    /// The nodes that play can come to, if it ends where it `stops`.
    fn reached(&self, start: usize, stops: &dyn Fn(usize) -> bool) -> Vec<usize> {
        let mut nodes = vec![start];
        let mut next = 0;
        while let Some(&node) = nodes.get(next) {
            for (to, _) in self.moves[node].iter().filter(|_| !stops(node)) {
                if !nodes.contains(to) {
                    nodes.push(*to);
                }
            }
            next += 1;
        }
        nodes
    }

    fn reaches(&self, start: usize, is_goal: impl Fn(usize) -> bool) -> bool {
        self.reached(start, &|_| false).into_iter().any(is_goal)
    }

    /// The sequences of 0, 1, 2, … moves from a node that end at a stable forest that `is_end`.
    fn ways(&self, start: usize, is_end: impl Fn(usize) -> bool) -> Vec<BigUint> {
        let mut ways = self.each(|node| BigUint::from(u8::from(node == start)));
        self.each(|_| {
            let mut ended = BigUint::ZERO;
            let mut next = self.each(|_| BigUint::ZERO);
            for (node, count) in ways.iter().enumerate().filter(|(_, count)| !count.is_zero()) {
                self.moves[node].iter().for_each(|(to, _)| next[*to] += count);
                if self.is_stable(node) && is_end(node) {
                    ended += count;
                }
            }
            ways = next;
            ended
        })
    }

    pub fn plays(&self) -> Vec<Exact> {
        let is_on_useful_cycle = self.each(|node| {
            self.moves[node].iter().any(|&(to, _)| self.reaches(to, |back| back == node))
                && self.reaches(node, |end| self.is_stable(end))
        });
        self.each(|start| {
            if self.reaches(start, |node| is_on_useful_cycle[node]) {
                Exact::Word("infinite")
            } else if self.reaches(start, |node| self.is_open(node)) {
                Exact::Word("unknown")
            } else {
                Exact::Count(self.ways(start, |_| true).iter().sum())
            }
        })
    }

    pub fn strategies(&self) -> Vec<Exact> {
        let fates = self.graph.fates();
        self.each(|start| match &fates[start] {
            Fate::Unknown => Exact::Word("unknown"),
            Fate::Never => Exact::Count(BigUint::ZERO),
            Fate::Settles(found) => {
                let ways = self.ways(start, |end| self.forests[end].population() == found.best);
                Exact::Count(ways[found.steps as usize].clone())
            }
        })
    }

    /// The expected `prize` where play stops, with `cost(total weight) / total weight` for each move.
    /// It is zero where play cannot stop, and means nothing where play may pass the bound.
    fn expected(
        &self,
        prize: impl Fn(usize) -> Option<i64>,
        cost: impl Fn(&BigRational) -> BigRational,
    ) -> Vec<BigRational> {
        let len = self.forests.len();
        let mut rows = self.each(|node| {
            let mut row = vec![BigRational::zero(); len + 1];
            if prize(node).is_some() || !self.reaches(node, |end| prize(end).is_some()) {
                row[node] = BigRational::one();
                row[len] = BigRational::from_integer(prize(node).unwrap_or(0).into());
                return row;
            }
            row[node] = self.moves[node].iter().map(|(_, weight)| weight).sum();
            row[len] = cost(&row[node]);
            self.moves[node].iter().for_each(|(to, weight)| row[*to] -= weight);
            row
        });
        for pivot in 0..len {
            let own = rows[pivot].iter().cloned().enumerate().filter(|(_, entry)| !entry.is_zero());
            let own = own.collect_vec();
            for other in (0..len).filter(|&other| other != pivot) {
                if !rows[other][pivot].is_zero() {
                    let factor = &rows[other][pivot] / &rows[pivot][pivot];
                    own.iter().for_each(|(at, entry)| rows[other][*at] -= &factor * entry);
                }
            }
        }
        self.each(|node| &rows[node][len] / &rows[node][node])
    }

    pub fn chance(&self, condition: impl Fn(&Forest) -> bool) -> Vec<Exact> {
        let holds = |node: usize| condition(self.forests[node]);
        let chances = self.expected(|node| holds(node).then_some(1), |_| BigRational::zero());
        self.each(|start| {
            let reached = self.reached(start, &holds);
            if reached.into_iter().any(|node| self.is_open(node) && !holds(node)) {
                return Exact::Word("unknown");
            }
            Exact::Fraction(chances[start].clone())
        })
    }

    pub fn mean(&self, value: impl Fn(&Forest) -> Option<i64>) -> Vec<Exact> {
        let value = |node: usize| value(self.forests[node]);
        let free = |_: &BigRational| BigRational::zero();
        let sums = self.expected(|end| self.is_stable(end).then(|| value(end).unwrap_or(0)), free);
        let settles = self.expected(|end| self.is_stable(end).then_some(1), free);
        self.each(|start| {
            if self.reaches(start, |node| self.is_open(node)) {
                Exact::Word("unknown")
            } else if settles[start].is_zero()
                || self.reaches(start, |end| self.is_stable(end) && value(end).is_none())
            {
                Exact::Word("never")
            } else {
                Exact::Fraction(&sums[start] / &settles[start])
            }
        })
    }

    /// `duration` or `time`, by the cost of a move.
    pub fn waiting(&self, cost: impl Fn(&BigRational) -> BigRational) -> Vec<Exact> {
        let waits = self.expected(|end| self.is_stable(end).then_some(0), cost);
        let components = self.graph.components();
        let traps = components.iter().filter(|component| component.is_trap);
        let traps = traps.map(|trap| trap.nodes[0].index()).collect_vec();
        self.each(|start| {
            if self.reaches(start, |node| traps.contains(&node)) {
                Exact::Word("never")
            } else if self.reaches(start, |node| self.is_open(node)) {
                Exact::Word("unknown")
            } else {
                Exact::Fraction(waits[start].clone())
            }
        })
    }
}
