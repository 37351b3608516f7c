//! The puzzles that come with the crate. Each is a `.rules` file like any other.

/// A puzzle that comes with the crate.
#[derive(Clone, Copy, Debug)]
pub struct Builtin {
    /// The name that [`Puzzle::load`](super::Puzzle::load) takes.
    pub name: &'static str,
    /// The `.rules` file.
    pub text: &'static str,
}

impl Builtin {
    /// The file's first line, which says what the puzzle is.
    pub fn summary(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches("# ")
    }
}

macro_rules! builtins {
    ($($name:literal),* $(,)?) => {
        &[$(Builtin { name: $name, text: include_str!(concat!("builtin/", $name, ".rules")) }),*]
    };
}

/// Every built-in puzzle, the classic one first.
pub const BUILTINS: &[Builtin] = builtins![
    "classic",
    "exercise",
    "chameleons",
    "k-species",
    "any-third",
    "ring",
    "rock-paper-scissors",
    "approximate-majority",
    "exact-majority",
    "flock-of-birds",
    "weighted",
    "mod-14",
];
