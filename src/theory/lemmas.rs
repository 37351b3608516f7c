//! Finds a formula for a measure and proves it: one that a claim states, or else one that is guessed.

use foldhash::HashMap;

use super::argument::{Argument, Obligation, ObligationBuilder, Statement};
use super::equation::{AnyForest, Formulas, Game};
use super::prover::Prover;
use super::smt;
use super::solver::Answer;
use super::spelling::Speller;
use super::subject::Subject;
use crate::claims::{Lemma, LemmaKind, quick_check};
use crate::error::{Error, Result};
use crate::expr::{Circuit, Claim, Expression, Input, Term, Wire};
use crate::measures::Measure;

/// An argument, as far as it was shown.
#[derive(Clone, Default)]
pub struct Attempt {
    pub argument: Argument,
    pub failure: Option<Failure>,
}

#[derive(Clone)]
pub enum Failure {
    /// The forest with these counts breaks the last obligation.
    Broken(Vec<String>),
    /// The solver did not decide the last obligation, for this reason.
    Undecided(&'static str),
    /// The obligations are not enough, for this reason.
    Gap(String),
}

/// Where a formula is sought.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Origin {
    Stated,
    Guessed,
}

/// What has been proved, guessed and asked so far. Claims that rest on one formula share its proof.
pub struct Lemmas<'a> {
    prover: &'a Prover<'a>,
    pub game: Game<'a>,
    /// The gates of every claim and formula.
    pub source: Circuit,
    stable: Wire,
    /// Without the solver, every obligation is taken to be shown. That only lists the problems.
    pub has_solver: bool,
    /// The claims that may state formulas, each with whether it holds on the smallest forests.
    claims: Vec<(&'a Claim, Option<bool>)>,
    formulas: Formulas,
    arguments: HashMap<Subject, Argument>,
    guesses: HashMap<Subject, Option<Statement>>,
    answers: HashMap<String, Answer>,
}

impl<'a> Lemmas<'a> {
    /// `claim` may state formulas too, beside those of the puzzle.
    pub fn new(prover: &'a Prover<'a>, claim: Option<&'a Claim>, has_solver: bool) -> Self {
        let puzzle = prover.puzzle;
        let mut source = Circuit::default();
        let stable = puzzle.expression("stable").expect("the name is reserved");
        Self {
            prover,
            game: Game { puzzle, terminates: puzzle.terminates() },
            stable: stable.copy_into(&mut source).value,
            source,
            has_solver,
            claims: puzzle.claims().iter().chain(claim).map(|claim| (claim, None)).collect(),
            formulas: Formulas::default(),
            arguments: HashMap::default(),
            guesses: HashMap::default(),
            answers: HashMap::default(),
        }
    }

    pub fn text(&self, subject: Subject) -> String {
        Speller::new(self.game.puzzle, &self.source, self.stable).subject(subject)
    }

    /// The proved formulas of some subjects, and an attempt that begins with their proofs.
    pub fn resting_on(&self, known: &[Subject]) -> (Formulas, Attempt) {
        let mut attempt = Attempt::default();
        known.iter().for_each(|subject| attempt.argument.rest_on(&self.arguments[subject]));
        (known.iter().map(|&subject| (subject, self.formulas[&subject])).collect(), attempt)
    }

    pub fn builder<'b>(&'b self, formulas: &'b Formulas) -> ObligationBuilder<'b> {
        ObligationBuilder { game: self.game, source: &self.source, formulas }
    }

    /// Puts one more obligation to the solver.
    pub fn show(&mut self, mut attempt: Attempt, obligation: Obligation) -> Result<Attempt> {
        let Prover { puzzle, solver, settings } = self.prover;
        let problem = &obligation.problem;
        if self.has_solver && !self.answers.contains_key(problem) {
            let script = format!("{problem}{}", smt::request_for_counts(puzzle));
            self.answers.insert(problem.clone(), solver.ask(&script, settings)?);
        }
        attempt.failure = match self.answers.get(problem) {
            None | Some(Answer::Unsatisfiable) => None,
            Some(Answer::Satisfiable(counts)) => Some(Failure::Broken(counts.clone())),
            Some(Answer::Unknown(why)) => Some(Failure::Undecided(why)),
        };
        attempt.argument.obligations.push(obligation);
        Ok(attempt)
    }

