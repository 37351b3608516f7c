//! Chooses the formulas that an argument rests on. They are still to be proved.
//!
//! A measure's formula is the puzzle's first that holds on the smallest forests. A formula that only
//! the method needs, such as one for `best` in a claim about `steps`, is guessed if there is none.

use std::collections::BTreeMap;

use super::argument::{Argument, ArgumentBuilder};
use super::confirm::Goal;
use super::prover::Prover;
use crate::claims::quick_check;
use crate::error::{Error, Result};
use crate::expr::{Claim, Expression};
use crate::measures::Measure;

pub struct Lemmas<'a> {
    prover: &'a Prover<'a>,
    builder: ArgumentBuilder<'a>,
    /// The puzzle's own formulas, once they have been chosen.
    stated: Option<Vec<Claim>>,
    guessed: BTreeMap<Measure, Option<Claim>>,
}

impl<'a> Lemmas<'a> {
    pub fn new(prover: &'a Prover<'a>) -> Self {
        let builder = ArgumentBuilder::new(prover.puzzle, &[]);
        Self { prover, builder, stated: None, guessed: BTreeMap::new() }
    }

    pub fn argument(&mut self, goal: Goal) -> Result<Argument> {
        let Some(claim) = goal else { return Ok(self.builder.for_classes()) };
        let mut lemmas = self.stated()?;
        for measure in self.builder.using(&lemmas).missing_auxiliaries(claim) {
            lemmas.extend(self.guessed(measure)?);
        }
        Ok(self.builder.using(&lemmas).for_claim(claim))
    }

    fn stated(&mut self) -> Result<Vec<Claim>> {
        if let Some(stated) = &self.stated {
            return Ok(stated.clone());
        }
        let Prover { puzzle, settings, .. } = self.prover;
        let mut chosen = BTreeMap::new();
        for claim in puzzle.claims() {
            let Some((measure, _)) = claim.formula() else { continue };
            if chosen.contains_key(&measure) {
                continue;
            }
            let check = if_possible(quick_check(puzzle, claim, settings))?;
            if check.is_none_or(|check| check.counterexample.is_none()) {
                chosen.insert(measure, claim.clone());
            }
        }
        Ok(self.stated.insert(chosen.into_values().collect()).clone())
    }

    fn guessed(&mut self, measure: Measure) -> Result<Option<Claim>> {
        if let Some(guessed) = self.guessed.get(&measure) {
            return Ok(guessed.clone());
        }
        let formula = if_possible(self.prover.conjecture(&Expression::of_measure(measure)))?;
        let claim = |formula| self.prover.puzzle.claim(&format!("{} == {formula}", measure.name()));
        let guessed = formula.flatten().map(claim).transpose()?;
        self.guessed.insert(measure, guessed.clone());
        Ok(guessed)
    }
}

/// Drops any error but a cancellation, since a proof can go on without a search that is too large.
pub fn if_possible<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Interrupted) => Err(Error::Interrupted),
        result => Ok(result.ok()),
    }
}
