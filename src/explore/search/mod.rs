//! One start: a forward BFS over everything that a forest can reach.
//!
//! Where all ways to a forest have the same length, each level of the BFS is kept as runs of
//! neighbouring forests ([`runs`]), and the work goes with the surface of what is reached and not
//! with its volume. Other puzzles of a few species keep a depth for each forest, and lower whole
//! [`lines`] of them at a time. What is left gets a [`queue`] of packed forests.

mod absorb;
mod axis;
mod count;
mod frame;
mod goal;
mod grid;
mod lines;
mod moves;
mod network;
mod odds;
mod packing;
mod queue;
mod runs;
mod strategy;
mod table;

pub use count::{Count, Counts};
pub use odds::{Odds, Probability};
pub use strategy::Strategy;

use super::{Graph, Totals};
use crate::error::{Error, Result};
use crate::expr::Claim;
use crate::forest::Forest;
use crate::measures::Fate;
use crate::puzzle::Puzzle;
use crate::puzzle::lattice::{self, Lattice};
use crate::settings::{Settings, in_pool};
use crate::text::with_commas;
use frame::Frame;
use goal::Goal;
use network::Network;

/// The largest count of one species that a search can hold.
pub const MAX_COUNT: u64 = u32::MAX as u64;

/// Most searches from fewer animals are over before another thread has woken.
const SMALL_POPULATION: u64 = 200;

/// A search of everything that one forest can reach.
///
/// ```
/// use magic_forest::{Puzzle, Search};
///
/// let puzzle = Puzzle::load("classic")?;
/// let solution = Search::new(&puzzle, &puzzle.forest([17, 55, 6])?).solve()?;
/// assert_eq!(solution.totals.forests, 4208);
/// assert_eq!(solution.outcome, Some(puzzle.forest([0, 0, 23])?));
/// # Ok::<(), magic_forest::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Search<'p> {
    puzzle: &'p Puzzle,
    start: Forest,
    settings: Settings,
}

/// What can become of one forest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    /// The forests that can be reached; or, if the fate is unknown, those reached so far.
    pub totals: Totals,
    /// Unknown if the search stopped at a limit.
    pub fate: Fate,
    /// A shortest play that leaves `best`. It has been replayed.
    pub strategy: Option<Strategy>,
    /// Where the strategy ends: the smallest forest at which one can.
    pub outcome: Option<Forest>,
}

/// Whether a forest can come to meet a condition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Approach {
    /// It can: the smallest of the nearest such forests, and a shortest way there.
    Reached(Forest, Strategy),
    /// No forest that it can reach does.
    Unreachable,
    /// The search stopped at a limit.
    Unknown,
}

/// What any kind of BFS gathers.
pub(super) struct Findings {
    pub totals: Totals,
    pub fate: Fate,
    pub complete: bool,
    /// The outcome of a strategy, or the forest that meets the goal.
    pub end: Option<Forest>,
    pub way: Option<Strategy>,
}

impl Default for Findings {
    fn default() -> Self {
        Self { totals: Totals::default(), fate: Fate::Never, complete: true, end: None, way: None }
    }
}

impl Findings {
    /// Takes in a stable forest, and says whether it is now the end.
    pub fn reach(&mut self, stable: Forest, steps: u64) -> bool {
        self.totals.stable += 1;
        let is_end = self.fate.reach(&stable, steps, self.end.as_ref());
        if is_end {
            self.end = Some(stable);
        }
        is_end
    }
}

impl<'p> Search<'p> {
    /// A search from `start`, which is a forest of `puzzle`.
    pub fn new(puzzle: &'p Puzzle, start: &Forest) -> Self {
        Self { puzzle, start: start.clone(), settings: Settings::default() }
    }

    /// The same search, run as `settings` say.
    #[must_use]
    pub fn with(self, settings: &Settings) -> Self {
        Self { settings: settings.clone(), ..self }
    }

    /// The measures of the start, and a strategy.
    ///
    /// # Errors
    /// The search is sure not to fit in memory, or was cancelled.
    pub fn solve(&self) -> Result<Solution> {
        let findings = if self.settings.reference {
            Graph::from_start(self.puzzle, &self.start, &self.settings)?.findings()
        } else {
            self.explore(None)?
        };
        let totals = findings.totals;
        if !findings.complete {
            return Ok(Solution { totals, fate: Fate::Unknown, strategy: None, outcome: None });
        }
        let fate = findings.fate.clone();
        let (outcome, strategy) = self.replayed(findings).unzip();
        Ok(Solution { totals, fate, strategy, outcome })
    }

