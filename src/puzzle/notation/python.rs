//! Writes an expression in Python, with `inf` for `never`.
//!
//! Each `for` is written out, so the result needs no import and sees its names in any scope. Python's
//! `inf` does not spread as `never` does: `1 - inf` is negative, and `0 * inf` is no number. So such
//! an operand is tested first.

use itertools::Itertools;

use super::text::Text;
use crate::error::{Mistake, Result};
use crate::expr::syntax::{Binding, Comparison, Comprehension, Form, Operator, Syntax, is_value};
use crate::expr::tokens::{Parsed, Token};
use crate::expr::{Arithmetic, Scope};
use crate::puzzle::Puzzle;

const KEYWORDS: [&str; 35] = [
    "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue",
    "def", "del", "elif", "else", "except", "finally", "for", "from", "global", "if", "import",
    "in", "is", "lambda", "nonlocal", "not", "or", "pass", "raise", "return", "try", "while",
    "with", "yield",
];
/// The longest text of any part, in bytes. A test for `inf` repeats its operand.
const LONGEST: usize = 4 << 20;

impl Puzzle {
    /// An expression as Python, in the species' names and `N`, with `inf` for `never`.
    ///
    /// ```
    /// let classic = magic_forest::Puzzle::load("classic")?;
    /// assert_eq!(classic.python("(N + 1) / 2 < largest(1)")?, "(N + 1) // 2 < max(goats, wolves, lions)");
    /// # Ok::<(), magic_forest::Error>(())
    /// ```
    ///
    /// # Errors
    /// The text is malformed, or uses a measure, a class or a `let`.
    pub fn python(&self, text: &str) -> Result<String> {
        self.lower(text, |syntax, scope| self.in_python(syntax, scope))
    }

    /// As [`Self::python`], for what follows the last `==` of a formula.
    pub(crate) fn right_side_in_python(&self, formula: &str) -> Result<String> {
        self.lower(formula, |syntax, scope| match &syntax.form {
            Form::Chain(_, rest)
                if let [(Operator::Compare(Comparison::Equal), side)] = &rest[..] =>
            {
                self.in_python(side, scope)
            }
            _ => Err(Mistake::new(syntax.span.clone(), "expected an equation")),
        })
    }

    fn in_python(&self, syntax: &Syntax, scope: &mut Scope) -> Parsed<String> {
        // Lowering finds the mistakes, and keeps the `for`s within the limit.
        scope.lower(syntax)?;
        let mut writer = Writer { puzzle: self, scope, variables: Vec::new() };
        Ok(writer.write(syntax)?.text.text)
    }
}

#[derive(Clone, PartialEq, Eq)]
struct Value {
    text: Text,
    may_be_inf: bool,
}

impl Value {
    fn finite(text: impl Into<String>, binding: Binding) -> Self {
        Self { text: Text::new(text, binding), may_be_inf: false }
    }

    fn within(&self, least: Binding) -> String {
        self.text.within(least)
    }
}

struct Writer<'a> {
    puzzle: &'a Puzzle,
    scope: &'a mut Scope,
    /// What the enclosing `for`s have bound, innermost last.
    variables: Vec<(String, usize)>,
}

