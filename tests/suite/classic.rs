//! Known values of the classic puzzle, each also found by a separate brute force, and proof that
//! the checks can fail.

use magic_forest::{Search, Sweep, Totals, Verdict};
use serde_json::json;

use crate::support::*;

#[test]
fn all_forests_up_to_100() {
    let (classic, mut classes) = (builtin("classic"), std::collections::BTreeMap::new());
    let count =
        |forest: &_, _: &_| *classes.entry(classic.class(forest).unwrap()).or_insert(0) += 1;
    let totals = Sweep::new(&classic, 100).for_each(count).unwrap();
    assert_eq!(totals, Totals { forests: 176_851, moves: 499_950, stable: 301 });
    assert_eq!(
        json!(classes),
        json!({ "eee": 44_251, "eoo": 44_200, "oeo": 44_200, "ooe": 44_200 })
    );
}

#[test]
fn the_forest_of_the_original_puzzle() {
    let classic = builtin("classic");
    let start = classic.forest([17, 55, 6]).unwrap();
    let solution = solve(&classic, &start);
    assert_eq!(solution.totals, Totals { forests: 4208, moves: 11_166, stable: 12 });
    let strategy = solution.strategy.unwrap();
    assert_eq!(
        (strategy.steps(), strategy.replay(&classic, &start)),
        (55, classic.forest([0, 0, 23]).ok())
    );
    let counts = Search::new(&classic, &start).count().unwrap().unwrap();
    assert_eq!(counts.strategies.to_string(), "136177488679050");
}

#[test]
fn large_forests() {
    let classic = builtin("classic");
    let totals = solve(&classic, &[217, 255, 206]).totals;
    assert_eq!(totals, Totals { forests: 5_776_808, moves: 17_176_966, stable: 212 });
    assert_eq!(solve(&classic, &[1017, 1055, 1006]).totals.forests, 541_267_208);
    let largest = solve(&classic, &[2017, 2055, 2006]);
    assert_eq!(
        (largest.totals.forests, largest.outcome),
        (4_163_530_208, classic.forest([0, 0, 4023]).ok())
    );
}

#[test]
fn with_one_of_each_all_three_win() {
    assert_eq!(measures(&builtin("classic"), &[1, 1, 1]).winners, [0, 1, 2].into());
}

#[test]
fn the_exercise_is_false() {
    let check = Sweep::new(&builtin("exercise"), 40).check().unwrap().remove(1);
    assert_eq!((check.verdict, check.failures), (Verdict::Fails, 1591));
    assert_eq!(check.counterexample.unwrap()[..], [1, 1, 2]);
    let evidence = check.evidence.unwrap();
    assert_eq!(
        (evidence.play.unwrap(), evidence.outcome.unwrap().to_vec()),
        (vec!["d3".into()], vec![2, 0, 1])
    );
}

#[test]
fn populations_beyond_16_bits() {
    let pairs = puzzle("species a b | a + b -> 0 | 2a -> 0");
    let found = measures(&pairs, &[70_001, 3]);
    assert_eq!((found.best, found.worst, found.steps), (2, 0, 35_001));
    let lone = puzzle("species a | 3a -> a | 4a -> a");
    let claim = lone.claim("N > 9 => best == 2 and worst == 1 and steps == N / 3").unwrap();
    assert_eq!(Sweep::new(&lone, 100_000).check_claim(&claim).unwrap().verdict, Verdict::Holds);
    let duel = puzzle("species a b | a + b -> a");
    let claim = duel.claim("best == if a == 0 then b else a").unwrap();
    assert_eq!(Sweep::new(&duel, 33_000).check_claim(&claim).unwrap().verdict, Verdict::Holds);
}

/// The first failing claim when the classic file has `from` changed to `to`.
fn first_failure(from: &str, to: &str) -> serde_json::Value {
    let text = builtin("classic").source().to_owned();
    assert!(text.contains(from));
    let ran = Desk::new()
        .write("p.rules", text.replace(from, to))
        .run("check --max 30 --puzzle p.rules --json");
    assert_eq!(ran.status, 1);
    ran.json()["claims"]
        .as_array()
        .unwrap()
        .iter()
        .find(|claim| claim["verdict"] == "fails")
        .unwrap()
        .clone()
}

#[test]
fn a_wrong_formula_fails() {
    let failure = first_failure("best == N - m", "best == N - m + (N == 29 and goats == 3)");
    assert_eq!((&failure["name"], &failure["failures"]), (&json!("survivors"), &json!(27)));
    assert_eq!(failure["counterexample"], json!([3, 0, 26]));
    let sides = &failure["evidence"]["sides"];
    assert_eq!((&sides[0]["value"], &sides[1]["value"]), (&json!(3), &json!(4)));
    assert_eq!(failure["evidence"]["outcome"], json!([3, 0, 0]));
}

#[test]
fn a_wrong_declared_class_fails() {
    let failure = first_failure("(goats + lions) % 2 == 0", "lions % 2 == 0");
    assert_eq!(
        (&failure["name"], &failure["counterexample"]),
        (&json!("class_invariance"), &json!([0, 1, 1]))
    );
    assert_eq!(failure["evidence"]["play"], json!(["d3"]));
}

#[test]
fn an_altered_rule_fails() {
    let failure = first_failure("goats + wolves -> lions", "goats + wolves -> 0");
    assert_eq!(failure["counterexample"], json!([1, 1, 0]));
}
