//! Searches at their limits: the cause that they name, the memory that they hold, and tiny odds.

use itertools::Itertools;
use magic_forest::{
    Approach, BigRational, Fate, Graph, Incomplete, Odds, Part, Puzzle, Search, Settings, WideFloat,
};
use serde_json::json;

use crate::support::*;

fn within(memory: u64) -> Settings {
    Settings { memory: Some(memory), ..Settings::default() }
}

/// Why each kind of job from a start is cut short.
fn causes(rules: &str, start: &[u64], memory: u64) -> Vec<Option<Incomplete>> {
    let puzzle = puzzle(rules);
    let start = puzzle.forest(start).unwrap();
    let search = Search::new(&puzzle, &start).with(&within(memory));
    let plain = search.clone().with(&Settings { reference: true, ..within(memory) });
    let until = |condition| match search.until(&puzzle.claim(condition).unwrap()).unwrap() {
        Approach::Incomplete(why) => Some(why),
        _ => None,
    };
    vec![
        search.solve().unwrap().incomplete,
        until("N < 0"),
        until("best < 0"),
        plain.solve().unwrap().incomplete,
        Graph::from_start(&puzzle, &start, &within(memory)).unwrap().incomplete().cloned(),
        search.count().unwrap().err(),
        search.odds::<f64>().unwrap().err(),
    ]
}

fn out_of_memory(limit: u64, may_be_endless: bool) -> [Option<Incomplete>; 7] {
    use Part::*;
    [Search, Search, Search, Graph, Graph, Counts, Odds]
        .map(|part| Some(Incomplete::MemoryLimit { part, limit, may_be_endless }))
}

#[test]
fn every_job_says_that_it_is_endless() {
    for memory in [1000, 1 << 20] {
        let found = causes("species a b c | a -> b | b -> a + c", &[2, 0, 0], memory);
        assert_eq!(found, vec![Some(Incomplete::Endless); 7]);
    }
}

#[test]
fn every_job_names_the_count_that_is_past_the_limit() {
    let expected = vec![Some(Incomplete::CountLimit { species: "a".into() }); 7];
    assert_eq!(causes("species a b | b -> 2a", &[u32::MAX.into(), 1], 1 << 20), expected);
    // Nine of these come to more than 2^33, which would carry past a field's spare bit.
    let many = ["1000000000 a"; 9].join(" + ");
    assert_eq!(causes(&format!("species a b | b -> {many}"), &[0, 1], 1 << 20), expected);
}

#[test]
fn what_weights_bound_is_not_said_to_be_maybe_endless() {
    // The last rule would be endless, but its catalyst is never there.
    let rules = "species a b c d e | a -> 5000 b | b + 2d <-> c | b -> d | e -> 2e";
    assert_eq!(causes(rules, &[9, 0, 0, 0, 0], 1 << 20), out_of_memory(1 << 20, false));
}

#[test]
fn what_is_neither_bounded_nor_proved_endless_may_be_endless() {
    // Growth begins only after a million moves.
    let rules = "species a b c | a -> 1000000 b | b -> c | 1000000 c -> 1000001 c";
    assert_eq!(causes(rules, &[1, 0, 0], 1 << 20), out_of_memory(1 << 20, true));
}

#[test]
fn a_strategy_that_does_not_fit_leaves_the_measures() {
    let classic = builtin("classic");
    let search = Search::new(&classic, &classic.forest([100_000, 1, 0]).unwrap());
    let solution = search.with(&within(1 << 20)).solve().unwrap();
    assert_eq!(solution.fate, solve(&classic, &[100_000, 1, 0]).fate);
    assert_ne!(solution.fate, Fate::Unknown);
    assert!(matches!(
        solution.incomplete,
        Some(Incomplete::MemoryLimit { part: Part::Strategy, .. })
    ));
}

#[test]
fn a_graph_that_is_cut_short_gives_no_forest_that_may_not_be_the_smallest() {
    let fan = puzzle("species a b c | c -> a | c -> b");
    let goal = fan.claim("c == 0 and best == 1").unwrap();
    let near = fan.claim("c == 0").unwrap();
    let search = Search::new(&fan, &fan.forest([0, 0, 1]).unwrap());
    // Two forests fit, and the smallest is the third.
    let search = search.with(&Settings { reference: true, ..within(1100) });
    for goal in [goal, near] {
        assert!(matches!(search.until(&goal).unwrap(), Approach::Incomplete(_)));
    }
}

