//! Formulas as Python, which is run, and as LaTeX, which is typeset.

use std::process::Command;

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use magic_forest::{Fate, Puzzle, Value};
use serde_json::json;

use crate::support::*;

const EVALUATE: &str = r#"
import json, math
for text, counts, expected in json.load(open("cases.json")):
    value = eval(text, {"inf": math.inf, **counts})
    assert value == (math.inf if expected is None else expected), (text, counts, value, expected)
    print("same")
"#;

const FOLDS: [&str; 8] = [
    "N - min(max(x, y) for x, y in species if (x + y) % 3 == 0)",
    "min(if x > y then (x - y) / 2 else never for x, y in ring) * 0",
    "sum(x * (y - z) for x, y, z in ring if x > 0) + max(x - y for x, y in ring)",
    "any(x == 2 * y for x, y in ring) == all(x > 0 for x in species if x != 1)",
    "largest(1) - largest(2) * smallest(1) + smallest(2) + smallest(3)",
    "(1, 0, N - 1) or stable => 0 < smallest(1) <= 2",
    "-(if stable then never else N) - -N % 3 + (N > 2) + (not stable)",
    "sum(1 for w, x, y, z in ring) + min(w for w, x, y, z in species)",
];

/// Puzzles, some with names that mean something in Python or LaTeX, each with expressions.
fn cases(each: usize) -> Vec<(Puzzle, Vec<String>)> {
    let mut random = Rng::with_seed(5);
    let names =
        [["a", "x1", "lions"], ["inf", "min", "lambda"], [r#""H+ $_^{%\""#, "max", r#"'5" #&~'"#]];
    let case = |[a, b, c]: [&str; 3]| {
        let text = format!("species {a} {b} {c}\n{a} + {b} -> {c}\n2 {c} -> {a}");
        let numbers = (0..each).map(|_| random_number(&mut random, &[a, b, c, "N"], 4));
        let texts = numbers.chain(FOLDS.map(String::from)).collect();
        (Puzzle::parse("names", &text).unwrap(), texts)
    };
    names.map(case).into()
}

fn succeed(desk: &Desk, program: &str, arguments: &[&str]) -> String {
    let ran =
        finished(Command::new(program).args(arguments).current_dir(desk.path()).output().unwrap());
    assert_eq!(ran.status, 0, "{}{}", ran.out, ran.err);
    ran.out
}

#[test]
#[ignore = "needs python3"]
fn python_gives_the_same_values() {
    let mut all = Vec::new();
    for (puzzle, texts) in cases(200) {
        for (text, counts) in iproduct!(&texts, [[0, 0, 0], [1, 0, 4], [5, 2, 2], [3, 7, 1]]) {
            let forest = puzzle.forest(counts).unwrap();
            let expected = match puzzle.expression(text).unwrap().evaluate(&forest, &Fate::Never) {
                Ok(Value::Number(number)) => Some(number),
                Ok(Value::Truth(truth)) => Some(truth.into()),
                Ok(_) => None,
                Err(_) => continue,
            };
            let names = puzzle.species().iter().map(String::as_str).chain(["N"]);
            let values = counts.into_iter().chain([forest.population()]);
            let counts: std::collections::BTreeMap<_, _> = names.zip(values).collect();
            all.push(json!([puzzle.python(text).unwrap(), counts, expected]));
        }
    }
    let desk = Desk::new();
    desk.write("cases.json", json!(all).to_string());
    assert!(all.len() > 1500);
    assert_eq!(succeed(&desk, "python3", &["-c", EVALUATE]).lines().count(), all.len());
}

#[test]
#[ignore = "needs pdflatex"]
fn latex_is_typeset_without_an_error() {
    let mut body = String::new();
    for (puzzle, texts) in cases(40) {
        body.extend(texts.iter().map(|text| format!("\\[{}\\]\n", puzzle.latex(text).unwrap())));
    }
    let classic = builtin("classic");
    let claims = classic.claims().iter().map(|claim| claim.condition().to_string());
    body += &claims.map(|text| format!("\\[{}\\]", classic.latex(&text).unwrap())).join("\n");
    let preamble = r"\documentclass{article}\usepackage{amsmath}";
    let desk = Desk::new();
    desk.write("all.tex", format!("{preamble}\\begin{{document}}\n{body}\n\\end{{document}}\n"));
    succeed(&desk, "pdflatex", &["-interaction=nonstopmode", "-halt-on-error", "all.tex"]);
    assert!(desk.path().join("all.pdf").exists());
}

#[test]
fn floors_and_congruences_are_written_as_such() {
    let ring = builtin("ring");
    assert_eq!(
        ring.latex("(x1 + 2*x2) % 3 != 1 and best == (x1 - 1) / 2").unwrap(),
        r"x_{1} + 2 \, x_{2} \not\equiv 1 \pmod{3} \land \textit{best} = \left\lfloor \frac{x_{1} - 1}{2} \right\rfloor"
    );
    assert_eq!(
        ring.python("N - (if x1 > 0 then x2 else never)").unwrap(),
        "inf if (x2 if x1 > 0 else inf) == inf else N - (x2 if x1 > 0 else inf)"
    );
    assert!(ring.python("best + 1").unwrap_err().to_string().contains("no measure"));
}
