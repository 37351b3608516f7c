//! Finds a formula from the rules and the search alone: fit, check far beyond the fit, prove.

use std::fmt;
use std::time::{Duration, Instant};

use itertools::Itertools;
use serde::Serialize;

use super::examples::Examples;
use super::learner::{Learned, Learner};
use super::prover::Prover;
use super::timer;
use super::writer::operand;
use crate::claims::{Method, Proof, ProofVerdict};
use crate::error::{Error, Result};
use crate::expr::Expression;
use crate::forest::Forest;
use crate::measures::Measure;
use crate::settings::Settings;

const MOST_SPECIES: usize = 8;

/// How far a guess can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum GuessVerdict {
    /// The formula is right for every forest.
    Proved,
    /// It is right for every forest of known fate up to a bound.
    Checked,
    /// No formula was found.
    None,
}

impl fmt::Display for GuessVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What came of looking for a formula.
#[derive(Clone, Debug, Serialize)]
pub struct Guess {
    /// A claim such as `best == N - min(…)`, with a line for each case.
    pub formula: Option<String>,
    /// That claim in LaTeX.
    pub latex: Option<String>,
    /// Its right-hand side in Python, with `inf` for `never`.
    pub python: Option<String>,
    /// How far it can be trusted.
    pub verdict: GuessVerdict,
    /// The population up to which it was fitted.
    pub fitted_max: u64,
    /// The population up to which it was checked.
    pub checked_max: u64,
    /// What the check rests on.
    pub method: Method,
    /// How many orbits it looked at, if that is the method.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub orbits: Option<u64>,
    /// Why the verdict is no better.
    pub reason: Option<String>,
    /// The last attempt, which is not right everywhere, if there is no formula.
    pub partial: Option<String>,
}

