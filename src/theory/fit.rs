//! Fits cases to a table of forests and costs by sequential covering, as in FOIL (Quinlan,
//! "Learning logical definitions from relations", 1990).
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
use super::set::BitSet;
use crate::forest::Forest;

/// Forests in order, each with its cost.
pub type Table = Vec<(Forest, i64)>;

/// The cost of a forest that never settles.
pub const NEVER: i64 = i64::MAX;
const MOST_CASES: usize = 120;
/// How many pieces are given tests in each round.
const PIECES_PER_ROUND: usize = 24;
/// How large a piece's constant may be, in wholes. Larger ones would only fit the table's edge.
const LARGEST_CONSTANT: i64 = 12;

/// The upper envelope of some pieces, which is their `max`, with where it is tight and unsound.
#[derive(Clone)]
struct Envelope {
    pieces: Vec<Piece>,
    tight: BitSet,
    unsound: BitSet,
}

impl Envelope {
    fn max(&self, other: &Self) -> Self {
        let [own, others] = [self, other].map(|envelope| envelope.tight.or(&envelope.unsound));
        let unsound = self.unsound.and(&other.unsound);
        let pieces = self.pieces.iter().chain(&other.pieces).unique().cloned().collect();
        Self { pieces, tight: own.and(&others).without(&unsound), unsound }
    }
}

/// A case while it is fitted. Its tests are indices into [`Fitter::tests`].
#[derive(Clone)]
struct Candidate {
    envelope: Envelope,
    tests: Vec<usize>,
    covers: BitSet,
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

pub fn fit(table: &[(Forest, i64)], forms: &Forms, should_stop: &dyn Fn() -> bool) -> Fit {
    let tests = tests(forms);
    // The tests of one form come together, and share its values.
    let by_form = tests.chunk_by(|a, b| a.form == b.form).collect_vec();
    let evaluate = |tests: &&[Test]| {
        let form = &tests[0].form;
        let values = table.iter().map(|(forest, _)| forms::value(form, forest)).collect_vec();
        let holds = |test: &Test| BitSet::of(&values, |&value| test.relation.holds(value));
        tests.iter().map(|test| (test.clone(), holds(test))).collect_vec()
    };
    let evaluated: Vec<_> = by_form.par_iter().map(evaluate).collect();
    let mut tests = evaluated.into_iter().flatten().collect_vec();
    tests.sort_unstable_by(|(a, _), (b, _)| (a.complexity(), a).cmp(&(b.complexity(), b)));
    let fitter =
        Fitter { table, forms, tests, finite: BitSet::of(table, |(_, cost)| *cost != NEVER) };

    let mut cases = Vec::new();
    let mut uncovered = fitter.finite.clone();
    while uncovered.count() > 0 && cases.len() < MOST_CASES && !should_stop() {
        let pieces = fitter.tightest_pieces(&uncovered).into_par_iter();
        let sound: Vec<Option<Candidate>> = pieces
            .map(|piece| fitter.make_sound(fitter.envelope(vec![piece]), &uncovered))
            .collect();
        let merit = |candidate: &Candidate| {
            (
                Reverse(candidate.covers.count_common(&uncovered)),
                Reverse(candidate.covers.count()),
                candidate.tests.len(),
            )
        };
        let Some(candidate) = sound.into_iter().flatten().min_by_key(merit) else { break };
        uncovered = uncovered.without(&candidate.covers);
        cases.push(candidate);
    }
    if uncovered.count() == 0 {
        while !should_stop() && fitter.simplify(&mut cases, should_stop) {}
    }
    cases.sort_by_cached_key(|candidate| Reverse(candidate.covers.count()));
    let case = |candidate: Candidate| Case {
        tests: candidate.tests.iter().map(|&at| fitter.tests[at].0.clone()).collect(),
        pieces: candidate.envelope.pieces,
    };
    Fit { cases: cases.into_iter().map(case).collect(), uncovered: uncovered.count() }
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
    tests: Vec<(Test, BitSet)>,
    /// The forests that settle.
    finite: BitSet,
}

impl Fitter<'_> {
    fn envelope(&self, pieces: Vec<Piece>) -> Envelope {
        let excess = |(forest, cost): &(Forest, i64)| {
            pieces.iter().map(|piece| piece.value(forest)).max().cmp(&Some(*cost))
        };
        let excess = self.table.iter().map(excess).collect_vec();
        Envelope {
            tight: BitSet::of(&excess, |excess| excess.is_eq()),
            unsound: BitSet::of(&excess, |excess| excess.is_lt()),
            pieces,
        }
    }

    /// The pieces that are tight on most of `uncovered`, going by a sample of it.
    fn tightest_pieces(&self, uncovered: &BitSet) -> Vec<Piece> {
        const SAMPLE: u64 = 4_000;
        // A prime stride keeps clear of the classes' periods.
        let stride = [1, 7, 17, 37, 101, 401]
            .into_iter()
            .find(|stride| uncovered.count() / stride <= SAMPLE);
        let sample = uncovered.members().step_by(stride.unwrap_or(1009) as usize).collect_vec();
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
        ranked.take(PIECES_PER_ROUND).map(|(_, piece)| piece).collect()
    }