#[test]
fn the_commands_name_the_cause() {
    let desk = Desk::new();
    desk.write("count.rules", "species a b\nb -> 2a").write("grow.rules", "species a\na -> 2a");
    for (command, cause) in [
        ("solve 4294967295 1 -p count.rules", "the count of a past 4,294,967,295"),
        ("graph 4294967295 1 -p count.rules", "the count of a past 4,294,967,295"),
        ("solve 1 -p grow.rules --until 'a == 0' --memory 1M", "reached are endless"),
        ("graph --max 3 -p grow.rules", "past the bound N = 3"),
        ("solve 60 60 60 --odds --memory 4M", "the odds did not fit in the memory limit"),
        ("solve 60 60 60 --count --memory 4M", "strategies did not fit in the memory limit"),
    ] {
        let ran = desk.run(command);
        assert!(ran.status == 3 && ran.err.contains(cause), "{command}: {}", ran.err);
        assert!(!ran.err.contains("may be endless"), "{command}");
    }
    let ran = run("solve 60 60 60 --odds --memory 4M");
    assert!(ran.out.contains("best         120\n") && !ran.out.contains("at least"));
}

#[test]
fn a_refusal_promises_no_size() {
    let ran = run("solve 2000000000 2000000000 2000000000 --memory 1G");
    ran.is_refused_for("lower bound");
    let advice = ran.err.rsplit(';').next().unwrap();
    assert!(!advice.contains(|letter: char| letter.is_ascii_digit()), "{advice}");
}

const RUIN: &str = "species w l | w + l -> 2w @ 1/3 | w + l -> 2l @ 2/3";

#[track_caller]
fn assert_odds_are_exact(puzzle: &Puzzle, start: &[u64]) -> Odds<WideFloat> {
    let search = Search::new(puzzle, &puzzle.forest(start).unwrap());
    let rounded = search.odds::<WideFloat>().unwrap().unwrap();
    let exact = search.odds().unwrap().unwrap();
    let exact = exact.map(|fraction: BigRational| WideFloat::from_ratio(&fraction));
    let sizes = |odds: &Odds<WideFloat>| {
        let chances = odds.outcomes.iter().map(|&(_, chance)| chance);
        chances
            .chain([odds.never])
            .chain(odds.expected_survivors)
            .map(WideFloat::log10)
            .collect_vec()
    };
    for (rounded, exact) in sizes(&rounded).into_iter().zip_eq(sizes(&exact)) {
        let is_close = rounded == exact || (rounded - exact).abs() < 1e-9;
        assert!(is_close, "{rounded} is not {exact} in {}", puzzle.source());
    }
    rounded
}

#[test]
fn tiny_odds_on_cycles_have_their_true_size() {
    // The gambler's ruin: w takes all with the chance 1 / (2^n + 1).
    let ruin = puzzle(RUIN);
    for n in [100, 800, 1030, 1500] {
        let (_, chance) = assert_odds_are_exact(&ruin, &[n, n]).outcomes[1];
        assert!((chance.log10() + n as f64 * 2_f64.log10()).abs() < 1e-9, "{n}");
    }
    let search = Search::new(&ruin, &ruin.forest([1500, 1500]).unwrap());
    assert!(search.odds::<f64>().unwrap_err().to_string().contains("2.85106e-452"));
}

#[test]
fn random_lopsided_odds_agree_with_exact_fractions() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut tiny = 0;
    for (_, kind) in itertools::iproduct!(0..30, &KINDS[..5]) {
        let plain = random_puzzle(&mut random, 2, kind);
        let lines = plain.source().lines().map(|line| match line.split_once('@') {
            Some((rule, _)) if random.bool() => format!("{rule} @ 1000000000"),
            Some((rule, _)) => format!("{rule} @ 1/1000000000"),
            None => line.to_owned(),
        });
        let lopsided = puzzle(&lines.collect_vec().join("|"));
        let odds = assert_odds_are_exact(&lopsided, &[random.u64(15..25), random.u64(15..25)]);
        tiny += usize::from(odds.outcomes.iter().any(|(_, chance)| chance.to_f64().is_none()));
    }
    assert!(tiny > 3, "{tiny}");
}

