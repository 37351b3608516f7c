//! Derived invariants and stable families.

use fastrand::Rng;
use itertools::Itertools;
use magic_forest::{FastPath, Forest, Paths, Puzzle, Settings, Sweep, Verdict};
use num_bigint::BigInt;

use crate::support::*;

fn expressions(puzzle: &Puzzle) -> Vec<String> {
    puzzle.invariants().iter().map(|invariant| invariant.expression(puzzle)).collect()
}

#[test]
fn known_groups() {
    let groups = ["classic", "chameleons", "k-species", "any-third", "ring"]
        .map(|name| builtin(name).class_group());
    assert_eq!(groups, ["Z2 × Z2", "Z × Z3", "Z2 × Z2 × Z4", "1", "Z11"]);
    assert_eq!(expressions(&builtin("weighted")), ["(4*goats + wolves + 3*lions) % 6"]);
    let rotations = puzzle("species g w l | 2a + b -> c for a, b, c in ring");
    assert_eq!(expressions(&rotations), ["(g + 9*w + 11*l) % 14"]);
    assert_eq!(expressions(&puzzle("species a b c | a + b -> 0")), ["c", "a - b"]);
}

#[test]
fn a_modulus_beyond_64_bits_is_exact() {
    let doubling = puzzle("species x1..x100 | 2a -> b for a, b in ring");
    assert_eq!(*doubling.invariants()[0].modulus(), (BigInt::from(1) << 100) - 1);
}

#[test]
fn random_bases_are_kept_by_the_rules_whatever_their_order() {
    let mut random = Rng::with_seed(11);
    for (_, species, kind) in itertools::iproduct!(0..10, 1..7, KINDS) {
        let puzzle = random_puzzle(&mut random, species, kind);
        assert!(
            puzzle
                .invariants()
                .iter()
                .cartesian_product(puzzle.rules())
                .all(|(each, rule)| each.is_kept_by(rule))
        );
        let mut lines = puzzle.source().lines().collect_vec();
        random.shuffle(&mut lines);
        assert_eq!(
            Puzzle::parse("shuffled", &lines.join("\n")).unwrap().invariants(),
            puzzle.invariants()
        );
    }
}

#[test]
fn no_invariant_is_missed() {
    let mut random = Rng::with_seed(12);
    for (_, kind) in itertools::iproduct!(0..15, KINDS) {
        let puzzle = random_puzzle(&mut random, 3, kind);
        let forests = (0..3).map(|_| 0..9_u64).multi_cartesian_product();
        let classes = forests.into_group_map_by(|counts| {
            puzzle.invariants().iter().map(|i| i.value(counts)).collect_vec()
        });
        for (modulus, weights) in (2..8_i64)
            .flat_map(|m| (0..3).map(move |_| 0..m).multi_cartesian_product().map(move |w| (m, w)))
        {
            let change = |rule: &magic_forest::Rule| {
                rule.changes().iter().map(|&(s, by)| weights[s] * by).sum::<i64>()
            };
            if puzzle.rules().iter().all(|rule| change(rule) % modulus == 0) {
                let value = |counts: &Vec<u64>| {
                    counts.iter().zip(&weights).map(|(&c, w)| c as i64 * w).sum::<i64>() % modulus
                };
                assert!(
                    classes.values().all(|class| class.iter().map(value).all_equal()),
                    "{}",
                    puzzle.source()
                );
            }
        }
    }
}

#[test]
fn stable_families_are_just_the_stable_forests() {
    let families = builtin("weighted").stable_families().families;
    assert_eq!(families.iter().join(" "), "(0,0,n) (0,n,0) (n,0,0) (1,n,0)");
    let mut random = Rng::with_seed(13);
    for (_, species, kind) in itertools::iproduct!(0..5, 1..5, KINDS) {
        let puzzle = random_puzzle(&mut random, species, kind);
        let stable = puzzle.stable_families();
        assert!(stable.complete);
        for (forest, _) in fates(&Sweep::new(&puzzle, 8)) {
            assert_eq!(
                stable.families.iter().any(|family| family.contains(&forest)),
                puzzle.is_stable(&forest)
            );
        }
    }
}

#[test]
fn many_species_are_checked_and_classed_up_to_one_animal_as_by_the_reference() {
    let mut random = Rng::with_seed(14);
    let paths = Paths::default().force(FastPath::Orbits, false);
    let swept = Settings { paths, ..Settings::default() };
    let reference = Settings { reference: true, ..Settings::default() };
    for (max, rules, most) in itertools::iproduct!([0, 1], [5, 70, 150, 900], [1, 2, 3]) {
        let mut side = || {
            let animals = (0..random.usize(..=most)).map(|_| format!("x{}", random.usize(1..71)));
            animals.pad_using(1, |_| "0".into()).join(" + ")
        };
        let sides = (0..rules).map(|_| (side(), side())).filter(|(takes, gives)| takes != gives);
        let rules = sides.map(|(takes, gives)| format!("{takes} -> {gives}")).join("|");
        let many = puzzle(&format!("species x1..x70 | {rules}"));
        let forests = fates(&Sweep::new(&many, max)).into_iter().map(|(forest, _)| forest);
        let applying = |forest: Forest| many.rules().iter().filter(|r| r.applies(&forest)).count();
        let moves: usize = forests.map(applying).sum();
        let check = Sweep::new(&many, max).with(&swept).check().unwrap().remove(0);
        assert_eq!((check.checked as usize, check.verdict), (moves, Verdict::Holds), "{rules}");
        let plain = Sweep::new(&many, max).with(&reference).check().unwrap().remove(0);
        assert_eq!((plain.checked, plain.verdict), (check.checked, check.verdict));
    }
}

#[test]
fn a_census_of_many_species_has_the_classes_of_all_the_rules() {
    let chain = (1..70).map(|at| format!("2 x{at} -> x{at} + x{}", at + 1)).join("|");
    let many = puzzle(&format!("species x1..x70 | x1 -> x2 | 3 x1 -> 0 | {chain}"));
    let paths = Paths::default().force(FastPath::Orbits, false);
    let settings = Settings { paths, ..Settings::default() };
    let census = Sweep::new(&many, 1).with(&settings).census().unwrap();
    let classes = census.by_best().map(|(class, _, forests)| (class, forests as usize));
    assert_eq!(classes.collect_vec(), [("c0".to_owned(), 1), ("c1".to_owned(), 70)]);
}

#[test]
fn a_long_ring_has_as_many_classes_as_its_lucas_number_says() {
    // The determinant of `a + b -> c` round a ring of odd length is that Lucas number.
    let start = (BigInt::from(2), BigInt::from(1));
    let (lucas, _) = (0..1001).fold(start, |(now, next), _| (next.clone(), now + next));
    let ring = puzzle("species x1..x1001 | a + b -> c for a, b, c in ring");
    assert_eq!(ring.invariants().iter().map(|each| each.modulus()).product::<BigInt>(), lucas);
}
