//! The [`Puzzle`] itself: what it holds, and the forests and expressions that are made for it.

use std::borrow::Cow;
use std::sync::OnceLock;

use itertools::Itertools;

use super::lattice::{Lattice, Quotient};
use super::{Declared, Invariant, Parameter, Rule, Trend, typed_forest};
use crate::error::{Error, Result};
use crate::expr::syntax::{self, Form, Syntax};
use crate::expr::tokens::{Parsed, Tokens};
use crate::expr::{self, Claim, Expression, Quantity, Scope, scan};
use crate::forest::Forest;

/// Table columns that a species cannot be named after.
pub(crate) const COLUMNS: [&str; 5] = ["population", "class", "fate", "winners", "can_survive"];

/// Species and rules, and optionally class labels, definitions and claims.
///
/// ```
/// use magic_forest::Puzzle;
///
/// let puzzle = Puzzle::parse("duel", "species a b \n a + b -> a \n claim rests: best <= N")?;
/// assert_eq!(puzzle.species(), ["a", "b"]);
/// assert_eq!(puzzle.rules()[0].name(), "r1");
/// # Ok::<(), magic_forest::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Puzzle {
    name: String,
    source: String,
    /// The options that pick this puzzle on a command line.
    pub(super) options: Vec<String>,
    pub(super) parameters: Vec<Parameter>,
    pub(super) species: Vec<String>,
    pub(super) rules: Vec<Rule>,
    trend: Trend,
    pub(super) scope: Scope,
    pub(super) declared: Option<Declared>,
    pub(super) claims: Vec<Claim>,
    pub(super) start: Option<Forest>,
    lattice: OnceLock<Lattice>,
    pub(super) invariants: OnceLock<Vec<Invariant>>,
    pub(super) interchangeable: OnceLock<Vec<Vec<usize>>>,
}

impl Puzzle {
    /// The most species in a puzzle.
    pub const MAX_SPECIES: usize = 5_000;
    /// The most rules in a puzzle, with its families written out.
    pub const MAX_RULES: usize = 50_000;
    /// The largest puzzle file, in bytes.
    pub const MAX_FILE_SIZE: u64 = 32 << 20;

    pub(crate) fn new(name: &str, source: &str, species: Vec<String>, rules: Vec<Rule>) -> Self {
        let trend = Trend::of(rules.iter());
        let scope = Scope::new(&species, trend == Trend::Falls, |circuit| {
            let guards =
                rules.iter().map(|rule| rule.guard(circuit, |c, count| c.input(count, None)));
            let guards = guards.collect_vec();
            !circuit.any(guards)
        });
        Self {
            name: name.to_owned(),
            source: source.to_owned(),
            options: Vec::new(),
            parameters: Vec::new(),
            species,
            rules,
            trend,
            scope,
            declared: None,
            claims: Vec::new(),
            start: None,
            lattice: OnceLock::new(),
            invariants: OnceLock::new(),
            interchangeable: OnceLock::new(),
        }
    }

