//! Surveys: enumeration, shards, resuming, and failures.

use magic_forest::Shape;

use crate::support::*;

const SHAPE: &str = "survey --rules 1-2 --max 12 --json";

#[test]
fn each_puzzle_of_a_shape_comes_once_up_to_renaming() {
    // By Burnside's lemma: of the 18 rules, a swap fixes 2 and pairs the rest, and a rotation fixes none.
    let count =
        |rules| Shape { species: 3, rules, takes: 2..=2, gives: 1..=1 }.entries().unwrap().len();
    assert_eq!(
        [count(1..=1), count(2..=2), count(3..=3)],
        [(18 + 3 * 2) / 6, (153 + 3 * 9) / 6, (816 + 3 * 16 + 2 * 6) / 6]
    );
    run("survey --species 6 --rules 9 --max 3 --out s").is_refused_for("past the limit");
}

#[test]
fn shards_at_once_and_a_last_run_give_the_bytes_of_one_run() {
    let desk = Desk::new();
    desk.run(&format!("{SHAPE} --out whole --threads 1"));
    let start = |shard| {
        command(desk.path(), &format!("{SHAPE} --out parts --shard {shard}/4"))
            .stdout(std::process::Stdio::null())
            .spawn()
    };
    assert!([1, 2, 4].map(start).into_iter().all(|child| child.unwrap().wait().unwrap().success()));
    assert!(!desk.files("parts").contains_key("survey.csv"));
    let last = desk.run(&format!("{SHAPE} --out parts --threads 3")).json();
    assert_eq!([&last["puzzles"], &last["reused"]], [34, 26]);
    assert!(
        desk.files("parts") == desk.files("whole")
            && desk.files("parts/results") == desk.files("whole/results")
    );
    desk.run(&format!("{SHAPE} --out parts --shard 0/4")).is_refused_for("count from 1");
}

#[test]
fn a_result_is_reused_only_for_the_same_job() {
    let desk = Desk::new();
    let reused = |options: &str| {
        desk.run(&format!("survey p.rules --out s --json {options}")).json()["reused"].clone()
    };
    desk.write("p.rules", "species a b\na + b -> a");
    assert_eq!(["--max 5", "--max 5", "--max 6", "--max 5 --guess best"].map(reused), [0, 1, 0, 0]);
    desk.write("p.rules", "species a b\na + b -> b");
    assert_eq!(reused("--max 5"), 0);
    for name in desk.files("s/results").keys() {
        desk.write(&format!("s/results/{name}"), "{\"key\":");
    }
    assert_eq!(reused("--max 5"), 0);
}

#[test]
fn a_puzzle_that_fails_gets_a_row_and_sets_the_status() {
    let desk = Desk::new();
    desk.write("=bad.rules", "species a\na -> b")
        .write("wide.rules", "species x1..x12\na + b -> c for a, b, c in ring");
    assert_eq!(desk.run("survey =bad.rules wide.rules classic --max 40 --out s").status, 2);
    let table = desk.read("s/survey.csv");
    let rows: Vec<_> = table.lines().collect();
    assert!(rows[1].starts_with("'=bad,") && rows[1].contains("line 2, column 6: unknown species"));
    assert!(
        rows[2].contains("needs more memory") && rows[3].contains(",12341,31980,121,1.0,0.0,0.0,")
    );
    assert_eq!(desk.run("survey classic exercise --max 9 --out s").status, 1);
}

#[test]
fn strangers_files_are_not_overwritten() {
    Desk::new()
        .write("s/survey.csv", "mine")
        .run("survey classic --max 3 --out s")
        .is_refused_for("not part of a survey");
}

#[test]
fn a_torn_marker_is_mended_and_a_strangers_is_not() {
    let desk = Desk::new();
    let survey = |out: &str| desk.run(&format!("survey classic --max 3 --json --out {out}"));
    desk.write("s/survey.json", "");
    assert_eq!(survey("s").json()["reused"], 0);
    for torn in ["", "\n", "{\"magic_for", "\0\0\0\0", "{\"magic\0\0"] {
        desk.write("s/survey.json", torn);
        assert_eq!(survey("s").json()["reused"], 1);
        assert_eq!(desk.read("s/survey.json"), "{\"magic_forest_survey\":1}\n");
    }
    desk.write("poll/survey.json", "{\"questions\": []}");
    survey("poll").is_refused_for("survey.json is there");
    desk.write("site/survey.json", "").write("site/index.html", "mine");
    survey("site").is_refused_for("index.html is there");
}

#[test]
fn a_result_that_lacks_a_field_is_not_reused() {
    let desk = Desk::new();
    let reused = || desk.run("survey classic --max 3 --out s --json").json()["reused"].clone();
    assert_eq!([reused(), reused()], [0, 1]);
    let (name, bytes) = desk.files("s/results").pop_first().unwrap();
    let whole: serde_json::Value = serde_json::from_slice(&bytes).unwrap();
    for (field, value) in whole["row"].as_object().unwrap() {
        let mut without = whole.clone();
        without["row"].as_object_mut().unwrap().remove(field);
        let mut blank = whole.clone();
        blank["row"][field] = serde_json::Value::Null;
        for damaged in [without, blank] {
            desk.write(&format!("s/results/{name}"), damaged.to_string());
            assert_eq!(reused(), 0, "{field}, which was {value}");
        }
    }
}

#[test]
fn a_folder_of_format_1_is_still_read() {
    let desk = Desk::new();
    for (name, bytes) in desk.files(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/survey-format-1")) {
        desk.write(
            &format!("s/{}{name}", if name == "survey.json" { "" } else { "results/" }),
            bytes,
        );
    }
    let summary = desk.run("survey --rules 1 --max 5 --out s --json").json();
    assert_eq!([&summary["puzzles"], &summary["reused"]], [4, 4]);
    desk.run("survey --rules 1 --max 5 --out new");
    assert_eq!(desk.read("s/survey.csv"), desk.read("new/survey.csv"));
}
