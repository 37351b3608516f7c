//! The job of looking at chosen forests, beside the sweep that looks at all.

use std::fs::File;
use std::io::Seek;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use itertools::Itertools;

use super::reader::ForestReader;
use crate::error::{Error, Result, unknown};
use crate::explore::{Sweep, fates};
use crate::forest::Forest;
use crate::measures::Fate;
use crate::puzzle::Puzzle;
use crate::settings::Settings;
use crate::space::{self, step_to_next};
use crate::text::with_commas;

type Stream<'a> = Box<dyn Iterator<Item = Result<Forest>> + 'a>;

/// Chosen forests, to be checked or written as a [`Table`](crate::Table).
///
/// ```
/// use magic_forest::{Puzzle, Starts, Verdict};
///
/// let protocol = Puzzle::load("exact-majority")?;
/// let claim = protocol.claim("A > B => ends_in(A + a == N)")?;
/// let check = Starts::inputs(&protocol, &["A", "B"], 20)?.check_claim(&claim)?;
/// assert_eq!((check.verdict, check.checked), (Verdict::Holds, 231));
/// # Ok::<(), magic_forest::Error>(())
/// ```
pub struct Starts<'a> {
    pub(crate) puzzle: &'a Puzzle,
    pub(crate) settings: Settings,
    source: Source<'a>,
}

enum Source<'a> {
    /// Every forest up to `max` that has only these species, which ascend.
    Inputs {
        species: Vec<usize>,
        max: u64,
    },
    File {
        path: PathBuf,
        file: File,
    },
    Stream(Stream<'a>),
}

impl<'a> Starts<'a> {
    /// These forests, in their order.
    pub fn new(
        puzzle: &'a Puzzle,
        forests: impl IntoIterator<Item = Forest, IntoIter: 'a>,
    ) -> Self {
        Self::stream(puzzle, forests.into_iter().map(Ok))
    }

    /// The forests of a stream, such as a [`ForestReader`]. The first error ends the job.
    pub fn stream(puzzle: &'a Puzzle, forests: impl Iterator<Item = Result<Forest>> + 'a) -> Self {
        Self::of(puzzle, Source::Stream(Box::new(forests)))
    }

    /// The forests in a CSV file, as [`ForestReader`] reads them.
    ///
    /// # Errors
    /// The file cannot be opened.
    pub fn file(puzzle: &'a Puzzle, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref().to_owned();
        let file = File::open(&path).map_err(Error::at(&path))?;
        Ok(Self::of(puzzle, Source::File { path, file }))
    }

    /// Every forest up to the population `max` that is made of the named species, in order. Only
    /// what they reach is searched.
    ///
    /// # Errors
    /// A name is no species, there is no name, or `max` is past [`Sweep::MAX_POPULATION`].
    pub fn inputs(puzzle: &'a Puzzle, names: &[impl AsRef<str>], max: u64) -> Result<Self> {
        let known = puzzle.species();
        let find = |name: &str| {
            let species = known.iter().position(|known| known == name);
            species.ok_or_else(|| Error::Input(unknown("species", name, known)))
        };
        let species: Vec<_> = names.iter().map(|name| find(name.as_ref().trim())).try_collect()?;
        if species.is_empty() {
            return Err(Error::Input("the inputs need at least one species".into()));
        }
        if max > Sweep::MAX_POPULATION {
            let limit = with_commas(Sweep::MAX_POPULATION);
            let message = format!("inputs up to N = {max} are past the limit of N = {limit}");
            return Err(Error::Input(message));
        }
        let species = species.into_iter().sorted().dedup().collect();
        Ok(Self::of(puzzle, Source::Inputs { species, max }))
    }

    fn of(puzzle: &'a Puzzle, source: Source<'a>) -> Self {
        Self { puzzle, settings: Settings::default(), source }
    }

    /// The same job, run as `settings` say.
    #[must_use]
    pub fn with(self, settings: &Settings) -> Self {
        Self { settings: settings.clone(), ..self }
    }

    /// The fate of each forest, in their order.
    ///
    /// # Errors
    /// A forest is malformed or not of this puzzle, a search is sure not to fit in memory, or the
    /// job was cancelled.
    pub fn fates(self) -> Result<Vec<Fate>> {
        let puzzle = self.puzzle;
        let settings = self.settings.clone();
        let forests: Vec<_> = self.forests(0)?.try_collect()?;
        fates(puzzle, &forests, &settings)
    }

