//! Counts and odds: numbers that are passed forwards along the moves of a network.

mod amount;
mod arithmetic;
mod count;
mod fraction;
mod gcd;
mod markov;
mod odds;
mod order;
mod real;
mod system;
mod wide;

pub use amount::Amount;
pub(super) use count::count;
pub use count::{Count, Counts};
pub use odds::{Odds, Probability};
pub(crate) use real::ROUNDING;
pub use real::Real;
pub(crate) use system::{Solved, System};
pub use wide::WideFloat;
