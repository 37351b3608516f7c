//! Text on its way in from files and out to people and spreadsheets.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use bytesize::ByteSize;

use crate::error::{Error, Result};

/// What makes a spreadsheet take a cell for a formula.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// Reads a text file of at most `limit` bytes.
pub(crate) fn read(path: &Path, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(Error::at(path))?;
    if bytes.len() as u64 > limit {
        let (path, limit) = (path.display(), ByteSize(limit));
        return Err(Error::Input(format!("{path}: the file is larger than the limit of {limit}")));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Users' text as a cell that a spreadsheet will not run as a formula.
pub(crate) fn cell(text: &str) -> Cow<'_, str> {
    if text.trim_start_matches(' ').starts_with(FORMULA_STARTS) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

/// A whole number with commas between the thousands.
///
/// ```
/// assert_eq!(magic_forest::with_commas(167_668_501), "167,668,501");
/// ```
pub fn with_commas(number: impl Display) -> String {
    let digits = number.to_string();
    let mut text = String::new();
    for (at, digit) in digits.char_indices() {
        if at > 0 && (digits.len() - at).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}
