//! The plain petgraph reference that the fast paths are checked against.

mod definitions;
mod graph;
mod nested;

pub(crate) use definitions::Definitions;
pub use graph::{Component, Graph};
