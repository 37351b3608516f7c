//! The names that expressions can use, and the lowering of a syntax tree to gates.

use foldhash::HashMap;
use itertools::Itertools;
use num_rational::BigRational;
use num_traits::ToPrimitive;

use super::circuit::Circuit;
use super::expression::Expression;
use super::gate::{Arithmetic, Input, Wire};
use super::outline::Outlines;
use super::syntax::{
    CHAIN_FUNCTIONS, CHAIN_VALUES, Comparison, Comprehension, Form, KEYWORDS, Operator, Syntax,
    VALUES,
};
use super::term::{Element, Term};
use super::tokens::{Parsed, Token};
use crate::error::{Mistake, unknown};
use crate::measures::Measure;

/// How many operations a puzzle's expressions may come to once their `for`s are written out.
const MAX_OPERATIONS: usize = 1_000_000;

/// The functions of any number of arguments, which may also run over the species.
const FOLDS: [&str; 5] = ["min", "max", "sum", "any", "all"];
/// The functions of one argument.
#[rustfmt::skip]
const FUNCTIONS: [&str; 11] = [
    "abs", "wins", "can_survive", "smallest", "largest",
    "most", "least", "distance", "can_reach", "always", "ends_in",
];

/// Whether the language has its own meaning for a name.
pub fn is_reserved(name: &str) -> bool {
    VALUES.contains(&name) || KEYWORDS.contains(&name)
}

/// A puzzle's species, definitions and class labels.
#[derive(Clone, Debug)]
pub struct Scope {
    pub circuit: Circuit,
    pub outlines: Outlines,
    species: HashMap<String, usize>,
    definitions: HashMap<String, Term>,
    /// The parameters that are no whole numbers of 64 bits, with their values.
    fractions: HashMap<String, String>,
    stable: Wire,
    every_play_ends: bool,
    /// What the enclosing `for`s have bound, innermost last.
    variables: Vec<(String, usize)>,
    operations: usize,
}

impl Scope {
    /// `stable` builds the condition that no rule applies.
    pub fn new(
        species: &[String],
        every_play_ends: bool,
        stable: impl FnOnce(&mut Circuit) -> Wire,
    ) -> Self {
        let mut circuit = Circuit::default();
        Self {
            stable: stable(&mut circuit),
            circuit,
            outlines: Outlines::new(species),
            every_play_ends,
            species: species.iter().cloned().zip(0..).collect(),
            definitions: HashMap::default(),
            fractions: HashMap::default(),
            variables: Vec::new(),
            operations: 0,
        }
    }

    pub fn define(&mut self, name: &Token, term: Term) -> Parsed<()> {
        let text = &*name.text;
        if is_reserved(text) || self.has(text) {
            return Err(name.mistake(format!("the name `{text}` is already taken")));
        }
        self.definitions.insert(text.to_owned(), term);
        Ok(())
    }

    pub fn define_parameter(&mut self, name: &Token, value: &BigRational) -> Parsed<()> {
        let whole = value.to_i64().filter(|_| value.is_integer());
        if whole.is_none() {
            self.fractions.insert(name.text.to_string(), value.to_string());
        }
        let term = self.circuit.constant(whole.unwrap_or(0)).into();
        self.define(name, term)
    }

    /// Whether the puzzle has a species or a definition of this name.
    pub fn has(&self, name: &str) -> bool {
        self.species.contains_key(name) || self.definitions.contains_key(name)
    }

    /// Lowers a part of `text` as an expression of its own.
    pub fn cut(&mut self, text: &str, syntax: &Syntax) -> Parsed<Expression> {
        let term = self.lower(syntax)?;
        Ok(Expression::new(&text[syntax.span.clone()], &self.circuit, term))
    }

    pub fn condition(&mut self, syntax: &Syntax) -> Parsed<Term> {
        let term = self.lower(syntax)?;
        if self.circuit.is_condition(term) {
            return Ok(term);
        }
        Err(Mistake::new(syntax.span.clone(), "expected a condition, but this is a number"))
    }

