//! The options that say which forests `table` and `check` are about.

use std::path::PathBuf;

use magic_forest::{ForestReader, Forests, Puzzle, Result, Settings, Starts, Sweep};

use super::parse_count;

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("forests").required(true))]
pub struct Which {
    /// The largest population
    #[arg(long, group = "forests", value_name = "N", value_parser = parse_count, allow_negative_numbers = true)]
    pub max: Option<u64>,
    /// A CSV file with a column for each species, or - for standard input
    #[arg(long, group = "forests", value_name = "FILE")]
    from: Option<PathBuf>,
    /// Only forests made of these species, up to --max. Only what they reach is searched
    #[arg(long, value_name = "A,B,…", value_delimiter = ',', conflicts_with = "from")]
    pub inputs: Option<Vec<String>>,
}

impl Which {
    pub fn job<'p>(&self, puzzle: &'p Puzzle, settings: &Settings) -> Result<Forests<'p>> {
        let max = self.max.unwrap_or(0);
        let starts = match (&self.from, &self.inputs) {
            (Some(path), _) if path.as_os_str() == "-" => {
                let reader = ForestReader::new(puzzle, "standard input", std::io::stdin())?;
                Starts::stream(puzzle, reader)
            }
            (Some(path), _) => Starts::file(puzzle, path)?,
            (None, Some(species)) => Starts::inputs(puzzle, species, max)?,
            (None, None) => return Ok(Sweep::new(puzzle, max).with(settings).into()),
        };
        Ok(starts.with(settings).into())
    }
}
