//! Counts and odds: numbers that are passed along the moves of a network.
//!
//! `pass` solves a chain's linear system, one strongly connected component at a time. `cycles`
//! solves a component by `elimination` or `iteration`, and `certificate` proves the digits.

mod amount;
mod arithmetic;
mod block;
mod certificate;
mod count;
mod cycles;
mod dissection;
mod elimination;
mod fraction;
mod gcd;
mod iteration;
mod long;
mod markov;
mod measures;
mod odds;
mod order;
mod pass;
mod play;
mod real;
mod stop;
mod system;
mod wide;

pub use amount::Amount;
pub use count::{Count, Counts};
pub(crate) use count::{count, shortest_ways};
pub(crate) use measures::on_network;
pub(crate) use odds::exact_chance;
pub use odds::{Odds, Probability};
pub(crate) use real::ROUNDING;
pub use real::Real;
pub(crate) use system::System;
pub use wide::WideFloat;
