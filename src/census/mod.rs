//! Counts the forests of a sweep by population, class and value, while its claims are checked.

mod arrangements;
mod by_orbits;
mod counter;
mod differences;
mod distribution;
mod histogram;
mod last_layer;
mod progressions;
mod statistics;
mod take;
mod tally;

pub(crate) use distribution::Distribution;
pub(crate) use last_layer::LastLayer;
pub use statistics::{Spread, Statistics};
pub use take::Census;
pub(crate) use tally::Tally;
