//! The command `guess`, which finds a formula for a number or a condition.

use clap::ValueEnum;
use itertools::Itertools;
use magic_forest::{Guess, GuessVerdict, Measure, Prover, Result, with_commas};

use super::prove::SolverOptions;
use super::{Context, Status};

/// Find a formula from the rules and the search alone, check it, and try to prove it
#[derive(clap::Args)]
#[command(after_help = "\
The output can be pasted into the puzzle's file.

Examples:
  magic-forest guess best --puzzle weighted
  magic-forest guess steps --puzzle chameleons
  magic-forest guess grundy
  magic-forest guess 'wins(lions)'")]
pub struct Arguments {
    /// What the formula is for: any whole number or condition, such as best or 'wins(lions)'
    #[arg(value_name = "EXPR")]
    target: String,
    #[command(flatten)]
    solver: SolverOptions,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Numeric {
    Best,
    Worst,
    Steps,
}

impl From<Numeric> for Measure {
    fn from(numeric: Numeric) -> Self {
        match numeric {
            Numeric::Best => Self::Best,
            Numeric::Worst => Self::Worst,
            Numeric::Steps => Self::Steps,
        }
    }
}

impl Arguments {
    pub(super) fn run(self, context: &mut Context) -> Result<Status> {
        let puzzle = context.puzzle()?;
        let solver = self.solver.solver();
        let target = puzzle.expression(&self.target).or_else(|error| {
            let measure = Numeric::from_str(&self.target, true).map_err(|_| error)?;
            puzzle.expression(Measure::from(measure).name())
        })?;
        let time_limit = solver.time_limit;
        let guess = Prover::new(&puzzle, solver)
            .with(&context.settings)
            .guess_expression(&target, time_limit)?;
        let Guess { fitted_max: fitted, checked_max: checked, .. } = guess;
        let how = guess.orbits.map(|orbits| format!(" by {} orbits", with_commas(orbits)));
        let checked = format!("{checked}{}", how.unwrap_or_default());
        let out = &mut context.out;
        if self.json {
            out.json(&guess)?;
        } else {
            out.line(match guess.verdict {
                GuessVerdict::Proved => format!(
                    "# proved for every N (fitted up to N = {fitted}, checked up to N = {checked})"
                ),
                GuessVerdict::Checked => format!(
                    "# checked up to N = {checked} (fitted up to N = {fitted}), and not proved"
                ),
                GuessVerdict::None => {
                    "# none: no formula was found. The last attempt follows.".into()
                }
            })?;
            let notes = guess.reason.iter().chain(&guess.partial).flat_map(|text| text.lines());
            notes.into_iter().try_for_each(|line| out.line(format_args!("# {line}")))?;
            if let Some(formula) = &guess.formula {
                out.line(format_args!("claim {}: {formula}", claim_name(&target.to_string())))?;
            }
        }
        Ok(if guess.verdict == GuessVerdict::None { Status::Incomplete } else { Status::Done })
    }
}

/// The first words of the target, as in `wins_lions_formula`.
fn claim_name(target: &str) -> String {
    let words = target.split(|letter: char| !letter.is_ascii_alphanumeric());
    let words = words.filter(|word| word.starts_with(|first: char| first.is_ascii_alphabetic()));
    words.take(3).chain(["formula"]).join("_")
}
