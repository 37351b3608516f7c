//! A named condition, and what can be read from its shape.

use super::expression::{Expression, Oracle, Value};
use super::outline::Outline;
use super::scope::Scope;
use super::syntax::{Comparison, Form, Operator, Syntax};
use super::tokens::Parsed;
use crate::error::Result;
use crate::forest::Forest;
use crate::measures::Measure;

/// A condition that is said to hold for every forest.
#[derive(Clone, Debug)]
pub struct Claim {
    name: String,
    condition: Expression,
    /// The parts that must hold, which a failure is laid to: `b` and `c` in `a => b and c`.
    conclusions: Vec<Conclusion>,
    formula: Option<(Measure, Expression)>,
    pub(crate) outline: Outline,
}

#[derive(Clone, Debug)]
struct Conclusion {
    premises: Vec<Expression>,
    condition: Expression,
    sides: Vec<Expression>,
    is_equation: bool,
}

impl Claim {
    /// Lowers `syntax`, which was parsed from `text`.
    pub(crate) fn new(name: &str, text: &str, syntax: &Syntax, scope: &mut Scope) -> Parsed<Self> {
        let term = scope.condition(syntax)?;
        let condition = Expression::new(&text[syntax.span.clone()], &scope.circuit, term);
        let mut cutter = Cutter { text, scope, conclusions: Vec::new() };
        // These only explain a failure, so a claim too large to lower again goes without them.
        let conclusions = match cutter.conclude(syntax, &mut Vec::new()) {
            Ok(()) => std::mem::take(&mut cutter.conclusions),
            Err(_) => Vec::new(),
        };
        let formula = cutter.formula(syntax)?;
        let outline = scope.outlines.of(syntax);
        Ok(Self { name: name.to_owned(), condition, conclusions, formula, outline })
    }

    /// The name in the puzzle file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What is claimed.
    pub fn condition(&self) -> &Expression {
        &self.condition
    }

    /// The two sides of a claim such as `best == N - m`: a measure, and an expression without one.
    pub fn formula(&self) -> Option<(Measure, &Expression)> {
        self.formula.as_ref().map(|(measure, formula)| (*measure, formula))
    }

    /// Each part that is an equation and has no premise, with its two sides.
    pub(crate) fn equations(&self) -> impl Iterator<Item = (&Expression, [&Expression; 2])> {
        let parts = self.conclusions.iter();
        let parts = parts.filter(|part| part.is_equation && part.premises.is_empty());
        parts.map(|part| (&part.condition, [&part.sides[0], &part.sides[1]]))
    }

    /// Whether one of [`Self::equations`] is all that it says.
    pub(crate) fn is_one_equation(&self) -> bool {
        self.conclusions.len() == 1 && self.equations().count() == 1
    }

    /// Every expression that [`Self::sides`] may evaluate.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Expression> {
        let parts = self.conclusions.iter();
        parts.flat_map(|part| part.premises.iter().chain([&part.condition]).chain(&part.sides))
    }

    /// The sides of the part that fails at `forest`, each with its value.
    pub(crate) fn sides(
        &self,
        forest: &Forest,
        oracle: &Oracle,
    ) -> Result<Vec<(&Expression, Value)>> {
        let holds = |condition: &Expression| {
            condition.evaluate_by(forest, oracle).is_ok_and(|value| value == Value::Truth(true))
        };
        let failing =
            |part: &&Conclusion| part.premises.iter().all(holds) && !holds(&part.condition);
        let sides = self.conclusions.iter().find(failing).map_or(&[][..], |part| &part.sides);
        sides.iter().map(|side| Ok((side, side.evaluate_by(forest, oracle)?))).collect()
    }
}

/// Cuts parts of a claim out as expressions of their own.
struct Cutter<'a> {
    text: &'a str,
    scope: &'a mut Scope,
    conclusions: Vec<Conclusion>,
}

impl Cutter<'_> {
    fn cut(&mut self, syntax: &Syntax) -> Parsed<Expression> {
        self.scope.cut(self.text, syntax)
    }

    fn conclude(&mut self, syntax: &Syntax, premises: &mut Vec<Expression>) -> Parsed<()> {
        const MAX_CONCLUSIONS: usize = 64;
        if self.conclusions.len() == MAX_CONCLUSIONS {
            return Ok(());
        }
        let sides = match &syntax.form {
            Form::Chain(first, rest) => match rest.as_slice() {
                [(Operator::Implies, conclusion)] => {
                    premises.push(self.cut(first)?);
                    self.conclude(conclusion, premises)?;
                    premises.pop();
                    return Ok(());
                }
                [(Operator::And, _), ..] => {
                    self.conclude(first, premises)?;
                    return rest.iter().try_for_each(|(_, part)| self.conclude(part, premises));
                }
                [(Operator::Compare(_), second)] => vec![self.cut(first)?, self.cut(second)?],
                _ => vec![self.cut(syntax)?],
            },
            Form::Not(operand) => vec![self.cut(operand)?],
            _ => vec![self.cut(syntax)?],
        };
        let condition = self.cut(syntax)?;
        let is_equation = matches!(&syntax.form, Form::Chain(_, rest)
            if matches!(rest[..], [(Operator::Compare(Comparison::Equal), _)]));
        let premises = premises.clone();
        self.conclusions.push(Conclusion { premises, condition, sides, is_equation });
        Ok(())
    }

    fn formula(&mut self, syntax: &Syntax) -> Parsed<Option<(Measure, Expression)>> {
        let Form::Chain(left, rest) = &syntax.form else { return Ok(None) };
        let [(Operator::Compare(Comparison::Equal), right)] = rest.as_slice() else {
            return Ok(None);
        };
        for (side, other) in [(&**left, right), (right, &**left)] {
            let Form::Name(name) = &side.form else { continue };
            if let Some(measure) = Measure::NUMERIC.into_iter().find(|m| name.is(m.name())) {
                let term = self.scope.lower(other)?;
                let number = self.scope.circuit.as_number(term);
                let text = &self.text[other.span.clone()];
                let formula = Expression::new(text, &self.scope.circuit, number);
                return Ok(formula.measures().is_empty().then_some((measure, formula)));
            }
        }
        Ok(None)
    }
}
