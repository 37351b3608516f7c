//! The measures that take an expression, each by its plain definition on the explicit graph.

use itertools::Itertools;
use petgraph::Direction;
use petgraph::graph::NodeIndex;

use crate::error::Result;
use crate::explore::Graph;
use crate::expr::Aspect;
use crate::measures::Measure;

/// The argument or the result of a measure at one forest. Numbers come before `never` in its order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    Number(i64),
    Never,
    Unknown,
}

impl Answer {
    /// From the three wires of an argument; nothing if one that matters overflows.
    pub fn of(wires: &[Option<i64>]) -> Option<Self> {
        Some(match (wires[2]?, wires[1]?) {
            (1, _) => Self::Unknown,
            (_, 1) => Self::Never,
            _ => Self::Number(wires[0]?),
        })
    }

    pub fn aspect(self, aspect: Aspect) -> i64 {
        match (aspect, self) {
            (Aspect::Value, Self::Number(number)) => number,
            (Aspect::Never, Self::Never) | (Aspect::Unknown, Self::Unknown) => 1,
            _ => 0,
        }
    }
}

type Argument<'a> = dyn Fn(NodeIndex) -> Result<Answer> + 'a;

/// The result at each node.
pub fn answers(graph: &Graph, measure: Measure, argument: &Argument) -> Result<Vec<Answer>> {
    let nodes = graph.petgraph().node_indices();
    let to_open = distances(graph, nodes.clone().filter(|&node| graph.is_open(node)));
    if matches!(measure, Measure::Most | Measure::Least) {
        let extremes = extremes(graph, measure == Measure::Most, argument)?;
        let answer = |(extreme, to_open): (Option<Answer>, Option<i64>)| match to_open {
            Some(_) => Answer::Unknown,
            None => extreme.unwrap_or(Answer::Never),
        };
        return Ok(extremes.into_iter().zip(to_open).map(answer).collect());
    }
    let truths: Vec<Answer> = nodes.clone().map(argument).try_collect()?;
    let to = |wanted| distances(graph, nodes.clone().filter(|node| truths[node.index()] == wanted));
    let (to_true, to_unknown) = (to(Answer::Number(1)), to(Answer::Unknown));
    let answer = |node: usize| {
        // A way that the graph does not show has at least so many moves.
        let hidden = to_unknown[node].into_iter().chain(to_open[node].map(|moves| moves + 1)).min();
        match (to_true[node], hidden) {
            (None, None) => Answer::Never,
            (Some(moves), _) if measure == Measure::CanReach => Answer::Number(moves),
            (Some(moves), _) if hidden.is_none_or(|other| moves <= other) => Answer::Number(moves),
            _ => Answer::Unknown,
        }
    };
    Ok((0..truths.len()).map(answer).collect())
}

/// The largest or the smallest argument over the outcomes of each node, if it has any.
fn extremes(graph: &Graph, is_largest: bool, argument: &Argument) -> Result<Vec<Option<Answer>>> {
    let mut extremes = vec![None; graph.petgraph().node_count()];
    for outcome in graph.stable() {
        let value = argument(outcome)?;
        for node in graph.bfs([outcome], Direction::Incoming).into_keys() {
            let own: &mut Answer = extremes[node.index()].get_or_insert(value);
            *own = if is_largest { value.max(*own) } else { value.min(*own) };
        }
    }
    Ok(extremes)
}

/// The fewest moves from each node to one of `goals`.
fn distances(graph: &Graph, goals: impl Iterator<Item = NodeIndex>) -> Vec<Option<i64>> {
    let mut distances = vec![None; graph.petgraph().node_count()];
    for (node, (moves, _)) in graph.bfs(goals, Direction::Incoming) {
        distances[node.index()] = Some(moves as i64);
    }
    distances
}