impl Writer<'_> {
    fn write(&mut self, syntax: &Syntax) -> Parsed<Value> {
        let value = match &syntax.form {
            Form::Number(number) => Value::finite(number.to_string(), Binding::Atom),
            Form::Name(name) => self.name(name, syntax)?,
            Form::Forest(counts) => {
                let counts = self.each(counts)?.into_iter().enumerate();
                let mut equations = counts.map(|(species, count)| {
                    format!("{} == {}", self.count(species), count.within(Binding::Sum))
                });
                Value::finite(equations.join(" and "), Binding::And)
            }
            Form::Negate(operand) => {
                let operand = self.write(operand)?;
                let text = format!("-{}", operand.within(Binding::Atom));
                self.unless_inf(&[&operand], Value::finite(text, Binding::Product))
            }
            Form::Not(operand) => negated(&self.write(operand)?),
            Form::If(parts) => {
                let parts = self.each(&parts[..])?;
                conditional(&parts[0], &parts[1], &parts[2])
            }
            Form::Chain(first, rest) => self.chain(first, rest)?,
            Form::Call(function, arguments) => self.call(function, arguments)?,
            Form::Comprehension(comprehension) => self.comprehension(comprehension)?,
        };
        within_limit(value, syntax)
    }

    fn each(&mut self, parts: &[Syntax]) -> Parsed<Vec<Value>> {
        parts.iter().map(|part| self.write(part)).collect()
    }

    /// A name that Python cannot spell is looked up among the globals.
    fn count(&self, species: usize) -> String {
        let name = &self.puzzle.species()[species];
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let starts_well = name.starts_with(|first: char| !first.is_ascii_digit());
        if is_plain && starts_well && !KEYWORDS.contains(&name.as_str()) && name != "N" {
            return name.clone();
        }
        let escaped = name.chars().map(|letter| match letter {
            '"' | '\\' => format!("\\{letter}"),
            _ if letter.is_control() => format!("\\x{:02x}", letter as u32),
            _ => letter.to_string(),
        });
        format!("{}()[\"{}\"]", self.builtin("globals"), escaped.format(""))
    }

    fn is_species(&self, name: &str) -> bool {
        self.puzzle.species().iter().any(|own| own == name)
    }

    /// One of Python's own functions, which a species may hide.
    fn builtin(&self, name: &str) -> String {
        if self.is_species(name) { format!("__import__(\"builtins\").{name}") } else { name.into() }
    }

    fn inf(&self) -> Value {
        // This number is too large for a float, so it reads as infinity.
        let text = if self.is_species("inf") { "1e999" } else { "inf" };
        Value { text: Text::atom(text), may_be_inf: true }
    }

    /// `result`, or `inf` if one of the operands is.
    fn unless_inf(&self, operands: &[&Value], result: Value) -> Value {
        let inf = self.inf();
        let doubtful = operands.iter().filter(|operand| operand.may_be_inf);
        let tests =
            doubtful.map(|each| format!("{} == {}", each.within(Binding::Sum), inf.text.text));
        match tests.format(" or ").to_string() {
            tests if tests.is_empty() => result,
            tests => conditional(&Value::finite(tests, Binding::Or), &inf, &result),
        }
    }

    fn name(&self, name: &Token, syntax: &Syntax) -> Parsed<Value> {
        let variable = self.variables.iter().rfind(|(own, _)| *own == name.text);
        let species = self.puzzle.species().iter().position(|own| *own == name.text);
        let parameter = self.puzzle.parameters().iter().find(|own| own.name == name.text);
        let text = match (variable, species, parameter) {
            (Some(&(_, species)), ..) => self.count(species),
            _ if name.is("never") => return Ok(self.inf()),
            _ if name.is("stable") => return Ok(self.stable()),
            _ if name.is("N") => "N".into(),
            _ if name.is("true") => "True".into(),
            _ if name.is("false") => "False".into(),
            (_, Some(species), _) if !is_value(name) => self.count(species),
            (_, _, Some(parameter)) => {
                return Ok(Value::finite(parameter.value.to_string(), Binding::Product));
            }
            _ => return Err(not_of_counts(syntax.span.clone())),
        };
        Ok(Value::finite(text, Binding::Atom))
    }

    fn stable(&self) -> Value {
        let lacks = |&(species, count): &(usize, u64)| format!("{} < {count}", self.count(species));
        let blocked = self.puzzle.rules().iter().map(|rule| {
            let lacks = rule.takes().iter().map(lacks).pad_using(1, |_| "False".into());
            format!("({})", lacks.format(" or "))
        });
        Value::finite(blocked.pad_using(1, |_| "True".into()).join(" and "), Binding::And)
    }

    fn chain(&mut self, first: &Syntax, rest: &[(Operator, Syntax)]) -> Parsed<Value> {
        let mut left = self.write(first)?;
        for (at, (operator, operand)) in rest.iter().enumerate() {
            let right = self.write(operand)?;
            left = match *operator {
                Operator::Implies => joined(&[negated(&left), right], "or", Binding::Or),
                Operator::Or => joined(&[left, right], "or", Binding::Or),
                Operator::And => joined(&[left, right], "and", Binding::And),
                Operator::Arithmetic(operation) => self.arithmetic(operation, &left, &right),
                Operator::Compare(comparison) => {
                    // Python chains comparisons in the same way.
                    let least = if at == 0 { Binding::Sum } else { Binding::Comparison };
                    let (left, right) = (left.within(least), right.within(Binding::Sum));
                    Value::finite(
                        format!("{left} {} {right}", sign(comparison)),
                        Binding::Comparison,
                    )
                }
            };
            left = within_limit(left, operand)?;
        }
        Ok(left)
    }

    fn arithmetic(&self, operation: Arithmetic, left: &Value, right: &Value) -> Value {
        let (sign, binding, tighter) = match operation {
            Arithmetic::Add => ("+", Binding::Sum, Binding::Product),
            Arithmetic::Sub => ("-", Binding::Sum, Binding::Product),
            Arithmetic::Mul => ("*", Binding::Product, Binding::Atom),
            Arithmetic::Div => ("//", Binding::Product, Binding::Atom),
            _ => ("%", Binding::Product, Binding::Atom),
        };
        let text = format!("{} {sign} {}", left.within(binding), right.within(tighter));
        let may_be_inf = left.may_be_inf || right.may_be_inf;
        let result = Value { text: Text::new(text, binding), may_be_inf };
        match operation {
            Arithmetic::Add => result,
            Arithmetic::Sub => self.unless_inf(&[right], result),
            _ => self.unless_inf(&[left, right], result),
        }
    }

    fn call(&mut self, function: &Token, arguments: &[Syntax]) -> Parsed<Value> {
        let species = self.puzzle.species().len();
        let counts = || (0..species).map(|each| Value::finite(self.count(each), Binding::Atom));
        let counts = counts().collect_vec();
        match &*function.text {
            "abs" => {
                let operand = self.write(&arguments[0])?;
                let text = format!("{}({})", self.builtin("abs"), operand.text.text);
                Ok(Value { text: Text::atom(text), ..operand })
            }
            name @ ("smallest" | "largest") => {
                let place = self.scope.lower(&arguments[0])?;
                let place = self.scope.circuit.value_of(place.value).unwrap_or(1) as usize;
                let index = if name == "smallest" { place - 1 } else { species - place };
                if index == 0 || index == species - 1 {
                    return self.fold(if index == 0 { "min" } else { "max" }, counts, function);
                }
                let counts = counts.iter().map(|count| &count.text.text).join(", ");
                let text = format!("{}([{counts}])[{index}]", self.builtin("sorted"));
                Ok(Value::finite(text, Binding::Atom))
            }
            name => {
                let elements = self.each(arguments)?;
                self.fold(name, elements, function)
            }
        }
    }

    fn comprehension(&mut self, comprehension: &Comprehension) -> Parsed<Value> {
        let Comprehension { function, body, variables, choice, filter } = comprehension;
        let atom = |text| Value::finite(text, Binding::Atom);
        let neutral = match &*function.text {
            "min" => self.inf(),
            "max" => Value::finite(format!("-{}", self.inf().text.text), Binding::Product),
            "sum" => atom("0"),
            "any" => atom("False"),
            _ => atom("True"),
        };
        let mut elements = Vec::new();
        for chosen in choice.all(self.puzzle.species().len(), variables.len()) {
            let outer = self.variables.len();
            self.variables.extend(variables.iter().map(|name| name.text.to_string()).zip(chosen));
            let element = self.write(body)?;
            elements.push(match filter {
                Some(filter) => conditional(&self.write(filter)?, &element, &neutral),
                None => element,
            });
            self.variables.truncate(outer);
        }
        if elements.is_empty() {
            return Ok(neutral);
        }
        self.fold(&function.text, elements, function)
    }

    fn fold(&self, name: &str, elements: Vec<Value>, function: &Token) -> Parsed<Value> {
        let mut may_be_inf = elements.iter().map(|element| element.may_be_inf);
        Ok(match name {
            "any" => joined(&elements, "or", Binding::Or),
            "all" => joined(&elements, "and", Binding::And),
            "sum" => {
                let may_be_inf = may_be_inf.contains(&true);
                Value { may_be_inf, ..joined(&elements, "+", Binding::Sum) }
            }
            "min" | "max" => {
                let may_be_inf = if name == "min" {
                    !may_be_inf.contains(&false)
                } else {
                    may_be_inf.contains(&true)
                };
                let texts =
                    elements.iter().map(|element| &element.text.text).unique().collect_vec();
                if texts.len() == 1 {
                    return Ok(elements[0].clone());
                }
                let text = format!("{}({})", self.builtin(name), texts.iter().join(", "));
                Value { text: Text::atom(text), may_be_inf }
            }
            _ => return Err(not_of_counts(function.span.clone())),
        })
    }
}

