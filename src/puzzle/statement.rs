//! The grammar of `.rules` files, parsed by recursive descent: tokens in, statements out.

use num_rational::{BigRational, Ratio};
use num_traits::{Signed, ToPrimitive, Zero};

use super::parameters::Parameters;
use super::rule::Rule;
use crate::error::{Mistake, unknown};
use crate::expr::numeral::{self, NumeralError, is_digits};
use crate::expr::syntax::{self, Choice, Syntax};
use crate::expr::tokens::{Kind, Parsed, Token, Tokens};

const KEYWORDS: [&str; 5] = ["species", "param", "let", "class", "claim"];
const ARROWS: [&str; 3] = ["->", "=>", "<->"];

pub enum Statement<'a> {
    Species(Token<'a>, Vec<Names<'a>>),
    Parameter(Token<'a>, BigRational),
    Rule(RuleLine<'a>),
    Let(Token<'a>, Syntax<'a>),
    Class(Token<'a>, Syntax<'a>),
    Claim(Token<'a>, Syntax<'a>),
}

/// One name, or a range such as `x1..x4`.
pub struct Names<'a> {
    pub first: Token<'a>,
    pub last: Option<Token<'a>>,
    /// The 3 of `x1..x4, at least 3`: the fewest species that the file is meant for.
    pub least: Option<Token<'a>>,
}

pub struct RuleLine<'a> {
    pub start: Token<'a>,
    pub name: Option<Token<'a>>,
    pub takes: Vec<(u64, Token<'a>)>,
    pub gives: Vec<(u64, Token<'a>)>,
    /// The rate forwards, and the rate backwards if the arrow is `<->`.
    pub rates: (Ratio<u64>, Option<Ratio<u64>>),
    pub family: Option<(Choice, Vec<Token<'a>>)>,
}

pub fn parse<'a>(tokens: &mut Tokens<'a>, parameters: &mut Parameters) -> Parsed<Statement<'a>> {
    let first = tokens.peek().clone();
    let second = tokens.ahead(1).clone();
    let keyword = first.text.to_lowercase();
    let introduces = second.is_name() || (keyword == "species" && second.is(":"));
    // In `p goats + wolves -> lions` the first word is a count.
    let is_count = parameters.value(&first).is_some();
    let statement = if first.kind == Kind::Word && introduces && !is_count {
        tokens.advance();
        match keyword.as_str() {
            "species" => Statement::Species(first, species(tokens)?),
            "param" => {
                let (name, value) = parameters.declare(tokens)?;
                if KEYWORDS.contains(&name.text.to_lowercase().as_str()) {
                    return Err(name.mistake("a keyword cannot be the name of a parameter"));
                }
                Statement::Parameter(name, value)
            }
            "let" => definition(tokens, "=", Statement::Let)?,
            "class" => definition(tokens, ":", Statement::Class)?,
            "claim" => definition(tokens, ":", Statement::Claim)?,
            _ => {
                let unknown = unknown("keyword", &first.text, KEYWORDS);
                return Err(first
                    .mistake(format!("{unknown} (`+` joins species, `#` starts a comment, and a `param` comes before its use)")));
            }
        }
    } else {
        Statement::Rule(rule(tokens, parameters)?)
    };
    tokens.end()?;
    Ok(statement)
}

fn definition<'a>(
    tokens: &mut Tokens<'a>,
    separator: &str,
    statement: fn(Token<'a>, Syntax<'a>) -> Statement<'a>,
) -> Parsed<Statement<'a>> {
    let name = tokens.name("a name")?;
    tokens.expect(separator)?;
    Ok(statement(name, syntax::parse(tokens)?))
}

fn species<'a>(tokens: &mut Tokens<'a>) -> Parsed<Vec<Names<'a>>> {
    tokens.eat(":");
    let mut names = Vec::new();
    while names.is_empty() || tokens.peek().kind != Kind::End {
        let first = tokens.name("the name of a species")?;
        let last = if tokens.eat("..") { Some(tokens.name("the last name")?) } else { None };
        tokens.eat(",");
        let has_least = tokens.peek().is("at")
            && tokens.ahead(1).is("least")
            && tokens.ahead(2).kind == Kind::Number;
        let least =
            (has_least && tokens.eat("at") && tokens.eat("least")).then(|| tokens.advance());
        names.push(Names { first, last, least });
    }
    Ok(names)
}

