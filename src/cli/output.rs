//! Standard output, for results. The progress bar is taken away before the first of them.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Stdout, Write};

use magic_forest::{Error, Result, Totals, with_commas, write_json};

use super::watch::Watch;

pub const NAME: &str = "standard output";

pub struct Output {
    out: BufWriter<Stdout>,
    is_terminal: bool,
    watch: Watch,
}

impl Output {
    pub fn new(watch: Watch) -> Self {
        let out = io::stdout();
        Self { is_terminal: out.is_terminal(), out: BufWriter::with_capacity(1 << 16, out), watch }
    }

    /// Writes a result. A reader that has left is no error, and the verdict still sets the status.
    pub fn line(&mut self, text: impl Display) -> Result<()> {
        self.watch.hide();
        unless_closed(writeln!(self.out, "{text}"))
    }

    /// Writes a line of a two-column listing.
    pub fn field(&mut self, name: &str, value: impl Display) -> Result<()> {
        self.line(format_args!("{name:<12} {value}"))
    }

    /// Streams a result as one line of JSON.
    pub fn json(&mut self, value: &impl serde::Serialize) -> Result<()> {
        self.watch.hide();
        unless_closed(write_json(&mut self.out, value))
    }

    pub fn finish(&mut self) -> Result<()> {
        self.watch.hide();
        unless_closed(self.out.flush())
    }
}

fn unless_closed(result: io::Result<()>) -> Result<()> {
    result.or_else(|cause| {
        if cause.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(Error::at(NAME)(cause)) }
    })
}

/// A result may stream out while the search goes on. The bar stays unless both go to a terminal.
impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if std::mem::take(&mut self.is_terminal) {
            self.watch.hide();
        }
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// A number with its noun: `1 forest`, `4,208 forests`
pub fn counted(number: impl Display, plural: &str) -> String {
    let noun = if number.to_string() == "1" { plural.trim_end_matches('s') } else { plural };
    format!("{} {noun}", with_commas(number))
}

/// The size of a search: `4,208 forests, 11,166 moves, 12 stable`
pub fn totals(Totals { forests, moves, stable }: Totals<impl Display>) -> String {
    format!(
        "{}, {}, {} stable",
        counted(forests, "forests"),
        counted(moves, "moves"),
        with_commas(stable)
    )
}
