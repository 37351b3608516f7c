//! The grammar of expressions: tokens in, a tree out. The parser is a recursive descent, with one
//! level for each entry of a table of precedences.

use itertools::Itertools;
use num_traits::ToPrimitive;

use super::gate::Arithmetic;
use super::numeral::{self, THOUSANDS};
use super::tokens::{Kind, Parsed, Span, Token, Tokens};
use crate::error::Mistake;

/// How deep brackets, `if`, `not` and `=>` may nest. It keeps the recursion within any stack.
pub const MAX_NESTING: usize = 100;

#[derive(Clone, Debug)]
pub struct Syntax<'a> {
    pub span: Span,
    pub form: Form<'a>,
}

#[derive(Clone, Debug)]
pub enum Form<'a> {
    Number(i64),
    Name(Token<'a>),
    /// `(0,0,23)`: the condition of having these counts.
    Forest(Vec<Syntax<'a>>),
    Negate(Box<Syntax<'a>>),
    Not(Box<Syntax<'a>>),
    /// Operators of one precedence, kept flat so that a long sum is not a deep tree.
    Chain(Box<Syntax<'a>>, Vec<(Operator, Syntax<'a>)>),
    If(Box<[Syntax<'a>; 3]>),
    Call(Token<'a>, Vec<Syntax<'a>>),
    Comprehension(Box<Comprehension<'a>>),
}

/// `function(body for variables in species if filter)`
#[derive(Clone, Debug)]
pub struct Comprehension<'a> {
    pub function: Token<'a>,
    pub body: Syntax<'a>,
    pub variables: Vec<Token<'a>>,
    pub choice: Choice,
    pub filter: Option<Syntax<'a>>,
}

/// What the names of a `for` run over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    /// `species`: every ordered choice of distinct species.
    Distinct,
    /// `ring`: neighbours in declared order, from each species on.
    Rotations,
}

impl Choice {
    /// How many ways there are to choose so many of the `species`.
    pub fn count(self, species: usize, wanted: usize) -> usize {
        let options = (0..wanted).map(|taken| species.saturating_sub(taken));
        let distinct = options.fold(1, usize::saturating_mul);
        if self == Self::Distinct { distinct } else { distinct.min(species) }
    }

    /// Each of those ways.
    pub fn all(self, species: usize, wanted: usize) -> Box<dyn Iterator<Item = Vec<usize>>> {
        let neighbours = move |first| (first..first + wanted).map(|at| at % species).collect();
        match self {
            Self::Distinct => Box::new((0..species).permutations(wanted)),
            Self::Rotations => Box::new((0..self.count(species, wanted)).map(neighbours)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Implies,
    Or,
    And,
    Compare(Comparison),
    Arithmetic(Arithmetic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// How tightly the outermost operator of a written expression binds, from the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Conditional,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Atom,
}

/// The binary operators, from the loosest to the tightest.
const PRECEDENCE: [&[(&str, Operator)]; 5] = [
    &[("or", Operator::Or)],
    &[("and", Operator::And)],
    &[
        ("==", Operator::Compare(Comparison::Equal)),
        ("!=", Operator::Compare(Comparison::Unequal)),
        ("<", Operator::Compare(Comparison::Less)),
        ("<=", Operator::Compare(Comparison::AtMost)),
        (">", Operator::Compare(Comparison::Greater)),
        (">=", Operator::Compare(Comparison::AtLeast)),
    ],
    &[("+", Operator::Arithmetic(Arithmetic::Add)), ("-", Operator::Arithmetic(Arithmetic::Sub))],
    &[
        ("*", Operator::Arithmetic(Arithmetic::Mul)),
        ("/", Operator::Arithmetic(Arithmetic::Div)),
        ("%", Operator::Arithmetic(Arithmetic::Rem)),
    ],
];
/// `not` binds just more loosely than this level of [`PRECEDENCE`].
const COMPARISONS: usize = 2;

/// The names that have a value in every puzzle.
pub const VALUES: [&str; 8] = ["N", "best", "worst", "steps", "never", "stable", "true", "false"];
/// The names of the counts and odds that take no argument, and of those that take one.
pub const CHAIN_VALUES: [&str; 4] = ["plays", "strategies", "duration", "time"];
pub const CHAIN_FUNCTIONS: [&str; 2] = ["chance", "mean"];
/// Words of the grammar, which cannot start an operand.
pub const KEYWORDS: [&str; 8] = ["and", "or", "not", "if", "then", "else", "for", "in"];

/// Whether a name has the language's own value here. In quotes it would be the puzzle's.
pub fn is_value(name: &Token) -> bool {
    VALUES.iter().any(|value| name.is(value))
}

pub fn parse<'a>(tokens: &mut Tokens<'a>) -> Parsed<Syntax<'a>> {
    Parser { tokens, nesting: 0 }.expression()
}

/// Parses the `a, b in species` that follows a `for`.
pub fn family<'a>(tokens: &mut Tokens<'a>) -> Parsed<(Choice, Vec<Token<'a>>)> {
    const MAX_VARIABLES: usize = 64;
    let mut variables: Vec<Token> = Vec::new();
    while variables.is_empty() || tokens.eat(",") {
        let variable = tokens.name("a name to run over the species")?;
        if variables.iter().any(|earlier| earlier.text == variable.text) {
            return Err(variable.mistake(format!("`{}` is named twice", variable.text)));
        }
        if variables.len() == MAX_VARIABLES {
            return Err(variable.mistake(format!("the limit is {MAX_VARIABLES} names in a `for`")));
        }
        variables.push(variable);
    }
    tokens.expect("in")?;
    if tokens.eat("species") {
        Ok((Choice::Distinct, variables))
    } else if tokens.eat("ring") {
        Ok((Choice::Rotations, variables))
    } else {
        Err(tokens.expected("`species` or `ring`"))
    }
}

/// How the commas of a list were typed.
#[derive(Default)]
struct Commas {
    /// The first that could be part of a number, as in `1,500`.
    thousands: Option<Span>,
    /// Whether a space follows any.
    are_spaced: bool,
}

struct Parser<'t, 'a> {
    tokens: &'t mut Tokens<'a>,
    nesting: usize,
}

impl<'a> Parser<'_, 'a> {
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting > MAX_NESTING {
            let message = format!("this is nested deeper than the limit of {MAX_NESTING}");
            return Err(self.tokens.peek().mistake(message));
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    fn finish(&self, start: usize, form: Form<'a>) -> Syntax<'a> {
        Syntax { span: self.tokens.span_from(start), form }
    }

    fn expression(&mut self) -> Parsed<Syntax<'a>> {
        self.nested(|parser| {
            let start = parser.tokens.peek().span.start;
            let premise = parser.chain(0)?;
            if !parser.tokens.eat("=>") {
                return Ok(premise);
            }
            let rest = vec![(Operator::Implies, parser.expression()?)];
            Ok(parser.finish(start, Form::Chain(premise.into(), rest)))
        })
    }

    fn chain(&mut self, level: usize) -> Parsed<Syntax<'a>> {
        let start = self.tokens.peek().span.start;
        let Some(operators) = PRECEDENCE.get(level) else { return self.operand() };
        if level == COMPARISONS && self.tokens.eat("not") {
            let operand = self.nested(|parser| parser.chain(level))?;
            return Ok(self.finish(start, Form::Not(operand.into())));
        }
        let first = self.chain(level + 1)?;
        let mut rest = Vec::new();
        while let Some(&(_, operator)) = operators.iter().find(|(text, _)| self.tokens.eat(text)) {
            rest.push((operator, self.chain(level + 1)?));
        }
        Ok(if rest.is_empty() {
            first
        } else {
            self.finish(start, Form::Chain(first.into(), rest))
        })
    }

    fn operand(&mut self) -> Parsed<Syntax<'a>> {
        let token = self.tokens.peek().clone();
        let start = token.span.start;
        let form = if self.tokens.eat("-") {
            Form::Negate(self.nested(Self::operand)?.into())
        } else if self.tokens.eat("(") {
            let inner = self.expression()?;
            if !self.tokens.peek().is(",") {
                self.tokens.expect(")")?;
                self.refuse_floor_division()?;
                return Ok(inner);
            }
            let (counts, commas) = self.list(inner)?;
            self.tokens.expect(")")?;
            // `(17,550,6)` is how a forest is printed, and `(17,550, 6)` is not.
            if let Some(comma) = commas.thousands.filter(|_| commas.are_spaced) {
                return Err(Mistake::new(comma, THOUSANDS));
            }
            Form::Forest(counts)
        } else if self.tokens.eat("if") {
            let condition = self.expression()?;
            self.tokens.expect("then")?;
            let then = self.expression()?;
            self.tokens.expect("else")?;
            Form::If([condition, then, self.expression()?].into())
        } else if token.kind == Kind::Number {
            self.number()?
        } else if token.is_name() && !KEYWORDS.iter().any(|word| token.is(word)) {
            self.tokens.advance();
            if self.tokens.eat("(") { self.call(token)? } else { Form::Name(token) }
        } else {
            return Err(self.tokens.expected("a number, a name or `(`"));
        };
        self.refuse_floor_division()?;
        Ok(self.finish(start, form))
    }

    /// Refuses a `//` comment that starts like an operand, so that `N // 2` is not read as `N`.
    fn refuse_floor_division(&self) -> Parsed<()> {
        let Some((slashes, comment)) = self.tokens.slashed_comment() else { return Ok(()) };
        let comment = comment.trim();
        let end = comment.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(comment.len());
        let (first, rest) = comment.split_at(end);
        let is_operand = match first {
            "" => comment.starts_with(['(', '-', '−', '–', '"', '\'', '“']),
            _ if VALUES.contains(&first) || self.tokens.may_be_defined(first) => true,
            // This takes in numbers, calls, and the species inside a range such as `x1..x4`.
            _ => first.contains(|c: char| c.is_ascii_digit()) || rest.starts_with('('),
        };
        // No expression has two operands in a row, so a second word marks a comment.
        let second = rest.trim_start().split(|c: char| !c.is_alphanumeric()).next();
        let is_prose = second.is_some_and(|word| !word.is_empty() && !KEYWORDS.contains(&word));
        if is_operand && (!is_prose || first == "if") {
            let message = "this may be a division or a comment; \
                write `/`, which rounds down, or start the comment with `#`";
            return Err(Mistake::new(slashes, message));
        }
        Ok(())
    }

    /// Parses the expressions that follow `first` after commas.
    fn list(&mut self, first: Syntax<'a>) -> Parsed<(Vec<Syntax<'a>>, Commas)> {
        let mut items = vec![first];
        let mut commas = Commas::default();
        while self.tokens.peek().is(",") {
            if self.tokens.is_at_thousands() {
                if self.tokens.ahead(1).text.starts_with('0') {
                    return Err(self.tokens.peek().mistake(THOUSANDS));
                }
                commas.thousands.get_or_insert(self.tokens.peek().span.clone());
            }
            commas.are_spaced |= !self.tokens.touches(1);
            self.tokens.advance();
            items.push(self.expression()?);
        }
        Ok((items, commas))
    }

    fn number(&mut self) -> Parsed<Form<'a>> {
        let token = self.tokens.numeral();
        let next = self.tokens.peek();
        if next.is_name() && next.span.start == token.span.end {
            return Err(next.mistake("expected `*` between a number and a name"));
        }
        if numeral::has_point_for_thousands(&token.text) {
            return Err(token.mistake("this is ambiguous; write a whole number without a point"));
        }
        let whole = numeral::exact(&token.text).ok().filter(|value| value.is_integer());
        let number = whole.and_then(|value| value.to_i64());
        number.map(Form::Number).ok_or_else(|| token.mistake("expected a whole number below 2^63"))
    }

    fn call(&mut self, function: Token<'a>) -> Parsed<Form<'a>> {
        let first = self.expression()?;
        let form = if self.tokens.eat("for") {
            let (choice, variables) = family(self.tokens)?;
            let filter = if self.tokens.eat("if") { Some(self.expression()?) } else { None };
            Form::Comprehension(
                Comprehension { function, body: first, variables, choice, filter }.into(),
            )
        } else {
            let (arguments, commas) = self.list(first)?;
            // Nobody means one argument by `min(a + 1,100)`.
            if let Some(comma) = commas.thousands.filter(|_| arguments.len() > 2) {
                return Err(Mistake::new(comma, THOUSANDS));
            }
            Form::Call(function, arguments)
        };
        self.tokens.expect(")")?;
        Ok(form)
    }
}
