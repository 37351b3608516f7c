//! The forests that a program runs on at once.

use super::gate::Input;
use crate::lanes::{ColumnMut, Vectors};

/// The most forests in a block.
pub const BLOCK: usize = WORDS * 64;
pub const WORDS: usize = 32;

/// A truth value for each forest of a block.
pub type Bits = [u64; WORDS];

/// A block of forests, as a program sees it.
pub trait Inputs {
    fn len(&self) -> usize;

    /// Writes one input for each forest. `out` has room for a whole block, unless the input is
    /// the population, and may be overwritten to its end.
    fn read(&self, vectors: Vectors, input: Input, out: ColumnMut);
}
