//! x
mod claims;
mod error;
mod explore;
mod expr;
mod forest;
mod lanes;
mod measures;
mod puzzle;
mod report;
mod settings;
mod space;
mod text;
mod theory;

pub use claims::{Check, Evidence, Family, FormulaValue, Side, Verdict, by_formula};
pub use error::{Error, Fault, Malformed, Result};
pub use explore::{
    Approach, Component, Count, Counts, Graph, Odds, Probability, Search, Solution, Strategy,
    Sweep, Totals, fates,
};
pub use expr::{Claim, Expression, Value};
pub use forest::Forest;
pub use measures::{Fate, Measure, Measures};
pub use puzzle::{BUILTINS, Builtin, Invariant, Puzzle, Rule, StableFamilies, StableFamily};
pub use report::{GraphFormat, Report, Summary, Table, read_forests};
pub use settings::{Progress, Settings};
pub use text::with_commas;
pub use theory::{Guess, GuessVerdict, Proof, ProofVerdict, Prover, Solver};
