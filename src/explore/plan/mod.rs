//! Every choice of path, and every threshold behind one. A plan is made before its work begins.

pub mod cycles;
pub mod diagram;
mod list;
pub mod network;
mod orbits;
pub mod race;
pub mod search;
mod sweep;
pub mod traps;
pub mod weighted;

pub use list::{bound_factors, sweep_for_list};
pub use orbits::{Declined, OrbitPlan};
pub use sweep::SweepPlan;
