//! Text on its way in from files and out to people and spreadsheets.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use bytesize::ByteSize;
use encoding_rs::{DecoderResult, Encoding, UTF_8};
use quick_xml::events::Event;

use crate::error::{Error, Mistake, Result};

/// What makes a spreadsheet take a cell for a formula.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// Reads a text file of at most `limit` bytes. It is UTF-8, unless a byte-order mark or an XML
/// declaration says otherwise.
pub(crate) fn read(path: &Path, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(Error::at(path))?;
    if bytes.len() as u64 > limit {
        let path = path.display();
        let limit = ByteSize(limit);
        return Err(Error::Input(format!("{path}: the file is larger than the limit of {limit}")));
    }
    let origin = path.to_string_lossy();
    let (encoding, mark) = match Encoding::for_bom(&bytes) {
        Some(marked) => marked,
        None => (declared_encoding(&bytes, &origin)?, 0),
    };
    let bytes = &bytes[mark..];
    let text = encoding.decode_without_bom_handling_and_without_replacement(bytes);
    text.map(Cow::into_owned).ok_or_else(|| undecodable(bytes, encoding, &origin))
}

fn declared_encoding(bytes: &[u8], origin: &str) -> Result<&'static Encoding> {
    let bytes = bytes.trim_ascii_start();
    if bytes.starts_with(b"<?xml")
        && let Ok(Event::Decl(declaration)) = quick_xml::Reader::from_reader(bytes).read_event()
        && let Some(Ok(name)) = declaration.encoding()
    {
        let unknown = || Error::Input(format!("{origin}: the encoding `{name:.40}` is not known"));
        let encoding = Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(unknown)?;
        // A declaration that could be read byte by byte is not in UTF-16, whatever it says.
        return Ok(encoding.output_encoding());
    }
    Ok(UTF_8)
}

/// Points at the first bytes that are no text in this encoding.
fn undecodable(bytes: &[u8], encoding: &'static Encoding, origin: &str) -> Error {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let mut before = String::new();
    let mut rest = bytes;
    loop {
        before.reserve(1 << 16);
        match decoder.decode_to_string_without_replacement(rest, &mut before, true) {
            (DecoderResult::OutputFull, read) => rest = &rest[read..],
            _ => break,
        }
    }
    let message = format!("the bytes here are not {}; save the file as UTF-8", encoding.name());
    Mistake::new(before.len()..before.len(), message).locate(origin, &before)
}

/// Makes users' text a cell that a spreadsheet will not run as a formula.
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

/// The I/O error inside a CSV error, so that a closed pipe can still be told from a full disk.
pub(crate) fn csv_failure(error: csv::Error) -> std::io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(cause) => cause,
        other => std::io::Error::other(format!("{other:?}")),
    }
}
