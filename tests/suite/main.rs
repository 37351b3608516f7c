//! The tests, as one program so that they are linked once.

mod classes;
mod classic;
mod commands;
mod docs;
mod expressions;
mod files;
mod fuzz;
mod memory;
mod reference;
mod relatives;
mod reports;
mod support;
mod surveys;
mod theory;
mod typing;
