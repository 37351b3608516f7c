//! The kinds of proof obligation: statements about one forest and its moves.
//!
//! A formula is right if it obeys its measure's equation and has a ranking. Any other claim follows
//! from such formulas, or by induction along the equations. docs/proofs.md has the reasons.

use itertools::Itertools;

use super::equation::{AnyForest, Choice, Formulas, Game, counts};
use super::smt;
use super::subject::Subject;
use crate::claims::Lemma;
use crate::expr::{Circuit, Outline, Term, Wire};
use crate::puzzle::blocks_of;

/// A statement about one forest and its moves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obligation {
    pub statement: String,
    /// In SMT-LIB, whether some forest breaks it.
    pub problem: String,
    /// Whether a forest that breaks it shows that the claim is false, there or after a move.
    pub is_necessary: bool,
}

/// The obligations from which something follows, and the formulas that they speak of.
#[derive(Clone, Debug, Default)]
pub struct Argument {
    pub obligations: Vec<Obligation>,
    pub lemmas: Vec<Lemma>,
}

impl Argument {
    /// Takes in an argument that this one rests on.
    pub fn rest_on(&mut self, other: &Self) {
        for obligation in &other.obligations {
            if !self.obligations.contains(obligation) {
                self.obligations.push(obligation.clone());
            }
        }
        self.lemmas = self.lemmas.iter().chain(&other.lemmas).unique().cloned().collect();
    }
}

/// Something that is said of every forest.
#[derive(Clone)]
pub struct Statement {
    pub text: String,
    /// A condition, or a formula for a subject.
    pub term: Term,
    /// It tells which swaps of species leave the statement as it is.
    pub outline: Option<Outline>,
}

pub struct ObligationBuilder<'a> {
    pub game: Game<'a>,
    pub source: &'a Circuit,
    pub formulas: &'a Formulas,
}

impl ObligationBuilder<'_> {
    pub fn class_invariance(&self) -> Obligation {
        let puzzle = self.game.puzzle;
        self.obligation("no move changes the class".into(), None, |at| {
            let circuit = &mut at.circuit;
            let mut all = Term::from(Wire::TRUE);
            if puzzle.class_labels().is_some() {
                all.faults =
                    puzzle.class_numbers(0, 1).number(circuit, counts(puzzle, None)).faults;
            }
            for rule in puzzle.rules() {
                let kept = puzzle.keeps_class(rule, circuit, counts(puzzle, None));
                all = circuit.both(all, kept);
            }
            at.without_faults(all.value, all)
        })
    }

    /// The formula for `subject` obeys its equation. Those that it needs must be true.
    pub fn equation(&self, subject: Subject, choice: Choice, formula: &Statement) -> Obligation {
        let statement = format!("`{}` agrees with the equation of its measure", formula.text);
        self.obligation(statement, formula.outline.as_ref(), |at| {
            let equation = at.equation(subject, choice);
            let mut obeys = at.obeys(&equation);
            if subject.is_count() {
                let is_natural = is_natural(at, equation.own);
                obeys = at.circuit.and(obeys, is_natural);
            }
            at.without_faults(obeys, equation.own)
        })
    }

    /// The plays that bear out the formula for `subject` come to an end.
    pub fn ranking(&self, subject: Subject, choice: Choice, ranking: &Statement) -> Obligation {
        let statement = format!(
            "`{}` is a ranking, which falls along the plays that bear out the formula",
            ranking.text
        );
        let obligation = self.obligation(statement, None, |at| {
            let equation = at.equation(subject, choice);
            let here = at.evaluate(ranking.term, None);
            let is_natural = is_natural(at, here);
            at.after_step(&equation, |at, after| {
                let there = at.evaluate(ranking.term, after);
                let falls = at.less(there, here);
                at.circuit.and(is_natural, falls)
            })
        });
        Obligation { is_necessary: false, ..obligation }
    }

    /// The claim is true once each of its measures is replaced by its formula.
    pub fn substitution(&self, claim: &Statement) -> Obligation {
        let statement = format!("`{}` is true", claim.text);
        self.obligation(statement, claim.outline.as_ref(), |at| at.holds(claim.term, None))
    }

    /// The step of an induction, from the equations of the measures that have no formula. It goes
    /// along the plays that bear out one of them, or along all plays, which must then end.
    pub fn induction(
        &self,
        claim: &Statement,
        unknown: &[(Subject, Choice)],
        along: Option<Subject>,
    ) -> Obligation {
        let moves = along.map_or("every move".into(), |subject| {
            format!("the moves that bear out its `{}`", subject.measure().name())
        });
        let statement = format!("`{}` is true if it is true after {moves}", claim.text);
        // A swap of species may take the plays of one measure to those of another.
        let outline = claim.outline.as_ref().filter(|_| along.is_none());
        let obligation = self.obligation(statement, outline, |at| {
            for &(subject, choice) in unknown {
                let equation = at.equation(subject, choice);
                let obeys = at.obeys(&equation);
                at.facts.push(obeys);
                if along == Some(subject) {
                    let hypothesis = at.after_step(&equation, |at, to| at.holds(claim.term, to));
                    at.facts.push(hypothesis);
                }
            }
            for after in at.moves().filter(|_| along.is_none()) {
                let exists = at.exists(after);
                let holds = at.holds(claim.term, after);
                let hypothesis = at.circuit.or(!exists, holds);
                at.facts.push(hypothesis);
            }
            at.holds(claim.term, None)
        });
        Obligation { is_necessary: false, ..obligation }
    }

    fn obligation(
        &self,
        mut statement: String,
        outline: Option<&Outline>,
        holds: impl FnOnce(&mut AnyForest) -> Wire,
    ) -> Obligation {
        let mut at = AnyForest::new(self.game, self.source, self.formulas);
        let holds = holds(&mut at);
        let ordered = outline.map(|outline| self.ordered_pairs(outline)).unwrap_or_default();
        if !ordered.is_empty() {
            statement += " (up to renaming)";
        }
        for (first, second) in ordered {
            let [first, second] = [first, second].map(|species| at.count(species));
            let ascends = !at.circuit.less(second, first);
            at.facts.push(ascends);
        }
        let broken = at.circuit.all(at.facts.iter().copied().chain([!holds]));
        let problem = smt::problem(self.game.puzzle, &at.circuit, broken);
        Obligation { statement, problem, is_necessary: true }
    }

    /// Species whose counts may be taken to ascend, since neither the rules nor the statement
    /// tell them apart.
    fn ordered_pairs(&self, outline: &Outline) -> Vec<(usize, usize)> {
        let blocks =
            self.game.puzzle.interchangeable().iter().flat_map(|block| {
                blocks_of(block.iter().copied(), &|a, b| outline.allows_swap(a, b))
            });
        blocks.flat_map(|block| block.into_iter().tuple_windows()).collect()
    }
}

/// Whether a number is `never`, or at least 0.
fn is_natural(at: &mut AnyForest, number: Term) -> Wire {
    let zero = at.circuit.constant(0).into();
    !at.less(number, zero)
}