fn rule<'a>(tokens: &mut Tokens<'a>, parameters: &mut Parameters) -> Parsed<RuleLine<'a>> {
    let start = tokens.peek().clone();
    let is_named = start.is_name() && tokens.ahead(1).is(":");
    let name = is_named.then(|| tokens.name("the name of a rule")).transpose()?;
    if is_named {
        tokens.advance();
    }
    refuse_other_notations(tokens)?;
    let takes = side(tokens, parameters)?;
    let reversible = tokens.peek().is("<->");
    if !ARROWS.iter().any(|arrow| tokens.eat(arrow)) {
        return Err(tokens.expected("`+` or `->`"));
    }
    let gives = side(tokens, parameters)?;
    if tokens.peek().is(",") {
        let message = "expected one rule on the line, with `+` between species and `@` before \
            rates: `A + B -> C + C @ 2`, or `A <-> B @ 2, 3`";
        return Err(tokens.peek().mistake(message));
    }
    if ARROWS.iter().any(|arrow| tokens.peek().is(arrow)) {
        return Err(tokens.peek().mistake("a rule has one arrow; write each step on its own line"));
    }
    let one = Ratio::from_integer(1);
    let (forwards, backwards) =
        if tokens.eat("@") { rates(tokens, parameters, reversible)? } else { (one, one) };
    let family = if tokens.eat("for") { Some(syntax::family(tokens)?) } else { None };
    let rates = (forwards, reversible.then_some(backwards));
    Ok(RuleLine { start, name, takes, gives, rates, family })
}

/// Says what to write, if what comes before the arrow is in another tool's notation.
fn refuse_other_notations(tokens: &Tokens) -> Parsed<()> {
    let mut depth = 0;
    for distance in 0.. {
        let token = tokens.ahead(distance);
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        let advice = if token.kind == Kind::End || ARROWS.iter().any(|arrow| token.is(arrow)) {
            break;
        } else if depth > 0 {
            continue;
        } else if token.is(",") {
            "write `+` between species, and a rate as a number after the rule: `A + B -> C @ 2`"
        } else if token.is("=") || token.is("==") {
            "write `->` for a rule or `<->` for both ways; a definition starts with `let`"
        } else if token.is("<-") || token.is("<") && tokens.ahead(distance + 1).is("-") {
            "an arrow points to the right; swap the sides and write `->`"
        } else {
            continue;
        };
        return Err(token.mistake(advice));
    }
    Ok(())
}

fn side<'a>(tokens: &mut Tokens<'a>, parameters: &mut Parameters) -> Parsed<Vec<(u64, Token<'a>)>> {
    let mut animals = Vec::new();
    if tokens.eat("∅") {
        return Ok(animals);
    }
    while animals.is_empty() || tokens.eat("+") {
        let mut count = 1;
        if tokens.peek().kind == Kind::Number {
            let number = tokens.advance();
            let limit = Rule::MAX_COEFFICIENT;
            count = match number.text.parse() {
                Ok(0) if animals.is_empty() => break,
                Ok(count) if (1..=limit).contains(&count) => count,
                _ => return Err(number.mistake(format!("expected a count from 1 to {limit}"))),
            };
            tokens.eat("*");
        }
        let count = times_parameters(count, tokens, parameters)?;
        animals.push((count, tokens.name("a species (or `0` for none)")?));
    }
    Ok(animals)
}

