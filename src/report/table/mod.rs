//! The CSV table with a row for each forest.
//!
//! The columns are lowered to the outputs of one circuit, which a sweep or a list's searches
//! answer. The encoder turns those numbers into text. Counts and odds come beside them as amounts.

mod cells;
mod columns;
mod encode;
mod job;
mod listed;
mod swept;

pub use job::Table;
