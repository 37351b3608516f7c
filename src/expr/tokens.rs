//! Cuts puzzle files and expressions into tokens, and hands them to the parsers one at a time.
//!
//! A line break ends a statement, unless a bracket is open or a word beside the break joins the lines.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use foldhash::HashSet;

use super::numeral::{THOUSANDS, is_digits, is_thousands};
pub use super::scan::Kind;
use super::scan::{Lexeme, scan};
use crate::error::Mistake;

pub type Span = Range<usize>;
pub type Parsed<T> = Result<T, Mistake>;

const MAX_TOKENS: usize = 1_000_000;

/// A line that ends with one of these goes on in the next.
const JOINS_NEXT_LINE: [&str; 13] =
    ["+", "-", "*", "/", "%", "=", "==", "=>", ":", "and", "or", "then", "else"];
/// A line that starts with one of these continues the one before.
const JOINS_PREVIOUS_LINE: [&str; 5] = ["=>", "and", "or", "then", "else"];

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: Cow<'a, str>,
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

/// The tokens of a text, and the place that a parser has come to.
pub struct Tokens<'a> {
    source: &'a str,
    tokens: Vec<Token<'a>>,
    next: usize,
    /// Every name in a file, once it has been asked for. A lone expression's are defined elsewhere.
    names: Option<OnceCell<HashSet<Cow<'a, str>>>>,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Parsed<Self> {
        let mut tokens: Vec<Token> = Vec::new();
        let mut open_brackets = Vec::new();
        let is_semicolon = |token: &mut Token| &text[token.span.clone()] == ";";
        let mut at = 0;
        while at < text.len() {
            let Lexeme { kind, content, length } = scan(&text[at..])
                .map_err(|message| Mistake::new(at..text.ceil_char_boundary(at + 1), message))?;
            let span = at..at + length;
            at += length;
            let Some(kind) = kind else { continue };
            let token = Token { kind, text: content, span };
            if token.is("(") {
                open_brackets.push(token.span.clone());
            } else if token.is(")") {
                open_brackets.pop();
            } else if kind == Kind::End {
                if open_brackets.is_empty() {
                    tokens.pop_if(is_semicolon);
                }
                let goes_on = |last: &Token| JOINS_NEXT_LINE.iter().any(|end| last.is(end));
                let has_statement =
                    tokens.last().is_some_and(|last| last.kind != Kind::End && !goes_on(last));
                if !open_brackets.is_empty() || !has_statement {
                    continue;
                }
            } else if JOINS_PREVIOUS_LINE.iter().any(|word| token.is(word)) {
                tokens.pop_if(|last| last.kind == Kind::End);
            }
            if tokens.len() == MAX_TOKENS {
                return Err(token.mistake(format!("the limit is {MAX_TOKENS} words and symbols")));
            }
            tokens.push(token);
        }
        if let Some(span) = open_brackets.pop() {
            return Err(Mistake::new(span, "this bracket is never closed"));
        }
        tokens.pop_if(is_semicolon);
        tokens.pop_if(|last| last.kind == Kind::End);
        let end = tokens.last().map_or(0, |last| last.span.end);
        tokens.push(Token { kind: Kind::End, text: "".into(), span: end..end });
        Ok(Self { source: text, tokens, next: 0, names: Some(OnceCell::new()) })
    }

    /// The tokens of an expression that stands outside its puzzle's file.
    pub fn of_expression(text: &'a str) -> Parsed<Self> {
        Ok(Self { names: None, ..Self::new(text)? })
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
        let is_name = self.peek().is_name() && !self.peek().text.is_empty();
        if is_name { Ok(self.advance()) } else { Err(self.expected(what)) }
    }

    /// Takes a number with its exponent, as one token: `1e-3` or `10^18`.
    ///
    /// The scanner cannot do that, since in a rule `2e+3f` is two `e` and three `f`.
    pub fn numeral(&mut self) -> Token<'a> {
        let mut number = self.advance();
        let next = self.peek();
        let exponent = next.text.strip_prefix(['e', 'E']);
        let exponent = exponent.filter(|_| next.kind == Kind::Word && self.touches(0));
        let has_sign = self.ahead(1).is("-") || self.ahead(1).is("+");
        let signed = has_sign && self.ahead(2).kind == Kind::Number;
        // The tokens that follow the digits: `e` `-` `3`, or `e3`, or `^` `-` `3`, or `^` `3`.
        let parts = match exponent {
            Some("") if signed && self.touches(1) && self.touches(2) => 3,
            Some(digits) if is_digits(digits) => 1,
            None if next.is("^") && signed => 3,
            None if next.is("^") && self.ahead(1).kind == Kind::Number => 2,
            _ => 0,
        };
        for _ in 0..parts {
            let part = self.advance();
            number.text.to_mut().push_str(&part.text);
            number.span.end = part.span.end;
        }
        number
    }

    /// Whether nothing stands between a token ahead and the one before it.
    pub fn touches(&self, distance: usize) -> bool {
        let before = (self.next + distance).checked_sub(1).and_then(|at| self.tokens.get(at));
        before.is_some_and(|before| before.span.end == self.ahead(distance).span.start)
    }

    /// The numbers on each side, if a comma comes next that touches them both.
    pub fn around_comma(&self) -> Option<(&str, &str)> {
        let before = self.tokens.get(self.next.checked_sub(1)?)?;
        let after = self.ahead(1);
        let are_numbers = before.kind == Kind::Number && after.kind == Kind::Number;
        let is_tight = self.written(self.peek()) == "," && self.touches(0) && self.touches(1);
        (are_numbers && is_tight).then_some((&before.text, &after.text))
    }

    /// Whether the comma of a number such as `1,000` comes next.
    pub fn is_at_thousands(&self) -> bool {
        self.around_comma().is_some_and(|(before, after)| is_thousands(before, after))
    }

    /// The place and the text of a `//` comment that follows the last token taken.
    pub fn slashed_comment(&self) -> Option<(Span, &'a str)> {
        let rest = &self.source[self.span_from(0).end..];
        let rest = rest.trim_start_matches(|c: char| c.is_whitespace() && c != '\n' && c != '\r');
        let start = self.source.len() - rest.len();
        Some((start..start + 2, rest.strip_prefix("//")?.split(['\n', '\r']).next()?))
    }

    /// Refuses a `//` comment of digits alone after a number, so that `1 // 3` is not read as 1.
    pub fn refuse_slashes_before_digits(&self) -> Parsed<()> {
        match self.slashed_comment() {
            Some((slashes, comment)) if is_digits(comment.trim_end()) => {
                Err(Mistake::new(slashes, "write `/` for a fraction, or `#` for a comment"))
            }
            _ => Ok(()),
        }
    }

    /// Whether a word could be the name of something: in a file, if it is used outside comments.
    pub fn may_be_defined(&self, word: &str) -> bool {
        let Some(names) = &self.names else { return true };
        let names = names.get_or_init(|| {
            let names = self.tokens.iter().filter(|token| token.is_name());
            names.map(|token| token.text.clone()).collect()
        });
        names.contains(word)
    }

    fn written(&self, token: &Token) -> &'a str {
        &self.source[token.span.clone()]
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
            _ if token.is("^") => "`^` goes between two numbers, as in `10^6`; else use `*`".into(),
            _ if self.is_at_thousands() => THOUSANDS.into(),
            _ => format!("expected {what}, found `{:.40}`", self.written(token)),
        })
    }
}
