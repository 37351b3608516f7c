//! Tables of any quantity, their filters, and checks of chosen starts.

use std::io::Write;
use std::process::Stdio;

use fastrand::Rng;
use itertools::Itertools;
use magic_forest::{
    Check, Fate, Forest, Forests, Puzzle, Report, Settings, Starts, Sweep, Table, Verdict,
};
use serde_json::json;

use crate::support::*;

fn csv<'a>(table: &Table, forests: impl Into<Forests<'a>>) -> (String, u64) {
    let mut out = Vec::new();
    let unknown = table.write(forests, &mut out).unwrap();
    (String::from_utf8(out).unwrap(), unknown)
}

fn input(name: &str) -> String {
    format!("--puzzle '{}/tests/inputs/{name}.rules'", env!("CARGO_MANIFEST_DIR"))
}

fn piped(arguments: &str, text: &str) -> Ran {
    let desk = Desk::new();
    let mut command = command(desk.path(), arguments);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    finished(child.wait_with_output().unwrap())
}

#[test]
fn a_column_is_any_expression_under_the_text_that_was_typed() {
    let columns = "goats, m,best - N,min(goats, lions),most(lions),wins(goats),never,-N,plays";
    let ran = piped(&format!("table --from - --columns '{columns}'"), "goats,wolves,lions\n2,2,2");
    let header = "goats,m,best - N,\"min(goats, lions)\",most(lions),wins(goats),never,'-N,plays";
    assert_eq!((ran.status, ran.out), (0, format!("{header}\n2,2,-2,2,4,true,,-6,21\n")));
}

#[test]
fn names_that_are_no_words_are_still_columns() {
    let odd = puzzle("species \"a(\" '5\" nail' \"x,y\" | \"a(\" -> 0 | let longest = 7");
    let table = Table::new(&odd).columns(&["a(,5\" nail,\"x,y\" + 1,longest", "x,y"]).unwrap();
    let (text, _) = csv(&table, Starts::new(&odd, [odd.forest([1, 2, 3]).unwrap()]));
    assert_eq!(text.lines().last(), Some("1,2,4,7,3"));
}

#[test]
fn bad_columns_and_options_are_refused_by_name() {
    for (arguments, cause) in [
        ("table --max 3 --columns populaton", "did you mean `population`?"),
        ("table --max 3 --columns goats,,lions", "a comma too many"),
        ("table --max 3 --columns 'N - 1,000'", "1,000"),
        ("table --max 3 --columns 'min(goats,lions'", "never closed"),
        ("table --max 3 --where goats", "condition"),
        ("table --max 3 --min 4", "--min 4 is above --max 3"),
        ("table --max 3 --inputs goat", "did you mean `goats`?"),
        ("table --inputs goats", "--max"),
        ("check --from a.csv --inputs goats", "cannot be used with"),
        ("check --inputs goats,wolves --max 1e6 --memory 1M", "the inputs themselves fit up to"),
    ] {
        run(arguments).is_refused_for(cause);
    }
    piped("check --from -", "goats,wolves,lions\n").is_refused_for("no forest");
    piped("table --from -", "goats,wolves,lions\n1,x,2").is_refused_for("standard input:2");
}

#[test]
fn a_fault_names_its_expression_and_forest_unless_the_row_is_left_out() {
    for forests in ["--max 2", "--max 2 --inputs goats,lions"] {
        for (column, fault) in [
            ("N / (goats - 1)", "divides by zero at the forest (1,0,0)"),
            ("plays / (goats - 1)", "divides by zero at the forest (1,0,0)"),
            ("(goats % 2 + 1) * 9e18", "overflows 64 bits at the forest (1,0,0)"),
        ] {
            let ran = run(&format!("table {forests} --columns 'N,{column}'"));
            assert_eq!(ran.status, 2);
            assert!(ran.err.contains(&format!("`{column}` {fault}")), "{}", ran.err);
            let only = "--where 'goats != 1 and best >= 0'";
            assert_eq!(run(&format!("table {forests} --columns 'N,{column}' {only}")).status, 0);
        }
        let ran = run(&format!("table {forests} --where 'best / goats > 0'"));
        assert!(ran.err.contains("`best / goats > 0` divides by zero at the forest (0,0,0)"));
    }
}

