//! The expression language: from text, through a syntax tree, to a circuit.

mod block;
mod bounds;
mod circuit;
mod claim;
mod congruence;
mod ending;
mod expression;
mod fold;
mod gate;
mod machine;
mod nested;
pub(crate) mod numeral;
mod program;
mod quantity;
mod registers;
pub(crate) mod scan;
mod scope;
pub(crate) mod syntax;
mod term;
pub(crate) mod tokens;
mod trace;

pub(crate) use block::{BLOCK, Inputs};
pub(crate) use bounds::Bounds;
pub(crate) use circuit::{Bind, Circuit};
pub use claim::Claim;
pub(crate) use ending::Ending;
pub use expression::{Expression, Value};
pub(crate) use expression::{Oracle, Outputs, by_fate};
pub(crate) use gate::{Arithmetic, Aspect, Gate, Input, Nested, Wire};
pub(crate) use machine::{ColumnReader, Machine};
pub use numeral::parse_count;
pub(crate) use program::{Draft, Program};
pub use quantity::Quantity;
pub(crate) use quantity::{ChainMeasure, Leaf};
pub(crate) use scope::{Scope, is_reserved};
pub(crate) use term::{Element, Term};
