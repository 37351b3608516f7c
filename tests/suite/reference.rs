//! Every fast path against the plain petgraph reference, on random puzzles.

use std::collections::BTreeMap;

use fastrand::Rng;
use itertools::Itertools;
use magic_forest::{Fate, Forest, Puzzle, Report, Settings, Sweep, Table};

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

#[test]
fn tables_and_lists_agree() {
    for (mut random, puzzle) in puzzles(5, 3, &[1, 3, 4]) {
        let (table, fast) =
            (Table::new(&puzzle), Settings { memory: Some(8 << 20), ..Settings::default() });
        let [mut swept, mut plain, mut listed] = [0; 3].map(|_| Vec::new());
        let unknown = on_threads(random.usize(1..4), || {
            table.write(Sweep::new(&puzzle, 7).with(&fast), &mut swept)
        })
        .unwrap();
        assert_eq!(
            table.write(Sweep::new(&puzzle, 7).with(&reference()), &mut plain).unwrap(),
            unknown
        );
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
        assert_eq!(summary.totals, totals.unwrap().into());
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
