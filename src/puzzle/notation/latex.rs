//! Writes an expression in LaTeX, for math mode with `amsmath`.
//!
//! A quotient is a floor, a test of a remainder is a congruence, and a `min` of conditional values
//! has a line for each. A condition that counts as a number is in Iverson's square brackets.

use itertools::Itertools;

use super::text::Text;
use crate::error::Result;
use crate::expr::Arithmetic;
use crate::expr::syntax::{Binding, Choice, Comparison, Comprehension, Form, Operator, Syntax};
use crate::expr::tokens::Token;
use crate::puzzle::Puzzle;

impl Puzzle {
    /// An expression as LaTeX, for math mode with `amsmath`.
    ///
    /// ```
    /// let classic = magic_forest::Puzzle::load("classic")?;
    /// assert_eq!(classic.latex("N / 2")?, r"\left\lfloor \frac{N}{2} \right\rfloor");
    /// # Ok::<(), magic_forest::Error>(())
    /// ```
    ///
    /// # Errors
    /// The text is malformed.
    pub fn latex(&self, text: &str) -> Result<String> {
        self.lower(text, |syntax, scope| {
            scope.lower(syntax)?;
            Ok(Writer(self).write(syntax).text)
        })
    }
}

struct Writer<'p>(&'p Puzzle);

