//! What the commands share: the puzzle, the starting forest, the settings and standard output.

use magic_forest::{Error, Forest, Puzzle, Result, Settings, Variant};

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
        Puzzle::load_variant(name, &self.variant()?)
    }

    /// What `--species` and `--set` choose, unless one has a range.
    pub fn variant(&self) -> Result<Variant> {
        let Common { species, set, .. } = &self.common;
        let has_sizes = species.as_ref().is_some_and(|sizes| sizes.start() < sizes.end());
        if has_sizes || set.iter().any(|values| values.0.len() > 1) {
            return Err(Error::Input("only `survey` takes a range in --species or --set".into()));
        }
        Ok(Variant {
            species: species.as_ref().map(|sizes| *sizes.start()),
            parameters: set.iter().flat_map(|values| values.0.clone()).collect(),
        })
    }
}

/// The forest that these arguments spell; or, with none, a net's initial marking.
pub fn start(puzzle: &Puzzle, words: &[String]) -> Result<Forest> {
    match puzzle.start() {
        Some(marking) if words.is_empty() => Ok(marking.clone()),
        _ => puzzle.parse_forest(&words.join(" ")),
    }
}
