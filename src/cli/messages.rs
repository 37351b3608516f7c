//! Standard error, for messages.

use std::fmt;
use std::io::{self, Write};

/// Writes a line. A failure is ignored, since there is nowhere to report it.
pub fn note(message: fmt::Arguments) {
    writeln!(io::stderr(), "{message}").ok();
}
