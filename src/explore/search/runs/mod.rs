//! The search for puzzles in which all ways to a forest have one length.

mod basis;
mod bfs;
mod run;
mod step;

pub use basis::Basis;
pub use bfs::{least_bytes, search};
