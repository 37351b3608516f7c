//! The CSV table with a row for each forest.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

use itertools::Itertools;

use super::encode::{Encoder, Encoding};
use super::list::ForestReader;
use crate::error::{Error, Result, unknown};
use crate::explore::{Sweep, batch_size, fates, fates_of_batch};
use crate::forest::Forest;
use crate::measures::{Fate, Measure};
use crate::puzzle::Puzzle;
use crate::settings::Settings;
use crate::text::cell;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Count(usize),
    Population,
    Class,
    Fate,
    Measure(Measure),
}

/// A CSV table with a row for each forest.
///
/// ```
/// use magic_forest::{Puzzle, Settings, Table};
///
/// let (puzzle, mut csv) = (Puzzle::load("classic")?, Vec::new());
/// let table = Table::new(&puzzle).columns(&["class", "best"])?;
/// table.write_list(&[puzzle.forest([17, 55, 6])?], &Settings::default(), &mut csv)?;
/// assert_eq!(csv, b"class,best\neoo,23\n");
/// # Ok::<(), magic_forest::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Table<'p> {
    pub(super) puzzle: &'p Puzzle,
    pub(super) columns: Vec<Column>,
}

impl<'p> Table<'p> {
    /// Every column: each species, `population`, `class`, `fate` and the measures.
    pub fn new(puzzle: &'p Puzzle) -> Self {
        let counts = (0..puzzle.species().len()).map(Column::Count);
        let rest = [Column::Population, Column::Class, Column::Fate];
        Self {
            puzzle,
            columns: counts.chain(rest).chain(Measure::ALL.map(Column::Measure)).collect(),
        }
    }

    /// Just these columns, in this order.
    ///
    /// # Errors
    /// There is no column of some name, or no name.
    pub fn columns(self, names: &[impl AsRef<str>]) -> Result<Self> {
        let all = Self::new(self.puzzle);
        let find = |name: &str| {
            let column = all.columns.iter().copied().find(|&column| all.name(column) == name);
            column.ok_or_else(|| {
                Error::Input(unknown("column", name, all.columns.iter().map(|&c| all.name(c))))
            })
        };
        let columns: Vec<_> = names.iter().map(|name| find(name.as_ref().trim())).try_collect()?;
        if columns.is_empty() {
            return Err(Error::Input("a table needs at least one column".into()));
        }
        Ok(Self { columns, ..self })
    }

    /// Writes every forest up to the population `max`, in order. Gives the number whose fate is unknown.
    ///
    /// # Errors
    /// The sweep would not fit in memory or was cancelled, or `out` fails.
    pub fn write_up_to(&self, max: u64, settings: &Settings, out: impl Write) -> Result<u64> {
        self.write_layers(&Sweep::new(self.puzzle, max).with(settings), max, out)
    }

    /// Writes the layers of `sweep` up to `last`.
    pub(super) fn write_layers(
        &self,
        sweep: &Sweep,
        last: u64,
        mut out: impl Write,
    ) -> Result<u64> {
        let (sweep, wanted) = (sweep.as_far_as_needed_for(last), self.measures());
        sweep.admit(&wanted)?;
        self.write_header(&mut out)?;
        let encoding = Encoding::new(self, &sweep);
        let encoders = encoding.iter().cycle().take(2 * rayon::current_num_threads());
        let (mut encoders, mut unknown) = (encoders.map(Encoder::new).collect_vec(), 0);
        sweep.run(&wanted, |layer| match &encoding {
            _ if layer.population as u64 > last => Ok(()),
            Some(encoding) => encoding.write_layer(layer, &mut encoders, &mut out),
            None => (0..layer.len).chunks(1024).into_iter().try_for_each(|places| {
                let mut fate_at = layer.fates();
                let (forests, fates): (Vec<_>, Vec<_>) =
                    places.map(|at| (layer.forest(at), fate_at(at))).unzip();
                unknown += fates
                    .iter()
                    .filter(|fate| **fate == Fate::Unknown && !wanted.is_empty())
                    .count();
                self.write_rows(forests.iter().zip(&fates), &mut out)
            }),
        })?;
        Ok(unknown as u64 + encoders.iter().map(|encoder| encoder.unknown).sum::<u64>())
    }

    /// Writes the given forests, in their order. Gives the number whose fate is unknown.
    ///
    /// # Errors
    /// A search is sure not to fit in memory, the job was cancelled, or `out` fails.
    pub fn write_list(
        &self,
        forests: &[Forest],
        settings: &Settings,
        out: impl Write,
    ) -> Result<u64> {
        self.write_stream(forests.iter().cloned().map(Ok), settings, out)
    }

