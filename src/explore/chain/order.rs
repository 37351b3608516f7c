//! A topological order of a network's strongly connected components (SCCs).
//!
//! Kahn's method (1962) takes each forest once the last move into it has been passed, which is all
//! that is needed without cycles. What it leaves goes to Kosaraju's method, in petgraph.

use std::ops::Range;

use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use crate::explore::network::Network;

/// The memory for finding the components of a graph with cycles.
const COMPONENT_BYTES_PER_FOREST: usize = 96;
const COMPONENT_BYTES_PER_MOVE: usize = 20;

/// The forests that have an outcome, in an order in which moves lead forwards, except within an SCC.
pub struct Order {
    pub forests: Vec<u32>,
    /// The stretches of `forests` that are SCCs of two or more, each in ascending order.
    pub sccs: Vec<Range<usize>>,
    /// Whether each forest of the network has an outcome.
    pub settles: Vec<bool>,
}

impl Order {
    /// Gives nothing if finding the cycles would outgrow the memory limit.
    pub fn of(network: &Network) -> Option<Self> {
        let len = network.len();
        // Where no move leads back, the order of the BFS will do.
        if (0..len).all(|from| network.targets(from).all(|to| to > from)) {
            let forests = (0..len as u32).collect();
            return Some(Self { forests, sccs: Vec::new(), settles: vec![true; len] });
        }
        let onwards = |from: usize| network.targets(from).filter(move |&to| to != from);
        let mut waiting = vec![0_u32; len];
        (0..len).flat_map(onwards).for_each(|to| waiting[to] += 1);
        let mut forests =
            waiting.iter().positions(|&moves| moves == 0).map(|at| at as u32).collect_vec();
        let mut next = 0;
        while let Some(&from) = forests.get(next) {
            for to in onwards(from as usize) {
                waiting[to] -= 1;
                forests.extend((waiting[to] == 0).then_some(to as u32));
            }
            next += 1;
        }
        let left = (0..len).filter(|&from| waiting[from] > 0);
        let moves = left.flat_map(|from| onwards(from).map(move |to| (from as u32, to as u32)));
        let needed =
            len * COMPONENT_BYTES_PER_FOREST + moves.clone().count() * COMPONENT_BYTES_PER_MOVE;
        if forests.len() < len && needed as u64 > network.room() {
            return None;
        }
        let mut graph = DiGraph::<(), ()>::from_edges(moves);
        while forests.len() < len && graph.node_count() < len {
            graph.add_node(());
        }
        let components =
            kosaraju_scc(&graph).into_iter().rev().filter(|nodes| waiting[nodes[0].index()] > 0);
        let mut sccs: Vec<Range<usize>> = Vec::new();
        for mut nodes in components {
            nodes.sort_unstable();
            sccs.extend((nodes.len() > 1).then_some(forests.len()..forests.len() + nodes.len()));
            forests.extend(nodes.iter().map(|node| node.index() as u32));
        }
        Some(Self::keep_settling(network, &forests, &sccs))
    }

    /// Leaves out the forests that have no outcome.
    fn keep_settling(network: &Network, forests: &[u32], sccs: &[Range<usize>]) -> Order {
        let mut order =
            Order { forests: Vec::new(), sccs: Vec::new(), settles: vec![false; network.len()] };
        let groups = groups(forests, sccs);
        for group in groups.clone().rev() {
            let has_outcome = |&from: &u32| {
                network.is_stable(from as usize)
                    || network.targets(from as usize).any(|to| order.settles[to])
            };
            if group.iter().any(has_outcome) {
                group.iter().for_each(|&forest| order.settles[forest as usize] = true);
            }
        }
        for group in groups.filter(|group| order.settles[group[0] as usize]) {
            let start = order.forests.len();
            order.sccs.extend((group.len() > 1).then_some(start..start + group.len()));
            order.forests.extend(group);
        }
        order
    }

    /// Each SCC, and each other forest alone, in order.
    pub fn groups(&self) -> impl Iterator<Item = &[u32]> {
        groups(&self.forests, &self.sccs)
    }
}

fn groups<'a>(
    forests: &'a [u32],
    sccs: &'a [Range<usize>],
) -> impl DoubleEndedIterator<Item = &'a [u32]> + Clone {
    (0..=sccs.len()).flat_map(move |at| {
        let start = at.checked_sub(1).map_or(0, |before| sccs[before].end);
        let scc = sccs.get(at).cloned();
        let end = scc.as_ref().map_or(forests.len(), |scc| scc.start);
        forests[start..end].chunks(1).chain(scc.map(|scc| &forests[scc]))
    })
}
