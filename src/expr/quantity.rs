//! What a table's column or `--show` can be: an expression, or arithmetic on counts and odds.
//!
//! Counts and odds do not fit in a circuit's 64-bit integers. So they are the leaves of a small
//! formula, which is worked out for each forest that is printed.

use std::fmt;

use super::expression::Expression;
use super::gate::Arithmetic;
use super::scan;
use super::scope::Scope;
use super::syntax::{CHAIN_FUNCTIONS, CHAIN_VALUES, Form, Operator, Syntax};
use super::tokens::{Parsed, Token};

/// A count of plays, or something that random play comes to.
#[derive(Clone, Debug)]
pub enum ChainMeasure {
    Plays,
    Strategies,
    /// The probability of meeting a forest where the condition holds.
    Chance(Expression),
    /// The mean of the number at the outcome, given that play settles.
    Mean(Expression),
    Duration,
    Time,
}

#[derive(Clone, Debug)]
pub enum Leaf {
    Whole(Expression),
    Chain(ChainMeasure),
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Leaf(usize),
    Apply(Arithmetic),
}

/// Something to be shown for a forest: any expression, or counts and odds with `+ - * /` between
/// them. [`Puzzle::quantity`](crate::Puzzle::quantity) makes one.
#[derive(Clone, Debug)]
pub struct Quantity {
    text: String,
    leaves: Vec<Leaf>,
    /// In postfix order.
    steps: Vec<Step>,
}

impl Quantity {
    /// Lowers `syntax`, which was parsed from `text`.
    pub(crate) fn new(text: &str, syntax: &Syntax, scope: &mut Scope) -> Parsed<Self> {
        let mut quantity =
            Self { text: scan::uncommented(text), leaves: Vec::new(), steps: Vec::new() };
        quantity.add(text, syntax, scope)?;
        Ok(quantity)
    }

    pub(crate) fn leaves(&self) -> &[Leaf] {
        &self.leaves
    }

    /// Works the quantity out, from the value of each leaf by its index.
    pub(crate) fn combine<T>(
        &self,
        mut leaf: impl FnMut(usize) -> T,
        mut apply: impl FnMut(Arithmetic, T, T) -> T,
    ) -> T {
        if let [Step::Leaf(only)] = self.steps[..] {
            return leaf(only);
        }
        let mut stack = Vec::new();
        let pop = |stack: &mut Vec<T>| stack.pop().expect("an operation follows its operands");
        for &step in &self.steps {
            let value = match step {
                Step::Leaf(index) => leaf(index),
                Step::Apply(operation) => {
                    let (right, left) = (pop(&mut stack), pop(&mut stack));
                    apply(operation, left, right)
                }
            };
            stack.push(value);
        }
        pop(&mut stack)
    }

    fn add(&mut self, text: &str, syntax: &Syntax, scope: &mut Scope) -> Parsed<()> {
        let leaf = match &syntax.form {
            _ if !has_chain_measure(syntax, scope) => Leaf::Whole(scope.cut(text, syntax)?),
            Form::Name(name) => Leaf::Chain(match &*name.text {
                "plays" => ChainMeasure::Plays,
                "strategies" => ChainMeasure::Strategies,
                "duration" => ChainMeasure::Duration,
                _ => ChainMeasure::Time,
            }),
            Form::Call(function, arguments) => Leaf::Chain(call(text, function, arguments, scope)?),
            Form::Negate(operand) => {
                self.add(text, &Syntax { form: Form::Number(0), ..syntax.clone() }, scope)?;
                self.add(text, operand, scope)?;
                self.steps.push(Step::Apply(Arithmetic::Sub));
                return Ok(());
            }
            Form::Chain(first, rest) => {
                self.add(text, first, scope)?;
                for (operator, operand) in rest {
                    self.add(text, operand, scope)?;
                    self.steps.extend(arithmetic(*operator).map(Step::Apply));
                }
                return Ok(());
            }
            _ => unreachable!("no other form has a count or odds as an operand"),
        };
        self.steps.push(Step::Leaf(self.leaves.len()));
        self.leaves.push(leaf);
        Ok(())
    }
}

fn call(
    text: &str,
    function: &Token,
    arguments: &[Syntax],
    scope: &mut Scope,
) -> Parsed<ChainMeasure> {
    let [argument] = arguments else {
        return Err(function.mistake(format!("`{}` takes one argument", function.text)));
    };
    let is_chance = function.text == "chance";
    let term = if is_chance { scope.condition(argument)? } else { scope.lower(argument)? };
    let term = if is_chance { term } else { scope.circuit.as_number(term) };
    let argument = Expression::new(&text[argument.span.clone()], &scope.circuit, term);
    Ok(if is_chance { ChainMeasure::Chance(argument) } else { ChainMeasure::Mean(argument) })
}

/// The operations that counts and odds can stand beside.
fn arithmetic(operator: Operator) -> Option<Arithmetic> {
    match operator {
        Operator::Arithmetic(operation) if operation != Arithmetic::Rem => Some(operation),
        _ => None,
    }
}

/// Whether this is a count or odds, or arithmetic on one. The scope refuses one anywhere else.
fn has_chain_measure(syntax: &Syntax, scope: &Scope) -> bool {
    match &syntax.form {
        Form::Name(name) => CHAIN_VALUES.iter().any(|own| name.is(own)) && !scope.has(&name.text),
        Form::Call(function, _) => CHAIN_FUNCTIONS.contains(&&*function.text),
        Form::Negate(operand) => has_chain_measure(operand, scope),
        Form::Chain(first, rest) => {
            let mut operands = rest.iter().map(|(_, operand)| operand).chain([&**first]);
            rest.iter().all(|&(operator, _)| arithmetic(operator).is_some())
                && operands.any(|operand| has_chain_measure(operand, scope))
        }
        _ => false,
    }
}

impl From<Expression> for Quantity {
    fn from(expression: Expression) -> Self {
        let text = expression.to_string();
        Self { text, leaves: vec![Leaf::Whole(expression)], steps: vec![Step::Leaf(0)] }
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
