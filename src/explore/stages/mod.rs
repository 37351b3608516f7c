//! Works out measures in planes of integers, one stage after another.
//!
//! A stage is one recurrence, or one label. This folder knows how each is stored and run; the sweep
//! says on which forests, and in which order.

mod backward_bfs;
mod catalogue;
mod compare;
mod kernel;
mod layout;
mod nested;
mod plain;
mod query;
mod solver;
mod stage;

pub use backward_bfs::{Digraph, bytes as bfs_bytes};
pub use compare::{Comparison, compare};
pub use kernel::{MARGIN, Task};
pub use layout::Layout;
pub use query::Query;
pub use solver::{Access, Solver};
pub use stage::{Limits, Seeds, Stage, Work};
