//! The command `survey`, which sweeps many puzzles into one table.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use itertools::Itertools;
use magic_forest::{Entry, Error, Puzzle, Result, Shape, Survey, SurveyRow, Verdict, with_commas};
use serde_json::json;

use super::guess::Numeric;
use super::messages::note;
use super::options::Common;
use super::prove::SolverOptions;
use super::values::parse_range;
use super::{Context, Status, parse_amount, parse_count};

/// Sweep many puzzles, from files or all of one shape, into one table
#[derive(clap::Args)]
#[command(after_help = "\
The same command resumes where it stopped. Shards can run at once into one folder; a last run \
without --shard writes the table.

Examples:
  magic-forest survey *.rules --max 100 --out survey
  magic-forest survey --species 3 --rules 1-3 --takes 2 --gives 1 --max 100 --out survey --guess best
  magic-forest survey mine.rules --set p=1..3 --set q=1..3 --max 100 --out survey
  magic-forest survey *.rules --max 2000 --out survey --shard 3/16")]
pub struct Arguments {
    /// Puzzle files, or built-in puzzles
    #[arg(value_name = "FILE", required_unless_present = "rules", conflicts_with = "rules")]
    files: Vec<PathBuf>,
    /// Every puzzle with --species species and so many rules, such as 3 or 1-3
    #[arg(long, value_name = "R", value_parser = parse_range)]
    rules: Option<RangeInclusive<usize>>,
    /// With --rules: the animals that a rule takes
    #[arg(long, value_name = "A", value_parser = parse_range, default_value = "2", requires = "rules")]
    takes: RangeInclusive<usize>,
    /// With --rules: the animals that a rule gives
    #[arg(long, value_name = "A", value_parser = parse_range, default_value = "1", requires = "rules")]
    gives: RangeInclusive<usize>,
    /// The largest population
    #[arg(long, value_name = "N", value_parser = parse_count, allow_negative_numbers = true)]
    max: u64,
    /// The folder for the results
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Do only share I of K, counted from 1
    #[arg(long, value_name = "I/K", value_parser = parse_shard)]
    shard: Option<(usize, usize)>,
    /// Also guess a formula for each puzzle
    #[arg(long, value_enum, value_name = "MEASURE", num_args = 0..=1, default_missing_value = "best")]
    guess: Option<Numeric>,
    #[command(flatten)]
    solver: SolverOptions,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn parse_shard(text: &str) -> Result<(usize, usize), String> {
    let numbers = text
        .split_once('/')
        .and_then(|(shard, shards)| parse_amount(shard).ok().zip(parse_amount(shards).ok()));
    numbers.ok_or_else(|| "expected a share such as 3/16".into())
}

impl Arguments {
    /// The files or the shape, with each number of species in turn.
    fn entries(&self, common: &Common) -> Result<Vec<Entry>> {
        if let Some(most) = common.species.as_ref().map(|sizes| *sizes.end())
            && most > Puzzle::MAX_SPECIES
        {
            let limit = Puzzle::MAX_SPECIES;
            return Err(Error::Input(format!("{most} is past the limit of {limit} species")));
        }
        let Some(rules) = &self.rules else {
            let sizes =
                common.species.clone().map_or(vec![None], |sizes| sizes.map(Some).collect());
            let entry =
                |(path, species): (&PathBuf, _)| Entry::File { path: path.clone(), species };
            return Ok(self.files.iter().cartesian_product(sizes).map(entry).collect());
        };
        if !common.set.is_empty() {
            return Err(Error::Input("the puzzles of --rules have no parameters to --set".into()));
        }
        let shapes = common.species.clone().unwrap_or(3..=3).map(|species| Shape {
            species,
            rules: rules.clone(),
            takes: self.takes.clone(),
            gives: self.gives.clone(),
        });
        shapes.map(|shape| shape.entries()).flatten_ok().collect()
    }

    pub(super) fn run(self, context: &mut Context) -> Result<Status> {
        if context.common.puzzle.is_some() {
            return Err(Error::Input(
                "a survey takes its puzzles as arguments, without --puzzle".into(),
            ));
        }
        let entries = self.entries(&context.common)?;
        let mut survey = Survey::new(entries, self.max).with(&context.settings);
        for values in &context.common.set {
            survey = survey.over(&values.0)?;
        }
        if let Some(measure) = self.guess {
            survey = survey.guess(measure.into(), self.solver.solver());
        }
        let surveyed = match self.shard {
            Some((shard, shards)) => survey.write_shard(&self.out, shard, shards)?,
            None => survey.write(&self.out)?,
        };
        let rows = &surveyed.rows;
        let out = &mut context.out;
        let [errors, failing, incomplete] =
            [Status::BadInput, Status::ClaimFails, Status::Incomplete]
                .map(|kind| rows.iter().filter(|row| status(row) == kind).count());
        if self.json {
            out.json(&json!({
                "puzzles": rows.len(), "reused": surveyed.reused, "errors": errors, "failing": failing, "incomplete": incomplete,
            }))?;
        } else {
            let [puzzles, reused] = [rows.len(), surveyed.reused].map(with_commas);
            out.line(format_args!(
                "{puzzles} puzzles, {reused} done before; {errors} with an error, {failing} with a claim that fails, {incomplete} incomplete"
            ))?;
            if self.shard.is_none() {
                out.line(format_args!("wrote {}", self.out.join("survey.csv").display()))?;
            }
        }
        out.finish()?;
        for row in rows.iter().filter(|row| !row.error.is_empty()).take(10) {
            note(format_args!("error: {}: {}", row.puzzle, row.error));
        }
        Ok(rows.iter().map(status).max().unwrap_or(Status::Done))
    }
}

fn status(row: &SurveyRow) -> Status {
    let is_incomplete = row.unknown_share > Some(0.0) || row.formula_verdict == "none";
    let verdict = row.verdict.max(is_incomplete.then_some(Verdict::Incomplete));
    verdict.map_or(Status::BadInput, Status::from)
}
