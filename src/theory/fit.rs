//! Fits cases to a table of forests and costs, by covering.
//!
//! A piece is *sound* where it is not below the cost, and *tight* where it equals it. The `min` of
//! sound cases is right wherever one is tight. So each round takes the pieces that are tight on
//! most of the forests still uncovered, adds tests to each until it is sound, and keeps the one that
//! covers most. At the end cases are merged and dropped for as long as the table is still covered.

use std::cmp::Reverse;

use itertools::Itertools;
use rayon::prelude::*;

use super::cases::{Case, Piece, Relation, Test};
use super::forms::{self, Forms};
use super::set::Set;
use crate::forest::Forest;

/// The cost of a forest that never settles.
pub const NEVER: i64 = i64::MAX;
const MOST_CASES: usize = 120;
/// How many pieces are given tests in each round.
const CANDIDATES: usize = 24;
/// How large a piece's constant may be, in wholes. Larger ones would only fit the table's edge.
const LARGEST_CONSTANT: i64 = 12;

/// Pieces, with where their `max` is tight and where it is unsound.
#[derive(Clone)]
struct Value {
    pieces: Vec<Piece>,
    tight: Set,
    unsound: Set,
}

impl Value {
    fn max(&self, other: &Self) -> Self {
        let [own, others] = [self, other].map(|value| value.tight.or(&value.unsound));
        let unsound = self.unsound.and(&other.unsound);
        let pieces = self.pieces.iter().chain(&other.pieces).unique().cloned().collect();
        Self { pieces, tight: own.and(&others).without(&unsound), unsound }
    }
}

/// A case. Its tests are given by their places.
#[derive(Clone)]
struct Draft {
    value: Value,
    tests: Vec<usize>,
    covers: Set,
}

pub struct Fit {
    pub cases: Vec<Case>,
    /// The forests of the table for which no case is tight.
    pub uncovered: u64,
}

/// The memory for a table of so many forests.
pub fn bytes(forms: &Forms, species: usize, forests: f64) -> f64 {
    forests * (64 + 8 * species + (tests(forms).len() + 4 * MOST_CASES) / 8) as f64
}

pub fn fit(table: &[(Forest, i64)], forms: &Forms, is_over: &(impl Fn() -> bool + Sync)) -> Fit {
    let tests = tests(forms).into_iter().into_group_map_by(|test| test.form.clone());
    let mut tests: Vec<(Test, Set)> = (tests.into_par_iter())
        .flat_map_iter(|(form, tests)| {
            let values = table.iter().map(|(forest, _)| forms::value(&form, forest)).collect_vec();
            tests.into_iter().map(move |test| {
                (test.clone(), Set::of(&values, |&value| test.relation.holds(value)))
            })
        })
        .collect();
    tests.sort_by_key(|(test, _)| (test.clumsiness(), test.clone()));
    let fitter = Fitter { table, forms, tests, finite: Set::of(table, |(_, cost)| *cost != NEVER) };

    let (mut drafts, mut uncovered) = (Vec::new(), fitter.finite.clone());
    while uncovered.count() > 0 && drafts.len() < MOST_CASES && !is_over() {
        let candidates = fitter.candidates(&uncovered).into_par_iter();
        let sound: Vec<Draft> = candidates
            .filter_map(|piece| fitter.make_sound(fitter.value(vec![piece]), &uncovered))
            .collect();
        let merit = |draft: &Draft| {
            (
                Reverse(draft.covers.count_with(&uncovered)),
                Reverse(draft.covers.count()),
                draft.tests.len(),
            )
        };
        let Some(draft) = sound.into_iter().min_by_key(merit) else { break };
        uncovered = uncovered.without(&draft.covers);
        drafts.push(draft);
    }
    if uncovered.count() == 0 {
        while !is_over() && fitter.simplify(&mut drafts, is_over) {}
    }
    drafts.sort_by_cached_key(|draft| Reverse(draft.covers.count()));
    let case = |draft: Draft| Case {
        tests: draft.tests.iter().map(|&at| fitter.tests[at].0.clone()).collect(),
        pieces: draft.value.pieces,
    };
    Fit { cases: drafts.into_iter().map(case).collect(), uncovered: uncovered.count() }
}

