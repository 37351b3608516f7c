//! The measures: a file for each recurrence, and a registry that names what they find.

mod best;
mod can_survive;
mod distance;
mod fate;
mod grundy;
mod longest;
mod recurrence;
mod registry;
mod worst;

pub use fate::{Fate, Measures};
pub(crate) use recurrence::{Cycles, Recurrence, SECOND_PLANE};
pub use registry::Measure;
pub(crate) use registry::{Extent, Visitor, visit_recurrences};
