//! The moves from each forest of a band, listed one by one, and backwards too inside the band.
//!
//! They are read from the sweep's links, or for the reference from the petgraph graph.

use itertools::Itertools;
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;

use crate::error::{Error, Result};
use crate::explore::{Graph, Layer};
use crate::puzzle::Rule;
use crate::space::{Moves, OWN_BAND};

#[derive(Clone, Copy)]
pub struct Move {
    pub target: u32,
    /// Which band it leads into, as the geometry's drops list them.
    pub source: u16,
    pub rule: u16,
}

impl Move {
    /// The forest that it leads to, if that is in its own band.
    pub fn inside(&self) -> Option<usize> {
        (self.source as usize == OWN_BAND).then_some(self.target as usize)
    }
}

pub struct BandMoves {
    /// Where each forest's moves within the bound begin, and at the last place where they all end.
    firsts: Vec<usize>,
    moves: Vec<Move>,
    /// Whether a forest has a move past the bound.
    pub is_open: Vec<bool>,
    /// The forests of the band with a move to each, once for each move, and where those begin.
    origins: Vec<u32>,
    first_origins: Vec<usize>,
}

impl BandMoves {
    /// The moves of the band that a layer is in. Those of a `graph` are numbered as in `rules`.
    pub fn new(layer: &Layer, graph: Option<&Graph>, rules: &[Rule]) -> Result<Self> {
        let geometry = layer.geometry();
        let len = geometry.band_size(geometry.band_of(layer.population));
        if len > i32::MAX as usize {
            let message = "counts and odds are past the limit of 2^31 forests at a time";
            return Err(Error::Input(message.into()));
        }
        let mut band = Self {
            firsts: Vec::with_capacity(len + 1),
            moves: Vec::new(),
            is_open: Vec::with_capacity(len),
            origins: Vec::new(),
            first_origins: Vec::new(),
        };
        band.firsts.push(0);
        for layer in layer.band() {
            match graph {
                Some(graph) => band.add_edges(&layer, graph, rules),
                None => band.add_links(&layer),
            }
        }
        band.moves.shrink_to_fit();
        band.list_origins();
        Ok(band)
    }

    fn add_links(&mut self, layer: &Layer) {
        let drops = layer.geometry().drops();
        let mut stretch = Moves::default();
        for start in (0..layer.len).step_by(layer.longest_stretch()) {
            let places = start..layer.len.min(start + layer.longest_stretch());
            stretch.clear();
            stretch.add(layer.geometry(), &drops, layer.population, places);
            for (number, span) in stretch.rows.spans.iter().enumerate() {
                for column in span.columns.clone() {
                    self.moves.extend(stretch.within_bound(number).iter().filter_map(|link| {
                        let target = link.target(column)? as u32;
                        Some(Move { target, source: link.source, rule: link.rule })
                    }));
                    self.firsts.push(self.moves.len());
                    let mut beyond = stretch.beyond(number).iter();
                    self.is_open.push(beyond.any(|link| link.target(column).is_some()));
                }
            }
        }
    }

    /// The graph has every forest up to the bound, in order.
    fn add_edges(&mut self, layer: &Layer, graph: &Graph, rules: &[Rule]) {
        let geometry = layer.geometry();
        let drops = geometry.drops();
        let numbering = layer.numbering();
        let first_node = |population| numbering.sharings_below(numbering.species(), population);
        let own_band = geometry.band_of(layer.population).start;
        for node in (first_node(layer.population)..).take(layer.len).map(NodeIndex::new) {
            for edge in graph.petgraph().edges(node) {
                let population = graph.petgraph()[edge.target()].population();
                let band = geometry.band_of(population as usize).start;
                let source = drops.iter().position(|&drop| drop == own_band - band);
                let rule = &graph.puzzle().rules()[*edge.weight()];
                self.moves.push(Move {
                    target: (edge.target().index() - first_node(band)) as u32,
                    source: source.expect("some rule drops so far") as u16,
                    rule: rules.iter().position(|own| own == rule).expect("it applies") as u16,
                });
            }
            self.firsts.push(self.moves.len());
            self.is_open.push(graph.is_open(node));
        }
    }

    /// A counting sort by target, which fills each forest's part from its end.
    fn list_origins(&mut self) {
        let mut firsts = vec![0; self.len() + 1];
        self.moves.iter().filter_map(Move::inside).for_each(|to| firsts[to] += 1);
        for forest in 0..self.len() {
            firsts[forest + 1] += firsts[forest];
        }
        let mut origins = vec![0; firsts[self.len()]];
        for from in 0..self.len() {
            for to in self.from(from).iter().filter_map(Move::inside) {
                firsts[to] -= 1;
                origins[firsts[to]] = from as u32;
            }
        }
        self.origins = origins;
        self.first_origins = firsts;
    }

    pub fn len(&self) -> usize {
        self.is_open.len()
    }

    /// The moves from a forest that stay within the bound.
    pub fn from(&self, forest: usize) -> &[Move] {
        &self.moves[self.firsts[forest]..self.firsts[forest + 1]]
    }

    /// The origin of each move to a forest from inside the band.
    pub fn origins(&self, forest: usize) -> impl Iterator<Item = usize> {
        let own = self.first_origins[forest]..self.first_origins[forest + 1];
        self.origins[own].iter().map(|&from| from as usize)
    }

    pub fn is_stable(&self, forest: usize) -> bool {
        self.from(forest).is_empty() && !self.is_open[forest]
    }

    /// Whether each forest can reach one that `is_goal`, with moves only from those that `may_move`.
    pub fn can_reach(
        &self,
        is_goal: impl Fn(usize) -> bool,
        may_move: impl Fn(usize) -> bool,
    ) -> Vec<bool> {
        let mut reaches = (0..self.len()).map(is_goal).collect_vec();
        let mut stack =
            reaches.iter().positions(|&is_goal| is_goal).map(|at| at as u32).collect_vec();
        while let Some(forest) = stack.pop() {
            for from in self.origins(forest as usize) {
                if !reaches[from] && may_move(from) {
                    reaches[from] = true;
                    stack.push(from as u32);
                }
            }
        }
        reaches
    }
}
