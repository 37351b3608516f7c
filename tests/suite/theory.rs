//! Proving and guessing. The tests that need Z3 are ignored unless asked for; `Z3` names the program.

use std::time::Duration;

use fastrand::Rng;
use itertools::Itertools;
use magic_forest::ProofVerdict::{Proved, Refuted, Undecided};
use magic_forest::{Fate, GuessVerdict, Measure, Proof, Prover, Puzzle, Solver, Sweep, Verdict};

use crate::support::*;

const MINUTE: Duration = Duration::from_secs(60);

fn prover(puzzle: &Puzzle) -> Prover<'_> {
    let program = std::env::var_os("Z3").map_or("z3".into(), Into::into);
    Prover::new(puzzle, Solver { program, time_limit: MINUTE })
}

fn prove(puzzle: &Puzzle, claim: &str) -> Proof {
    prover(puzzle).prove(&puzzle.claim(claim).unwrap()).unwrap()
}

#[test]
#[ignore = "needs Z3"]
fn the_built_in_formulas_are_theorems() {
    for (name, claims) in
        [("classic", 4), ("chameleons", 2), ("k-species", 2), ("approximate-majority", 2)]
    {
        let proofs = prover(&builtin(name)).prove_all().unwrap();
        assert_eq!(
            proofs.iter().map(|proof| proof.verdict).collect_vec(),
            vec![Proved; claims],
            "{name}"
        );
    }
    assert_eq!(
        prove(&builtin("classic"), "best + steps == N and best >= smallest(1)").verdict,
        Proved
    );
}

#[test]
#[ignore = "needs Z3"]
fn a_refutation_names_a_forest_and_confirms_it_where_it_is_small() {
    let classic = builtin("classic");
    let small = prove(&classic, "best == N - m + (goats == 300 and wolves == 5 and lions == 7)");
    assert_eq!(
        (small.verdict, small.confirmed, small.counterexample),
        (Refuted, true, classic.forest([300, 5, 7]).ok())
    );
    let large = prove(&classic, "best == N - m + (N == 1000000000000)");
    assert_eq!((large.verdict, large.confirmed), (Refuted, false));
    assert!(large.counterexample.unwrap().population().abs_diff(1_000_000_000_000) <= 1);
    let classes = puzzle("species a b | a + b -> 0 | class few: a - b < 1000 or b < 1000");
    assert_eq!(prover(&classes).prove_all().unwrap()[0].verdict, Refuted);
}

#[test]
#[ignore = "needs Z3"]
fn false_solutions_on_cycles_are_never_proved() {
    // Each of these meets the equation of `best`.
    let chameleons = builtin("chameleons");
    for claim in ["best == N", "best == if m == never and N < 1000000 then never else N"] {
        assert_eq!(prove(&chameleons, claim).verdict, Refuted, "{claim}");
    }
    let bare = puzzle("species a b | a <-> b");
    assert_eq!(
        prove(&bare, "best == if N == 0 or N > 1000000 then N else never").verdict,
        Undecided
    );
    assert_eq!(prove(&bare, "steps == if N == 0 then 0 else never").verdict, Proved);
    assert_ne!(prove(&puzzle("species a | a -> 2a"), "steps == -a").verdict, Proved);
}

#[test]
#[ignore = "needs Z3"]
fn with_cycles_best_and_steps_are_proved_together() {
    let text =
        "species a b | a <-> b | 2b -> b | b -> 0 | claim x: best == 0 | claim y: steps == 2*a + b";
    let verdicts = |text: &str| {
        prover(&puzzle(text)).prove_all().unwrap().iter().map(|proof| proof.verdict).collect_vec()
    };
    assert_eq!(verdicts(text), [Proved, Proved]);
    assert_eq!(
        verdicts(&text.replace("2*a + b", "2*a + b + (a > 1000000)")),
        [Undecided, Undecided]
    );
}

#[test]
#[ignore = "needs Z3"]
fn mutated_formulas_are_never_proved() {
    let mut random = Rng::with_seed(41);
    for (name, formula) in
        [("classic", "best == N - m"), ("classic", "steps == m"), ("chameleons", "steps == m")]
    {
        let puzzle = builtin(name);
        for _ in 0..8 {
            let (species, at) = (
                random.choice(puzzle.species()).unwrap(),
                random.u64(2..10) * 10_u64.pow(random.u32(..9)),
            );
            let claim = format!(
                "{formula} {} ({species} == {at} and N % {} == 1)",
                random.choice(["+", "-"]).unwrap(),
                random.u32(2..9)
            );
            assert_eq!(prove(&puzzle, &claim).verdict, Refuted, "{claim}");
        }
    }
}

