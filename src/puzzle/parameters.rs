//! The named numbers of a file, `param p = 2`, and the values that are set in their place.

use std::fmt;
use std::str::FromStr;

use num_rational::BigRational;
use num_traits::Zero;

use crate::error::{Error, Mistake, Result, unknown};
use crate::expr::syntax;
use crate::expr::tokens::{Kind, Parsed, Token, Tokens};
use crate::expr::{Scope, Wire, numeral};

/// A parameter with its value.
///
/// ```
/// let rate: magic_forest::Parameter = "rate=0.25".parse()?;
/// assert_eq!(rate.to_string(), "rate=1/4");
/// # Ok::<(), magic_forest::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// The name in the file.
    pub name: String,
    /// The value, which is kept exact.
    pub value: BigRational,
}

impl FromStr for Parameter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parsed = Tokens::of_expression(text).and_then(|mut tokens| {
            let (name, value) = assignment(&mut tokens)?;
            tokens.end()?;
            if !tokens.is_finished() {
                return Err(tokens.expected("one parameter"));
            }
            Ok(Self { name: name.text.into(), value })
        });
        parsed.map_err(|mistake| mistake.locate("parameter", text))
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.name, self.value)
    }
}

/// Which member of a file's family of puzzles is meant.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variant {
    /// The number of species, for a file that has a range such as `x1..x4`.
    pub species: Option<usize>,
    /// Values in place of those of the file's `param` lines.
    pub parameters: Vec<Parameter>,
}

/// The parameters of a file, as far as it has been read.
pub struct Parameters<'v> {
    set: &'v [Parameter],
    pub declared: Vec<Parameter>,
    /// A scope with them alone, for counts such as `(p + 1)`.
    scope: Scope,
}

impl<'v> Parameters<'v> {
    const MAX: usize = 1_000;

    pub fn new(set: &'v [Parameter]) -> Self {
        Self { set, declared: Vec::new(), scope: Scope::new(&[], true, |_| Wire::TRUE) }
    }

    /// Parses what follows `param`, and gives the name with the value that it is to have.
    pub fn declare<'a>(&mut self, tokens: &mut Tokens<'a>) -> Parsed<(Token<'a>, BigRational)> {
        let (name, default) = assignment(tokens)?;
        if self.declared.len() == Self::MAX {
            return Err(name.mistake(format!("the limit is {} parameters", Self::MAX)));
        }
        let set = self.set.iter().find(|set| set.name == name.text);
        let value = set.map_or(default, |set| set.value.clone());
        self.scope.define_parameter(&name, &value)?;
        self.declared.push(Parameter { name: name.text.to_string(), value: value.clone() });
        Ok((name, value))
    }

    /// The value of a token that names a parameter.
    pub fn value(&self, token: &Token) -> Option<&BigRational> {
        self.declared.iter().find(|own| token.is(&own.name)).map(|own| &own.value)
    }

    /// Parses an expression in the parameters.
    pub fn constant(&mut self, tokens: &mut Tokens) -> Parsed<i64> {
        let syntax = syntax::parse(tokens)?;
        let term = self.scope.lower(&syntax)?;
        let value = self.scope.circuit.value_of(term.value).filter(|_| term == term.value.into());
        value.ok_or_else(|| Mistake::new(syntax.span, "expected a number that the parameters fix"))
    }
}

/// Refuses values that are set twice, or for a parameter that is not `declared`.
pub fn check_set(set: &[Parameter], declared: &[Parameter]) -> Result<(), String> {
    for (at, Parameter { name, .. }) in set.iter().enumerate() {
        if set[..at].iter().any(|earlier| earlier.name == *name) {
            return Err(format!("the parameter `{name}` is set twice"));
        }
        if declared.is_empty() {
            return Err(format!("`{name}` cannot be set, since the puzzle has no `param` line"));
        }
        if declared.iter().all(|own| own.name != *name) {
            return Err(unknown("parameter", name, declared.iter().map(|own| &own.name)));
        }
    }
    Ok(())
}

/// Parses `p = 2`, where the value may have a sign, decimals, an exponent or a divisor.
fn assignment<'a>(tokens: &mut Tokens<'a>) -> Parsed<(Token<'a>, BigRational)> {
    if tokens.peek().kind != Kind::Word {
        return Err(tokens.expected("a plain word as the name of a parameter"));
    }
    let name = tokens.advance();
    tokens.expect("=")?;
    let is_negative = tokens.eat("-");
    let mut value = number(tokens)?;
    if tokens.eat("/") {
        let place = tokens.peek().clone();
        let divisor = number(tokens)?;
        if divisor.is_zero() {
            return Err(place.mistake("this divides by zero"));
        }
        value /= divisor;
    }
    tokens.refuse_slashes_before_digits()?;
    Ok((name, if is_negative { -value } else { value }))
}

fn number(tokens: &mut Tokens) -> Parsed<BigRational> {
    let number = tokens.numeral();
    if tokens.around_comma().is_some() {
        let message =
            "this comma is ambiguous; write a point for decimals, and nothing for thousands";
        return Err(tokens.peek().mistake(message));
    }
    if numeral::has_point_for_thousands(&number.text) && number.text.ends_with("000") {
        return Err(number.mistake("this is ambiguous; write a whole number without a point"));
    }
    let value = numeral::exact(&number.text);
    value.map_err(|_| number.mistake("expected a number such as 2, 0.25, 1e-3 or 1/3"))
}
