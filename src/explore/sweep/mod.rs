//! All starts at once: the measures of every forest up to a population, a layer at a time.
//!
//! This is dynamic programming from the stable forests backwards. Layers are solved in bands. For
//! each stage, a band first takes in its moves to lower bands, with the vector kernel. The moves
//! that stay inside it follow by [`rounds`] of the same kernel, or else by a backward BFS. A band is
//! one layer unless some rule raises the population, so only a few layers are in memory.

pub(super) mod band;
pub(super) mod band_graph;
mod engine;
mod fates;
mod forests;
mod job;
mod layer;
mod programs;
mod rounds;
mod run;
mod stretches;
mod visit;

pub(crate) use engine::Reader;
pub(super) use fates::Fates;
pub(crate) use forests::Block;
pub use job::Sweep;
pub(crate) use layer::Layer;
pub use visit::LayerValues;
