//! The two kinds of edge: one that carries steps, and one of half the size that does not.

use std::hash::Hash;

use super::meter::{Halt, Metered};

/// The number of a node in its level.
pub type Node = u32;

/// The empty set, at any level.
pub const EMPTY: Node = 0;
/// The one node below the last level.
pub const END: Node = 1;

/// The forests of a node, each so many steps deeper. An empty edge has no steps.
pub trait Edge: Copy + Eq + Hash + Default + Into<u64> {
    fn new(node: Node, steps: u32) -> Self;

    fn node(self) -> Node;

    fn steps(self) -> u32;

    #[inline(always)]
    fn to(node: Node) -> Self {
        Self::new(node, 0)
    }

    #[inline(always)]
    fn is_empty(self) -> bool {
        self.node() == EMPTY
    }

    #[inline(always)]
    fn deeper(self, steps: u32) -> Metered<Self> {
        let steps = if self.is_empty() { 0 } else { steps };
        Ok(Self::new(self.node(), self.steps().checked_add(steps).ok_or(Halt::TooLarge)?))
    }
}

/// The edge of a plain set, whose forests all lie at depth 0.
pub type Plain = u32;

impl Edge for Plain {
    #[inline(always)]
    fn new(node: Node, _: u32) -> Self {
        node
    }

    #[inline(always)]
    fn node(self) -> Node {
        self
    }

    #[inline(always)]
    fn steps(self) -> u32 {
        0
    }
}

/// The steps in the high half, and the node in the low one.
pub type Valued = u64;

impl Edge for Valued {
    #[inline(always)]
    fn new(node: Node, steps: u32) -> Self {
        u64::from(steps) << 32 | u64::from(node)
    }

    #[inline(always)]
    fn node(self) -> Node {
        self as Node
    }

    #[inline(always)]
    fn steps(self) -> u32 {
        (self >> 32) as u32
    }
}
