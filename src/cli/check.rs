//! The command `check`, which tests claims on every forest up to a bound, or on chosen ones.

use magic_forest::{Check, Forests, Proof, Result, Verdict, with_commas};
use serde::Serialize;

use super::output::{Output, counted};
use super::starts::Which;
use super::{Context, Status};

/// Test the puzzle's claims, or the one given, on every forest up to N or in a file
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  magic-forest check --max 500
  magic-forest check 'eee => wins(lions)' --max 100
  magic-forest check --puzzle k-species --species 6 --max 30
  magic-forest check 'q1 >= 4 => ends_in(q4 == N)' --puzzle flock-of-birds --inputs q0,q1 --max 40
  magic-forest check 'can_survive(lions)' --from my-forests.csv")]
pub struct Arguments {
    /// A condition; it may use the puzzle's definitions and class labels
    #[arg(value_name = "EXPR", allow_hyphen_values = true)]
    claim: Option<String>,
    #[command(flatten)]
    which: Which,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Json<'a> {
    puzzle: &'a str,
    max: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inputs: Option<Vec<&'a str>>,
    claims: &'a [Check],
}

impl Arguments {
    pub(super) fn run(self, context: &mut Context) -> Result<Status> {
        let puzzle = context.puzzle()?;
        let claim = self.claim.map(|text| puzzle.claim(&text)).transpose()?;
        let checks = match (self.which.job(&puzzle, &context.settings)?, &claim) {
            (Forests::Sweep(sweep), Some(claim)) => vec![sweep.check_claim(claim)?],
            (Forests::Sweep(sweep), None) => sweep.check()?,
            (Forests::Starts(starts), Some(claim)) => vec![starts.check_claim(claim)?],
            (Forests::Starts(starts), None) => starts.check()?,
        };
        if self.json {
            let inputs = self.which.inputs.as_ref();
            context.out.json(&Json {
                puzzle: puzzle.name(),
                max: self.which.max,
                inputs: inputs.map(|names| names.iter().map(|name| name.trim()).collect()),
                claims: &checks,
            })?;
        } else {
            print(&mut context.out, &checks)?;
        }
        Ok(status(&checks))
    }
}

pub fn print(out: &mut Output, checks: &[Check]) -> Result<()> {
    let width = checks.iter().map(|check| check.name.chars().count()).max().unwrap_or(0);
    for check in checks {
        let Check { name, verdict, unit, .. } = check;
        let checked = counted(check.checked, unit);
        let extent = match verdict {
            Verdict::Holds => format!("holds on all {checked}"),
            Verdict::Fails => {
                format!("fails on {} of {checked}", with_commas(check.failures))
            }
            Verdict::Incomplete if *unit == "moves" => {
                format!("incomplete: the search was cut short; holds on the starts' own {checked}")
            }
            Verdict::Incomplete => {
                format!("incomplete: holds on the {checked} whose fate is known")
            }
        };
        let proof = check.proof.as_ref();
        let proved = proof.map(|proof| format!("; {}", proof.summary())).unwrap_or_default();
        out.line(format_args!("{name:<width$}  {extent}, {}{proved}", check.how()))?;
        if *verdict == Verdict::Fails {
            out.line(format_args!("  {}", check.claim))?;
        }
        for line in
            check.explanation().into_iter().chain(proof.into_iter().flat_map(Proof::explanation))
        {
            out.line(format_args!("  {line}"))?;
        }
    }
    Ok(())
}

pub fn status(checks: &[Check]) -> Status {
    checks.iter().map(|check| check.verdict.into()).max().unwrap_or(Status::Done)
}
