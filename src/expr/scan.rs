//! The scanner: recognises the longest word, number, symbol or quoted name at the start of a text.

use std::borrow::Cow;

use itertools::Itertools;

/// Each spelling with the symbol that it stands for. A spelling comes before its own prefixes.
#[rustfmt::skip]
const SYMBOLS: &[(&str, &str)] = &[
    ("<-->", "<->"), ("<->", "<->"), ("<–>", "<->"), ("<—>", "<->"), ("<==>", "<->"), ("<=>", "<->"),
    ("↔", "<->"), ("⟷", "<->"), ("⇌", "<->"), ("⇋", "<->"), ("⇄", "<->"), ("⇆", "<->"), ("⇔", "<->"),
    ("-->", "->"), ("->", "->"), ("–>", "->"), ("—>", "->"), ("−>", "->"), ("→", "->"), ("⟶", "->"),
    ("==>", "=>"), ("=>", "=>"), ("⇒", "=>"), ("⟹", "=>"), ("←", "<-"), ("⟵", "<-"),
    ("==", "=="), ("!=", "!="), ("≠", "!="),
    ("<=", "<="), ("≤", "<="), (">=", ">="), ("≥", ">="), ("<", "<"), (">", ">"), ("=", "="),
    ("+", "+"), ("-", "-"), ("−", "-"), ("–", "-"), ("*", "*"), ("×", "*"), ("/", "/"), ("%", "%"),
    ("^", "^"), ("(", "("), (")", ")"), (",", ","), (";", ","), (":", ":"), ("@", "@"), ("..", ".."),
    ("∅", "∅"), ("⌀", "∅"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// A name in quotes, which is never a keyword.
    Quoted,
    Number,
    Symbol,
    /// The end of a statement or of the text.
    End,
}

/// What a text starts with.
pub struct Lexeme<'a> {
    /// The kind of token, which blanks and comments do not have.
    pub kind: Option<Kind>,
    /// A name without its quotes, or the usual spelling of a symbol.
    pub content: Cow<'a, str>,
    pub length: usize,
}

pub fn scan(rest: &str) -> Result<Lexeme<'_>, String> {
    let plain = |kind, length| Ok(Lexeme { kind, content: rest[..length].into(), length });
    let digits = |text| length_of(text, |c| c.is_ascii_digit());
    match rest.chars().next().unwrap_or('\n') {
        '\n' | '\r' => plain(Some(Kind::End), rest.len().min(1)),
        _ if starts_comment(rest) => plain(None, length_of(rest, |c| c != '\n' && c != '\r')),
        c if c.is_whitespace() || c == '\u{feff}' => plain(None, c.len_utf8()),
        c if starts_word(c) => plain(Some(Kind::Word), length_of(rest, continues_word)),
        c if c.is_ascii_digit() || c == '.' && digits(&rest[1..]) > 0 => {
            let whole = digits(rest);
            let decimals = rest[whole..].strip_prefix('.').map_or(0, digits);
            plain(Some(Kind::Number), if decimals > 0 { whole + 1 + decimals } else { whole })
        }
        c @ ('"' | '\'') => quoted(rest, c, &[c]),
        c @ ('“' | '”' | '„') => quoted(rest, c, &['”', '“', '"']),
        c @ ('‘' | '’') => quoted(rest, c, &['’', '‘']),
        c => match SYMBOLS.iter().find(|(spelling, _)| rest.starts_with(spelling)) {
            Some(&(spelling, symbol)) => Ok(Lexeme {
                kind: Some(Kind::Symbol),
                content: symbol.into(),
                length: spelling.len(),
            }),
            None if "&|!".contains(c) => Err(format!("unexpected `{c}`; write and, or, not")),
            None => Err(format!("unexpected character `{}`", c.escape_debug())),
        },
    }
}

/// Scans a quoted name. Between single quotes, `''` stands for one of them.
fn quoted<'a>(rest: &'a str, opening: char, closings: &[char]) -> Result<Lexeme<'a>, String> {
    let start = opening.len_utf8();
    let mut inside = rest.char_indices().skip(1).take_while(|(_, c)| !c.is_control()).peekable();
    while let Some((at, closing)) = inside.find(|(_, c)| closings.contains(c)) {
        if closing == '\'' && inside.next_if(|&(_, next)| next == '\'').is_some() {
            continue;
        }
        let name = &rest[start..at];
        let content = if closing == '\'' { name.replace("''", "'").into() } else { name.into() };
        return Ok(Lexeme { kind: Some(Kind::Quoted), content, length: at + closing.len_utf8() });
    }
    Err("this quote is never closed".into())
}

/// A name in the quotes that [`scan`] reads it back from.
pub fn in_quotes(name: &str) -> String {
    if name.contains('"') {
        format!("'{}'", name.replace('\'', "''"))
    } else {
        format!("\"{name}\"")
    }
}

/// Whether `name` can be written without quotes.
pub fn is_word(name: &str) -> bool {
    name.starts_with(starts_word) && name.chars().all(continues_word)
}

/// A text on one line, without its comments.
pub fn uncommented(text: &str) -> String {
    let code = text.split(['\n', '\r']).map(|line| {
        let mut end = 0;
        while end < line.len() && !starts_comment(&line[end..]) {
            end = scan(&line[end..]).map_or(line.len(), |lexeme| end + lexeme.length);
        }
        line[..end].trim()
    });
    code.filter(|line| !line.is_empty()).join(" ")
}

fn starts_comment(text: &str) -> bool {
    text.starts_with('#') || text.starts_with("//")
}

fn starts_word(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

fn continues_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn length_of(text: &str, fits: fn(char) -> bool) -> usize {
    text.find(|c| !fits(c)).unwrap_or(text.len())
}
