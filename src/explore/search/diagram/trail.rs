//! The path of one forest through a diagram, as moves are taken back from it.
//!
//! A move changes the path only from the rule's highest level down to where it joins the old one
//! again, so a step back does not cost a walk through every level.

use super::edge::{Edge, Node};
use super::nodes::Level;
use super::order::Order;
use crate::forest::Forest;
use crate::puzzle::Rule;

pub struct Trail<'a, E> {
    levels: &'a [Level<E>],
    order: &'a Order,
    /// The edge into each level, and into the end.
    edges: Vec<E>,
    detour: Vec<E>,
    /// How many levels the last step looked at.
    pub walked: usize,
}

impl<'a, E: Edge> Trail<'a, E> {
    /// The path of a forest that is in the set.
    pub fn new(levels: &'a [Level<E>], order: &'a Order, set: E, forest: &Forest) -> Self {
        let mut trail = Self { levels, order, edges: vec![set], detour: Vec::new(), walked: 0 };
        for level in 0..levels.len() {
            trail.edges.push(trail.edge(level, trail.edges[level].node(), forest));
        }
        trail
    }

    /// The depth of its forest.
    pub fn depth(&self) -> u64 {
        steps(&self.edges)
    }

    fn edge(&self, level: usize, node: Node, forest: &Forest) -> E {
        let count = u32::try_from(forest[self.order.species(level)]);
        count.map_or_else(|_| E::default(), |count| self.levels[level].fan(node).at(count))
    }

    /// Goes to `before`, its forest with a move of `rule` taken back, if that is in the set and
    /// lies so many steps `nearer`.
    pub fn steps_back(&mut self, rule: &Rule, before: &Forest, nearer: u64) -> bool {
        let span = self.order.span(rule);
        let top = *span.start();
        let mut node = self.edges[top].node();
        self.detour.clear();
        for level in top..self.levels.len() {
            if level > *span.end() && node == self.edges[level].node() {
                break;
            }
            let edge = self.edge(level, node, before);
            self.walked = level - top + 1;
            if edge.is_empty() {
                return false;
            }
            self.detour.push(edge);
            node = edge.node();
        }
        let old = &mut self.edges[top + 1..][..self.detour.len()];
        let is_on_the_way = steps(&self.detour) + nearer == steps(old);
        if is_on_the_way {
            old.copy_from_slice(&self.detour);
        }
        is_on_the_way
    }
}

fn steps<E: Edge>(edges: &[E]) -> u64 {
    edges.iter().map(|edge| u64::from(edge.steps())).sum()
}
