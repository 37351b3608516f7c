//! Every path of the search from one start against the plain petgraph reference, on random puzzles.

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use magic_forest::{
    Approach, BigRational, Count, FastPath, Fate, Forest, Graph, Paths, Puzzle, Search, Settings,
    Solution, Vectors,
};
use num_bigint::BigUint;
use num_traits::{One, ToPrimitive, Zero};
use petgraph::visit::EdgeRef;

use crate::support::*;

pub fn puzzles(seed: u64, each: usize, species: &[usize]) -> impl Iterator<Item = (Rng, Puzzle)> {
    let mut random = Rng::with_seed(seed);
    itertools::iproduct!(0..each, species, KINDS)
        .map(move |(_, &species, kind)| (random.fork(), random_puzzle(&mut random, species, kind)))
}

/// Settings with some paths forced, and a record of their own of the paths taken.
pub fn forcing(switches: &[(FastPath, bool)]) -> Settings {
    let paths =
        switches.iter().fold(Paths::default(), |paths, &(path, is_on)| paths.force(path, is_on));
    Settings { paths, ..Settings::default() }
}

/// All of a solution but which of several strategies it has. Strategies are replayed as they are made.
fn essence(solution: Solution) -> impl PartialEq + std::fmt::Debug {
    let steps = solution.strategy.as_ref().map(|way| way.steps());
    (steps, Solution { strategy: None, ..solution })
}

/// Random puzzles with starts that reach few enough forests, and what the reference finds there.
fn solved_cases(seed: u64) -> Vec<(Puzzle, Forest, Solution)> {
    let small = Settings { memory: Some(3 << 20), ..reference() };
    let case = |(mut random, puzzle): (Rng, Puzzle)| {
        let most = [90, 24, 9].get(puzzle.species().len() - 2).copied().unwrap_or(3);
        let start = random_forest(&mut random, &puzzle, most);
        let plain = Search::new(&puzzle, &start).with(&small).solve().ok()?;
        plain.incomplete.is_none().then_some((puzzle, start, plain))
    };
    puzzles(seed, 6, &[2, 3, 4, 6, 30]).filter_map(case).collect()
}

#[test]
fn each_path_of_solve_agrees_on_and_off_with_each_set_of_vectors() {
    use FastPath::*;
    let cases = solved_cases(11);
    let by_queue = [(Runs, false), (Lines, false)];
    // Each path comes with the switches that clear the way to it.
    let paths: [(_, &[_]); 6] = [
        (Reduction, &[]),
        (Runs, &[]),
        (Lines, &[(Runs, false)]),
        (Checkpoints, &[(Runs, false), (Lines, true)]),
        (Grid, &by_queue),
        (SleepSets, &by_queue),
    ];
    for ((path, others), is_on, vectors) in
        iproduct!(paths, [true, false], Vectors::available().collect_vec())
    {
        let mut taken = 0;
        for (puzzle, start, plain) in &cases {
            let paths = forcing(others).paths.force(path, is_on).force_vectors(vectors);
            let settings = Settings { paths, ..Settings::default() };
            let fast = Search::new(puzzle, start).with(&settings).solve().unwrap();
            assert_eq!(
                essence(fast),
                essence(plain.clone()),
                "{settings:?} from {start} in {}",
                puzzle.source()
            );
            taken += usize::from(settings.paths.was_taken(path));
        }
        assert!(
            if is_on { taken >= 10 } else { taken == 0 },
            "{path:?} {is_on} {vectors}: {taken}"
        );
    }
}

#[test]
fn each_path_of_until_agrees_on_and_off() {
    use FastPath::*;
    let cases = solved_cases(12);
    for (path, is_on) in iproduct!([Reduction, Runs, Grid, SleepSets], [true, false]) {
        let settings = forcing(&[(Runs, path == Reduction), (path, is_on)]);
        for (puzzle, start, _) in &cases {
            let goal = puzzle.claim(&format!("s0 != {} and (N + s1) % 5 == 2", start[0])).unwrap();
            let [fast, plain] = [&settings, &reference()].map(|settings| {
                match Search::new(puzzle, start).with(settings).until(&goal).unwrap() {
                    Approach::Reached(forest, way) => Ok((forest, way.steps())),
                    other => Err(other),
                }
            });
            assert_eq!(fast, plain, "{settings:?} from {start} in {}", puzzle.source());
        }
        assert_eq!(settings.paths.was_taken(path), is_on, "{path:?}");
    }
}

