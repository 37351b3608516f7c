//! Gives each claim a verdict: first from the smallest forests, and then by an argument. A search
//! confirms the solver's counterexamples.

use foldhash::HashMap;
use itertools::Itertools;

use super::argument::Obligation;
use super::confirm::{Finding, Goal};
use super::equation::Formulas;
use super::lemmas::{Attempt, Failure, Lemmas, if_possible};
use super::prover::Prover;
use super::smt;
use super::strategy::{Judge, Strategy};
use crate::claims::{Proof, ProofVerdict, QuickCheck, on_small_forests, quick_check};
use crate::error::Result;
use crate::expr::Claim;
use crate::forest::Forest;
use crate::puzzle::Declared;
use crate::text::with_commas;

impl Prover<'_> {
    /// Tries the declared classes, and each of the puzzle's claims.
    ///
    /// # Errors
    /// The solver is needed and cannot be run, or the job was cancelled.
    pub fn prove_all(&self) -> Result<Vec<Proof>> {
        self.prove_each(self.goals())
    }

    /// As [`Self::prove_all`], with the classes even if they are derived from the rules.
    pub(crate) fn prove_all_that_is_checked(&self) -> Result<Vec<Proof>> {
        self.prove_each([None].into_iter().chain(self.puzzle.claims().iter().map(Some)))
    }

    /// Tries one claim. A formula that this needs is guessed and proved along the way.
    ///
    /// # Errors
    /// As [`Self::prove_all`].
    pub fn prove(&self, claim: &Claim) -> Result<Proof> {
        self.attempt(Some(claim), &mut Lemmas::new(self, Some(claim), true))
    }

    /// The questions that `proofs` rest on, as an SMT-LIB script. A claim is proved if the answer
    /// to each of its questions is `unsat`, unless a comment says that they are not a whole proof.
    pub fn script_of(&self, proofs: &[Proof]) -> String {
        self.heading() + &proofs.iter().map(|proof| &proof.script).join("")
    }

    /// Such a script for one claim, or with no claim for all, without the solver. So it has the
    /// first argument that would be tried with the stated formulas, which may fail.
    pub fn script(&self, claim: Option<&Claim>) -> String {
        let mut lemmas = Lemmas::new(self, claim, false);
        let goals = if claim.is_some() { vec![claim] } else { self.goals().collect() };
        let scripts = goals.into_iter().map(|goal| {
            let attempt = argue(goal, &mut lemmas, &mut |_| Ok(false)).unwrap_or_else(|error| {
                Attempt { failure: Some(Failure::Gap(error.to_string())), ..Attempt::default() }
            });
            script(goal, &attempt)
        });
        self.heading() + &scripts.collect::<String>()
    }

    fn heading(&self) -> String {
        let name = self.puzzle.name();
        smt::comment(&format!(
            "The puzzle {name}. A claim is proved if each of its problems is unsat."
        ))
    }

    fn goals(&self) -> impl Iterator<Item = Goal<'_>> {
        let classes = self.puzzle.class_labels().map(|_| None);
        classes.into_iter().chain(self.puzzle.claims().iter().map(Some))
    }

    fn prove_each<'c>(&self, goals: impl Iterator<Item = Goal<'c>>) -> Result<Vec<Proof>> {
        let mut lemmas = Lemmas::new(self, None, true);
        goals.map(|goal| self.attempt(goal, &mut lemmas)).collect()
    }

    fn attempt(&self, goal: Goal, lemmas: &mut Lemmas) -> Result<Proof> {
        let small = self.sweep(goal)?;
        if let Some(forest) = &small.counterexample
            && let Finding::Fails(forest, how) = self.confirmer().at(goal, forest)?
        {
            let proof = confirmed(goal, forest, &how);
            let failure = Some(Failure::Gap(format!("the claim is false: {}", proof.reason)));
            let script = script(goal, &Attempt { failure, ..Attempt::default() });
            return Ok(Proof { script, ..proof });
        }
        let mut findings = HashMap::default();
        let attempt = argue(goal, lemmas, &mut |attempt| {
            Ok(self.judge(goal, attempt, &mut findings)?.verdict == ProofVerdict::Refuted)
        })?;
        let mut proof = self.judge(goal, &attempt, &mut findings)?;
        let held = small.checked > 0 && small.counterexample.is_none();
        if proof.verdict == ProofVerdict::Undecided && held {
            let checked = with_commas(small.checked);
            proof.reason += &format!("; it holds on {checked} forests up to N = {}", small.max);
        }
        Ok(Proof { script: script(goal, &attempt), lemmas: attempt.argument.lemmas, ..proof })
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

    /// The verdict that an attempt comes to. `findings` has the forests that were searched before.
    fn judge(
        &self,
        goal: Goal,
        attempt: &Attempt,
        findings: &mut HashMap<Forest, Finding>,
    ) -> Result<Proof> {
        let verdict = |verdict, reason: String| Proof::new(name(goal), verdict, reason);
        let undecided = |reason| verdict(ProofVerdict::Undecided, reason);
        let counts = match &attempt.failure {
            None => return Ok(verdict(ProofVerdict::Proved, "for every N".into())),
            Some(Failure::Undecided(why)) => return Ok(undecided(why.to_string())),
            Some(Failure::Gap(gap)) => return Ok(undecided(gap.clone())),
            Some(Failure::Broken(counts)) => counts,
        };
        let Obligation { statement, is_necessary, .. } =
            attempt.argument.obligations.last().expect("an obligation was broken");
        let breach = format!("at ({}) it is not so that {statement}", counts.join(","));
        let suspect = self.forest(counts);
        if let Some(forest) = suspect.as_ref().filter(|forest| !findings.contains_key(forest)) {
            findings.insert(forest.clone(), self.confirmer().at_or_after(goal, forest)?);
        }
        Ok(match suspect.as_ref().map_or(&Finding::OutOfReach, |forest| &findings[forest]) {
            Finding::Fails(forest, how) => confirmed(goal, forest.clone(), how),
            _ if !is_necessary => undecided(format!("the argument fails, since {breach}")),
            Finding::Nothing => {
                undecided(format!("the search does not confirm the solver's answer that {breach}"))
            }
            Finding::OutOfReach => {
                let reason = format!("it is wrong here or after a move from here: {breach}");
                Proof { counterexample: suspect, ..verdict(ProofVerdict::Refuted, reason) }
            }
        })
    }

    /// The solver's counts as a forest, unless they are too large for one.
    fn forest(&self, counts: &[String]) -> Option<Forest> {
        let counts: Vec<u64> = counts.iter().map(|count| count.parse()).try_collect().ok()?;
        self.puzzle.forest(counts).ok()
    }
}

