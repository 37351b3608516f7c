//! A report: one sweep, written out as tables, charts and a page.

use std::fs::{self, File};
use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::census::Census;
use super::charts::{self, Chart, Groups, Triangle};
use super::folder::{self, Folder, GENERATOR, SUMMARY};
use super::tally::{Distribution, Statistics};
use super::{Table, csv_bytes, page};
use crate::claims::Check;
use crate::error::{Error, Result};
use crate::explore::{Sweep, Totals};
use crate::measures::Measure;
use crate::puzzle::Puzzle;
use crate::settings;
use crate::space;

/// The rows of forests.csv unless a bound is given.
const DEFAULT_TABLE_ROWS: f64 = 200_000.0;
const TABLES: [&str; 5] =
    ["classes.csv", "steps.csv", "survivors.csv", "claims.csv", "forests.csv"];
const CHARTS: [&str; 4] = ["classes", "steps", "survivors", "winners"];
const PAGE: &str = "index.html";

/// A sweep written out as a folder of tables, charts and a page.
#[derive(Clone, Debug)]
pub struct Report<'p> {
    sweep: Sweep<'p>,
    table_max: Option<u64>,
    svg: bool,
}

/// What a report found, as in its `summary.json`.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// The version of the report's files.
    pub format: u32,
    generator: &'static str,
    /// The puzzle's name.
    pub puzzle: String,
    /// The names of its species.
    pub species: Vec<String>,
    /// Its rules, each as `name: takes -> gives`.
    pub rules: Vec<String>,
    /// The bound on the population.
    pub max: u64,
    /// The forests, their moves and the stable ones.
    #[serde(flatten)]
    pub totals: Totals,
    /// The forests that have no outcome.
    pub never: u64,
    /// The forests from which moves lead past the bound.
    pub unknown: u64,
    /// The invariants whose values make up class labels, where the file declares no classes.
    pub class_invariants: Vec<String>,
    /// Whether there were so many classes that the statistics put `*` for some invariants.
    pub classes_merged: bool,
    /// The last population in forests.csv.
    pub table_max: u64,
    /// The invariance of the class, then each of the puzzle's claims.
    pub claims: Vec<Check>,
    /// A command that makes this report.
    pub command: String,
    /// The report's files.
    pub files: Vec<String>,
}

impl<'p> Report<'p> {
    /// A report on every forest of `sweep`.
    pub fn new(sweep: Sweep<'p>) -> Self {
        Self { sweep, table_max: None, svg: false }
    }

    /// Ends forests.csv at this population, and not after as many layers as fit in 200,000 rows.
    #[must_use]
    pub fn table_max(self, table_max: Option<u64>) -> Self {
        Self { table_max, ..self }
    }

    /// Writes each chart as SVG too.
    #[must_use]
    pub fn svg(self, svg: bool) -> Self {
        Self { svg, ..self }
    }

    /// Searches, and writes the report to the folder `out`, replacing an earlier one there whole.
    ///
    /// # Errors
    /// The folder is unfit or the sweep too large, both found before the search; a claim has no
    /// value at some forest; the job was cancelled; or writing fails.
    pub fn write(&self, out: impl AsRef<Path>) -> Result<Summary> {
        let (out, files) = (out.as_ref(), self.files());
        Census::admit(&self.sweep, &[Measure::Winners])?;
        self.sweep.as_far_as_needed_for(self.last_in_table()).admit(&Measure::ALL.into())?;
        Folder::check(out, &files)?;

        let mut triangle = Triangle::default();
        let census = settings::in_pool(|| {
            Census::take(&self.sweep, &[Measure::Winners], |layer, classes, tally| {
                triangle = Triangle::new(&self.sweep, layer, classes, &Groups::new(classes, tally));
            })
        })?;
        let summary = self.summary(&census, files);

        // A long search gives the folder time to change.
        let folder = Folder::check(out, &summary.files)?;
        let staged = folder.stage()?;
        let staging = folder::contents(&staged);
        fs::create_dir(&staging).map_err(Error::at(out))?;
        let (table, contents) = rayon::join(
            || self.write_forests(&staging.join(TABLES[4])),
            || self.contents(&census, &triangle, &summary),
        );
        table.map_err(|error| match error {
            Error::Io { cause, .. } => Error::at(out.join(TABLES[4]))(cause),
            other => other,
        })?;
        for (name, bytes) in contents? {
            fs::write(staging.join(&name), bytes).map_err(Error::at(out.join(name)))?;
        }
        self.sweep.settings.progress.check()?;
        folder.commit(staged)?;
        Ok(summary)
    }

    fn files(&self) -> Vec<String> {
        let endings = if self.svg { &["png", "svg"][..] } else { &["png"] };
        let charts = CHARTS
            .iter()
            .cartesian_product(endings)
            .map(|(name, ending)| format!("{name}.{ending}"));
        [PAGE, SUMMARY].into_iter().chain(TABLES).map(str::to_owned).chain(charts).collect()
    }

