//! The command `prove`, which proves claims for every population.

use std::path::PathBuf;
use std::time::Duration;

use magic_forest::{Error, Proof, ProofVerdict, Prover, Result, Solver};
use serde_json::json;

use super::{Context, Status};

/// Prove the puzzle's claims, or the one given, for every N, with Z3
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  magic-forest prove
  magic-forest prove 'best >= smallest(1)'
  magic-forest prove --puzzle chameleons --emit chameleons.smt2")]
pub struct Arguments {
    /// A condition; it may use the puzzle's definitions and class labels
    #[arg(value_name = "EXPR", allow_hyphen_values = true)]
    claim: Option<String>,
    /// Also write the problems as SMT-LIB, to be checked with any solver
    #[arg(long, value_name = "FILE")]
    emit: Option<PathBuf>,
    #[command(flatten)]
    solver: SolverOptions,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct SolverOptions {
    /// The Z3 program
    #[arg(long, value_name = "PROGRAM", default_value = "z3")]
    z3: PathBuf,
    /// The time limit, for each question to Z3 and for each guess
    #[arg(long, visible_alias = "time-limit", value_name = "SECONDS", default_value = "30", value_parser = parse_seconds)]
    timeout: Duration,
}

impl SolverOptions {
    pub fn solver(self) -> Solver {
        Solver { program: self.z3, time_limit: self.timeout }
    }
}

fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().or_else(|_| super::parse_count(text).map(|whole| whole as f64));
    let seconds = seconds.ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds
        .filter(|seconds| !seconds.is_zero())
        .ok_or_else(|| "expected a number of seconds above zero".into())
}

impl Arguments {
    pub(super) fn run(self, context: &mut Context) -> Result<Status> {
        let puzzle = context.puzzle()?;
        let prover = Prover::new(&puzzle, self.solver.solver()).with(&context.settings);
        let claim = self.claim.map(|text| puzzle.claim(&text)).transpose()?;
        let emit = |script: &dyn Fn() -> String| match &self.emit {
            Some(path) => std::fs::write(path, script()).map_err(Error::at(path)),
            None => Ok(()),
        };
        if let Some(path) = &self.emit
            && std::fs::read(path).is_ok_and(|bytes| bytes == puzzle.source().as_bytes())
        {
            let path = path.display();
            return Err(Error::Input(format!("{path}: --emit would overwrite the puzzle")));
        }
        // A path that cannot be written is refused before any time is spent.
        emit(&|| prover.script_of(&[]))?;
        let proofs = match &claim {
            Some(claim) => prover.prove(claim).map(|proof| vec![proof]),
            None => prover.prove_all(),
        };
        match &proofs {
            Ok(proofs) => emit(&|| prover.script_of(proofs))?,
            Err(Error::Solver(_)) => emit(&|| prover.script(claim.as_ref()))?,
            Err(_) => {}
        }
        let proofs = proofs?;
        let out = &mut context.out;
        if self.json {
            out.json(&json!({ "puzzle": puzzle.name(), "claims": proofs, "skipped": [] }))?;
        } else {
            let width = proofs.iter().map(|proof| proof.name.chars().count()).max().unwrap_or(0);
            for proof in &proofs {
                out.line(format_args!("{:<width$}  {}", proof.name, proof.summary()))?;
                proof
                    .explanation()
                    .iter()
                    .try_for_each(|line| out.line(format_args!("  {line}")))?;
            }
        }
        out.finish()?;
        let none = || Status::incomplete_if(true, "the puzzle has no claim; see `guess`");
        Ok(proofs.iter().map(status).max().unwrap_or_else(none))
    }
}

pub fn status(proof: &Proof) -> Status {
    match proof.verdict {
        ProofVerdict::Proved => Status::Done,
        ProofVerdict::Undecided => Status::Incomplete,
        ProofVerdict::Refuted => Status::ClaimFails,
    }
}
