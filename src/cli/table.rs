//! The command `table`, which prints a row of CSV for each forest.

use std::path::PathBuf;

use magic_forest::{Result, Table};

use super::{Context, Status, parse_count};

/// Print CSV with a row for each forest up to N, or for each forest in a file
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("forests").required(true),
    after_help = "\
Examples:
  magic-forest table --max 100 > forests.csv
  magic-forest table --max 20 --columns goats,wolves,lions,best
  magic-forest table --from my-forests.csv"
)]
pub struct Arguments {
    /// The largest population
    #[arg(long, group = "forests", value_name = "N", value_parser = parse_count, allow_negative_numbers = true)]
    max: Option<u64>,
    /// A CSV file with a column for each species
    #[arg(long, group = "forests", value_name = "FILE")]
    from: Option<PathBuf>,
    /// Any of: a species, population, class, fate, best, worst, steps, winners, can_survive, longest, grundy [default: all but the last two]
    #[arg(long, value_name = "A,B,…", value_delimiter = ',')]
    columns: Option<Vec<String>>,
}

impl Arguments {
    pub(super) fn run(self, context: &mut Context) -> Result<Status> {
        let puzzle = context.puzzle()?;
        let mut table = Table::new(&puzzle);
        if let Some(names) = &self.columns {
            table = table.columns(names)?;
        }
        let Context { settings, out, .. } = context;
        let unknown = match &self.from {
            Some(path) => table.write_file(path, settings, &mut *out)?,
            None => table.write_up_to(self.max.unwrap_or(0), settings, &mut *out)?,
        };
        out.finish()?;
        Ok(unknown_fates(unknown))
    }
}

pub fn unknown_fates(forests: u64) -> Status {
    let why = "is unknown, since moves lead past the bound or the memory limit";
    Status::incomplete_if(
        forests > 0,
        format_args!("the fate of {} {why}", super::output::counted(forests, "forests")),
    )
}