#[test]
#[ignore = "needs Z3"]
fn the_translation_agrees_with_the_evaluator() {
    let (mut random, puzzle) = (Rng::with_seed(42), puzzle("species a b c"));
    for _ in 0..150 {
        let (forest, text) = (
            random_forest(&mut random, &puzzle, 9),
            random_number(&mut random, &["a", "b", "c", "N"], 3),
        );
        let value = puzzle.expression(&text).unwrap().evaluate(&forest, &Fate::Unknown);
        let here = format!("a == {} and b == {} and c == {}", forest[0], forest[1], forest[2]);
        let verdict = |claim: String| prove(&puzzle, &format!("{here} => {claim}")).verdict;
        match value {
            Ok(value) => {
                let verdicts = ["==", "!="].map(|sign| verdict(format!("{text} {sign} {value}")));
                assert_eq!(verdicts, [Proved, Refuted], "{text} at {forest}");
            }
            Err(_) => {
                assert_eq!(verdict(format!("{text} == {text}")), Refuted, "{text} at {forest}")
            }
        }
    }
}

#[test]
#[ignore = "needs Z3"]
fn known_formulas_are_found_and_proved() {
    use Measure::{Best, Steps, Worst};
    for (name, measure) in [
        ("classic", Best),
        ("classic", Worst),
        ("chameleons", Steps),
        ("k-species", Best),
        ("weighted", Best),
        ("weighted", Steps),
    ] {
        let guess = prover(&builtin(name)).guess(measure, MINUTE).unwrap();
        assert_eq!(guess.verdict, GuessVerdict::Proved, "{name}");
        assert!(guess.formula.unwrap().lines().count() <= 9, "{name}");
    }
}

#[test]
#[ignore = "needs Z3"]
fn an_emitted_problem_stands_alone() {
    let desk = Desk::new();
    desk.run("prove -p chameleons --emit p.smt2");
    let output = std::process::Command::new("z3").arg(desk.path().join("p.smt2")).output().unwrap();
    assert_eq!(finished(output).out, "unsat\n".repeat(4));
}

#[test]
fn a_guess_ignores_the_claims_and_can_be_pasted_into_the_file() {
    let (desk, misleading) = (
        Desk::new(),
        "species a b c\n2a + b -> c\na + c -> b\nb + c -> a\nclaim wrong: best == 7\n",
    );
    let guess = desk.write("p.rules", misleading).run("guess best -p p.rules --z3 no-such-program");
    assert!(guess.status == 0 && guess.out.starts_with("# checked up to N = 155"));
    let checks = Sweep::new(&puzzle(&(misleading.to_owned() + &guess.out)), 200).check().unwrap();
    assert_eq!((checks[2].name.as_str(), checks[2].verdict), ("best_formula", Verdict::Holds));
}

#[test]
fn where_there_is_no_formula_the_verdict_is_none() {
    // Its pieces have denominators past those that are tried.
    let ran = Desk::new()
        .write("p.rules", "species a b\n97a + 89b -> a\n83a -> 0")
        .run("guess steps -p p.rules --timeout 0.5 --json");
    assert_eq!(
        (ran.status, ran.json()["verdict"].as_str(), ran.json()["formula"].is_null()),
        (3, Some("none"), true)
    );
    assert!(ran.json()["partial"].is_string());
}

#[test]
fn without_z3_prove_says_how_to_install_it_and_still_emits() {
    let desk = Desk::new();
    desk.run("prove --z3 no-such-program --emit p.smt2").is_refused_for("apt install z3");
    assert_eq!(desk.read("p.smt2").matches("(check-sat)").count(), 4);
}

#[cfg(unix)]
#[test]
fn a_solver_that_hangs_or_babbles_proves_nothing() {
    let desk = Desk::new();
    let with = |script: &str| {
        let install = format!("printf '#!/bin/sh\\n{script}\\n' > solver; chmod +x solver");
        std::process::Command::new("sh")
            .current_dir(desk.path())
            .args(["-c", &install])
            .status()
            .unwrap();
        desk.run("prove 'best == N - m' --z3 ./solver --timeout 0.3")
    };
    let hung = with("exec sleep 60");
    assert!(hung.status == 3 && hung.out.contains("undecided: the solver reached its time limit"));
    with("echo error; echo unsat").is_refused_for("did not answer as Z3 does");
}
