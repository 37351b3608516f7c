//! Guessing any number or condition, and folding cases by symmetry.

use std::time::Duration;

use fastrand::Rng;
use magic_forest::{
    FastPath, Guess, GuessVerdict, Measure, Paths, Prover, Puzzle, Settings, Solver, Sweep, Verdict,
};

use crate::support::*;

const LONG: Duration = Duration::from_secs(600);

fn guess_with(program: &str, puzzle: &Puzzle, target: &str) -> Guess {
    let prover = Prover::new(puzzle, Solver { program: program.into(), time_limit: LONG });
    prover.guess_expression(&puzzle.expression(target).unwrap(), LONG).unwrap()
}

/// Guesses without a solver, and compares the formula with the plain reference up to `max`.
fn checked(puzzle: &Puzzle, target: &str, max: u64) -> String {
    let guess = guess_with("no-such-solver", puzzle, target);
    assert_eq!(guess.verdict, GuessVerdict::Checked, "{target} of {}: {guess:?}", puzzle.source());
    let formula = guess.formula.unwrap();
    let claim = puzzle.claim(&formula).unwrap();
    let check = Sweep::new(puzzle, max).with(&reference()).check_claim(&claim).unwrap();
    assert_eq!(check.verdict, Verdict::Holds, "{formula} of {}", puzzle.source());
    formula
}

fn cases(formula: &str) -> usize {
    formula.lines().count().saturating_sub(2).max(1)
}

#[test]
fn every_kind_of_measure_gets_a_formula() {
    let classic = builtin("classic");
    for target in [
        "grundy",
        "longest",
        "worst",
        "wins(lions)",
        "not can_survive(goats)",
        "most(lions)",
        "least(goats + wolves)",
        "distance(stable and lions > 0)",
        "can_reach(wolves == 0 and goats == 0)",
        "2 * best - N",
        "-steps",
        "best >= 0",
        "best < 0",
        "never",
    ] {
        checked(&classic, target, 40);
    }
    // These are `never` in two classes out of three, and wherever there is a cycle.
    for target in ["best", "most(N)", "longest"] {
        checked(&builtin("chameleons"), target, 40);
    }
}

#[test]
fn guesses_for_random_puzzles_agree_with_the_reference() {
    let mut random = Rng::with_seed(14);
    let targets =
        ["best", "wins(s0)", "can_survive(s1)", "most(s0)", "longest", "distance(stable)"];
    for target in targets.iter().cycle().take(18) {
        checked(&random_puzzle(&mut random, 2, &[-1, -2]), target, 150);
    }
}

#[test]
fn symmetric_cases_are_folded() {
    assert_eq!(
        checked(&builtin("classic"), "best", 40),
        "best == N - min(max(a, b) for a, b in species if (a + b) % 2 == 0)"
    );
    for (puzzle, most, word) in [
        (builtin("mod-14"), 7, "in ring"),
        (Puzzle::load_family("ring", Some(4)).unwrap(), 1, "in ring"),
        (builtin("any-third"), 2, "N"),
    ] {
        let formula = checked(&puzzle, "best", 24);
        assert!(cases(&formula) <= most && formula.contains(word), "{formula}");
    }
}

#[test]
fn a_symmetry_that_holds_only_for_small_forests_is_dropped() {
    let puzzle = puzzle("species a b c | a + b + c -> 0 | 40a -> 39a");
    let formula = checked(&puzzle, "stable", 50);
    assert!(!formula.contains(" for "), "{formula}");
}

#[test]
fn a_fit_learns_from_the_forests_where_its_check_fails() {
    let puzzle = puzzle("species a b c | a + b -> 0 | 40c -> 39c");
    let guess = guess_with("no-such-solver", &puzzle, "best");
    // The first table ends at N = 31, where the second rule has yet to apply.
    assert!(guess.fitted_max >= 40 && guess.checked_max > guess.fitted_max, "{guess:?}");
    checked(&puzzle, "best", 50);
}

#[test]
fn a_guess_is_the_same_on_any_threads_and_by_any_path() {
    let puzzle = puzzle("species a b c d | a + b -> c | 2c + d -> a | b + d -> 0 | 3a -> b + d");
    let guess = || guess_with("no-such-solver", &puzzle, "best").formula.unwrap();
    assert_eq!(on_threads(1, guess), on_threads(3, guess));

    let classic = builtin("classic");
    let solver = Solver { program: "no-such-solver".into(), ..Solver::default() };
    let paths = Paths::default().force(FastPath::Orbits, true);
    let prover = Prover::new(&classic, solver).with(&Settings { paths, ..Settings::default() });
    let by_orbits = prover.guess(Measure::Grundy, LONG).unwrap();
    let claim = classic.claim(&by_orbits.formula.unwrap()).unwrap();
    assert!(by_orbits.orbits.is_some());
    assert_eq!(Sweep::new(&classic, 60).check_claim(&claim).unwrap().verdict, Verdict::Holds);
}

#[test]
fn the_command_takes_an_expression() {
    let ran = run("guess wins(lions) --z3 no-such-solver");
    assert!(ran.out.contains("\nclaim wins_lions_formula: wins(lions) == "), "{}", ran.out);
    let json = run("guess BEST --z3 no-such-solver --json").json();
    assert!(json["formula"].as_str().unwrap().starts_with("best == N - min("));
    assert!(json["python"].as_str().unwrap().contains("N - min(max(goats, wolves)"));
    assert!(json["latex"].as_str().unwrap().contains("\\min"));
    run("guess plays").is_refused_for("64-bit whole numbers");
    run("guess wins(tigers)").is_refused_for("tigers");
    run("guess best/goats").is_refused_for("by zero");
    let classic = builtin("classic");
    let error = Prover::new(&classic, Solver::default()).guess(Measure::Winners, LONG).unwrap_err();
    assert!(error.to_string().contains("wins(a)"));
}

#[test]
#[ignore = "needs Z3"]
fn guesses_for_any_measure_are_proved() {
    let z3 = std::env::var("Z3").unwrap_or("z3".into());
    for target in ["grundy", "longest", "wins(lions)", "most(lions)", "distance(stable)"] {
        let guess = guess_with(&z3, &builtin("classic"), target);
        assert_eq!(guess.verdict, GuessVerdict::Proved, "{guess:?}");
    }
}
