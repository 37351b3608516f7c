//! Makes a puzzle of the statements of a `.rules` file, in three passes: the species, the rules with
//! their families written out, and then the definitions, classes and claims.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::parameters::{Parameters, Variant};
use super::rule::{Rule, Side};
use super::statement::{self, Names, RuleLine, Statement};
use super::{COLUMNS, Declared, Puzzle};
use crate::error::{Mistake, unknown};
use crate::expr::tokens::{Kind, Parsed, Token, Tokens};
use crate::expr::{Claim, is_reserved};

/// How many animals a file's rules may name in all, with families written out and not yet merged.
const MAX_TERMS: usize = 2_000_000;
/// Words that other notations use for an empty side.
const NOTHING: [&str; 9] = ["ø", "φ", "ϕ", "empty", "emptyset", "nil", "none", "nothing", "null"];
const NEEDS_RANGE: &str =
    "the number of species can be chosen only with one range such as `x1..x4` in a `species` line";

pub fn parse(name: &str, text: &str, variant: &Variant) -> Parsed<Puzzle> {
    let mut tokens = Tokens::new(text)?;
    let mut parameters = Parameters::new(&variant.parameters);
    let mut statements = Vec::new();
    while !tokens.is_finished() {
        statements.push(statement::parse(&mut tokens, &mut parameters)?);
    }
    let species = species(&statements, variant.species)?;
    let mut rules = RuleExpander::new(&species);
    for statement in &statements {
        if let Statement::Rule(line) = statement {
            rules.add(line)?;
        }
    }
    let rules = rules.rules;
    let mut puzzle = Puzzle::new(name, text, species, rules);
    puzzle.parameters = parameters.declared;
    define(&mut puzzle, text, &statements)?;
    Ok(puzzle)
}

fn species(statements: &[Statement], size: Option<usize>) -> Parsed<Vec<String>> {
    let mut lines = statements.iter().filter_map(|statement| match statement {
        Statement::Species(keyword, names) => Some((keyword, names)),
        _ => None,
    });
    let Some((keyword, entries)) = lines.next() else {
        if size.is_some() {
            return Err(Mistake::new(0..0, NEEDS_RANGE));
        }
        return checked(&used(statements)?, None);
    };
    if let Some((second, _)) = lines.next() {
        return Err(second.mistake("the species are already declared"));
    }
    if size.is_some() && entries.iter().filter(|names| names.last.is_some()).count() != 1 {
        return Err(keyword.mistake(NEEDS_RANGE));
    }
    let range_size = size.map(|size| size.saturating_sub(entries.len() - 1));
    checked(entries, range_size)
}

/// The species of a file that declares none: those that its rules name, in order of first use.
fn used<'a>(statements: &[Statement<'a>]) -> Parsed<Vec<Names<'a>>> {
    let mut entries = Vec::new();
    let mut seen = HashSet::default();
    for statement in statements {
        let Statement::Rule(line) = statement else { continue };
        let is_bound = |name: &Token| {
            line.family.as_ref().is_some_and(|(_, variables)| {
                name.is("others") || variables.iter().any(|variable| variable.text == name.text)
            })
        };
        for (_, name) in line.takes.iter().chain(&line.gives) {
            if is_bound(name) || !seen.insert(&name.text) {
                continue;
            }
            if name.kind == Kind::Word && NOTHING.contains(&name.text.to_lowercase().as_str()) {
                let message = "this may be a species or an empty side; \
                    declare it in a `species` line, or write `0`";
                return Err(name.mistake(message));
            }
            entries.push(Names { first: name.clone(), last: None, least: None });
        }
    }
    if entries.is_empty() {
        let message = "expected a rule, or a line such as `species goats wolves lions`";
        return Err(Mistake::new(0..0, message));
    }
    Ok(entries)
}