fn argue(goal: Goal, lemmas: &mut Lemmas, judge: Judge) -> Result<Attempt> {
    if let Some(claim) = goal {
        return Strategy::new(lemmas, claim).run(judge);
    }
    let obligation = lemmas.builder(&Formulas::default()).class_invariance();
    lemmas.show(Attempt::default(), obligation)
}

fn name(goal: Goal<'_>) -> &str {
    goal.map_or(Declared::INVARIANCE, Claim::name)
}

/// A refutation that owes nothing to the solver.
fn confirmed(goal: Goal, forest: Forest, how: &str) -> Proof {
    let proof = Proof::new(name(goal), ProofVerdict::Refuted, format!("at {forest}, {how}"));
    Proof { counterexample: Some(forest), confirmed: true, ..proof }
}

fn script(goal: Goal, attempt: &Attempt) -> String {
    let mut script = format!("\n{}", smt::comment(&format!("Claim: {}", name(goal))));
    let gap = match &attempt.failure {
        None => None,
        Some(Failure::Gap(gap)) => Some(gap.as_str()),
        Some(Failure::Broken(_)) => Some("its last problem is sat"),
        Some(Failure::Undecided(_)) => Some("its last problem is open, and more may follow it"),
    };
    script.extend(gap.map(|gap| smt::comment(&format!("This is NOT a whole proof: {gap}."))));
    for Obligation { statement, problem, .. } in &attempt.argument.obligations {
        let heading = smt::comment(&format!("At every forest, {statement}."));
        script += &format!("\n{heading}{problem}(reset)\n");
    }
    script
}
