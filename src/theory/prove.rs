//! Puts a claim's obligations to the solver, and holds what it says against a search.

use std::fmt;

use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;

use super::argument::{Argument, Arguments, Obligation};
use super::smt;
use super::solver::{Answer, Solver};
use crate::claims::against_class;
use crate::error::{Error, Fault, Result};
use crate::explore::{Search, Sweep};
use crate::expr::Claim;
use crate::forest::Forest;
use crate::measures::Fate;
use crate::puzzle::{Declared, Puzzle};
use crate::settings::Settings;
use crate::space;

/// How many forests are swept in search of a small counterexample.
const SMALL_SWEEP: f64 = 200_000.0;
/// The largest population and memory of a search that is to confirm a counterexample.
const SMALL_POPULATION: u64 = 3_000;
const SMALL_MEMORY: u64 = 128 << 20;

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
    /// How it came out.
    pub verdict: ProofVerdict,
    /// Why, for a person.
    pub reason: String,
    /// A forest at which the claim is false; or, if not `confirmed`, maybe one with a move to such.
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

/// A claim, or else the invariance of the declared classes.
type Goal<'c> = Option<&'c Claim>;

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

    /// Tries the declared classes, and each of the puzzle's claims that is a formula, mentions no
    /// measure, or mentions only measures that have formulas.
    ///
    /// # Errors
    /// The solver cannot be run, or the job was cancelled.
    pub fn prove_all(&self) -> Result<Vec<Proof>> {
        let mut answers = HashMap::default();
        self.arguments(None)
            .into_iter()
            .map(|(goal, argument)| self.attempt(goal, &argument, &mut answers))
            .collect()
    }

    /// Tries one claim. A formula of the puzzle that this needs is proved along the way.
    ///
    /// # Errors
    /// As [`Self::prove_all`].
    pub fn prove(&self, claim: &Claim) -> Result<Proof> {
        self.prove_from(claim, self.puzzle.claims())
    }

    pub(super) fn prove_from(&self, claim: &Claim, lemmas: &[Claim]) -> Result<Proof> {
        self.attempt(
            Some(claim),
            &Arguments::new(self.puzzle, lemmas).for_claim(claim),
            &mut HashMap::default(),
        )
    }

    /// The questions behind [`Self::prove`], or with no claim those behind [`Self::prove_all`], as
    /// an SMT-LIB script. A claim is proved if the answer to each of its questions is `unsat`.
    pub fn script(&self, claim: Option<&Claim>) -> String {
        let mut script = smt::comment(&format!(
            "The puzzle {}. A claim is proved if each of its problems is unsat.",
            self.puzzle.name()
        ));
        for (goal, Argument { obligations, gap }) in self.arguments(claim) {
            script += &format!("\n{}", smt::comment(&format!("Claim: {}", name(goal))));
            script
                .extend(gap.map(|gap| smt::comment(&format!("This is NOT a whole proof: {gap}."))));
            for Obligation { statement, problem, .. } in obligations {
                script += &format!(
                    "\n{}{problem}(reset)\n",
                    smt::comment(&format!("At every forest, {statement}."))
                );
            }
        }
        script
    }

    fn arguments<'c>(&'c self, claim: Option<&'c Claim>) -> Vec<(Goal<'c>, Argument)> {
        let arguments = Arguments::new(self.puzzle, self.puzzle.claims());
        if let Some(claim) = claim {
            return vec![(Some(claim), arguments.for_claim(claim))];
        }
        let classes = self.puzzle.class_labels().map(|_| (None, arguments.for_classes()));
        let claims = self.puzzle.claims().iter().map(|claim| (claim, arguments.for_claim(claim)));
        let claims =
            claims.filter(|(claim, argument)| claim.formula().is_some() || argument.gap.is_none());
        classes.into_iter().chain(claims.map(|(claim, argument)| (Some(claim), argument))).collect()
    }

    fn attempt(
        &self,
        goal: Goal,
        argument: &Argument,
        answers: &mut HashMap<String, Answer>,
    ) -> Result<Proof> {
        let proof = |verdict, reason: String| Proof {
            name: name(goal).into(),
            verdict,
            reason,
            counterexample: None,
            confirmed: false,
        };
        let mut open = argument.gap.clone().map(|gap| proof(ProofVerdict::Undecided, gap));
        for Obligation { statement, problem, is_necessary } in &argument.obligations {
            if !answers.contains_key(problem) {
                let script = format!("{problem}{}", smt::request_for_counts(self.puzzle));
                answers.insert(problem.clone(), self.solver.ask(&script, &self.settings)?);
            }
            open = Some(match &answers[problem] {
                Answer::Unsatisfiable => continue,
                Answer::Unknown(why) => proof(ProofVerdict::Undecided, (*why).into()),
                Answer::Satisfiable(counts) => {
                    let breach = format!("at ({}) it is not so that {statement}", counts.join(","));
                    if *is_necessary {
                        let reason =
                            format!("it is wrong here or after a move from here: {breach}");
                        Proof {
                            counterexample: self.forest(counts),
                            ..proof(ProofVerdict::Refuted, reason)
                        }
                    } else {
                        proof(
                            ProofVerdict::Undecided,
                            format!("a formula that the proof needs is wrong: {breach}"),
                        )
                    }
                }
            });
            break;
        }
        let Some(open) = open else { return Ok(proof(ProofVerdict::Proved, "for every N".into())) };
        Ok(match self.counterexample(goal, open.counterexample.as_ref())? {
            Some((forest, reason)) => Proof {
                counterexample: Some(forest),
                confirmed: true,
                ..proof(ProofVerdict::Refuted, reason)
            },
            None => open,
        })
    }

    /// The solver's counts as a forest, unless they are too large for one.
    fn forest(&self, counts: &[String]) -> Option<Forest> {
        let counts: Vec<u64> = counts.iter().map(|count| count.parse()).try_collect().ok()?;
        self.puzzle.forest(counts).ok()
    }

    /// A forest where the goal is seen to fail, and how: the smallest, or else one near `suspect`.
    fn counterexample(
        &self,
        goal: Goal,
        suspect: Option<&Forest>,
    ) -> Result<Option<(Forest, String)>> {
        let puzzle = self.puzzle;
        let max = space::bound_for(puzzle.species().len(), SMALL_SWEEP, SMALL_POPULATION);
        let sweep = Sweep::new(puzzle, max).with(&self.settings);
        let swept = match sweep.check_all(goal.map_or(&[], std::slice::from_ref), goal.is_none()) {
            Ok(mut checks) => checks.pop().and_then(|check| check.counterexample),
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            // It is too large or has a fault, which the suspects may still show.
            Err(_) => None,
        };
        let after = suspect
            .into_iter()
            .flat_map(|forest| puzzle.rules().iter().filter_map(|rule| rule.apply(forest)));
        for forest in swept.into_iter().chain(suspect.cloned()).chain(after) {
            let seen = match goal {
                Some(claim) => self.how_it_fails(claim, &forest),
                None => against_class(puzzle, &forest).map(|evidence| evidence.story),
            };
            match seen {
                Ok(Some(how)) => return Ok(Some((forest.clone(), format!("at {forest}, {how}")))),
                // A theorem is about unbounded integers, so an overflow refutes nothing.
                Err(Error::Evaluation { fault, .. }) if fault != Fault::Overflow => {
                    return Ok(Some((forest.clone(), format!("at {forest}, it {fault}"))));
                }
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                Ok(None) | Err(_) => {}
            }
        }
        Ok(None)
    }

    fn how_it_fails(&self, claim: &Claim, forest: &Forest) -> Result<Option<String>> {
        let mut fate = Fate::Unknown;
        if !claim.condition().measures().is_empty() {
            let memory = Some(self.settings.memory_limit().min(SMALL_MEMORY));
            if forest.population() <= SMALL_POPULATION {
                fate = Search::new(self.puzzle, forest)
                    .with(&Settings { memory, ..self.settings.clone() })
                    .solve()?
                    .fate;
            }
            if fate == Fate::Unknown {
                return Ok(None);
            }
        }
        if claim.condition().holds(forest, &fate)? {
            return Ok(None);
        }
        let sides = claim
            .sides(forest, &fate)?
            .into_iter()
            .map(|(side, value)| format!("{side} is {value}"));
        Ok(Some(sides.pad_using(1, |_| "it is false".into()).join(" and ")))
    }
}

fn name(goal: Goal<'_>) -> &str {
    goal.map_or(Declared::INVARIANCE, Claim::name)
}
