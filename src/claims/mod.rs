//! Claims against the search. A claim reads what the engine found, and never feeds it.

mod check;
mod evidence;
mod families;
mod formula;
mod inspector;
mod mirror;
mod quick;

pub(crate) use check::Checker;
pub use check::{Check, Verdict};
pub(crate) use evidence::against_class;
pub use evidence::{Evidence, Side};
pub use families::Family;
pub use formula::{FormulaValue, Formulas};
pub(crate) use inspector::Inspector;
pub(crate) use mirror::Halt;
pub(crate) use quick::{QuickCheck, SMALL_POPULATION, how_it_fails, on_small_forests, quick_check};
