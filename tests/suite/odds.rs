//! Counts and odds on a network, against exact fractions and known answers.

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use magic_forest::{
    Amount, BigRational, FastPath, Graph, Odds, Part, Paths, Puzzle, Real, Search, Settings,
    WideFloat,
};
use num_bigint::BigInt;
use num_traits::{Signed, Zero};

use crate::all_starts::definitions::{Definitions, Exact};
use crate::support::*;

/// Settings for each way to solve cycles, with the paths that it must take.
fn each_method() -> Vec<(Settings, &'static [FastPath])> {
    use FastPath::{DropFactors, Iteration, SparseLu};
    let only = |paths: &'static [FastPath]| {
        let force = |forced: Paths, path| forced.force(path, paths.contains(&path));
        let forced = [SparseLu, Iteration, DropFactors].into_iter().fold(Paths::default(), force);
        (Settings { paths: forced, ..Settings::default() }, paths)
    };
    vec![only(&[]), only(&[SparseLu]), only(&[SparseLu, DropFactors]), only(&[Iteration])]
}

fn assert_taken(methods: &[(Settings, &[FastPath])]) {
    let paths = [FastPath::SparseLu, FastPath::Iteration, FastPath::DropFactors];
    for ((settings, taken), path) in iproduct!(methods, paths) {
        assert_eq!(settings.paths.was_taken(path), taken.contains(&path), "{path:?} in {taken:?}");
    }
}

fn shown(puzzle: &Puzzle, counts: &[u64], text: &str, settings: &Settings) -> Amount {
    let search = Search::new(puzzle, &puzzle.forest(counts).unwrap()).with(settings);
    let explored = search.keep_moves(Part::Odds).unwrap().unwrap();
    explored.value(&puzzle.quantity(text).unwrap()).unwrap().unwrap()
}

fn numbers<P>(odds: Odds<P>) -> Vec<P> {
    let chances = odds.outcomes.into_iter().map(|(_, chance)| chance);
    chances.chain([odds.never]).chain(odds.expected_survivors).collect()
}

