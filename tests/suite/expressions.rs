//! What expressions mean, and that blocks of forests give what single forests give.

use fastrand::Rng;
use magic_forest::{Fate, Sweep, Value};

use crate::support::*;

fn value(text: &str, counts: [u64; 3]) -> String {
    let classic = builtin("classic");
    let value =
        classic.expression(text).and_then(|e| e.evaluate(&classic.forest(counts)?, &Fate::Never));
    value.map_or_else(|error| error.to_string(), |value| value.to_string())
}

#[test]
fn each_operator_means_what_the_manual_says() {
    for (text, expected) in [
        ("1 + 2 * 3 - 4 - 5", "-2"),
        ("-7 / 2", "-4"),
        ("-7 % 3", "2"),
        ("7 % -3", "-2"),
        ("N + abs(goats - wolves)", "13"),
        ("not 1 < 2 or true", "true"),
        ("false => false => false", "true"),
        ("1 < goats < 2", "false"),
        ("if lions == 3 then 1 else 2 + 5", "1"),
        ("sum(1 for a, b in species)", "6"),
        ("sum(goats for goats in species if goats > 2)", "8"),
        ("sum(a > 2 for a in species)", "2"),
        ("all(any(b > a for b in species) for a in species)", "false"),
        ("smallest(2) * 10 + largest(1)", "35"),
        ("min(a for a in species if a > 9)", "never"),
        ("never > 1000000000000000000 and never == never and best == never", "true"),
        ("min(never, 4) + max(1, 2)", "6"),
        ("max(never, 4)", "never"),
        ("3 - never", "never"),
        ("wins(goats) or stable or eee", "false"),
        ("goats == 2 or 1 / (goats - 2) > 0", "true"),
        ("if goats == 2 then 0 else 9223372036854775807 * goats", "0"),
    ] {
        assert_eq!(value(text, [2, 5, 3]), expected, "{text}");
    }
}

#[test]
fn faults_name_the_forest() {
    assert_eq!(value("N / goats", [0, 1, 2]), "`N / goats` divides by zero at the forest (0,1,2)");
    assert!(
        value("max(a for a in species if a > 9)", [0, 1, 2])
            .ends_with("max of nothing at the forest (0,1,2)")
    );
    assert!(value("N * N", [0, 1, 1 << 40]).contains("overflows 64 bits at the forest (0,1,"));
}

#[test]
fn blocks_agree_with_single_forests_in_every_width() {
    let mut random = Rng::with_seed(21);
    let (mut faults, mut failures) = (0, 0);
    for puzzle in
        [builtin("classic"), builtin("chameleons"), puzzle("species a b c | a -> 2b | 3b -> c")]
    {
        let sweep = Sweep::new(&puzzle, 12);
        let fates = fates(&sweep);
        let scaled = ["N * 3000", "N * 700000000", "(N * 900000000000000000)"];
        let mut names = vec!["N", "best", "worst", "steps", "smallest(1)"];
        names.extend(puzzle.species().iter().map(String::as_str));
        for round in 0..400 {
            let text = random_condition(
                &mut random,
                &[&names, scaled.get(round % 6..=round % 6).unwrap_or(&[])].concat(),
                3,
            );
            let claim = puzzle.claim(&text).unwrap();
            let is_tried =
                |fate: &Fate| *fate != Fate::Unknown || claim.condition().measures().is_empty();
            let values = fates.iter().filter(|(_, fate)| is_tried(fate));
            let values = values.map(|(forest, fate)| {
                Ok((claim.condition().evaluate(forest, fate)? == Value::Truth(false))
                    .then_some(forest))
            });
            let failing: magic_forest::Result<Vec<_>> =
                values.filter_map(Result::transpose).collect();
            match (sweep.check_claim(&claim), failing) {
                (Ok(check), Ok(failing)) => {
                    assert_eq!(
                        (check.failures, check.counterexample.as_ref()),
                        (failing.len() as u128, failing.first().copied()),
                        "{text}"
                    );
                    failures += failing.len().min(1);
                }
                (fast, plain) => {
                    assert_eq!(
                        fast.err().map(|e| e.to_string()),
                        plain.err().map(|e| e.to_string()),
                        "{text}"
                    );
                    faults += 1;
                }
            }
        }
    }
    assert!(faults > 50 && failures > 300, "{faults} {failures}");
}

#[test]
fn a_condition_beside_its_opposite_still_overflows() {
    let (classic, large) = (builtin("classic"), "goats * 4000000000000000000 > 5");
    let claim = classic.claim(&format!("{large} or not ({large})")).unwrap();
    let error = magic_forest::Sweep::new(&classic, 5).check_claim(&claim).unwrap_err();
    assert!(error.to_string().contains("(3,0,0)"), "{error}");
}