/// Runs `check` with each path of counts or odds off, and with all on for each set of vectors.
fn with_each_path(paths: &[FastPath], check: impl Fn(&Settings)) {
    for &path in paths {
        let settings = forcing(&[(path, false)]);
        check(&settings);
        assert!(!settings.paths.was_taken(path), "{path:?}");
    }
    for vectors in Vectors::available() {
        let settings =
            Settings { paths: Paths::default().force_vectors(vectors), ..Settings::default() };
        check(&settings);
        assert!(paths.iter().all(|&path| settings.paths.was_taken(path)), "{vectors}");
    }
}

#[test]
fn idle_species_and_dead_rules_do_not_change_the_path() {
    let rules = "species i a j b c k l m n | a + b + i -> 2c + i | k -> a | a + c -> 2b | 8 j -> k | b + c -> 2a";
    let puzzle = puzzle(rules);
    let start = puzzle.forest([1, 30, 7, 33, 40, 0, 0, 5, 0]).unwrap();
    let settings = Settings::default();
    let fast = Search::new(&puzzle, &start).with(&settings).solve().unwrap();
    assert_eq!(fast.outcome, puzzle.forest([1, 0, 7, 0, 103, 0, 0, 5, 0]).ok());
    assert_eq!(
        essence(fast),
        essence(Search::new(&puzzle, &start).with(&reference()).solve().unwrap())
    );
    assert!(settings.paths.was_taken(FastPath::Lines));
}

#[test]
fn lines_answer_in_less_memory_than_their_depths_take() {
    let puzzle = Puzzle::parse("six", include_str!("../inputs/six-rules.rules")).unwrap();
    let search = Search::new(&puzzle, &puzzle.forest([60, 200, 80]).unwrap());
    let small = Settings { memory: Some(4 << 20), ..Settings::default() };
    let found = search.clone().with(&small).solve().unwrap();
    assert!(small.paths.was_taken(FastPath::Lines) && small.paths.was_taken(FastPath::Checkpoints));
    assert_eq!(
        essence(found),
        essence(search.with(&forcing(&[(FastPath::Lines, false)])).solve().unwrap())
    );
}

#[test]
fn depths_that_outgrow_their_lanes_are_left_to_the_queue() {
    // Each `a` takes 14 moves to go.
    let puzzle = puzzle("species a b c | a + 12 c -> 13 b | b -> c");
    for (a, fits) in [(2340, true), (2341, false)] {
        let settings = forcing(&[(FastPath::Runs, false), (FastPath::Lines, true)]);
        let found =
            Search::new(&puzzle, &puzzle.forest([a, 0, 12]).unwrap()).with(&settings).solve();
        assert_eq!(found.unwrap().strategy.unwrap().steps(), 14 * a);
        assert_eq!(settings.paths.was_taken(FastPath::Lines), fits);
    }
}

#[test]
fn explain_names_the_order_of_methods() {
    let ran = run("solve 130 150 170 -p chameleons --explain --force grid=off");
    assert!(ran.err.contains("by lines, or if that gives up by a queue"), "{}", ran.err);
    assert!(ran.err.contains("no: ways to one forest may differ in length"), "{}", ran.err);
    assert!(ran.err.contains("no: it was forced"), "{}", ran.err);
    for (job, plan) in [
        (
            "13 15 16 -p chameleons",
            "a look for traps, by a sweep or by keeping every move: at most",
        ),
        ("13 15 16 -p chameleons --count", "a look for traps, among the moves"),
        ("17 55 6", "no look for traps: no moves lead back"),
    ] {
        let ran = run(&format!("solve {job} --explain"));
        assert!(ran.err.contains(plan), "{}", ran.err);
    }
}

fn assert_searches_agree(puzzle: &Puzzle, start: &Forest, threads: usize) -> bool {
    let limited = |settings, memory| Settings { memory: Some(memory), ..settings };
    let search = Search::new(puzzle, start);
    let Ok(plain) = search.clone().with(&limited(reference(), 40 << 20)).solve() else {
        return false;
    };
    if plain.fate == Fate::Unknown {
        return false;
    }
    let fast = on_threads(threads, || search.solve()).unwrap();
    let context = format!("{start} in {}", puzzle.source());
    assert_eq!(
        (fast.totals, &fast.fate, &fast.outcome),
        (plain.totals, &plain.fate, &plain.outcome),
        "{context}"
    );
    assert_eq!(
        fast.strategy.as_ref().map(|way| way.steps()),
        fast.fate.measures().map(|found| found.steps)
    );
    assert_eq!(fast, on_threads(1, || search.solve()).unwrap(), "{context}");
    true
}

