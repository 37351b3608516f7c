//! The records of a CSV stream, one at a time and in bounded memory, each with its line number.
//!
//! The bytes are decoded ahead of the CSV parser, and the decoder hands on only so many for one record.

use std::io::{self, BufRead, BufReader, Read};

use csv::{ReaderBuilder, StringRecord, Terminator};
use encoding_rs::{Decoder, DecoderResult, UTF_8};

/// The most bytes in a record. A quote that is never closed would else take in the whole stream.
const MAX_RECORD: usize = 1 << 20;

/// A stream of UTF-8, or of UTF-16 with a byte-order mark, as UTF-8 in which `\n` ends every line.
pub struct Utf8Stream<R> {
    source: BufReader<R>,
    decoder: Decoder,
    /// The decoded bytes, which have been handed on as far as `taken`.
    decoded: Vec<u8>,
    taken: usize,
    follows_return: bool,
    state: State,
    /// How many more bytes may be read before the record must end.
    allowance: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Open,
    /// The bytes after those decoded are no text.
    Malformed,
    /// The source has ended.
    Closed,
    /// The reader has asked for more than there is.
    Exhausted,
}

impl<R: Read> Utf8Stream<R> {
    pub fn new(source: R) -> Self {
        Self {
            source: BufReader::with_capacity(1 << 15, source),
            decoder: UTF_8.new_decoder(),
            decoded: Vec::new(),
            taken: 0,
            follows_return: false,
            state: State::Open,
            allowance: 0,
        }
    }

    /// Looks at the first `length` bytes or more, if there are so many, without taking them.
    pub fn head(&mut self, length: usize) -> io::Result<&[u8]> {
        while self.state == State::Open && self.decoded.len() < length {
            self.decode_more()?;
        }
        Ok(&self.decoded)
    }

    pub fn is_malformed(&self) -> bool {
        self.state == State::Malformed
    }

    fn decode_more(&mut self) -> io::Result<()> {
        let bytes = self.source.fill_buf()?;
        let is_last = bytes.is_empty();
        let mut text = String::with_capacity(2 * bytes.len() + 16);
        let (result, read) =
            self.decoder.decode_to_string_without_replacement(bytes, &mut text, is_last);
        self.source.consume(read);
        for byte in text.bytes() {
            match byte {
                b'\n' if self.follows_return => {}
                b'\r' => self.decoded.push(b'\n'),
                _ => self.decoded.push(byte),
            }
            self.follows_return = byte == b'\r';
        }
        if let DecoderResult::Malformed(..) = result {
            self.state = State::Malformed;
        } else if is_last {
            self.decoded.push(b'\n');
            self.state = State::Closed;
        }
        Ok(())
    }
}

impl<R: Read> Read for Utf8Stream<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.taken == self.decoded.len() {
            self.decoded.clear();
            self.taken = 0;
            match self.state {
                State::Open => self.decode_more()?,
                State::Malformed => return Err(io::ErrorKind::InvalidData.into()),
                State::Closed | State::Exhausted => {
                    self.state = State::Exhausted;
                    return Ok(0);
                }
            }
        }
        if self.allowance == 0 {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let length = (&self.decoded[self.taken..]).read(buffer)?;
        self.taken += length;
        self.allowance = self.allowance.saturating_sub(length);
        Ok(length)
    }
}

/// Why there is no next record.
pub enum Failure {
    Io(io::Error),
    Malformed(&'static str),
}

pub const NOT_TEXT: &str = "these bytes are not UTF-8; save the file as UTF-8";
pub const OPEN_QUOTE: &str = "a quote is never closed";

pub fn reader<R: Read>(source: R, separator: u8) -> csv::Reader<R> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).terminator(Terminator::Any(b'\n'));
    builder.has_headers(false).flexible(true).from_reader(source)
}

pub struct Records<R> {
    reader: csv::Reader<Utf8Stream<R>>,
    /// The record that was read last.
    pub record: StringRecord,
    /// The line on which it starts.
    pub line: usize,
}

impl<R: Read> Records<R> {
    pub fn new(text: Utf8Stream<R>, separator: u8) -> Self {
        Self { reader: reader(text, separator), record: StringRecord::new(), line: 1 }
    }

    /// Reads a record, and says whether there was one.
    pub fn advance(&mut self) -> Result<bool, Failure> {
        self.reader.get_mut().allowance = MAX_RECORD;
        let first_line = self.reader.position().line() as usize;
        let read = self.reader.read_record(&mut self.record);
        let next_line = self.reader.position().line() as usize;
        let breaks = self.record.as_slice().bytes().filter(|&byte| byte == b'\n').count();
        let text = self.reader.get_ref();
        let (line, result) = match read {
            // Every line has an end, so only an open quote makes a row reach past the last.
            Ok(true) if text.state == State::Exhausted => {
                (next_line - breaks, Err(Failure::Malformed(OPEN_QUOTE)))
            }
            Ok(found) => (next_line - breaks - 1, Ok(found)),
            Err(_) if text.allowance == 0 => {
                let why = "this row is past the limit of 1 MiB, or a quote is never closed";
                (first_line, Err(Failure::Malformed(why)))
            }
            Err(_) if text.is_malformed() => (next_line, Err(Failure::Malformed(NOT_TEXT))),
            Err(error) => (next_line, Err(Failure::Io(crate::text::csv_failure(error)))),
        };
        self.line = line;
        result
    }
}
