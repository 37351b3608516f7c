//! Claims against the search. A claim reads what the engine found, and never feeds it.

mod checker;
mod evidence;
mod families;
mod formula;
mod inspector;
mod listed;
mod orbit_inspector;
mod proof;
mod quick;
mod swept;
mod trial;
mod verdict;

pub(crate) use checker::{Checker, ClassCheck};
pub(crate) use evidence::against_class;
pub use evidence::{Evidence, Side};
pub use families::Family;
pub use formula::{CheckedFormulas, FormulaValue, Formulas};
pub(crate) use inspector::Inspector;
pub(crate) use orbit_inspector::OrbitInspector;
pub use proof::{Lemma, LemmaKind, Proof, ProofVerdict};
pub(crate) use quick::{
    QuickCheck, SMALL_POPULATION, Trial, on_small_forests, quick_check, try_at,
};
pub use verdict::{Check, Method, Verdict};