#[test]
fn searches_agree_at_any_thread_count() {
    let compared = puzzles(3, 8, &[1, 2, 3, 4, 6, 12, 70]).filter(|(random, puzzle)| {
        let mut random = random.clone();
        let most = [300, 150, 40, 14].get(puzzle.species().len() - 1).copied().unwrap_or(5);
        assert_searches_agree(puzzle, &random_forest(&mut random, puzzle, most), random.usize(2..5))
    });
    assert!(compared.count() > 280);
}

#[test]
fn raising_rules_that_weights_bound_agree() {
    for (rules, start) in [
        ("f -> x + y | x -> 0 | y -> 0", [25, 0, 3]),
        ("f -> 3 x | 2 x -> 5 y | y -> 0", [9, 1, 0]),
    ] {
        let puzzle = puzzle(&format!("species f x y | {rules}"));
        assert!(assert_searches_agree(&puzzle, &puzzle.forest(start).unwrap(), 2));
    }
}

#[test]
fn wide_levels_are_split_among_threads_without_loss() {
    let ring = builtin("ring");
    assert!(assert_searches_agree(&ring, &ring.forest([11, 10, 9, 10, 11]).unwrap(), 3));
    let cycles = puzzle("species x1..x10 | a -> b for a, b in ring | 2 x1 -> x5");
    assert!(assert_searches_agree(
        &cycles,
        &cycles.forest([8, 0, 0, 0, 0, 0, 0, 0, 0, 0]).unwrap(),
        3
    ));
}

#[test]
fn counts_that_outgrow_their_fields_keep_their_identity() {
    let doubling =
        (1..40).map(|s| format!("x{s} -> {} x{}", 1 + usize::from(s < 5), s + 1)).take(6).join("|");
    let puzzle = puzzle(&format!("species x1..x40 | {doubling}"));
    let start = puzzle.forest([vec![1], vec![0; 39]].concat()).unwrap();
    assert!(assert_searches_agree(&puzzle, &start, 2));
    assert_eq!(measures(&puzzle, &start).best, 16);
}

#[test]
fn shortest_ways_to_a_condition_agree() {
    let mut reached = 0;
    for (mut random, puzzle) in puzzles(4, 10, &[2, 3, 5]) {
        let start = random_forest(&mut random, &puzzle, 9);
        let text = format!("s0 == {} and N % 3 == {}", random.u32(..6), random.u32(..3));
        let (goal, search) = (puzzle.claim(&text).unwrap(), Search::new(&puzzle, &start));
        let small = Settings { memory: Some(4 << 20), ..reference() };
        if !Graph::from_start(&puzzle, &start, &small).unwrap().is_complete() {
            continue;
        }
        let end = |search: Search| match search.until(&goal).unwrap() {
            Approach::Reached(forest, way) => Some((forest, way.steps())),
            other => (other != Approach::Unreachable).then(|| panic!("the search is finite")),
        };
        let plain = end(search.clone().with(&small));
        reached += usize::from(plain.is_some());
        assert_eq!(end(search), plain, "{text} from {start} in {}", puzzle.source());
    }
    assert!(reached > 20);
}

/// Passes an amount from the start along every move, so many times, and gives what is at each forest
/// after each number of moves.
fn spread<T: Clone + Zero>(
    graph: &Graph,
    one: T,
    rounds: usize,
    along: impl Fn(&T, &Forest, usize) -> T,
) -> Vec<Vec<T>> {
    let graph = graph.petgraph();
    let mut first = vec![T::zero(); graph.node_count()];
    first[0] = one;
    let next = |now: &Vec<T>| {
        let mut next = vec![T::zero(); now.len()];
        for edge in graph.edge_references().filter(|edge| !now[edge.source().index()].is_zero()) {
            let more = along(&now[edge.source().index()], &graph[edge.source()], *edge.weight());
            next[edge.target().index()] = next[edge.target().index()].clone() + more;
        }
        Some(next)
    };
    std::iter::successors(Some(first), next).take(rounds).collect()
}

