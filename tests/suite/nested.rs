//! The measures that take an argument, against plain definitions on the graph.

use std::collections::{BTreeMap, VecDeque};

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use magic_forest::{
    Amount, FastPath, Forest, Graph, Part, Paths, Puzzle, Search, Settings, Sweep, Table, Value,
};
use serde_json::json;

use crate::support::*;

const LIVELOCK: &str = "species A B a b x y | A + B -> a + b | A + b -> A + a | B + a -> B + b \
    | a + b -> 2 b | 2 b -> 2 x | 2 x -> 2 y | 2 y -> 2 x";

const NESTED: [&str; 12] = [
    "most(s0 - 2 * s1)",
    "least(s1 * s1 - N)",
    "most(if s0 > 1 then never else s1)",
    "least(if s0 == 0 then never else s0 * 10^12)",
    "distance(s0 == 2)",
    "can_reach(s1 > s0 + 1)",
    "always(s0 < 4)",
    "ends_in(s0 % 2 == 0)",
    "distance(best < 2 and stable)",
    "distance(not can_reach(s1 == 1)) + most(distance(s0 > 0) == never)",
    "always(longest > 1 => distance(stable) < 4)",
    "max(most(x) for x in species)",
];

fn table(puzzle: &Puzzle, max: u64, settings: &Settings) -> String {
    let mut table = Vec::new();
    Table::new(puzzle)
        .columns(&NESTED)
        .unwrap()
        .write(Sweep::new(puzzle, max).with(settings), &mut table)
        .unwrap();
    String::from_utf8(table).unwrap()
}

#[test]
fn a_sweep_agrees_with_the_reference_on_each_path() {
    let mut random = Rng::with_seed(12);
    let switches = iproduct!([FastPath::Rounds, FastPath::LongRows], [true, false]);
    for (_, (species, max), kind) in iproduct!(0..2, [(2, 40), (3, 11), (5, 5)], KINDS) {
        let puzzle = random_puzzle(&mut random, species, kind);
        let plain = table(&puzzle, max, &reference());
        for (path, is_on) in switches.clone() {
            let paths = Paths::default().force(path, is_on);
            let found = table(&puzzle, max, &Settings { paths, ..Settings::default() });
            assert!(found == plain, "{path:?} {is_on} in {}", puzzle.source());
        }
    }
}

/// The fewest moves from `start` to each forest that it reaches.
fn reached(puzzle: &Puzzle, start: &Forest) -> BTreeMap<Forest, i64> {
    let mut depths = BTreeMap::from([(start.clone(), 0)]);
    let mut queue = VecDeque::from([start.clone()]);
    while let Some(forest) = queue.pop_front() {
        for after in puzzle.rules().iter().filter_map(|rule| rule.apply(&forest)) {
            if !depths.contains_key(&after) {
                depths.insert(after.clone(), depths[&forest] + 1);
                queue.push_back(after);
            }
        }
    }
    depths
}

fn shown(puzzle: &Puzzle, start: &Forest, text: &str) -> Amount {
    let search = Search::new(puzzle, start);
    let explored = search.keep_moves(Part::Search).unwrap().unwrap();
    explored.value(&puzzle.quantity(text).unwrap()).unwrap().unwrap()
}

