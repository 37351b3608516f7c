//! The command line: a file for each command, with arguments in and text out.

mod check;
mod classes;
mod context;
mod dispatch;
mod explain;
mod graph;
mod guess;
mod limits;
mod messages;
mod options;
mod output;
mod prove;
mod puzzles;
mod report;
pub mod signals;
mod solve;
mod starts;
mod status;
mod survey;
mod table;
mod values;
mod watch;

use context::{Context, start};
pub use dispatch::run;
use status::Status;
use values::{parse_amount, parse_count};
