//! What is written for people and their tools: tables, graphs, charts and pages.

pub(crate) mod census;
pub(crate) mod charts;
mod csv_text;
pub(crate) mod distribution;
mod encode;
mod export;
mod folder;
mod histogram;
mod keys;
mod ledger;
mod list;
pub(crate) mod page;
mod progressions;
mod records;
mod statistics_files;
mod table;
pub(crate) mod tally;
mod total_row;
mod whole;

pub(crate) use csv_text::csv_bytes;
use csv_text::{csv_failure, csv_line};
pub use export::GraphFormat;
pub use list::ForestReader;
pub use table::Table;
pub use whole::{Report, Summary};
