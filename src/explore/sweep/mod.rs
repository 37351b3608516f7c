//! All starts at once: the measures of every forest up to a population, a layer at a time.
//!
//! This is one backward search from the stable forests. Layers are solved in bands. A band first
//! pulls its measures from the layers below it, with vector instructions ([`pull`]), and then
//! spreads them along the moves that stay inside it ([`relax`], or else [`flood`]). A band is one
//! layer unless some rule raises the population, so only a few layers are in memory.

mod band;
mod fates;
mod flood;
mod inside;
mod kernel;
mod layer;
mod pack;
mod plan;
mod pull;
mod reference;
mod relax;
mod tile;

use std::collections::BTreeSet;

pub(crate) use layer::{Block, Layer, Reader};
pub(crate) use pack::Packer;

use crate::error::{Error, Result};
use crate::expr::{Arithmetic, Bind, Bounds, Circuit, Draft, Input, Program, Wire};
use crate::forest::Forest;
use crate::measures::{Fate, Measure};
use crate::puzzle::{Puzzle, Rule, Symmetry, Trend};
use crate::settings::Settings;
use crate::space::{self, Numbering};
use crate::text::with_commas;
use band::Layout;
pub(crate) use band::SET_BITS;
use plan::{Audience, Plan};

/// The largest measure in 16-bit lanes, with room for the values that stand for fates.
const MOST_NARROW: u64 = i16::MAX as u64 - 4;

/// The most `steps` in 32-bit lanes. One more stands for a sum that has saturated.
const MOST_STEPS: i64 = i32::MAX as i64 - 1;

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

/// What a sweep came across.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Totals {
    /// The forests up to the bound.
    pub forests: u64,
    /// The moves from them, wherever those lead.
    pub moves: u64,
    /// The stable ones.
    pub stable: u64,
}

impl std::ops::Add for Totals {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            forests: self.forests + other.forests,
            moves: self.moves + other.moves,
            stable: self.stable + other.stable,
        }
    }
}

