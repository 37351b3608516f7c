//! The reachability graph, held whole by petgraph: for export, for components, and as the plain
//! reference that the fast paths are checked against. It shares no numbering or packing with them.

use std::collections::VecDeque;

use foldhash::HashMap;
use itertools::Itertools;
use petgraph::Direction;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;

use crate::error::Result;
use crate::explore::incomplete::MAX_COUNT;
use crate::explore::search::{self, Findings, Job};
use crate::explore::{Incomplete, Part, Strategy, Totals};
use crate::forest::Forest;
use crate::measures::Fate;
use crate::puzzle::{Puzzle, Rule};
use crate::settings::Settings;
use crate::space;

const BYTES_PER_MOVE: usize = 32;
/// petgraph numbers its nodes and edges in 32 bits.
const MAX_MOVES: usize = i32::MAX as usize;

/// Forests, and the moves between them. [`Search::graph`](crate::Search::graph) and
/// [`Sweep::graph`](crate::Sweep::graph) make one.
///
/// ```
/// use magic_forest::{Puzzle, Search};
///
/// let puzzle = Puzzle::load("classic")?;
/// let graph = Search::new(&puzzle, &puzzle.forest([1, 1, 1])?).graph()?;
/// assert_eq!((graph.petgraph().node_count(), graph.petgraph().edge_count()), (4, 3));
/// # Ok::<(), magic_forest::Error>(())
/// ```
#[derive(Debug)]
pub struct Graph<'p> {
    puzzle: &'p Puzzle,
    graph: DiGraph<Forest, usize>,
    /// The forests with a move that is not in the graph, in ascending order.
    open: Vec<NodeIndex>,
    moves_left_out: u64,
    incomplete: Option<Incomplete>,
    has_start: bool,
}

/// Forests that can all reach each other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Component {
    /// Its nodes, in ascending order.
    pub nodes: Vec<NodeIndex>,
    /// Moves go on for ever in it, and none leads out.
    pub is_trap: bool,
}

/// How a BFS came to a node: after so many moves, and by which.
type Arrival = (u64, Option<EdgeIndex>);

impl<'p> Graph<'p> {
    /// The memory for a graph of so many forests, with their fates.
    pub(crate) fn bytes(puzzle: &Puzzle, forests: f64) -> f64 {
        let likely_moves = puzzle.rules().len().min(16);
        forests * (Self::bytes_per_forest(puzzle) + BYTES_PER_MOVE * likely_moves) as f64
    }

    fn bytes_per_forest(puzzle: &Puzzle) -> usize {
        400 + 16 * puzzle.species().len()
    }

    /// Every forest with a population of at most `max`, in order.
    pub(crate) fn up_to(puzzle: &'p Puzzle, max: u64, settings: &Settings) -> Result<Self> {
        let species = puzzle.species().len();
        let rules_by_need = puzzle.rules().iter().map(Rule::animals_taken).counts();
        let bytes = |max: u64| {
            let moves = rules_by_need.iter().sorted().filter_map(|(&need, &rules)| {
                Some(rules as f64 * space::forests_up_to(species, max.checked_sub(need)?))
            });
            let forests = space::forests_up_to(species, max);
            let counted = forests * Self::bytes_per_forest(puzzle) as f64
                + moves.sum::<f64>() * BYTES_PER_MOVE as f64;
            counted.max(Self::bytes(puzzle, forests))
        };
        settings.admit(
            || format!("the graph up to N = {max}"),
            max,
            bytes,
            |max| format!("the largest bound that fits is {max}"),
        )?;
        let mut forests = vec![Forest(vec![0; species])];
        for species in 0..species {
            for known in 0..forests.len() {
                for count in 1..=max - forests[known].population() {
                    let mut forest = forests[known].clone();
                    forest.0[species] = count;
                    forests.push(forest);
                }
            }
        }
        forests.sort_unstable();
        settings.progress.start(Some(forests.len() as u64));
        Self::explore(puzzle, forests, 0, &Incomplete::PopulationBound { max }, settings)
    }

    /// Every forest that `start` can reach, nearest first, as far as memory allows.
    /// It is short for [`Search::graph`](crate::Search::graph).
    ///
    /// # Errors
    /// The graph is sure not to fit in memory, or the job was cancelled.
    pub fn from_start(puzzle: &'p Puzzle, start: &Forest, settings: &Settings) -> Result<Self> {
        search::admit(puzzle, start, settings, "the graph", |forests, _| {
            Self::bytes(puzzle, forests)
        })?;
        Self::within_memory(puzzle, start, settings)
    }

