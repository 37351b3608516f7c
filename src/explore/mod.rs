//! The engine. It sees a puzzle's species and rules, and never the classes or claims in its file.

mod graph;
mod list;
mod plan;
mod reference;
mod search;
mod stages;
mod sweep;
mod totals;

pub use graph::{Component, Graph};
pub use list::fates;
pub(crate) use list::{Answers, answers, oracle};
pub(crate) use plan::SweepPlan;
pub use search::{
    Approach, Count, Counts, Incomplete, Odds, Part, Probability, Search, Solution, Strategy,
    WideFloat,
};
pub(crate) use stages::{Comparison, Query};
pub(crate) use sweep::{Block, Layer, Reader};
pub use sweep::{LayerValues, Sweep};
pub use totals::Totals;
