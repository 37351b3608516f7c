//! The CSV table with a row for each forest.

use std::collections::BTreeSet;
use std::io::{self, Write};

use itertools::Itertools;

use super::encode::{Encoder, Encoding};
use crate::error::{Error, Result, unknown};
use crate::explore::{Sweep, fates};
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
        mut out: impl Write,
    ) -> Result<u64> {
        let searched = if self.measures().is_empty() { &[] } else { forests };
        let fates = fates(self.puzzle, searched, settings)?;
        self.write_header(&mut out)?;
        self.write_rows(
            forests.iter().zip(fates.iter().chain(std::iter::repeat(&Fate::Unknown))),
            out,
        )?;
        Ok(fates.iter().filter(|fate| **fate == Fate::Unknown).count() as u64)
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

    pub(super) fn set(&self, species: impl IntoIterator<Item = usize>) -> String {
        species.into_iter().map(|species| &self.puzzle.species()[species]).join("+")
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
                        self.set(found.winners.iter().copied())
                    }
                    (Column::Measure(_), Some(found)) => {
                        self.set(found.can_survive.iter().copied())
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