    pub fn lower(&mut self, syntax: &Syntax) -> Parsed<Term> {
        self.spend(1, syntax)?;
        Ok(match &syntax.form {
            Form::Number(value) => self.circuit.constant(*value).into(),
            Form::Name(name) => self.name(name)?,
            Form::Forest(counts) => self.forest(counts, syntax)?,
            Form::Negate(operand) => {
                let operand = self.lower(operand)?;
                self.negative(operand)
            }
            Form::Not(operand) => self.condition(operand)?.negated(),
            Form::Chain(first, rest) => self.chain(first, rest)?,
            Form::If(parts) => {
                let condition = self.condition(&parts[0])?;
                let (then, otherwise) = (self.lower(&parts[1])?, self.lower(&parts[2])?);
                self.circuit.choose(condition, then, otherwise)
            }
            Form::Call(function, arguments) => self.call(function, arguments)?,
            Form::Comprehension(comprehension) => self.comprehension(comprehension)?,
        })
    }

    fn spend(&mut self, operations: usize, on: &Syntax) -> Parsed<()> {
        self.operations = self.operations.saturating_add(operations);
        if self.operations <= MAX_OPERATIONS {
            return Ok(());
        }
        let message = format!("written out, this is past the limit of {MAX_OPERATIONS} operations");
        Err(Mistake::new(on.span.clone(), message))
    }

    fn negative(&mut self, term: Term) -> Term {
        let zero = self.circuit.constant(0).into();
        self.circuit.calculate(Arithmetic::Sub, zero, term)
    }

    fn variable(&self, name: &str) -> Option<usize> {
        self.variables.iter().rfind(|(variable, _)| variable == name).map(|&(_, species)| species)
    }

    fn name(&mut self, name: &Token) -> Parsed<Term> {
        let numbers = Measure::ALL.iter().copied().filter(|measure| !measure.is_set());
        let measure = numbers.clone().find(|measure| name.is(measure.name()));
        Ok(if let Some(species) = self.variable(&name.text) {
            self.circuit.input(Input::Count(species), None).into()
        } else if let Some(measure) = measure.filter(|measure| is_reserved(measure.name())) {
            self.circuit.measure(measure)
        } else if name.is("N") {
            self.circuit.input(Input::Population, None).into()
        } else if name.is("never") {
            self.circuit.never()
        } else if name.is("stable") {
            self.stable.into()
        } else if name.is("true") || name.is("false") {
            if name.is("true") { Wire::TRUE } else { Wire::FALSE }.into()
        } else if let Some(&species) = self.species.get(&*name.text) {
            self.circuit.input(Input::Count(species), None).into()
        } else if let Some(value) = self.fractions.get(&*name.text) {
            let message =
                format!("this is {value}, and an expression needs a whole number below 2^63");
            return Err(name.mistake(message));
        } else if let Some(&term) = self.definitions.get(&*name.text) {
            term
        } else if let Some(measure) = measure {
            // The name of this measure is not reserved, so a file's own names have hidden it.
            self.circuit.measure(measure)
        } else if CHAIN_VALUES.iter().any(|own| name.is(own)) {
            return Err(only_to_show(name));
        } else {
            let own = self.species.keys().chain(self.definitions.keys()).map(String::as_str);
            let known = own.chain(VALUES).chain(CHAIN_VALUES);
            let known = known.chain(numbers.map(|measure| measure.name()));
            return Err(name.mistake(unknown("name", &name.text, known)));
        })
    }

    fn forest(&mut self, counts: &[Syntax], whole: &Syntax) -> Parsed<Term> {
        let (given, wanted) = (counts.len(), self.species.len());
        if given != wanted {
            let message =
                format!("expected {wanted} counts, one for each species, but got {given}");
            return Err(Mistake::new(whole.span.clone(), message));
        }
        let mut is_forest = Wire::TRUE.into();
        for (species, count) in counts.iter().enumerate() {
            let wanted = self.lower(count)?;
            let actual = self.circuit.input(Input::Count(species), None).into();
            let agrees = self.circuit.compare(Comparison::Equal, actual, wanted);
            is_forest = self.circuit.both(is_forest, agrees);
        }
        Ok(is_forest)
    }

