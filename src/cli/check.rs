//! The command `check`, which tests claims on every forest up to a bound.

use magic_forest::{Check, Result, Sweep, Verdict, with_commas};
use serde_json::json;

use super::output::{Output, counted};
use super::{Context, Status, parse_count};

/// Test the puzzle's claims, or the one given, on every forest up to N
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  magic-forest check --max 500
  magic-forest check 'eee => wins(lions)' --max 100
  magic-forest check --puzzle k-species --species 6 --max 30")]
pub struct Arguments {
    /// A condition; it may use the puzzle's definitions and class labels
    #[arg(value_name = "EXPR", allow_hyphen_values = true)]
    claim: Option<String>,
    /// The largest population
    #[arg(long, value_name = "N", value_parser = parse_count, allow_negative_numbers = true)]
    max: u64,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub(super) fn run(self, context: &mut Context) -> Result<Status> {
        let puzzle = context.puzzle()?;
        let sweep = Sweep::new(&puzzle, self.max).with(&context.settings);
        let checks = match &self.claim {
            Some(text) => vec![sweep.check_claim(&puzzle.claim(text)?)?],
            None => sweep.check()?,
        };
        if self.json {
            context
                .out
                .json(&json!({ "puzzle": puzzle.name(), "max": self.max, "claims": checks }))?;
        } else {
            print(&mut context.out, &checks)?;
        }
        Ok(status(&checks))
    }
}

pub fn print(out: &mut Output, checks: &[Check]) -> Result<()> {
    let width = checks.iter().map(|check| check.name.chars().count()).max().unwrap_or(0);
    for check in checks {
        let Check { name, verdict, method, unit, .. } = check;
        let checked = counted(check.checked, unit);
        let extent = match verdict {
            Verdict::Holds => format!("holds on all {checked}"),
            Verdict::Fails => {
                format!("fails on {} of {checked}", with_commas(check.failures))
            }
            Verdict::Incomplete => {
                format!("incomplete: holds on the {checked} whose fate is known")
            }
        };
        out.line(format_args!("{name:<width$}  {extent}, {method}"))?;
        if *verdict == Verdict::Fails {
            out.line(format_args!("  {}", check.claim))?;
        }
        check.explanation().iter().try_for_each(|line| out.line(format_args!("  {line}")))?;
    }
    Ok(())
}

pub fn status(checks: &[Check]) -> Status {
    checks.iter().map(|check| check.verdict.into()).max().unwrap_or(Status::Done)
}