/// The names with ranges written out, if each of them can be a species.
fn checked(entries: &[Names], range_size: Option<usize>) -> Parsed<Vec<String>> {
    let mut species = Vec::new();
    let mut seen = HashSet::default();
    for entry in entries {
        for name in written_out(entry, range_size)? {
            if is_reserved(&name) || COLUMNS.contains(&name.as_str()) {
                let message = format!("`{name}` has a meaning of its own and cannot be a species");
                return Err(entry.first.mistake(message));
            }
            if !seen.insert(name.clone()) {
                return Err(entry.first.mistake(format!("the species `{name}` is declared twice")));
            }
            species.push(name);
        }
        if species.len() > Puzzle::MAX_SPECIES {
            let message = format!("this is past the limit of {} species", Puzzle::MAX_SPECIES);
            return Err(entry.first.mistake(message));
        }
    }
    for number in entries.iter().filter_map(|names| names.least.as_ref()) {
        let least: usize =
            number.text.parse().map_err(|_| number.mistake("expected a number of species"))?;
        if species.len() < least {
            let message =
                format!("this puzzle needs at least {least} species, not {}", species.len());
            return Err(number.mistake(message));
        }
    }
    Ok(species)
}

/// The names in a range, or just enough of them to show that it is past the limit.
fn written_out(Names { first, last, .. }: &Names, size: Option<usize>) -> Parsed<Vec<String>> {
    let Some(last) = last else { return Ok(vec![first.text.to_string()]) };
    let stem = first.text.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_lettered = stem == first.text;
    let number = |name: &str| match name.as_bytes() {
        &[letter @ b'a'..=b'z'] if is_lettered => Some(usize::from(letter - b'a')),
        _ => name.strip_prefix(stem)?.parse::<u32>().ok().map(|n| n as usize),
    };
    let name = |number| if is_lettered { lettered(number) } else { format!("{stem}{number}") };
    let ends = number(&first.text).zip(number(&last.text));
    let is_range =
        |(from, to): &(usize, usize)| from <= to && (!is_lettered || last.text.len() == 1);
    let Some((from, to)) = ends.filter(is_range) else {
        return Err(first.mistake("expected a rising range such as `x1..x4` or `a..d`"));
    };
    match size.unwrap_or(to - from + 1).min(Puzzle::MAX_SPECIES + 1) {
        0 => Err(first.mistake("the number of species chosen leaves this range empty")),
        size => Ok((from..from + size).map(name).collect()),
    }
}

/// `a` to `z`, and then `a2` to `z2`, and so on.
fn lettered(number: usize) -> String {
    let letter = char::from(b'a' + (number % 26) as u8);
    if number < 26 { letter.into() } else { format!("{letter}{}", number / 26 + 1) }
}

/// The species that each name of a `for` stands for.
type Binding<'a> = Vec<(&'a str, usize)>;

/// Writes rule lines out as rules.
struct RuleExpander<'a> {
    species: HashMap<&'a str, usize>,
    rules: Vec<Rule>,
    names: HashSet<String>,
    terms: usize,
}

impl<'a> RuleExpander<'a> {
    fn new(species: &'a [String]) -> Self {
        let species = species.iter().map(String::as_str).zip(0..).collect();
        Self { species, rules: Vec::new(), names: HashSet::default(), terms: 0 }
    }