impl Writer<'_> {
    fn write(&self, syntax: &Syntax) -> Text {
        match &syntax.form {
            Form::Number(number) => Text::atom(number.to_string()),
            Form::Name(name) if name.is("never") => Text::atom(r"\infty"),
            Form::Name(name) => Text::atom(variable(&name.text)),
            Form::Forest(counts) => {
                let counts = counts.iter().map(|count| self.number(count).text).join(", ");
                Text::new(format!("({}) = ({counts})", self.species()), Binding::Comparison)
            }
            Form::Negate(operand) => Text::new(
                format!("-{}", within(&self.number(operand), Binding::Atom)),
                Binding::Sum,
            ),
            Form::Not(operand) => {
                let operand = within(&self.write(operand), Binding::Atom);
                Text::new(format!(r"\lnot {operand}"), Binding::Not)
            }
            Form::If(_) => self.cases(syntax),
            Form::Chain(first, rest) => self.chain(first, rest),
            Form::Call(function, arguments) => self.call(function, arguments),
            Form::Comprehension(comprehension) => self.comprehension(comprehension),
        }
    }

    fn species(&self) -> String {
        self.0.species().iter().map(|name| variable(name)).join(", ")
    }

    /// An operand that is a number, or else a condition that counts as one.
    fn number(&self, syntax: &Syntax) -> Text {
        let text = self.write(syntax);
        if !is_condition(syntax) {
            return text;
        }
        Text::atom(format!(r"\left[{}\right]", text.text))
    }

    fn cases(&self, mut syntax: &Syntax) -> Text {
        let mut lines = Vec::new();
        while let Form::If(parts) = &syntax.form {
            lines.push(self.line(&parts[1], Some(&parts[0])));
            syntax = &parts[2];
        }
        lines.push(format!(r"{} & \text{{otherwise}}", self.write(syntax).text));
        Text::atom(stacked(lines.into_iter()))
    }

    fn line(&self, value: &Syntax, condition: Option<&Syntax>) -> String {
        let value = self.write(value).text;
        match condition {
            Some(condition) => format!(r"{value} & \text{{if }} {}", self.write(condition).text),
            None => value,
        }
    }

    fn chain(&self, first: &Syntax, rest: &[(Operator, Syntax)]) -> Text {
        let operands = || [first].into_iter().chain(rest.iter().map(|(_, operand)| operand));
        let logical = |sign: &str, binding, tighter| {
            let mut operands = operands().map(|operand| within(&self.write(operand), tighter));
            Text::new(operands.join(sign), binding)
        };
        match rest[0].0 {
            Operator::Implies => logical(r" \implies ", Binding::Conditional, Binding::Or),
            Operator::Or => logical(r" \lor ", Binding::Or, Binding::Not),
            Operator::And => logical(r" \land ", Binding::And, Binding::And),
            Operator::Compare(_) => self.comparison(first, rest),
            Operator::Arithmetic(_) => {
                rest.iter().fold(self.number(first), |left, (operator, right)| {
                    arithmetic(*operator, &left, &self.number(right))
                })
            }
        }
    }

    fn comparison(&self, first: &Syntax, rest: &[(Operator, Syntax)]) -> Text {
        if let [(Operator::Compare(comparison), second)] = rest {
            if let Some(congruence) = self.congruence(first, *comparison, second) {
                return congruence;
            }
            if *comparison == Comparison::Equal && is_condition(first) && is_condition(second) {
                let [first, second] =
                    [first, second].map(|side| within(&self.write(side), Binding::Or));
                return Text::new(format!(r"{first} \iff {second}"), Binding::Conditional);
            }
        }
        let mut text = self.number(first).text;
        for (operator, operand) in rest {
            let sign = match operator {
                Operator::Compare(Comparison::Unequal) => r"\ne",
                Operator::Compare(Comparison::Less) => "<",
                Operator::Compare(Comparison::AtMost) => r"\le",
                Operator::Compare(Comparison::Greater) => ">",
                Operator::Compare(Comparison::AtLeast) => r"\ge",
                _ => "=",
            };
            text += &format!(" {sign} {}", self.number(operand).text);
        }
        Text::new(text, Binding::Comparison)
    }

    /// `x % m == r` or `x % m != r`, where r is a remainder that can occur.
    fn congruence(&self, left: &Syntax, comparison: Comparison, right: &Syntax) -> Option<Text> {
        let (Form::Chain(number, rest), Form::Number(residue)) = (&left.form, &right.form) else {
            return None;
        };
        let [(Operator::Arithmetic(Arithmetic::Rem), modulus)] = &rest[..] else { return None };
        let Form::Number(modulus) = modulus.form else { return None };
        let sign = match comparison {
            Comparison::Equal if *residue < modulus => r"\equiv",
            Comparison::Unequal if *residue < modulus => r"\not\equiv",
            _ => return None,
        };
        let text = format!(r"{} {sign} {residue} \pmod{{{modulus}}}", self.number(number).text);
        Some(Text::new(text, Binding::Comparison))
    }

    fn call(&self, function: &Token, arguments: &[Syntax]) -> Text {
        let list = || arguments.iter().map(|argument| self.write(argument).text).join(", ");
        let numbers = || arguments.iter().map(|argument| self.number(argument).text).join(", ");
        Text::atom(match &*function.text {
            "min" if arguments.iter().any(needs_a_line) => {
                let lines = arguments.iter().map(|argument| match guarded(argument) {
                    Some((condition, value)) => self.line(value, Some(condition)),
                    None => self.line(argument, None),
                });
                format!(r"\min{}", stacked(lines))
            }
            name @ ("min" | "max") => format!(r"\{name}\left({}\right)", numbers()),
            "abs" => format!(r"\left|{}\right|", numbers()),
            "any" if arguments.len() > 1 => {
                format!(r"\bigvee{}", stacked(arguments.iter().map(|each| self.write(each).text)))
            }
            "any" | "all" => {
                let mut parts =
                    arguments.iter().map(|each| within(&self.write(each), Binding::Not));
                return Text::new(parts.join(r" \land "), Binding::And);
            }
            name => format!(r"\operatorname{{{}}}\left({}\right)", escaped(name), list()),
        })
    }

    fn comprehension(&self, comprehension: &Comprehension) -> Text {
        let Comprehension { function, body, variables, choice, filter } = comprehension;
        let names = variables.iter().map(|name| variable(&name.text)).join(", ");
        let range = match choice {
            _ if variables.len() == 1 => format!(r"{names} \text{{ a species}}"),
            Choice::Distinct => format!(r"{names} \text{{ distinct species}}"),
            Choice::Rotations => format!(r"{names} \text{{ in a row on the ring}}"),
        };
        let filter = filter.iter().map(|filter| format!(r" \\ {{}} {}", self.write(filter).text));
        let (sign, body) = match &*function.text {
            "min" => (r"\min", self.number(body)),
            "max" => (r"\max", self.number(body)),
            "sum" => (r"\sum", self.number(body)),
            "any" => (r"\bigvee", self.write(body)),
            _ => (r"\bigwedge", self.write(body)),
        };
        let (filter, body) = (filter.format(""), within(&body, Binding::Atom));
        Text::new(format!(r"{sign}_{{\substack{{{range}{filter}}}}} {body}"), Binding::Product)
    }
}