    fn chain(&mut self, first: &Syntax, rest: &[(Operator, Syntax)]) -> Parsed<Term> {
        let logical = matches!(rest[0].0, Operator::Implies | Operator::Or | Operator::And);
        let lower = if logical { Self::condition } else { Self::lower };
        let mut left = lower(self, first)?;
        let compares = matches!(rest[0].0, Operator::Compare(_));
        let mut result = if compares { Wire::TRUE.into() } else { left };
        for (operator, operand) in rest {
            let right = lower(self, operand)?;
            let circuit = &mut self.circuit;
            result = match *operator {
                Operator::Implies => circuit.either(result.negated(), right),
                Operator::Or => circuit.either(result, right),
                Operator::And => circuit.both(result, right),
                Operator::Arithmetic(operation) => circuit.calculate(operation, result, right),
                // `a < b < c` means `a < b and b < c`.
                Operator::Compare(comparison) => {
                    let holds = circuit.compare(comparison, left, right);
                    circuit.both(result, holds)
                }
            };
            left = right;
        }
        Ok(result)
    }

    fn call(&mut self, function: &Token, arguments: &[Syntax]) -> Parsed<Term> {
        Ok(match (&*function.text, arguments) {
            ("abs", [argument]) => {
                let term = self.lower(argument)?;
                let elements = vec![term.into(), self.negative(term).into()];
                self.circuit.extreme(Arithmetic::Max, elements)
            }
            ("wins", [species]) => self.member(Measure::Winners, species)?,
            ("can_survive", [species]) => self.member(Measure::CanSurvive, species)?,
            ("smallest", [place]) => self.in_order(Arithmetic::Min, Arithmetic::Max, place)?,
            ("largest", [place]) => self.in_order(Arithmetic::Max, Arithmetic::Min, place)?,
            ("most", [number]) => self.over_outcomes(Measure::Most, number)?,
            ("least", [number]) => self.over_outcomes(Measure::Least, number)?,
            ("distance", [condition]) => self.of_condition(Circuit::distance, condition)?,
            ("can_reach", [condition]) => self.of_condition(Circuit::can_reach, condition)?,
            ("always", [condition]) => self.of_condition(Circuit::always, condition)?,
            ("ends_in", [condition]) if self.every_play_ends => {
                self.of_condition(Circuit::at_every_outcome, condition)?
            }
            ("ends_in", [condition]) => self.of_condition(Circuit::ends_in, condition)?,
            (name, _) if FUNCTIONS.contains(&name) => {
                return Err(function.mistake(format!("`{}` takes one argument", function.text)));
            }
            (name, _) if CHAIN_FUNCTIONS.contains(&name) => return Err(only_to_show(function)),
            _ => {
                let elements = arguments.iter().map(|each| self.element(function, each, None));
                let elements = elements.try_collect()?;
                self.fold(function, elements)?
            }
        })
    }

    fn over_outcomes(&mut self, measure: Measure, number: &Syntax) -> Parsed<Term> {
        let number = self.lower(number)?;
        Ok(self.circuit.over_outcomes(measure, number, self.stable))
    }

    fn of_condition(
        &mut self,
        measure: fn(&mut Circuit, Term) -> Term,
        condition: &Syntax,
    ) -> Parsed<Term> {
        let condition = self.condition(condition)?;
        Ok(measure(&mut self.circuit, condition))
    }

    fn member(&mut self, set: Measure, species: &Syntax) -> Parsed<Term> {
        let Form::Name(name) = &species.form else {
            return Err(Mistake::new(species.span.clone(), "expected the name of a species"));
        };
        let species = (self.variable(&name.text).or(self.species.get(&*name.text).copied()))
            .ok_or_else(|| name.mistake(unknown("species", &name.text, self.species.keys())))?;
        let member = self.circuit.input(Input::Member(set, species), None);
        Ok((!self.circuit.is_zero(member)).into())
    }

