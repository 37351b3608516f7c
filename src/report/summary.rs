//! The contents of `summary.json`.

use serde::Serialize;

use super::traps::Traps;
use crate::claims::Check;
use crate::explore::Totals;

/// What a report found, as in its `summary.json`.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// The version of the report's files.
    pub format: u32,
    pub(super) generator: &'static str,
    /// The puzzle's name.
    pub puzzle: String,
    /// The names of its species.
    pub species: Vec<String>,
    /// Its rules, each as `name: takes -> gives`.
    pub rules: Vec<String>,
    /// The bound on the population.
    pub max: u64,
    /// The forests, their moves and the stable ones.
    #[serde(flatten)]
    pub totals: Totals<u128>,
    /// The forests that have no outcome.
    pub never: u128,
    /// The forests from which moves lead past the bound.
    pub unknown: u128,
    /// The forests that can settle, but can also fall into a trap.
    pub traps: Traps,
    /// The invariants whose values make up class labels, where the file declares no classes.
    pub class_invariants: Vec<String>,
    /// Whether there were so many classes that the statistics put `*` for some invariants.
    pub classes_merged: bool,
    /// The last population in forests.csv.
    pub table_max: u64,
    /// The invariance of the class, then each of the puzzle's claims.
    pub claims: Vec<Check>,
    /// A command that makes this report.
    pub command: String,
    /// The report's files.
    pub files: Vec<String>,
}
