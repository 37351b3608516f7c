//! The forests of a diagram that are least by some sum over their edges: its shortest paths.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::edge::{END, Edge, Node};
use super::meter::{Meter, Metered};
use super::nodes::Level;
use super::order::Order;
use crate::explore::plan::diagram::cost;
use crate::forest::Forest;

/// Two sums, of which the second breaks ties.
type Price = [i64; 2];

/// What makes one forest less than another.
#[derive(Clone, Copy)]
pub enum Rank {
    /// Nothing does.
    Equal,
    Fewest,
    Most,
    MostThenNearest,
    NearestThenFewest,
}

impl Rank {
    fn price(self, count: u32, steps: u32) -> Price {
        let count = i64::from(count);
        match self {
            Self::Equal => [0, 0],
            Self::Fewest => [count, 0],
            Self::Most => [-count, 0],
            Self::MostThenNearest => [-count, steps.into()],
            Self::NearestThenFewest => [steps.into(), count],
        }
    }
}

/// The least forests of a set that is alone in its levels, and is not empty.
pub struct Least<'a, E> {
    levels: &'a [Level<E>],
    order: &'a Order,
    root: Node,
    rank: Rank,
    /// The least price from each node of each level to the end.
    prices: Vec<Vec<Price>>,
}

impl<'a, E: Edge> Least<'a, E> {
    pub fn new(levels: &'a [Level<E>], set: E, order: &'a Order, rank: Rank) -> Self {
        let prices = vec![vec![[0, 0]; END as usize + 1]; levels.len() + 1];
        let mut least = Self { levels, order, root: set.node(), rank, prices };
        for (at, level) in levels.iter().enumerate().rev() {
            let cheapest = |node| {
                let edges = level.fan(node).iter();
                edges.map(|(count, edge)| least.price(at, count, edge)).min().unwrap_or_default()
            };
            least.prices[at] = (0..level.len() as Node).map(cheapest).collect();
        }
        least
    }

    /// The least price of the paths that go on by an edge.
    fn price(&self, level: usize, count: u32, edge: E) -> Price {
        let own = self.rank.price(count, edge.steps());
        let rest = self.prices[level + 1][edge.node() as usize];
        [own[0] + rest[0], own[1] + rest[1]]
    }

    /// The counts of a node that lie on its cheapest paths, with the nodes that they lead to.
    fn cheapest(&self, level: usize, node: Node) -> impl Iterator<Item = (u32, Node)> {
        let least = self.prices[level][node as usize];
        let edges = self.levels[level].fan(node).iter();
        let edges = edges.filter(move |&(count, edge)| self.price(level, count, edge) == least);
        edges.map(|(count, edge)| (count, edge.node()))
    }

    /// Their population, if the rank goes by that first.
    pub fn population(&self) -> u64 {
        self.prices[0][self.root as usize][0].unsigned_abs()
    }

    /// The species that are alive in one of them.
    pub fn alive(&self) -> BTreeSet<usize> {
        let mut alive = BTreeSet::new();
        let mut nodes = vec![self.root];
        for level in 0..self.levels.len() {
            let edges = || nodes.iter().flat_map(|&node| self.cheapest(level, node));
            if edges().any(|(count, _)| count > 0) {
                alive.insert(self.order.species(level));
            }
            nodes = edges().map(|(_, node)| node).unique().collect();
        }
        alive
    }

    /// The first of them by their counts, in the declared order of the species.
    pub fn first(&self, meter: &mut Meter) -> Metered<Forest> {
        // For each node, the count and the next node on the first of its cheapest paths.
        let mut choices = vec![Vec::new(); self.levels.len()];
        for (at, level) in self.levels.iter().enumerate().rev() {
            for node in 0..level.len() as Node {
                let mut paths = self.cheapest(at, node);
                let mut first = paths.next().unwrap_or_default();
                for other in paths {
                    if self.comes_before(meter, &choices, at, other, first)? {
                        first = other;
                    }
                }
                choices[at].push(first);
            }
        }
        let mut counts = vec![0; self.levels.len()];
        let mut node = self.root;
        for (level, choices) in choices.iter().enumerate() {
            let (count, next) = choices[node as usize];
            counts[self.order.species(level)] = count.into();
            node = next;
        }
        Ok(Forest(counts))
    }

    /// Compares two paths from one node, by the first declared species at which they differ.
    fn comes_before(
        &self,
        meter: &mut Meter,
        choices: &[Vec<(u32, Node)>],
        top: usize,
        mut own: (u32, Node),
        mut other: (u32, Node),
    ) -> Metered<bool> {
        let mut deciding = self.order.species(top);
        let mut is_before = own.0 < other.0;
        for (level, choices) in choices.iter().enumerate().skip(top + 1) {
            if own.1 == other.1 {
                break;
            }
            meter.spend(cost::EDGE)?;
            own = choices[own.1 as usize];
            other = choices[other.1 as usize];
            if own.0 != other.0 && self.order.species(level) < deciding {
                deciding = self.order.species(level);
                is_before = own.0 < other.0;
            }
        }
        Ok(is_before)
    }
}
