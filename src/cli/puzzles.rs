//! The command `puzzles`, which lists or prints the built-in puzzles.

use itertools::Itertools;
use magic_forest::{BUILTINS, Puzzle, Result};
use serde_json::json;

use super::{Context, Status};

/// List the built-in puzzles, or print one
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  magic-forest puzzles
  magic-forest puzzles classic > mine.rules")]
pub struct Arguments {
    /// The puzzle to print
    name: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub(super) fn run(self, context: &mut Context) -> Result<Status> {
        let out = &mut context.out;
        match (self.name.map(Puzzle::load).transpose()?, self.json) {
            (Some(puzzle), true) => {
                out.json(&json!({ "name": puzzle.name(), "text": puzzle.source() }))?
            }
            (Some(puzzle), false) => out.line(puzzle.source().trim_end())?,
            (None, true) => {
                let puzzles = BUILTINS
                    .iter()
                    .map(|each| json!({ "name": each.name, "summary": each.summary() }));
                out.json(&json!({ "puzzles": puzzles.collect_vec() }))?;
            }
            (None, false) => {
                BUILTINS.iter().try_for_each(|each| {
                    out.line(format_args!("{:<21} {}", each.name, each.summary()))
                })?;
            }
        }
        Ok(Status::Done)
    }
}
