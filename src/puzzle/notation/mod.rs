//! Expressions in other notations, for a paper or a script. Both are written from the syntax tree.

mod latex;
mod python;
mod text;
