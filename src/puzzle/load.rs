//! Finds a puzzle's text, and hands it to the reader of its format: a text that starts with `<` is
//! PNML, and any other is a `.rules` file.

use std::path::Path;

use super::{BUILTINS, Puzzle, Variant, parameters, pnml, rules_file};
use crate::error::{Error, Result, unknown};
use crate::text;

impl Puzzle {
    /// Reads the text of a `.rules` file, or of a PNML file.
    ///
    /// # Errors
    /// The text is malformed, or past a limit.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        Self::read(name, name, text, &Variant::default())
    }

    /// A built-in puzzle by its name, or else the `.rules` or PNML file at that path.
    ///
    /// # Errors
    /// There is no such puzzle, or it is malformed.
    pub fn load(name_or_path: impl AsRef<Path>) -> Result<Self> {
        Self::load_family(name_or_path, None)
    }

    /// As [`Self::load`], with the number of species for a file that has a range such as `x1..x4`.
    ///
    /// # Errors
    /// As [`Self::load`], or a number is given and the file has no range.
    pub fn load_family(name_or_path: impl AsRef<Path>, species: Option<usize>) -> Result<Self> {
        Self::load_variant(name_or_path, &Variant { species, ..Variant::default() })
    }

    /// As [`Self::load`], with a number of species and values for parameters.
    ///
    /// # Errors
    /// As [`Self::load_family`], or the file lacks one of the parameters or cannot use its value.
    pub fn load_variant(name_or_path: impl AsRef<Path>, variant: &Variant) -> Result<Self> {
        let path = name_or_path.as_ref();
        let origin = path.to_string_lossy();
        if let Some(builtin) = BUILTINS.iter().find(|builtin| builtin.name == origin) {
            return Self::read(builtin.name, builtin.name, builtin.text, variant);
        }
        if !path.exists() && !origin.contains(['.', '/', '\\']) {
            let unknown = unknown("puzzle", &origin, BUILTINS.iter().map(|builtin| builtin.name));
            return Err(Error::Input(format!("{unknown} (it is no built-in and no file)")));
        }
        let text = text::read(path, Self::MAX_FILE_SIZE)?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Self::read(&name, &origin, &text, variant)
    }

    /// `origin` names the text in messages, and in the command that a report records.
    pub(crate) fn read(name: &str, origin: &str, text: &str, variant: &Variant) -> Result<Self> {
        let is_xml = text.trim_start_matches('\u{feff}').trim_start().starts_with('<');
        if is_xml && variant.species.is_some() {
            return Err(Error::Input(format!("{origin}: a net's number of species is fixed")));
        }
        let parsed = if is_xml {
            pnml::parse(name, text)
        } else {
            // The name of another tool's format helps more than the first syntax error would.
            rules_file::parse(name, text, variant)
                .map_err(|mistake| pnml::other_format(text).unwrap_or(mistake))
        };
        let mut puzzle = parsed.map_err(|mistake| mistake.locate(origin, text))?;
        parameters::check_set(&variant.parameters, &puzzle.parameters)
            .map_err(|why| Error::Input(format!("{origin}: {why}")))?;
        let file = Path::new(origin).file_name().unwrap_or_default().to_string_lossy();
        puzzle.options = vec!["--puzzle".into(), file.into()];
        if let Some(species) = variant.species {
            puzzle.options.extend(["--species".into(), species.to_string()]);
        }
        for parameter in &variant.parameters {
            puzzle.options.extend(["--set".into(), parameter.to_string()]);
        }
        Ok(puzzle)
    }
}
