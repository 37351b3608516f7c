//! One start: a forward breadth-first search (BFS) over everything that a forest can reach.
//!
//! Where all ways to a forest have the same length, each level of the BFS is kept as [`runs`] of
//! neighbouring forests, and the work goes with the surface of what is reached and not with its
//! volume. Other puzzles of a few species keep a depth for each forest, and lower whole [`lines`]
//! of them at a time. What is left gets a [`queue`] of packed forests.
//!
//! With many species, a decision [`diagram`] runs beside these in a [`race`].

mod admit;
pub(super) mod diagram;
mod explored;
mod findings;
mod finiteness;
mod goal;
mod job;
mod lines;
mod queue;
mod race;
mod reduction;
mod runs;
mod solve;
mod strategy;
mod way_back;

pub(super) use admit::{admit, check_counts};
pub use explored::Explored;
pub(super) use findings::Findings;
pub use findings::Trap;
pub(super) use finiteness::settle_finiteness;
pub(super) use job::Job;
pub(super) use lines::Axis;
pub(super) use queue::GridLayout;
pub(super) use reduction::Reduction;
pub(super) use runs::Basis;
pub use solve::{Approach, Search, Solution};
pub use strategy::Strategy;
