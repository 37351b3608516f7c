//! Chosen forests to start from: a list, as a spreadsheet saves it, or the inputs of a protocol.

mod job;
mod reader;
mod records;
mod shared;
mod total_row;

pub use job::{Forests, Starts};
pub use reader::ForestReader;
pub(crate) use shared::SharedSearch;