#[test]
fn cells_agree_with_the_plain_evaluator() {
    let mut random = Rng::with_seed(120);
    let names = ["s0", "s1", "s2", "N", "best", "steps"];
    let mut compared = 0;
    for growths in KINDS[..5].iter().cycle().take(60) {
        let puzzle = random_puzzle(&mut random, 3, growths);
        let sweep = Sweep::new(&puzzle, 6);
        let number = format!("{} * 40000", random_number(&mut random, &names, 2));
        let columns = [number, random_condition(&mut random, &names, 1)];
        let expressions = columns.each_ref().map(|text| puzzle.expression(text).unwrap());
        let row = |(forest, fate): &(Forest, Fate)| {
            let values = expressions.iter().map(|each| each.evaluate(forest, fate));
            values.process_results(|mut values| values.join(",").replace("never", ""))
        };
        let all = fates(&sweep);
        let expected: Result<Vec<_>, _> = all.iter().map(row).collect();
        let table = Table::new(&puzzle).columns(&columns).unwrap();
        let listed = Starts::new(&puzzle, all.iter().map(|(forest, _)| forest.clone()));
        let inputs = Starts::inputs(&puzzle, puzzle.species(), 6).unwrap();
        for job in [Forests::from(sweep.clone()), listed.into(), inputs.into()] {
            let mut out = Vec::new();
            match (table.write(job, &mut out), &expected) {
                (Ok(_), Ok(rows)) => {
                    assert_eq!(
                        String::from_utf8(out).unwrap().lines().skip(1).collect_vec(),
                        *rows
                    );
                    compared += 1;
                }
                (Err(error), Err(plain)) => assert_eq!(error.to_string(), plain.to_string()),
                (found, _) => panic!("{columns:?}: {found:?}"),
            }
        }
    }
    assert!(compared > 90);
}

#[test]
fn filters_leave_the_rows_of_the_whole_table() {
    // These layers are large enough for the filter to get a pass of its own.
    let classic = builtin("classic");
    let sweep = Sweep::new(&classic, 200);
    for condition in ["goats == wolves", "goats < 30 or best == 77", "N == 199", "false"] {
        let table = Table::new(&classic).columns(&["goats,wolves,class,best - N,winners"]).unwrap();
        let marked = ["goats,wolves,class,best - N,winners", condition];
        let marked = csv(&table.clone().columns(&marked).unwrap().min(198), sweep.clone()).0;
        assert_eq!(marked.lines().count(), 1 + 19_900 + 20_100 + 20_301);
        let expected = marked.lines().filter_map(|row| row.strip_suffix(",true")).collect_vec();
        let table = table.min(198).only(condition).unwrap();
        for threads in [1, 3] {
            let (text, _) = on_threads(threads, || csv(&table, sweep.clone()));
            assert!(text.lines().skip(1).eq(expected.iter().copied()), "{condition}");
        }
    }
}

#[test]
fn inputs_and_lists_give_the_rows_of_a_sweep() {
    let mut random = Rng::with_seed(121);
    for growths in KINDS[..5].iter().cycle().take(20) {
        let puzzle = random_puzzle(&mut random, 3, growths);
        let columns = ["s0,s2,class,fate,winners,least(s1),ends_in(stable),plays - s0,strategies"];
        let table = Table::new(&puzzle).columns(&columns).unwrap().min(2);
        let table = table.only("s1 == 0 and worst != 1").unwrap();
        let sweep = Sweep::new(&puzzle, 7);
        let expected = csv(&table, sweep.clone().with(&reference()));
        assert_eq!(csv(&table, Starts::inputs(&puzzle, &["s2", "s0"], 7).unwrap()), expected);
        let listed = fates(&sweep).into_iter().map(|(forest, _)| forest);
        assert_eq!(csv(&table, Starts::new(&puzzle, listed)), expected);
    }
}

