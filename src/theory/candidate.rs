//! One case while it is fitted, and the ways to choose its tests.
//!
//! A piece is *sound* where it is not below the cost, and *tight* where it equals it. Tests keep a
//! case to where it is sound. They are shortlisted on a sample of the rows, and then counted on all.

use std::cmp::Reverse;

use itertools::Itertools;

use super::cases::{Case, Piece};
use super::guards::Tests;
use super::renamings::Renamings;
use super::set::BitSet;
use super::target::Table;

/// How many rows of a set are looked at for a shortlist.
const SAMPLE: usize = 200;
const SHORTLIST: usize = 8;
/// How many tests that suit the sample are tried on all rows, to fill a shortlist.
const MOST_TRIED: usize = 64;

/// The upper envelope of some pieces, which is their `max`, with where it is tight and unsound.
#[derive(Clone)]
pub struct Envelope {
    pub pieces: Vec<Piece>,
    pub tight: BitSet,
    pub unsound: BitSet,
}

impl Envelope {
    pub fn max(&self, other: &Self) -> Self {
        let [own, others] = [self, other].map(|envelope| envelope.tight.or(&envelope.unsound));
        let unsound = self.unsound.and(&other.unsound);
        let pieces = self.pieces.iter().chain(&other.pieces).unique().cloned().collect();
        Self { pieces, tight: own.and(&others).without(&unsound), unsound }
    }

    pub fn renamed(&self, renamings: &Renamings, renaming: usize) -> Self {
        let piece = |own: &Piece| Piece { form: renamings.form(renaming, &own.form), ..*own };
        Self {
            pieces: self.pieces.iter().map(piece).collect(),
            tight: renamings.set(renaming, &self.tight),
            unsound: renamings.set(renaming, &self.unsound),
        }
    }
}

/// A case that is sound wherever its tests hold.
#[derive(Clone)]
pub struct Candidate {
    pub envelope: Envelope,
    pub tests: Vec<usize>,
    /// Where its tests hold and it is tight.
    pub own: BitSet,
    /// Where that is so under some renaming.
    pub covers: BitSet,
}

impl Candidate {
    pub fn length(&self) -> usize {
        Case::length_of(self.envelope.pieces.len(), self.tests.len())
    }
}

pub fn total_length(cases: &[Candidate]) -> usize {
    cases.iter().map(Candidate::length).sum()
}

/// The rows to fit to, each with its cost.
pub struct Fitter<'a> {
    pub rows: &'a Table,
    pub renamings: &'a Renamings,
    pub tests: Tests,
    /// The rows whose cost is not `never`.
    pub finite: BitSet,
}

