//! Every fast path against the plain petgraph reference, on random puzzles.

use std::collections::BTreeMap;

use fastrand::Rng;
use itertools::Itertools;
use magic_forest::{
    Approach, Count, Fate, Forest, Graph, Puzzle, Report, Search, Settings, Sweep, Table,
};
use num_bigint::BigUint;
use num_rational::BigRational;
use num_traits::{One, ToPrimitive, Zero};
use petgraph::visit::EdgeRef;

use crate::support::*;

fn puzzles(seed: u64, each: usize, species: &[usize]) -> impl Iterator<Item = (Rng, Puzzle)> {
    let mut random = Rng::with_seed(seed);
    itertools::iproduct!(0..each, species, KINDS)
        .map(move |(_, &species, kind)| (random.fork(), random_puzzle(&mut random, species, kind)))
}

#[test]
fn sweeps_agree_on_every_measure() {
    for (mut random, puzzle) in puzzles(1, 10, &[1, 2, 3, 4, 5, 17]) {
        let max = [90, 70, 14, 8, 6].get(puzzle.species().len() - 1).copied().unwrap_or(3);
        let fast = Sweep::new(&puzzle, max);
        let plain = fast.clone().with(&reference());
        let found = on_threads(random.usize(1..5), || fates(&fast));
        assert!(found == fates(&plain), "{}", puzzle.source());
        assert_eq!(fast.for_each(|_, _| ()).unwrap(), plain.for_each(|_, _| ()).unwrap());
    }
}

#[test]
fn sweeps_agree_where_rows_fill_many_vectors() {
    let mut random = Rng::with_seed(9);
    for (_, (species, max), kind) in itertools::iproduct!(0..4, [(2, 300), (3, 45), (4, 19)], KINDS)
    {
        let puzzle = random_puzzle(&mut random, species, kind);
        let fast = Sweep::new(&puzzle, max);
        assert!(fates(&fast) == fates(&fast.clone().with(&reference())), "{}", puzzle.source());
    }
}

#[test]
fn plays_that_outgrow_narrow_lanes_agree() {
    // Each `a` takes 14 moves to go, so `steps` soon passes eight times the bound.
    let chain = "species a b c | a + 12 c -> 13 b | b -> c | claim long: 2 * steps < 1000";
    for more in ["", "| 40 c + a -> 39 c", "| 60 b -> 61 b"] {
        let puzzle = puzzle(&format!("{chain} {more}"));
        let (fast, plain) = (Sweep::new(&puzzle, 60), Sweep::new(&puzzle, 60).with(&reference()));
        let found = fates(&fast);
        assert!(found.iter().any(|(_, fate)| fate.measures().is_some_and(|m| m.steps > 8 * 60)));
        assert!(found == fates(&plain), "{more}");
        let [fast, plain] = [fast, plain].map(|sweep| sweep.check().unwrap().remove(1));
        assert_eq!((fast.failures, fast.counterexample), (plain.failures, plain.counterexample));
    }
}

#[test]
fn layers_of_many_chunks_agree_with_searches() {
    for (mut random, puzzle) in puzzles(2, 1, &[4]) {
        let mut last_layer = Vec::new();
        let keep = |forest: &Forest, fate: &Fate| {
            if forest.population() == 60 && *fate != Fate::Unknown && random.usize(..4000) == 0 {
                last_layer.push((forest.clone(), fate.clone()));
            }
        };
        on_threads(3, || Sweep::new(&puzzle, 60).for_each(keep)).unwrap();
        for (forest, fate) in last_layer {
            assert_eq!(solve(&puzzle, &forest).fate, fate, "{forest} in {}", puzzle.source());
        }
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

#[test]
fn tables_and_lists_agree() {
    for (mut random, puzzle) in puzzles(5, 3, &[1, 3, 4]) {
        let (table, fast) =
            (Table::new(&puzzle), Settings { memory: Some(8 << 20), ..Settings::default() });
        let [mut swept, mut plain, mut listed] = [0; 3].map(|_| Vec::new());
        let unknown =
            on_threads(random.usize(1..4), || table.write_up_to(7, &fast, &mut swept)).unwrap();
        assert_eq!(table.write_up_to(7, &reference(), &mut plain).unwrap(), unknown);
        assert!(swept == plain, "{}", puzzle.source());
        if unknown == 0 {
            let forests =
                fates(&Sweep::new(&puzzle, 7)).into_iter().map(|(forest, _)| forest).collect_vec();
            table.write_list(&forests, &fast, &mut listed).unwrap();
            assert!(swept == listed, "{}", puzzle.source());
        }
    }
}

#[test]
fn report_tables_agree_with_counting_forest_by_forest() {
    for (_, puzzle) in puzzles(6, 2, &[2, 3])
        .chain(["classic", "weighted"].map(|name| (Rng::with_seed(0), builtin(name))))
    {
        let (desk, max) = (
            Desk::new(),
            if puzzle.name() == "random" && puzzle.species().len() == 3 { 90 } else { 330 },
        );
        let sweep = Sweep::new(&puzzle, max);
        let summary = Report::new(sweep.clone()).table_max(Some(0)).write(desk.path()).unwrap();
        if summary.classes_merged {
            continue;
        }
        let mut expected = [BTreeMap::new(), BTreeMap::new()];
        let totals = sweep.for_each(|forest, fate| {
            for (counts, value) in
                expected.iter_mut().zip(fate.measures().iter().flat_map(|m| [m.steps, m.best]))
            {
                *counts.entry(format!("{},{value}", puzzle.class(forest).unwrap())).or_insert(0) +=
                    1;
            }
        });
        assert_eq!(summary.totals, totals.unwrap());
        assert_eq!(summary.claims[0].checked, summary.totals.moves);
        for (file, expected) in ["steps.csv", "survivors.csv"].into_iter().zip(expected) {
            let text = desk.read(file);
            let rows = text.lines().skip(1).filter_map(|line| line.rsplit_once(','));
            let written: BTreeMap<_, u64> =
                rows.map(|(key, count)| (key.to_owned(), count.parse().unwrap())).collect();
            assert!(written == expected, "{file} of {}", puzzle.source());
        }
    }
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

fn small_graphs(seed: u64, mut visit: impl FnMut(&Puzzle, &Search, &Graph)) {
    for (mut random, puzzle) in puzzles(seed, 12, &[2, 3]) {
        let start = random_forest(&mut random, &puzzle, 4);
        let graph =
            Graph::from_start(&puzzle, &start, &Settings { memory: Some(60_000), ..reference() })
                .unwrap();
        if graph.is_complete() {
            visit(&puzzle, &Search::new(&puzzle, &start), &graph);
        }
    }
}

#[test]
fn counts_agree_with_walking_the_graph() {
    let mut endless = 0;
    small_graphs(7, |puzzle, search, graph| {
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
    let mut settled = 0;
    small_graphs(8, |puzzle, search, graph| {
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
