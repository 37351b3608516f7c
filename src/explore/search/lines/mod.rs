//! The search for puzzles of a few species in which ways to a forest differ in length.

mod axis;
mod descent;
mod layer;
mod shortest_paths;

pub use axis::Axis;
pub use descent::{least_bytes, search};
