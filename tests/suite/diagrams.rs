//! The search by decision diagrams: against the plain petgraph reference, and past its reach.

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use magic_forest::{
    Approach, Error, FastPath, Forest, Incomplete, Paths, Puzzle, Search, Settings, Solution, Trap,
};
use num_bigint::BigUint;
use serde_json::json;

use crate::support::*;

fn diagram(is_on: bool) -> Settings {
    Settings { paths: Paths::default().force(FastPath::Diagram, is_on), ..Settings::default() }
}

/// Random puzzles of every kind, with starts that the reference can search.
fn cases(seed: u64, each: usize) -> Vec<(Puzzle, Forest, Solution)> {
    let mut random = Rng::with_seed(seed);
    let small = Settings { memory: Some(4 << 20), ..reference() };
    let case = |(_, (species, most), kind): (usize, (usize, u64), &[i64])| {
        let puzzle = random_puzzle(&mut random, species, kind);
        let start = random_forest(&mut random, &puzzle, most);
        let plain = Search::new(&puzzle, &start).with(&small).solve().ok()?;
        plain.incomplete.is_none().then_some((puzzle, start, plain))
    };
    let sizes = [(1, 30), (2, 30), (3, 12), (4, 9), (6, 5), (9, 4)];
    iproduct!(0..each, sizes, KINDS).filter_map(case).collect()
}

/// Dining philosophers, who take their forks in either order. The species are declared kind by
/// kind, which is the worst order for a diagram.
fn philosophers(diners: usize) -> (Puzzle, Forest) {
    let names = iproduct!(["think", "fork", "left", "right", "eat"], 0..diners);
    let mut text = format!("species {}", names.map(|(kind, at)| format!("{kind}{at}")).join(" "));
    for (at, next) in (0..diners).circular_tuple_windows() {
        text += &format!(
            "| think{at} + fork{at} -> left{at} | left{at} + fork{next} -> eat{at}
             | think{at} + fork{next} -> right{at} | right{at} + fork{at} -> eat{at}
             | eat{at} -> think{at} + fork{at} + fork{next}"
        );
    }
    let puzzle = puzzle(&text);
    let start = puzzle.forest([vec![1; 2 * diners], vec![0; 3 * diners]].concat()).unwrap();
    (puzzle, start)
}

#[test]
fn solutions_agree_with_the_reference() {
    let cases = cases(21, 20);
    assert!(cases.len() > 600);
    for (puzzle, start, plain) in cases {
        let settings = diagram(true);
        let fast = Search::new(&puzzle, &start).with(&settings).solve().unwrap();
        let context = format!("{start} in {}", puzzle.source());
        let steps = |solution: &Solution| solution.strategy.as_ref().map(|way| way.steps());
        assert_eq!(steps(&fast), steps(&plain), "{context}");
        assert_eq!(Solution { strategy: plain.strategy.clone(), ..fast }, plain, "{context}");
        assert!(settings.paths.was_taken(FastPath::Diagram), "{context}");
    }
}

#[test]
fn ways_to_random_conditions_agree_with_the_reference() {
    let mut random = Rng::with_seed(22);
    // How often the goal was met after some moves, was out of reach, and had no value.
    let mut seen = [0; 3];
    for (puzzle, start, _) in cases(23, 12) {
        let [a, b, c] = [0; 3].map(|_| format!("s{}", random.usize(..start.len())));
        let k = random.u64(..6);
        let texts = [
            format!("{a} == {k} and N % 3 != 1"),
            format!("stable and ({a} > {b} or {c} % 2 == 0)"),
            format!("not stable and ({a} * {b} < {k}) != (max({b}, {c}) - 2 * {a} > 3)"),
            format!("12 / ({a} - {k}) == {b} - {c}"),
            format!("(if {a} > {k} then {b} else N - {c}) == min(x for x in species if x > 1)"),
            format!("{a} * 2000000000000000000 < {k}"),
        ];
        for text in texts {
            let goal = puzzle.claim(&text).unwrap();
            let [fast, plain] = [diagram(true), reference()].map(|settings| {
                match Search::new(&puzzle, &start).with(&settings).until(&goal) {
                    Ok(Approach::Reached(forest, way)) => Ok(Some((forest, way.steps()))),
                    Ok(Approach::Unreachable) => Ok(None),
                    Ok(Approach::Incomplete(why)) => panic!("{why}"),
                    Err(fault) => Err(fault.to_string()),
                }
            });
            assert_eq!(fast, plain, "{text} from {start} in {}", puzzle.source());
            match plain {
                Ok(Some((_, steps))) => seen[0] += usize::from(steps > 0),
                Ok(None) => seen[1] += 1,
                Err(_) => seen[2] += 1,
            }
        }
    }
    assert!(seen.iter().all(|&times| times > 100), "{seen:?}");
}