/// Multiplies a count by the `p` or the `(p + 1)` that comes next, if one does. That may give 0.
fn times_parameters(count: u64, tokens: &mut Tokens, parameters: &mut Parameters) -> Parsed<u64> {
    let start = tokens.peek().span.start;
    // Alone, the same word may be a name of the rule's `for`.
    let has_species =
        tokens.ahead(1).is("*") || tokens.ahead(1).is_name() && !tokens.ahead(1).is("for");
    let factor = match parameters.value(tokens.peek()).cloned() {
        Some(value) if has_species => {
            tokens.advance();
            value
        }
        _ if !parameters.declared.is_empty() && tokens.eat("(") => {
            let value = parameters.constant(tokens)?;
            tokens.expect(")")?;
            BigRational::from_integer(value.into())
        }
        _ => return Ok(count),
    };
    let span = tokens.span_from(start);
    tokens.eat("*");
    let product = factor * BigRational::from_integer(count.into());
    let limit = Rule::MAX_COEFFICIENT;
    let whole = product.to_u64().filter(|&whole| whole <= limit && product.is_integer());
    whole.ok_or_else(|| {
        Mistake::new(
            span,
            format!("the count comes to {product}, and must be whole, from 0 to {limit}"),
        )
    })
}

/// The rate forwards and the rate backwards, which is the same unless it is given.
fn rates(
    tokens: &mut Tokens,
    parameters: &Parameters,
    reversible: bool,
) -> Parsed<(Ratio<u64>, Ratio<u64>)> {
    let forwards = Rate::parse(tokens, parameters)?;
    if let Some((before, after)) = tokens.around_comma() {
        let is_decimal = is_digits(after) && !(forwards.is_fraction && tokens.ahead(2).is("/"));
        let is_thousands = after.find('.') == Some(3);
        if is_digits(before) && (is_decimal || is_thousands) {
            let two = if reversible { ", or a space after the comma for two rates" } else { "" };
            let message = format!("this comma is ambiguous; write a point for decimals{two}");
            return Err(tokens.peek().mistake(message));
        }
    }
    let forwards = forwards.value?;
    let backwards = if reversible && tokens.eat(",") {
        Rate::parse(tokens, parameters)?.value?
    } else {
        forwards
    };
    Ok((forwards, backwards))
}

/// One rate, as a net gives it.
pub(super) fn rate(tokens: &mut Tokens) -> Parsed<Ratio<u64>> {
    Rate::parse(tokens, &Parameters::new(&[]))?.value
}

/// `2`, `0.25`, `1e-3`, `2*10^-3` or `1/3`, kept exact.
struct Rate {
    /// A mistake here waits, since the `0` of `0,5` is not what is wrong with it.
    value: Parsed<Ratio<u64>>,
    is_fraction: bool,
}

impl Rate {
    const MALFORMED: &str = "expected a rate above zero, such as 2, 0.25, 1e-3 or 1/3";
    const PAST_LIMIT: &str = "as a fraction, this rate is past the limit of 2^64 - 1 above or \
        below the line; scale all rates alike";

    fn parse(tokens: &mut Tokens, parameters: &Parameters) -> Parsed<Self> {
        let start = tokens.peek().span.start;
        let mut value = Self::number(tokens, parameters)?;
        if tokens.eat("*") {
            value *= Self::number(tokens, parameters)?;
        }
        let is_fraction = tokens.eat("/");
        if is_fraction {
            let divisor = Self::number(tokens, parameters)?;
            value = if divisor.is_zero() { divisor } else { value / divisor };
        }
        tokens.refuse_slashes_before_digits()?;
        let span = tokens.span_from(start);
        let value = match value.numer().to_u64().zip(value.denom().to_u64()) {
            Some((0, _)) => Err(Mistake::new(span, Self::MALFORMED)),
            Some((above, below)) => Ok(Ratio::new(above, below)),
            None => Err(Mistake::new(span, Self::PAST_LIMIT)),
        };
        Ok(Self { value, is_fraction })
    }

    fn number(tokens: &mut Tokens, parameters: &Parameters) -> Parsed<BigRational> {
        if let Some(value) = parameters.value(tokens.peek()) {
            let name = tokens.advance();
            let refusal = || name.mistake(format!("this is {value}, and a rate is above zero"));
            return value.is_positive().then(|| value.clone()).ok_or_else(refusal);
        }
        let number = tokens.numeral();
        numeral::exact(&number.text).map_err(|why| match why {
            NumeralError::Malformed => number.mistake(Self::MALFORMED),
            NumeralError::PastLimit => number.mistake(Self::PAST_LIMIT),
        })
    }
}
