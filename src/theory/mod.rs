//! From "holds up to N" to a theorem: proving formulas, and finding them.
//! The engine knows nothing of this module.

mod argument;
mod candidate;
mod cases;
mod confirm;
mod equation;
mod examples;
mod extreme;
mod fit;
mod forms;
mod guards;
mod guess;
mod learner;
mod lemmas;
mod prove;
mod prover;
mod ranked;
mod renamings;
mod set;
mod shorten;
mod smt;
mod solver;
mod spelling;
mod strategy;
mod subject;
mod sum;
mod target;
mod terms;
mod timer;
mod writer;

pub use guess::{Guess, GuessVerdict};
pub use prover::Prover;
pub use solver::Solver;
