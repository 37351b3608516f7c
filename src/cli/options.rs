//! The options that every command takes.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::explain;
use super::values::{Values, parse_memory, parse_range, parse_threads, parse_values};

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Common {
    /// A built-in puzzle, a .rules file or a PNML net [default: classic]
    #[arg(short, long, global = true, value_name = "NAME|FILE")]
    pub puzzle: Option<PathBuf>,
    /// The number of species, for a puzzle that declares a range such as x1..x4
    #[arg(long, global = true, value_name = "K", value_parser = parse_range)]
    pub species: Option<RangeInclusive<usize>>,
    /// A value for a `param` of the file, such as p=3. A survey takes ranges here and in --species: p=1..3
    #[arg(long, global = true, value_name = "NAME=VALUE", value_parser = parse_values)]
    pub set: Vec<Values>,
    /// The most threads [default: the processors that the job has]
    #[arg(long, global = true, value_name = "T", value_parser = parse_threads)]
    pub threads: Option<u16>,
    /// The most memory, such as 512M or 8G [default: four fifths of what the job has]
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_memory)]
    pub memory: Option<u64>,
    /// Search by plain BFS over an explicit graph: slow, to double-check a result
    #[arg(long, global = true)]
    pub reference: bool,
    /// Show no progress
    #[arg(short, long, global = true)]
    pub quiet: bool,
    #[command(flatten)]
    pub paths: explain::PathOptions,
}
