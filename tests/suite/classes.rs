//! Derived invariants and stable families.

use fastrand::Rng;
use itertools::Itertools;
use magic_forest::{Puzzle, Sweep};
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
