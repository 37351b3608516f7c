//! The tests, as one program so that they are linked once.

mod classes;
mod classic;
mod commands;
mod expressions;
mod files;
mod fuzz;
mod reference;
mod relatives;
mod reports;
mod support;
