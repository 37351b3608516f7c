//! Gives each claim a verdict: first from the smallest forests, and then by an argument.

use super::argument::{Argument, Obligation};
use super::confirm::{Finding, Goal};
use super::lemmas::{Lemmas, if_possible};
use super::prover::{Answers, Proof, ProofVerdict, Prover, name};
use super::smt;
use crate::claims::{QuickCheck, on_small_forests, quick_check};
use crate::error::Result;
use crate::expr::Claim;
use crate::text::with_commas;

impl Prover<'_> {
    /// Tries the declared classes, and each of the puzzle's claims.
    ///
    /// # Errors
    /// The solver is needed and cannot be run, or the job was cancelled.
    pub fn prove_all(&self) -> Result<Vec<Proof>> {
        let mut lemmas = Lemmas::new(self);
        let mut answers = Answers::default();
        self.goals().map(|goal| self.attempt(goal, &mut lemmas, &mut answers)).collect()
    }

    /// Tries one claim. A formula that this needs is proved along the way.
    ///
    /// # Errors
    /// As [`Self::prove_all`].
    pub fn prove(&self, claim: &Claim) -> Result<Proof> {
        self.attempt(Some(claim), &mut Lemmas::new(self), &mut Answers::default())
    }

    /// The questions behind [`Self::prove`], or with no claim those behind [`Self::prove_all`], as
    /// an SMT-LIB script. A claim is proved if the answer to each of its questions is `unsat`,
    /// unless a comment says that they are not a whole proof.
    pub fn script(&self, claim: Option<&Claim>) -> String {
        let mut script = smt::comment(&format!(
            "The puzzle {}. A claim is proved if each of its problems is unsat.",
            self.puzzle.name()
        ));
        let mut lemmas = Lemmas::new(self);
        let goals = if claim.is_some() { vec![claim] } else { self.goals().collect() };
        for goal in goals {
            let Argument { obligations, gap } = lemmas
                .argument(goal)
                .unwrap_or_else(|error| Argument::default().lacking(&error.to_string()));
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

    fn goals(&self) -> impl Iterator<Item = Goal<'_>> {
        let classes = self.puzzle.class_labels().map(|_| None);
        classes.into_iter().chain(self.puzzle.claims().iter().map(Some))
    }

    fn attempt(&self, goal: Goal, lemmas: &mut Lemmas, answers: &mut Answers) -> Result<Proof> {
        let small = self.sweep(goal)?;
        if let Some(forest) = &small.counterexample
            && let Finding::Fails(forest, how) = self.confirmer().at(goal, forest)?
        {
            return Ok(Proof::confirmed(goal, forest, &how));
        }
        let mut proof = self.argue(goal, &lemmas.argument(goal)?, answers)?;
        let held = small.checked > 0 && small.counterexample.is_none();
        if proof.verdict == ProofVerdict::Undecided && held {
            let checked = with_commas(small.checked);
            proof.reason += &format!("; it holds on {checked} forests up to N = {}", small.max);
        }
        Ok(proof)
    }

    /// Checks a goal on the smallest forests. A sweep that cannot be made says nothing.
    fn sweep(&self, goal: Goal) -> Result<QuickCheck> {
        let check = match goal {
            Some(claim) => quick_check(self.puzzle, claim, &self.settings),
            None => on_small_forests(self.puzzle, &self.settings, |sweep, max| {
                let counterexample = sweep.check_all(&[], true)?.remove(0).counterexample;
                Ok(QuickCheck { max, counterexample, ..QuickCheck::default() })
            }),
        };
        Ok(if_possible(check)?.unwrap_or_default())
    }
}
