//! The search that takes any puzzle, one packed forest at a time.

mod grid;
mod levels;
mod moves;

pub use grid::GridLayout;
pub use levels::search;
