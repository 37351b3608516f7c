//! A puzzle: species and rules, with class labels, definitions and claims.

mod builtin;
mod classes;
mod declared;
mod finer_classes;
mod interchangeable;
mod invariant;
mod invariants;
pub(crate) mod lattice;
mod load;
mod model;
mod notation;
mod parameters;
mod pnml;
mod rule;
mod rules_file;
mod smith;
mod stable;
mod statement;
mod trend;
mod typed_forest;
mod weights;

pub use builtin::{BUILTINS, Builtin};
pub(crate) use classes::{ClassNumbers, LinearDigit};
pub(crate) use declared::Declared;
pub(crate) use interchangeable::blocks_of;
pub use invariant::Invariant;
pub(crate) use model::COLUMNS;
pub use model::Puzzle;
pub use parameters::{Parameter, Variant};
pub use rule::Rule;
pub(crate) use rule::Trend;
pub use stable::{StableFamilies, StableFamily};
