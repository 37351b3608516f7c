//! The [`Table`] itself: its options, and the jobs that it writes.

use std::io::Write;

use super::columns::{Column, Contents};
use super::{listed, swept};
use crate::error::{Error, Result};
use crate::explore::Sweep;
use crate::forest::Forest;
use crate::puzzle::Puzzle;
use crate::settings::Settings;
use crate::starts::{Forests, Starts};

/// A CSV table with a row for each forest.
///
/// ```
/// use magic_forest::{Puzzle, Starts, Sweep, Table};
///
/// let puzzle = Puzzle::load("classic")?;
/// let table = Table::new(&puzzle).columns(&["class", "best - N"])?;
///
/// let mut csv = Vec::new();
/// table.write(Starts::new(&puzzle, [puzzle.forest([17, 55, 6])?]), &mut csv)?;
/// assert_eq!(csv, b"class,best - N\neoo,-55\n");
///
/// let mut csv = Vec::new();
/// table.min(5).only("goats == wolves == lions")?.write(Sweep::new(&puzzle, 6), &mut csv)?;
/// assert_eq!(csv, b"class,best - N\neee,-2\n");
/// # Ok::<(), magic_forest::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Table<'p> {
    contents: Contents<'p>,
}

impl<'p> Table<'p> {
    /// The usual columns: each species, `population`, `class`, `fate` and the measures of a fate.
    pub fn new(puzzle: &'p Puzzle) -> Self {
        let columns = Column::usual(puzzle).collect();
        Self { contents: Contents { puzzle, columns, min: 0, filter: None } }
    }

    /// Just these columns, in this order. Each is a usual one or a [`Quantity`](crate::Quantity).
    /// One text may list several, with commas between them.
    ///
    /// # Errors
    /// A column is malformed, or there is none.
    pub fn columns(mut self, columns: &[impl AsRef<str>]) -> Result<Self> {
        if columns.is_empty() {
            return Err(Error::Input("a table needs at least one column".into()));
        }
        self.contents.columns =
            Column::parse(self.contents.puzzle, columns.iter().map(AsRef::as_ref))?;
        Ok(self)
    }

    /// Only the forests from this population on.
    #[must_use]
    pub fn min(mut self, min: u64) -> Self {
        self.contents.min = min;
        self
    }

    /// Only the forests where a condition holds.
    ///
    /// # Errors
    /// As [`Puzzle::claim`].
    pub fn only(mut self, condition: &str) -> Result<Self> {
        self.contents.filter = Some(self.contents.puzzle.claim(condition)?.condition().clone());
        Ok(self)
    }

    /// Writes the forests of a [`Sweep`] or of [`Starts`], in their order. Gives the number at
    /// which a cell, or the condition of [`Self::only`], is unknown.
    ///
    /// Starts are held a batch at a time. A bad row of a file is refused before anything is
    /// written; from a pipe or a stream, earlier batches have been written by then.
    ///
    /// # Errors
    /// The job is of another puzzle, is sure not to fit in memory or was cancelled; a list is
    /// malformed; an expression has no value at some forest; or `out` fails.
    pub fn write<'a>(&self, forests: impl Into<Forests<'a>>, mut out: impl Write) -> Result<u64> {
        match forests.into() {
            Forests::Sweep(sweep) => {
                self.admit_puzzle(sweep.puzzle)?;
                self.write_layers(&sweep, sweep.max, &mut out)
            }
            Forests::Starts(starts) => {
                self.admit_puzzle(starts.puzzle)?;
                listed::write(&self.contents, starts, &mut out)
            }
        }
    }

    /// Short for [`Self::write`] with [`Starts::new`].
    ///
    /// # Errors
    /// As [`Self::write`].
    pub fn write_list(
        &self,
        forests: &[Forest],
        settings: &Settings,
        out: impl Write,
    ) -> Result<u64> {
        self.write(Starts::new(self.contents.puzzle, forests.iter().cloned()).with(settings), out)
    }

    fn admit_puzzle(&self, puzzle: &Puzzle) -> Result<()> {
        let own = self.contents.puzzle;
        if own.is_same_as(puzzle) {
            return Ok(());
        }
        Err(Error::Input(format!(
            "the table is for {}, and the job for another puzzle",
            own.name()
        )))
    }

    /// Writes the layers of `sweep` up to `last`.
    pub(crate) fn write_layers(
        &self,
        sweep: &Sweep,
        last: u64,
        out: &mut dyn Write,
    ) -> Result<u64> {
        swept::write(&self.contents, &sweep.as_far_as_needed_for(last), last, out)
    }

    /// The memory for a table of a sweep.
    pub(crate) fn bytes(&self, sweep: &Sweep) -> f64 {
        swept::bytes(&self.contents, sweep)
    }
}
