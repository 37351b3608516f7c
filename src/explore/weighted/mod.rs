//! Counts and odds for all starts of a sweep, a band at a time.
//!
//! Each is a sum over a forest's moves of what holds where they lead. If every rule lowers the
//! population, odds are worked out by the [`kernel`], row by row. Otherwise a band's moves are
//! listed, and its odds are one linear [`system`]. [`counts`] follow that list in topological order.

mod argument;
mod band;
mod chain_sweep;
mod counts;
mod kernel;
mod odds;
mod recurrence;
mod system;
mod visit;

pub(crate) use chain_sweep::ChainSweep;
