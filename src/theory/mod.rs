//! From "holds up to N" to a theorem: proving formulas, and finding them.
//! The engine knows nothing of this module.

mod argument;
mod candidate;
mod cases;
mod confirm;
mod examples;
mod fit;
mod forms;
mod guards;
mod guess;
mod learner;
mod lemmas;
mod objective;
mod prove;
mod prover;
mod ranked;
mod renamings;
mod set;
mod shorten;
mod smt;
mod solver;
mod target;
mod writer;

pub use guess::{Guess, GuessVerdict};
pub use prover::{Proof, ProofVerdict, Prover};
pub use solver::Solver;
