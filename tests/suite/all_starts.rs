//! Counts and odds from all starts of a sweep: against their definitions in exact fractions, on
//! every path, and against known answers.

pub mod definitions;

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use magic_forest::{
    Amount, BigRational, Error, FastPath, Forest, Paths, Puzzle, Settings, Sweep, Vectors,
};
use num_traits::Signed;

use self::definitions::{Definitions, Exact};
use crate::support::*;

const QUANTITIES: [&str; 6] = [
    "plays",
    "strategies",
    "duration",
    "time",
    "chance(s0 % 3 == 2 or stable and N % 2 == 1)",
    "mean(if s0 == 3 then never else 2 * s0 - N + 1)",
];

fn with(paths: Paths) -> Settings {
    Settings { paths, ..Settings::default() }
}

fn try_amounts(sweep: &Sweep, puzzle: &Puzzle, text: &str) -> Result<Vec<(Forest, Amount)>, Error> {
    let mut all = Vec::new();
    sweep.for_each_amount(&puzzle.quantity(text)?, |forest, amount| {
        all.push((forest.clone(), amount));
    })?;
    Ok(all)
}

fn amounts(puzzle: &Puzzle, max: u64, text: &str, settings: &Settings) -> Vec<Amount> {
    let all = try_amounts(&Sweep::new(puzzle, max).with(settings), puzzle, text).unwrap();
    all.into_iter().map(|(_, amount)| amount).collect()
}

/// The value at one forest, from a sweep up to `max`.
fn up_to(max: u64, puzzle: &Puzzle, counts: &[u64], text: &str) -> Amount {
    let mut found = None;
    let visit = |forest: &Forest, amount| {
        if **forest == *counts {
            found = Some(amount);
        }
    };
    Sweep::new(puzzle, max).for_each_amount(&puzzle.quantity(text).unwrap(), visit).unwrap();
    found.unwrap()
}

fn at(puzzle: &Puzzle, counts: &[u64], text: &str) -> Amount {
    up_to(counts.iter().sum(), puzzle, counts, text)
}

/// Whether the true value lies within the bound, and the bound leaves nine digits.
fn is_right(amount: &Amount, exact: &BigRational) -> bool {
    let Amount::Real(real) = amount else { return false };
    let [value, error] = [real.to_f64(), real.error().to_f64()].map(Option::unwrap);
    let fraction = |number| BigRational::from_float(number).unwrap();
    (fraction(value) - exact).abs() <= fraction(error) && error <= 1e-9 * value.abs().max(1.0)
}

#[track_caller]
fn assert_is(amount: Amount, fraction: &str) {
    assert!(is_right(&amount, &fraction.parse().unwrap()), "{amount:?} is not {fraction}");
}

