//! `param`, `--set`, and surveys over ranges of values.

use itertools::Itertools;
use magic_forest::{Puzzle, Sweep, Variant};

use crate::support::*;

const FAMILY: &str = "species goats wolves lions
param p = 2
param q = 1
param fast = 1/2
p goats + q*wolves -> lions @ fast
goats + lions -> (p - q + 2) wolves @ 3*fast
2 q lions -> 0
claim most_lions: lions >= 2 * q => not stable
";

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("family.rules", FAMILY);
    desk
}

fn rules(desk: &Desk, set: &[&str]) -> String {
    let parameters = set.iter().map(|text| text.parse().unwrap()).collect();
    let variant = Variant { parameters, ..Variant::default() };
    let puzzle = Puzzle::load_variant(desk.path().join("family.rules"), &variant).unwrap();
    puzzle.rules().iter().map(|rule| puzzle.equation(rule)).join("; ")
}

#[test]
fn a_parameter_stands_for_a_count_a_rate_or_a_number() {
    let written = |text: &str| {
        let puzzle = puzzle(&format!("species goats wolves lions | {text}"));
        puzzle.rules().iter().map(|rule| puzzle.equation(rule)).join("; ")
    };
    let desk = desk();
    assert_eq!(
        rules(&desk, &[]),
        written("2 goats + wolves -> lions @ 1/2 | goats + lions -> 3 wolves @ 3/2 | 2 lions -> 0")
    );
    assert_eq!(
        rules(&desk, &["p=0", "q = 2", "fast=1e1"]),
        written("2 wolves -> lions @ 10 | goats + lions -> 0 @ 30 | 4 lions -> 0")
    );
    let shown = desk.run("solve 0 0 0 -p family.rules --set q=4 --show p*q --json").json();
    assert_eq!(shown["shown"]["p*q"], 8);
}

#[test]
fn a_value_that_cannot_be_used_is_refused_by_name() {
    let desk = desk();
    for (options, cause) in [
        ("--set r=1", "parameter"),
        ("--set p=1 --set p=2", "`p` is set twice"),
        ("--set p=1.5", "the count comes to 3/2"),
        ("--set p=-1", "the count comes to -1"),
        ("--set q=9", "the count comes to -5"),
        ("--set fast=0", "a rate is above zero"),
        ("--set fast=0,5", "comma is ambiguous"),
        ("--set fast=1/0", "divides by zero"),
        ("--set p", "expected `=`"),
        ("--set p=1..3", "only `survey` takes a range"),
        ("--species 3..4", "only `survey` takes a range"),
        ("'N > fast'", "this is 1/2, and an expression needs a whole number"),
    ] {
        desk.run(&format!("check --max 3 -p family.rules {options}")).is_refused_for(cause);
    }
    run("check --max 3 --set p=1").is_refused_for("no `param` line");
    for (text, cause) in [
        ("param a = 1 | a -> b", "`a` is already taken"),
        ("param p = 1 | param p = 2 | a -> b", "`p` is already taken"),
        ("p a -> b | param p = 1", "a `param` comes before its use"),
        ("param let = 1 | a -> b", "keyword"),
        ("param p = 1//3 | a -> b", "write `/` for a fraction"),
        ("param p = 1 | (p / 0) a -> b", "a number that the parameters fix"),
    ] {
        let error = Puzzle::parse("bad", &text.replace('|', "\n")).unwrap_err().to_string();
        assert!(error.contains(cause), "{cause} in {error}");
    }
}

#[test]
fn a_species_may_still_be_called_param() {
    assert_eq!(puzzle("param + b -> 2 param").species(), ["param", "b"]);
}

#[test]
fn a_report_records_what_was_set() {
    let desk = desk();
    let summary =
        desk.run("report --max 6 -p family.rules --set q=2 --set fast=0.25 --json").json();
    assert!(summary["command"].as_str().unwrap().contains("--set 'q=2' --set 'fast=1/4'"));
    let page = desk.read("reports/family-q=2-fast=1_over_4-6/index.html");
    assert!(page.contains("Here <code>q</code> is 2."));
}

#[test]
fn a_survey_has_a_column_for_each_range_and_resumes_and_shards() {
    let desk = desk();
    let survey = |more: &str| {
        desk.run(&format!("survey family.rules --max 8 --set q=1..2 --json {more}")).json()
    };
    assert_eq!(survey("--set p=1..2 --out whole")["puzzles"], 4);
    let longer = survey("--set p=1..3 --out whole");
    assert_eq!([&longer["puzzles"], &longer["reused"]], [6, 4]);
    for shard in ["--shard 2/2", "--shard 1/2"] {
        survey(&format!("--set p=1..3 --out parts {shard}"));
    }
    assert_eq!(survey("--set p=1..3 --out parts")["reused"], 6);
    let table = desk.read("whole/survey.csv");
    assert_eq!(table, desk.read("parts/survey.csv"));
    assert!(table.starts_with("puzzle,file,species,q,p,rules,"));
    for (line, (q, p)) in table.lines().skip(1).zip_eq((1..=2).cartesian_product(1..=3)) {
        let own = rules(&desk, &[&format!("p={p}"), &format!("q={q}")]);
        assert!(line.starts_with(&format!("family,family.rules,3,{q},{p},{own},")), "{line}");
    }
    let too_many = "survey family.rules --max 8 --out many --set p=1..2000 --set q=1..2000";
    desk.run(too_many).is_refused_for("limit of 1,000,000 puzzles");
}

#[test]
fn a_survey_takes_a_range_of_species() {
    let desk = Desk::new();
    assert_eq!(desk.run("survey ring --species 2..4 --max 5 --out sizes").status, 2);
    let table = desk.read("sizes/survey.csv");
    let rows = table.lines().skip(1).collect_vec();
    assert!(rows[0].starts_with("ring,ring,2,") && rows[0].contains("at least 3 species"));
    assert!(rows[1].starts_with("ring,ring,3,") && rows[1].contains(",56,"));
    assert!(rows[2].starts_with("ring,ring,4,") && rows[2].contains(",126,"));
}

#[test]
fn a_for_in_an_expression_may_run_round_the_ring() {
    let holds = |puzzle: &Puzzle, text: &str| {
        Sweep::new(puzzle, 30).check_claim(&puzzle.claim(text).unwrap()).unwrap().failures == 0
    };
    let ring = builtin("ring");
    assert!(holds(&ring, "stable == all(a * b == 0 for a, b in ring)"));
    assert!(holds(
        &ring,
        "sum(a * b * b for a, b in ring) == x1*x2*x2 + x2*x3*x3 + x3*x4*x4 + x4*x5*x5 + x5*x1*x1"
    ));
    // This is true of every forest whose counts ascend, so orbits alone would pass it.
    let symmetric = Puzzle::load_family("k-species", Some(6)).unwrap();
    assert!(!holds(&symmetric, "sum(a > b for a, b in ring) <= 1"));
}
