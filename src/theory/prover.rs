//! Puts an argument's obligations to the solver, and confirms its counterexamples by a search.

use std::fmt;

use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;

use super::argument::{Argument, Obligation};
use super::confirm::{Confirmer, Finding, Goal};
use super::smt;
use super::solver::{Answer, Solver};
use crate::error::Result;
use crate::expr::Claim;
use crate::forest::Forest;
use crate::puzzle::{Declared, Puzzle};
use crate::settings::Settings;

/// How an attempt at a proof came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ProofVerdict {
    /// The claim is true of every forest, however large.
    Proved,
    /// It is false of some forest.
    Refuted,
    /// Neither was shown.
    Undecided,
}

impl fmt::Display for ProofVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// An attempt to prove one claim.
#[derive(Clone, Debug, Serialize)]
pub struct Proof {
    /// The claim's name, or `class_invariance`.
    pub name: String,
    /// How the attempt came out.
    pub verdict: ProofVerdict,
    /// The reason for the verdict, in words.
    pub reason: String,
    /// A forest at which the claim is false. Unless `confirmed`, it may be false one move later.
    pub counterexample: Option<Forest>,
    /// Whether the claim was seen to be false at the counterexample without the solver.
    pub confirmed: bool,
}

/// Proves claims for every population, with Z3.
///
/// ```no_run
/// use magic_forest::{ProofVerdict, Prover, Puzzle, Solver};
///
/// let puzzle = Puzzle::load("classic")?;
/// let proof = Prover::new(&puzzle, Solver::default()).prove(&puzzle.claim("best == N - m")?)?;
/// assert_eq!(proof.verdict, ProofVerdict::Proved);
/// # Ok::<(), magic_forest::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Prover<'p> {
    pub(super) puzzle: &'p Puzzle,
    pub(super) solver: Solver,
    pub(super) settings: Settings,
}

/// The solver's answer to each problem so far. Claims that rest on one formula share its problems.
pub type Answers = HashMap<String, Answer>;

impl Proof {
    fn new(goal: Goal, verdict: ProofVerdict, reason: String) -> Self {
        Self { name: name(goal).into(), verdict, reason, counterexample: None, confirmed: false }
    }

    /// A refutation that owes nothing to the solver.
    pub(super) fn confirmed(goal: Goal, forest: Forest, how: &str) -> Self {
        let proof = Self::new(goal, ProofVerdict::Refuted, format!("at {forest}, {how}"));
        Self { counterexample: Some(forest), confirmed: true, ..proof }
    }
}

impl<'p> Prover<'p> {
    /// A prover that runs `solver`.
    pub fn new(puzzle: &'p Puzzle, solver: Solver) -> Self {
        Self { puzzle, solver, settings: Settings::default() }
    }

    /// The same prover, with its searches run as `settings` say.
    #[must_use]
    pub fn with(self, settings: &Settings) -> Self {
        Self { settings: settings.clone(), ..self }
    }

    pub(super) fn confirmer(&self) -> Confirmer<'_> {
        Confirmer {
            puzzle: self.puzzle,
            settings: &self.settings,
            time_limit: self.solver.time_limit,
        }
    }

    /// Goes through the obligations in order, as far as the first that is not shown.
    pub(super) fn argue(
        &self,
        goal: Goal,
        argument: &Argument,
        answers: &mut Answers,
    ) -> Result<Proof> {
        let undecided = |why: &str| {
            let reason = argument.gap.as_deref().unwrap_or(why);
            Proof::new(goal, ProofVerdict::Undecided, reason.into())
        };
        for Obligation { statement, problem, is_necessary } in &argument.obligations {
            if !answers.contains_key(problem) {
                let script = format!("{problem}{}", smt::request_for_counts(self.puzzle));
                answers.insert(problem.clone(), self.solver.ask(&script, &self.settings)?);
            }
            let counts = match &answers[problem] {
                Answer::Unsatisfiable => continue,
                Answer::Unknown(why) => return Ok(undecided(why)),
                Answer::Satisfiable(counts) => counts,
            };
            let breach = format!("at ({}) it is not so that {statement}", counts.join(","));
            let suspect = self.forest(counts);
            let finding = match &suspect {
                Some(forest) => self.confirmer().at_or_after(goal, forest)?,
                None => Finding::OutOfReach,
            };
            return Ok(match finding {
                Finding::Fails(forest, how) => Proof::confirmed(goal, forest, &how),
                // A lemma that is false does not make the claim false.
                _ if !is_necessary => {
                    undecided(&format!("a formula that the proof needs is wrong: {breach}"))
                }
                Finding::Nothing => {
                    let reason =
                        format!("the search does not confirm the solver's answer that {breach}");
                    Proof::new(goal, ProofVerdict::Undecided, reason)
                }
                Finding::OutOfReach => {
                    let reason = format!("it is wrong here or after a move from here: {breach}");
                    Proof {
                        counterexample: suspect,
                        ..Proof::new(goal, ProofVerdict::Refuted, reason)
                    }
                }
            });
        }
        Ok(match &argument.gap {
            Some(gap) => undecided(gap),
            None => Proof::new(goal, ProofVerdict::Proved, "for every N".into()),
        })
    }

    /// The solver's counts as a forest, unless they are too large for one.
    fn forest(&self, counts: &[String]) -> Option<Forest> {
        let counts: Vec<u64> = counts.iter().map(|count| count.parse()).try_collect().ok()?;
        self.puzzle.forest(counts).ok()
    }
}

pub fn name(goal: Goal<'_>) -> &str {
    goal.map_or(Declared::INVARIANCE, Claim::name)
}
