//! x
mod error;
mod expr;
mod forest;
mod lanes;
mod measures;
mod puzzle;
mod text;

pub use error::{Error, Fault, Malformed, Result};
pub use expr::{Claim, Expression, Value};
pub use forest::Forest;
pub use measures::{Fate, Measure, Measures};
pub use puzzle::{BUILTINS, Builtin, Invariant, Puzzle, Rule, StableFamilies, StableFamily};
pub use text::with_commas;
