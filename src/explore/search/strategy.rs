//! A sequence of moves, kept as runs of one rule.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::forest::Forest;
use crate::puzzle::Puzzle;

/// A sequence of moves. Rules are given by their place in the puzzle.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Strategy {
    runs: Vec<(usize, u64)>,
}

impl Strategy {
    pub(crate) fn from_last_to_first(moves: impl IntoIterator<Item = usize>) -> Self {
        Self::within(u64::MAX, moves.into_iter()).expect("no strategy fills the address space")
    }

    /// As [`Self::from_last_to_first`], unless it takes more than `room` bytes.
    pub(super) fn within(room: u64, moves: impl Iterator<Item = usize>) -> Option<Self> {
        /// Regrouping holds the runs twice.
        const BYTES_PER_RUN: u64 = 2 * size_of::<(usize, u64)>() as u64;
        let mut runs = Vec::new();
        for (times, rule) in moves.dedup_with_count() {
            if runs.len() as u64 * BYTES_PER_RUN > room {
                return None;
            }
            runs.push((rule, times as u64));
        }
        runs.reverse();
        Some(Self { runs })
    }

    /// The same moves, where the rule in place `r` is now in place `places[r]`.
    pub(super) fn renumbered(mut self, places: &[usize]) -> Self {
        self.runs.iter_mut().for_each(|(rule, _)| *rule = places[*rule]);
        self
    }

    /// Each rule with the number of times that it is applied in a row.
    pub fn runs(&self) -> &[(usize, u64)] {
        &self.runs
    }

    /// The rule of each move.
    pub fn moves(&self) -> impl Iterator<Item = usize> {
        self.runs.iter().flat_map(|&(rule, times)| std::iter::repeat_n(rule, times as usize))
    }

    /// The name of the rule of each move.
    pub fn names<'p>(&self, puzzle: &'p Puzzle) -> impl Iterator<Item = &'p str> {
        self.moves().map(|rule| puzzle.rules()[rule].name())
    }

    /// The number of moves.
    pub fn steps(&self) -> u64 {
        self.runs.iter().map(|(_, times)| times).sum()
    }

    /// The forest that the moves lead to, if each can be made.
    pub fn replay(&self, puzzle: &Puzzle, start: &Forest) -> Option<Forest> {
        let mut forest = start.clone();
        for rule in self.moves().map(|rule| &puzzle.rules()[rule]) {
            rule.applies(&forest).then(|| rule.repeat(&mut forest, 1))?;
        }
        Some(forest)
    }

    /// The same moves in fewer runs, where always taking the longest possible run finds that.
    pub(crate) fn regrouped(self, puzzle: &Puzzle, start: &Forest) -> Self {
        let mut left = BTreeMap::<usize, u64>::new();
        self.runs.iter().for_each(|&(rule, times)| *left.entry(rule).or_default() += times);
        let mut forest = start.clone();
        let mut runs = Vec::new();
        while !left.is_empty() {
            let possible = left
                .iter()
                .map(|(&rule, &times)| (rule, times.min(puzzle.rules()[rule].repeats(&forest))));
            let (rule, times) = possible.rev().max_by_key(|&(_, times)| times).unwrap_or_default();
            if times == 0 || runs.len() == self.runs.len() {
                return self;
            }
            puzzle.rules()[rule].repeat(&mut forest, times as i64);
            runs.push((rule, times));
            left.entry(rule).and_modify(|left| *left -= times);
            left.retain(|_, left| *left > 0);
        }
        Self { runs }
    }

    /// A few words for a person: `17 × d1, 500 × (d2, d3)`. A long tail is counted, not listed.
    pub fn describe(&self, puzzle: &Puzzle) -> String {
        const MOST_PARTS: usize = 24;
        const LONGEST_GROUP: usize = 6;
        let run = |&(rule, times): &(usize, u64)| match times {
            1 => puzzle.rules()[rule].name().to_owned(),
            _ => format!("{times} × {}", puzzle.rules()[rule].name()),
        };
        let mut parts = Vec::new();
        let mut rest = self.runs.as_slice();
        while !rest.is_empty() && parts.len() < MOST_PARTS {
            let repeats = |len| rest.chunks(len).take_while(|group| *group == &rest[..len]).count();
            let groups = (2..=LONGEST_GROUP.min(rest.len())).rev().map(|len| (len, repeats(len)));
            let group =
                groups.filter(|&(_, times)| times > 1).max_by_key(|(len, times)| len * times);
            let (len, times) = group.unwrap_or((1, 1));
            let text = rest[..len].iter().map(run).join(", ");
            parts.push(if times == 1 { text } else { format!("{times} × ({text})") });
            rest = &rest[len * times..];
        }
        match rest.iter().map(|(_, times)| times).sum::<u64>() {
            0 if parts.is_empty() => "no move".to_owned(),
            0 => parts.join(", "),
            more => format!("{}, and {more} more moves", parts.join(", ")),
        }
    }
}
