//! Everything that can go wrong, and how it is told to a person.

use std::fmt;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use bytesize::ByteSize;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job could not be done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A puzzle file, an expression or a list of forests is malformed at a known place.
    #[error(transparent)]
    Malformed(Box<Malformed>),
    /// An argument makes no sense for this puzzle, or is past a stated limit.
    #[error("{0}")]
    Input(String),
    /// An expression has no value at some forest.
    #[error("`{expression}` {fault} at the forest {forest}")]
    Evaluation {
        /// The expression, as it was written.
        expression: String,
        /// What went wrong in it.
        fault: Fault,
        /// The forest, as it is printed.
        forest: String,
    },
    /// The job would not fit in memory.
    #[error(
        "{job} needs {} {} of memory, and the limit is {}; {advice}",
        if *.needed == u64::MAX { "more than" } else { "about" }, ByteSize(*.needed), ByteSize(*.limit)
    )]
    TooLarge {
        /// What was asked for.
        job: String,
        /// The estimate, in bytes; or `u64::MAX`, if it is more than that.
        needed: u64,
        /// The memory that the job may use, in bytes.
        limit: u64,
        /// What would fit.
        advice: String,
    },
    /// A file or a stream could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file, or the name of the stream.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The SMT solver is missing, or did not speak SMT-LIB.
    #[error("{0}")]
    Solver(String),
    /// The job was cancelled through its [`Progress`](crate::Progress).
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// An adapter for `map_err` that ties an I/O error to its file.
    pub fn at<E: Into<io::Error>>(path: impl AsRef<Path>) -> impl FnOnce(E) -> Self {
        move |cause| Self::Io { path: path.as_ref().to_owned(), cause: cause.into() }
    }
}

/// A reason why an expression has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// `/` or `%` with a divisor of zero.
    #[error("divides by zero")]
    DivisionByZero,
    /// `max(… for … if …)` where nothing passes the condition.
    #[error("takes the max of nothing")]
    MaxOfNothing,
    /// A result beyond signed 64 bits.
    #[error("overflows 64 bits")]
    Overflow,
    /// `%` on a number that is not whole.
    #[error("takes a remainder of a number that is not whole")]
    RemainderOfOdds,
}

/// A mistake in a text, with its place.
#[derive(Debug, thiserror::Error)]
pub struct Malformed {
    /// What is wrong.
    pub message: String,
    /// The line, counted from 1.
    pub line: usize,
    /// The character in that line, counted from 1.
    pub column: usize,
    excerpt: String,
}

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.excerpt)
    }
}

/// A mistake in a text, before it is tied to the text that it was found in.
#[derive(Debug)]
pub(crate) struct Mistake {
    span: Range<usize>,
    message: String,
}

impl Mistake {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span, message: message.into() }
    }

    /// Points at the mistake in `text`, which came from `origin`.
    pub fn locate(self, origin: &str, text: &str) -> Error {
        self.locate_from(1, origin, text)
    }

    /// As [`Self::locate`], where `text` is the part of `origin` from `first_line` on.
    pub fn locate_from(self, first_line: usize, origin: &str, text: &str) -> Error {
        const CONTEXT: usize = 200;
        let Self { span, message } = self;
        let start = text.floor_char_boundary(span.start);
        let before = &text[..start];
        let line_start = before.rfind(['\n', '\r']).map_or(0, |at| at + 1);
        let line_end = text[start..].find(['\n', '\r']).map_or(text.len(), |at| start + at);
        let line =
            before.matches(['\n', '\r']).count() - before.matches("\r\n").count() + first_line;
        let column = text[line_start..start].chars().count() + 1;

        let from = text.floor_char_boundary(start.saturating_sub(CONTEXT)).max(line_start);
        let to = text.floor_char_boundary(start + CONTEXT).min(line_end);
        let end = text.floor_char_boundary(span.end).clamp(start, to);
        let snippet = Snippet::source(&text[from..to])
            .line_start(line)
            .annotation(AnnotationKind::Primary.span(start - from..end - from));
        let title = format!("{origin}:{line}:{column}: {message}");
        let report = [Level::ERROR.no_name().primary_title(title).element(snippet)];
        let excerpt = Renderer::plain().render(&report);
        Error::Malformed(Box::new(Malformed { message, line, column, excerpt }))
    }
}

/// Words an unknown name, with the nearest known one by Jaro-Winkler similarity:
/// "unknown species `wolfs`; did you mean `wolves`?"
pub(crate) fn unknown(
    kind: &str,
    name: &str,
    known: impl IntoIterator<Item = impl AsRef<str>>,
) -> String {
    let name: String = name.chars().take(80).collect();
    let folded = name.to_lowercase();
    let likeness = |other: &str| strsim::jaro_winkler(&folded, &other.to_lowercase());
    let nearest = known
        .into_iter()
        .map(|other| (likeness(other.as_ref()), other.as_ref().to_owned()))
        .filter(|(likeness, _)| *likeness > 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0).then_with(|| b.1.cmp(&a.1)));
    match nearest {
        Some((_, other)) => format!("unknown {kind} `{name}`; did you mean `{other}`?"),
        None => format!("unknown {kind} `{name}`"),
    }
}