#[test]
fn one_start_agrees_with_the_words_of_the_manual() {
    let mut random = Rng::with_seed(13);
    for (_, kind) in iproduct!(0..25, &KINDS[..5]) {
        let puzzle = random_puzzle(&mut random, 3, kind);
        let start = random_forest(&mut random, &puzzle, 5);
        let depths = reached(&puzzle, &start);
        let number = |number: Option<i64>| number.map_or(Value::Never, Value::Number);
        let outcomes = depths.keys().filter(|forest| puzzle.is_stable(forest));
        let margins = outcomes.map(|forest| forest[0] as i64 - forest[1] as i64);
        let goals = depths.iter().filter(|(forest, _)| forest[2] == 1).map(|(_, &depth)| depth);
        let graph = Graph::from_start(&puzzle, &start, &Settings::default()).unwrap();
        let traps = graph.components().into_iter().filter(|component| component.is_trap);
        let trapped = traps.flat_map(|trap| trap.nodes).map(|node| &graph.petgraph()[node]);
        let trapped = trapped.collect_vec();
        let mut ends = depths.keys().filter(|end| puzzle.is_stable(end) || trapped.contains(end));
        let expected = [
            ("most(s0 - s1)", number(margins.clone().max())),
            ("least(s0 - s1)", number(margins.min())),
            ("distance(s2 == 1)", number(goals.clone().min())),
            ("can_reach(s2 == 1)", Value::Truth(goals.count() > 0)),
            ("always(s1 < 6)", Value::Truth(depths.keys().all(|forest| forest[1] < 6))),
            ("ends_in(s0 < 3)", Value::Truth(ends.all(|forest| forest[0] < 3))),
            ("most(N) == best and least(N) == worst", Value::Truth(true)),
        ];
        for (text, value) in expected {
            let found = shown(&puzzle, &start, text);
            assert_eq!(found, Amount::Whole(value), "{text} at {start} in {}", puzzle.source());
        }
        let search = Search::new(&puzzle, &start);
        let trap = search.keep_moves(Part::Search).unwrap().unwrap().trap().unwrap().unwrap();
        let nearest = trapped.iter().map(|&forest| (depths[forest] as u64, forest.clone())).min();
        assert_eq!(trap.as_ref().map(|(end, way)| (way.steps(), end.clone())), nearest);
        assert!(trap.iter().all(|(end, way)| way.replay(&puzzle, &start).as_ref() == Some(end)));
        assert!(trap.is_none() || puzzle.may_have_cycles());
    }
}

#[test]
fn a_list_that_is_searched_agrees_with_a_sweep() {
    let mut random = Rng::with_seed(14);
    for kind in &KINDS[..5] {
        let puzzle = random_puzzle(&mut random, 3, kind);
        let forests = fates(&Sweep::new(&puzzle, 6)).into_iter().map(|(forest, _)| forest);
        let paths = Paths::default().force(FastPath::SweepForList, false);
        let settings = Settings { paths, ..Settings::default() };
        let mut listed = Vec::new();
        let columns = Table::new(&puzzle).columns(&NESTED).unwrap();
        columns.write_list(&forests.collect_vec(), &settings, &mut listed).unwrap();
        assert!(listed == table(&puzzle, 6, &reference()).as_bytes(), "{}", puzzle.source());
    }
}

#[test]
fn what_is_known_within_a_bound_holds_under_a_higher_one() {
    let mut random = Rng::with_seed(15);
    let mut known = 0;
    for _ in 0..20 {
        let puzzle = random_puzzle(&mut random, 2, KINDS[5]);
        let [low, high] = [6, 24].map(|max| table(&puzzle, max, &Settings::default()));
        for (low, high) in low.lines().zip(high.lines()).skip(1) {
            for (low, high) in
                low.split(',').zip(high.split(',')).filter(|(low, _)| !low.is_empty())
            {
                assert_eq!(low, high, "{}", puzzle.source());
                known += 1;
            }
        }
    }
    assert!(known > 1000);
}

/// The counterexample of a claim, and the end of its play, which is replayed.
fn refuted(puzzle: &Puzzle, claim: &str, max: u64) -> (Forest, Forest) {
    let check = Sweep::new(puzzle, max).check_claim(&puzzle.claim(claim).unwrap()).unwrap();
    let (start, evidence) = (check.counterexample.unwrap(), check.evidence.unwrap());
    let mut forest = start.clone();
    for name in evidence.play.unwrap() {
        let rule = puzzle.rules().iter().find(|rule| rule.name() == name).unwrap();
        forest = rule.apply(&forest).unwrap();
    }
    assert_eq!(evidence.outcome.as_ref(), Some(&forest));
    (start, forest)
}