fn small_graphs(seed: u64, settings: &Settings, mut visit: impl FnMut(&Puzzle, &Search, &Graph)) {
    for (mut random, puzzle) in puzzles(seed, 12, &[2, 3]) {
        let start = random_forest(&mut random, &puzzle, 4);
        let graph =
            Graph::from_start(&puzzle, &start, &Settings { memory: Some(60_000), ..reference() })
                .unwrap();
        if graph.is_complete() {
            visit(&puzzle, &Search::new(&puzzle, &start).with(settings), &graph);
        }
    }
}

#[test]
fn counts_agree_with_walking_the_graph() {
    with_each_path(&[FastPath::Reduction, FastPath::ForgetLevels], assert_counts_agree);
}

fn assert_counts_agree(settings: &Settings) {
    let mut endless = 0;
    small_graphs(7, settings, |puzzle, search, graph| {
        let forests = graph.petgraph().node_weights().collect_vec();
        let ways = spread(graph, BigUint::one(), 2 * forests.len() + 1, |ways, _, _| ways.clone());
        let ending = |ways: &[Vec<BigUint>], best: Option<u64>| -> BigUint {
            let counts = |forest: &Forest| {
                puzzle.is_stable(forest) && best.is_none_or(|best| forest.population() == best)
            };
            ways.iter()
                .flat_map(|ways| ways.iter().zip(&forests))
                .filter(|(_, f)| counts(f))
                .map(|(ways, _)| ways)
                .sum()
        };
        // A play with more moves than there are forests has been round a cycle.
        let is_finite = ending(&ways[forests.len()..], None).is_zero();
        endless += usize::from(!is_finite);
        let plays = if is_finite { Count::Finite(ending(&ways, None)) } else { Count::Infinite };
        let strategies = graph.fates()[0]
            .measures()
            .map(|m| ending(&ways[m.steps as usize..][..1], Some(m.best)));
        let counts = search.count().unwrap().unwrap();
        assert_eq!(
            (counts.plays, counts.strategies),
            (plays, strategies.unwrap_or_default()),
            "{}",
            puzzle.source()
        );
    });
    assert!(endless > 3);
}

#[test]
fn odds_agree_with_exact_fractions_and_with_long_play() {
    with_each_path(&[FastPath::Reduction, FastPath::ForgetLevels], assert_odds_agree);
}

fn assert_odds_agree(settings: &Settings) {
    let mut settled = 0;
    small_graphs(8, settings, |puzzle, search, graph| {
        let (rounded, exact) = (
            search.odds::<f64>().unwrap().unwrap(),
            search.odds::<BigRational>().unwrap().unwrap(),
        );
        assert!(
            exact
                .outcomes
                .iter()
                .fold(exact.never.clone(), |sum, (_, chance)| sum + chance)
                .is_one()
        );
        let weight = |forest: &Forest, rule: usize| {
            let rule = &puzzle.rules()[rule];
            let rate: f64 = puzzle
                .equation(rule)
                .split_once("@ ")
                .map_or(1.0, |(_, rate)| rate.parse().unwrap());
            rate * rule
                .takes()
                .iter()
                .map(|&(s, count)| num_integer::binomial(forest[s], count) as f64)
                .product::<f64>()
        };
        let total = |forest: &Forest| {
            (0..puzzle.rules().len()).map(|rule| weight(forest, rule)).sum::<f64>()
        };
        let played = spread(graph, 1.0, 400, |chance, forest, rule| {
            chance * weight(forest, rule) / total(forest)
        });
        let is_over = played[399].iter().sum::<f64>() < 1e-12;
        settled += usize::from(is_over);
        for ((forest, rounded), (_, exact)) in rounded.outcomes.iter().zip_eq(&exact.outcomes) {
            let node = graph.petgraph().node_weights().position(|other| other == forest).unwrap();
            let so_far: f64 = played.iter().map(|chances| chances[node]).sum();
            assert!((rounded - exact.to_f64().unwrap()).abs() < 1e-9, "{}", puzzle.source());
            assert!(
                so_far < rounded + 1e-9 && (!is_over || so_far > rounded - 1e-9),
                "{}",
                puzzle.source()
            );
        }
    });
    assert!(settled > 60);
}
