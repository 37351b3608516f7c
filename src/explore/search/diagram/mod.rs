//! The search that holds sets of forests as decision diagrams, and stores no forest singly.

mod condition;
mod edge;
mod extremes;
mod functions;
mod meter;
mod nodes;
mod order;
mod reached;
mod saturation;
mod search;
mod select;
mod stack;
mod totals;
mod trail;
mod traps;
mod tuning;

pub use search::search;
pub use traps::trap;
