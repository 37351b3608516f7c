//! The command `table`, which prints a row of CSV for each forest.

use magic_forest::{Error, Result, Table};

use super::starts::Which;
use super::{Context, Status, parse_count};

/// Print CSV with a row for each forest up to N, or for each forest in a file
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  magic-forest table --max 100 > forests.csv
  magic-forest table --max 20 --columns 'goats,wolves,lions,best - worst,most(lions)'
  magic-forest table --min 30 --max 30 --columns 'goats,wolves,chance(stable and lions > 0)'
  magic-forest table --max 60 --where 'goats == wolves == lions' --columns N,plays
  magic-forest table --puzzle exact-majority --inputs A,B --max 20 --columns A,B,time
  magic-forest table --from my-forests.csv")]
pub struct Arguments {
    #[command(flatten)]
    which: Which,
    /// The smallest population
    #[arg(long, value_name = "N", value_parser = parse_count, allow_negative_numbers = true)]
    min: Option<u64>,
    /// Only forests where this condition holds
    #[arg(long = "where", value_name = "EXPR", allow_hyphen_values = true)]
    only: Option<String>,
    /// Any expressions, counts and odds; or population, class, fate, winners, can_survive [default: the species, those five, best, worst and steps]
    #[arg(long, value_name = "A,B,…", allow_hyphen_values = true)]
    columns: Option<Vec<String>>,
}

impl Arguments {
    pub(super) fn run(self, context: &mut Context) -> Result<Status> {
        let min = self.min.unwrap_or(0);
        if let Some(max) = self.which.max.filter(|&max| max < min) {
            return Err(Error::Input(format!("--min {min} is above --max {max}")));
        }
        let puzzle = context.puzzle()?;
        let mut table = Table::new(&puzzle).min(min);
        if let Some(columns) = &self.columns {
            table = table.columns(columns)?;
        }
        if let Some(condition) = &self.only {
            table = table.only(condition)?;
        }
        let unknown = table.write(self.which.job(&puzzle, &context.settings)?, &mut context.out)?;
        context.out.finish()?;
        Ok(unknown_fates(unknown))
    }
}

pub fn unknown_fates(forests: impl Into<u128>) -> Status {
    let forests = forests.into();
    let why = "is unknown, since moves lead past the bound or the memory limit";
    Status::incomplete_if(
        forests > 0,
        format_args!("the fate of {} {why}", super::output::counted(forests, "forests")),
    )
}
