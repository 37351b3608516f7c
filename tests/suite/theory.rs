//! Guessing, and answers from formulas. The tests that need Z3 are ignored unless asked for; `Z3` names the program.

use std::time::Duration;

use fastrand::Rng;
use itertools::Itertools;
use magic_forest::{
    BUILTINS, Fate, Formulas, GuessVerdict, Measure, Prover, Puzzle, Settings, Solver, Sweep,
    Verdict,
};
use serde_json::json;

use crate::support::*;

const MINUTE: Duration = Duration::from_secs(60);

fn prover(puzzle: &Puzzle) -> Prover<'_> {
    let program = std::env::var_os("Z3").map_or("z3".into(), Into::into);
    Prover::new(puzzle, Solver { program, time_limit: MINUTE })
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
