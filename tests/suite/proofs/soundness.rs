//! On random puzzles, no false claim is proved and no true one refuted.
//!
//! A search of the smallest forests refutes most false claims before any obligation is put. So the
//! prover gets no memory for one, or the claim is wrong only far away.

use std::time::Duration;

use fastrand::Rng;
use itertools::Itertools;
use magic_forest::ProofVerdict::{Proved, Refuted, Undecided};
use magic_forest::{GuessVerdict, Proof, Puzzle, Settings, Sweep};

use super::prover;
use crate::support::*;

#[rustfmt::skip]
const NUMBERS: [&str; 10] = [
    "best", "worst", "steps", "longest", "grundy", "most(s0)", "least(s1 - s0)",
    "distance(s0 == 0)", "distance(stable)", "most(if s0 > 0 then never else s1)",
];
#[rustfmt::skip]
const CONDITIONS: [&str; 7] = [
    "wins(s0)", "can_survive(s1)", "can_reach(s0 == 0)", "always(s1 > 0)", "ends_in(stable)",
    "ends_in(s0 == 0)", "can_reach(best == 1)",
];

fn prove_unseen(puzzle: &Puzzle, claim: &str) -> Proof {
    let no_memory = Settings { memory: Some(1), ..Settings::default() };
    prover(puzzle).with(&no_memory).prove(&puzzle.claim(claim).unwrap()).unwrap()
}

/// Asserts that the reference bears a verdict out.
fn compare(puzzle: &Puzzle, claim: &str, proof: &Proof) {
    const MAX: u64 = 24;
    let sweep = Sweep::new(puzzle, MAX).with(&reference());
    let check = sweep.check_claim(&puzzle.claim(claim).unwrap()).unwrap();
    let context = format!("{claim} is {}\n{}", proof.summary(), puzzle.source());
    assert!(proof.verdict != Proved || check.failures == 0, "{context}");
    let is_near = proof.counterexample.as_ref().is_some_and(|at| at.population() < MAX);
    let is_all_known = puzzle.rules().iter().all(|rule| rule.growth() <= 0);
    assert!(
        !(proof.verdict == Refuted && is_near && is_all_known) || check.failures > 0,
        "{context}"
    );
}

/// Many of these obey the equations on a cycle without being true.
fn random_claim(random: &mut Rng) -> String {
    let tests = ["true", "false", "s0 > 0", "s1 > 0", "s0 == 0", "N > 0", "stable", "s0 > s1"];
    let values = ["0", "1", "N", "s0", "s1", "never", "N % 2", "-s0", "min(s0, s1)"];
    let [test, premise] = [0; 2].map(|_| random.choice(tests).unwrap());
    let [value, other] = [0; 2].map(|_| random.choice(values).unwrap());
    let number = random.choice(NUMBERS).unwrap();
    let condition = random.choice(CONDITIONS).unwrap();
    match random.u32(..7) {
        0 => format!("{number} == {value}"),
        1 => format!("{number} == if {test} then {value} else {other}"),
        2 => format!("{number} {} {value}", random.choice(["<=", ">=", "!="]).unwrap()),
        3 => format!("{premise} => {number} == {value}"),
        4 => format!("{number} <= {}", random.choice(NUMBERS).unwrap()),
        5 => format!("{condition} == ({test})"),
        _ => format!("{premise} => {}{condition}", random.choice(["", "not "]).unwrap()),
    }
}

#[test]
#[ignore = "needs Z3"]
fn random_claims_get_no_wrong_verdict() {
    let mut random = Rng::with_seed(44);
    let mut verdicts = Vec::new();
    for growths in KINDS.iter().cycle().take(60) {
        let rules = random_puzzle(&mut random, 2, growths);
        // Whether true or not, these are tried as lemmas and as rankings.
        let stated = ["steps", "longest", "distance(stable)", "distance(s0 == 0)"].map(|measure| {
            let formula = random.choice(["s0", "s1", "N", "-s0", "2*s0 + s1", "never"]).unwrap();
            format!("{measure} == {formula}")
        });
        let stated = stated.iter().enumerate().map(|(at, claim)| format!("claim c{at}: {claim}"));
        let puzzle = puzzle(&format!("{}{}", rules.source(), stated.format("\n")));
        for _ in 0..12 {
            let claim = random_claim(&mut random);
            let proof = prove_unseen(&puzzle, &claim);
            compare(&puzzle, &claim, &proof);
            verdicts.push((puzzle.may_have_cycles(), proof.verdict));
        }
    }
    for kind in [false, true].into_iter().cartesian_product([Proved, Refuted, Undecided]) {
        assert!(verdicts.iter().filter(|&&each| each == kind).count() >= 15, "{kind:?}");
    }
}

#[test]
#[ignore = "needs Z3"]
fn true_formulas_are_proved_and_none_of_their_mutations() {
    let mut random = Rng::with_seed(45);
    // Little memory keeps the searches of large counterexamples short.
    let little = Settings { memory: Some(4 << 20), ..Settings::default() };
    for measure in NUMBERS.into_iter().chain(CONDITIONS) {
        let mut proved = Vec::new();
        for has_cycles in [false, true, true] {
            let growths: &[i64] = if has_cycles { &[0, 0, -1] } else { &[-1, -2] };
            let puzzles = std::iter::repeat_with(|| random_puzzle(&mut random, 2, growths));
            let puzzle = { puzzles }.find(|own| own.may_have_cycles() == has_cycles).unwrap();
            let target = puzzle.expression(measure).unwrap();
            let guess = prover(&puzzle).guess_expression(&target, Duration::from_secs(10)).unwrap();
            let Some(claim) = guess.formula.filter(|_| guess.verdict == GuessVerdict::Proved)
            else {
                continue;
            };
            proved.push(has_cycles);
            compare(
                &puzzle,
                &claim,
                &prover(&puzzle).prove(&puzzle.claim(&claim).unwrap()).unwrap(),
            );

            let formula = claim.split_once(&format!("{measure} == ")).unwrap().1;
            let far = random.choice(["N > 5000", "N == 5000", "s1 > 5000 and s0 == 1"]).unwrap();
            let wrong = if CONDITIONS.contains(&measure) {
                format!("not ({formula})")
            } else {
                let other = random.choice(["never", "({}) + 1", "({}) - 1"]).unwrap();
                format!("if ({formula}) == never then 0 else {}", other.replace("{}", formula))
            };
            let mutation = format!("{measure} == (if {far} then ({wrong}) else ({formula}))");
            let mutation = puzzle.claim(&mutation).unwrap();
            let proof = prover(&puzzle).with(&little).prove(&mutation).unwrap();
            assert_ne!(proof.verdict, Proved, "{}\n{}", mutation.condition(), puzzle.source());
        }
        assert!(proved.contains(&false), "{measure}");
        let has_equation_on_cycles = !measure.contains("never");
        assert!(proved.contains(&true) || !has_equation_on_cycles, "{measure}");
    }
}
