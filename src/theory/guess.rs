//! Finds a formula from the rules and the search alone: fit, check far beyond the fit, prove.

use std::fmt;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::argument::ArgumentBuilder;
use super::forms::Forms;
use super::objective::Objective;
use super::prover::{Answers, ProofVerdict, Prover};
use super::{Solver, cases, fit};
use crate::error::{Error, Result};
use crate::explore::Sweep;
use crate::expr::Claim;
use crate::forest::Forest;
use crate::measures::{Fate, Measure};
use crate::settings;
use crate::space;

/// Gives the time that is left for a guess.
type TimeLeft<'t> = &'t dyn Fn() -> Duration;

/// How many forests each attempt is fitted to.
const TABLE_SIZES: [f64; 4] = [6e3, 3e4, 1.5e5, 6e5];
/// A fit is checked to this many times its population, within the most forests to check.
const CHECK_FACTOR: u64 = 5;
const MOST_TO_CHECK: f64 = 5e7;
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
    /// How far it can be trusted.
    pub verdict: GuessVerdict,
    /// The population up to which it was fitted.
    pub fitted_max: u64,
    /// The population up to which it was checked.
    pub checked_max: u64,
    /// Why the verdict is no better.
    pub reason: Option<String>,
    /// The last attempt, which is not right everywhere, if there is no formula.
    pub partial: Option<String>,
}

