//! Integer lattices, above all the one that the rules' changes span.

mod dense;
mod hermite;
mod modular;
mod quotient;
mod short;
mod sparse;

pub use hermite::{Lattice, Vector, add_multiple};
pub use quotient::{Quotient, change_of};
pub use short::{dot, shorten};