#[test]
fn traps_agree_with_the_components_of_the_graph() {
    let mut random = Rng::with_seed(24);
    let mut seen = [0; 2];
    for _ in 0..4000 {
        let species = random.usize(3..7);
        let puzzle = random_puzzle(&mut random, species, &[-1, 0, 0, 0]);
        let start = random_forest(&mut random, &puzzle, 3);
        let settings = diagram(true);
        let search = Search::new(&puzzle, &start).with(&settings);
        let solution = search.solve().unwrap();
        if solution.outcome.is_none() || !puzzle.may_have_cycles() {
            continue;
        }
        let graph = search.graph().unwrap();
        let traps = graph.components().into_iter().filter(|component| component.is_trap);
        let forests = traps.flat_map(|trap| trap.nodes).map(|node| &graph.petgraph()[node]);
        let is_in_trap =
            forests.map(Forest::to_string).pad_using(1, |_| "0 == 1".into()).join(" or ");
        let plain = search.clone().with(&reference()).until(&puzzle.claim(&is_in_trap).unwrap());
        let context = format!("{start} in {}", puzzle.source());
        match (search.trap(&solution, None).unwrap(), plain.unwrap()) {
            (Trap::Absent, Approach::Unreachable) => seen[0] += 1,
            (Trap::Reached(end, way), Approach::Reached(nearest, shortest)) => {
                assert_eq!((&end, way.steps()), (&nearest, shortest.steps()), "{context}");
                assert_eq!(way.replay(&puzzle, &start), Some(end), "{context}");
                seen[1] += 1;
            }
            other => panic!("{other:?} from {context}"),
        }
        // The later means of the look did not stand in for the diagram.
        assert!(!settings.paths.was_taken(FastPath::SweepForList), "{context}");
    }
    assert!(seen.iter().all(|&times| times > 50), "{seen:?}");
}

#[test]
fn a_trap_among_billions_of_forests_is_found() {
    let copies = (0..16)
        .map(|at| format!("a{at} -> b{at} | a{at} -> c{at} | c{at} -> d{at} | d{at} <-> e{at}"));
    let puzzle = puzzle(&copies.format("|").to_string());
    let start = puzzle.parse_forest(&(0..16).map(|at| format!("a{at}=1")).join(" ")).unwrap();
    let search = Search::new(&puzzle, &start);
    let solution = search.solve().unwrap();
    assert_eq!(solution.totals.forests, 5_u64.pow(16));
    // The nearest trap has one animal that went the long way.
    let Trap::Reached(_, way) = search.trap(&solution, None).unwrap() else { panic!("no way") };
    assert_eq!(way.steps(), 17);
}

#[test]
fn counts_past_128_bits_are_exact_on_thousands_of_levels() {
    for diners in [3, 50, 1000] {
        let (puzzle, start) = philosophers(diners);
        let search = Search::new(&puzzle, &start);
        let solution = search.solve().unwrap();
        // The Model Checking Contest gives 243 and 945 for 5 diners, and 3^20 and 54,238,868,460 for 20.
        let forests = BigUint::from(3_u8).pow(diners as u32);
        assert_eq!(solution.exact_totals.moves, &forests * 7_u8 * diners / 9_u8);
        assert_eq!(solution.exact_totals.forests, forests);
        assert_eq!(solution.totals.stable, 2);
        assert_eq!(solution.strategy.as_ref().unwrap().steps(), diners as u64);
        assert_eq!(search.trap(&solution, None).unwrap(), Trap::Absent);
    }
}