#[test]
fn tiny_odds_in_a_wide_component_have_their_true_size() {
    let rules = "species a b c | a + b -> 2a @ 1000000000 | a + b -> 2b @ 1/1000000000 \
                 | b + c -> 2b @ 1/1000000000 | b + c -> 2c @ 1/1000000000 \
                 | a + c -> 2a @ 1000000000 | a + c -> 2c @ 1/1000000000";
    let odds = assert_odds_are_exact(&puzzle(rules), &[19, 1, 1]);
    assert!(odds.outcomes.iter().any(|(_, chance)| chance.to_f64().is_none()));
}

#[test]
fn tiny_numbers_are_printed_at_their_true_size() {
    // Each `a` goes with the chance 1/10, or else the `b` does.
    let race = "species a b c\na + b -> b\na + b -> a + c @ 9\n";
    let desk = Desk::new();
    desk.write("race.rules", race);
    desk.write("spin.rules", format!("{race}a + c -> c\nb -> b @ 5"));
    assert!(desk.run("solve 400 1 0 -p race.rules --odds").out.contains(" 1.00000e-400 (0,1,0)"));
    for exact in ["", "--exact"] {
        let json =
            |file| desk.run(&format!("solve 400 1 0 -p {file} --odds --json {exact}")).json();
        let race = json("race.rules");
        for (object, key) in
            [(&race["outcomes"][0], "probability"), (&json("spin.rules"), "never_settles")]
        {
            assert_eq!(object[key], json!(1e-307), "{key}");
            let size = object[format!("{key}_log10")].as_f64().unwrap();
            assert!((size + 400.0).abs() < 1e-9, "{key}");
        }
        assert_eq!((&race["never_settles"], race.get("never_settles_log10")), (&json!(0.0), None));
    }
}

#[test]
fn a_tiny_mean_has_its_true_size() {
    // The `b` survives only if all 400 `a` go before it.
    let rules = puzzle("species a b | a -> 0 | a + b -> a @ 9");
    let mean = assert_odds_are_exact(&rules, &[400, 1]).expected_survivors.unwrap();
    assert_eq!(format!("{mean:.6e} {mean}"), "1.000000e-400 1.00000000000e-400");
}

#[cfg(target_os = "linux")]
#[test]
fn solve_and_graph_keep_to_the_memory_limit() {
    use crate::peak::{OWN_MEMORY, peak};
    let desk = Desk::new();
    desk.write("decay.rules", "species a\na -> 0");
    desk.write("ends.rules", "species a b\na + b -> b\na + b -> a");
    desk.write("hops.rules", "species x1..x30\nx -> y for x, y in species");
    desk.write("few.rules", "species x1..x12\nx -> y for x, y in species");
    desk.write("ruin.rules", RUIN.replace('|', "\n"));
    let hops = format!("{} -p hops.rules", ["1"; 30].join(" "));
    for (command, megabytes, status) in [
        ("solve 1000000 -p decay.rules --json", 10, 0),
        ("solve 100000 1 -p ends.rules --odds --json", 40, 0),
        ("solve 30000 1 -p ends.rules --odds --exact --json", 30, 3),
        ("solve 3000 1 -p ends.rules --odds --exact --json", 10, 0),
        ("solve 40000 40000 -p ruin.rules --odds --exact", 60, 3),
        ("solve 200 200 200 -p chameleons --odds", 30, 3),
        ("solve 200000 2 0 --count", 30, 3),
        (&format!("solve {hops}"), 10, 0),
        (&format!("solve {hops} --force diagram=off"), 10, 3),
        (&format!("solve {hops} --until 'x1 == 30' --force diagram=off"), 10, 3),
        ("solve 13 13 13 13 13 13 13 13 13 13 -p ring --species 10", 30, 3),
        ("solve 9 0 0 0 0 0 0 0 0 0 0 0 -p few.rules --until 'best == 1'", 20, 3),
        ("graph --max 5 -p few.rules --format csv --components", 20, 0),
    ] {
        let (ran, peak) = peak(&desk, &format!("{command} --memory {megabytes}M"));
        assert_eq!(ran.status, status, "{command}: {}", ran.err);
        assert!(peak < megabytes * 1_000_000 + OWN_MEMORY, "{command}: {peak}");
    }
}