    /// The count at a given place, by as many passes of a bubble sort.
    fn in_order(&mut self, first: Arithmetic, last: Arithmetic, place: &Syntax) -> Parsed<Term> {
        let species = self.species.len();
        let number = self.lower(place)?;
        let constant =
            self.circuit.value_of(number.value).filter(|_| number == number.value.into());
        let Some(passes) = constant.filter(|place| (1..=species as i64).contains(place)) else {
            let message = format!("expected a constant from 1 to {species}");
            return Err(Mistake::new(place.span.clone(), message));
        };
        self.spend(passes as usize * species, place)?;
        let circuit = &mut self.circuit;
        let mut counts = (0..species).map(|s| circuit.input(Input::Count(s), None)).collect_vec();
        let last_pass = passes as usize - 1;
        for pass in 0..last_pass {
            for other in pass + 1..species {
                let (a, b) = (counts[pass], counts[other]);
                counts[pass] = circuit.arithmetic(first, a, b);
                counts[other] = circuit.arithmetic(last, a, b);
            }
        }
        Ok(circuit
            .extreme_of(
                first,
                counts[last_pass..].iter().map(|&count| [Wire::TRUE, count]).collect(),
            )
            .into())
    }

    fn comprehension(&mut self, comprehension: &Comprehension) -> Parsed<Term> {
        let Comprehension { function, body, variables, choice, filter } = comprehension;
        let species = self.species.len();
        self.spend(choice.count(species, variables.len()), body)?;
        let outer = self.variables.len();
        self.variables.extend(variables.iter().map(|variable| (variable.text.to_string(), 0)));
        // Lowered once in any case, so that mistakes show even where there is nothing to choose.
        self.element(function, body, filter.as_ref())?;
        let mut elements = Vec::new();
        for choice in choice.all(species, variables.len()) {
            for (variable, chosen) in self.variables[outer..].iter_mut().zip(choice) {
                variable.1 = chosen;
            }
            elements.push(self.element(function, body, filter.as_ref())?);
        }
        self.variables.truncate(outer);
        self.fold(function, elements)
    }

    fn element(
        &mut self,
        function: &Token,
        body: &Syntax,
        filter: Option<&Syntax>,
    ) -> Parsed<Element> {
        let logical = matches!(&*function.text, "any" | "all");
        Ok(Element {
            term: if logical { self.condition(body)? } else { self.lower(body)? },
            filter: filter.map_or(Ok(Wire::TRUE.into()), |filter| self.condition(filter))?,
        })
    }

    fn fold(&mut self, function: &Token, elements: Vec<Element>) -> Parsed<Term> {
        let circuit = &mut self.circuit;
        Ok(match &*function.text {
            "min" => circuit.extreme(Arithmetic::Min, elements),
            "max" => circuit.extreme(Arithmetic::Max, elements),
            "sum" => circuit.total(elements),
            "any" => circuit.exists(elements),
            "all" => {
                let failing =
                    |element: Element| Element { term: element.term.negated(), ..element };
                circuit.exists(elements.into_iter().map(failing)).negated()
            }
            name if FUNCTIONS.contains(&name) || CHAIN_FUNCTIONS.contains(&name) => {
                return Err(function.mistake(format!("`{name}` does not take a `for`")));
            }
            name => {
                let known = FOLDS.into_iter().chain(FUNCTIONS).chain(CHAIN_FUNCTIONS);
                return Err(function.mistake(unknown("function", name, known)));
            }
        })
    }
}

/// The refusal of a count or odds where a circuit would have to hold it.
fn only_to_show(name: &Token) -> Mistake {
    name.mistake(format!(
        "`{}` is for table columns and `--show`, alone or with + - * /; claims and conditions \
         work in exact 64-bit whole numbers, which counts and odds are not",
        name.text
    ))
}
