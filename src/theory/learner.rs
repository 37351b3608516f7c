//! Learns a formula from counterexamples: it fits a sample, checks the fit by a far larger sweep,
//! adds forests where that fails, and fits again.
//!
//! The same table is fitted in several ways, and the work goes to whichever is shortest so far.

use itertools::Itertools;

use super::cases::Case;
use super::examples::{Examples, Picked};
use super::fit::{self, Effort, Fit, Vocabulary};
use super::forms::Forms;
use super::ranked;
use super::renamings::{Fold, Renamings};
use super::target::{NEVER, Shape, Table};
use super::terms::Terms;
use crate::error::Result;
use crate::expr::Expression;
use crate::forest::Forest;
use crate::space;

/// The first table has at least the populations of so many forests.
const FEWEST_SWEPT: f64 = 6e3;
/// With many species it goes on towards this population, within a sweep of so many forests.
const WANTED_POPULATION: u64 = 31;
const MOST_SWEPT: f64 = 1e6;
/// The largest population of a first table, however few the species.
const MOST_FITTED: u64 = 2_000;
const FORESTS_PER_LAYER: usize = 600;
const COUNTEREXAMPLES_PER_LAYER: usize = 60;
/// A fit is checked to this many times its population, within the usual size of a check.
const CHECK_FACTOR: u64 = 5;
const USUAL_CHECK: f64 = 5e7;
/// It is checked a quarter beyond its population in any case, within this many usual sizes.
const LARGEST_CHECK: f64 = 40.0;
/// By orbits, which take longer the more rules there are, a check has so many orbits times rules.
const USUAL_MOVES: f64 = 2e8;
/// More species have too many renamings to lay a table out by.
const MOST_FOLDED: usize = 4;
/// The less likely shape gets so many cases at first, and twice as many at each turn.
const FEW_CASES: usize = 10;
/// A fit that only adds to the last one piles up special cases. So many may come in a row.
const MOST_QUICK_FITS: usize = 3;
const MOST_POLISHES: usize = 2;

/// One way to fit the table.
struct Attempt {
    terms: usize,
    shape: Shape,
    most_cases: usize,
    fit: Fit,
    /// Whether the fit has seen the whole table, with all the cases that it may have.
    is_current: bool,
    is_given_up: bool,
    /// How often it has been fitted since it last was thoroughly.
    quick_fits: usize,
}

impl Attempt {
    /// The attempt with the least is worked on next.
    fn rank(&self) -> (bool, usize) {
        (self.is_given_up, if self.fit.is_whole { self.length() } else { 4 * self.length() })
    }

    fn length(&self) -> usize {
        self.fit.cases.iter().map(Case::length).sum()
    }
}

/// A formula, and what is known of it.
pub struct Learned {
    pub text: String,
    pub fitted_max: u64,
    pub checked_max: u64,
    pub orbits: Option<u64>,
    /// Why it has not passed its check, if it has not.
    pub flaw: Option<String>,
}

pub struct Learner<'a> {
    examples: Examples<'a>,
    by_orbits: bool,
    table: Table,
    /// The largest population that a sweep has given to the table. A check goes beyond it.
    swept_max: u64,
    terms: Vec<Terms>,
    attempts: Vec<Attempt>,
}

impl<'a> Learner<'a> {
    /// Whether even the smallest table would be made by orbits.
    pub fn can_go_by_orbits(examples: &Examples) -> bool {
        let puzzle = examples.puzzle;
        ranked::has_ranks(puzzle)
            && examples.has_orbits(ranked::bound_for(puzzle, FEWEST_SWEPT, MOST_FITTED))
    }

