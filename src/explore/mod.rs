//! The engine. It sees a puzzle's species and rules, and never the classes or claims in its file.

mod graph;
mod list;
mod plan;
mod search;
pub(crate) mod sweep;

pub use graph::{Component, Graph};
pub use list::fates;
pub(crate) use list::{batch_size, fates_of_batch};
pub use search::{
    Approach, Count, Counts, Incomplete, Odds, Part, Probability, Search, Solution, Strategy,
    WideFloat,
};
pub use sweep::{Sweep, Totals};
