//! What the commands share: the puzzle, the starting forest, the settings and standard output.

use magic_forest::{Forest, Puzzle, Result, Settings};

use super::options::Common;
use super::output::Output;

/// What every command is given beside its own arguments.
pub struct Context {
    pub common: Common,
    pub settings: Settings,
    pub out: Output,
}

impl Context {
    pub fn puzzle(&self) -> Result<Puzzle> {
        let name = self.common.puzzle.as_deref().unwrap_or("classic".as_ref());
        Puzzle::load_family(name, self.common.species)
    }
}

/// The forest that these arguments spell; or, with none, a net's initial marking.
pub fn start(puzzle: &Puzzle, words: &[String]) -> Result<Forest> {
    match puzzle.start() {
        Some(marking) if words.is_empty() => Ok(marking.clone()),
        _ => puzzle.parse_forest(&words.join(" ")),
    }
}