    pub(in crate::explore) fn within_memory(
        puzzle: &'p Puzzle,
        start: &Forest,
        settings: &Settings,
    ) -> Result<Self> {
        let room = settings.memory_limit() as f64 / Self::bytes(puzzle, 1.0);
        settings.progress.start(None);
        let job = Job::new(puzzle, start, settings);
        let full = job.out_of_memory(Part::Graph);
        let graph = Self::explore(puzzle, vec![start.clone()], room as usize, &full, settings)?;
        let incomplete =
            graph.incomplete.map(|why| search::settle_finiteness(job, why)).transpose()?;
        Ok(Self { has_start: true, incomplete, ..graph })
    }

    /// Makes every move from `forests`, and from new forests while there are fewer than `room`.
    /// `full` is why a move is left out after that.
    fn explore(
        puzzle: &'p Puzzle,
        forests: Vec<Forest>,
        room: usize,
        full: &Incomplete,
        settings: &Settings,
    ) -> Result<Self> {
        let mut graph = DiGraph::new();
        let mut nodes: HashMap<Forest, NodeIndex> =
            forests.into_iter().map(|forest| (forest.clone(), graph.add_node(forest))).collect();
        let mut open = Vec::new();
        let mut moves_left_out = 0;
        let mut incomplete = None;
        let mut next = 0;
        while next < graph.node_count() {
            let from = NodeIndex::new(next);
            for (number, rule) in puzzle.rules().iter().enumerate() {
                let Some(after) = rule.apply(&graph[from]) else { continue };
                let bytes = nodes.len() * Self::bytes_per_forest(puzzle)
                    + graph.edge_count() * BYTES_PER_MOVE;
                let is_full = bytes as u64 > settings.memory_limit()
                    || nodes.len() >= room && !nodes.contains_key(&after);
                let obstacle = if is_full {
                    Some(full.clone())
                } else if graph.edge_count() == MAX_MOVES {
                    Some(Incomplete::MoveLimit { limit: MAX_MOVES as u64 })
                } else {
                    let past = after.iter().position(|&count| count > MAX_COUNT);
                    past.map(|at| Incomplete::CountLimit { species: puzzle.species()[at].clone() })
                };
                if obstacle.is_some() {
                    incomplete = incomplete.or(obstacle);
                    moves_left_out += 1;
                    open.extend((open.last() != Some(&from)).then_some(from));
                    continue;
                }
                let to = *nodes.entry(after).or_insert_with_key(|new| graph.add_node(new.clone()));
                graph.add_edge(from, to, number);
            }
            next += 1;
            settings.progress.advance(1)?;
        }
        Ok(Self { puzzle, graph, open, moves_left_out, incomplete, has_start: false })
    }