    fn add(&mut self, line: &RuleLine) -> Parsed<()> {
        let mut members: Vec<(Rule, &str)> = Vec::new();
        let mut seen = HashSet::default();
        for choice in self.choices(line)? {
            let takes = self.side(&line.takes, &choice)?;
            let gives = self.side(&line.gives, &choice)?;
            self.terms += takes.len() + gives.len() + choice.len();
            let rule = Rule::new(String::new(), takes, gives).with_rate(line.rates.0);
            let back = line.rates.1.map(|rate| (rule.reversed().with_rate(rate), "_back"));
            for (rule, suffix) in [(rule, "")].into_iter().chain(back) {
                // Two choices of species can give one rule, which must not count twice in the odds.
                if seen.insert((rule.takes().to_vec(), rule.gives().to_vec(), rule.rate())) {
                    members.push((rule, suffix));
                }
            }
            if self.rules.len() + members.len() > Puzzle::MAX_RULES || self.terms > MAX_TERMS {
                return Err(line.start.mistake(format!(
                    "written out, this is past the limit of {} rules or {MAX_TERMS} terms",
                    Puzzle::MAX_RULES
                )));
            }
        }
        for (place, (rule, suffix)) in (1..).zip(members) {
            let name = match (&line.name, &line.family) {
                (None, _) => format!("r{}", self.rules.len() + 1),
                (Some(name), None) => format!("{}{suffix}", name.text),
                (Some(name), Some(_)) => format!("{}_{place}", name.text),
            };
            if !self.names.insert(name.clone()) {
                return Err(line.start.mistake(format!("there is already a rule named `{name}`")));
            }
            self.rules.push(rule.named(name));
        }
        Ok(())
    }

    /// Each way to give species to the names of the line's `for`.
    fn choices<'l>(
        &self,
        line: &'l RuleLine,
    ) -> Parsed<Box<dyn Iterator<Item = Binding<'l>> + 'l>> {
        let Some((choice, variables)) = &line.family else {
            return Ok(Box::new([Vec::new()].into_iter()));
        };
        let species = self.species.len();
        let wanted = variables.len();
        if wanted > species {
            let message = format!("this needs {wanted} distinct species, and there are {species}");
            return Err(variables[species].mistake(message));
        }
        let names = || variables.iter().map(|variable| &*variable.text);
        Ok(Box::new(choice.all(species, wanted).map(move |chosen| names().zip(chosen).collect())))
    }

    fn side(&self, animals: &[(u64, Token)], choice: &[(&str, usize)]) -> Parsed<Side> {
        let mut side = Side::new();
        for (count, name) in animals {
            let chosen = choice.iter().find(|(variable, _)| *variable == name.text);
            if let Some(&species) = chosen.map(|(_, s)| s).or(self.species.get(&*name.text)) {
                side.push((species, *count));
            } else if name.is("others") && !choice.is_empty() {
                let is_other = |species: &usize| choice.iter().all(|(_, chosen)| chosen != species);
                side.extend((0..self.species.len()).filter(is_other).map(|other| (other, *count)));
            } else {
                return Err(name.mistake(unknown("species", &name.text, self.species.keys())));
            }
            if side.len() > MAX_TERMS {
                return Err(name.mistake(format!("this is past the limit of {MAX_TERMS} terms")));
            }
        }
        Ok(side)
    }
}

/// Adds the definitions, classes and claims, in the order of the file.
fn define(puzzle: &mut Puzzle, text: &str, statements: &[Statement]) -> Parsed<()> {
    const MAX_CLAIMS: usize = 1_000;
    let Puzzle { scope, claims, .. } = puzzle;
    let mut classes = Vec::new();
    for statement in statements {
        match statement {
            Statement::Parameter(name, value) => scope.define_parameter(name, value)?,
            Statement::Let(name, syntax) => {
                let term = scope.lower(syntax)?;
                scope.define(name, term)?;
                scope.outlines.define(name, syntax);
            }
            Statement::Class(label, syntax) => Declared::add(&mut classes, scope, label, syntax)?,
            Statement::Claim(name, syntax) => {
                let taken = claims.iter().map(Claim::name).chain([Declared::INVARIANCE]);
                if taken.into_iter().contains(&*name.text) {
                    return Err(name.mistake(format!("the claim name `{}` is taken", name.text)));
                }
                if claims.len() == MAX_CLAIMS {
                    return Err(name.mistake(format!("the limit is {MAX_CLAIMS} claims")));
                }
                claims.push(Claim::new(&name.text, text, syntax, scope)?);
            }
            Statement::Species(..) | Statement::Rule(_) => {}
        }
    }
    puzzle.declared = Declared::new(&classes, scope);
    Ok(())
}