#[test]
fn a_failed_claim_has_a_play_that_bears_it_out() {
    let classic = builtin("classic");
    for (claim, start, end) in [
        ("most(lions) <= lions", [1, 1, 0], [0, 0, 1]),
        ("least(goats - wolves) >= 0 or wolves > 0", [1, 0, 1], [0, 1, 0]),
        ("N == 4 => distance(goats == 2) != 2", [0, 2, 2], [2, 0, 0]),
        ("goats == 0 => always(goats == 0)", [0, 1, 1], [1, 0, 0]),
        ("longest < 2", [0, 1, 2], [0, 1, 0]),
    ] {
        let expected = (classic.forest(start).unwrap(), classic.forest(end).unwrap());
        assert_eq!(refuted(&classic, claim, 6), expected, "{claim}");
    }
}

#[test]
fn a_livelock_fails_with_a_way_into_the_trap() {
    let livelock = puzzle(LIVELOCK);
    let claim = "A > B and A + B == N => ends_in(A + a == N)";
    let (start, end) = refuted(&livelock, claim, 8);
    assert_eq!(start.to_string(), "(2,1,0,0,0,0)");
    assert!(end[4] + end[5] > 0 && !livelock.is_stable(&end), "{end}");
    assert_eq!(shown(&livelock, &end, "can_reach(stable)"), Amount::Whole(Value::Truth(false)));
}

#[test]
fn a_protocol_that_never_rests_can_be_right() {
    let restless = puzzle(
        "species A B a b c | A + B -> a + b | A + b -> A + a | A + c -> A + a | B + a -> B + b \
         | a + b -> 2 b | a + c -> 2 c | 2 b -> b + c | 2 c -> b + c | b + c -> 2 b",
    );
    let claim = "A + B == N => ends_in(if A + B == 0 or B > 0 then A + a == 0 else A + a == N)";
    let check = |claim| Sweep::new(&restless, 12).check_claim(&restless.claim(claim).unwrap());
    assert_eq!(check(claim).unwrap().failures, 0);
    assert!(check("A + B == N => ends_in(stable)").unwrap().failures > 0);
}

#[test]
fn solve_says_when_a_forest_that_settles_can_be_trapped() {
    let desk = Desk::new();
    desk.write("livelock.rules", LIVELOCK.replace('|', "\n"));
    let answer = desk.run("solve -p livelock.rules A=3 B=2 --json").json();
    assert_eq!((&answer["fate"], &answer["can_be_trapped"]), (&json!("settles"), &json!(true)));
    assert_eq!(answer["trap"][4], 2);
    assert!(desk.run("solve -p livelock.rules A=3 B=2").out.contains("leads into a trap at"));
    for safe in ["solve -p livelock.rules A=1 b=1", "solve 3 3 3", "solve -p chameleons 2 2 5"] {
        assert_eq!(desk.run(&format!("{safe} --json")).json()["can_be_trapped"], false);
        assert!(!desk.run(safe).out.contains("trap"));
    }
}

#[test]
fn solve_shows_any_measure_from_one_search() {
    let job = "solve 2 2 2 --count --odds --show duration --show 'most(lions)' --show plays \
        --show 'best + 1' --show 'always(N > 0)' --show 'distance(N == 9)' --json --explain";
    let ran = run(job);
    let (answer, shown) = (ran.json(), ran.json()["shown"].clone());
    assert!((shown["duration"].as_f64().unwrap() - 26.0 / 7.0).abs() < 1e-9);
    assert_eq!(shown["plays"], answer["plays"]);
    let wholes = ["most(lions)", "best + 1", "always(N > 0)", "distance(N == 9)"];
    assert_eq!(json!(wholes.map(|text| &shown[text])), json!([4, 5, true, "never"]));
    assert_eq!(ran.err.matches("from every move").count(), 1, "{}", ran.err);
}

