//! Cuts puzzle files and expressions into tokens, and hands them to the parsers one at a time.

use std::ops::Range;

use crate::error::Mistake;

pub type Span = Range<usize>;
pub type Parsed<T> = Result<T, Mistake>;

const MAX_TOKENS: usize = 1_000_000;

/// Each spelling with the symbol that it stands for. A spelling comes before its own prefixes.
#[rustfmt::skip]
const SYMBOLS: &[(&str, &str)] = &[
    ("<-->", "<->"), ("<->", "<->"), ("↔", "<->"), ("⇌", "<->"),
    ("-->", "->"), ("->", "->"), ("→", "->"), ("⟶", "->"),
    ("=>", "=>"), ("⇒", "=>"), ("==", "=="), ("!=", "!="), ("≠", "!="),
    ("<=", "<="), ("≤", "<="), (">=", ">="), ("≥", ">="), ("<", "<"), (">", ">"), ("=", "="),
    ("+", "+"), ("-", "-"), ("−", "-"), ("*", "*"), ("×", "*"), ("/", "/"), ("%", "%"),
    ("(", "("), (")", ")"), (",", ","), (";", ","), (":", ":"), ("@", "@"), ("..", ".."),
];

/// A line that ends with one of these goes on in the next.
const OPEN_ENDS: [&str; 13] =
    ["+", "-", "*", "/", "%", "=", "==", "=>", ":", "and", "or", "then", "else"];
/// A line that starts with one of these continues the one before.
const CONTINUATIONS: [&str; 5] = ["=>", "and", "or", "then", "else"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// A name in double quotes, which is never a keyword.
    Quoted,
    Number,
    Symbol,
    /// The end of a statement or of the text.
    End,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
}

impl Token<'_> {
    /// Whether this is the given symbol or keyword.
    pub fn is(&self, text: &str) -> bool {
        matches!(self.kind, Kind::Word | Kind::Symbol) && self.text == text
    }

    pub fn is_name(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::Quoted)
    }

    pub fn mistake(&self, message: impl Into<String>) -> Mistake {
        Mistake::new(self.span.clone(), message)
    }
}

/// Whether `name` can be written without quotes.
pub fn is_word(name: &str) -> bool {
    name.starts_with(starts_word) && name.chars().all(continues_word)
}

fn starts_word(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

fn continues_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The tokens of a text, and the place that a parser has come to.
pub struct Tokens<'a> {
    tokens: Vec<Token<'a>>,
    next: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Parsed<Self> {
        let mut tokens: Vec<Token> = Vec::new();
        let mut open = Vec::new();
        let mut at = 0;
        while at < text.len() {
            let (kind, content, length) = scan(&text[at..])
                .map_err(|message| Mistake::new(at..text.ceil_char_boundary(at + 1), message))?;
            let span = at..at + length;
            at += length;
            let Some(kind) = kind else { continue };
            let token = Token { kind, text: content, span };
            if token.is("(") {
                open.push(token.span.clone());
            } else if token.is(")") {
                open.pop();
            } else if kind == Kind::End {
                let goes_on = |last: &Token| OPEN_ENDS.iter().any(|end| last.is(end));
                let last = tokens.last();
                if !open.is_empty() || last.is_none_or(|t| t.kind == Kind::End || goes_on(t)) {
                    continue;
                }
            } else if CONTINUATIONS.iter().any(|word| token.is(word)) {
                tokens.pop_if(|last| last.kind == Kind::End);
            }
            if tokens.len() == MAX_TOKENS {
                return Err(token.mistake(format!("the limit is {MAX_TOKENS} words and symbols")));
            }
            tokens.push(token);
        }
        if let Some(span) = open.pop() {
            return Err(Mistake::new(span, "this bracket is never closed"));
        }
        tokens.pop_if(|last| last.kind == Kind::End);
        let end = tokens.last().map_or(0, |last| last.span.end);
        tokens.push(Token { kind: Kind::End, text: "", span: end..end });
        Ok(Self { tokens, next: 0 })
    }

    pub fn peek(&self) -> &Token<'a> {
        self.ahead(0)
    }

    pub fn ahead(&self, distance: usize) -> &Token<'a> {
        &self.tokens[(self.next + distance).min(self.tokens.len() - 1)]
    }

    pub fn advance(&mut self) -> Token<'a> {
        let token = self.peek().clone();
        self.next = (self.next + 1).min(self.tokens.len());
        token
    }

    pub fn is_finished(&self) -> bool {
        self.next + 1 >= self.tokens.len()
    }

    /// The text from `start` to the end of the last token taken.
    pub fn span_from(&self, start: usize) -> Span {
        start..self.tokens[self.next.saturating_sub(1)].span.end.max(start)
    }

    /// Takes the given symbol or keyword if it comes next.
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().is(text);
        self.next += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn name(&mut self, what: &str) -> Parsed<Token<'a>> {
        if self.peek().is_name() { Ok(self.advance()) } else { Err(self.expected(what)) }
    }

    pub fn end(&mut self) -> Parsed<()> {
        if self.peek().kind != Kind::End {
            return Err(self.expected("the end of the line"));
        }
        self.advance();
        Ok(())
    }

    pub fn expected(&self, what: &str) -> Mistake {
        let token = self.peek();
        token.mistake(match token.kind {
            Kind::End => format!("expected {what}, but the line ends"),
            _ if token.is("=") => format!("expected {what}, found `=`; equality is written `==`"),
            _ => format!("expected {what}, found `{:.40}`", token.text),
        })
    }
}

/// The kind, content and length of what `rest` starts with. Blanks and comments have no kind.
fn scan(rest: &str) -> Result<(Option<Kind>, &str, usize), String> {
    let length_of =
        |text: &str, fits: fn(char) -> bool| text.find(|c| !fits(c)).unwrap_or(text.len());
    let plain = |kind, length| Ok((kind, &rest[..length], length));
    match rest.chars().next().unwrap_or('\n') {
        '\n' | '\r' => plain(Some(Kind::End), 1),
        '#' => plain(None, length_of(rest, |c| c != '\n' && c != '\r')),
        c if c.is_whitespace() || c == '\u{feff}' => plain(None, c.len_utf8()),
        c if starts_word(c) => plain(Some(Kind::Word), length_of(rest, continues_word)),
        '0'..='9' => {
            let digits = |text| length_of(text, |c| c.is_ascii_digit());
            let whole = digits(rest);
            let decimals = rest[whole..].strip_prefix('.').map_or(0, digits);
            plain(Some(Kind::Number), if decimals > 0 { whole + 1 + decimals } else { whole })
        }
        '"' => match length_of(&rest[1..], |c| c != '"' && !c.is_control()) {
            0 => Err("expected a name after the quote".into()),
            length if rest[1 + length..].starts_with('"') => {
                Ok((Some(Kind::Quoted), &rest[1..=length], length + 2))
            }
            _ => Err("this quote is never closed".into()),
        },
        '\u{fffd}' => Err("these bytes are not UTF-8; save the file as UTF-8".into()),
        c => match SYMBOLS.iter().find(|(spelling, _)| rest.starts_with(spelling)) {
            Some((spelling, symbol)) => Ok((Some(Kind::Symbol), symbol, spelling.len())),
            None if "&|!".contains(c) => Err(format!("unexpected `{c}`; write and, or, not")),
            None => Err(format!("unexpected character `{}`", c.escape_debug())),
        },
    }
}
