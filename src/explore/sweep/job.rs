//! What a sweep is asked to cover.

use crate::error::{Error, Result};
use crate::puzzle::{Puzzle, Trend};
use crate::settings::Settings;
use crate::space;
use crate::text::with_commas;

/// A search of every forest up to a population.
///
/// ```
/// use magic_forest::{Puzzle, Sweep};
///
/// let puzzle = Puzzle::load("classic")?;
/// let mut lions_win = 0;
/// let totals = Sweep::new(&puzzle, 10).for_each(|_forest, fate| {
///     lions_win += usize::from(fate.measures().is_some_and(|found| found.winners.contains(&2)));
/// })?;
/// assert_eq!((totals.forests, totals.stable, lions_win), (286, 31, 105));
/// # Ok::<(), magic_forest::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sweep<'p> {
    pub(crate) puzzle: &'p Puzzle,
    pub(crate) max: u64,
    pub(crate) settings: Settings,
}

impl<'p> Sweep<'p> {
    /// The largest bound.
    pub const MAX_POPULATION: u64 = 10_000_000;

    /// A sweep of the forests with a population of at most `max`.
    pub fn new(puzzle: &'p Puzzle, max: u64) -> Self {
        Self { puzzle, max, settings: Settings::default() }
    }

    /// The same sweep, run as `settings` say.
    #[must_use]
    pub fn with(self, settings: &Settings) -> Self {
        Self { settings: settings.clone(), ..self }
    }

    /// The same sweep with another bound.
    pub(crate) fn up_to(&self, max: u64) -> Self {
        Self { max, ..self.clone() }
    }

    /// The shortest sweep that agrees with this one up to the population `last`.
    pub(crate) fn as_far_as_needed_for(&self, last: u64) -> Self {
        self.up_to(if self.puzzle.trend() == Trend::MayRise { self.max } else { last })
    }

    pub(crate) fn forests(&self) -> f64 {
        space::forests_up_to(self.puzzle.species().len(), self.max)
    }

    /// Refuses a job that cannot fit. It needs `bytes` with a sweep of any bound. They must cover
    /// all its parts, or else the bound that is recommended may be refused in turn.
    pub(crate) fn admit_memory(&self, bytes: impl Fn(&Self) -> f64) -> Result<()> {
        let job = || format!("a sweep up to N = {}", self.max);
        let estimate = |max| bytes(&self.up_to(max));
        self.settings.admit(job, self.max, estimate, |max| {
            format!("the largest bound that fits is {}", max.min(Self::MAX_POPULATION))
        })
    }

    /// As [`Self::admit_memory`], for a job that looks at every forest, which has limits too.
    pub(crate) fn admit_by(&self, bytes: impl Fn(&Self) -> f64) -> Result<()> {
        self.admit_memory(bytes)?;
        let job = || format!("a sweep up to N = {}", self.max);
        if self.max > Self::MAX_POPULATION {
            let limit = with_commas(Self::MAX_POPULATION);
            return Err(Error::Input(format!("{} is past the limit of N = {limit}", job())));
        }
        if self.forests() > 1e18 {
            return Err(Error::Input(format!("{} is past the limit of 10^18 forests", job())));
        }
        Ok(())
    }
}
