//! All starts at once, where species are interchangeable: one forest of each orbit is solved.
//!
//! An orbit is the forests that differ only by a renaming within blocks of species. They share their
//! measures, so the smallest, whose counts ascend in each block, stands for them all. A move from
//! this representative leads to some forest, and sorting that gives the representative to read.
//!
//! The stages and the recurrences are those of a sweep. Layers are solved in bands as there: the
//! moves to lower bands are taken in first, and those inside a band by the backward BFS.

mod band;
mod cycles;
mod layer;
mod links;
mod numbering;
mod pass;
mod recurrences;
mod representatives;
mod run;
mod symmetry;

pub use layer::OrbitLayer;
pub use numbering::OrbitNumbering;
pub use pass::OrbitReader;
pub use representatives::Representatives;
pub use symmetry::Symmetry;
