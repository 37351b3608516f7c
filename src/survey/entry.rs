//! One puzzle of a survey, before it is read.

use std::path::PathBuf;

use crate::error::Result;
use crate::puzzle::{Parameter, Puzzle, Variant};

/// Where one of a survey's puzzles comes from.
#[derive(Clone, Debug)]
pub enum Entry {
    /// A built-in or a file, as [`Puzzle::load_family`] takes them.
    File {
        /// The name or the path.
        path: PathBuf,
        /// The number of species, for a file that has a range.
        species: Option<usize>,
    },
    /// A text, as [`Puzzle::parse`] takes it.
    Text {
        /// The puzzle's name.
        name: String,
        /// Its rules.
        text: String,
    },
}

impl Entry {
    pub(super) fn load(&self, parameters: &[Parameter]) -> Result<Puzzle> {
        let variant = Variant { species: self.species(), parameters: parameters.to_vec() };
        match self {
            Self::File { path, .. } => Puzzle::load_variant(path, &variant),
            Self::Text { name, text } => Puzzle::read(name, name, text, &variant),
        }
    }

    /// The number of species, if it was chosen.
    pub(super) fn species(&self) -> Option<usize> {
        match self {
            Self::File { species, .. } => *species,
            Self::Text { .. } => None,
        }
    }

    /// The puzzle's name, which is known even if it cannot be read.
    pub(super) fn name(&self) -> String {
        match self {
            Self::File { path, .. } => {
                path.file_stem().unwrap_or_default().to_string_lossy().into()
            }
            Self::Text { name, .. } => name.clone(),
        }
    }

    /// The file as it was given, or an empty text.
    pub(super) fn file(&self) -> String {
        match self {
            Self::File { path, .. } => path.to_string_lossy().into(),
            Self::Text { .. } => String::new(),
        }
    }
}
