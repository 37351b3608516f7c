//! Each path of a sweep, forced on and off and on each set of vector instructions, against the
//! plain petgraph reference on random puzzles.

use std::ops::ControlFlow;

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use magic_forest::{
    FastPath, LayerValues, Measure, Paths, Puzzle, Settings, Sweep, Table, Totals, Vectors,
};

use crate::support::*;

const SWEEP_PATHS: [FastPath; 6] = [
    FastPath::LongRows,
    FastPath::NarrowLanes,
    FastPath::StepsFromBest,
    FastPath::Rounds,
    FastPath::LayersSideBySide,
    FastPath::Progressions,
];

fn with(paths: Paths) -> Settings {
    Settings { paths, ..Settings::default() }
}

/// Every measure at every forest; the verdicts; and the tallies.
#[derive(PartialEq)]
struct Findings(Vec<u8>, String, String, Totals<u128>);

fn findings(puzzle: &Puzzle, max: u64, settings: &Settings) -> Findings {
    let mut table = Vec::new();
    let names = Measure::ALL.iter().map(|measure| measure.name()).collect_vec();
    Table::new(puzzle)
        .columns(&names)
        .unwrap()
        .write(Sweep::new(puzzle, max).with(settings), &mut table)
        .unwrap();
    let census = Sweep::new(puzzle, max).with(settings).census().unwrap();
    // The reference may find another of several equally good plays.
    let checks = census.checks.iter().map(|check| {
        let families = check.families.iter().map(|family| &family.pattern).collect_vec();
        (check.verdict, check.checked, check.failures, &check.counterexample, families)
    });
    let values = census.by_best().chain(census.by_steps());
    let tallies = format!("{:?} {:?}", census.layers().format(" "), values.format(" "));
    Findings(table, format!("{:?}", checks.format(" ")), tallies, census.totals)
}

/// Random puzzles of every kind, some with a class that moves change, each with a bound.
fn cases(seed: u64, each: usize, sizes: &[(usize, u64)]) -> Vec<(Puzzle, u64)> {
    let mut random = Rng::with_seed(seed);
    let case = |(_, &(species, max), kind)| {
        let rules = random_puzzle(&mut random, species, kind);
        let class = random.choice(["", "", "class few: s0 % 3 == 1 or N > 9"]).unwrap();
        let claims = "claim a: wins(s0) => steps < 5 | claim b: grundy < 2 or longest > s0";
        (puzzle(&format!("{} | {class} | {claims}", rules.source())), max)
    };
    iproduct!(0..each, sizes, KINDS).map(case).collect()
}

#[test]
fn each_path_agrees_with_the_reference_when_on_and_when_off() {
    let switches = iproduct!(SWEEP_PATHS, [true, false]);
    let switches = switches.map(|(path, is_on)| (path, is_on, Paths::default().force(path, is_on)));
    let switches = switches.collect_vec();
    let sizes = [(1, 60), (2, 70), (3, 17), (4, 9), (6, 5), (17, 2)];
    for (number, (puzzle, max)) in cases(1, 2, &sizes).into_iter().enumerate() {
        let plain = findings(&puzzle, max, &reference());
        on_threads(1 + number % 3, || {
            for (path, is_on, paths) in &switches {
                let found = findings(&puzzle, max, &with(paths.clone()));
                assert!(found == plain, "{path:?} {is_on} to {max} in {}", puzzle.source());
            }
        });
    }
    for (path, is_on, paths) in switches {
        assert_eq!(paths.was_taken(path), is_on, "{path:?}");
    }
}

#[test]
fn each_set_of_vector_instructions_agrees_with_the_reference() {
    // The rows are long enough for several tiles, and for tables of several vectors.
    for (puzzle, max) in cases(2, 1, &[(2, 290), (3, 36), (5, 10)]) {
        let plain = findings(&puzzle, max, &reference());
        for (vectors, is_on) in iproduct!(Vectors::available(), [true, false]) {
            let paths = Paths::default()
                .force_vectors(vectors)
                .force(FastPath::LongRows, true)
                .force(FastPath::NarrowLanes, is_on)
                .explain(move |plan| assert_eq!(plan.vectors, vectors));
            let found = findings(&puzzle, max, &with(paths));
            assert!(found == plain, "{vectors} {is_on} in {}", puzzle.source());
        }
    }
}

#[test]
fn layers_of_many_stretches_agree_on_long_rows_and_short() {
    for (puzzle, max) in cases(3, 1, &[(5, 24)]) {
        let [long, short] = [true, false].map(|is_on| {
            let settings = with(Paths::default().force(FastPath::LongRows, is_on));
            on_threads(if is_on { 3 } else { 2 }, || findings(&puzzle, max, &settings))
        });
        assert!(long == short, "{}", puzzle.source());
    }
}

#[test]
fn a_list_agrees_whether_it_is_swept_or_searched() {
    let switches = [true, false].map(|is_on| Paths::default().force(FastPath::SweepForList, is_on));
    for (puzzle, max) in cases(4, 2, &[(1, 9), (3, 5)]) {
        let mut names = vec!["class"];
        names.extend(Measure::ALL.iter().map(|measure| measure.name()));
        let table = Table::new(&puzzle).columns(&names).unwrap();
        let mut plain = Vec::new();
        if table.write(Sweep::new(&puzzle, max).with(&reference()), &mut plain).unwrap() > 0 {
            continue;
        }
        let forests = fates(&Sweep::new(&puzzle, max)).into_iter().map(|(forest, _)| forest);
        let forests = forests.collect_vec();
        for paths in &switches {
            let settings = Settings { memory: Some(8 << 20), ..with(paths.clone()) };
            let mut listed = Vec::new();
            table.write_list(&forests, &settings, &mut listed).unwrap();
            assert!(listed == plain, "{}", puzzle.source());
        }
    }
    assert_eq!(switches.map(|paths| paths.was_taken(FastPath::SweepForList)), [true, false]);
}