    /// Whether the two were read from one text, as the same variant.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.source == other.source
            && self.species == other.species
            && self.parameters == other.parameters
    }

    pub(crate) fn trend(&self) -> Trend {
        self.trend
    }

    pub(crate) fn options(&self) -> &[String] {
        &self.options
    }

    /// The built-in's name, or the file's name without its ending.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text that the puzzle was read from.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The names of the species, in declared order.
    pub fn species(&self) -> &[String] {
        &self.species
    }

    /// The file's parameters, with the values that they have here.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The rules, with families written out.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// The claims that the file makes.
    pub fn claims(&self) -> &[Claim] {
        &self.claims
    }

    /// A net's initial marking.
    pub fn start(&self) -> Option<&Forest> {
        self.start.as_ref()
    }

    /// A rule as it would be written in a file, without its name.
    pub fn equation(&self, rule: &Rule) -> String {
        rule.equation(&self.species)
    }

    /// The name of a species as an expression must write it.
    pub(crate) fn spelling(&self, species: usize) -> String {
        let name = &self.species[species];
        if scan::is_word(name) && !expr::is_reserved(name) {
            name.clone()
        } else {
            scan::in_quotes(name)
        }
    }

    /// A set of species, joined by `+`. A name is quoted as in CSV where it would blur the joints.
    pub(crate) fn joined(&self, species: impl IntoIterator<Item = usize>) -> String {
        let names = species.into_iter().map(|species| &self.species[species]);
        let mut members = names.map(|name| {
            if name.is_empty() || name.contains('+') || name.starts_with('"') {
                Cow::from(format!("\"{}\"", name.replace('"', "\"\"")))
            } else {
                Cow::from(name)
            }
        });
        members.join("+")
    }

    /// Reads `17 55 6`, `17,55,6`, `(17,55,6)`, or `goats=17 lions=6` with the rest zero.
    ///
    /// ```
    /// let classic = magic_forest::Puzzle::load("classic")?;
    /// assert_eq!(classic.parse_forest("lions=1e3")?, classic.forest([0, 0, 1000])?);
    /// # Ok::<(), magic_forest::Error>(())
    /// ```
    ///
    /// # Errors
    /// The text is malformed or ambiguous, or as [`Self::forest`].
    pub fn parse_forest(&self, text: &str) -> Result<Forest> {
        self.forest(typed_forest::counts(&self.species, text)?)
    }

    /// A forest of this puzzle.
    ///
    /// # Errors
    /// The number of counts is wrong, or they are too large.
    pub fn forest(&self, counts: impl Into<Vec<u64>>) -> Result<Forest> {
        let counts = counts.into();
        let given = counts.len();
        let wanted = self.species.len();
        if given != wanted {
            let names = self.species.iter().take(8).join(", ");
            let more = if wanted > 8 { ", …" } else { "" };
            return Err(Error::Input(format!(
                "expected {wanted} counts, one for each species ({names}{more}), but got {given}"
            )));
        }
        if let Some(species) = counts.iter().position(|&count| count > Forest::MAX_COUNT) {
            let name = &self.species[species];
            return Err(Error::Input(format!("the count of {name} is past the limit of 10^18")));
        }
        if counts.iter().map(|&count| u128::from(count)).sum::<u128>() > i64::MAX as u128 {
            return Err(Error::Input("the population is past the limit of 2^63 - 1".into()));
        }
        Ok(Forest(counts))
    }

    /// Whether no rule applies.
    pub fn is_stable(&self, forest: &Forest) -> bool {
        !self.rules.iter().any(|rule| rule.applies(forest))
    }

    /// Reads an expression, which may use the puzzle's definitions and class labels.
    ///
    /// # Errors
    /// The text is malformed.
    pub fn expression(&self, text: &str) -> Result<Expression> {
        self.lower(text, |syntax, scope| {
            let term = scope.lower(syntax)?;
            Ok(Expression::new(text, &scope.circuit, term))
        })
    }

    /// Reads something to be shown: an expression, or counts and odds such as `time * N`.
    ///
    /// # Errors
    /// The text is malformed.
    pub fn quantity(&self, text: &str) -> Result<Quantity> {
        self.lower(text, |syntax, scope| Quantity::new(text, syntax, scope))
    }

    /// Reads a condition as a claim, named `claim`.
    ///
    /// # Errors
    /// The text is malformed, or is a number and no condition.
    pub fn claim(&self, text: &str) -> Result<Claim> {
        self.lower(text, |syntax, scope| match syntax.form {
            // This is how a forest of one species is printed.
            Form::Number(_) if self.species.len() == 1 && text.trim_start().starts_with('(') => {
                let forest =
                    Syntax { span: 0..text.len(), form: Form::Forest(vec![syntax.clone()]) };
                Claim::new("claim", text, &forest, scope)
            }
            _ => Claim::new("claim", text, syntax, scope),
        })
    }

    pub(super) fn lower<T>(
        &self,
        text: &str,
        lower: impl FnOnce(&Syntax, &mut Scope) -> Parsed<T>,
    ) -> Result<T> {
        let parsed = Tokens::of_expression(text).and_then(|mut tokens| {
            let syntax = syntax::parse(&mut tokens)?;
            tokens.end()?;
            if !tokens.is_finished() {
                return Err(tokens.expected("one expression"));
            }
            lower(&syntax, &mut self.scope.clone())
        });
        parsed.map_err(|mistake| mistake.locate("expression", text))
    }

    /// All whole combinations of the rules' changes.
    pub(crate) fn lattice(&self) -> &Lattice {
        let changes = self.rules.iter().map(|rule| rule.changes().to_vec());
        self.lattice.get_or_init(|| Quotient::new(changes, self.species.len()).into_lattice())
    }
}
