//! A goal, or species that never change, do not push a search off its fast paths.

use itertools::Itertools;
use magic_forest::{
    Approach, BigRational, FastPath, Part, Paths, Search, Settings, Starts, Sweep, Table, Value,
};

use crate::search_paths::{forcing, puzzles};
use crate::support::*;

#[test]
fn lines_find_the_nearest_goal_in_any_layer() {
    use FastPath::*;
    let mut taken = [0; 2];
    for (mut random, puzzle) in puzzles(13, 12, &[3]) {
        let start = random_forest(&mut random, &puzzle, 40);
        let text = format!("s0 < {} and 60 / (N + s1 - 3) % 5 == 2", start[0] / 2);
        let goal = puzzle.claim(&text).unwrap();
        let end =
            |settings: &Settings| match Search::new(&puzzle, &start).with(settings).until(&goal) {
                Ok(Approach::Reached(forest, way)) => Some(Ok(Some((forest, way.steps())))),
                Ok(Approach::Unreachable) => Some(Ok(None)),
                Ok(Approach::Incomplete(_)) => None,
                Err(fault) => Some(Err(fault.to_string())),
            };
        let settings = forcing(&[(Runs, false), (Lines, true), (Checkpoints, true)]);
        let settings = Settings { memory: Some(30 << 20), ..settings };
        let Some(fast) = end(&settings) else { continue };
        let Some(plain) = end(&Settings { memory: Some(30 << 20), ..reference() }) else {
            continue;
        };
        assert_eq!(fast, plain, "{text} from {start} in {}", puzzle.source());
        taken[0] += usize::from(settings.paths.was_taken(Lines));
        taken[1] += usize::from(settings.paths.was_taken(Checkpoints));
    }
    assert!(taken[0] >= 8 && taken[1] >= 3, "{taken:?}");
}

#[test]
fn a_race_to_a_goal_gives_one_way_at_any_thread_count() {
    let puzzle = builtin("chameleons");
    let search = Search::new(&puzzle, &puzzle.forest([330, 350, 370]).unwrap());
    for (text, by_lines) in [("red > 340", false), ("red == 7 and blue < 9", true)] {
        let goal = puzzle.claim(text).unwrap();
        let settings = Settings::default();
        let [one, three] = [1, 3].map(|threads| {
            on_threads(threads, || search.clone().with(&settings).until(&goal).unwrap())
        });
        assert_eq!(one, three);
        assert_eq!(settings.paths.was_taken(FastPath::Lines), by_lines);
        let plain = search.clone().with(&reference()).until(&goal).unwrap();
        let [fast, plain] = [one, plain].map(|approach| match approach {
            Approach::Reached(forest, way) => (forest, way.steps()),
            other => panic!("{text}: {other:?}"),
        });
        assert_eq!(fast, plain);
    }
}

#[test]
fn values_by_a_sweep_of_the_smaller_puzzle_agree() {
    let texts = [
        "most(s0 + 2 * s5 - N)",
        "least(best + worst + s3)",
        "distance(best - worst < 2 and s4 < 2)",
        "sum(wins(a) + 2 * can_survive(a) for a in species) + distance(stable)",
        "longest",
    ];
    let mut taken = 0;
    for (mut random, puzzle) in puzzles(14, 8, &[6]) {
        let start = random_forest(&mut random, &puzzle, 2);
        let small = Settings { memory: Some(1 << 20), ..Settings::default() };
        let unreduced =
            Settings { paths: Paths::default().force(FastPath::Reduction, false), ..small };
        let whole = Search::new(&puzzle, &start).with(&unreduced);
        let Ok(Ok(explored)) = whole.keep_moves(Part::Search) else { continue };
        let settings =
            Settings { memory: Some(20 << 20), ..forcing(&[(FastPath::SweepForList, true)]) };
        let search = Search::new(&puzzle, &start).with(&settings);
        for text in texts {
            let swept = search.value_by_sweep(&puzzle.expression(text).unwrap(), 1).unwrap();
            let Some(swept) = swept else { continue };
            let mut plain = Vec::new();
            let starts = Starts::new(&puzzle, [start.clone()]).with(&reference());
            Table::new(&puzzle).columns(&[text]).unwrap().write(starts, &mut plain).unwrap();
            let plain = String::from_utf8(plain).unwrap();
            let plain = plain.lines().nth(1).unwrap().parse().map_or(Value::Never, Value::Number);
            assert_eq!(swept, plain, "{text} from {start} in {}", puzzle.source());
            let kept = explored.value(&puzzle.quantity(text).unwrap()).unwrap().unwrap();
            assert_eq!(kept.to_string(), plain.to_string());
            taken += usize::from(settings.paths.was_taken(FastPath::Reduction));
        }
    }
    assert!(taken > 100, "{taken}");
}

#[test]
fn an_idle_catalyst_still_weighs_on_the_odds() {
    let puzzle = puzzle("species i a b c j | 5 j -> a | a + 2 i -> b + 2 i | a -> c");
    let settings = Settings::default();
    let search = Search::new(&puzzle, &puzzle.forest([4, 1, 0, 0, 3]).unwrap()).with(&settings);
    let odds = search.odds::<BigRational>().unwrap().unwrap();
    let odds = odds.outcomes.iter().map(|(forest, chance)| format!("{forest} {chance}"));
    // There are six ways to pick two of the four catalysts.
    assert_eq!(odds.sorted().collect_vec(), ["(4,0,0,1,3) 1/7", "(4,0,1,0,3) 6/7"]);
    assert!(settings.paths.was_taken(FastPath::Reduction));
}

#[test]
fn the_fates_of_a_list_are_those_of_the_reference() {
    let puzzle = builtin("chameleons");
    let (forests, plain): (Vec<_>, Vec<_>) =
        fates(&Sweep::new(&puzzle, 5).with(&reference())).into_iter().rev().unzip();
    assert_eq!(Starts::new(&puzzle, forests).fates().unwrap(), plain);
}
