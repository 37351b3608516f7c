//! Runs a survey in two passes. First each thread takes puzzles from a shared counter, with its
//! share of the memory. Then the puzzles that need more are done one at a time, with all of it.

use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::json;

use super::store::{self, Store};
use super::{Entry, SurveyRow, overview};
use crate::error::{Error, Result};
use crate::explore::Sweep;
use crate::measures::Measure;
use crate::puzzle::{Parameter, Puzzle};
use crate::settings::Settings;
use crate::text::with_commas;
use crate::theory::{Prover, Solver};

/// A sweep of each of many puzzles.
#[derive(Clone, Debug)]
pub struct Survey {
    entries: Vec<Entry>,
    /// Each combination of values that every entry is read with.
    values: Vec<Vec<Parameter>>,
    max: u64,
    guess: Option<(Measure, Solver)>,
    settings: Settings,
}

/// What one run of a survey did.
#[derive(Clone, Debug)]
pub struct Surveyed {
    /// A row for each puzzle of the run, in order.
    pub rows: Vec<SurveyRow>,
    /// How many of them were in the folder already.
    pub reused: usize,
}

/// One puzzle's row, and whether it was in the folder already.
struct Outcome {
    row: SurveyRow,
    is_reused: bool,
}

/// One puzzle: an entry, with values for its parameters.
type Job<'s> = (&'s Entry, &'s Vec<Parameter>);

impl Survey {
    /// The most puzzles that ranges of values may come to.
    pub const MAX_PUZZLES: usize = 1_000_000;

    /// A survey of the forests with a population of at most `max`.
    pub fn new(entries: Vec<Entry>, max: u64) -> Self {
        Self { entries, values: vec![Vec::new()], max, guess: None, settings: Settings::default() }
    }

    /// Does each puzzle once for each of the `values` of one parameter, which gets a column.
    ///
    /// # Errors
    /// They are of several parameters or of one that is set already, or are too many.
    pub fn over(self, values: &[Parameter]) -> Result<Self> {
        let Ok(name) = values.iter().map(|each| &each.name).all_equal_value() else {
            return Err(Error::Input("expected values of one parameter".into()));
        };
        if self.values[0].iter().any(|earlier| earlier.name == *name) {
            return Err(Error::Input(format!("the parameter `{name}` is set twice")));
        }
        if self.entries.len().max(1) * self.values.len() > Self::MAX_PUZZLES / values.len() {
            let limit = with_commas(Self::MAX_PUZZLES);
            return Err(Error::Input(format!("the ranges are past the limit of {limit} puzzles")));
        }
        let pairs = self.values.iter().cartesian_product(values);
        let longer = pairs.map(|(earlier, last)| earlier.iter().chain([last]).cloned().collect());
        Ok(Self { values: longer.collect(), ..self })
    }

    /// Also guesses a formula for each puzzle, within the solver's time limit.
    #[must_use]
    pub fn guess(self, measure: Measure, solver: Solver) -> Self {
        Self { guess: Some((measure, solver)), ..self }
    }

    /// The same survey, run as `settings` say.
    #[must_use]
    pub fn with(self, settings: &Settings) -> Self {
        Self { settings: settings.clone(), ..self }
    }

    /// Does the puzzles that have no result in the folder `out`, and writes the table, the chart
    /// and the page there. A puzzle that fails gets a row with its error, and is tried again next time.
    ///
    /// # Errors
    /// The folder cannot be written or holds strangers' files of the same names, or the job was cancelled.
    pub fn write(&self, out: impl AsRef<Path>) -> Result<Surveyed> {
        let store = Store::open(out.as_ref())?;
        let surveyed = self.run(&store, &self.jobs().collect_vec())?;
        overview::write(&store, &surveyed.rows, self.max)?;
        store.sync()?;
        Ok(surveyed)
    }

    /// Does one of so many shares of the puzzles, counted from 1, and writes only their results.
    ///
    /// # Errors
    /// As [`Self::write`], or there is no such share.
    pub fn write_shard(
        &self,
        out: impl AsRef<Path>,
        shard: usize,
        shards: usize,
    ) -> Result<Surveyed> {
        if !(1..=shards).contains(&shard) {
            return Err(Error::Input(format!(
                "there is no shard {shard} of {shards}; shards count from 1"
            )));
        }
        let store = Store::open(out.as_ref())?;
        let share = self.jobs().skip(shard - 1).step_by(shards).collect_vec();
        let surveyed = self.run(&store, &share)?;
        store.sync()?;
        Ok(surveyed)
    }