fn tests(forms: &Forms) -> Vec<Test> {
    let bounds = forms.bounds.iter().flat_map(|form| {
        let reach = 6 + 2 * form.iter().map(|weight| weight.abs()).fold(0, i64::max);
        let lowest = if form.iter().all(|&weight| weight >= 0) { 0 } else { -reach };
        let relations = (lowest..=reach).flat_map(|bound| {
            [Relation::Equal(bound), Relation::AtLeast(bound), Relation::AtMost(bound)]
        });
        relations.map(|relation| Test { relation, form: form.clone() })
    });
    let residues = forms.residues.iter().flat_map(|&(ref form, modulus)| {
        let relations =
            (0..modulus).cartesian_product([true, false]).filter(move |&(_, is)| is || modulus > 2);
        relations.map(move |(residue, is)| Test {
            relation: Relation::Residue { modulus, residue, is },
            form: form.clone(),
        })
    });
    bounds.chain(residues).collect()
}

struct Fitter<'a> {
    table: &'a [(Forest, i64)],
    forms: &'a Forms,
    /// Each test with where it holds, the plainest first.
    tests: Vec<(Test, Set)>,
    finite: Set,
}

impl Fitter<'_> {
    fn value(&self, pieces: Vec<Piece>) -> Value {
        let excess = |(forest, cost): &(Forest, i64)| {
            pieces.iter().map(|piece| piece.value(forest)).max().cmp(&Some(*cost))
        };
        let excess = self.table.iter().map(excess).collect_vec();
        Value {
            tight: Set::of(&excess, |excess| excess.is_eq()),
            unsound: Set::of(&excess, |excess| excess.is_lt()),
            pieces,
        }
    }

    /// The pieces that are tight on most of `uncovered`, going by a sample of it.
    fn candidates(&self, uncovered: &Set) -> Vec<Piece> {
        const SAMPLE: u64 = 4_000;
        // A prime stride keeps clear of the classes' periods.
        let stride = [1, 7, 17, 37, 101, 401]
            .into_iter()
            .find(|stride| uncovered.count() / stride <= SAMPLE);
        let sample = uncovered.places().step_by(stride.unwrap_or(1009) as usize).collect_vec();
        let pieces = self.forms.costs.iter().flat_map(|&(ref form, divisor)| {
            let reach = LARGEST_CONSTANT * divisor;
            let mut exact = vec![0; 2 * reach as usize + 1];
            for (forest, cost) in sample.iter().map(|&place| &self.table[place]) {
                let constant = cost * divisor - forms::value(form, forest);
                if constant.abs() <= reach {
                    exact[(constant + reach) as usize] += 1;
                }
            }
            // Rounding down lets a piece serve the exact constants just below its own.
            let own = (0..exact.len()).filter(|&at| exact[at] > 0).map(|at| {
                let tight: usize =
                    exact[(at + 1).saturating_sub(divisor as usize)..=at].iter().sum();
                (tight, Piece { form: form.clone(), divisor, constant: at as i64 - reach })
            });
            own.collect_vec()
        });
        let plainness =
            |piece: &Piece| forms::size(&piece.form) + piece.divisor + piece.constant.abs();
        let ranked = pieces.sorted_by_key(|(tight, piece)| (Reverse(*tight), plainness(piece)));
        ranked.take(CANDIDATES).map(|(_, piece)| piece).collect()
    }

    fn within(&self, set: &Set, tests: impl IntoIterator<Item = usize>) -> Set {
        tests.into_iter().fold(set.clone(), |set, test| set.and(&self.tests[test].1))
    }

    fn draft(&self, value: Value, tests: Vec<usize>) -> Draft {
        Draft { covers: self.within(&value.tight, tests.iter().copied()), value, tests }
    }

    /// Adds the test that tells most, by Quinlan's gain, until nothing unsound is left.
    fn make_sound(&self, value: Value, wanted: &Set) -> Option<Draft> {
        let (mut good, mut bad, mut tests) =
            (value.tight.and(wanted), value.unsound.clone(), Vec::new());
        while bad.count() > 0 {
            let purity = |good: u64, bad: u64| (good as f64 / (good + bad) as f64).ln();
            let (all_bad, before) = (bad.count(), purity(good.count(), bad.count()));
            let gains = self.tests.iter().enumerate().filter_map(|(at, (_, holds))| {
                let good = Some(good.count_with(holds)).filter(|&good| good > 0)?;
                let bad = Some(bad.count_with(holds)).filter(|&bad| bad < all_bad)?;
                Some((at, good as f64 * (purity(good, bad) - before)))
            });
            let (test, _) = gains.min_by(|a, b| b.1.total_cmp(&a.1))?;
            (good, bad) = (self.within(&good, [test]), self.within(&bad, [test]));
            tests.push(test);
        }
        Some(self.loosen(value, tests, wanted))
    }

    /// Drops each test that is not needed, and swaps each for one that covers more or is plainer.
    fn loosen(&self, value: Value, mut tests: Vec<usize>, wanted: &Set) -> Draft {
        let mut unchanged = 0;
        while unchanged < tests.len() {
            let own = tests.remove(0);
            let [bad, tight] =
                [&value.unsound, &value.tight].map(|set| self.within(set, tests.iter().copied()));
            let good = tight.and(wanted);
            let fitting = (0..self.tests.len()).filter(|&at| !bad.meets(&self.tests[at].1));
            let merit =
                |&at: &usize| [&good, &tight].map(|set| Reverse(set.count_with(&self.tests[at].1)));
            let better = (bad.count() > 0).then(|| fitting.min_by_key(merit)).flatten();
            unchanged = if better == Some(own) { unchanged + 1 } else { 0 };
            tests.extend(better);
        }
        self.draft(value, tests)
    }

    /// Tests under which `value` is sound and covers all of `needed`, if there are any.
    fn cover(&self, value: Value, needed: &Set) -> Option<Draft> {
        if !needed.is_within(&value.tight) {
            return None;
        }
        let usable = (0..self.tests.len()).filter(|&at| needed.is_within(&self.tests[at].1));
        let (usable, mut bad, mut tests) =
            (usable.collect_vec(), value.unsound.clone(), Vec::new());
        while bad.count() > 0 {
            let test =
                usable.iter().copied().min_by_key(|&at| bad.count_with(&self.tests[at].1))?;
            let left = self.within(&bad, [test]);
            (left != bad).then_some(())?;
            bad = left;
            tests.push(test);
        }
        Some(self.loosen(value, tests, needed))
    }

    /// Drops, shortens or merges cases in one pass, and says whether anything changed.
    fn simplify(&self, drafts: &mut Vec<Draft>, is_over: &impl Fn() -> bool) -> bool {
        let length = |drafts: &[Draft]| {
            drafts
                .iter()
                .map(|draft| 2 + draft.tests.len() + draft.value.pieces.len())
                .sum::<usize>()
        };
        let before = length(drafts);
        let needed = |drafts: &[Draft], of: &[usize]| {
            let others = drafts.iter().enumerate().filter(|(at, _)| !of.contains(at));
            others.fold(self.finite.clone(), |needed, (_, other)| needed.without(&other.covers))
        };
        for at in (0..drafts.len()).rev() {
            let own = needed(drafts, &[at]);
            if own.count() == 0 {
                drafts.remove(at);
            } else if let Some(anew) = self
                .cover(drafts[at].value.clone(), &own)
                .filter(|anew| anew.tests.len() < drafts[at].tests.len())
            {
                drafts[at] = anew;
            }
        }
        for (a, b) in (0..drafts.len()).rev().flat_map(|b| (0..b).map(move |a| (a, b))) {
            if b >= drafts.len() || is_over() {
                continue;
            }
            let (first, second) = (&drafts[a].value, &drafts[b].value);
            let own = needed(drafts, &[a, b]);
            let merged = [first.clone(), second.clone(), first.max(second)]
                .into_iter()
                .find_map(|value| self.cover(value, &own));
            if let Some(merged) = merged.filter(|merged| {
                length(std::slice::from_ref(merged))
                    < length(&drafts[a..=a]) + length(&drafts[b..=b])
            }) {
                drafts[a] = merged;
                drafts.remove(b);
            }
        }
        length(drafts) < before
    }
}