impl Prover<'_> {
    /// Looks for a formula for `best`, `worst` or `steps`, for about `time_limit` at most.
    /// It never reads the puzzle's claims. Without a solver, the best verdict is `checked`.
    ///
    /// # Errors
    /// The measure is another, the puzzle has more than 8 species, not even a small sweep fits
    /// in memory, or the job was cancelled.
    pub fn guess(&self, measure: Measure, time_limit: Duration) -> Result<Guess> {
        let started = Instant::now();
        self.find(measure, &|| time_limit.saturating_sub(started.elapsed()), true)
    }

    /// Seeks a formula that is checked and not yet proved, within the solver's time limit.
    pub(super) fn conjecture(&self, measure: Measure) -> Result<Option<Claim>> {
        let started = Instant::now();
        self.lemma(measure, &|| self.solver.time_limit.saturating_sub(started.elapsed()))
    }

    fn lemma(&self, measure: Measure, time_left: TimeLeft) -> Result<Option<Claim>> {
        let formula = self.find(measure, time_left, false)?.formula;
        formula.map(|text| self.puzzle.claim(&text)).transpose()
    }

    /// Fits ever larger tables, until a formula passes its check or the time is up.
    fn find(&self, measure: Measure, time_left: TimeLeft, prove: bool) -> Result<Guess> {
        let Some(objective) = Objective::of(measure) else {
            return Err(Error::Input(format!(
                "formulas are guessed for `best`, `worst` and `steps`, and not for `{}`",
                measure.name()
            )));
        };
        if self.puzzle.species().len() > MOST_SPECIES {
            return Err(Error::Input(format!(
                "formulas are guessed for up to {MOST_SPECIES} species"
            )));
        }
        let forms = Forms::new(self.puzzle, objective);
        let should_stop = || time_left().is_zero() || self.settings.progress.check().is_err();
        let mut guess = Guess {
            formula: None,
            verdict: GuessVerdict::None,
            fitted_max: 0,
            checked_max: 0,
            reason: None,
            partial: None,
        };
        for size in TABLE_SIZES {
            let max = space::bound_for(self.puzzle.species().len(), size, 2_000);
            let table = match self.table(objective, max, &forms) {
                Err(Error::TooLarge { .. }) if guess.partial.is_some() => break,
                table => table?,
            };
            let fit = fit::fit(&table, &forms, &should_stop);
            self.settings.progress.check()?;
            let text = cases::claim(self.puzzle, objective, &fit.cases);
            // An attempt that was cut short says less than the one before it.
            if fit.uncovered > 0 && should_stop() && guess.partial.is_some() {
                break;
            }
            guess = Guess { fitted_max: max, checked_max: max, ..guess };
            guess.reason = match fit.uncovered {
                0 => self.test(&text, measure, &mut guess, prove.then_some(time_left))?,
                missed => Some(format!(
                    "this misses {missed} of the {} forests up to N = {max}",
                    table.len()
                )),
            };
            if guess.verdict != GuessVerdict::None {
                return Ok(Guess { formula: Some(text), partial: None, ..guess });
            }
            guess.partial = Some(text);
            if should_stop() {
                break;
            }
        }
        Ok(guess)
    }

    /// Lists each forest of known fate with its cost, which the `min` of the cases is to equal.
    fn table(&self, objective: Objective, max: u64, forms: &Forms) -> Result<Vec<(Forest, i64)>> {
        let sweep = Sweep::new(self.puzzle, max).with(&self.settings);
        sweep.admit_beside(Measure::OF_FATE, |max| {
            fit::bytes(forms, self.puzzle.species().len(), sweep.up_to(max).forests())
        })?;
        let mut table = Vec::new();
        sweep.for_each(|forest, fate| {
            let cost = match fate {
                Fate::Unknown => return,
                Fate::Never => fit::NEVER,
                Fate::Settles(found) => objective.cost(forest, found),
            };
            table.push((forest.clone(), cost));
        })?;
        Ok(table)
    }

    /// Checks a candidate and tries to prove it. Sets the verdict, and gives the reason for it.
    fn test(
        &self,
        text: &str,
        measure: Measure,
        guess: &mut Guess,
        time_left: Option<TimeLeft>,
    ) -> Result<Option<String>> {
        let claim = self.puzzle.claim(text)?;
        let sweep = |max| Sweep::new(self.puzzle, max).with(&self.settings);
        let wanted = claim.condition().measures();
        let most = space::bound_for(
            self.puzzle.species().len(),
            MOST_TO_CHECK,
            CHECK_FACTOR * guess.fitted_max,
        );
        guess.checked_max =
            settings::largest(most, |max| sweep(max).admit_beside(wanted.clone(), |_| 0.0).is_ok());
        let check = sweep(guess.checked_max).check_claim(&claim)?;
        if let Some(forest) = check.counterexample {
            return Ok(Some(format!(
                "this is wrong for {} of {} forests, first at {forest}",
                check.failures, check.checked
            )));
        }
        if check.checked <= sweep(guess.fitted_max).forests() as u128 {
            return Ok(Some(
                "too few forests beyond the fit have a known fate to check this".into(),
            ));
        }
        guess.verdict = GuessVerdict::Checked;
        let Some(time_left) = time_left else { return Ok(None) };
        let builder = ArgumentBuilder::new(self.puzzle, &[]);
        let lemma = match builder.auxiliary(measure) {
            Some(auxiliary) => self.lemma(auxiliary, time_left)?,
            None => None,
        };
        let argument = builder.using(lemma.as_slice()).for_claim(&claim);
        let solver = Solver {
            time_limit: self.solver.time_limit.min(time_left().mul_f64(0.95)),
            ..self.solver.clone()
        };
        let prover = Self { solver, ..self.clone() };
        let proof = match prover.argue(Some(&claim), &argument, &mut Answers::default()) {
            Err(Error::Solver(why)) => return Ok(Some(why)),
            proof => proof?,
        };
        guess.verdict = match proof.verdict {
            ProofVerdict::Proved => GuessVerdict::Proved,
            ProofVerdict::Undecided => GuessVerdict::Checked,
            ProofVerdict::Refuted => GuessVerdict::None,
        };
        Ok(match (proof.verdict, proof.counterexample) {
            (ProofVerdict::Proved, _) => None,
            (_, Some(forest)) => Some(format!("this is wrong at or next to {forest}")),
            (ProofVerdict::Refuted, None) => Some("this is wrong at some very large forest".into()),
            (ProofVerdict::Undecided, None) => Some(proof.reason),
        })
    }
}