    pub fn new(examples: Examples<'a>, by_orbits: bool) -> Result<Self> {
        let Examples { puzzle, target, is_symmetric, .. } = examples;
        let species = puzzle.species().len();
        let (table, terms, attempts) = Default::default();
        let mut learner = Self { examples, by_orbits, table, swept_max: 0, terms, attempts };
        if !by_orbits {
            let is_folded = is_symmetric && (2..=MOST_FOLDED).contains(&species);
            learner.examples.is_symmetric = is_folded;
            let fold = if is_folded { Fold::Species } else { Fold::None };
            learner.terms.push(Terms::named(puzzle, target, fold));
        }
        if learner.examples.is_symmetric && ranked::has_ranks(puzzle) {
            learner.terms.push(Terms::ranked(puzzle, target));
        }
        let most_swept =
            if by_orbits { MOST_SWEPT.min(learner.usual_check() / 20.0) } else { MOST_SWEPT };
        let max = learner.bound_for(FEWEST_SWEPT, MOST_FITTED);
        let max = max.max(learner.bound_for(most_swept, WANTED_POPULATION));
        learner.examples.admit(max, |max| {
            let forests = examples.size(max, by_orbits).min(max as f64 * FORESTS_PER_LAYER as f64);
            learner.terms[0].bytes(forests, max)
        })?;
        learner.table = learner.examples.pick(max, None, FORESTS_PER_LAYER, &|_| max)?.table;
        learner.swept_max = max;

        let ring = Renamings::new(Fold::Ring, species);
        if species > 1 && !learner.examples.is_symmetric && ring.keep_values(&learner.table) {
            learner.terms[0].fold(puzzle, Fold::Ring);
        }
        if !target.is_condition() && target.plain_measure().is_none() {
            learner.terms[0].forms.add_slopes(&learner.table);
        }
        let ways = Shape::all_for(target).into_iter().cartesian_product(0..learner.terms.len());
        let attempts = ways.enumerate().map(|(at, (shape, terms))| Attempt {
            terms,
            shape,
            most_cases: if at == 0 { fit::MOST_CASES } else { FEW_CASES },
            fit: Fit::default(),
            is_current: false,
            is_given_up: false,
            quick_fits: 0,
        });
        learner.attempts = attempts.collect();
        Ok(learner)
    }

    /// The largest bound, up to `most`, at which so many forests or orbits are looked at.
    fn bound_for(&self, size: f64, most: u64) -> u64 {
        let puzzle = self.examples.puzzle;
        if self.by_orbits {
            ranked::bound_for(puzzle, size, most)
        } else {
            space::bound_for(puzzle.species().len(), size, most)
        }
    }

    fn usual_check(&self) -> f64 {
        let rules = self.examples.puzzle.rules().len() as f64;
        if self.by_orbits { (USUAL_MOVES / rules).min(USUAL_CHECK) } else { USUAL_CHECK }
    }

    /// Adds forests to the table, and says whether any is new.
    pub fn add(&mut self, rows: Table) -> bool {
        let before = self.table.len();
        let all = std::mem::take(&mut self.table).into_iter().chain(rows);
        self.table = all.unique_by(|(forest, _)| forest.clone()).collect();
        self.attempts.iter_mut().for_each(|attempt| attempt.is_current = false);
        // The ring's symmetry was only seen in a sample.
        let first = &mut self.terms[0];
        if first.writer.fold == Fold::Ring && !first.renamings.keep_values(&self.table) {
            first.fold(self.examples.puzzle, Fold::None);
        }
        self.table.len() > before
    }

    /// Goes on until a formula passes its check, no way is left, or it should stop.
    pub fn learn(&mut self, should_stop: &dyn Fn() -> bool) -> Result<Learned> {
        let mut last: Option<Learned> = None;
        loop {
            let at = self.attempts.iter().map(Attempt::rank).position_min().unwrap_or_default();
            let attempt = &self.attempts[at];
            if let Some(last) = last.take_if(|_| attempt.is_given_up || should_stop()) {
                return Ok(last);
            }
            if attempt.is_current && attempt.fit.is_whole {
                let learned = self.check(at)?;
                if learned.flaw.is_none() {
                    return self.polish(at, learned, should_stop);
                }
                last = Some(learned);
            } else {
                self.refit(at, attempt.quick_fits >= MOST_QUICK_FITS, should_stop);
                self.examples.settings.progress.check()?;
                last = last.or_else(|| Some(self.unchecked(at)));
            }
        }
    }