impl Fitter<'_> {
    pub fn envelope(&self, pieces: Vec<Piece>) -> Envelope {
        let excess = self.rows.iter().map(|(forest, cost)| {
            pieces.iter().map(|piece| piece.compare(forest, *cost)).max().expect("it has a piece")
        });
        let excess = excess.collect_vec();
        Envelope {
            tight: BitSet::of(&excess, |excess| excess.is_eq()),
            unsound: BitSet::of(&excess, |excess| excess.is_lt()),
            pieces,
        }
    }

    fn candidate(&self, envelope: Envelope, tests: Vec<usize>) -> Candidate {
        let own = self.tests.within(&envelope.tight, &tests);
        Candidate { covers: self.renamings.closure(&own), own, envelope, tests }
    }

    pub fn case(&self, candidate: Candidate) -> Case {
        let tests = candidate.tests.iter().map(|&at| self.tests.test(at).clone()).collect();
        Case { tests, pieces: candidate.envelope.pieces }
    }

    /// A case of an earlier fit, if it is still sound.
    pub fn revive(&self, case: &Case) -> Option<Candidate> {
        let tests: Vec<usize> =
            case.tests.iter().map(|test| self.tests.number_of(test)).collect::<Option<_>>()?;
        let envelope = self.envelope(case.pieces.clone());
        let is_sound = self.tests.within(&envelope.unsound, &tests).is_empty();
        is_sound.then(|| self.candidate(envelope, tests))
    }

    /// Adds the test with the greatest information gain, until nothing unsound is left. Every test
    /// holds at the rows `kept`.
    pub fn make_sound(
        &self,
        envelope: Envelope,
        wanted: &BitSet,
        kept: &[usize],
    ) -> Option<Candidate> {
        let kept = self.tests.count(kept);
        let usable = (0..self.tests.len()).filter(|&at| kept.passing(at) == kept.len).collect_vec();
        let mut good = envelope.tight.and(wanted);
        let mut bad = envelope.unsound.clone();
        let mut tests = Vec::new();
        while !bad.is_empty() {
            let [all_good, all_bad] = [&good, &bad].map(|set| set.count() as f32);
            let impurity = |good: f32, bad: f32| (1.0 + bad / good).ln();
            let before = impurity(all_good, all_bad);
            // Positive floats are in the order of their bits.
            let gain = |good, bad| (good * (before - impurity(good, bad))).max(0.0).to_bits();
            let [some_good, some_bad] = [&good, &bad].map(|set| self.tests.sample(set, SAMPLE));
            let good_weight = all_good / some_good.len as f32;
            let bad_weight = all_bad / some_bad.len as f32;
            let estimates = usable.iter().filter_map(|&at| {
                let good = Some(some_good.passing(at)).filter(|&good| good > 0)?;
                let bad = Some(some_bad.passing(at)).filter(|&bad| bad < some_bad.len)?;
                Some((Reverse(gain(good as f32 * good_weight, bad as f32 * bad_weight)), at))
            });
            let test = estimates.k_smallest(SHORTLIST).map(|(_, at)| at).min_by_key(|&at| {
                let [good, bad] = [&good, &bad].map(|set| set.count_common(self.tests.passing(at)));
                (Reverse(gain(good as f32, bad as f32)), at)
            })?;
            good = good.and(self.tests.passing(test));
            bad = bad.and(self.tests.passing(test));
            tests.push(test);
        }
        Some(self.loosen(envelope, tests, wanted))
    }

    /// Drops each test that is not needed, and swaps each for one that covers more or is plainer.
    pub fn loosen(&self, envelope: Envelope, mut tests: Vec<usize>, wanted: &BitSet) -> Candidate {
        let mut unchanged = 0;
        while unchanged < tests.len() {
            let own = tests.remove(0);
            let bad = self.tests.within(&envelope.unsound, &tests);
            if bad.is_empty() {
                unchanged = 0;
                continue;
            }
            let tight = self.tests.within(&envelope.tight, &tests);
            let good = tight.and(wanted);
            let samples = [&good, &tight].map(|set| self.tests.sample(set, SAMPLE));
            let estimate = |at| (samples.each_ref().map(|some| Reverse(some.passing(at))), at);
            let some_bad = self.tests.sample(&bad, SAMPLE);
            let fitting = (0..self.tests.len()).filter(|&at| some_bad.passing(at) == 0);
            let fitting = fitting.map(estimate).k_smallest(MOST_TRIED).map(|(_, at)| at);
            let fitting = fitting.filter(|&at| !bad.intersects(self.tests.passing(at)));
            let merit = |at| {
                ([&good, &tight].map(|set| Reverse(set.count_common(self.tests.passing(at)))), at)
            };
            let (_, better) = fitting.take(SHORTLIST).map(merit).fold(merit(own), Ord::min);
            unchanged = if better == own { unchanged + 1 } else { 0 };
            tests.push(better);
        }
        self.candidate(envelope, tests)
    }

    /// Finds up to `most` tests under which `envelope` is sound and covers all of `needed`, by a
    /// greedy set cover.
    pub fn cover(&self, envelope: Envelope, needed: &BitSet, most: usize) -> Option<Candidate> {
        if !needed.is_subset(&envelope.tight) {
            return None;
        }
        let some = self.tests.sample(needed, SAMPLE);
        let mut usable =
            (0..self.tests.len()).filter(|&at| some.passing(at) == some.len).collect_vec();
        let mut bad = envelope.unsound.clone();
        let mut tests = Vec::new();
        while !bad.is_empty() {
            // Loosening may drop a test or two.
            if tests.len() >= most + 2 {
                return None;
            }
            let some_bad = self.tests.sample(&bad, SAMPLE);
            usable.sort_unstable_by_key(|&at| (some_bad.passing(at), at));
            let useful =
                usable.iter().copied().take_while(|&at| some_bad.passing(at) < some_bad.len);
            let useful = useful.filter(|&at| needed.is_subset(self.tests.passing(at)));
            let left = |&at: &usize| (bad.count_common(self.tests.passing(at)), at);
            let test = useful.take(SHORTLIST).min_by_key(left)?;
            bad = bad.and(self.tests.passing(test));
            tests.push(test);
        }
        Some(self.loosen(envelope, tests, needed)).filter(|found| found.tests.len() <= most)
    }
}