fn assert_as_defined(puzzle: &Puzzle, max: u64, seen: &mut Vec<(usize, &'static str)>) {
    let graph = Sweep::new(puzzle, max).graph().unwrap();
    let definitions = Definitions::new(&graph);
    let expected = [
        definitions.plays(),
        definitions.strategies(),
        definitions.waiting(|total| total.clone()),
        definitions.waiting(|_| BigRational::from_integer(1.into())),
        definitions.chance(|forest| {
            forest[0] % 3 == 2 || puzzle.is_stable(forest) && forest.population() % 2 == 1
        }),
        definitions.mean(|forest| {
            (forest[0] != 3).then(|| 2 * forest[0] as i64 - forest.population() as i64 + 1)
        }),
    ];
    let long_rows = with(Paths::default().force(FastPath::LongRows, true));
    let routes = [Settings::default(), long_rows, reference()];
    for ((number, text), settings) in iproduct!(QUANTITIES.iter().enumerate(), &routes) {
        let found = amounts(puzzle, max, text, settings);
        for (place, (found, exact)) in found.iter().zip_eq(&expected[number]).enumerate() {
            let agrees = match exact {
                Exact::Fraction(fraction) => is_right(found, fraction),
                Exact::Count(count) => found.to_string() == count.to_string(),
                Exact::Word(word) => found.to_string() == *word,
            };
            assert!(agrees, "{text} at {place}: {found:?}, {exact:?} in {}", puzzle.source());
            seen.push((number, if let Exact::Word(word) = exact { word } else { "a number" }));
        }
    }
}

#[test]
fn each_measure_agrees_with_its_definition_on_every_kind_of_rules() {
    let mut random = Rng::with_seed(12);
    let mut seen = Vec::new();
    for (_, (species, max), kind) in iproduct!(0..4, [(1, 12), (2, 7), (3, 5), (4, 3)], KINDS) {
        assert_as_defined(&random_puzzle(&mut random, species, kind), max, &mut seen);
    }
    // Each can be a number or unknown, and four of them infinite or `never`.
    assert_eq!(seen.into_iter().unique().count(), 6 + 6 + 4);
}

#[test]
fn weights_that_are_no_small_whole_numbers_keep_their_bounds() {
    let rates = "s0 + s1 -> s0 @ 1/4294967311 | 3 s1 -> s0 @ 7/4294967357";
    for more in ["s0 -> 0 @ 0.3", "s0 <-> s1", "s0 -> s0 | s0 -> s1 | 2 s1 -> 2 s0"] {
        assert_as_defined(
            &puzzle(&format!("species s0 s1 | {rates} | {more}")),
            6,
            &mut Vec::new(),
        );
    }
}

#[test]
fn odds_have_the_same_bits_on_every_path() {
    let mut random = Rng::with_seed(13);
    let [on, off] = [true, false].map(|is_on| Paths::default().force(FastPath::VectorOdds, is_on));
    let mut all = Vectors::available().map(|each| on.clone().force_vectors(each)).collect_vec();
    all.extend([true, false].map(|is_on| on.clone().force(FastPath::LongRows, is_on)));
    // Rows of several parts, tables, and layers of several stretches.
    for (species, max) in [(2, 530), (3, 40), (7, 13)] {
        let puzzle = random_puzzle(&mut random, species, KINDS[0]);
        for text in &QUANTITIES[3..] {
            let wide = on_threads(1, || amounts(&puzzle, max, text, &with(off.clone())));
            for (number, paths) in all.iter().enumerate() {
                let settings = with(paths.clone());
                let found = on_threads(1 + number % 3, || amounts(&puzzle, max, text, &settings));
                assert!(found == wide, "{text} by {paths:?} in {}", puzzle.source());
            }
        }
    }
    assert_eq!([on, off].map(|paths| paths.was_taken(FastPath::VectorOdds)), [true, false]);
}

#[test]
fn the_classic_puzzle_has_its_known_values() {
    let classic = builtin("classic");
    let plays = (0..7).map(|n| at(&classic, &[n, n, n], "plays").to_string()).join(" ");
    assert_eq!(plays, "1 3 21 255 4053 74343 1487181");
    assert_is(at(&classic, &[2, 2, 2], "duration"), "26/7");
    assert_is(at(&classic, &[3, 3, 3], "duration"), "2559/385");
    assert_is(at(&classic, &[20, 20, 20], "chance(stable and lions > 0)"), "1/3");
    assert_is(at(&classic, &[3, 3, 3], "duration + mean(N) - N"), "0");
}

#[test]
fn relatives_have_their_published_values() {
    // Perron, Vasudevan and Vojnović (2009) give the chance; the time is Storm's, in sound mode.
    let majority = builtin("approximate-majority");
    assert_is(at(&majority, &[30, 20, 0], "chance(no == N)"), "10724743515845/140737488355328");
    assert!(at(&majority, &[30, 20, 0], "time").to_string().starts_with("0.20838"));
    // Moran's formula, (1 - 1/r) / (1 - 1/r^N).
    let moran = puzzle("species m w | m + w -> 2 m @ 1.01 | m + w -> 2 w");
    let fitness = BigRational::new(101.into(), 100.into());
    let fixation = |power: i32| fitness.pow(0) - fitness.pow(-power);
    assert!(is_right(&at(&moran, &[1, 99], "chance(w == 0)"), &(fixation(1) / fixation(100))));
    // Knuth and McCarthy's pills.
    let pills = puzzle("species w h | 2 w -> w + h @ 2 | w -> h | w + h -> w");
    assert_is(at(&pills, &[3, 2], "mean(N)"), "7/3");
    assert_is(at(&pills, &[10, 5], "mean(N)"), "93791/27720");
    // Codeforces 148D.
    let mice = puzzle(
        "species w b p d j P D | p + w -> P | p + b -> d | d + w -> D | d + b -> j | j + w -> p | j + b -> p",
    );
    assert_is(at(&mice, &[5, 5, 1, 0, 0, 0, 0], "chance(P > 0)"), "83/126");
}

#[test]
fn a_chance_past_the_range_of_a_float_keeps_its_size() {
    // The one `b` outlasts each `a` with the chance 1/10.
    let lowering = puzzle("species a b | a + b -> b | a + b -> a @ 9");
    assert_eq!(at(&lowering, &[452, 1], "chance(a == 0)").to_string(), "1e-452");
    assert_eq!(at(&lowering, &[452, 1], "mean(-b)").to_string(), "-1e-452");
    assert_eq!(at(&lowering, &[452, 1], "chance(b == 2)").to_string(), "0");
    let idling = puzzle("species a b | a + b -> b | a + b -> a @ 999999999 | a + b -> a + b");
    assert_eq!(at(&idling, &[50, 1], "chance(a == 0)").to_string(), "1e-450");
    // 1 / C(1200, 600), whose weight alone is past that range.
    let crowd = puzzle("species a | 600 a -> 0 | 1200 a -> a");
    assert!(at(&crowd, &[1200], "chance(a == 1)").to_string().ends_with("e-360"));
}

#[test]
fn a_move_that_changes_nothing_is_a_move() {
    let idling = puzzle("species a | a -> a @ 3 | a -> 0");
    assert_is(at(&idling, &[2], "duration"), "8");
    assert_is(at(&idling, &[2], "time"), "3/2");
    assert_eq!(at(&idling, &[2], "plays").to_string(), "infinite");
    assert_eq!(at(&idling, &[2], "strategies").to_string(), "1");
}

#[test]
fn only_what_depends_on_the_bound_is_unknown() {
    let walk = puzzle("species a | a -> 2 a | a -> 0");
    assert_is(up_to(9, &walk, &[3], "chance(a == 9)"), "1/3");
    assert_eq!(up_to(9, &walk, &[3], "chance(a == 0)"), Amount::Unknown);
    assert_eq!(up_to(9, &walk, &[3], "chance(a == 9 and best == 0)"), Amount::Unknown);
    assert_eq!(up_to(9, &walk, &[3], "plays").to_string(), "infinite");
}

#[test]
fn an_argument_may_hold_measures() {
    // Play that stops in a trap does not settle, and the rest ends with no animals.
    let risky = puzzle("species a x y | a -> 0 @ 3 | a -> x | x <-> y");
    assert_is(at(&risky, &[2, 0, 0], "chance(not can_reach(stable))"), "7/16");
    assert_is(at(&risky, &[2, 0, 0], "chance(ends_in(stable))"), "9/16");
    assert_is(at(&risky, &[2, 0, 0], "mean(best - 1)"), "-1");
    assert_eq!(at(&risky, &[2, 0, 0], "time"), Amount::Never);
    // These plays outgrow the first lanes, and the sweep begins again with wider ones.
    let slow = puzzle("species a b | a -> b | 30 b -> 29 a");
    let found = amounts(&slow, 60, "chance(steps == 0)", &Settings::default());
    assert!(found.iter().all(|amount| amount.to_string() == "1"));
}

#[test]
fn the_plan_says_how_odds_are_found() {
    let explained = |name| {
        let (sender, plans) = std::sync::mpsc::channel();
        let paths = Paths::default().explain(move |plan| sender.send(plan.to_string()).unwrap());
        amounts(&builtin(name), 3, "duration", &with(paths));
        plans.try_iter().join("\n")
    };
    assert!(explained("classic").contains("vector-odds          yes: every rule lowers"));
    assert!(explained("chameleons").contains("odds, from one linear system for each layer"));
}

#[test]
fn an_argument_without_a_value_is_an_error_only_where_it_is_read() {
    for rules in ["species a b | a -> 0", "species a b | a -> 0 | a -> a"] {
        let decay = puzzle(rules);
        let sweep = Sweep::new(&decay, 5);
        assert_is(at(&decay, &[3, 2], "mean(b / (1 - a))"), "2");
        for text in ["mean(6 / (b - 2))", "chance(6 / (b - 2) > a)"] {
            let error = try_amounts(&sweep, &decay, text).unwrap_err().to_string();
            assert!(error.ends_with("divides by zero at the forest (0,2)"), "{error}");
        }
    }
}

#[test]
fn what_cannot_fit_is_refused_with_a_bound_that_can() {
    let settings = Settings { memory: Some(1 << 20), ..Settings::default() };
    for (name, text) in iproduct!(["classic", "chameleons"], ["plays", "time"]) {
        let puzzle = builtin(name);
        let sweep = |max| try_amounts(&Sweep::new(&puzzle, max).with(&settings), &puzzle, text);
        let Err(Error::TooLarge { advice, .. }) = sweep(5000) else { panic!("{name} {text}") };
        let bound = advice.rsplit(' ').next().unwrap().parse().unwrap();
        assert!(bound > 20 && sweep(bound).is_ok(), "{name} {text} {bound}");
    }
}
