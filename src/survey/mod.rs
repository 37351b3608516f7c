//! Many puzzles, a row for each. Results are saved one by one, so a survey can be stopped,
//! resumed, and shared out among machines by any scheduler.

mod overview;
mod row;
mod shape;
mod store;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::json;

pub use row::Row;
pub use shape::Shape;

use crate::error::{Error, Result};
use crate::explore::Sweep;
use crate::measures::Measure;
use crate::puzzle::Puzzle;
use crate::settings::Settings;
use crate::theory::{Prover, Solver};
use store::Store;

/// Where one of a survey's puzzles comes from.
#[derive(Clone, Debug)]
pub enum Entry {
    /// A built-in or a file, as [`Puzzle::load_family`] takes them.
    File {
        /// The name or the path.
        path: PathBuf,
        /// The number of species, for a file that has a range.
        species: Option<usize>,
    },
    /// A text, as [`Puzzle::parse`] takes it.
    Text {
        /// The puzzle's name.
        name: String,
        /// Its rules.
        text: String,
    },
}

/// A sweep of each of many puzzles.
#[derive(Clone, Debug)]
pub struct Survey {
    entries: Vec<Entry>,
    max: u64,
    guess: Option<(Measure, Solver)>,
    settings: Settings,
}

/// What one run of a survey did.
#[derive(Clone, Debug)]
pub struct Surveyed {
    /// A row for each puzzle of the run, in order.
    pub rows: Vec<Row>,
    /// How many of them were in the folder already.
    pub reused: usize,
}

impl Survey {
    /// A survey of the forests with a population of at most `max`.
    pub fn new(entries: Vec<Entry>, max: u64) -> Self {
        Self { entries, max, guess: None, settings: Settings::default() }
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
        let surveyed = self.run(&store, &self.entries.iter().collect_vec())?;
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
        let share = self.entries.iter().skip(shard - 1).step_by(shards).collect_vec();
        let surveyed = self.run(&store, &share)?;
        store.sync()?;
        Ok(surveyed)
    }

    fn run(&self, store: &Store, entries: &[&Entry]) -> Result<Surveyed> {
        let progress = &self.settings.progress;
        progress.start_puzzles(entries.len() as u64);
        let attempt = |at: usize, threads: u64| {
            let memory = Some(self.settings.memory_limit() / threads);
            let settings = Settings { memory, ..self.settings.part() };
            let done = self.attempt(store, entries[at], &settings, threads == 1)?;
            progress.advance(done.is_some().into())?;
            Ok((at, done))
        };
        // Each thread takes puzzles in turn, with its share of the memory. Any that need more
        // come after, one at a time.
        let (threads, next) = (rayon::current_num_threads() as u64, AtomicUsize::new(0));
        let turns = || {
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .take_while(|&at| at < entries.len())
        };
        let side_by_side =
            (0..threads).into_par_iter().flat_map_iter(|_| turns().map(|at| attempt(at, threads)));
        let mut surveyed = Surveyed { rows: Vec::new(), reused: 0 };
        for (at, done) in
            side_by_side.collect::<Result<Vec<_>>>()?.into_iter().sorted_by_key(|(at, _)| *at)
        {
            let done = if done.is_some() { done } else { attempt(at, 1)?.1 };
            if let Some((row, is_reused)) = done {
                surveyed.rows.push(row);
                surveyed.reused += usize::from(is_reused);
            }
        }
        Ok(surveyed)
    }

    /// The row, and whether it was stored already; nothing if it is to be tried with more memory.
    fn attempt(
        &self,
        store: &Store,
        entry: &Entry,
        settings: &Settings,
        is_last_try: bool,
    ) -> Result<Option<(Row, bool)>> {
        let (puzzle, name, file) = match entry {
            Entry::Text { name, text } => (Puzzle::parse(name, text), name.clone(), String::new()),
            Entry::File { path, species } => {
                let name = path.file_stem().unwrap_or_default().to_string_lossy().into();
                (Puzzle::load_family(path, *species), name, path.to_string_lossy().into())
            }
        };
        let found = puzzle.and_then(|puzzle| {
            let key = self.key(&puzzle);
            match store.load(&key) {
                Some(row) => Ok((row, None)),
                None => Ok((self.examine(&puzzle, settings)?, Some(key))),
            }
        });
        let failed = |error: String| (Row { error, ..Row::default() }, false);
        let (row, is_reused) = match found {
            Ok((row, None)) => (row, true),
            Ok((row, Some(key))) => store.save(&key, &row).map(|()| (row, false))?,
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(Error::TooLarge { .. }) if !is_last_try => return Ok(None),
            // The figures depend on the machine, and the table must not.
            Err(Error::TooLarge { job, .. }) => {
                failed(format!("{job} needs more memory than the limit"))
            }
            Err(Error::Malformed(at)) => {
                failed(format!("line {}, column {}: {}", at.line, at.column, at.message))
            }
            Err(error) => failed(error.to_string()),
        };
        Ok(Some((Row { puzzle: name, file, ..row }, is_reused)))
    }

    fn key(&self, puzzle: &Puzzle) -> String {
        let guess = self.guess.as_ref().map(|(measure, solver)| {
            (
                measure.name(),
                solver.program.to_string_lossy(),
                solver.time_limit.as_millis().to_string(),
            )
        });
        store::key(&json!([
            puzzle.source(),
            puzzle.species().len(),
            self.max,
            self.settings.reference,
            guess
        ]))
    }

    fn examine(&self, puzzle: &Puzzle, settings: &Settings) -> Result<Row> {
        let row = Row::new(&Sweep::new(puzzle, self.max).with(settings))?;
        let Some((measure, solver)) = &self.guess else { return Ok(row) };
        let prover = Prover::new(puzzle, solver.clone()).with(settings);
        Ok(row.with_guess(&prover.guess(*measure, solver.time_limit)?))
    }
}