    fn last_in_table(&self) -> u64 {
        let Sweep { puzzle, max, .. } = self.sweep;
        let by_default = || space::bound_for(puzzle.species().len(), DEFAULT_TABLE_ROWS, max);
        self.table_max.map_or_else(by_default, |chosen| chosen.min(max))
    }

    fn write_forests(&self, path: &Path) -> Result<()> {
        let Sweep { puzzle, settings, .. } = &self.sweep;
        let file = File::create(path).map_err(Error::at(path))?;
        let sweep = self.sweep.clone().with(&settings.part());
        Table::new(puzzle).write_layers(&sweep, self.last_in_table(), file).map(drop)
    }

    fn summary(&self, census: &Census, files: Vec<String>) -> Summary {
        let Sweep { puzzle, max, .. } = self.sweep;
        let mut command = vec!["magic-forest".to_owned(), "report".into()];
        command.extend(puzzle.options().iter().cloned().chain(["--max".into(), max.to_string()]));
        command.extend(
            self.table_max.into_iter().flat_map(|last| ["--table-max".into(), last.to_string()]),
        );
        command.extend(self.svg.then(|| "--svg".into()));
        let overall = census.tally.overall();
        let invariants = puzzle.class_labels().is_none().then(|| puzzle.class_invariants());
        Summary {
            format: 1,
            generator: GENERATOR,
            puzzle: puzzle.name().to_owned(),
            species: puzzle.species().to_vec(),
            rules: rules(puzzle),
            max,
            totals: census.totals,
            never: overall.never,
            unknown: overall.unknown,
            class_invariants: invariants
                .into_iter()
                .flatten()
                .map(|each| each.expression(puzzle))
                .collect(),
            classes_merged: census.classes.is_merged(),
            table_max: self.last_in_table(),
            claims: census.checks.clone(),
            command: shlex::try_join(command.iter().map(String::as_str)).unwrap_or_default(),
            files,
        }
    }

    /// Every file but forests.csv, by name.
    fn contents(
        &self,
        census: &Census,
        triangle: &Triangle,
        summary: &Summary,
    ) -> Result<Vec<(String, Vec<u8>)>> {
        let charts: [Chart; 4] = charts::of_report(&self.sweep, census, triangle);
        let (pictures, tables) = rayon::join(
            || charts.par_iter().map(Chart::png).collect::<Result<Vec<_>>>(),
            || {
                [
                    classes_table(census),
                    distribution_table(census, "steps", &census.tally.steps),
                    distribution_table(census, "best", &census.tally.best),
                    claims_table(&census.checks),
                ]
            },
        );
        let pictures = pictures?;
        let json = serde_json::to_string_pretty(summary).map_err(Error::at(SUMMARY))? + "\n";
        let page = page::report(self.sweep.puzzle, census, summary, charts.iter().zip(&pictures));
        let mut files =
            vec![(SUMMARY.to_owned(), json.into_bytes()), (PAGE.to_owned(), page.into_bytes())];
        files.extend(TABLES.map(str::to_owned).into_iter().zip(tables));
        for ((name, chart), picture) in CHARTS.iter().zip(&charts).zip(pictures) {
            files.push((format!("{name}.png"), picture));
            if self.svg {
                files.push((format!("{name}.svg"), chart.svg()?.into_bytes()));
            }
        }
        Ok(files)
    }
}

fn rules(puzzle: &Puzzle) -> Vec<String> {
    puzzle
        .rules()
        .iter()
        .map(|rule| format!("{}: {}", rule.name(), puzzle.equation(rule)))
        .collect()
}

fn table(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Vec<u8> {
    csv_bytes([header.iter().map(|&name| name.to_owned()).collect()].into_iter().chain(rows))
}

fn classes_table(census: &Census) -> Vec<u8> {
    let row = |(population, class, statistics): &(u64, usize, Statistics)| {
        let names = [population.to_string(), census.classes.label(*class as u64)];
        names.into_iter().chain(statistics.cells()).collect_vec()
    };
    let mut parts = vec![table(
        &[&["population", "class"][..], &Statistics::COLUMNS].concat(),
        std::iter::empty(),
    )];
    parts.par_extend(
        census.tally.layers.par_chunks(1024).map(|rows| csv_bytes(rows.iter().map(row))),
    );
    parts.concat()
}

fn distribution_table(census: &Census, measure: &str, distribution: &Distribution) -> Vec<u8> {
    let rows = distribution.iter().map(|(&(class, value), forests)| {
        vec![census.classes.label(class as u64), value.to_string(), forests.to_string()]
    });
    table(&["class", measure, "forests"], rows)
}

fn claims_table(checks: &[Check]) -> Vec<u8> {
    let rows = checks.iter().map(|check| {
        let counterexample =
            check.counterexample.as_ref().map(ToString::to_string).unwrap_or_default();
        let [checked, failures] = [check.checked, check.failures].map(|count| count.to_string());
        let (name, verdict) = (check.name.clone(), check.verdict.to_string());
        vec![
            name,
            verdict,
            checked,
            failures,
            counterexample,
            check.unit.into(),
            check.claim.clone(),
        ]
    });
    table(&["name", "verdict", "checked", "failures", "counterexample", "unit", "claim"], rows)
}