    /// As [`Self::write_list`], for the forests in a CSV file, as [`ForestReader`] reads them.
    ///
    /// A bad row is refused before anything is written, unless the file is a pipe or a device.
    ///
    /// # Errors
    /// As [`Self::write_list`], or the file cannot be read or is malformed.
    pub fn write_file(
        &self,
        path: impl AsRef<Path>,
        settings: &Settings,
        out: impl Write,
    ) -> Result<u64> {
        let path = path.as_ref();
        let file = File::open(path).map_err(Error::at(path))?;
        let read = || ForestReader::new(self.puzzle, &path.to_string_lossy(), &file);
        let metadata = file.metadata().map_err(Error::at(path))?;
        // A file of one batch is read whole before anything is written in any case.
        let shortest_row = 2 * self.puzzle.species().len() as u64;
        let batch = batch_size(self.puzzle, settings);
        if metadata.is_file() && metadata.len() / shortest_row > batch as u64 {
            self.vet(read()?, settings)?;
            (&file).rewind().map_err(Error::at(path))?;
        }
        self.write_stream(read()?, settings, out)
    }

    /// Reads a list to its end and tries its largest forest, which is the likeliest to be refused.
    fn vet(
        &self,
        forests: impl Iterator<Item = Result<Forest>>,
        settings: &Settings,
    ) -> Result<()> {
        let mut largest = None;
        for forest in forests {
            settings.progress.check()?;
            largest = largest.max(Some(forest?));
        }
        if !self.measures().is_empty() {
            fates(self.puzzle, largest.as_slice(), settings)?;
        }
        Ok(())
    }

    /// As [`Self::write_list`], for any number of forests: they are held a batch at a time.
    ///
    /// # Errors
    /// As [`Self::write_list`], or `forests` gives an error. Earlier batches have been written then.
    pub fn write_stream(
        &self,
        forests: impl IntoIterator<Item = Result<Forest>>,
        settings: &Settings,
        mut out: impl Write,
    ) -> Result<u64> {
        let size = batch_size(self.puzzle, settings);
        let mut forests = forests.into_iter();
        let mut unknown = 0;
        for number in 0_u64.. {
            settings.progress.check()?;
            let batch: Vec<Forest> = forests.by_ref().take(size).try_collect()?;
            let searched = if self.measures().is_empty() { &[][..] } else { &batch };
            let fates = fates_of_batch(self.puzzle, searched, settings)?;
            if number == 0 {
                self.write_header(&mut out)?;
            }
            let padded = fates.iter().chain(std::iter::repeat(&Fate::Unknown));
            self.write_rows(batch.iter().zip(padded), &mut out)?;
            unknown += fates.iter().filter(|fate| **fate == Fate::Unknown).count() as u64;
            if batch.len() < size {
                break;
            }
        }
        Ok(unknown)
    }

    fn name(&self, column: Column) -> &str {
        match column {
            Column::Count(species) => &self.puzzle.species()[species],
            Column::Population => "population",
            Column::Class => "class",
            Column::Fate => "fate",
            Column::Measure(measure) => measure.name(),
        }
    }

    pub(super) fn measures(&self) -> BTreeSet<Measure> {
        let measure = |column: &Column| match *column {
            Column::Fate => Some(Measure::Best),
            Column::Measure(measure) => Some(measure),
            _ => None,
        };
        self.columns.iter().filter_map(measure).collect()
    }

    fn write_header(&self, mut out: impl Write) -> Result<()> {
        out.write_all(&super::csv_line(self.columns.iter().map(|&column| self.name(column))))
            .map_err(failed)
    }

    fn write_rows<'r>(
        &self,
        rows: impl IntoIterator<Item = (&'r Forest, &'r Fate)>,
        out: impl Write,
    ) -> Result<()> {
        let mut writer = csv::Writer::from_writer(out);
        for (forest, fate) in rows {
            for &column in &self.columns {
                let text = match (column, fate.measures()) {
                    (Column::Count(species), _) => forest[species].to_string(),
                    (Column::Population, _) => forest.population().to_string(),
                    (Column::Class, _) => self.puzzle.class(forest)?,
                    (Column::Fate, _) => fate.name().to_owned(),
                    (Column::Measure(_), None) => String::new(),
                    (Column::Measure(Measure::Best), Some(found)) => found.best.to_string(),
                    (Column::Measure(Measure::Worst), Some(found)) => found.worst.to_string(),
                    (Column::Measure(Measure::Steps), Some(found)) => found.steps.to_string(),
                    (Column::Measure(Measure::Winners), Some(found)) => {
                        self.puzzle.joined(found.winners.iter().copied())
                    }
                    (Column::Measure(_), Some(found)) => {
                        self.puzzle.joined(found.can_survive.iter().copied())
                    }
                };
                writer
                    .write_field(cell(&text).as_bytes())
                    .map_err(super::csv_failure)
                    .map_err(failed)?;
            }
            writer.write_record(None::<&[u8]>).map_err(super::csv_failure).map_err(failed)?;
        }
        writer.flush().map_err(failed)
    }
}

pub fn failed(cause: io::Error) -> Error {
    Error::at("the table")(cause)
}
