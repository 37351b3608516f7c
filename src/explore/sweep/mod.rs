//! All starts at once: the measures of every forest up to a population, a layer at a time.
//!
//! This is one backward search from the stable forests. Layers are solved in bands. A band first
//! pulls its measures from the layers below it, with vector instructions ([`pull`]), and then
//! spreads them along the moves that stay inside it ([`flood`]). A band is one layer unless some
//! rule raises the population, so only a few layers are in memory.

mod band;
mod flood;
mod layer;
mod pull;
mod reference;

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;

use rayon::prelude::*;

pub(crate) use layer::{Block, Layer};

use crate::error::{Error, Result};
use crate::expr::{Arithmetic, Bounds, Circuit, Input, Wire};
use crate::forest::Forest;
use crate::lanes::Lane;
use crate::measures::{Fate, Measure};
use crate::puzzle::{Puzzle, Rule, Trend};
use crate::settings::Settings;
use crate::space::{self, Numbering, Shift};
use crate::text::with_commas;
pub(crate) use band::SET_BITS;
use band::{Band, Layout, MARGIN, Stored};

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

    /// The memory that a sweep for the `wanted` measures needs.
    fn bytes(&self, wanted: &BTreeSet<Measure>) -> f64 {
        let (puzzle, species) = (self.puzzle, self.puzzle.species().len());
        if self.settings.reference {
            return super::Graph::bytes(puzzle, self.forests());
        }
        let rules = self.rules().count() as f64;
        let fixed = Numbering::bytes(species, self.max) + 16.0 * rules * species as f64;
        let planes = Layout::new(puzzle, wanted).planes as f64;
        let (forests, rows) = match puzzle.trend() {
            _ if planes == 0.0 => return fixed,
            Trend::MayRise => (self.forests(), space::forests_up_to(species.max(2) - 1, self.max)),
            _ => (
                space::layer_size(species, self.max),
                space::layer_size(species.max(2) - 1, self.max),
            ),
        };
        let band = forests * planes * if self.is_narrow() { 2.0 } else { 4.0 };
        let flood = match puzzle.trend() {
            Trend::Falls => 0.0,
            trend => flood::bytes(forests, rows * rules, trend),
        };
        fixed
            + self.depth() as f64 * band
            + self.bands_at_once(band + flood) as f64 * (band + flood)
    }

    /// Refuses the sweep if it cannot fit, or is past a limit.
    pub(crate) fn admit(&self, wanted: &BTreeSet<Measure>) -> Result<()> {
        self.admit_beside(wanted, |_| 0.0)
    }

    /// As [`Self::admit`], where the caller needs `extra(max)` bytes of its own.
    pub(crate) fn admit_beside(
        &self,
        wanted: &BTreeSet<Measure>,
        extra: impl Fn(u64) -> f64,
    ) -> Result<()> {
        let job = || format!("a sweep up to N = {}", self.max);
        let estimate = |max| self.up_to(max).bytes(wanted) + extra(max);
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
        self.admit(wanted)?;
        let progress = &self.settings.progress;
        progress.start(Some(self.forests() as u64));
        let numbering = Numbering::new(self.puzzle.species().len(), self.max);
        let shifts = self.rules().map(|rule| numbering.shift(rule)).collect();
        let plan =
            Plan { sweep: self, layout: Layout::new(self.puzzle, wanted), numbering, shifts };
        let visit =
            &mut |layer: &Layer| visit(layer).and_then(|()| progress.advance(layer.len as u64));
        if self.settings.reference {
            reference::run(&plan, visit)
        } else if self.is_narrow() {
            plan.run::<i16>(visit)
        } else {
            plan.run::<i32>(visit)
        }
    }

    /// The rules that apply to some forest within the bound.
    fn rules(&self) -> impl Iterator<Item = &Rule> {
        let taken = |rule: &Rule| rule.takes().iter().map(|(_, count)| count).sum::<u64>();
        self.puzzle.rules().iter().filter(move |rule| taken(rule) <= self.max)
    }

    /// Whether 16 bits hold every measure, and every position of a vector in a row.
    fn is_narrow(&self) -> bool {
        self.puzzle.trend() == Trend::Falls && self.max + (MARGIN as u64) < i16::MAX as u64
    }

    /// How many finished bands a new one pulls from.
    fn depth(&self) -> usize {
        let deepest = self.rules().map(|rule| -rule.growth()).max().unwrap_or(0);
        if self.puzzle.trend() == Trend::MayRise { 0 } else { deepest as usize }
    }

    /// Layers that no move joins are solved side by side, as far as memory allows.
    fn bands_at_once(&self, bytes_each: f64) -> usize {
        let room = (self.settings.memory_limit() as f64 / 2.0 / bytes_each) as usize;
        if self.puzzle.trend() == Trend::Stays {
            rayon::current_num_threads().min(room).max(1)
        } else {
            1
        }
    }
}

