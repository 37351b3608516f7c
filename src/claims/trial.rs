//! The running count for one claim, and the verdict that it comes to.

use itertools::Itertools;

use super::evidence::{self, Failing};
use super::families;
use super::inspector::Outputs;
use super::verdict::{Check, Method, Verdict};
use crate::error::Result;
use crate::expr::Claim;
use crate::forest::Forest;
use crate::puzzle::{Declared, Puzzle};
use crate::settings::Settings;

/// How many counts of failing forests are kept for each claim, to find families among them.
pub const MOST_KEPT: usize = 80_000;

/// One claim, or else the invariance of the class, and how it has fared so far.
#[derive(Default)]
pub struct Trial<'a> {
    pub claim: Option<&'a Claim>,
    pub outputs: Outputs,
    pub checked: u128,
    pub unknown: u128,
    pub failures: u128,
    /// How many orbits stood for the forests, unless each was looked at.
    pub orbits: Option<u64>,
    pub smallest: Option<(Forest, Failing)>,
    /// The counts of all the failures in the layers before `kept_below`, one after another.
    pub kept: Vec<u32>,
    pub kept_below: u64,
}

impl Trial<'_> {
    /// Keeps the failures of the next layer, unless there have been too many.
    pub fn keep(&mut self, forests: impl Iterator<Item = Forest>, room: usize) {
        if self.failures <= room as u128 {
            self.kept.extend(forests.flat_map(|forest| forest.0).map(|count| count as u32));
            self.kept_below += 1;
        }
    }

    /// The verdict on forests up to the population `max`.
    pub fn verdict(&self, puzzle: &Puzzle, max: u64, settings: &Settings) -> Result<Check> {
        let evidence = self.smallest.as_ref().map(|(forest, failing)| match self.claim {
            Some(claim) => evidence::against_claim(puzzle, claim, forest, failing, settings),
            None => evidence::against_class(puzzle, forest),
        });
        let kept = self.kept.chunks(puzzle.species().len());
        let kept = kept.map(|counts| Forest(counts.iter().copied().map(u64::from).collect()));
        let (families, cover_kept) = families::find(&kept.collect_vec(), self.kept_below);
        Ok(Check {
            name: self.claim.map_or(Declared::INVARIANCE, Claim::name).to_owned(),
            claim: match self.claim {
                Some(claim) => claim.condition().to_string(),
                None => "no move changes the class".into(),
            },
            verdict: match (self.failures, self.unknown) {
                (0, 0) => Verdict::Holds,
                (0, _) => Verdict::Incomplete,
                _ => Verdict::Fails,
            },
            method: if self.orbits.is_some() { Method::Orbits } else { Method::Enumerated },
            orbits: self.orbits,
            unit: if self.claim.is_some() { "forests" } else { "moves" },
            checked: self.checked,
            failures: self.failures,
            counterexample: self.smallest.as_ref().map(|(forest, _)| forest.clone()),
            evidence: evidence.transpose()?,
            families,
            families_cover_all: self.failures == 0 || cover_kept && self.kept_below > max,
            proof: None,
        })
    }
}
