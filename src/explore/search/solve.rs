//! The questions that can be asked of one start. Each makes a plan, and follows it.

use num_bigint::BigUint;

use super::admit::{admit, check_counts};
use super::explored::Explored;
use super::findings::Findings;
use super::finiteness::settle_finiteness;
use super::goal::Goal;
use super::job::Job;
use super::race::{Pace, race};
use super::strategy::Strategy;
use super::{diagram, lines, queue, runs};
use crate::error::{Error, Result};
use crate::explore::chain::{Counts, Odds, Probability};
use crate::explore::network::{Network, Until};
use crate::explore::plan::network::NetworkPlan;
use crate::explore::plan::search::{Method, SearchPlan};
use crate::explore::reference::Definitions;
use crate::explore::{Graph, Incomplete, Part, Totals};
use crate::expr::{Circuit, Claim, Expression, Value};
use crate::forest::Forest;
use crate::measures::Fate;
use crate::puzzle::Puzzle;
use crate::settings::{Settings, in_pool};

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
    /// A number that does not fit in 64 bits is `u64::MAX` here.
    pub totals: Totals,
    /// The same, exactly, at any size.
    pub exact_totals: Totals<BigUint>,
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

impl From<Result<Option<(Forest, Strategy)>, Incomplete>> for Approach {
    fn from(found: Result<Option<(Forest, Strategy)>, Incomplete>) -> Self {
        match found {
            Ok(Some((end, way))) => Self::Reached(end, way),
            Ok(None) => Self::Unreachable,
            Err(why) => Self::Incomplete(why),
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
        let Findings { totals, exact_totals, fate, incomplete, end, way } = findings;
        let (outcome, strategy) = end.zip(way).map(|(end, way)| self.replayed(end, way)).unzip();
        let exact_totals = exact_totals.unwrap_or_else(|| totals.into());
        Ok(Solution { totals, exact_totals, fate, strategy, outcome, incomplete })
    }

    /// A shortest way to a forest where `condition` holds.
    ///
    /// # Errors
    /// The condition has no value at some forest on the way, or the search was cancelled.
    pub fn until(&self, condition: &Claim) -> Result<Approach> {
        self.approach(condition.condition())
    }

    pub(crate) fn approach(&self, condition: &Expression) -> Result<Approach> {
        check_counts(self.puzzle, &self.start)?;
        let has_measures = !condition.measures().is_empty();
        let findings = if self.settings.reference {
            let graph = Graph::within_memory(self.puzzle, &self.start, &self.settings)?;
            if has_measures && let Some(why) = graph.incomplete() {
                return Ok(Approach::Incomplete(why.clone()));
            }
            let definitions = Definitions::new(&graph, Circuit::default());
            graph.nearest(|node| {
                let value =
                    condition.evaluate_by(&graph.petgraph()[node], &definitions.oracle(node))?;
                Ok(value == Value::Truth(true))
            })?
        } else if has_measures {
            let found = self.on_network(Part::Search, |explored| explored.approach(condition))?;
            return Ok(found.into());
        } else {
            self.explore(Some(condition))?
        };
        Ok(match findings.end.zip(findings.way) {
            Some((end, way)) => {
                let (end, way) = self.replayed(end, way);
                Approach::Reached(end, way)
            }
            None => findings.incomplete.map_or(Approach::Unreachable, Approach::Incomplete),
        })
    }

    /// How many plays and strategies there are, or why they could not be counted.
    ///
    /// # Errors
    /// The search is sure not to fit in memory, or was cancelled.
    pub fn count(&self) -> Result<Result<Counts, Incomplete>> {
        self.on_network(Part::Counts, |explored| explored.count())
    }

    /// The chance of each outcome in random play, or why they could not be worked out.
    ///
    /// A rule's weight is its rate times the number of ways to pick the animals that it takes.
    /// `P` is [`Real`](crate::Real), which has a bound on its error, [`WideFloat`](crate::WideFloat), `f64`, or [`BigRational`](crate::BigRational) for exact fractions. A chance
    /// is zero only for what is impossible.
    ///
    /// # Errors
    /// The search is sure not to fit in memory, or was cancelled; or `P` is `f64`, and some chance
    /// is too small for it.
    pub fn odds<P: Probability>(&self) -> Result<Result<Odds<P>, Incomplete>> {
        self.on_network(Part::Odds, |explored| explored.odds())
    }

    /// Searches once and keeps every move, for any number of questions; or says why it could not.
    /// `part` is what the moves are said to be for, should they not fit.
    ///
    /// # Errors
    /// The search is sure not to fit in memory, or was cancelled.
    pub fn keep_moves(&self, part: Part) -> Result<Result<Explored<'_>, Incomplete>> {
        let Job { puzzle, start, settings, .. } = self.job();
        self.explored(Network::of(puzzle, std::slice::from_ref(start), settings, part)?)
    }