impl Prover<'_> {
    /// As [`Self::guess_expression`], for a measure that is a number and takes no argument.
    ///
    /// # Errors
    /// The measure is another, or as [`Self::guess_expression`].
    pub fn guess(&self, measure: Measure, time_limit: Duration) -> Result<Guess> {
        let name = measure.name();
        let target = self.puzzle.expression(name).ok();
        let Some(target) = target.filter(|target| target.plain_measure() == Some(measure)) else {
            return Err(Error::Input(format!(
                "`{name}` is no number here; guess an expression, such as `wins(a)` or `most(a)`"
            )));
        };
        self.guess_expression(&target, time_limit)
    }

    /// Looks for a formula in the counts for a whole number or a condition, for about `time_limit`
    /// at most. The puzzle's claims play no part in finding it. Without a solver, the best verdict
    /// is `checked`.
    ///
    /// # Errors
    /// The puzzle has more than 8 species and they are not all interchangeable, not even a small
    /// sweep fits in memory, `target` has no value at some forest, or the job was cancelled.
    pub fn guess_expression(&self, target: &Expression, time_limit: Duration) -> Result<Guess> {
        let deadline = Deadline { started: Instant::now(), time_limit, prover: self };
        let mut guess = None;
        for learner in self.learners(target)? {
            let found = guess.insert(self.learn_and_prove(learner?, target, &deadline)?);
            if found.formula.is_some() || deadline.is_past() {
                break;
            }
        }
        Ok(guess.expect("there is a learner"))
    }

    /// Seeks a formula in the counts that is checked and not yet proved, within the solver's time limit.
    pub(super) fn conjecture(&self, target: &Expression) -> Result<Option<Expression>> {
        let time_limit = self.solver.time_limit;
        let deadline = Deadline { started: Instant::now(), time_limit, prover: self };
        for learner in self.learners(target)?.take_while(|_| !deadline.is_past()) {
            let learned = learner?.learn(&|| deadline.is_past())?;
            if learned.flaw.is_none() {
                return self.puzzle.expression(&learned.text).map(Some);
            }
        }
        Ok(None)
    }

    /// One for ranks where orbits pay, and then one for the species themselves.
    fn learners<'a>(
        &'a self,
        target: &'a Expression,
    ) -> Result<impl Iterator<Item = Result<Learner<'a>>>> {
        let examples = self.examples(target);
        let has_orbits = Learner::can_go_by_orbits(&examples);
        let has_few_species = self.puzzle.species().len() <= MOST_SPECIES;
        if !has_orbits && !has_few_species {
            return Err(Error::Input(format!(
                "formulas are guessed for up to {MOST_SPECIES} species, or by orbits if all are \
                 interchangeable"
            )));
        }
        let by_orbits = [has_orbits.then_some(true), has_few_species.then_some(false)];
        Ok(by_orbits.into_iter().flatten().map(move |by_orbits| Learner::new(examples, by_orbits)))
    }

    fn examples<'a>(&'a self, target: &'a Expression) -> Examples<'a> {
        let puzzle = self.puzzle;
        let treats_all_alike = || {
            let claim = puzzle.claim(&format!("({target}) == 0"));
            let mut swaps = (0..puzzle.species().len()).tuple_windows();
            claim.is_ok_and(|claim| swaps.all(|(a, b)| claim.outline.allows_swap(a, b)))
        };
        let is_symmetric = puzzle.interchangeable().len() == 1
            && (target.plain_measure().is_some() || treats_all_alike());
        Examples { puzzle, settings: &self.settings, target, is_symmetric }
    }

    /// Learns again whenever the solver finds a forest where the formula is wrong.
    fn learn_and_prove(
        &self,
        mut learner: Learner,
        target: &Expression,
        deadline: &Deadline,
    ) -> Result<Guess> {
        loop {
            let Learned { text, fitted_max, checked_max, orbits, flaw } =
                learner.learn(&|| deadline.is_past())?;
            let claim = format!("{} == {text}", operand(target.to_string()));
            let (verdict, reason, counterexample) = match flaw {
                Some(flaw) => (GuessVerdict::None, Some(flaw), None),
                None => match self.prove_within(&claim, deadline) {
                    Err(Error::Solver(why)) => (GuessVerdict::Checked, Some(why), None),
                    proof => judge(proof?),
                },
            };
            if let Some(forest) = counterexample.filter(|_| !deadline.is_past())
                && let Some(value) = self.examples(target).value_at(&forest)?
                && learner.add(vec![(forest, value)])
            {
                continue;
            }
            let is_found = verdict != GuessVerdict::None;
            let formula = is_found.then_some(claim.as_str());
            return Ok(Guess {
                formula: formula.map(str::to_owned),
                latex: formula.and_then(|claim| self.puzzle.latex(claim).ok()),
                python: formula.and_then(|claim| self.puzzle.right_side_in_python(claim).ok()),
                verdict,
                fitted_max,
                checked_max,
                method: if orbits.is_some() { Method::Orbits } else { Method::Enumerated },
                orbits,
                reason,
                partial: (!is_found).then_some(claim),
            });
        }
    }

    fn prove_within(&self, claim: &str, deadline: &Deadline) -> Result<Proof> {
        let claim = self.puzzle.claim(claim)?;
        // A proof may have many questions and lemmas, which all share the time that is left.
        let prove = |settings: &Settings| self.clone().with(settings).prove(&claim);
        timer::within(&self.settings, deadline.left().mul_f64(0.98), prove)?.map_err(|error| {
            match error {
                Error::Interrupted => Error::Solver("the proof reached the time limit".into()),
                other => other,
            }
        })
    }
}

/// The verdict on a formula that has passed its check, the reason, and a forest where it is wrong.
fn judge(proof: Proof) -> (GuessVerdict, Option<String>, Option<Forest>) {
    let place = match (proof.verdict, &proof.counterexample) {
        (ProofVerdict::Proved, _) => return (GuessVerdict::Proved, None, None),
        (ProofVerdict::Undecided, _) => return (GuessVerdict::Checked, Some(proof.reason), None),
        (ProofVerdict::Refuted, Some(forest)) if proof.confirmed => format!("at {forest}"),
        (ProofVerdict::Refuted, Some(forest)) => format!("at or next to {forest}"),
        (ProofVerdict::Refuted, None) => "at some very large forest".into(),
    };
    let forest = proof.counterexample.filter(|_| proof.confirmed);
    (GuessVerdict::None, Some(format!("this is wrong {place}")), forest)
}

struct Deadline<'a> {
    started: Instant,
    time_limit: Duration,
    prover: &'a Prover<'a>,
}

impl Deadline<'_> {
    fn left(&self) -> Duration {
        self.time_limit.saturating_sub(self.started.elapsed())
    }

    /// Whether the time is up, or the job was cancelled.
    fn is_past(&self) -> bool {
        self.left().is_zero() || self.prover.settings.progress.check().is_err()
    }
}
