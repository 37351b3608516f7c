//! Explores every state of the magic forest puzzle and of its generalisations, and tests claims
//! against the search.
//!
//! ```
//! use magic_forest::{Puzzle, Sweep, Verdict};
//!
//! let puzzle = Puzzle::load("classic")?;
//! let checks = Sweep::new(&puzzle, 100).check()?;
//! assert!(checks.iter().all(|check| check.verdict == Verdict::Holds));
//! # Ok::<(), magic_forest::Error>(())
//! ```
//!
//! | to | use |
//! |---|---|
//! | read a puzzle, and derive its classes | [`Puzzle`] |
//! | search every forest up to a population, and check claims | [`Sweep`] |
//! | do so for listed forests, or for the inputs of a protocol | [`Starts`] |
//! | count them by class, or read a layer as slices | [`Sweep::census`], [`Sweep::for_each_layer`] |
//! | search from one forest: strategies, counts and odds | [`Search`] |
//! | hold the graph itself | [`Graph`] |
//! | write tables, charts and pages | [`Table`], [`Report`], [`Survey`] |
//! | prove or guess a formula | [`Prover`] |
//! | limit memory, watch or cancel a job | [`Settings`], given to the job's `with` |
//! | see or force the paths that a job takes | [`Paths`] |

mod census;
mod claims;
mod disk;
mod error;
mod explore;
mod expr;
mod forest;
mod json;
mod lanes;
mod measures;
mod memory;
mod paths;
mod puzzle;
mod report;
mod settings;
mod signals;
mod space;
mod starts;
mod survey;
mod text;
mod theory;

pub use census::{Census, Spread, Statistics};
pub use claims::{
    Check, CheckedFormulas, Evidence, Family, FormulaValue, Formulas, Lemma, LemmaKind, Method,
    Proof, ProofVerdict, Side, Verdict,
};
pub use error::{Error, Fault, Malformed, Result};
pub use explore::{
    Amount, Approach, Component, Count, Counts, Explored, Graph, Incomplete, LayerValues, Odds,
    Part, Probability, Real, Search, Solution, Strategy, Sweep, Totals, Trap, WideFloat,
};
pub use expr::{Claim, Expression, Quantity, Value, parse_count};
pub use forest::Forest;
pub use json::write_json;
pub use lanes::Vectors;
pub use measures::{Fate, Measure, Measures};
pub use num_rational::BigRational;
pub use paths::{Choice, FastPath, Paths, Plan};
pub use puzzle::{
    BUILTINS, Builtin, Invariant, Parameter, Puzzle, Rule, StableFamilies, StableFamily, Variant,
};
pub use report::{GraphFormat, Report, Summary, Table, Traps};
pub use settings::{Progress, Settings};
pub use signals::ignores_signal;
pub use starts::{ForestReader, Forests, Starts};
pub use survey::{Entry, Shape, Survey, SurveyRow, Surveyed};
pub use text::with_commas;
pub use theory::{Guess, GuessVerdict, Prover, Solver};

/// The README's examples are doctests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