    /// Looks for a shorter formula than one that has passed its check, since that is quicker to prove.
    fn polish(
        &mut self,
        at: usize,
        mut passed: Learned,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Learned> {
        let mut shortest = self.attempts[at].length();
        for _ in 0..MOST_POLISHES {
            if should_stop() {
                break;
            }
            self.refit(at, true, should_stop);
            let attempt = &self.attempts[at];
            if !attempt.fit.is_whole || attempt.length() >= shortest {
                break;
            }
            let learned = self.check(at)?;
            if learned.flaw.is_none() {
                shortest = self.attempts[at].length();
                passed = learned;
            }
        }
        Ok(passed)
    }

    fn refit(&mut self, at: usize, is_thorough: bool, should_stop: &dyn Fn() -> bool) {
        let attempt = &mut self.attempts[at];
        let bytes = self.terms[attempt.terms].bytes(self.table.len() as f64, self.swept_max);
        if bytes > self.examples.settings.memory_limit() as f64 {
            attempt.is_given_up = true;
            return;
        }
        let Terms { is_ranked, forms, renamings, .. } = &mut self.terms[attempt.terms];
        let mut table = self.table.clone();
        if *is_ranked {
            table.iter_mut().for_each(|(forest, _)| forest.0.sort_unstable());
        }
        let vocabulary = Vocabulary { forms, renamings, shape: attempt.shape };
        let effort = Effort { most_cases: attempt.most_cases, is_thorough };
        attempt.fit = fit::fit(&table, vocabulary, &attempt.fit.cases, effort, should_stop);
        attempt.quick_fits = if is_thorough { 0 } else { attempt.quick_fits + 1 };
        attempt.is_current = attempt.fit.is_whole;
        if attempt.fit.is_whole {
            attempt.most_cases =
                attempt.most_cases.max(2 * attempt.fit.cases.len()).min(fit::MOST_CASES);
        } else if attempt.fit.cases.len() < attempt.most_cases {
            attempt.is_given_up = forms.reach == Forms::MOST_REACH;
            forms.reach = Forms::MOST_REACH.min(2 * forms.reach);
        } else {
            attempt.is_given_up = attempt.most_cases == fit::MOST_CASES;
            attempt.most_cases = fit::MOST_CASES.min(2 * attempt.most_cases);
        }
    }

    fn unchecked(&self, at: usize) -> Learned {
        let Attempt { terms, shape, fit, .. } = &self.attempts[at];
        let is_natural = self.table.iter().all(|(_, value)| (0..NEVER).contains(value));
        let flaw = match &fit.first_missed {
            Some(forest) => format!("this is wrong at {forest}"),
            None if fit.is_whole => "there was no time to check this".into(),
            None => "a fit would take too much memory".into(),
        };
        Learned {
            text: self.terms[*terms].writer.formula(*shape, &fit.cases, is_natural),
            fitted_max: largest_population(&self.table).max(self.swept_max),
            checked_max: 0,
            orbits: None,
            flaw: Some(flaw),
        }
    }

    /// Checks an attempt, and adds some forests where it is wrong to the table.
    fn check(&mut self, at: usize) -> Result<Learned> {
        let mut learned = self.unchecked(at);
        let formula = self.examples.puzzle.expression(&learned.text)?;
        let fitted = self.swept_max;
        let usual = self.bound_for(self.usual_check(), CHECK_FACTOR * fitted);
        let least = self.bound_for(LARGEST_CHECK * self.usual_check(), fitted + fitted.div_ceil(4));
        let most = self.examples.bound_in_memory(&formula, usual.max(least));
        // Most fits fail early, and a sweep by orbits cannot be stopped there.
        let mut picked = Picked::default();
        for max in [fitted.min(most), most].into_iter().skip(usize::from(!self.by_orbits)) {
            learned.checked_max = max;
            picked = self.counterexamples(&formula, max)?;
            if !picked.table.is_empty() {
                break;
            }
        }
        learned.orbits = picked.orbits;
        let first: Option<&Forest> = picked.table.iter().map(|(forest, _)| forest).min();
        let is_beyond = picked.known as f64 > self.examples.size(fitted, picked.orbits.is_some());
        learned.flaw = match first {
            Some(forest) => Some(format!("this is wrong at {forest}")),
            None if is_beyond => return Ok(Learned { flaw: None, ..learned }),
            None => Some("too few forests beyond the fit have a known value to check this".into()),
        };
        self.swept_max = largest_population(&picked.table).max(self.swept_max);
        self.attempts[at].is_given_up = !self.add(picked.table);
        Ok(learned)
    }

    fn counterexamples(&self, formula: &Expression, max: u64) -> Result<Picked> {
        // The table grows no faster than it must, since the check has to stay ahead of it.
        let last = |first: u64| self.swept_max.max(first + first / 4);
        self.examples.pick(max, Some(formula), COUNTEREXAMPLES_PER_LAYER, &last)
    }
}

fn largest_population(table: &Table) -> u64 {
    table.iter().map(|(forest, _)| forest.population()).max().unwrap_or(0)
}
