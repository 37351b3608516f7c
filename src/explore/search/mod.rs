//! One start: a forward BFS over everything that a forest can reach.
//!
//! Where all ways to a forest have the same length, each level of the BFS is kept as runs of
//! neighbouring forests ([`runs`]), and the work goes with the surface of what is reached and not
//! with its volume. Other puzzles of a few species keep a depth for each forest, and lower whole
//! [`lines`] of them at a time. What is left gets a [`queue`] of packed forests.

mod absorb;
mod arithmetic;
mod axis;
mod count;
mod frame;
mod goal;
mod grid;
mod incomplete;
mod lines;
mod moves;
mod network;
mod odds;
mod packing;
mod queue;
mod runs;
mod strategy;
mod table;
mod wide;

pub use count::{Count, Counts};
pub use incomplete::{Incomplete, MAX_COUNT, Part};
pub use odds::{Odds, Probability};
pub use strategy::Strategy;
pub use wide::WideFloat;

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
    /// Unknown if the search was cut short.
    pub fate: Fate,
    /// A shortest play that leaves `best`. It has been replayed.
    pub strategy: Option<Strategy>,
    /// Where the strategy ends: the smallest forest at which one can.
    pub outcome: Option<Forest>,
    /// Why the fate is unknown or the strategy is missing, if it is.
    pub incomplete: Option<Incomplete>,
}

/// Whether a forest can come to meet a condition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Approach {
    /// It can: the smallest of the nearest such forests, and a shortest way there.
    Reached(Forest, Strategy),
    /// No forest that it can reach does.
    Unreachable,
    /// The search was cut short before it found one.
    Incomplete(Incomplete),
}

/// What any kind of BFS gathers.
pub(super) struct Findings {
    pub totals: Totals,
    pub fate: Fate,
    pub incomplete: Option<Incomplete>,
    /// The outcome of a strategy, or the forest that meets the goal.
    pub end: Option<Forest>,
    pub way: Option<Strategy>,
}

impl Default for Findings {
    fn default() -> Self {
        let totals = Totals::default();
        Self { totals, fate: Fate::Never, incomplete: None, end: None, way: None }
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

    /// Keeps only the totals so far.
    pub fn cut_short(&mut self, why: Incomplete) {
        *self = Self {
            totals: self.totals,
            fate: Fate::Unknown,
            incomplete: Some(why),
            ..Self::default()
        };
    }

    /// Takes in the moves to the end, unless they need more than what `held` leaves of the memory.
    pub fn trace(&mut self, last_to_first: impl Iterator<Item = usize>, held: u64, limit: u64) {
        self.way = Strategy::within(limit.saturating_sub(held), last_to_first);
        if self.way.is_none() {
            let part = Part::Strategy;
            self.incomplete = Some(Incomplete::MemoryLimit { part, limit, may_be_endless: false });
        }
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
        let Findings { totals, fate, incomplete, end, way } = findings;
        let (outcome, strategy) = self.replayed(end, way).unzip();
        Ok(Solution { totals, fate, strategy, outcome, incomplete })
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
            if needs_fates && let Some(why) = graph.incomplete() {
                return Ok(Approach::Incomplete(why.clone()));
            }
            let fates = if needs_fates { graph.fates() } else { Vec::new() };
            let fate = |node: usize| fates.get(node).unwrap_or(&Fate::Unknown);
            graph.nearest(|node| condition.holds(&graph.petgraph()[node], fate(node.index())))?
        } else {
            self.explore(Some(&Goal::new(self, condition)))?
        };
        Ok(match self.replayed(findings.end, findings.way) {
            Some((end, way)) => Approach::Reached(end, way),
            None => findings.incomplete.map_or(Approach::Unreachable, Approach::Incomplete),
        })
    }

    /// How many plays and strategies there are, or why they could not be counted.
    ///
    /// # Errors
    /// The search is sure not to fit in memory, or was cancelled.
    pub fn count(&self) -> Result<Result<Counts, Incomplete>> {
        self.on_network(Part::Counts, count::count)
    }

    /// The chance of each outcome in random play, or why they could not be worked out.
    ///
    /// A rule's weight is its rate times the number of ways to pick the animals that it takes.
    /// `P` is [`WideFloat`], `f64`, or [`num_rational::BigRational`] for exact fractions. A chance
    /// is zero only for what is impossible.
    ///
    /// # Errors
    /// The search is sure not to fit in memory, or was cancelled; or `P` is `f64`, and some chance
    /// is too small for it.
    pub fn odds<P: Probability>(&self) -> Result<Result<Odds<P>, Incomplete>> {
        self.on_network(Part::Odds, P::odds)
    }

    /// Keeps every move for `work`, which gives nothing if it outgrows the memory limit.
    fn on_network<T>(
        &self,
        part: Part,
        work: impl FnOnce(&Network) -> Result<Option<T>>,
    ) -> Result<Result<T, Incomplete>> {
        let limit = self.settings.memory_limit();
        let too_large = Incomplete::MemoryLimit { part, limit, may_be_endless: false };
        Ok(match Network::new(self, part)? {
            Ok(network) => work(&network)?.ok_or(too_large),
            Err(why) => Err(self.narrowed(why)?),
        })
    }

    /// That `part` reached the memory limit, with nothing known yet of what lies beyond.
    pub(super) fn out_of_memory(&self, part: Part) -> Incomplete {
        Incomplete::MemoryLimit { part, limit: self.settings.memory_limit(), may_be_endless: true }
    }

    /// Settles whether a job that may be endless is so, if weights or a small search can tell.
    pub(super) fn narrowed(&self, why: Incomplete) -> Result<Incomplete> {
        let Incomplete::MemoryLimit { part, limit, may_be_endless: true } = why else {
            return Ok(why);
        };
        let finite = Incomplete::MemoryLimit { part, limit, may_be_endless: false };
        let memory = (limit / 8).clamp(2 << 20, 32 << 20);
        if self.puzzle.has_bounding_weights(&self.start, memory) {
            return Ok(finite);
        }
        let small = self.clone().with(&Settings { memory: Some(memory), ..self.settings.part() });
        Ok(match queue::search(&small, None)?.incomplete {
            None => finite,
            Some(Incomplete::Endless) => Incomplete::Endless,
            Some(_) => why,
        })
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
        let is_small = self.start.population() < SMALL_POPULATION;
        let mut findings = if is_small { search() } else { in_pool(search) }?;
        findings.incomplete = findings.incomplete.map(|why| self.narrowed(why)).transpose()?;
        Ok(findings)
    }

    fn replayed(&self, end: Option<Forest>, way: Option<Strategy>) -> Option<(Forest, Strategy)> {
        let (end, way) = (end?, way?.regrouped(self.puzzle, &self.start));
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
/// length of its side. That is only a lower bound, so it cannot tell which start would fit.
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
    for rule in
        puzzle.rules().iter().filter(|rule| rule.growth() <= 0 && rule.repeats(start) >= PLENTY)
    {
        if span.rank() < 64 && span.insert(lattice::change_of(rule)) {
            rule.takes().iter().for_each(|&(species, count)| demand[species] += count);
        }
    }
    let times =
        start.iter().zip(&demand).filter_map(|(count, &each)| count.checked_div(each)).min();
    let side = times.unwrap_or(0) as f64 + 1.0;
    let least = bytes(side.powi(span.rank() as i32), side);
    let limit = settings.memory_limit();
    if least <= limit as f64 {
        return Ok(());
    }
    Err(Error::TooLarge {
        job: format!("{job} from {start}"),
        needed: least as u64,
        limit,
        advice: "that estimate is a lower bound, so try a much smaller start".into(),
    })
}
