//! Writes JSON that every reader gets right. Most readers hold a number as a 64-bit float, so a
//! whole number past 2^53 is written as a decimal string.

use std::fmt::Display;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::{CompactFormatter, Formatter, PrettyFormatter};

/// Up to here a 64-bit float holds every whole number.
const LARGEST_NUMBER: u128 = 1 << 53;

/// Streams a value as one line of JSON, with whole numbers past 2^53 as decimal strings.
///
/// ```
/// let mut line = Vec::new();
/// magic_forest::write_json(&mut line, &[1_u64 << 53, (1 << 53) + 1])?;
/// assert_eq!(line, b"[9007199254740992,\"9007199254740993\"]\n");
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// # Errors
/// `out` fails, or the value has no form in JSON.
pub fn write_json(out: impl Write, value: &impl Serialize) -> io::Result<()> {
    write(out, value, CompactFormatter)
}

/// As [`write_json`], indented over many lines.
pub(crate) fn write_indented(out: impl Write, value: &impl Serialize) -> io::Result<()> {
    write(out, value, PrettyFormatter::new())
}

fn write(mut out: impl Write, value: &impl Serialize, layout: impl Formatter) -> io::Result<()> {
    let formatter = Exact { layout, is_in_string: false };
    value.serialize(&mut Serializer::with_formatter(&mut out, formatter))?;
    writeln!(out)
}

/// Quotes large numbers, and leaves the white space to `layout`.
struct Exact<F> {
    layout: F,
    /// A number that is the key of a map has its quotes already.
    is_in_string: bool,
}

impl<F> Exact<F> {
    fn number<W>(&self, out: &mut W, number: impl Display, size: u128) -> io::Result<()>
    where
        W: Write + ?Sized,
    {
        if size <= LARGEST_NUMBER || self.is_in_string {
            write!(out, "{number}")
        } else {
            write!(out, "\"{number}\"")
        }
    }
}

macro_rules! leave_to_layout {
    ($($method:ident($($first:ident)?)),*) => {$(
        fn $method<W: Write + ?Sized>(&mut self, out: &mut W $(, $first: bool)?) -> io::Result<()> {
            self.layout.$method(out $(, $first)?)
        }
    )*};
}

impl<F: Formatter> Formatter for Exact<F> {
    fn write_u64<W: Write + ?Sized>(&mut self, out: &mut W, number: u64) -> io::Result<()> {
        self.number(out, number, number.into())
    }

    fn write_i64<W: Write + ?Sized>(&mut self, out: &mut W, number: i64) -> io::Result<()> {
        self.number(out, number, number.unsigned_abs().into())
    }

    fn write_u128<W: Write + ?Sized>(&mut self, out: &mut W, number: u128) -> io::Result<()> {
        self.number(out, number, number)
    }

    fn write_i128<W: Write + ?Sized>(&mut self, out: &mut W, number: i128) -> io::Result<()> {
        self.number(out, number, number.unsigned_abs())
    }

    fn begin_string<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.is_in_string = true;
        self.layout.begin_string(out)
    }

    fn end_string<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.is_in_string = false;
        self.layout.end_string(out)
    }

    leave_to_layout! {
        begin_array(), end_array(), begin_array_value(first), end_array_value(),
        begin_object(), end_object(), begin_object_key(first), end_object_key(),
        begin_object_value(), end_object_value()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    #[test]
    fn large_numbers_of_every_type_are_quoted_once() {
        let past = (1_i64 << 53) + 1;
        let value =
            (-past, 1 - past, i128::from(past), past as u128, BTreeMap::from([(past, past)]));
        let mut text = Vec::new();
        super::write_indented(&mut text, &value).unwrap();
        let digits = past.to_string();
        let expected =
            serde_json::json!([format!("-{past}"), 1 - past, digits, digits, { &digits: digits }]);
        assert_eq!(String::from_utf8(text).unwrap(), format!("{expected:#}\n"));
    }
}
