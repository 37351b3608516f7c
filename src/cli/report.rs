//! The command `report`, which writes a sweep's tables, charts and page to a folder.

use std::path::{Path, PathBuf};

use magic_forest::{Report, Result, Sweep};

use super::prove::{self, SolverOptions};
use super::{Context, Status, check, output, parse_count};

/// Search every forest up to N, test the claims, and write tables, charts and a page
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  magic-forest report --max 1000
  magic-forest report --max 300 --puzzle chameleons --out chameleons --svg
  magic-forest report --max 100 --prove")]
pub struct Arguments {
    /// The largest population
    #[arg(long, value_name = "N", value_parser = parse_count, allow_negative_numbers = true)]
    max: u64,
    /// The folder to write; an earlier report in it is replaced [default: reports/PUZZLE-N]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The largest population in forests.csv [default: as many layers as fit in 200,000 rows]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    table_max: Option<u64>,
    /// Write each chart as SVG too
    #[arg(long)]
    svg: bool,
    /// Also try to prove each claim for every N, with Z3
    #[arg(long)]
    prove: bool,
    #[command(flatten)]
    solver: SolverOptions,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub(super) fn run(self, context: &mut Context) -> Result<Status> {
        let puzzle = context.puzzle()?;
        let variant = context.variant()?;
        let size = variant.species.map(|species| format!("-k{species}")).into_iter();
        let values = variant.parameters.iter().map(|set| format!("-{set}").replace('/', "_over_"));
        let size: String = size.chain(values).collect();
        let default = || Path::new("reports").join(format!("{}{size}-{}", puzzle.name(), self.max));
        let folder = self.out.unwrap_or_else(default);
        let sweep = Sweep::new(&puzzle, self.max).with(&context.settings);
        let report = Report::new(sweep).table_max(self.table_max).svg(self.svg);
        let summary = report.prove(self.prove.then(|| self.solver.solver())).write(&folder)?;
        let out = &mut context.out;
        if self.json {
            out.json(&summary)?;
        } else {
            out.line(format_args!(
                "{}, N ≤ {}: {}",
                summary.puzzle,
                self.max,
                output::totals(summary.totals)
            ))?;
            if let Some(warning) = summary.traps.warning() {
                out.line(format_args!("traps: {warning}"))?;
            }
            check::print(out, &summary.claims)?;
            out.line(format_args!("wrote {}", folder.join("index.html").display()))?;
        }
        out.finish()?;
        let checked =
            check::status(&summary.claims).max(super::table::unknown_fates(summary.unknown));
        let proofs = summary.claims.iter().filter_map(|check| check.proof.as_ref());
        Ok(proofs.map(prove::status).fold(checked, Status::max))
    }
}