    /// The bound on the population, if these are inputs.
    pub(crate) fn max(&self) -> Option<u64> {
        if let Source::Inputs { max, .. } = self.source { Some(max) } else { None }
    }

    /// The forests in order, and each once. At so many bytes each, they may take half the memory.
    pub(crate) fn into_set(self, bytes_each: u64) -> Result<Vec<Forest>> {
        let settings = self.settings.clone();
        if let Source::Inputs { species, max } = &self.source {
            settings.admit(
                || format!("a check of all inputs up to N = {max}"),
                *max,
                |max| space::forests_up_to(species.len(), max) * (2 * bytes_each) as f64,
                |max| format!("the inputs themselves fit up to N = {max}"),
            )?;
        }
        let limit = settings.memory_limit();
        let mut set = Vec::new();
        for forest in self.forests(0)? {
            settings.progress.check()?;
            set.push(forest?);
            if set.len() as u64 * 2 * bytes_each > limit {
                return Err(Error::Input(format!(
                    "within the memory limit of {}, a list to be checked may have {} forests; \
                     split it or raise the limit",
                    ByteSize(limit),
                    with_commas(set.len() - 1)
                )));
            }
        }
        if set.is_empty() {
            return Err(Error::Input("the list has no forest to check".into()));
        }
        set.sort_unstable();
        set.dedup();
        Ok(set)
    }

    /// Shows `visit` each forest ahead of the job, if they are in a file that can be read twice
    /// and may have more than so many `rows`.
    pub(crate) fn read_ahead(
        &self,
        rows: usize,
        mut visit: impl FnMut(Forest) -> Result<()>,
    ) -> Result<()> {
        let Source::File { path, file } = &self.source else { return Ok(()) };
        let metadata = file.metadata().map_err(Error::at(path))?;
        let shortest_row = 2 * self.puzzle.species().len() as u64;
        if !metadata.is_file() || metadata.len() / shortest_row <= rows as u64 {
            return Ok(());
        }
        for forest in ForestReader::new(self.puzzle, &path.to_string_lossy(), file)? {
            self.settings.progress.check()?;
            visit(forest?)?;
        }
        (&*file).rewind().map_err(Error::at(path))
    }

    /// The forests whose population is at least `min`.
    pub(crate) fn forests(self, min: u64) -> Result<Stream<'a>> {
        let puzzle = self.puzzle;
        let listed: Stream = match self.source {
            Source::Inputs { species, max } => {
                let layers = (min..=max).flat_map(move |size| layer(puzzle, species.clone(), size));
                return Ok(Box::new(layers.map(Ok)));
            }
            Source::File { path, file } => {
                Box::new(ForestReader::new(puzzle, &path.to_string_lossy(), file)?)
            }
            // These may have been made for another puzzle.
            Source::Stream(stream) => Box::new(stream.map(|forest| puzzle.forest(forest?.0))),
        };
        Ok(Box::new(listed.filter_ok(move |forest| forest.population() >= min)))
    }
}

/// The forests of one population that have only these species, in order.
fn layer(puzzle: &Puzzle, species: Vec<usize>, population: u64) -> impl Iterator<Item = Forest> {
    let mut first = vec![0; species.len()];
    first[species.len() - 1] = population;
    let shares = std::iter::successors(Some(first), move |counts| {
        let mut next = counts.clone();
        step_to_next(&mut next);
        (counts[0] < population).then_some(next)
    });
    shares.map(move |own| {
        let mut counts = vec![0; puzzle.species().len()];
        species.iter().zip(own).for_each(|(&species, count)| counts[species] = count);
        Forest(counts)
    })
}

/// Either job, for what takes both.
pub enum Forests<'a> {
    /// Every forest up to a population.
    Sweep(Sweep<'a>),
    /// Chosen forests.
    Starts(Starts<'a>),
}

impl<'a> From<Sweep<'a>> for Forests<'a> {
    fn from(sweep: Sweep<'a>) -> Self {
        Self::Sweep(sweep)
    }
}

impl<'a> From<Starts<'a>> for Forests<'a> {
    fn from(starts: Starts<'a>) -> Self {
        Self::Starts(starts)
    }
}