impl std::ops::AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl std::iter::Sum for Totals {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, more| sum + more)
    }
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

    /// Calls `visit` on every forest, in order, on the calling thread.
    ///
    /// # Errors
    /// The sweep would not fit in memory, or was cancelled.
    pub fn for_each(&self, mut visit: impl FnMut(&Forest, &Fate)) -> Result<Totals> {
        self.run(&Measure::ALL.into(), |layer| {
            layer.for_each(&mut visit);
            Ok(())
        })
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

    /// An input of a circuit, with the bounds that it has in this sweep.
    pub(crate) fn bind(&self, circuit: &mut Circuit, input: Input) -> Wire {
        let (max, species) = (self.max as i64, self.puzzle.species().len());
        let (lowest, most_steps) = match self.puzzle.trend() {
            Trend::Falls => (0, max),
            Trend::Stays => (Input::NEVER, space::layer_size(species, self.max) as i64),
            Trend::FallsOrStays => (Input::NEVER, self.forests() as i64),
            Trend::MayRise => (Input::UNKNOWN, self.forests() as i64),
        };
        let bounds = match input {
            Input::Count(_) | Input::Population => Bounds::new(0, max),
            Input::Number(Measure::Steps) => Bounds::new(lowest, most_steps.min(i32::MAX.into())),
            Input::Number(_) => Bounds::new(lowest, max),
            Input::Word(_, word) => {
                Bounds::new(0, (1 << SET_BITS.min(species - word * SET_BITS)) - 1)
            }
            Input::Member(set, species) => {
                let word = self.bind(circuit, Input::Word(set, species / SET_BITS));
                return circuit.with_constant(Arithmetic::Mask, word, 1 << (species % SET_BITS));
            }
        };
        circuit.input(input, Some(bounds))
    }

    /// As [`Self::bind`], for a mirror image of each forest.
    pub(crate) fn bind_image(&self, symmetry: &Symmetry) -> impl Bind + Copy {
        |circuit: &mut Circuit, input| self.bind(circuit, symmetry.source_of(input))
    }

    /// A circuit on [`Self::bind`]'s inputs, compiled. The first program is for layers in narrow
    /// lanes, and the last for those in wide ones.
    pub(crate) fn compile(&self, draft: &Draft) -> Vec<Program> {
        if self.puzzle.trend() == Trend::Falls {
            return vec![draft.compile()];
        }
        let short = |input, bounds: Bounds| match input {
            Input::Number(Measure::Steps) => {
                Bounds::new(bounds.low, bounds.high.min(self.short_play()))
            }
            _ => bounds,
        };
        vec![draft.compile_within(short), draft.compile()]
    }

    /// The memory that a sweep for the `wanted` measures needs.
    pub(crate) fn bytes(&self, wanted: &BTreeSet<Measure>) -> f64 {
        let (puzzle, species) = (self.puzzle, self.puzzle.species().len());
        if self.settings.reference {
            return super::Graph::bytes(puzzle, self.forests());
        }
        let rules = self.rules().count() as f64;
        let fixed = Numbering::bytes(species, self.max) + 16.0 * rules * species as f64;
        let planes = Layout::new(puzzle, self.max, wanted).planes;
        let (band, spreading) = self.band_bytes(planes);
        fixed + self.depth() as f64 * band + self.bands_at_once(planes) as f64 * (band + spreading)
    }

    /// The memory for the largest band, and for spreading measures inside it.
    fn band_bytes(&self, planes: usize) -> (f64, f64) {
        let (trend, species) = (self.puzzle.trend(), self.puzzle.species().len());
        let size = if trend == Trend::MayRise { space::forests_up_to } else { space::layer_size };
        let (forests, rows) = (size(species, self.max), size(species.max(2) - 1, self.max));
        let lane = if trend == Trend::Falls && self.starts_narrow() { 2.0 } else { 4.0 };
        let links = rows * self.rules().count() as f64;
        match (planes, trend) {
            (0, _) => (0.0, 0.0),
            (_, Trend::Falls) => (forests * planes as f64 * lane, 0.0),
            _ => (
                forests * planes as f64 * lane,
                flood::bytes(forests, links, trend).max(relax::bytes(rows, links)),
            ),
        }
    }

    /// Refuses the sweep if it cannot fit, or is past a limit.
    pub(crate) fn admit(&self, wanted: &BTreeSet<Measure>) -> Result<()> {
        self.admit_by(|sweep| sweep.bytes(wanted))
    }

    /// As [`Self::admit`], where the caller needs `extra(max)` bytes of its own.
    pub(crate) fn admit_beside(
        &self,
        wanted: &BTreeSet<Measure>,
        extra: impl Fn(u64) -> f64,
    ) -> Result<()> {
        self.admit_by(|sweep| sweep.bytes(wanted) + extra(sweep.max))
    }

    /// As [`Self::admit`], for a job that needs `bytes` with a sweep of any bound. They must cover
    /// all its parts, or else the bound that is recommended may be refused in turn.
    pub(crate) fn admit_by(&self, bytes: impl Fn(&Self) -> f64) -> Result<()> {
        let job = || format!("a sweep up to N = {}", self.max);
        let estimate = |max| bytes(&self.up_to(max));
        self.settings.admit(job, self.max, estimate, |max| {
            format!("the largest bound that fits is {}", max.min(Self::MAX_POPULATION))
        })?;
        if self.max > Self::MAX_POPULATION {
            let limit = with_commas(Self::MAX_POPULATION);
            return Err(Error::Input(format!("{} is past the limit of N = {limit}", job())));
        }
        if self.forests() > 1e18 {
            return Err(Error::Input(format!("{} is past the limit of 10^18 forests", job())));
        }
        Ok(())
    }

    /// Hands each layer to `visit`, in order, with the `wanted` measures found.
    /// The totals count moves and stable forests only if some measure is wanted.
    pub(crate) fn run(
        &self,
        wanted: &BTreeSet<Measure>,
        mut visit: impl FnMut(&Layer) -> Result<()>,
    ) -> Result<Totals> {
        let mut readers = vec![(); rayon::current_num_threads()];
        self.run_for(wanted, &mut readers, |layer, _| visit(layer))
    }

    /// As [`Self::run`], where `readers`, one for each thread, have read a layer before its visit.
    pub(crate) fn run_for<R: Reader, E: From<Error>>(
        &self,
        wanted: &BTreeSet<Measure>,
        readers: &mut [R],
        mut visit: impl FnMut(&Layer, &mut [R]) -> Result<(), E>,
    ) -> Result<Totals, E> {
        self.admit(wanted)?;
        self.settings.progress.start(Some(self.forests() as u64));
        let (plan, audience) =
            (Plan::new(self, wanted), &mut Audience { readers, visit: &mut visit });
        if self.settings.reference { reference::run(&plan, audience) } else { plan.run(audience) }
    }

    /// The rules that apply to some forest within the bound.
    fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.puzzle.rules().iter().filter(|rule| rule.animals_taken() <= self.max)
    }

    fn starts_narrow(&self) -> bool {
        self.max <= MOST_NARROW
    }

    /// The most `steps` in narrow lanes. It leaves a claim room for arithmetic in 16 bits too.
    fn short_play(&self) -> i64 {
        (8 * self.max).min(MOST_NARROW) as i64
    }

    /// How many finished bands a new one pulls from.
    fn depth(&self) -> usize {
        let deepest = self.rules().map(|rule| -rule.growth()).max().unwrap_or(0);
        if self.puzzle.trend() == Trend::MayRise { 0 } else { deepest as usize }
    }

    /// Layers that no move joins are solved side by side, as far as memory allows.
    fn bands_at_once(&self, planes: usize) -> usize {
        if self.puzzle.trend() != Trend::Stays {
            return 1;
        }
        let (band, spreading) = self.band_bytes(planes);
        let room = (self.settings.memory_limit() as f64 / 2.0 / (band + spreading)) as usize;
        rayon::current_num_threads().min(room).max(1)
    }
}