/// What the parts of a running sweep share.
struct Plan<'s> {
    sweep: &'s Sweep<'s>,
    layout: Layout,
    numbering: Numbering,
    shifts: Vec<Shift>,
}

impl Plan<'_> {
    fn run<T: Lane + Stored>(&self, visit: &mut dyn FnMut(&Layer) -> Result<()>) -> Result<Totals> {
        let (sweep, end) = (self.sweep, self.sweep.max as usize + 1);
        let has_planes = self.layout.planes > 0;
        let span = if sweep.puzzle.trend() == Trend::MayRise && has_planes { end } else { 1 };
        let capacity = self.size(end - span..end);
        let bytes_each = (capacity * self.layout.planes * size_of::<T>()) as f64;
        let at_once =
            sweep.bands_at_once(bytes_each + flood::bytes(capacity as f64, 0.0, Trend::Stays));
        let (depth, mut totals) = (sweep.depth(), Totals::default());
        // The most recent band is at the front.
        let (mut below, mut spare) = (VecDeque::<Band<T>>::new(), Vec::new());
        for first in (0..end).step_by(span * at_once) {
            let starts = (first..end).step_by(span).take(at_once);
            let bands = starts.map(|start| {
                let band = spare.pop().unwrap_or_else(|| Band::new(self.layout.planes, capacity));
                band.holding(start..start + span)
            });
            let mut bands: Vec<Band<T>> = bands.collect();
            let solve = |band: &mut Band<T>| self.solve(band, &below);
            let found: Result<Vec<Totals>> = match bands.as_mut_slice() {
                [band] => solve(band).map(|totals| vec![totals]),
                bands => bands.par_iter_mut().map(solve).collect(),
            };
            totals = found?.into_iter().fold(totals, |all, more| all + more);
            for band in bands {
                self.hand_over(&band, visit)?;
                below.push_front(band);
            }
            spare.extend(below.drain(depth.min(below.len())..));
        }
        Ok(totals)
    }

    fn solve<T: Lane>(&self, band: &mut Band<T>, below: &VecDeque<Band<T>>) -> Result<Totals> {
        if self.layout.planes == 0 {
            return Ok(Totals {
                forests: self.size(band.populations.clone()) as u64,
                ..Totals::default()
            });
        }
        let totals = pull::fill(self, band, below);
        if self.sweep.puzzle.trend() != Trend::Falls {
            flood::spread(self, band)?;
        }
        Ok(totals)
    }

    fn hand_over<T: Lane + Stored>(
        &self,
        band: &Band<T>,
        visit: &mut dyn FnMut(&Layer) -> Result<()>,
    ) -> Result<()> {
        self.layers(band.populations.clone()).try_for_each(|(population, places)| {
            visit(&Layer {
                population,
                len: places.len(),
                numbering: &self.numbering,
                layout: &self.layout,
                planes: T::view(band.planes().map(|plane| &plane[places.clone()]).collect()),
            })
        })
    }

    /// Each population of a band, with the places that its layer has there.
    fn layers(&self, populations: Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
        populations.scan(0, |end, population| {
            let start = *end;
            *end += self.numbering.layer_size(population);
            Some((population, start..*end))
        })
    }

    fn size(&self, populations: Range<usize>) -> usize {
        populations.map(|population| self.numbering.layer_size(population)).sum()
    }
}
