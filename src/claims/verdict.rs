//! What a sweep showed about a claim.

use std::fmt;

use serde::Serialize;

use super::evidence::Evidence;
use super::families::Family;
use super::proof::Proof;
use crate::forest::Forest;
use crate::text::with_commas;

/// How a claim came out of a sweep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It is true for every forest up to the bound, or for every start.
    Holds,
    /// It is true where it could be tried, but some fate that it depends on is unknown.
    Incomplete,
    /// It is false for some forest.
    Fails,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a verdict rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Method {
    /// Every forest, or every move, was looked at.
    Enumerated,
    /// One forest of each set of renamings was looked at, with its moves, and counted for them all.
    Orbits,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a sweep showed about one claim.
#[derive(Clone, Debug, Serialize)]
pub struct Check {
    /// The claim's name, or `class_invariance`.
    pub name: String,
    /// What is claimed.
    pub claim: String,
    /// How it came out.
    pub verdict: Verdict,
    /// What the verdict rests on.
    pub method: Method,
    /// How many orbits were looked at, if that is the method.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub orbits: Option<u64>,
    /// What `checked` and `failures` count: `forests`, or `moves` for the class.
    pub unit: &'static str,
    /// How many it was tried on.
    pub checked: u128,
    /// For how many of those it is false.
    pub failures: u128,
    /// The smallest forest for which it is false.
    pub counterexample: Option<Forest>,
    /// Why it is false there.
    pub evidence: Option<Evidence>,
    /// Patterns among the failures.
    pub families: Vec<Family>,
    /// Whether every failure is in one of the families.
    pub families_cover_all: bool,
    /// The attempt to prove it for every population, in a report that was asked for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
}

impl Check {
    /// The method for a person: `enumerated`, or `by 1,234 orbits`.
    pub fn how(&self) -> String {
        match self.orbits {
            Some(1) => "by 1 orbit".into(),
            Some(orbits) => format!("by {} orbits", with_commas(orbits)),
            None => self.method.to_string(),
        }
    }

    /// A few lines for a person on why the claim fails; none if it does not.
    pub fn explanation(&self) -> Vec<String> {
        let Some((forest, evidence)) = self.counterexample.as_ref().zip(self.evidence.as_ref())
        else {
            return Vec::new();
        };
        let mut lines = vec![format!("smallest counterexample: {forest}")];
        lines.extend(
            evidence.sides.iter().map(|side| format!("{} is {}", side.expression, side.value)),
        );
        lines.extend(evidence.story.clone());
        lines.extend(self.families.iter().map(|family| format!("fails for {family}")));
        if !self.families.is_empty() {
            let coverage = if self.families_cover_all {
                "these are all the failures"
            } else {
                "there may be other failures"
            };
            lines.push(format!("{coverage} up to the bound"));
        }
        lines
    }
}
