//! Drops, shortens and merges cases for as long as the table stays covered.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::quality::FixedState;
use itertools::Itertools;

use super::candidate::{Candidate, Fitter, total_length};
use super::set::BitSet;

/// The rows that one case covers and no other, and those that just two cover.
struct Coverage {
    once: BitSet,
    twice: BitSet,
}

impl Coverage {
    fn of(fitter: &Fitter, cases: &[Candidate]) -> Self {
        let mut never = fitter.finite.clone();
        let mut once = never.without(&never);
        let mut twice = once.clone();
        for Candidate { covers, .. } in cases {
            twice = twice.without(covers).or(&once.and(covers));
            once = once.without(covers).or(&never.and(covers));
            never = never.without(covers);
        }
        Self { once, twice }
    }

    /// The rows that no other cases cover.
    fn only_by(&self, a: &Candidate, b: &Candidate) -> BitSet {
        self.once.and(&a.covers.or(&b.covers)).or(&self.twice.and(&a.covers).and(&b.covers))
    }
}

/// The hashes of the merges that have failed, with the rows that they had to cover.
type Failures = HashSet<u64>;

impl Fitter<'_> {
    pub fn shorten(&self, cases: &mut Vec<Candidate>, should_stop: &dyn Fn() -> bool) {
        let mut failures = Failures::default();
        let mut before = usize::MAX;
        while total_length(cases) < before && !should_stop() {
            before = total_length(cases);
            self.trim_each(cases);
            self.merge_pairs(cases, &mut failures, should_stop);
        }
    }

    fn trim_each(&self, cases: &mut Vec<Candidate>) {
        cases.sort_by_cached_key(|case| std::cmp::Reverse(case.covers.count()));
        for at in (0..cases.len()).rev() {
            let needed = Coverage::of(self, cases).once.and(&cases[at].own);
            if needed.is_empty() {
                cases.remove(at);
            } else if let Some(shorter) = self.trim(&cases[at], &needed) {
                cases[at] = shorter;
            }
        }
    }

    /// A shorter case that covers `needed`.
    fn trim(&self, case: &Candidate, needed: &BitSet) -> Option<Candidate> {
        let Candidate { envelope, tests, .. } = case;
        let pieces = &envelope.pieces;
        let fewer = pieces.iter().cloned().combinations(pieces.len() - 1);
        let mut fewer = fewer.filter(|pieces| !pieces.is_empty());
        let lighter =
            fewer.find_map(|pieces| self.cover(self.envelope(pieces), needed, tests.len()));
        // A `max` with a renaming of itself can take the place of a comparison.
        let renamed = (1..self.renamings.len()).map(|each| envelope.renamed(self.renamings, each));
        let envelopes = [envelope.clone()].into_iter().chain(renamed.map(|own| envelope.max(&own)));
        let mut envelopes = envelopes.filter(|own| own.pieces.len() <= pieces.len() + 1);
        let most = tests.len().checked_sub(1);
        lighter.or_else(|| envelopes.find_map(|own| self.cover(own, needed, most?)))
    }

    fn merge_pairs(
        &self,
        cases: &mut Vec<Candidate>,
        failures: &mut Failures,
        should_stop: &dyn Fn() -> bool,
    ) {
        let mut coverage = Coverage::of(self, cases);
        for last in (1..cases.len()).rev() {
            if should_stop() {
                return;
            }
            let merged = (0..last).find_map(|first| {
                let needed = coverage.only_by(&cases[first], &cases[last]);
                let key = (&cases[first].envelope.pieces, &cases[last].envelope.pieces, &needed);
                let is_new = failures.insert(FixedState::default().hash_one(key));
                let merged = is_new.then(|| self.merge(&cases[first], &cases[last], &needed));
                Some((first, merged.flatten()?))
            });
            if let Some((first, merged)) = merged {
                cases[first] = merged;
                cases.remove(last);
                coverage = Coverage::of(self, cases);
            }
        }
    }

    /// One case for the rows that need `a` or `b`, if it is shorter than the two.
    fn merge(&self, a: &Candidate, b: &Candidate, needed: &BitSet) -> Option<Candidate> {
        (0..self.renamings.len()).find_map(|renaming| {
            let needed = needed.and(&a.own.or(&self.renamings.set(renaming, &b.own)));
            let second = b.envelope.renamed(self.renamings, renaming);
            let both = a.envelope.max(&second);
            [a.envelope.clone(), second, both].into_iter().find_map(|envelope| {
                let merged = self.cover(envelope, &needed, a.tests.len() + b.tests.len())?;
                (merged.length() < a.length() + b.length()).then_some(merged)
            })
        })
    }
}
