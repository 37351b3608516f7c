//! From "holds up to N" to a theorem: proving formulas, and finding them.
//! The engine knows nothing of this module.

mod argument;
mod cases;
mod confirm;
mod fit;
mod forms;
mod guess;
mod lemmas;
mod objective;
mod prove;
mod prover;
mod ranked;
mod set;
mod smt;
mod solver;

pub use guess::{Guess, GuessVerdict};
pub use prover::{Proof, ProofVerdict, Prover};
pub use solver::Solver;