    /// The formulas that a claim states, whatever the forest.
    pub fn formulas_in(&mut self, claim: &Claim) -> Vec<(Subject, Statement)> {
        let mut found = Vec::new();
        for (equation, [left, right]) in claim.equations() {
            for (side, other) in [(left, right), (right, left)] {
                let side = side.copy_into(&mut self.source);
                let [subject] = Subject::read_by(side, &self.source)[..] else { continue };
                let Some(term) = self.as_formula(subject, other) else { continue };
                let own = subject.term(&mut self.source);
                let term = match side {
                    _ if side == own => term,
                    _ if subject.is_condition() && side == own.negated() => term.negated(),
                    _ => continue,
                };
                let outline = claim.is_one_equation().then(|| claim.outline.clone());
                found.push((subject, Statement { text: equation.to_string(), term, outline }));
            }
        }
        found
    }

    fn as_formula(&mut self, subject: Subject, expression: &Expression) -> Option<Term> {
        let term = expression.copy_into(&mut self.source);
        if !expression.measures().is_empty() {
            None
        } else if subject.is_condition() {
            expression.is_condition().then_some(term)
        } else {
            Some(self.source.as_number(term))
        }
    }

    /// Seeks a formula for `subject` and proves it. All that its equation needs must have one.
    pub fn find(&mut self, subject: Subject, origin: Origin) -> Result<bool> {
        if self.formulas.contains_key(&subject) {
            return Ok(true);
        }
        if self.game.choice(subject).is_none() {
            return Ok(false);
        }
        if let (Subject::Nested(Measure::CanReach, goal), Origin::Guessed) = (subject, origin) {
            return self.guess_way(subject, goal);
        }
        let candidates = self.candidates(subject, origin)?;
        self.adopt(subject, candidates, origin)
    }

    /// `can_reach` is its goal if no move leads into that. Else `distance` tells, and is a ranking.
    fn guess_way(&mut self, way: Subject, goal: Term) -> Result<bool> {
        let (formulas, _) = self.resting_on(&self.game.needs(way, &self.source));
        let goal_text = Speller::new(self.game.puzzle, &self.source, self.stable).term(goal);
        let mut at = AnyForest::new(self.game, &self.source, &formulas);
        let over_counts = at.evaluate(goal, None);
        let over_counts = Expression::new(&goal_text, &at.circuit, over_counts);
        let itself = Statement {
            text: format!("{} == ({goal_text})", self.text(way)),
            term: over_counts.copy_into(&mut self.source),
            outline: None,
        };
        if self.has_solver && self.adopt(way, vec![itself], Origin::Guessed)? {
            return Ok(true);
        }
        if self.game.terminates {
            let candidates = self.candidates(way, Origin::Guessed)?;
            if self.adopt(way, candidates, Origin::Guessed)? {
                return Ok(true);
            }
        }
        let distance = Subject::Nested(Measure::Distance, goal);
        let is_found =
            self.find(distance, Origin::Stated)? || self.find(distance, Origin::Guessed)?;
        if is_found {
            self.formulas.insert(way, (!self.formulas[&distance].never).into());
            self.arguments.insert(way, self.arguments[&distance].clone());
        }
        Ok(is_found)
    }

    /// Keeps the first candidate that can be proved.
    fn adopt(&mut self, subject: Subject, all: Vec<Statement>, origin: Origin) -> Result<bool> {
        for candidate in all {
            let Attempt { mut argument, failure: None } = self.prove(subject, &candidate)? else {
                continue;
            };
            let kind =
                if origin == Origin::Stated { LemmaKind::Stated } else { LemmaKind::Guessed };
            argument.lemmas.push(Lemma { kind, text: candidate.text });
            self.formulas.insert(subject, candidate.term);
            self.arguments.insert(subject, argument);
            return Ok(true);
        }
        Ok(false)
    }

    fn candidates(&mut self, subject: Subject, origin: Origin) -> Result<Vec<Statement>> {
        if origin == Origin::Guessed {
            return Ok(self.guessed(subject)?.into_iter().collect());
        }
        let Prover { puzzle, settings, .. } = self.prover;
        let mut candidates = Vec::new();
        for at in 0..self.claims.len() {
            let (claim, may_hold) = self.claims[at];
            let mut stated = self.formulas_in(claim);
            stated.retain(|(own, _)| *own == subject);
            if !stated.is_empty() && may_hold.is_none() {
                let check = if_possible(quick_check(puzzle, claim, settings))?;
                self.claims[at].1 = Some(check.is_none_or(|check| check.counterexample.is_none()));
            }
            if self.claims[at].1 == Some(true) {
                candidates.extend(stated.into_iter().map(|(_, formula)| formula));
            }
        }
        Ok(candidates)
    }