    /// A shortest way to a forest where `condition` holds.
    ///
    /// # Errors
    /// The condition has no value at some forest on the way, or the search was cancelled.
    pub fn until(&self, condition: &Claim) -> Result<Approach> {
        let condition = condition.condition();
        check_counts(self.puzzle, &self.start)?;
        let needs_fates = !condition.measures().is_empty();
        let findings = if needs_fates || self.settings.reference {
            let graph = Graph::within_memory(self.puzzle, &self.start, &self.settings)?;
            if needs_fates && !graph.is_complete() {
                return Ok(Approach::Unknown);
            }
            let fates = if needs_fates { graph.fates() } else { Vec::new() };
            let fate = |node: usize| fates.get(node).unwrap_or(&Fate::Unknown);
            graph.nearest(|node| condition.holds(&graph.petgraph()[node], fate(node.index())))?
        } else {
            self.explore(Some(&Goal::new(self, condition)))?
        };
        let missed = if findings.complete { Approach::Unreachable } else { Approach::Unknown };
        Ok(self.replayed(findings).map_or(missed, |(end, way)| Approach::Reached(end, way)))
    }

    /// How many plays and strategies there are; nothing if the search stopped at a limit.
    ///
    /// # Errors
    /// The search is sure not to fit in memory, or was cancelled.
    pub fn count(&self) -> Result<Option<Counts>> {
        Network::new(self)?.map_or(Ok(None), |network| count::count(&network))
    }

    /// The chance of each outcome in random play; nothing if the search stopped at a limit.
    ///
    /// A rule's weight is its rate times the number of ways to pick the animals that it takes.
    /// `P` is `f64`, or [`num_rational::BigRational`] for exact fractions.
    ///
    /// # Errors
    /// The search or its linear system would not fit in memory, or the job was cancelled.
    pub fn odds<P: Probability>(&self) -> Result<Option<Odds<P>>> {
        Network::new(self)?.map(|network| odds::odds(&network)).transpose()
    }

    fn explore(&self, goal: Option<&Goal>) -> Result<Findings> {
        check_counts(self.puzzle, &self.start)?;
        let frame = Frame::new(self.puzzle, &self.start);
        if goal.is_none() {
            let estimate = if frame.is_some() { runs::bytes } else { |forests, _| forests };
            admit(self.puzzle, &self.start, &self.settings, "the search", estimate)?;
        }
        let search = || {
            let quickly = match (frame, goal) {
                (Some(frame), _) => runs::search(self, &frame, goal)?,
                (None, None) => lines::search(self)?,
                (None, Some(_)) => None,
            };
            quickly.map_or_else(|| queue::search(self, goal), Ok)
        };
        if self.start.population() < SMALL_POPULATION { search() } else { in_pool(search) }
    }

    fn replayed(&self, findings: Findings) -> Option<(Forest, Strategy)> {
        let (end, way) = (findings.end?, findings.way?.regrouped(self.puzzle, &self.start));
        let replayed = way.replay(self.puzzle, &self.start);
        assert_eq!(replayed.as_ref(), Some(&end), "a bug: the way that was found does not replay");
        Some((end, way))
    }
}

fn check_counts(puzzle: &Puzzle, start: &Forest) -> Result<()> {
    puzzle.forest(start.to_vec())?;
    let Some(species) = start.iter().position(|&count| count > MAX_COUNT) else { return Ok(()) };
    Err(Error::Input(format!(
        "the count of {} is past the limit of a search, {}; only a formula can answer",
        puzzle.species()[species],
        with_commas(MAX_COUNT)
    )))
}

/// Refuses a search that is sure not to fit.
///
/// Rules whose changes are independent, each made at most so often that the start has the animals
/// for all of them, reach a whole box of distinct forests. `bytes` is given the box's size and the
/// length of its side.
pub(super) fn admit(
    puzzle: &Puzzle,
    start: &Forest,
    settings: &Settings,
    job: &str,
    bytes: impl Fn(f64, f64) -> f64,
) -> Result<()> {
    const PLENTY: u64 = 16;
    check_counts(puzzle, start)?;
    let (mut span, mut demand) = (Lattice::default(), vec![0; start.len()]);
    let richest = start.iter().copied().max().unwrap_or(0);
    for rule in
        puzzle.rules().iter().filter(|rule| rule.growth() <= 0 && rule.repeats(start) >= PLENTY)
    {
        if span.rank() < 64 && span.insert(lattice::change_of(rule)) {
            rule.takes().iter().for_each(|&(species, count)| demand[species] += count);
        }
    }
    let times =
        start.iter().zip(&demand).filter_map(|(count, &each)| count.checked_div(each)).min();
    let estimate = |largest: u64| {
        let side =
            (times.unwrap_or(0) as f64 * largest as f64 / richest.max(1) as f64).floor() + 1.0;
        bytes(side.powi(span.rank() as i32), side)
    };
    settings.admit(
        || format!("{job} from {start}"),
        richest,
        estimate,
        |largest| format!("in these proportions, no start with a count above {largest} can fit"),
    )
}