fn values(puzzle: &Puzzle, max: u64, expression: &str, settings: &Settings) -> Vec<i64> {
    let mut all = Vec::new();
    let expressions = [puzzle.expression(expression).unwrap()];
    let sweep = Sweep::new(puzzle, max).with(settings);
    let visit = |layer: &LayerValues| {
        all.extend(layer.values(0));
        ControlFlow::Continue(())
    };
    sweep.for_each_layer(&expressions, visit).unwrap();
    all
}

#[test]
fn values_are_right_on_both_sides_of_what_a_byte_holds() {
    // Two animals take up to 138 moves along this chain, and any of its species may win.
    let chain = (1..70).map(|at| format!("x{at} -> x{}", at + 1)).join("|");
    let long = puzzle(&format!("species x1..x70 | {chain}"));
    assert_eq!(values(&long, 2, "steps", &Settings::default()).iter().max(), Some(&138));
    let mut cases = vec![(long, 2)];
    for max in 125..=128 {
        cases.push((puzzle("a + b -> a | 2 a -> b | 3 b -> 0"), max));
        cases.push((puzzle("a -> 0 | b -> a"), max));
    }
    for species in [7, 8, 9, 15, 16, 17, 24, 25, 31] {
        let ring = format!("species x1..x{species} | a + b -> c for a, b, c in ring | 3 x1 -> x2");
        cases.push((puzzle(&ring), 3));
    }
    for (puzzle, max) in cases {
        let plain = findings(&puzzle, max, &reference());
        for is_on in [true, false] {
            let settings = with(Paths::default().force(FastPath::LongRows, is_on));
            assert!(findings(&puzzle, max, &settings) == plain, "{max} in {}", puzzle.source());
        }
    }
}

#[test]
fn grundy_values_pass_the_bits_of_a_lane() {
    // A heap from which 1 to 70 may be taken has the value n mod 71.
    let takes = (1..=70).map(|count| format!("{count} a -> 0")).join("|");
    let heap = puzzle(&format!("species a | {takes}"));
    let expected = (0..=300).map(|n| n % 71).collect_vec();
    assert_eq!(values(&heap, 300, "grundy", &Settings::default()), expected);
    // Here they come from moves inside a layer, by rounds and by the backward BFS.
    let turns = puzzle(&(1..=20).map(|count| format!("{count} a -> {count} b")).join("|"));
    let plain = values(&turns, 150, "grundy", &reference());
    assert_eq!(plain.iter().max(), Some(&20));
    for is_on in [true, false] {
        let settings = with(Paths::default().force(FastPath::Rounds, is_on));
        assert_eq!(values(&turns, 150, "grundy", &settings), plain);
    }
}

#[test]
fn the_classic_game_has_its_known_values() {
    let classic = builtin("classic");
    let claims = [
        "grundy == (goats % 2 + wolves % 2 + lions % 2 >= 2)",
        "goats == wolves == lions > 0 => longest == N - 2",
    ];
    for text in claims {
        let check = Sweep::new(&classic, 60).check_claim(&classic.claim(text).unwrap()).unwrap();
        assert_eq!((check.failures, check.checked), (0, 39_711), "{text}");
    }
    let chameleons = values(&builtin("chameleons"), 3, "longest", &Settings::default());
    assert!(chameleons.contains(&LayerValues::NEVER));
    let growing = values(&puzzle("a -> 2 a"), 2, "longest", &Settings::default());
    assert_eq!(growing, [0, LayerValues::UNKNOWN, LayerValues::UNKNOWN]);
}

#[test]
fn a_name_that_a_file_declares_hides_a_new_measure() {
    let own = puzzle(
        "species longest b | longest -> b | let grundy = 7 | claim c: grundy + longest == N + 7 - b",
    );
    assert_eq!(Sweep::new(&own, 5).check().unwrap()[1].failures, 0);
}

#[test]
fn invariants_too_large_for_gates_are_compared_along_every_move() {
    let chain = (1..6).map(|at| format!("x{at} -> 100000 x{}", at + 1)).join("|");
    for last in ["2 x7 -> x7 + x8", "x6 -> 99999 x1 | 2 x7 -> x8"] {
        let large = puzzle(&format!("species x1..x8 | {chain} | {last}"));
        assert!(
            large.invariants().iter().flat_map(|each| each.coefficients()).any(|c| c.bits() > 64)
        );
        let census = Sweep::new(&large, 4).census().unwrap();
        assert_eq!((census.checks[0].checked, census.checks[0].failures), (census.totals.moves, 0));
    }
}

#[test]
fn explain_gives_each_choice_with_its_reason() {
    let ran = run("check --max 60 -p ring --explain --force narrow-lanes=off");
    for line in [
        "plan: a sweep of every forest up to N = 60",
        "long-rows            yes: rows of 3 counts average",
        "narrow-lanes         no: it was forced",
        "rounds               no: every rule lowers the population",
    ] {
        assert!(ran.err.contains(line), "{line} in {}", ran.err);
    }
    assert_eq!(ran.out, run("check --max 60 -p ring").out);
    assert_eq!(run("check --max 1 --force wedge=on").status, 2);
}
