//! Finds a formula from the rules and the search alone: fit, check far beyond the fit, prove.

use std::fmt;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::argument::ArgumentBuilder;
use super::cases::FormulaWriter;
use super::fit::Table;
use super::forms::Forms;
use super::objective::Objective;
use super::prover::{Answers, ProofVerdict, Prover};
use super::{Solver, cases, fit, ranked};
use crate::claims::Method;
use crate::error::{Error, Result};
use crate::explore::Sweep;
use crate::expr::Claim;
use crate::measures::{Fate, Measure};
use crate::settings;
use crate::space;

/// Gives the time that is left for a guess.
type TimeLeft<'t> = &'t dyn Fn() -> Duration;

/// How many forests each attempt is fitted to.
const TABLE_SIZES: [f64; 4] = [6e3, 3e4, 1.5e5, 6e5];
/// The largest population that is fitted to, however few the species.
const MOST_FITTED: u64 = 2_000;
/// A fit is checked to this many times its population, within the most forests to check.
const CHECK_FACTOR: u64 = 5;
const MOST_TO_CHECK: f64 = 5e7;
/// By orbits, which take longer the more rules there are, the check has so many orbits times rules.
const MOST_MOVES_TO_CHECK: f64 = 5e8;
const MOST_SPECIES: usize = 8;