fn within(text: &Text, least: Binding) -> String {
    if text.binding < least { format!(r"\left({}\right)", text.text) } else { text.text.clone() }
}

/// Lines in braces. With no closing brace, what follows would seem to belong to the last line.
fn stacked(lines: impl Iterator<Item = String>) -> String {
    let lines = lines.map(|line| format!(r"\displaystyle {line}")).join(r" \\[1ex] ");
    format!(r"\left\{{\begin{{array}}{{ll}} {lines} \end{{array}}\right\}}")
}

fn needs_a_line(case: &Syntax) -> bool {
    guarded(case).is_some() || matches!(case.form, Form::Comprehension(_))
}

fn arithmetic(operator: Operator, left: &Text, right: &Text) -> Text {
    let is_numeral = |text: &Text| text.text.bytes().all(|byte| byte.is_ascii_digit());
    let (sign, binding, [of_left, of_right]) = match operator {
        Operator::Arithmetic(Arithmetic::Div) => {
            let fraction = format!(r"\frac{{{}}}{{{}}}", left.text, right.text);
            return Text::atom(format!(r"\left\lfloor {fraction} \right\rfloor"));
        }
        Operator::Arithmetic(Arithmetic::Rem) => {
            let [left, right] = [left, right].map(|side| within(side, Binding::Atom));
            // Readers disagree on how tightly `mod` binds.
            return Text::atom(format!(r"\left({left} \bmod {right}\right)"));
        }
        Operator::Arithmetic(Arithmetic::Add) => {
            ("+", Binding::Sum, [Binding::Sum, Binding::Product])
        }
        Operator::Arithmetic(Arithmetic::Sub) => {
            ("-", Binding::Sum, [Binding::Sum, Binding::Product])
        }
        _ if is_numeral(left) && !is_numeral(right) => {
            (r"\,", Binding::Product, [Binding::Atom; 2])
        }
        _ => (r"\cdot", Binding::Product, [Binding::Atom; 2]),
    };
    Text::new(format!("{} {sign} {}", within(left, of_left), within(right, of_right)), binding)
}

/// The parts of `if C then V else never`.
fn guarded<'s, 'a>(syntax: &'s Syntax<'a>) -> Option<(&'s Syntax<'a>, &'s Syntax<'a>)> {
    let Form::If(parts) = &syntax.form else { return None };
    matches!(&parts[2].form, Form::Name(name) if name.is("never")).then(|| (&parts[0], &parts[1]))
}

fn is_quantified(syntax: &Syntax) -> bool {
    matches!(&syntax.form, Form::Comprehension(own) if own.function.is("any") || own.function.is("all"))
}

/// Whether it is plain from the syntax that this is a condition.
fn is_condition(syntax: &Syntax) -> bool {
    const CONDITIONS: [&str; 10] = [
        "stable",
        "true",
        "false",
        "wins",
        "can_survive",
        "can_reach",
        "always",
        "ends_in",
        "any",
        "all",
    ];
    match &syntax.form {
        Form::Not(_) | Form::Forest(_) => true,
        Form::Chain(_, rest) => !matches!(rest[0].0, Operator::Arithmetic(_)),
        Form::Name(name) | Form::Call(name, _) => CONDITIONS.iter().any(|own| name.is(own)),
        _ => is_quantified(syntax),
    }
}

/// A letter is a variable, with any digits after it as an index. A longer name is a word.
fn variable(name: &str) -> String {
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    match (stem.as_bytes(), &name[stem.len()..]) {
        ([letter], "") if letter.is_ascii_alphabetic() => name.into(),
        ([letter], index) if letter.is_ascii_alphabetic() => format!("{stem}_{{{index}}}"),
        _ => format!(r"\textit{{{}}}", escaped(name)),
    }
}

/// A name as text, in which nothing is a command.
fn escaped(name: &str) -> String {
    let escape = |letter| match letter {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!(r"\{letter}"),
        '\\' => r"\textbackslash{}".into(),
        '^' => r"\textasciicircum{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '<' => r"\textless{}".into(),
        '>' => r"\textgreater{}".into(),
        '|' => r"\textbar{}".into(),
        _ if letter.is_control() => " ".into(),
        _ => letter.to_string(),
    };
    name.chars().map(escape).collect()
}