#[test]
fn the_command_prints_large_counts_in_full() {
    let desk = Desk::new();
    desk.write("decay.rules", "species x1..x70\na -> 0 for a in species");
    let job = format!("solve -p decay.rules {}", ["1"; 70].join(" "));
    let answer = desk.run(&format!("{job} --json")).json();
    assert_eq!(answer["forests"], json!((1_u128 << 70).to_string()));
    assert_eq!(answer["moves"], json!((35_u128 << 70).to_string()));
    assert_eq!((&answer["stable"], &answer["complete"]), (&json!(1), &json!(true)));
    let ran = desk.run(&format!("{job} --explain"));
    assert!(ran.out.contains("1,180,591,620,717,411,303,424 forests"), "{}", ran.out);
    assert!(ran.err.contains("in a race with one by a decision diagram"), "{}", ran.err);
}

#[test]
fn a_race_has_one_result_at_any_thread_count_and_agrees_with_the_queue() {
    let pool = puzzle(
        "species entered waiting undressing bathing dressing dressed out cabins bags
         | entered + cabins -> waiting | waiting + bags -> undressing | undressing -> bathing + cabins
         | bathing + cabins -> dressing | dressing -> dressed + bags | dressed -> out + cabins
         | out -> entered",
    );
    let ring = puzzle("species x1..x9 | a + b -> c for a, b, c in ring");
    let all_pairs = puzzle("species x1..x7 | a + b -> c for a, b, c in species | x1 -> x2");
    for (puzzle, start) in [
        (&pool, "out=24 cabins=8 bags=12"),
        (&pool, "out=24 cabins=12 bags=12"),
        (&ring, "3 4 3 4 3 4 3 4 3"),
        (&all_pairs, "2 2 2 2 2 2 2"),
    ] {
        let search = Search::new(puzzle, &puzzle.parse_forest(start).unwrap());
        let [one, two, four] =
            [1, 2, 4].map(|threads| on_threads(threads, || search.solve().unwrap()));
        assert!(one == two && one == four, "{start}");
        let settings = diagram(false);
        let plain = search.with(&settings).solve().unwrap();
        assert_eq!(Solution { strategy: plain.strategy.clone(), ..one }, plain, "{start}");
        assert!(!settings.paths.was_taken(FastPath::Diagram));
    }
}

#[test]
fn endless_puzzles_and_full_memory_end_as_without_a_diagram() {
    let endless = puzzle("species a b c d | a -> a + b | b -> c | 2 c -> d");
    let all_pairs = puzzle("species x1..x10 | a + b -> c for a, b, c in species");
    for (puzzle, start) in [(&endless, "a=1"), (&all_pairs, "9 9 9 9 9 9 9 9 9 9")] {
        let goal = puzzle.claim("N == 0").unwrap();
        let [raced, forced, without] =
            [Settings::default(), diagram(true), diagram(false)].map(|settings| {
                let settings = Settings { memory: Some(6 << 20), ..settings };
                let search =
                    Search::new(puzzle, &puzzle.parse_forest(start).unwrap()).with(&settings);
                (search.solve().unwrap(), search.until(&goal).unwrap())
            });
        assert!(matches!(
            without.0.incomplete,
            Some(Incomplete::Endless | Incomplete::MemoryLimit { .. })
        ));
        assert!(matches!(without.1, Approach::Incomplete(_)));
        assert!(raced == without && forced == without, "{start}");
    }
}

#[test]
fn a_start_that_is_far_too_large_is_refused_and_a_large_product_is_not() {
    let ring = builtin("ring");
    let refused = Search::new(&ring, &ring.forest([1_000_000; 5]).unwrap()).solve();
    assert!(matches!(refused, Err(Error::TooLarge { .. })));
    let decay = puzzle("species x1..x4 | a -> 0 for a in species");
    assert_eq!(solve(&decay, &[99_999; 4]).exact_totals.forests, BigUint::from(10_u8).pow(20));
}

#[test]
fn a_diagram_shows_progress_and_can_be_cancelled() {
    let puzzle = puzzle("species x1..x12 | a + b -> c for a, b, c in species");
    let settings = diagram(true);
    let search = Search::new(&puzzle, &puzzle.forest([4; 12]).unwrap()).with(&settings);
    let result = std::thread::scope(|scope| {
        let job = scope.spawn(|| search.solve());
        while settings.progress.done() == 0 && !job.is_finished() {
            std::thread::yield_now();
        }
        settings.progress.cancel();
        job.join().unwrap()
    });
    assert!(matches!(result, Err(Error::Interrupted)));
}