    fn jobs(&self) -> impl Iterator<Item = Job<'_>> {
        self.entries.iter().cartesian_product(&self.values)
    }

    fn run(&self, store: &Store, jobs: &[Job]) -> Result<Surveyed> {
        let progress = &self.settings.progress;
        progress.start_puzzles(jobs.len() as u64);
        let attempt = |at: usize, threads: u64| {
            let memory = Some(self.settings.memory_limit() / threads);
            let settings = Settings { memory, ..self.settings.part() };
            let outcome = self.attempt(store, jobs[at], &settings, threads == 1)?;
            progress.advance(outcome.is_some().into())?;
            Ok::<_, Error>(outcome)
        };

        let threads = rayon::current_num_threads() as u64;
        let next = AtomicUsize::new(0);
        let outcomes = jobs.iter().map(|_| OnceLock::new()).collect_vec();
        (0..threads).into_par_iter().try_for_each(|_| {
            loop {
                let at = next.fetch_add(1, Ordering::Relaxed);
                let Some(slot) = outcomes.get(at) else { return Ok::<_, Error>(()) };
                if let Some(outcome) = attempt(at, threads)? {
                    slot.get_or_init(|| outcome);
                }
            }
        })?;

        let mut surveyed = Surveyed { rows: Vec::new(), reused: 0 };
        for (at, slot) in outcomes.into_iter().enumerate() {
            let outcome = match slot.into_inner() {
                Some(outcome) => outcome,
                None => attempt(at, 1)?.expect("a last try gives a row, if only of an error"),
            };
            surveyed.rows.push(outcome.row);
            surveyed.reused += usize::from(outcome.is_reused);
        }
        Ok(surveyed)
    }

    /// Does one puzzle, or gives nothing if it is to be tried again with more memory.
    fn attempt(
        &self,
        store: &Store,
        (entry, parameters): Job,
        settings: &Settings,
        is_last_try: bool,
    ) -> Result<Option<Outcome>> {
        let outcome = |row: SurveyRow, is_reused| {
            let row = SurveyRow {
                puzzle: entry.name(),
                file: entry.file(),
                species: row.species.or(entry.species()),
                parameters: parameters.clone(),
                ..row
            };
            Ok(Some(Outcome { row, is_reused }))
        };
        let failed = |error| {
            let error = match error {
                Error::Interrupted => return Err(Error::Interrupted),
                Error::TooLarge { .. } if !is_last_try => return Ok(None),
                // The figures depend on the machine, and the table must not.
                Error::TooLarge { job, .. } => format!("{job} needs more memory than the limit"),
                Error::Malformed(at) => {
                    format!("line {}, column {}: {}", at.line, at.column, at.message)
                }
                error => error.to_string(),
            };
            outcome(SurveyRow { error, ..SurveyRow::default() }, false)
        };
        let puzzle = match entry.load(parameters) {
            Ok(puzzle) => puzzle,
            Err(error) => return failed(error),
        };
        let key = self.key(&puzzle);
        if let Some(row) = store.load(&key) {
            return outcome(row, true);
        }
        match self.examine(&puzzle, settings) {
            Ok(row) => {
                store.save(&key, &row)?;
                outcome(row, false)
            }
            Err(error) => failed(error),
        }
    }

    /// The name under which a puzzle's result is stored: a hash of all that the result depends on.
    fn key(&self, puzzle: &Puzzle) -> String {
        let guess = self.guess.as_ref().map(|(measure, solver)| {
            (
                measure.name(),
                solver.program.to_string_lossy(),
                solver.time_limit.as_millis().to_string(),
            )
        });
        let mut job = vec![
            json!(puzzle.source()),
            json!(puzzle.species().len()),
            json!(self.max),
            json!(self.settings.reference),
            json!(guess),
        ];
        job.extend(puzzle.parameters().iter().map(|parameter| json!(parameter.to_string())));
        store::key(&job.into())
    }

    fn examine(&self, puzzle: &Puzzle, settings: &Settings) -> Result<SurveyRow> {
        let row = SurveyRow::new(&Sweep::new(puzzle, self.max).with(settings))?;
        let Some((measure, solver)) = &self.guess else { return Ok(row) };
        let prover = Prover::new(puzzle, solver.clone()).with(settings);
        Ok(row.with_guess(&prover.guess(*measure, solver.time_limit)?))
    }
}
