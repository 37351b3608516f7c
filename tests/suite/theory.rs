//! Proving and guessing. The tests that need Z3 are ignored unless asked for; `Z3` names the program.

use std::time::Duration;

use fastrand::Rng;
use itertools::Itertools;
use magic_forest::ProofVerdict::{Proved, Refuted, Undecided};
use magic_forest::{
    BUILTINS, Fate, Formulas, GuessVerdict, Measure, Proof, ProofVerdict, Prover, Puzzle, Settings,
    Solver, Sweep, Verdict,
};
use serde_json::json;

use crate::support::*;

const MINUTE: Duration = Duration::from_secs(60);

fn prover(puzzle: &Puzzle) -> Prover<'_> {
    let program = std::env::var_os("Z3").map_or("z3".into(), Into::into);
    Prover::new(puzzle, Solver { program, time_limit: MINUTE })
}

fn prove(puzzle: &Puzzle, claim: &str) -> Proof {
    prover(puzzle).prove(&puzzle.claim(claim).unwrap()).unwrap()
}

fn verdicts(puzzle: &Puzzle) -> Vec<ProofVerdict> {
    prover(puzzle).prove_all().unwrap().iter().map(|proof| proof.verdict).collect()
}

#[test]
#[ignore = "needs Z3"]
fn the_built_in_formulas_are_theorems() {
    for (name, proved, undecided) in [
        ("classic", 4, 4),
        ("chameleons", 2, 0),
        ("k-species", 2, 0),
        ("approximate-majority", 2, 1),
    ] {
        let verdicts = verdicts(&builtin(name));
        let count = |wanted| verdicts.iter().filter(|&&verdict| verdict == wanted).count();
        assert_eq!([Proved, Undecided, Refuted].map(count), [proved, undecided, 0], "{name}");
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
    assert_eq!(verdicts(&puzzle(&wrong)), [Undecided, Undecided]);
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
    for claim in ["best == N - m", "best <= N", "goats <= N"] {
        let ran = desk.run(&format!("prove '{claim}' --z3 ./solver"));
        assert!(ran.status == 3 && ran.out.contains("(5000,6,7)"), "{}{}", ran.out, ran.err);
    }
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
        assert_eq!(prove(&puzzle(&text), claim).verdict, Undecided, "{text}");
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
    assert_eq!(run("prove").status, 3);
}

#[test]
fn small_forests_refute_without_the_solver() {
    for (claim, status, text) in [
        ("eoo => wins(goats)", 1, "refuted: at (0,0,1), wins(goats) is false"),
        ("worst == best", 1, "refuted: at"),
        ("wins(goats) or 1 / (N - 2) < 5", 1, "refuted: at (0,0,2), it divides by zero"),
        ("N != 7 and (wins(goats) or N * 4611686018427387904 >= 0)", 1, "refuted: at (0,0,7)"),
        ("eoo => wins(lions)", 3, "undecided: `winners` can have no formula; it holds on 198,485"),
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
        // Moves differ in what they cost, so a formula for `best` is guessed.
        ("a -> 0 | 2b -> 0", "steps == a + b / 2", Proved),
        ("a -> 0 | 2b -> 0 | claim s: steps == a + b / 2", "steps <= N", Proved),
        ("a -> 0 | 2b -> 0 | claim wrong: best == 7", "steps == a + b / 2", Proved),
        // The formula for `steps` says nothing of the value of `best`.
        ("a + b -> 0 | claim s: steps == min(a, b)", "N > 10000 => best == steps", Undecided),
        ("a + b -> 0 | claim s: steps == min(a, b)", "N > 10000 => best <= min(a, b)", Undecided),
    ] {
        let proof = prove(&puzzle(&format!("species a b | {text}")), claim);
        assert_eq!(proof.verdict, verdict, "{claim} in {text}: {}", proof.reason);
    }
}

#[test]
fn a_formula_that_fails_on_small_forests_gives_no_answer() {
    let desk = Desk::new();
    desk.write("p.rules", "species a b\na <-> b\nclaim f: best == N")
        .run("solve 3000000 1 -p p.rules --formula")
        .is_refused_for("the claim f is false at (0,1), where best is never");
    let answer = run("solve 17 55 6 --formula --json").json();
    assert_eq!(
        json!([answer["best"], answer["checked"], answer["checked_max"]]),
        json!([23, 198_485, 104])
    );
}

#[test]
fn impossible_values_of_formulas_are_refused() {
    // Each formula is right but for large forests, where it gives the value after it.
    let best = |far: &str| format!("claim b: best == if N < 9999 then abs(a - b) else {far}");
    let worst = |far: &str| format!("claim w: worst == if N < 9999 then abs(a - b) else {far}");
    let steps = |far: &str| format!("claim s: steps == if N < 9999 then min(a, b) else {far}");
    for (claims, counts, cause) in [
        (vec![best("-2")], [9000, 9000], "negative"),
        (vec![best("N + 2")], [9000, 9000], "no moves lead"),
        (vec![best("N")], [9000, 9000], "no moves lead"),
        (vec![worst("1")], [9000, 9000], "no moves lead"),
        (vec![best("never")], [9000, 9000], "every move lowers"),
        (vec![best("2")], [10_000, 0], "is stable"),
        (vec![steps("0")], [9000, 9000], "not stable"),
        (vec![steps("9001")], [9000, 9000], "run out"),
        (vec![best("0"), worst("2")], [9000, 9000], "disagree"),
        (vec![steps("8999"), best("0")], [9000, 9000], "disagree"),
    ] {
        let puzzle = puzzle(&format!("species a b | a + b -> 0 | {}", claims.join(" | ")));
        let forest = puzzle.forest(counts).unwrap();
        let formulas = Formulas::new(&puzzle).check();
        let error = formulas.and_then(|formulas| formulas.at(&forest)).unwrap_err().to_string();
        assert!(error.contains(cause), "{claims:?}: {error}");
    }
}

#[test]
fn true_values_of_formulas_are_never_refused() {
    let mut random = Rng::with_seed(43);
    for growths in KINDS.iter().cycle().take(30) {
        let rules = random_puzzle(&mut random, 2, growths);
        let known = fates(&Sweep::new(&rules, 8)).into_iter();
        let known = known.filter(|(_, fate)| *fate != Fate::Unknown).collect_vec();
        let Some((forest, fate)) = random.choice(known) else { continue };
        let values = fate.measures().map(|found| [found.best, found.worst, found.steps]);
        // Each formula overflows at every other forest, so a sweep passes those over.
        let elsewhere = format!("s0 != {} or s1 != {}", forest[0], forest[1]);
        let mut text = rules.source().to_owned();
        text += "let overflow = if (N + 2) * 9223372036854775807 > 0 then N else never\n";
        for (at, measure) in Measure::NUMERIC.map(Measure::name).into_iter().enumerate() {
            let value = values.map_or("never".into(), |values| values[at].to_string());
            text +=
                &format!("claim c{at}: {measure} == if {elsewhere} then overflow else {value}\n");
        }
        let puzzle = puzzle(&text);
        let small = Settings { memory: Some(8_000), ..Settings::default() };
        let values =
            Formulas::new(&puzzle).with(&small).check().and_then(|formulas| formulas.at(&forest));
        assert_eq!(values.unwrap_or_else(|error| panic!("{text}{error}")).len(), 3);
    }
}

#[test]
fn a_family_is_refused_below_its_least_size_and_its_claims_hold_there() {
    let families = BUILTINS.iter().filter(|builtin| builtin.text.contains("\nspecies x1.."));
    let families = families.map(|builtin| builtin.name).collect_vec();
    assert_eq!(families, ["k-species", "ring"]);
    for name in families {
        run(&format!("solve 3 1 -p {name} --species 2 --formula"))
            .is_refused_for("at least 3 species, not 2");
        assert_eq!(run(&format!("check --max 60 -p {name} --species 3")).status, 0);
    }
    assert_eq!(puzzle("species x1..x2 at least").species(), ["x1", "x2", "at", "least"]);
    assert_eq!(puzzle("species x1..x2 y at least 3").species(), ["x1", "x2", "y"]);
    assert!(Puzzle::parse("p", "species x1..x2, at least 2.5").is_err());
}