    /// The members of `set` that pass all of `tests`.
    fn within(&self, set: &BitSet, tests: impl IntoIterator<Item = usize>) -> BitSet {
        tests.into_iter().fold(set.clone(), |set, test| set.and(&self.tests[test].1))
    }

    fn candidate(&self, envelope: Envelope, tests: Vec<usize>) -> Candidate {
        Candidate { covers: self.within(&envelope.tight, tests.iter().copied()), envelope, tests }
    }

    /// Adds the test with the greatest information gain, until nothing unsound is left.
    fn make_sound(&self, envelope: Envelope, wanted: &BitSet) -> Option<Candidate> {
        let mut good = envelope.tight.and(wanted);
        let mut bad = envelope.unsound.clone();
        let mut tests = Vec::new();
        while bad.count() > 0 {
            let purity = |good: u64, bad: u64| (good as f64 / (good + bad) as f64).ln();
            let all_bad = bad.count();
            let before = purity(good.count(), all_bad);
            let gains = self.tests.iter().enumerate().filter_map(|(at, (_, holds))| {
                let good = Some(good.count_common(holds)).filter(|&good| good > 0)?;
                let bad = Some(bad.count_common(holds)).filter(|&bad| bad < all_bad)?;
                Some((at, good as f64 * (purity(good, bad) - before)))
            });
            let (test, _) = gains.min_by(|a, b| b.1.total_cmp(&a.1))?;
            good = self.within(&good, [test]);
            bad = self.within(&bad, [test]);
            tests.push(test);
        }
        Some(self.loosen(envelope, tests, wanted))
    }

    /// Drops each test that is not needed, and swaps each for one that covers more or is plainer.
    fn loosen(&self, envelope: Envelope, mut tests: Vec<usize>, wanted: &BitSet) -> Candidate {
        let mut unchanged = 0;
        while unchanged < tests.len() {
            let own = tests.remove(0);
            let [bad, tight] = [&envelope.unsound, &envelope.tight]
                .map(|set| self.within(set, tests.iter().copied()));
            let good = tight.and(wanted);
            let fitting = (0..self.tests.len()).filter(|&at| !bad.intersects(&self.tests[at].1));
            let merit = |&at: &usize| {
                [&good, &tight].map(|set| Reverse(set.count_common(&self.tests[at].1)))
            };
            // A test that shuts out no unsound forest gets no replacement.
            let better = (bad.count() > 0).then(|| fitting.min_by_key(merit)).flatten();
            unchanged = if better == Some(own) { unchanged + 1 } else { 0 };
            tests.extend(better);
        }
        self.candidate(envelope, tests)
    }

    /// Finds tests under which `envelope` is sound and covers all of `needed`, by a greedy set cover.
    fn cover(&self, envelope: Envelope, needed: &BitSet) -> Option<Candidate> {
        if !needed.is_subset(&envelope.tight) {
            return None;
        }
        let usable = (0..self.tests.len()).filter(|&at| needed.is_subset(&self.tests[at].1));
        let usable = usable.collect_vec();
        let mut bad = envelope.unsound.clone();
        let mut tests = Vec::new();
        while bad.count() > 0 {
            let test =
                usable.iter().copied().min_by_key(|&at| bad.count_common(&self.tests[at].1))?;
            let left = self.within(&bad, [test]);
            if left == bad {
                return None;
            }
            bad = left;
            tests.push(test);
        }
        Some(self.loosen(envelope, tests, needed))
    }

    /// Drops, shortens or merges cases in one pass, and says whether anything changed.
    fn simplify(&self, cases: &mut Vec<Candidate>, should_stop: &dyn Fn() -> bool) -> bool {
        let length = |cases: &[Candidate]| {
            cases
                .iter()
                .map(|candidate| 2 + candidate.tests.len() + candidate.envelope.pieces.len())
                .sum::<usize>()
        };
        let before = length(cases);
        let needed = |cases: &[Candidate], of: &[usize]| {
            let others = cases.iter().enumerate().filter(|(at, _)| !of.contains(at));
            others.fold(self.finite.clone(), |needed, (_, other)| needed.without(&other.covers))
        };
        for at in (0..cases.len()).rev() {
            let own = needed(cases, &[at]);
            if own.count() == 0 {
                cases.remove(at);
            } else if let Some(anew) = self
                .cover(cases[at].envelope.clone(), &own)
                .filter(|anew| anew.tests.len() < cases[at].tests.len())
            {
                cases[at] = anew;
            }
        }
        for (a, b) in (0..cases.len()).rev().flat_map(|b| (0..b).map(move |a| (a, b))) {
            // A merge shortens the list while its pairs are gone through.
            if b >= cases.len() || should_stop() {
                continue;
            }
            let [first, second] = [a, b].map(|at| &cases[at].envelope);
            let own = needed(cases, &[a, b]);
            let merged = [first.clone(), second.clone(), first.max(second)]
                .into_iter()
                .find_map(|envelope| self.cover(envelope, &own));
            if let Some(merged) = merged.filter(|merged| {
                length(std::slice::from_ref(merged)) < length(&cases[a..=a]) + length(&cases[b..=b])
            }) {
                cases[a] = merged;
                cases.remove(b);
            }
        }
        length(cases) < before
    }
}
