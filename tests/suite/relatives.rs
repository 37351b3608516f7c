//! Published answers to puzzles of the same family. Each test names its source.

use itertools::Itertools;
use magic_forest::{BUILTINS, Count, Fate, Puzzle, Search, Settings, Sweep, Totals, Verdict};
use num_rational::BigRational;
use num_traits::ToPrimitive;

use crate::support::*;

#[test]
fn hackerrank_string_reduction() {
    let classic = builtin("classic");
    assert_eq!(
        [[1, 1, 1], [1, 2, 1], [0, 0, 5]].map(|start| measures(&classic, &start).worst),
        [2, 1, 5]
    );
}

#[test]
fn atcoder_arc128_b() {
    let chameleons = builtin("chameleons");
    assert_eq!([[1, 2, 2], [1, 2, 4]].map(|start| measures(&chameleons, &start).steps), [2, 4]);
    assert_eq!(solve(&chameleons, &[1, 2, 3]).fate, Fate::Never);
    let famous = solve(&chameleons, &[13, 15, 17]);
    assert_eq!(
        (famous.fate, famous.totals),
        (Fate::Never, Totals { forests: 360, moves: 990, stable: 0 })
    );
    assert_eq!(solve(&chameleons, &[1300, 1500, 1700]).totals.forests, 3_377_250);
}

#[test]
fn codeforces_626b() {
    let cards =
        puzzle("species r g b | x + y -> z for x, y, z in species | 2x -> x for x in species");
    let left = [[1, 0, 1], [1, 2, 0], [0, 0, 5]].map(|start| measures(&cards, &start).can_survive);
    assert_eq!(left, [[1].into(), [0, 2].into(), [2].into()]);
}

#[test]
fn codeforces_540d() {
    let game = builtin("rock-paper-scissors");
    let odds = Search::new(&game, &game.forest([2, 1, 2]).unwrap())
        .odds::<BigRational>()
        .unwrap()
        .unwrap();
    let left = |species: usize| {
        odds.outcomes.iter().filter(|(end, _)| end[species] > 0).map(|(_, p)| p).sum()
    };
    assert_eq!(
        [0, 1, 2].map(left).map(|chance: BigRational| chance.to_string()),
        ["3/20", "3/10", "11/20"]
    );
}

#[test]
fn oeis_a006335() {
    let splits = puzzle("species f x y | f -> x + y | x -> 0 | y -> 0");
    let plays = |n| {
        Search::new(&splits, &splits.forest([n, 0, 0]).unwrap())
            .count()
            .unwrap()
            .unwrap()
            .plays
            .to_string()
    };
    assert_eq!(
        [0, 1, 2, 3, 4, 19].map(plays),
        ["1", "2", "16", "192", "2816", "224477974671833337692160"]
    );
}

#[test]
fn the_ring_of_five() {
    let totals = solve(&builtin("ring"), &[25; 5]).totals;
    assert_eq!(totals, Totals { forests: 3_896_570, moves: 18_016_560, stable: 975 });
}

#[test]
fn every_built_in_claim_holds_but_the_exercise() {
    let sized = [("k-species", 3), ("k-species", 5), ("k-species", 6), ("ring", 3), ("ring", 8)];
    let puzzles =
        BUILTINS.iter().map(|each| (each.name, None)).chain(sized.map(|(name, k)| (name, Some(k))));
    for (name, species) in puzzles.filter(|(name, _)| *name != "exercise") {
        let puzzle = Puzzle::load_family(name, species).unwrap();
        let checks = Sweep::new(&puzzle, 120 / puzzle.species().len() as u64).check().unwrap();
        assert!(
            checks.len() > 1 && checks.iter().all(|check| check.verdict == Verdict::Holds),
            "{name}"
        );
    }
}

#[test]
fn any_third_fails_in_two_families() {
    let puzzle = builtin("any-third");
    let check =
        Sweep::new(&puzzle, 24).check_claim(&puzzle.claim("best == N - moves").unwrap()).unwrap();
    let expected =
        ["(0,0,1,d) for d ≥ 2, up to symmetry", "(1,1,1,d) for d ≥ 1, d ≠ 2, up to symmetry"];
    assert_eq!(check.families.iter().map(ToString::to_string).collect_vec(), expected);
    assert!(check.families_cover_all);
}

#[test]
fn forests_that_can_pass_the_bound_are_unknown_and_not_stable() {
    let growth = puzzle("species a b | a -> 2b");
    let sweep = Sweep::new(&growth, 4);
    for (forest, fate) in fates(&sweep) {
        assert_eq!(fate == Fate::Unknown, 2 * forest[0] + forest[1] > 4, "{forest}");
    }
    assert_eq!(sweep.for_each(|_, _| ()).unwrap().stable, 5);
    let check = sweep.check_claim(&growth.claim("best == 2 * a + b").unwrap()).unwrap();
    assert_eq!((check.verdict, check.checked), (Verdict::Incomplete, 9));
}

#[test]
fn an_endless_search_stops_at_its_memory_limit() {
    let endless = puzzle("species a b | a -> 2a | a -> b");
    let settings = Settings { memory: Some(1 << 20), ..Settings::default() };
    let search = Search::new(&endless, &endless.forest([1, 0]).unwrap()).with(&settings);
    assert_eq!(search.solve().unwrap().fate, Fate::Unknown);
    assert_eq!(search.count().unwrap(), Err(magic_forest::Incomplete::Endless));
    let slow_pump = puzzle("species a b c | a -> b | b -> a + c");
    assert_eq!(solve(&slow_pump, &[2, 0, 0]).fate, Fate::Unknown);
}

#[test]
fn a_catalyst_must_be_there() {
    let catalysed = puzzle("species e s | e + s -> e");
    assert_eq!([[0, 3], [1, 3]].map(|start| measures(&catalysed, &start).steps), [0, 3]);
}

#[test]
fn hundreds_of_species_and_thousands_of_rules() {
    let hops = (1..=8).map(|far| {
        format!("x -> v{far} for x, {} in ring", (1..=8).map(|v| format!("v{v}")).join(", "))
    });
    let wide = puzzle(&format!("species x1..x300 | {}", hops.format("|")));
    assert_eq!(wide.rules().len(), 2400);
    let start = [vec![1], vec![0; 299]].concat();
    assert_eq!(solve(&wide, &start).totals, Totals { forests: 300, moves: 2400, stable: 0 });
}

#[test]
fn plays_round_a_cycle_are_infinitely_many() {
    let chameleons = builtin("chameleons");
    let count = |start| {
        Search::new(&chameleons, &chameleons.forest(start).unwrap()).count().unwrap().unwrap().plays
    };
    assert_eq!([count([1, 2, 4]), count([1, 2, 3])], [Count::Infinite, Count::Finite(0_u8.into())]);
}

#[test]
fn odds_stay_accurate_where_play_lingers() {
    let urn = puzzle(
        "species a b | a + b -> 2a | 2a + b -> a + 2b @ 3 | a + 2b -> 2a + b @ 3 | a + b -> 2b @ 2",
    );
    let search = Search::new(&urn, &urn.forest([40, 40]).unwrap());
    let (rounded, exact) =
        (search.odds::<f64>().unwrap().unwrap(), search.odds::<BigRational>().unwrap().unwrap());
    assert_eq!(rounded.outcomes.len(), 2);
    for ((_, rounded), (_, exact)) in rounded.outcomes.iter().zip(&exact.outcomes) {
        assert!((rounded / exact.to_f64().unwrap() - 1.0).abs() < 1e-10);
    }
}
