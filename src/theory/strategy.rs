//! The order in which arguments for one claim are tried: with no lemma, then with the formulas that
//! are stated, and then with one guessed formula after another.

use itertools::Itertools;

use super::argument::Statement;
use super::lemmas::{Attempt, Failure, Lemmas, Origin};
use super::subject::Subject;
use crate::error::Result;
use crate::expr::Claim;
use crate::measures::Measure;

/// Looks at an attempt, and says whether its failure refutes the claim.
pub type Judge<'j> = &'j mut dyn FnMut(&Attempt) -> Result<bool>;

pub struct Strategy<'s, 'a> {
    lemmas: &'s mut Lemmas<'a>,
    claim: Statement,
    /// The formula that the claim is, if it is one.
    formula: Option<(Subject, Statement)>,
    /// What the claim reads, and what their equations need.
    subjects: Vec<Subject>,
    /// Those that have a proved formula.
    known: Vec<Subject>,
    last: Attempt,
}

impl<'s, 'a> Strategy<'s, 'a> {
    pub fn new(lemmas: &'s mut Lemmas<'a>, claim: &Claim) -> Self {
        let term = claim.condition().copy_into(&mut lemmas.source);
        let text = claim.condition().to_string();
        Self {
            claim: Statement { text, term, outline: Some(claim.outline.clone()) },
            formula: lemmas.formulas_in(claim).pop().filter(|_| claim.is_one_equation()),
            subjects: lemmas.game.closure(&Subject::read_by(term, &lemmas.source), &lemmas.source),
            known: Vec::new(),
            last: Attempt::default(),
            lemmas,
        }
    }

    /// The attempt that proves or settles the claim, or else the last.
    pub fn run(mut self, judge: Judge) -> Result<Attempt> {
        // Without the solver there is only one attempt, so it has all that is stated.
        if !self.lemmas.has_solver {
            self.learn_stated()?;
        }
        if self.argue(judge)? || self.learn_stated()? && self.argue(judge)? {
            return Ok(self.last);
        }
        let mut missing = Vec::new();
        for subject in self.subjects.clone() {
            if !self.is_open(subject) {
                continue;
            }
            if !self.learn(subject, Origin::Stated)? && !self.learn(subject, Origin::Guessed)? {
                missing.push(format!("`{}`", self.lemmas.text(subject)));
            } else if self.argue(judge)? {
                return Ok(self.last);
            }
        }
        if !missing.is_empty() {
            let gap = format!("no formula was found and proved for {}", missing.join(" or "));
            self.last.failure = Some(Failure::Gap(gap));
        }
        Ok(self.last)
    }

    fn is_ready(&self, subject: Subject) -> bool {
        let needs = self.lemmas.game.needs(subject, &self.lemmas.source);
        needs.iter().all(|need| self.known.contains(need))
    }

    /// Whether a formula for it is still wanted, and could be proved now.
    fn is_open(&self, subject: Subject) -> bool {
        let is_claimed = self.formula.as_ref().is_some_and(|(own, _)| *own == subject);
        !self.known.contains(&subject) && !is_claimed && self.is_ready(subject)
    }

    fn learn(&mut self, subject: Subject, origin: Origin) -> Result<bool> {
        let is_found = self.is_open(subject) && self.lemmas.find(subject, origin)?;
        self.known.extend(is_found.then_some(subject));
        Ok(is_found)
    }

    /// Says whether any formula is new.
    fn learn_stated(&mut self) -> Result<bool> {
        let before = self.known.len();
        for subject in self.subjects.clone() {
            self.learn(subject, Origin::Stated)?;
        }
        Ok(self.known.len() > before)
    }

    /// Argues from the formulas that are known, and says whether that is the end of it.
    fn argue(&mut self, judge: Judge) -> Result<bool> {
        if let Some((subject, formula)) = self.formula.clone()
            && self.is_ready(subject)
        {
            self.last = self.lemmas.prove(subject, &formula)?;
            if self.last.failure.is_none() || judge(&self.last)? {
                return Ok(true);
            }
            // A formula that obeys its equation and lacks a ranking may yet equal one that has one.
            let is_broken = matches!(self.last.failure, Some(Failure::Broken(_)));
            if !is_broken || !self.lemmas.find(subject, Origin::Stated)? {
                return Ok(true);
            }
            self.known.push(subject);
        }
        let (formulas, attempt) = self.lemmas.resting_on(&self.known);
        let read = Subject::read_by(self.claim.term, &self.lemmas.source);
        if read.iter().all(|subject| self.known.contains(subject)) {
            let obligation = self.lemmas.builder(&formulas).substitution(&self.claim);
            self.last = self.lemmas.show(attempt, obligation)?;
            judge(&self.last)?;
            return Ok(true);
        }

        let game = self.lemmas.game;
        let unknown = self.subjects.iter().filter(|subject| !self.known.contains(subject));
        let unknown = unknown.copied().collect_vec();
        // Among endlessly many outcomes there may be no best one, and then no play to follow.
        let is_extreme = |subject: &Subject| {
            matches!(subject.measure(), Measure::Best | Measure::Most | Measure::Least)
        };
        let gap = Failure::Gap("induction does not apply".into());
        self.last = Attempt { failure: Some(gap), ..attempt.clone() };
        if !game.terminates && unknown.iter().any(is_extreme) && !game.puzzle.is_bounded() {
            return Ok(false);
        }
        let equations = unknown.iter().filter_map(|&own| Some((own, game.choice(own)?)));
        let equations = equations.collect_vec();
        let each = equations.iter().rev().map(|&(subject, _)| Some(subject));
        let orders = if game.terminates { vec![None] } else { each.collect() };
        for along in orders {
            let obligation =
                self.lemmas.builder(&formulas).induction(&self.claim, &equations, along);
            self.last = self.lemmas.show(attempt.clone(), obligation)?;
            if self.last.failure.is_none() || judge(&self.last)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
