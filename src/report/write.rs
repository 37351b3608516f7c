//! A report: one sweep, written out as tables, charts and a page.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;

use super::charts::{self, Chart, Groups, Triangle};
use super::folder::{self, Folder, GENERATOR, SUMMARY};
use super::{Summary, Table, Traps, page, statistics_files};
use crate::census::Census;
use crate::claims::Proof;
use crate::error::{Error, Result};
use crate::explore::Sweep;
use crate::measures::Measure;
use crate::puzzle::Puzzle;
use crate::settings::{self, Progress};
use crate::space;
use crate::theory::{Prover, Solver};

/// The rows of forests.csv unless a bound is given.
const DEFAULT_TABLE_ROWS: f64 = 200_000.0;
const FORESTS: &str = "forests.csv";
const CHARTS: [&str; 4] = ["classes", "steps", "survivors", "winners"];
const PAGE: &str = "index.html";

/// A sweep written out as a folder of tables, charts and a page.
#[derive(Clone, Debug)]
pub struct Report<'p> {
    sweep: Sweep<'p>,
    table_max: Option<u64>,
    svg: bool,
    solver: Option<Solver>,
}

impl<'p> Report<'p> {
    /// A report on every forest of `sweep`.
    pub fn new(sweep: Sweep<'p>) -> Self {
        Self { sweep, table_max: None, svg: false, solver: None }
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

    /// Tries to prove each claim with this solver, and puts the verdict beside its check.
    #[must_use]
    pub fn prove(self, solver: Option<Solver>) -> Self {
        Self { solver, ..self }
    }

    /// Searches, and writes the report to the folder `out`, replacing an earlier one there whole.
    ///
    /// # Errors
    /// The folder is unfit or the sweep too large, both found before the search; a claim has no
    /// value at some forest; the solver cannot be run; the job was cancelled; or writing fails.
    pub fn write(&self, out: impl AsRef<Path>) -> Result<Summary> {
        let (out, files) = (out.as_ref(), self.files());
        self.sweep.admit_memory(|sweep| Self { sweep: sweep.clone(), ..self.clone() }.bytes())?;
        Folder::check(out, &files)?;
        // The proofs come first, so that a missing solver does not cost a long search.
        let proofs = self.proofs()?;

        let mut triangle = Triangle::default();
        let census = settings::in_pool(|| {
            Census::take(&self.sweep, &[Measure::Winners], &mut |layer, classes, tally| {
                triangle = Triangle::new(&self.sweep, layer, classes, &Groups::new(classes, tally));
            })
        })?;
        let traps = Traps::find(&self.sweep, &census)?;
        let mut summary = self.summary(&census, traps, files);
        for (check, proof) in summary.claims.iter_mut().zip(proofs) {
            check.proof = Some(proof);
        }

        // A long search gives the folder time to change.
        let folder = Folder::check(out, &summary.files)?;
        let staged = folder.stage()?;
        let staging = folder::contents(&staged);
        fs::create_dir(&staging).map_err(Error::at(out))?;
        let (table, contents) = rayon::join(
            || self.write_forests(&staging.join(FORESTS)),
            || self.contents(&census, &triangle, &summary),
        );
        table.map_err(|error| match error {
            Error::Io { cause, .. } => Error::at(out.join(FORESTS))(cause),
            other => other,
        })?;
        statistics_files::FILES.par_iter().try_for_each(|(name, write)| {
            let progress = &self.sweep.settings.progress;
            let written = File::create(staging.join(name))
                .and_then(|file| write(&census, &mut Cancellable { file, progress }));
            progress.check()?;
            written.map_err(Error::at(out.join(name)))
        })?;
        for (name, bytes) in contents? {
            fs::write(staging.join(&name), bytes).map_err(Error::at(out.join(name)))?;
        }
        self.sweep.settings.progress.check()?;
        folder.commit(staged)?;
        Ok(summary)
    }

    fn proofs(&self) -> Result<Vec<Proof>> {
        let Some(solver) = self.solver.clone() else { return Ok(Vec::new()) };
        let Sweep { puzzle, settings, .. } = &self.sweep;
        Prover::new(puzzle, solver).with(&settings.part()).prove_all_that_is_checked()
    }

    /// The memory for the census, or for its result beside the sweep for traps or for forests.csv.
    fn bytes(&self) -> f64 {
        let table = self.sweep.as_far_as_needed_for(self.last_in_table());
        let later = Table::new(table.puzzle).bytes(&table).max(Traps::bytes(&self.sweep));
        let afterwards = Census::result_bytes(&self.sweep) + later;
        Census::bytes(&self.sweep, &[Measure::Winners]).max(afterwards)
    }

    fn files(&self) -> Vec<String> {
        let endings = if self.svg { &["png", "svg"][..] } else { &["png"] };
        let charts = CHARTS
            .iter()
            .cartesian_product(endings)
            .map(|(name, ending)| format!("{name}.{ending}"));
        let tables = statistics_files::FILES.iter().map(|&(name, _)| name).chain([FORESTS]);
        [PAGE, SUMMARY].into_iter().chain(tables).map(str::to_owned).chain(charts).collect()
    }

    fn last_in_table(&self) -> u64 {
        let Sweep { puzzle, max, .. } = self.sweep;
        let by_default = || space::bound_for(puzzle.species().len(), DEFAULT_TABLE_ROWS, max);
        self.table_max.map_or_else(by_default, |chosen| chosen.min(max))
    }

    fn write_forests(&self, path: &Path) -> Result<()> {
        let Sweep { puzzle, settings, .. } = &self.sweep;
        let mut file = File::create(path).map_err(Error::at(path))?;
        let sweep = self.sweep.clone().with(&settings.part());
        Table::new(puzzle).write_layers(&sweep, self.last_in_table(), &mut file).map(drop)
    }

    fn summary(&self, census: &Census, traps: Traps, files: Vec<String>) -> Summary {
        let Sweep { puzzle, max, .. } = self.sweep;
        let mut command = vec!["magic-forest".to_owned(), "report".into()];
        command.extend(puzzle.options().iter().cloned().chain(["--max".into(), max.to_string()]));
        command.extend(
            self.table_max.into_iter().flat_map(|last| ["--table-max".into(), last.to_string()]),
        );
        command.extend(self.svg.then(|| "--svg".into()));
        if let Some(solver) = &self.solver {
            let seconds = solver.time_limit.as_secs_f64().to_string();
            command.extend(["--prove".into(), "--timeout".into(), seconds]);
        }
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
            traps,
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

    /// Every file but the tables, by name.
    fn contents(
        &self,
        census: &Census,
        triangle: &Triangle,
        summary: &Summary,
    ) -> Result<Vec<(String, Vec<u8>)>> {
        let charts: [Chart; 4] = charts::of_report(&self.sweep, census, triangle);
        let pictures = charts.par_iter().map(Chart::png).collect::<Result<Vec<_>>>()?;
        let mut json = Vec::new();
        crate::json::write_indented(&mut json, summary).map_err(Error::at(SUMMARY))?;
        let page = page::report(self.sweep.puzzle, census, summary, charts.iter().zip(&pictures));
        let mut files = vec![(SUMMARY.to_owned(), json), (PAGE.to_owned(), page.into_bytes())];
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

/// A file that takes no more once the job is cancelled, so that a large table does not delay that.
struct Cancellable<'a> {
    file: File,
    progress: &'a Progress,
}

impl Write for Cancellable<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.progress.check().map_err(io::Error::other)?;
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