    /// The puzzle whose graph this is.
    pub fn puzzle(&self) -> &'p Puzzle {
        self.puzzle
    }

    /// The graph itself. An edge's weight is the place of its rule in the puzzle.
    pub fn petgraph(&self) -> &DiGraph<Forest, usize> {
        &self.graph
    }

    /// Why the first move that is left out is so, if any is.
    pub fn incomplete(&self) -> Option<&Incomplete> {
        self.incomplete.as_ref()
    }

    /// Whether no move is left out.
    pub fn is_complete(&self) -> bool {
        self.incomplete.is_none()
    }

    /// Whether some move from this forest is left out.
    pub fn is_open(&self, node: NodeIndex) -> bool {
        self.open.binary_search(&node).is_ok()
    }

    pub(crate) fn stable(&self) -> impl Iterator<Item = NodeIndex> {
        self.graph.node_indices().filter(|&node| self.puzzle.is_stable(&self.graph[node]))
    }

    pub(crate) fn totals(&self) -> Totals {
        Totals {
            forests: self.graph.node_count() as u64,
            moves: self.graph.edge_count() as u64 + self.moves_left_out,
            stable: self.stable().count() as u64,
        }
    }

    /// The fate of each node, by a backward BFS from each stable forest.
    pub fn fates(&self) -> Vec<Fate> {
        let mut fates = vec![Fate::Never; self.graph.node_count()];
        let mut outcomes = vec![None; fates.len()];
        for node in self.bfs(self.open.iter().copied(), Direction::Incoming).into_keys() {
            fates[node.index()] = Fate::Unknown;
        }
        for stable in self.stable() {
            let forest = &self.graph[stable];
            for (node, (steps, _)) in self.bfs([stable], Direction::Incoming) {
                if fates[node.index()].reach(forest, steps, outcomes[node.index()]) {
                    outcomes[node.index()] = Some(forest);
                }
            }
        }
        fates
    }

    /// The strongly connected components, in the order of their first nodes.
    pub fn components(&self) -> Vec<Component> {
        let component = |mut nodes: Vec<NodeIndex>| {
            nodes.sort_unstable();
            let is_closed = |&node: &NodeIndex| {
                !self.is_open(node)
                    && self.graph.neighbors(node).all(|to| nodes.binary_search(&to).is_ok())
            };
            let is_trap =
                nodes.iter().all(is_closed) && !self.puzzle.is_stable(&self.graph[nodes[0]]);
            Component { nodes, is_trap }
        };
        kosaraju_scc(&self.graph)
            .into_iter()
            .map(component)
            .sorted_by_key(|each| each.nodes[0])
            .collect()
    }

    /// The moves of a strategy from the start, if the graph has a start and that settles.
    pub fn strategy(&self) -> Option<Vec<EdgeIndex>> {
        let findings = (self.has_start && self.is_complete()).then(|| self.findings())?;
        let (mut node, mut edges) = (NodeIndex::new(0), Vec::new());
        for rule in findings.way?.regrouped(self.puzzle, &self.graph[node]).moves() {
            let edge = self.graph.edges(node).find(|edge| *edge.weight() == rule)?;
            edges.push(edge.id());
            node = edge.target();
        }
        Some(edges)
    }

    /// What a search from the start finds.
    pub(in crate::explore) fn findings(&self) -> Findings {
        let mut findings = Findings::default();
        if let Some(why) = &self.incomplete {
            findings.cut_short(why.clone());
            return Findings { totals: self.totals(), ..findings };
        }
        let arrivals = self.bfs([NodeIndex::new(0)], Direction::Outgoing);
        let reached = self
            .stable()
            .filter(|node| findings.reach(self.graph[*node].clone(), arrivals[node].0));
        let way = reached.last().map(|outcome| self.way_to(outcome, &arrivals));
        Findings { totals: self.totals(), way, ..findings }
    }

    /// The smallest of the forests nearest to the start that meet a condition, with a way there.
    pub(in crate::explore) fn nearest(
        &self,
        mut meets: impl FnMut(NodeIndex) -> Result<bool>,
    ) -> Result<Findings> {
        let arrivals = self.bfs([NodeIndex::new(0)], Direction::Outgoing);
        let mut findings = Findings { incomplete: self.incomplete.clone(), ..Findings::default() };
        // Beyond the nearest open forest, a nearer or a smaller one may be missing.
        let whole = self.open.first().map_or(u64::MAX, |node| arrivals[node].0);
        let sure = self.graph.node_indices().filter(|node| arrivals[node].0 <= whole);
        for node in sure.sorted_by_key(|node| (arrivals[node].0, &self.graph[*node])) {
            if meets(node)? {
                findings.end = Some(self.graph[node].clone());
                findings.way = Some(self.way_to(node, &arrivals));
                break;
            }
        }
        Ok(findings)
    }

    fn way_to(&self, mut node: NodeIndex, arrivals: &HashMap<NodeIndex, Arrival>) -> Strategy {
        Strategy::from_last_to_first(std::iter::from_fn(|| {
            let edge = arrivals[&node].1?;
            node = self.graph.edge_endpoints(edge)?.0;
            Some(self.graph[edge])
        }))
    }

    pub(super) fn bfs(
        &self,
        sources: impl IntoIterator<Item = NodeIndex>,
        direction: Direction,
    ) -> HashMap<NodeIndex, Arrival> {
        let mut queue: VecDeque<NodeIndex> = sources.into_iter().collect();
        let mut arrivals: HashMap<_, Arrival> =
            queue.iter().map(|&node| (node, (0, None))).collect();
        while let Some(node) = queue.pop_front() {
            let steps = arrivals[&node].0 + 1;
            for edge in self.graph.edges_directed(node, direction) {
                let other =
                    if direction == Direction::Outgoing { edge.target() } else { edge.source() };
                arrivals.entry(other).or_insert_with(|| {
                    queue.push_back(other);
                    (steps, Some(edge.id()))
                });
            }
        }
        arrivals
    }
}