    fn guessed(&mut self, subject: Subject) -> Result<Option<Statement>> {
        if let Some(guessed) = self.guesses.get(&subject) {
            return Ok(guessed.clone());
        }
        let name = self.text(subject);
        let term = subject.term(&mut self.source);
        let expression = Expression::new(&name, &self.source, term);
        let formula = if_possible(self.prover.conjecture(&expression))?.flatten();
        let guessed = formula.and_then(|formula| {
            let [open, close] = if subject.is_condition() { ["(", ")"] } else { ["", ""] };
            let text = format!("{name} == {open}{formula}{close}");
            // Read as a claim, it has an outline.
            let claim = self.game.puzzle.claim(&text).ok();
            let stated = claim.and_then(|claim| self.formulas_in(&claim).pop());
            match stated {
                Some((own, statement)) if own == subject => Some(statement),
                _ => Some(Statement {
                    text,
                    term: self.as_formula(subject, &formula)?,
                    outline: None,
                }),
            }
        });
        self.guesses.insert(subject, guessed.clone());
        Ok(guessed)
    }

    /// Tries to prove a formula. All that the equation of its subject needs must have one.
    pub fn prove(&mut self, subject: Subject, formula: &Statement) -> Result<Attempt> {
        let (mut formulas, mut attempt) = self.resting_on(&self.game.needs(subject, &self.source));
        formulas.insert(subject, formula.term);
        let Some(choice) = self.game.choice(subject) else {
            let gap = format!("`{}` has no equation in this puzzle", self.text(subject));
            return Ok(Attempt { failure: Some(Failure::Gap(gap)), ..attempt });
        };
        let equation = self.builder(&formulas).equation(subject, choice, formula);
        attempt = self.show(attempt, equation)?;
        // A number of moves falls with each of them, and so is its own ranking.
        let is_ranked = subject.is_count() && subject.measure() != Measure::Grundy;
        if attempt.failure.is_some() || self.game.terminates || is_ranked {
            return Ok(attempt);
        }

        let population = self.source.unbounded(Input::Population).into();
        let population = Statement { text: "N".into(), term: population, outline: None };
        let obligation = self.builder(&formulas).ranking(subject, choice, &population);
        let mut last = self.show(attempt.clone(), obligation)?;
        if self.has_solver && last.failure.is_none() {
            return Ok(last);
        }
        for origin in [Origin::Stated, Origin::Guessed] {
            for measure in self.rankings(subject) {
                for ranking in self.candidates(measure, origin)? {
                    let obligation = self.builder(&formulas).ranking(subject, choice, &ranking);
                    last = self.show(attempt.clone(), obligation)?;
                    if last.failure.is_none() {
                        let text = ranking.text;
                        last.argument.lemmas.push(Lemma { kind: LemmaKind::Ranking, text });
                        return Ok(last);
                    }
                }
            }
        }
        Ok(last)
    }

    /// The measures whose formulas are likely to be a ranking for `subject`.
    fn rankings(&mut self, subject: Subject) -> Vec<Subject> {
        let distance = |goal: Wire| Subject::Nested(Measure::Distance, goal.into());
        match subject {
            Subject::Number(Measure::Best) => vec![Subject::STEPS],
            Subject::Number(Measure::Grundy) => vec![Subject::Number(Measure::Longest)],
            Subject::Nested(Measure::CanReach, goal) => vec![distance(goal.value)],
            Subject::Member(_, species) => {
                let count = self.source.unbounded(Input::Count(species));
                let zero = self.source.constant(0);
                let is_alive = self.source.less(zero, count);
                vec![distance(self.source.and(self.stable, is_alive)), Subject::STEPS]
            }
            _ => vec![Subject::STEPS, distance(self.stable)],
        }
    }
}

/// Drops any error but a cancellation, since a proof can go on without a search that is too large.
pub fn if_possible<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Interrupted) => Err(Error::Interrupted),
        result => Ok(result.ok()),
    }
}