fn decimal(text: &str) -> BigRational {
    let (digits, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let places = digits.split_once('.').map_or(0, |(_, part)| part.len() as i32);
    let whole: BigInt = digits.replace('.', "").parse().unwrap();
    BigRational::from_integer(10.into()).pow(exponent.parse::<i32>().unwrap() - places) * whole
}

/// The true value lies within the bound, and the bound leaves nine digits.
#[track_caller]
fn assert_right(real: Real, exact: &BigRational, context: &str) {
    let (off, error) = match real.to_f64() {
        Some(value) => (BigRational::from_float(value).unwrap() - exact, real.error()),
        None => (decimal(&real.to_string()) - exact, real.size() / whole(1_000_000_000)),
    };
    assert!(WideFloat::from_ratio(&off) <= error, "{real:?} is not {exact}: {context}");
    let scale = if exact.is_zero() { whole(1) } else { real.size() };
    assert!(real.error() * whole(1_000_000_000) <= scale, "{real:?} is too rough: {context}");
}

fn whole(number: i64) -> WideFloat {
    Real::from(number).size()
}

#[test]
fn each_measure_agrees_with_its_definition_by_every_method() {
    let methods = each_method();
    let mut random = Rng::with_seed(12);
    let mut words = Vec::new();
    for (_, species, kind) in iproduct!(0..14, [2, 3], KINDS) {
        let puzzle = random_puzzle(&mut random, species, kind);
        let start = random_forest(&mut random, &puzzle, 3);
        let small = Settings { memory: Some(20_000), ..reference() };
        let graph = Graph::from_start(&puzzle, &start, &small).unwrap();
        if !graph.is_complete() {
            continue;
        }
        let plain = Definitions::new(&graph);
        let mean =
            plain.mean(|end| (end[0] != 3).then(|| 3 * end[0] as i64 - end.population() as i64));
        for (text, expected) in [
            ("plays", plain.plays()),
            ("strategies", plain.strategies()),
            ("duration", plain.waiting(|total| total.clone())),
            ("time", plain.waiting(|_| BigRational::from_integer(1.into()))),
            ("chance(s0 % 4 == 2)", plain.chance(|forest| forest[0] % 4 == 2)),
            ("mean(if s0 == 3 then never else 3 * s0 - N)", mean),
        ] {
            let context = format!("{text} from {start} in {}", puzzle.source());
            for (settings, _) in &methods {
                let amount = shown(&puzzle, &start, text, settings);
                match &expected[0] {
                    Exact::Fraction(exact) => {
                        assert_right(amount.to_real().unwrap(), exact, &context)
                    }
                    Exact::Count(count) => {
                        assert_eq!(amount.to_string(), count.to_string(), "{context}")
                    }
                    Exact::Word(word) => {
                        assert_eq!(amount.to_string(), *word, "{context}");
                        words.push(*word);
                    }
                }
            }
            if let ("chance(s0 % 4 == 2)", Exact::Fraction(exact)) = (text, &expected[0]) {
                let search = Search::new(&puzzle, &start);
                let explored = search.keep_moves(Part::Odds).unwrap().unwrap();
                let goal = puzzle.claim("s0 % 4 == 2").unwrap();
                assert_eq!(explored.exact_chance(&goal).unwrap().as_ref(), Ok(exact), "{context}");
            }
        }
    }
    assert!(words.contains(&"never") && words.contains(&"infinite"));
    assert_taken(&methods);
}

#[test]
fn the_odds_of_every_outcome_agree_with_fractions_by_every_method() {
    let methods = each_method();
    let mut random = Rng::with_seed(13);
    for _ in 0..24 {
        // Each pair of species fights, so there are many cycles and several outcomes.
        let species = random.usize(2..=4);
        let mut text = format!("species s0..s{}", species - 1);
        for (a, b) in iproduct!(0..species, 0..species).filter(|(a, b)| a != b) {
            let rate = ["1", "2", "1/3", "1.01", "1/4294967291", "50"][random.usize(..6)];
            let gives = if random.u8(..8) == 0 { "" } else { "2" };
            text += &format!(" | s{a} + s{b} -> {gives} s{a} @ {rate}");
        }
        let puzzle = puzzle(&text);
        let counts = (0..species).map(|_| 1 + random.u64(..[40, 3, 2][species - 2])).collect_vec();
        let search = Search::new(&puzzle, &puzzle.forest(counts).unwrap());
        let exact = numbers(search.odds::<BigRational>().unwrap().unwrap());
        for (settings, _) in &methods {
            let rounded = search.clone().with(settings).odds::<Real>().unwrap().unwrap();
            for (real, exact) in numbers(rounded).into_iter().zip_eq(&exact) {
                assert_right(real, exact, &text);
            }
        }
    }
    assert_taken(&methods);
}

/// The chance that `no` wins approximate majority (Perron, Vasudevan and Vojnović, 2009).
fn minority_wins(yes: u64, no: u64) -> BigRational {
    let trials = yes + no - 1;
    let ways = (yes..=trials).map(|k| num_integer::binomial(BigInt::from(trials), k.into()));
    BigRational::new(ways.sum(), BigInt::from(2).pow(trials as u32))
}

#[test]
fn approximate_majority_has_its_published_odds_by_every_method() {
    let majority = builtin("approximate-majority");
    assert_eq!(
        minority_wins(30, 20),
        BigRational::new(10724743515845_u64.into(), (1_u64 << 47).into())
    );
    let methods = each_method();
    for ((settings, _), [yes, no]) in iproduct!(&methods, [[30, 20], [118, 2]]) {
        let exact = minority_wins(yes, no);
        let search = Search::new(&majority, &majority.forest([yes, no, 0]).unwrap()).with(settings);
        assert_right(search.odds::<Real>().unwrap().unwrap().outcomes[0].1, &exact, "odds");
        let chance = shown(&majority, &[yes, no, 0], "chance(yes == 0)", settings);
        assert_right(chance.to_real().unwrap(), &exact, "chance");
    }
    assert_taken(&methods);
}

#[test]
#[ignore = "takes some ten seconds"]
fn two_million_forests_fit_in_a_gigabyte_and_have_nine_digits() {
    let majority = builtin("approximate-majority");
    let search = Search::new(&majority, &majority.forest([1100, 900, 0]).unwrap());
    let search = search.with(&Settings { memory: Some(1_000_000_000), ..Settings::default() });
    let (_, chance) = search.odds::<Real>().unwrap().unwrap().outcomes[0];
    assert_right(chance, &minority_wins(1100, 900), "N = 2000");
    assert!(chance.to_string().starts_with("3.78829111"), "{chance}");
}

#[test]
fn values_far_beyond_the_range_of_a_float_are_right_by_every_method() {
    let ruin = puzzle("species w l | w + l -> 2w | w + l -> 2l @ 1000000");
    let odds_against = BigInt::from(1_000_000).pow(60) + 1;
    let exact = BigRational::new(1.into(), odds_against);
    for (settings, _) in each_method() {
        let chance = shown(&ruin, &[60, 60], "chance(l == 0)", &settings);
        assert_right(chance.to_real().unwrap(), &exact, "ruin");
        assert_eq!(chance.to_string(), "1e-360");
    }
}

#[test]
fn an_iteration_that_barely_moves_is_not_believed() {
    // Play swings between two forests some 10^18 times before it leaves, so a sweep changes little.
    let rules = "species a b c d | a -> b @ 1000000000 | b -> a @ 1000000000 | a -> c @ 1/1000000000 | b -> d @ 3/1000000000";
    let swing = puzzle(rules);
    let search = Search::new(&swing, &swing.forest([1, 0, 0, 0]).unwrap());
    let exact = search.odds::<BigRational>().unwrap().unwrap().outcomes.remove(1).1;
    for (settings, _) in each_method() {
        let chance = shown(&swing, &[1, 0, 0, 0], "chance(c == 1)", &settings);
        assert_right(chance.to_real().unwrap(), &exact, "swing");
    }
}

#[test]
fn very_long_play_keeps_its_digits() {
    // Play lasts for a time that is exponential in N, and by symmetry each colour is as likely to win.
    let chameleons = builtin("chameleons");
    let search = Search::new(&chameleons, &chameleons.forest([50, 50, 50]).unwrap());
    let odds = search.odds::<Real>().unwrap().unwrap();
    let chances = odds.outcomes.iter().map(|(_, chance)| chance.to_string()).collect_vec();
    assert_eq!(chances, ["0.333333333333"; 3]);
}

#[test]
fn known_answers_are_printed_with_right_digits() {
    let classic = builtin("classic");
    let show = |puzzle, counts: &[u64], text| {
        shown(puzzle, counts, text, &Settings::default()).to_string()
    };
    let plays = (0..7).map(|n| show(&classic, &[n, n, n], "plays")).join(" ");
    assert_eq!(plays, "1 3 21 255 4053 74343 1487181");
    // 26/7 and 2559/385.
    assert_eq!(show(&classic, &[2, 2, 2], "duration"), "3.71428571429");
    assert_eq!(show(&classic, &[3, 3, 3], "duration"), "6.64675324675");
    // Storm gives 0.208388.
    let majority = builtin("approximate-majority");
    let time: f64 = show(&majority, &[30, 20, 0], "time").parse().unwrap();
    assert_eq!(format!("{time:.6}"), "0.208388");
    // Moran's formula gives 1/101, less a trifle.
    let moran = puzzle("species m w | m + w -> 2m @ 1.01 | m + w -> 2w");
    assert!(show(&moran, &[1, 4999], "chance(w == 0)").starts_with("0.009900990099"));
    // Knuth and McCarthy's pills: 7/3 and 93791/27720.
    let pills = puzzle("species w h | 2w -> w + h @ 2 | w -> h | w + h -> w");
    assert_eq!(show(&pills, &[3, 2], "mean(N)"), "2.33333333333");
    assert_eq!(show(&pills, &[10, 5], "mean(-N)"), "-3.38351370851");
}

#[test]
fn the_princess_wins_with_the_published_chance() {
    // Codeforces 148D.
    let mice = puzzle(
        "species w b p d j P D | p + w -> P | p + b -> d | d + w -> D | d + b -> j | j + w -> p | j + b -> p",
    );
    let search = Search::new(&mice, &mice.forest([5, 5, 1, 0, 0, 0, 0]).unwrap());
    let explored = search.keep_moves(Part::Odds).unwrap().unwrap();
    let chance = explored.exact_chance(&mice.claim("P > 0").unwrap()).unwrap().unwrap();
    assert_eq!(chance.to_string(), "83/126");
}

#[test]
fn shortest_ways_count_every_nearest_goal() {
    let grid = puzzle("species a b | a -> 0 | b -> 0 | a -> a | a + b -> 2b");
    let search = Search::new(&grid, &grid.forest([4, 3]).unwrap());
    let explored = search.keep_moves(Part::Counts).unwrap().unwrap();
    let ways = |text| explored.shortest_ways(&grid.claim(text).unwrap()).unwrap().unwrap();
    let found = ["N == 0", "N == 4", "N == 7", "N == 8"].map(|text| ways(text).to_string());
    assert_eq!(found, ["35", "8", "1", "0"]);
}

#[test]
fn only_digits_that_are_right_are_printed() {
    let real = |text, error| Real::new(WideFloat::from_ratio(&decimal(text)), error);
    for (number, expected) in [
        (real("0.123456789", 1e-5), "0.12346"),
        (real("0.1234500001", 1e-4), "0.123"),
        (real("0.99999999999999", 1e-15), "1"),
        (real("123456.789", 1e-4), "1.23e5"),
        (real("2000", 1e-13), "2000"),
        (real("3.788291114491392e-6", 1e-11), "3.7882911145e-6"),
        (real("2.5e-4000", 1e-12), "2.5e-4000"),
        (real("1", 1e-9) - real("1", 1e-9), "0.00000000"),
        (real("1", 1e-14) - real("1.5", 1e-14), "-0.5"),
        (real("0", 1e-3), "0"),
    ] {
        assert_eq!(number.to_string(), expected);
    }
    let mut random = Rng::with_seed(14);
    for _ in 0..2000 {
        let [a, b, c] =
            [(); 3].map(|()| BigRational::new(random.i32(1..).into(), random.i32(1..).into()));
        let exact = (&a - &b) * &a / &c;
        let [a, b, c] = [a, b, c].map(|fraction| Real::from(&fraction));
        let text = ((a - b) * a).checked_div(c).unwrap().to_string();
        let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        let places = digits.split_once('.').map_or(0, |(_, part)| part.len() as i32);
        let half_unit = decimal(&format!("5e{}", exponent.parse::<i32>().unwrap() - places - 1));
        assert!((decimal(&text) - &exact).abs() <= half_unit, "{text} is not {exact}");
    }
}

#[test]
fn solve_prints_right_digits_and_explains_its_method() {
    let ran = run("solve 30 20 0 -p approximate-majority --odds --json --explain");
    // 10724743515845 / 2^47 is 0.07620388597...
    let printed = ran.json()["outcomes"][0]["probability"].to_string();
    assert!((11..=15).contains(&printed.len()), "{printed}");
    let half_unit = decimal(&format!("5e-{}", printed.len() - 1));
    assert!((decimal(&printed) - minority_wins(30, 20)).abs() <= half_unit, "{printed}");
    assert!(
        ran.err.contains("sparse-lu            yes") && ran.err.contains("iteration  "),
        "{}",
        ran.err
    );
}