/// What a formula is written in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Terms {
    /// The count of each species.
    Species,
    /// The counts in ascending order. It is then fitted and checked by orbits.
    Ranks,
}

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
    /// Looks for a formula for `best`, `worst` or `steps`, for about `time_limit` at most.
    /// It never reads the puzzle's claims. Without a solver, the best verdict is `checked`.
    ///
    /// # Errors
    /// The measure is another, the puzzle has more than 8 species that are not all interchangeable,
    /// not even a small sweep fits in memory, or the job was cancelled.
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

    /// Tries ranks where orbits pay, and then the species themselves.
    fn find(&self, measure: Measure, time_left: TimeLeft, prove: bool) -> Result<Guess> {
        let Some(objective) = Objective::of(measure) else {
            return Err(Error::Input(format!(
                "formulas are guessed for `best`, `worst` and `steps`, and not for `{}`",
                measure.name()
            )));
        };
        let has_few_species = self.puzzle.species().len() <= MOST_SPECIES;
        let first_table =
            || self.sweep_up_to(self.bound_for(Terms::Ranks, TABLE_SIZES[0], MOST_FITTED));
        if ranked::has_ranks(self.puzzle) && ranked::plan(&first_table(), objective).is_some() {
            let guess = self.find_in(Terms::Ranks, objective, time_left, prove)?;
            if guess.formula.is_some() || !has_few_species || time_left().is_zero() {
                return Ok(guess);
            }
        }
        if !has_few_species {
            return Err(Error::Input(format!(
                "formulas are guessed for up to {MOST_SPECIES} species, or by orbits if all are \
                 interchangeable"
            )));
        }
        self.find_in(Terms::Species, objective, time_left, prove)
    }

    fn sweep_up_to(&self, max: u64) -> Sweep<'_> {
        Sweep::new(self.puzzle, max).with(&self.settings)
    }

    /// The largest bound, up to `most`, at which so many forests are looked at.
    fn bound_for(&self, terms: Terms, forests: f64, most: u64) -> u64 {
        match terms {
            Terms::Species => space::bound_for(self.puzzle.species().len(), forests, most),
            Terms::Ranks => ranked::bound_for(self.puzzle, forests, most),
        }
    }

    /// Fits ever larger tables, until a formula passes its check or the time is up.
    fn find_in(
        &self,
        terms: Terms,
        objective: Objective,
        time_left: TimeLeft,
        prove: bool,
    ) -> Result<Guess> {
        let puzzle = self.puzzle;
        let names = (0..puzzle.species().len()).map(|species| puzzle.spelling(species)).collect();
        let (forms, writer) = match terms {
            Terms::Species => {
                (Forms::new(puzzle, objective), FormulaWriter { names, prefers_population: false })
            }
            Terms::Ranks => (Forms::ranked(puzzle, objective), ranked::writer(puzzle)),
        };
        let should_stop = || time_left().is_zero() || self.settings.progress.check().is_err();
        let mut guess = Guess {
            formula: None,
            verdict: GuessVerdict::None,
            fitted_max: 0,
            checked_max: 0,
            method: if terms == Terms::Ranks { Method::Orbits } else { Method::Enumerated },
            orbits: None,
            reason: None,
            partial: None,
        };
        for size in TABLE_SIZES {
            let max = self.bound_for(terms, size, MOST_FITTED);
            let table = match self.table(terms, objective, max, &forms) {
                Err(Error::TooLarge { .. }) if guess.partial.is_some() => break,
                table => table?,
            };
            let fit = fit::fit(&table, &forms, &should_stop);
            self.settings.progress.check()?;
            let text = cases::claim(&writer, objective, &fit.cases);
            // An attempt that was cut short says less than the one before it.
            if fit.uncovered > 0 && should_stop() && guess.partial.is_some() {
                break;
            }
            guess = Guess { fitted_max: max, checked_max: max, orbits: None, ..guess };
            guess.reason = match fit.uncovered {
                0 => self.test(
                    &text,
                    terms,
                    objective.measure(),
                    &mut guess,
                    prove.then_some(time_left),
                )?,
                missed => Some(format!(
                    "this misses {missed} of the {} {} up to N = {max}",
                    table.len(),
                    if terms == Terms::Ranks { "orbits" } else { "forests" }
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
    fn table(&self, terms: Terms, objective: Objective, max: u64, forms: &Forms) -> Result<Table> {
        let sweep = self.sweep_up_to(max);
        let fit_bytes = |forests| fit::bytes(forms, self.puzzle.species().len(), forests);
        if terms == Terms::Ranks {
            sweep.admit_memory(|sweep| {
                ranked::plan(sweep, objective).map_or(0.0, |plan| plan.bytes())
                    + fit_bytes(ranked::orbits_up_to(self.puzzle, sweep.max))
            })?;
            let plan = ranked::plan(&sweep, objective).expect("orbits pay for the first table");
            return ranked::table(&plan, objective);
        }
        sweep.admit_beside(Measure::OF_FATE, |max| fit_bytes(sweep.up_to(max).forests()))?;
        let mut table = Vec::new();
        sweep.for_each(|forest, fate| {
            let cost = match fate {
                Fate::Unknown => return,
                Fate::Never => fit::NEVER,
                Fate::Settles(found) => objective
                    .cost(forest, found.number(objective.measure()).expect("a fate has it")),
            };
            table.push((forest.clone(), cost));
        })?;
        Ok(table)
    }

    /// Checks a candidate and tries to prove it. Sets the verdict, and gives the reason for it.
    fn test(
        &self,
        text: &str,
        terms: Terms,
        measure: Measure,
        guess: &mut Guess,
        time_left: Option<TimeLeft>,
    ) -> Result<Option<String>> {
        let claim = self.puzzle.claim(text)?;
        let sweep = |max| self.sweep_up_to(max);
        let forests = match terms {
            Terms::Species => MOST_TO_CHECK,
            Terms::Ranks => (MOST_MOVES_TO_CHECK / self.puzzle.rules().len() as f64)
                .max(2.0 * ranked::orbits_up_to(self.puzzle, guess.fitted_max + 1))
                .min(MOST_TO_CHECK),
        };
        let most = self.bound_for(terms, forests, CHECK_FACTOR * guess.fitted_max);
        let bytes = |max| sweep(max).bytes_to_check(std::slice::from_ref(&claim), false);
        guess.checked_max =
            settings::largest(most, |max| bytes(max) <= self.settings.memory_limit() as f64);
        let check = sweep(guess.checked_max).check_claim(&claim)?;
        guess.method = check.method;
        guess.orbits = check.orbits;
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