#[test]
fn odds_in_a_table_are_the_published_ones() {
    // From (u,v,0), `no` wins if at least u of u + v - 1 fair trials succeed.
    let majority = builtin("approximate-majority");
    let table = Table::new(&majority).columns(&["chance(no == N),1 - chance(no == N),-time"]);
    let table = table.unwrap().min(50).only("(30,20,0)").unwrap();
    let inputs = Starts::inputs(&majority, &["yes", "no"], 50).unwrap();
    let listed = Starts::new(&majority, [majority.forest([30, 20, 0]).unwrap()]);
    let chance = 10_724_743_515_845.0 / 2_f64.powi(47);
    for job in [Forests::from(Sweep::new(&majority, 50)), inputs.into(), listed.into()] {
        let (text, _) = csv(&table, job);
        let cells = text.lines().nth(1).unwrap().split(',');
        let found = cells.map(|cell| cell.parse::<f64>().unwrap()).collect_vec();
        assert!((found[0] - chance).abs() < 1e-10 && (found[1] + chance - 1.0).abs() < 1e-10);
        assert!((found[2] + 0.208_388).abs() < 1e-6, "{text}");
    }
}

#[test]
fn what_is_unknown_is_empty_and_counted_once() {
    let growth = puzzle("species a b | a -> 2 a | b -> 0");
    let small = Settings { memory: Some(1 << 20), ..Settings::default() };
    let table = Table::new(&growth).columns(&["a,best > 0,best - 1,strategies"]).unwrap();
    let expected = ("a,best > 0,best - 1,strategies\n0,false,-1,1\n0,false,-1,1\n1,,,\n".into(), 1);
    assert_eq!(csv(&table, Sweep::new(&growth, 1)), expected);
    let inputs = || Starts::inputs(&growth, &["a", "b"], 1).unwrap().with(&small);
    assert_eq!(csv(&table, inputs()), expected);
    // A forest at which the filter cannot tell has no row, and the table is incomplete.
    let table = table.columns(&["b"]).unwrap().only("best == 0").unwrap();
    assert_eq!(csv(&table, Sweep::new(&growth, 1)), ("b\n0\n1\n".into(), 1));
    let check = inputs().check_claim(&growth.claim("best == 0").unwrap()).unwrap();
    assert_eq!((check.verdict, check.checked), (Verdict::Incomplete, 2));
    assert_eq!(inputs().check().unwrap()[0].verdict, Verdict::Incomplete);
}

#[test]
fn checking_all_forests_as_starts_gives_the_verdicts_of_a_sweep() {
    let mut random = Rng::with_seed(122);
    let mut failures = [0; 2];
    for growths in KINDS[..5].iter().cycle().take(20) {
        let rules = random_puzzle(&mut random, 3, growths);
        let claims = "class few: s0 < 2 | claim one: best == worst | claim two: ends_in(s1 < 3)";
        let puzzle = puzzle(&format!("{} | {claims}", rules.source()));
        let swept = Sweep::new(&puzzle, 7).check().unwrap();
        let found = Starts::inputs(&puzzle, puzzle.species(), 7).unwrap().check().unwrap();
        assert_eq!(json!(found[1..]), json!(swept[1..]), "{}", puzzle.source());
        let brief = |check: &Check| json!([check.checked, check.failures, check.evidence]);
        assert_eq!(brief(&found[0]), brief(&swept[0]), "{}", puzzle.source());
        failures[0] += found[0].failures;
        failures[1] += found[1].failures.min(found[2].failures);
    }
    assert!(failures.iter().all(|&failures| failures > 0));
}

