//! The grammar of `.rules` files, parsed by recursive descent: tokens in, statements out.

use num_rational::{BigRational, Ratio};
use num_traits::{ToPrimitive, Zero};

use super::rule::Rule;
use crate::error::{Mistake, unknown};
use crate::expr::numeral::{self, NumeralError, is_digits};
use crate::expr::syntax::{self, Syntax};
use crate::expr::tokens::{Kind, Parsed, Token, Tokens};

const KEYWORDS: [&str; 4] = ["species", "let", "class", "claim"];
const ARROWS: [&str; 3] = ["->", "=>", "<->"];

pub enum Statement<'a> {
    Species(Token<'a>, Vec<Names<'a>>),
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

/// What the names of a rule family run over.
#[derive(Clone, Copy)]
pub enum Choice {
    Distinct,
    Rotations,
}

pub fn parse<'a>(tokens: &mut Tokens<'a>) -> Parsed<Statement<'a>> {
    let first = tokens.peek().clone();
    let second = tokens.ahead(1).clone();
    let keyword = first.text.to_lowercase();
    let introduces = second.is_name() || (keyword == "species" && second.is(":"));
    let statement = if first.kind == Kind::Word && introduces {
        tokens.advance();
        match keyword.as_str() {
            "species" => Statement::Species(first, species(tokens)?),
            "let" => definition(tokens, "=", Statement::Let)?,
            "class" => definition(tokens, ":", Statement::Class)?,
            "claim" => definition(tokens, ":", Statement::Claim)?,
            _ => {
                let unknown = unknown("keyword", &first.text, KEYWORDS);
                return Err(first
                    .mistake(format!("{unknown} (`+` joins species, and `#` starts a comment)")));
            }
        }
    } else {
        Statement::Rule(rule(tokens)?)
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

fn rule<'a>(tokens: &mut Tokens<'a>) -> Parsed<RuleLine<'a>> {
    let start = tokens.peek().clone();
    let is_named = start.is_name() && tokens.ahead(1).is(":");
    let name = is_named.then(|| tokens.name("the name of a rule")).transpose()?;
    if is_named {
        tokens.advance();
    }
    refuse_other_notations(tokens)?;
    let takes = side(tokens)?;
    let reversible = tokens.peek().is("<->");
    if !ARROWS.iter().any(|arrow| tokens.eat(arrow)) {
        return Err(tokens.expected("`+` or `->`"));
    }
    let gives = side(tokens)?;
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
        if tokens.eat("@") { rates(tokens, reversible)? } else { (one, one) };
    let family = if tokens.eat("for") { Some(family(tokens)?) } else { None };
    let rates = (forwards, reversible.then_some(backwards));
    Ok(RuleLine { start, name, takes, gives, rates, family })
}

/// Says what to write, if what comes before the arrow is in another tool's notation.
fn refuse_other_notations(tokens: &Tokens) -> Parsed<()> {
    for distance in 0.. {
        let token = tokens.ahead(distance);
        let advice = if token.kind == Kind::End || ARROWS.iter().any(|arrow| token.is(arrow)) {
            break;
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

fn side<'a>(tokens: &mut Tokens<'a>) -> Parsed<Vec<(u64, Token<'a>)>> {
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
        animals.push((count, tokens.name("a species (or `0` for none)")?));
    }
    Ok(animals)
}

/// The rate forwards and the rate backwards, which is the same unless it is given.
fn rates(tokens: &mut Tokens, reversible: bool) -> Parsed<(Ratio<u64>, Ratio<u64>)> {
    let forwards = Rate::parse(tokens)?;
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
    let backwards =
        if reversible && tokens.eat(",") { Rate::parse(tokens)?.value? } else { forwards };
    Ok((forwards, backwards))
}

/// One rate, as a net gives it.
pub(super) fn rate(tokens: &mut Tokens) -> Parsed<Ratio<u64>> {
    Rate::parse(tokens)?.value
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

    fn parse(tokens: &mut Tokens) -> Parsed<Self> {
        let start = tokens.peek().span.start;
        let mut value = Self::number(tokens)?;
        if tokens.eat("*") {
            value *= Self::number(tokens)?;
        }
        let is_fraction = tokens.eat("/");
        if is_fraction {
            let divisor = Self::number(tokens)?;
            value = if divisor.is_zero() { divisor } else { value / divisor };
        }
        if let Some((slashes, comment)) = tokens.slashed_comment()
            && is_digits(comment.trim_end())
        {
            return Err(Mistake::new(slashes, "write `/` for a fraction, or `#` for a comment"));
        }
        let span = tokens.span_from(start);
        let value = match value.numer().to_u64().zip(value.denom().to_u64()) {
            Some((0, _)) => Err(Mistake::new(span, Self::MALFORMED)),
            Some((above, below)) => Ok(Ratio::new(above, below)),
            None => Err(Mistake::new(span, Self::PAST_LIMIT)),
        };
        Ok(Self { value, is_fraction })
    }

    fn number(tokens: &mut Tokens) -> Parsed<BigRational> {
        let number = tokens.numeral();
        numeral::exact(&number.text).map_err(|why| match why {
            NumeralError::Malformed => number.mistake(Self::MALFORMED),
            NumeralError::PastLimit => number.mistake(Self::PAST_LIMIT),
        })
    }
}

fn family<'a>(tokens: &mut Tokens<'a>) -> Parsed<(Choice, Vec<Token<'a>>)> {
    let variables = syntax::variables(tokens)?;
    if tokens.eat("species") {
        Ok((Choice::Distinct, variables))
    } else if tokens.eat("ring") {
        Ok((Choice::Rotations, variables))
    } else {
        Err(tokens.expected("`species` or `ring`"))
    }
}
