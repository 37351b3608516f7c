//! A topological order of a graph's strongly connected components (SCCs), by Tarjan's method (1972).
//!
//! The depth-first search keeps its own stack, since a path may be millions of states long.

use std::ops::Range;

use super::markov::Graph;
use super::stop::{Stop, take_memory};

/// The memory for a state's numbers in the search.
const BYTES_PER_STATE: usize = 8;
/// The number of a state that the search has not met, and of one whose SCC is known.
const UNSEEN: u32 = 0;
const CLOSED: u32 = u32::MAX;

/// The states that can reach an exit, so ordered that moves lead forwards, except within an SCC.
pub struct Order {
    pub states: Vec<u32>,
    /// The stretches of `states` that are SCCs of two or more, each in ascending order.
    pub sccs: Vec<Range<usize>>,
    /// Whether each state of the graph can reach an exit.
    pub can_exit: Vec<bool>,
}

/// A state on the path of the search.
struct Visit<I> {
    state: u32,
    /// The least number of an open state that it is known to reach.
    lowest: u32,
    untried: I,
}

impl Order {
    /// The memory for the order of so many states.
    pub fn bytes(states: usize) -> u64 {
        (states * (size_of::<u32>() + size_of::<bool>() + size_of::<Range<usize>>() / 2)) as u64
    }

    pub fn of(graph: &impl Graph, room: u64) -> Result<Self, Stop> {
        let len = graph.len();
        let mut order = Self { states: Vec::new(), sccs: Vec::new(), can_exit: vec![false; len] };
        if (0..len).all(|from| graph.targets(from).all(|to| to >= from)) {
            (0..len as u32).rev().for_each(|state| order.add(graph, &mut [state]));
        } else {
            order.search(graph, take_memory((len * BYTES_PER_STATE) as u64, room)?)?;
        }
        let kept = order.states.len();
        order.states.reverse();
        order.sccs.reverse();
        order.sccs.iter_mut().for_each(|scc| *scc = kept - scc.end..kept - scc.start);
        Ok(order)
    }

    /// Adds each SCC after all those that it leads to.
    fn search(&mut self, graph: &impl Graph, room: u64) -> Result<(), Stop> {
        // An open state's number is its place in `open`, counted from 1.
        let mut numbers = vec![UNSEEN; graph.len()];
        let mut open = Vec::new();
        let mut path = Vec::new();
        for root in 0..graph.len() {
            let mut next = Some(root).filter(|&root| numbers[root] == UNSEEN);
            loop {
                if let Some(state) = next.take() {
                    open.push(state as u32);
                    numbers[state] = open.len() as u32;
                    let untried = graph.targets(state);
                    path.push(Visit { state: state as u32, lowest: numbers[state], untried });
                    take_memory(size_of_val(path.as_slice()) as u64, room)?;
                }
                let Some(visit) = path.last_mut() else { break };
                match visit.untried.next() {
                    Some(to) if numbers[to] == UNSEEN => next = Some(to),
                    Some(to) => visit.lowest = visit.lowest.min(numbers[to]),
                    None => {
                        let lowest = visit.lowest;
                        if lowest == numbers[visit.state as usize] {
                            let scc = &mut open[lowest as usize - 1..];
                            scc.iter().for_each(|&state| numbers[state as usize] = CLOSED);
                            self.add(graph, scc);
                            open.truncate(lowest as usize - 1);
                        }
                        path.pop();
                        if let Some(before) = path.last_mut() {
                            before.lowest = before.lowest.min(lowest);
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Adds an SCC in descending order, if it can reach an exit.
    fn add(&mut self, graph: &impl Graph, scc: &mut [u32]) {
        let can_exit = |&from: &u32| {
            graph.has_exit(from as usize)
                || graph.targets(from as usize).any(|to| self.can_exit[to])
        };
        if !scc.iter().any(can_exit) {
            return;
        }
        scc.sort_unstable();
        scc.iter().for_each(|&state| self.can_exit[state as usize] = true);
        let start = self.states.len();
        self.sccs.extend((scc.len() > 1).then_some(start..start + scc.len()));
        self.states.extend(scc.iter().rev());
    }

    /// Each SCC, and each other state alone, in order.
    pub fn groups(&self) -> impl DoubleEndedIterator<Item = &[u32]> {
        (0..=self.sccs.len()).flat_map(move |at| {
            let start = at.checked_sub(1).map_or(0, |before| self.sccs[before].end);
            let scc = self.sccs.get(at).cloned();
            let end = scc.as_ref().map_or(self.states.len(), |scc| scc.start);
            self.states[start..end].chunks(1).chain(scc.map(|scc| &self.states[scc]))
        })
    }

    /// Whether each state can reach one that is `marked`, by way of states that can reach an exit.
    pub fn can_reach(&self, graph: &impl Graph, mut marked: Vec<bool>) -> Vec<bool> {
        for group in self.groups().rev() {
            let reaches = |&from: &u32| {
                marked[from as usize] || graph.targets(from as usize).any(|to| marked[to])
            };
            if group.iter().any(reaches) {
                group.iter().for_each(|&state| marked[state as usize] = true);
            }
        }
        marked
    }
}