fn not_of_counts(span: std::ops::Range<usize>) -> Mistake {
    Mistake::new(span, "Python has only the counts, and no measure, class or definition")
}

fn within_limit(value: Value, syntax: &Syntax) -> Parsed<Value> {
    if value.text.text.len() <= LONGEST {
        return Ok(value);
    }
    Err(Mistake::new(syntax.span.clone(), "in Python this is past the limit of 4 MiB"))
}

fn sign(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Equal => "==",
        Comparison::Unequal => "!=",
        Comparison::Less => "<",
        Comparison::AtMost => "<=",
        Comparison::Greater => ">",
        Comparison::AtLeast => ">=",
    }
}

fn negated(operand: &Value) -> Value {
    Value::finite(format!("not {}", operand.within(Binding::Not)), Binding::Not)
}

/// The operation must be associative.
fn joined(operands: &[Value], sign: &str, binding: Binding) -> Value {
    let mut operands = operands.iter().map(|operand| operand.within(binding));
    Value::finite(operands.join(&format!(" {sign} ")), binding)
}

fn conditional(condition: &Value, then: &Value, otherwise: &Value) -> Value {
    let [test, chosen] = [condition, then].map(|part| part.within(Binding::Or));
    let text = format!("{chosen} if {test} else {}", otherwise.text.text);
    let may_be_inf = then.may_be_inf || otherwise.may_be_inf;
    Value { text: Text::new(text, Binding::Conditional), may_be_inf }
}
