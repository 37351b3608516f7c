//! The grammar of `.rules` files: tokens in, statements out.

use num_rational::Ratio;

use super::rule::Rule;
use crate::error::unknown;
use crate::expr::syntax::{self, Syntax};
use crate::expr::tokens::{Kind, Parsed, Token, Tokens};

const KEYWORDS: [&str; 4] = ["species", "let", "class", "claim"];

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
                let unknown = unknown("keyword", first.text, KEYWORDS);
                return Err(first.mistake(format!("{unknown} (a comment starts with `#`)")));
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
    let name = tokens.advance();
    tokens.expect(separator)?;
    Ok(statement(name, syntax::parse(tokens)?))
}

fn species<'a>(tokens: &mut Tokens<'a>) -> Parsed<Vec<Names<'a>>> {
    tokens.eat(":");
    let mut names = Vec::new();
    while names.is_empty() || tokens.peek().kind != Kind::End {
        let first = tokens.name("the name of a species")?;
        let last = if tokens.eat("..") { Some(tokens.name("the last name")?) } else { None };
        names.push(Names { first, last });
        tokens.eat(",");
    }
    Ok(names)
}

fn rule<'a>(tokens: &mut Tokens<'a>) -> Parsed<RuleLine<'a>> {
    let start = tokens.peek().clone();
    let name = (start.is_name() && tokens.ahead(1).is(":")).then(|| {
        let name = tokens.advance();
        tokens.advance();
        name
    });
    let takes = side(tokens)?;
    let reversible = tokens.eat("<->");
    if !reversible && !tokens.eat("->") {
        return Err(tokens.expected("`+` or `->`"));
    }
    let gives = side(tokens)?;
    let forwards = if tokens.eat("@") { rate(tokens)? } else { Ratio::from_integer(1) };
    let backwards = if reversible && tokens.eat(",") { rate(tokens)? } else { forwards };
    let family = if tokens.eat("for") { Some(family(tokens)?) } else { None };
    let rates = (forwards, reversible.then_some(backwards));
    Ok(RuleLine { start, name, takes, gives, rates, family })
}

fn side<'a>(tokens: &mut Tokens<'a>) -> Parsed<Vec<(u64, Token<'a>)>> {
    let mut animals = Vec::new();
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

/// `2`, `0.25` or `1/3`, kept exact.
fn rate(tokens: &mut Tokens) -> Parsed<Ratio<u64>> {
    let number = tokens.advance();
    let (whole, decimals) = number.text.split_once('.').unwrap_or((number.text, ""));
    let divisor = if tokens.eat("/") { tokens.advance().text.parse().ok() } else { Some(1) };
    let scale = 10_u64.checked_pow(decimals.len() as u32).zip(divisor);
    match (format!("{whole}{decimals}").parse(), scale.and_then(|(a, b)| a.checked_mul(b))) {
        (Ok(above @ 1..), Some(below @ 1..)) => Ok(Ratio::new(above, below)),
        _ => Err(number.mistake("expected a rate above zero, such as 2, 0.25 or 1/3")),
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
