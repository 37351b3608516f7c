//! What is written for people and their tools: tables, graphs, charts and pages.

pub(crate) mod charts;
mod columns;
mod csv_text;
mod encode;
mod export;
mod folder;
mod list;
pub(crate) mod page;
mod records;
mod statistics_files;
mod summary;
mod table;
mod total_row;
mod write;

pub(crate) use csv_text::csv_bytes;
use csv_text::{csv_failure, csv_line};
pub use export::GraphFormat;
pub use list::ForestReader;
pub use summary::Summary;
pub use table::Table;
pub use write::Report;
