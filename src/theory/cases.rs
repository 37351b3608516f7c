//! The shape of the formulas that are guessed, and how they are written.
//!
//! A formula is the `min` of cases. A case is the `max` of linear pieces where all of its tests
//! hold, and `never` elsewhere.

use itertools::{Itertools, chain};

use super::forms::{self, LinearForm};
use super::objective::Objective;

/// `(form + constant) / divisor`, rounded down.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Piece {
    pub form: LinearForm,
    pub divisor: i64,
    pub constant: i64,
}

impl Piece {
    pub fn value(&self, counts: &[u64]) -> i64 {
        (forms::value(&self.form, counts) + self.constant).div_euclid(self.divisor)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Test {
    pub relation: Relation,
    pub form: LinearForm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    /// Whether the remainder by `modulus` is `residue`, or is not.
    Residue {
        modulus: i64,
        residue: i64,
        is: bool,
    },
    Equal(i64),
    AtLeast(i64),
    AtMost(i64),
}

impl Relation {
    #[inline(always)]
    pub fn holds(self, value: i64) -> bool {
        match self {
            Self::Residue { modulus, residue, is } => (value.rem_euclid(modulus) == residue) == is,
            Self::Equal(bound) => value == bound,
            Self::AtLeast(bound) => value >= bound,
            Self::AtMost(bound) => value <= bound,
        }
    }
}

impl Test {
    /// How hard the test is to read. Of two tests that fit, the plainer is also more likely to be right.
    pub fn complexity(&self) -> i64 {
        forms::size(&self.form)
            + match self.relation {
                Relation::Residue { is, .. } => 2 * i64::from(!is),
                Relation::Equal(bound) | Relation::AtLeast(bound) | Relation::AtMost(bound) => {
                    bound.abs()
                }
            }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Case {
    pub tests: Vec<Test>,
    pub pieces: Vec<Piece>,
}

/// Writes the claim that the `min` of `cases` is the objective's cost, with a line for each case.
pub fn claim(writer: &FormulaWriter, objective: Objective, cases: &[Case]) -> String {
    let is_subtracted = objective == Objective::Best;
    let least = match cases {
        [] => "never".to_owned(),
        [case] => {
            let line = writer.case(case);
            // After `N -`, only a `max(…)` or a single term can do without brackets.
            let is_atom = case.pieces.len() > 1 || !line.contains(' ');
            let needs_brackets = !case.tests.is_empty() || is_subtracted && !is_atom;
            if needs_brackets { format!("({line})") } else { line }
        }
        _ => format!("min(\n    {}\n)", cases.iter().map(|case| writer.case(case)).join(",\n    ")),
    };
    match least.as_str() {
        "0" if is_subtracted => "best == N".into(),
        _ if is_subtracted && !cases.is_empty() => format!("best == N - {least}"),
        _ => format!("{} == {least}", objective.measure().name()),
    }
}

pub struct FormulaWriter {
    /// How each count is written.
    pub names: Vec<String>,
    /// Whether a weight that most counts share is written as a multiple of `N`, and not only one
    /// that all share.
    pub prefers_population: bool,
}

impl FormulaWriter {
    fn case(&self, case: &Case) -> String {
        let value = match case.pieces.as_slice() {
            [piece] => self.piece(piece),
            pieces => format!(
                "max({})",
                pieces.iter().sorted_unstable().rev().map(|piece| self.piece(piece)).join(", ")
            ),
        };
        match case.tests.iter().sorted_unstable().map(|test| self.test(test)).join(" and ") {
            tests if tests.is_empty() => value,
            tests => format!("if {tests} then {value} else never"),
        }
    }

    fn piece(&self, Piece { form, divisor, constant }: &Piece) -> String {
        let sum = self.sum(form, *constant);
        if *divisor == 1 { sum } else { format!("{} / {divisor}", bracketed(sum)) }
    }

    fn test(&self, Test { relation, form }: &Test) -> String {
        let (sign, bound) = match *relation {
            Relation::Residue { modulus, residue, is } => {
                let sign = if is { "==" } else { "!=" };
                return format!("{} % {modulus} {sign} {residue}", bracketed(self.sum(form, 0)));
            }
            Relation::Equal(bound) => ("==", bound),
            Relation::AtLeast(bound) => (">=", bound),
            Relation::AtMost(bound) => ("<=", bound),
        };
        let side = |sign: i64| form.iter().map(|weight| (sign * weight).max(0)).collect_vec();
        format!("{} {sign} {}", self.sum(&side(1), 0), self.sum(&side(-1), bound))
    }

    /// Writes a sum, with what is added before what is taken away.
    fn sum(&self, form: &[i64], constant: i64) -> String {
        let enough = if self.prefers_population { form.len() / 2 + 1 } else { form.len() };
        let is_shared =
            |weight: &i64| form.iter().filter(|&own| own == weight).count() >= enough.max(3);
        let shared = form.iter().copied().find(is_shared).unwrap_or(0);
        let own = form.iter().map(|weight| weight - shared).zip(self.names.iter().cloned());
        let terms = chain!([(shared, "N".to_owned())], own, [(constant, String::new())]);
        let terms = terms.filter(|(weight, _)| *weight != 0);
        let (added, subtracted): (Vec<_>, Vec<_>) = terms.partition(|(weight, _)| *weight > 0);
        let mut text = String::new();
        for (weight, name) in added.into_iter().chain(subtracted) {
            text += match (text.is_empty(), weight < 0) {
                (true, false) => "",
                (true, true) => "-",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            text += &match (weight.abs(), name.is_empty()) {
                (size, true) => size.to_string(),
                (1, false) => name,
                (size, false) => format!("{size}*{name}"),
            };
        }
        if text.is_empty() { "0".into() } else { text }
    }
}

fn bracketed(sum: String) -> String {
    if sum.contains([' ', '-']) { format!("({sum})") } else { sum }
}
