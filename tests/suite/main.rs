//! The tests, as one program so that they are linked once.

mod all_starts;
mod classes;
mod classic;
mod commands;
mod cut_short;
mod diagrams;
mod docs;
mod expressions;
mod files;
mod fuzz;
mod kills;
mod layout;
mod limits;
mod memory;
mod nested;
mod nets;
mod notation;
mod odds;
mod orbits;
mod outputs;
mod parameters;
#[cfg(target_os = "linux")]
mod peak;
mod proofs;
mod reference;
mod relatives;
mod reports;
mod search_cliffs;
mod search_paths;
mod signals;
mod support;
mod surveys;
mod sweep_paths;
mod tables;
mod theory;
mod typing;