#[test]
fn a_list_is_checked_with_its_smallest_counterexample() {
    let list = "goats,wolves,lions\n17,55,6\n55,17,6\n1,2,0\n17,55,6\n";
    let ran = piped("check 'wins(lions)' --from - --json", list);
    let check = &ran.json()["claims"][0];
    assert_eq!((ran.status, &check["checked"], &check["failures"]), (1, &json!(3), &json!(1)));
    assert_eq!(check["counterexample"], json!([1, 2, 0]));
    assert_eq!(check["evidence"]["outcome"], json!([1, 0, 0]));
    let ran = piped("check --from - --json", "goats,wolves,lions\n17,55,6");
    let moves = solve(&builtin("classic"), &[17, 55, 6]).totals.moves;
    assert_eq!((ran.status, &ran.json()["claims"][0]["checked"]), (0, &json!(moves)));
}

#[test]
fn a_protocol_with_a_livelock_fails_and_a_restless_one_passes() {
    let check = |name: &str, claim: &str| {
        run(&format!("check '{claim}' {} --inputs A,B --max 12 --json", input(name)))
    };
    let agrees = "A > B => ends_in(A + a == N)";
    assert_eq!(check("livelock", "A > B => can_reach(A + a == N)").status, 0);
    let livelock = check("livelock", agrees);
    assert_eq!(livelock.status, 1);
    assert_eq!(livelock.json()["claims"][0]["counterexample"], json!([2, 1, 0, 0, 0, 0]));
    assert_eq!(check("restless", agrees).status, 0);
    assert_eq!(check("restless", "A < B => ends_in(A + a == 0)").status, 0);
    assert_eq!(check("restless", "ends_in(stable)").status, 1);
}

#[test]
fn a_flock_of_twenty_is_verified_on_all_inputs() {
    let check = |threshold: u32| {
        let claim = format!("if q1 >= {threshold} then ends_in(q20 == N) else always(q20 == 0)");
        run(&format!("check '{claim}' {} --inputs q0,q1 --max 25", input("flock-20")))
    };
    assert_eq!(check(20).out, "claim  holds on all 351 forests, enumerated\n");
    assert!(check(21).out.starts_with("claim  fails on 6 of 351 forests"));
}

#[test]
fn a_report_says_which_forests_can_fall_into_a_trap() {
    let desk = Desk::new();
    let ran = desk.run(&format!("report --max 5 --out out {}", input("livelock")));
    let summary: serde_json::Value = serde_json::from_str(&desk.read("out/summary.json")).unwrap();
    assert_eq!(summary["traps"]["smallest"], json!([1, 0, 0, 2, 0, 0]));
    let warning = format!("{} forests that can settle can also fall", summary["traps"]["forests"]);
    assert!(ran.out.contains(&warning) && desk.read("out/index.html").contains(&warning));
}

#[test]
fn the_traps_of_a_report_are_those_of_the_definition() {
    // The census rules traps out, or bounds them, in each of its ways; and a name hides nothing.
    let fork = "a -> b | a -> c | c <-> can_reach";
    let mut found = Vec::new();
    for text in [
        "a + b -> 2 c | a + c -> 2 b | b + c -> 2 a".to_owned(),
        fork.to_owned(),
        format!("{fork} | b -> 0"),
        format!("{fork} | 2 b -> 3 b | class rests: c + can_reach == 0"),
    ] {
        let puzzle: Puzzle = puzzle(&text);
        let sweep = Sweep::new(&puzzle, 4);
        let claim = puzzle.claim("best == never or ends_in(stable)").unwrap();
        let plain = sweep.clone().with(&reference()).check_claim(&claim).unwrap();
        let traps = Report::new(sweep).write(Desk::new().path().join("out")).unwrap().traps;
        assert_eq!((traps.forests, traps.smallest), (plain.failures, plain.counterexample));
        found.push(traps.forests > 0);
    }
    assert_eq!(found, [false, true, true, true]);
}
