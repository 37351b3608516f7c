//! What is written for people and their tools: tables, graphs, charts and pages.

pub(crate) mod charts;
mod csv_text;
mod export;
mod folder;
pub(crate) mod page;
mod statistics_files;
mod summary;
mod table;
mod traps;
mod write;

pub(crate) use csv_text::csv_bytes;
use csv_text::csv_line;
pub use export::GraphFormat;
pub use summary::Summary;
pub use table::Table;
pub use traps::Traps;
pub use write::Report;