#[test]
fn until_counts_the_shortest_ways_and_gives_the_chance() {
    // Each of the three first moves is as likely, and two leave no goat.
    let answer = run("solve 1 1 1 --until 'goats == 0' --count --odds --exact --json").json();
    assert_eq!((&answer["strategies"], &answer["chance_exact"]), (&json!("2"), &json!("2/3")));
    let answer = run("solve 1 1 1 --until 'most(goats) == 0' --count --odds --json").json();
    assert_eq!((&answer["steps"], &answer["strategies"]), (&json!(1), &json!("2")));
    assert!((answer["chance"].as_f64().unwrap() - 2.0 / 3.0).abs() < 1e-9);
    let answer = run("solve 1 1 1 --until 'N == 9' --count --odds --json").json();
    assert_eq!((&answer["strategies"], answer["chance"].as_f64()), (&json!("0"), Some(0.0)));
}

#[test]
fn an_argument_without_a_value_is_an_error() {
    run("check 'most(6 / lions) < 9' --max 3").is_refused_for("divides by zero");
    run("solve 1 1 1 --show 'always(6 / goats > 0)'").is_refused_for("divides by zero");
    assert_eq!(run("check 'always(goats == 0 or 6 / goats >= 0)' --max 3").status, 0);
    for job in ["check 'most(N * 10^18) > -1' --max 20", "solve 20 0 0 --show 'most(N * 10^18)'"] {
        run(job).is_refused_for("overflow");
    }
}

#[test]
fn counts_and_odds_are_refused_in_a_claim() {
    run("check 'plays > 0' --max 3").is_refused_for("is for table columns and `--show`");
    run("check 'chance(stable) == 1' --max 3").is_refused_for("is for table columns");
    run("check 'always(N)' --max 3").is_refused_for("expected a condition");
    // A puzzle's own name comes first.
    let clock = puzzle("species time | time -> 0");
    assert_eq!(shown(&clock, &clock.forest([3]).unwrap(), "time + 1").to_string(), "4");
}

#[test]
fn a_start_has_the_same_values_by_a_sweep_and_by_its_moves() {
    let mut random = Rng::with_seed(16);
    let paths = Paths::default().force(FastPath::SweepForList, true);
    let settings = Settings { paths, ..Settings::default() };
    for (text, kind) in iproduct!(NESTED, &KINDS[..5]) {
        let puzzle = random_puzzle(&mut random, 3, kind);
        let start = random_forest(&mut random, &puzzle, 6);
        let search = Search::new(&puzzle, &start).with(&settings);
        let swept = search.value_by_sweep(&puzzle.expression(text).unwrap(), 1).unwrap();
        let kept = shown(&puzzle, &start, text);
        assert_eq!(swept.map(Amount::Whole), Some(kept), "{text} in {}", puzzle.source());
    }
}

#[test]
fn until_needs_nothing_that_lies_beyond_its_goal() {
    let desk = Desk::new();
    desk.write("dragon.rules", "species h t\nh -> h\n2 h -> 0\nt -> 2 t\n2 t -> h");
    let ran = desk.run("solve -p dragon.rules 3 3 --until 'N == 0' --count --json");
    assert_eq!(
        json!([ran.status, ran.json()["steps"], ran.json()["strategies"]]),
        json!([0, 9, "166"])
    );
    let ran = desk.run("solve -p dragon.rules 3 3 --show 'distance(N == 0)' --json");
    assert_eq!(json!([ran.status, ran.json()["shown"]["distance(N == 0)"]]), json!([3, 9]));
    // A fair gambler who has 3 comes to have 10 three times in ten.
    desk.write("ruin.rules", "a -> 2 a\na -> 0");
    let ran = desk.run("solve -p ruin.rules 3 --until 'a == 10' --count --odds --exact --json");
    let found = json!([ran.status, ran.json()["chance_exact"], ran.json()["strategies"]]);
    assert_eq!(found, json!([0, "3/10", "1"]));
}
