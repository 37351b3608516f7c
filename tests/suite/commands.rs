//! The commands, through the real binary.

use std::io::Read;
use std::process::Stdio;

use serde_json::json;

use crate::support::*;

#[test]
fn solve_gives_every_key() {
    let ran = run("solve 1 2 1 --count --odds --json");
    let answer = ran.json();
    let expected = json!({
        "start": [1, 2, 1], "class": "oeo", "complete": true, "forests": 6, "moves": 6, "stable": 2,
        "fate": "settles", "best": 3, "worst": 1, "steps": 1, "winners": ["wolves"], "can_survive": ["wolves"],
        "strategy": ["d2"], "outcome": [0, 3, 0], "strategies": "1", "plays": "3",
        "outcomes": [{ "forest": [0, 1, 0], "probability": 0.8 }, { "forest": [0, 3, 0], "probability": 0.2 }],
    });
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(key, value)| assert_eq!(&answer[key], value, "{key}"));
    assert_eq!((ran.status, ran.err.as_str()), (0, ""));
}

#[test]
fn a_forest_that_never_settles_has_no_measures() {
    let answer = run("solve 1 2 3 -p chameleons --odds --json").json();
    assert_eq!(
        json!([answer["fate"], answer["best"], answer["winners"], answer["never_settles"]]),
        json!(["never", null, [], 1.0])
    );
    assert!(run("table --max 3 -p chameleons").out.contains("\n0,1,2,3,c2,never,,,,,\n"));
}

#[test]
fn a_formula_answers_for_huge_counts_and_says_so() {
    let answer = run("solve 1000000000000000000 1000000000000000000 6 --formula --json").json();
    assert_eq!(json!([answer["best"], answer["searched"]]), json!(["1000000000000000006", false]));
    run("solve 1 2 3 --formula -p weighted").is_refused_for("no claim of the shape");
}

#[test]
fn until_finds_a_shortest_way_or_says_there_is_none() {
    let until =
        |condition: &str| run(&format!("solve 17 55 6 --json --until '{condition}'")).json();
    assert_eq!(
        json!([until("goats == wolves")["steps"], until("best == 1")["steps"]]),
        json!([32, 16])
    );
    assert_eq!(until("goats == N")["reached"], false);
    run("solve 1 1 1 --until '1 / goats == 7'")
        .is_refused_for("divides by zero at the forest (0,0,2)");
}

#[test]
fn long_strategies_are_folded() {
    assert!(run("solve 100000 1 0").out.contains("strategy     50000 × (d1, d2)\n"));
}

#[test]
fn what_is_cut_short_says_so_and_exits_3() {
    let desk = Desk::new();
    desk.write("p.rules", "species a b\na -> 2a\na -> b\nclaim c: best > 0 or N == 0");
    for command in [
        "solve 1 0 --memory 1M",
        "table --max 3",
        "check --max 3",
        "report --max 3",
        "graph --max 3",
        "graph 1 0 --memory 50k",
    ] {
        let ran = desk.run(&format!("{command} -p p.rules"));
        assert!(ran.status == 3 && (ran.err + &ran.out).contains("incomplete"), "{command}");
    }
}

#[test]
fn bad_input_exits_2_and_names_the_cause() {
    run("solve 1 2").is_refused_for("expected 3 counts");
    run("solve 1 -2 3").is_refused_for("cannot be negative");
    run("solve 1 2 99999999999999999999999999999999999999999").is_refused_for("the limit is 10^18");
    run("solve 1 2 5000000000").is_refused_for("only a formula can answer");
    run("check 'wins(lion)' --max 3").is_refused_for("did you mean `lions`");
    run("table --max 3 --columns bset").is_refused_for("did you mean `best`");
    run("solve 1 2 3 -p clasic").is_refused_for("did you mean `classic`");
    run("solve 1 2 3 -p missing.rules").is_refused_for("missing.rules: No such file");
    run("classes --species 5").is_refused_for("range such as");
}

#[test]
fn jobs_that_cannot_fit_are_refused_with_the_bound_that_would() {
    let ran = run("check --max 100000 --memory 1M");
    ran.is_refused_for("the largest bound that fits is ");
    let bound: u64 = ran.err.trim().rsplit(' ').next().unwrap().parse().unwrap();
    assert_eq!(
        [bound, bound + 1].map(|max| run(&format!("check --max {max} --memory 1M")).status),
        [0, 2]
    );
    run("report --max 1000000000000000000").is_refused_for("needs more than");
    run("graph --max 1000").is_refused_for("largest bound that fits");
    run("graph 2017 2055 2006").is_refused_for("needs about");
    run("solve 100000000 100000000 100000000").is_refused_for("needs about");
}

#[test]
fn a_table_whose_reader_leaves_ends_quietly() {
    let mut child = command(".".as_ref(), "table --max 3000")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    let ran = finished(child.wait_with_output().unwrap());
    assert_eq!((ran.status, ran.err.as_str()), (0, ""));
}

#[test]
fn a_table_is_in_the_order_of_forests() {
    let expected = "goats,wolves,lions,population,class,fate,best,worst,steps,winners,can_survive
0,0,0,0,eee,settles,0,0,0,,
0,0,1,1,eoo,settles,1,1,0,lions,lions
0,1,0,1,oeo,settles,1,1,0,wolves,wolves
1,0,0,1,ooe,settles,1,1,0,goats,goats
";
    assert_eq!(run("table --max 1").out, expected);
    assert!(
        run("table --max 3")
            .out
            .contains("\n1,1,1,3,eee,settles,2,2,1,goats+wolves+lions,goats+wolves+lions\n")
    );
    assert_eq!(run("table --max 0 --columns winners").out, "winners\n\"\"\n");
}

#[test]
fn a_graph_marks_stable_forests_a_strategy_and_traps() {
    let dot = run("graph 3 2 1").out;
    assert_eq!([dot.matches("stable=true").count(), dot.matches("strategy=true").count()], [2, 3]);
    let traps = run("graph --max 3 -p chameleons --components --format csv").out;
    let trapped = traps.lines().filter(|line| line.ends_with(",true")).map(|line| &line[1..8]);
    assert_eq!(
        trapped.collect::<Vec<_>>(),
        ["(0,1,2)", "(0,2,1)", "(1,0,2)", "(1,2,0)", "(2,0,1)", "(2,1,0)"]
    );
}

#[test]
fn classes_gives_coefficients_and_moduli() {
    let invariants = &run("classes -p chameleons --json").json()["invariants"];
    assert_eq!(
        json!([invariants[0]["coefficients"], invariants[0]["modulus"], invariants[1]["modulus"]]),
        json!([[1, 1, 1], 0, 3])
    );
}

#[test]
fn every_command_has_an_example_in_its_help() {
    let help = run("--help").out;
    let commands = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let names = commands
        .lines()
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next());
    for name in names.filter(|name| *name != "help") {
        assert!(
            run(&format!("{name} --help")).out.contains(&format!("  magic-forest {name}")),
            "{name}"
        );
    }
    assert!(run("completions bash").out.contains("--table-max"));
}