    /// As [`Self::keep_moves`], where play stops once `goal` holds, so what lies beyond may be endless.
    /// For [`Part::Counts`] all play stops at the depth of the nearest goal. Ask the result only for
    /// the shortest ways to this goal and, for [`Part::Odds`], its chance.
    ///
    /// # Errors
    /// As [`Self::keep_moves`].
    pub fn keep_moves_until(
        &self,
        goal: &Claim,
        part: Part,
    ) -> Result<Result<Explored<'_>, Incomplete>> {
        let condition = goal.condition();
        if !condition.measures().is_empty() {
            return self.keep_moves(part);
        }
        let Job { puzzle, start, settings, .. } = self.job();
        check_counts(puzzle, start)?;
        // Where the condition has no value, the question that follows says so.
        let is_goal = |forest: &Forest| condition.holds(forest, &Fate::Unknown).unwrap_or(true);
        let until = Until { is_goal: &is_goal, is_shortest: part == Part::Counts };
        let starts = std::slice::from_ref(start);
        let plan = NetworkPlan::new(puzzle, starts, settings, part);
        self.explored(Network::new(puzzle, starts, settings, plan, Some(until))?)
    }

    fn explored<'s>(
        &self,
        network: Result<Network<'s>, Incomplete>,
    ) -> Result<Result<Explored<'s>, Incomplete>> {
        Ok(match network {
            Ok(network) => Ok(Explored { network }),
            Err(why) => Err(settle_finiteness(self.job(), why)?),
        })
    }

    /// The graph of everything that the start can reach, as far as memory allows.
    ///
    /// # Errors
    /// As [`Self::solve`].
    pub fn graph(&self) -> Result<Graph<'p>> {
        Graph::from_start(self.puzzle, &self.start, &self.settings)
    }

    pub(in crate::explore) fn job(&self) -> Job<'_> {
        Job::new(self.puzzle, &self.start, &self.settings)
    }

    fn on_network<T>(
        &self,
        part: Part,
        ask: impl FnOnce(&Explored) -> Result<Result<T, Incomplete>>,
    ) -> Result<Result<T, Incomplete>> {
        self.keep_moves(part)?.map_or_else(|why| Ok(Err(why)), |explored| ask(&explored))
    }

    /// Searches until `condition` holds; or, with none, through everything.
    fn explore(&self, condition: Option<&Expression>) -> Result<Findings> {
        let whole = self.job();
        check_counts(whole.puzzle, whole.start)?;
        let plan = SearchPlan::new(whole, condition.is_some());
        let reduction = plan.reduction.as_ref();
        let goal = condition.map(|condition| Goal::new(whole, reduction, condition));
        let job = reduction.map_or(whole, |reduction| reduction.job(whole.settings));
        let search = || self.follow(&plan, job, goal.as_ref());
        let mut findings = if plan.uses_pool { in_pool(search) } else { search() }?;
        findings.incomplete =
            findings.incomplete.map(|why| settle_finiteness(job, why)).transpose()?;
        Ok(match reduction {
            Some(reduction) => reduction.restore(findings),
            None => findings,
        })
    }

    /// Runs the plan's race, if it has one. Each side has half the memory. If both give up, the
    /// leader begins again with all of it.
    fn follow(&self, plan: &SearchPlan, job: Job, goal: Option<&Goal>) -> Result<Findings> {
        job.settings.progress.start(None);
        if !plan.rivals.is_empty() {
            let memory = Some(job.settings.memory_limit() / 2);
            let leaders = Settings { memory, ..job.settings.clone() };
            let rivals = Settings { memory, ..job.settings.part() };
            let side = |methods: &[Method], half: &Settings, pace: &Pace| {
                for &method in methods {
                    // A diagram takes the other half too, should the leader give up.
                    let settings = if method == Method::Diagram { job.settings } else { half };
                    match self.attempt(
                        method,
                        plan,
                        Job { settings, pace: Some(pace), ..job },
                        goal,
                    ) {
                        Ok(None) => {}
                        Ok(Some(found)) if method != Method::Diagram && found.is_too_large() => {
                            break;
                        }
                        Err(Error::TooLarge { .. }) => break,
                        attempt => return attempt,
                    }
                }
                Ok(None)
            };
            let leader = |pace: &Pace| side(&plan.methods, &leaders, pace);
            let rival = |pace: &Pace| side(&plan.rivals, &rivals, pace);
            if let Some(findings) = race(plan.race, leader, rival)? {
                return Ok(findings);
            }
        }
        let attempt = |&method| self.attempt(method, plan, job, goal).transpose();
        plan.methods.iter().find_map(attempt).expect("the queue never gives up")
    }

    /// Searches by one of the plan's methods. Gives nothing if that gives up.
    fn attempt(
        &self,
        method: Method,
        plan: &SearchPlan,
        job: Job,
        goal: Option<&Goal>,
    ) -> Result<Option<Findings>> {
        let admit = |bytes: &dyn Fn(f64, f64) -> f64| match goal {
            // A goal may be met long before the memory is full.
            Some(_) => Ok(()),
            None => admit(self.puzzle, &self.start, &self.settings, "the search", bytes),
        };
        match (method, &plan.runs, &plan.lines) {
            (Method::Runs, Some(plan), _) => {
                admit(&|forests, side| runs::least_bytes(plan, forests, side))?;
                runs::search(job, plan, goal)
            }
            (Method::Lines, _, Some(plan)) => {
                admit(&|forests, side| lines::least_bytes(plan, forests, side))?;
                lines::search(job, plan, goal)
            }
            (Method::Runs | Method::Lines, ..) => unreachable!("a method comes with its plan"),
            (Method::Queue, ..) => {
                admit(&|forests, _| forests)?;
                queue::search(job, &plan.queue, goal).map(Some)
            }
            (Method::Diagram, ..) => diagram::search(job, goal),
        }
    }

    /// The end and the way there, once a replay has shown that the one leads to the other.
    pub(in crate::explore) fn replayed(&self, end: Forest, way: Strategy) -> (Forest, Strategy) {
        let way = way.regrouped(self.puzzle, &self.start);
        let replayed = way.replay(self.puzzle, &self.start);
        assert_eq!(replayed.as_ref(), Some(&end), "a bug: the way that was found does not replay");
        (end, way)
    }
}
