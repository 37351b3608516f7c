//! The engine. It sees a puzzle's species and rules, and never the classes or claims in its file.

pub(crate) mod chain;
mod incomplete;
mod list;
pub(crate) mod network;
mod orbits;
mod packed;
mod plan;
pub(crate) mod reached;
mod reference;
mod search;
mod stages;
mod sweep;
mod swept_start;
mod totals;
mod trap;
pub(crate) mod weighted;

pub use chain::{Amount, Count, Counts, Odds, Probability, Real, WideFloat};
pub use incomplete::{Incomplete, Part};
pub(crate) use list::{Answers, answers, answers_on, fates, oracle};
pub(crate) use orbits::{OrbitLayer, OrbitNumbering, OrbitReader, Representatives, Symmetry};
pub(crate) use plan::{Declined, OrbitPlan, SweepPlan};
pub use reference::{Component, Graph};
pub use search::{Approach, Explored, Search, Solution, Strategy, Trap};
pub(crate) use stages::{Comparison, Query};
pub(crate) use sweep::{Block, Layer, Reader};
pub use sweep::{LayerValues, Sweep};
pub use totals::Totals;
