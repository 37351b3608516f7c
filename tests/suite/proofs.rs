//! Proving. The tests that need Z3 are ignored unless asked for; `Z3` names the program.

mod soundness;

use fastrand::Rng;
use magic_forest::ProofVerdict::{Proved, Refuted};
use magic_forest::{
    BUILTINS, Fate, LemmaKind, Proof, ProofVerdict, Prover, Puzzle, Settings, Solver,
};
use serde_json::json;

use crate::support::*;

fn prover(puzzle: &Puzzle) -> Prover<'_> {
    let program = std::env::var_os("Z3").map_or("z3".into(), Into::into);
    Prover::new(puzzle, Solver { program, ..Solver::default() })
}

fn prove(puzzle: &Puzzle, claim: &str) -> Proof {
    prover(puzzle).prove(&puzzle.claim(claim).unwrap()).unwrap()
}

fn verdicts(puzzle: &Puzzle) -> Vec<ProofVerdict> {
    prover(puzzle).prove_all().unwrap().iter().map(|proof| proof.verdict).collect()
}

#[test]
#[ignore = "needs Z3"]
fn the_true_claims_of_the_built_ins_are_theorems() {
    for name in BUILTINS.iter().map(|builtin| builtin.name) {
        for proof in prover(&builtin(name)).prove_all().unwrap() {
            let wanted = if proof.name == "any_order" { Refuted } else { Proved };
            assert_eq!(proof.verdict, wanted, "{} of {name}: {}", proof.name, proof.reason);
        }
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
    assert_eq!(prove(&bare, "best == if N == 0 or N > 1000000 then N else never").verdict, Refuted);
    assert_eq!(prove(&bare, "steps == if N == 0 then 0 else never").verdict, Proved);
    assert_ne!(prove(&puzzle("species a | a -> 2a"), "steps == -a").verdict, Proved);
}

#[test]
#[ignore = "needs Z3"]
fn with_cycles_best_and_steps_are_proved_together() {
    let text =
        "species a b | a <-> b | 2b -> b | b -> 0 | claim x: best == 0 | claim y: steps == 2*a + b";
    assert_eq!(verdicts(&puzzle(text)), [Proved, Proved]);
    let wrong = text.replace("2*a + b", "2*a + b + (a > 1000000000000)");
    assert_eq!(verdicts(&puzzle(&wrong)), [Proved, Refuted]);
}

#[test]
#[ignore = "needs Z3"]
fn mutated_formulas_are_never_proved() {
    let mut random = Rng::with_seed(41);
    // Little memory keeps the searches of large counterexamples short.
    let small = Settings { memory: Some(1 << 20), ..Settings::default() };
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
            let proof = prover(&puzzle).with(&small).prove(&puzzle.claim(&claim).unwrap()).unwrap();
            assert_eq!(proof.verdict, Refuted, "{claim}");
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
fn an_emitted_problem_stands_alone() {
    let desk = Desk::new();
    desk.run("prove -p chameleons --emit p.smt2");
    let output = std::process::Command::new("z3").arg(desk.path().join("p.smt2")).output().unwrap();
    let problems = desk.read("p.smt2").matches("(check-sat)").count();
    assert!(problems >= 3 && !desk.read("p.smt2").contains("NOT a whole proof"));
    assert_eq!(finished(output).out, "unsat\n".repeat(problems));
}

#[test]
fn without_z3_prove_says_how_to_install_it_and_still_emits() {
    let desk = Desk::new();
    desk.run("prove --z3 no-such-program --emit p.smt2").is_refused_for("apt install z3");
    assert_eq!(desk.read("p.smt2").matches("; Claim: ").count(), 8);
}

/// Another process writes the script, since a file that is open for writing here cannot be run.
#[cfg(unix)]
fn install_solver(desk: &Desk, script: &str) {
    let install = format!("printf '#!/bin/sh\\n{script}\\n' > solver; chmod +x solver");
    let mut shell = std::process::Command::new("sh");
    assert!(shell.current_dir(desk.path()).args(["-c", &install]).status().unwrap().success());
}

#[cfg(unix)]
#[test]
fn a_refutation_that_the_search_contradicts_is_not_given() {
    let desk = Desk::new();
    install_solver(&desk, "echo sat; echo 5000 6 7");
    for claim in ["best == N - m", "goats <= N"] {
        let ran = desk.run(&format!("prove '{claim}' --z3 ./solver"));
        assert!(ran.status == 3 && ran.out.contains("(5000,6,7)"), "{}{}", ran.out, ran.err);
    }
    assert_eq!(desk.run("prove 'best <= N' --z3 ./solver").status, 3);
}

#[cfg(unix)]
#[test]
fn a_solver_that_hangs_or_babbles_proves_nothing() {
    let desk = Desk::new();
    let with = |script: &str| {
        install_solver(&desk, script);
        desk.run("prove 'best == N - m' --z3 ./solver --timeout 0.3")
    };
    let hung = with("exec sleep 60");
    assert!(hung.status == 3 && hung.out.contains("undecided: the solver reached its time limit"));
    with("echo error; echo unsat").is_refused_for("did not answer as Z3 does");
}

#[test]
#[ignore = "needs Z3"]
fn a_formula_that_is_not_proved_refutes_nothing() {
    let cycle = "species a b | a <-> b";
    for (text, claim) in [
        (format!("{cycle} | claim f: best == N"), "N > 0 => best == never"),
        // These formulas meet their equations and hold on the small forests.
        (
            format!("{cycle} | claim f: best == if N == 0 or N > 10000000000000 then N else never"),
            "N > 0 => best == never",
        ),
        (
            "species a b c | a <-> b | c -> 0 \
             | claim f: worst == if a + b == 0 or a + b > 10000000000000 then 0 else never"
                .into(),
            "a > 0 => worst == never",
        ),
    ] {
        assert_eq!(prove(&puzzle(&text), claim).verdict, Proved, "{text}");
    }
    let both =
        format!("{cycle} | claim f: best == N | claim g: best == if N == 0 then 0 else never");
    assert_eq!(prove(&puzzle(&both), "N > 0 => best == never").verdict, Proved);
}

#[test]
#[ignore = "needs Z3"]
fn a_refutation_is_confirmed_wherever_the_search_is_short() {
    let classic = builtin("classic");
    let proof = prove(&classic, "goats == 50000 and wolves == 5 and lions == 3 => best < 0");
    assert_eq!((proof.verdict, proof.confirmed), (Refuted, true));
    let past_64_bits = prove(&classic, "N / 1000 <= 100000000000000000");
    assert_eq!((past_64_bits.verdict, past_64_bits.counterexample), (Refuted, None));
}

#[test]
#[ignore = "needs Z3"]
fn every_claim_of_a_file_gets_a_verdict() {
    let text = format!("{}claim wrong: eoo => wins(goats)\n", builtin("classic").source());
    let ran = Desk::new().write("p.rules", text).run("prove -p p.rules --json");
    let answer = ran.json();
    let claims = answer["claims"].as_array().unwrap();
    assert_eq!((ran.status, claims.len(), &answer["skipped"]), (1, 9, &json!([])));
    assert_eq!(
        json!([claims[8]["verdict"], claims[8]["counterexample"], claims[8]["confirmed"]]),
        json!(["refuted", [0, 0, 1], true])
    );
    assert_eq!(run("prove").status, 0);
}

#[test]
fn small_forests_refute_without_the_solver() {
    for (claim, status, text) in [
        ("eoo => wins(goats)", 1, "refuted: at (0,0,1), wins(goats) is false"),
        ("worst == best", 1, "refuted: at"),
        ("wins(goats) or 1 / (N - 2) < 5", 1, "refuted: at (0,0,2), it divides by zero"),
        ("N != 7 and (wins(goats) or N * 4611686018427387904 >= 0)", 1, "refuted: at (0,0,7)"),
    ] {
        let ran = run(&format!("prove '{claim}' --z3 no-such-program"));
        assert!(ran.status == status && ran.out.contains(text), "{claim}: {}{}", ran.out, ran.err);
    }
    assert_eq!(run("prove -p exercise --z3 no-such-program").status, 1);
}

#[test]
#[ignore = "needs Z3"]
fn other_measures_need_no_formula_for_best() {
    for (text, claim, verdict) in [
        ("a + b -> 0 | claim s: steps == min(a, b)", "steps <= N", Proved),
        ("a + b -> 0 | claim s: steps == min(a, b)", "best != never", Proved),
        ("a + b -> 0 | claim s: steps == min(a, b)", "steps < 100000", Refuted),
        ("a + b -> 0 | claim w: worst == abs(a - b)", "worst <= N", Proved),
        ("a <-> b | claim s: steps == if N == 0 then 0 else never", "a > 0 => steps > N", Proved),
        // Moves differ in what they cost, so the equation of `steps` reads `best`.
        ("a -> 0 | 2b -> 0", "steps == a + b / 2", Proved),
        ("a -> 0 | 2b -> 0 | claim s: steps == a + b / 2", "steps <= N", Proved),
        ("a -> 0 | 2b -> 0 | claim wrong: best == 7", "steps == a + b / 2", Proved),
        // The formula for `steps` says nothing of the value of `best`.
        ("a + b -> 0 | claim s: steps == min(a, b)", "N > 10000 => best == steps", Refuted),
        ("a + b -> 0 | claim s: steps == min(a, b)", "N > 10000 => best <= min(a, b)", Refuted),
    ] {
        let proof = prove(&puzzle(&format!("species a b | {text}")), claim);
        assert_eq!(proof.verdict, verdict, "{claim} in {text}: {}", proof.reason);
    }
}

#[test]
#[ignore = "needs Z3"]
fn every_measure_has_its_obligations() {
    let duel = "a + b -> 0 | 2a -> a";
    let cycle = "a <-> b | 2b -> b";
    let growth = "a -> 2a | a -> b | claim d: distance(b > 0) == if N == 0 then never else b == 0";
    for (rules, claim) in [
        ("a + b -> 0", "wins(a) == (a > b)"),
        (duel, "can_survive(a) == (a > b)"),
        (duel, "most(b) == if a == 0 then b else max(b - 1, 0)"),
        (duel, "least(b - 1) == max(b - a, 0) - 1"),
        ("a + b -> 0", "most(if a > 0 then never else b) == if a > b then never else b - a"),
        ("a + b -> 0", "distance(a == 0) == if a <= b then a else never"),
        ("a -> 0 | 2b -> 0", "longest == a + b / 2 and grundy == (a + b / 2) % 2"),
        ("a -> 0 | 2a -> 0 | b -> b", "grundy == if b > 0 then never else a % 3"),
        (cycle, "longest == if N > 0 then never else 0"),
        (cycle, "can_reach(a == 0)"),
        (cycle, "always(N > 0) == (N > 0)"),
        (cycle, "ends_in(N <= 1) and ends_in(stable) == (N == 0)"),
        ("a <-> b | 2b -> 0 | a -> 0", "worst == 0 and most(a) == 0"),
        (growth, "can_reach(b > 0) == (N > 0)"),
    ] {
        let proof = prove(&puzzle(&format!("species a b | {rules}")), claim);
        assert_eq!(proof.verdict, Proved, "{claim} for {rules}: {}", proof.reason);
    }
}

#[test]
#[ignore = "needs Z3"]
fn induction_needs_no_formula() {
    for (name, claim) in [
        ("ring", "steps >= smallest(1)"),
        ("classic", "eoo => best == N - max(goats, wolves)"),
        ("classic", "eoo => wins(lions)"),
        ("flock-of-birds", "cases >= 4 => ends_in(q4 == N)"),
        ("chameleons", "steps >= smallest(1)"),
    ] {
        let proof = prove(&builtin(name), claim);
        assert_eq!((proof.verdict, proof.lemmas), (Proved, vec![]), "{claim}");
    }
}

#[test]
#[ignore = "needs Z3"]
fn a_guessed_lemma_is_shown_and_is_a_claim_that_holds() {
    let majority = builtin("exact-majority");
    let proof = prove(&majority, "A > B => ends_in(A + a == N)");
    assert!(proof.lemmas.iter().any(|lemma| lemma.kind == LemmaKind::Guessed));
    for lemma in &proof.lemmas {
        let claim = majority.claim(&lemma.text).unwrap();
        let check = magic_forest::Sweep::new(&majority, 12).check_claim(&claim).unwrap();
        assert_eq!(check.failures, 0, "{}", lemma.text);
    }
    assert!(run("prove -p exact-majority").out.contains("  guessed lemma: distance("));
    let lemmas = &run("prove -p exact-majority --json").json()["claims"][0]["lemmas"];
    assert_eq!(lemmas[0]["kind"], "guessed");
}

#[test]
#[ignore = "needs Z3"]
fn symmetry_makes_large_families_quick_and_hides_no_counterexample() {
    for (name, species) in [("any-third", 6), ("k-species", 8)] {
        assert_eq!(run(&format!("prove -p {name} --species {species}")).status, 0, "{name}");
    }
    let classic = builtin("classic");
    for fault in ["goats == 900 and wolves == 5 and lions == 5", "lions > 900 + goats + wolves"] {
        let proof = prove(&classic, &format!("best == N - m + ({fault})"));
        assert_eq!(proof.verdict, Refuted, "{fault}");
    }
}

#[test]
fn termination_weights_are_found_however_far_apart() {
    let steep = "species a b c d | a -> 30 b | b -> 30 c | c -> 30 d | d -> 0 | a -> 0";
    assert!(!puzzle(steep).may_have_cycles());
    assert!(puzzle(&format!("{steep} | 27000 d -> a")).may_have_cycles());
    assert!(!puzzle(&format!("{steep} | 27001 d -> a")).may_have_cycles());
}

#[test]
#[ignore = "needs Z3"]
fn a_report_has_each_proof_beside_its_check() {
    let desk = Desk::new();
    let claims = "claim s: steps == min(a, b)\nclaim far: steps < 500";
    desk.write("p.rules", format!("species a b\na + b -> 0\n{claims}"));
    let ran = desk.run("report -p p.rules --max 20 --out r --prove");
    assert!(ran.status == 1 && ran.out.contains("enumerated; proved for every N"), "{}", ran.out);
    let summary: serde_json::Value = serde_json::from_str(&desk.read("r/summary.json")).unwrap();
    let verdicts = [0, 1, 2].map(|at| {
        let check = &summary["claims"][at];
        json!([check["verdict"], check["proof"]["verdict"]])
    });
    let wanted = json!([["holds", "proved"], ["holds", "proved"], ["holds", "refuted"]]);
    assert_eq!(json!(verdicts), wanted);
    assert!(desk.read("r/index.html").contains("<strong>refuted</strong>"));
    desk.run("report --max 20 --out r --prove --z3 no-such-program").is_refused_for("not found");
    assert!(desk.read("r/summary.json").contains("refuted"));
}
