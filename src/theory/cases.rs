//! The shape of the formulas that are guessed, and how they are written.
//!
//! A formula is the `min` of cases. A case is the `max` of linear pieces where all of its tests
//! hold, and `never` elsewhere.

use itertools::Itertools;

use super::forms::{self, Form};
use crate::measures::Measure;
use crate::puzzle::Puzzle;

/// `(form + constant) / divisor`, rounded down.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Piece {
    pub form: Form,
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
    pub form: Form,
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
    /// How hard it is to read. Of two tests that fit, the plainer is also more likely to be right.
    pub fn clumsiness(&self) -> i64 {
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

/// The claim that the `min` of `cases` is `N - best`, `worst` or `steps`, with a line for each case.
pub fn claim(puzzle: &Puzzle, measure: Measure, cases: &[Case]) -> String {
    let writer = Writer(puzzle);
    let lines = cases.iter().map(|case| writer.case(case)).collect_vec();
    let least = match (cases, lines.as_slice()) {
        (_, []) => "never".to_owned(),
        ([case], [line])
            if case.tests.is_empty() && (measure != Measure::Best || !line.contains(' ')) =>
        {
            line.clone()
        }
        ([case], [line]) if case.tests.is_empty() && case.pieces.len() > 1 => line.clone(),
        (_, [line]) => format!("({line})"),
        _ => format!("min(\n    {}\n)", lines.join(",\n    ")),
    };
    match (measure, least.as_str()) {
        (Measure::Best, "0") => "best == N".into(),
        (Measure::Best, _) if !cases.is_empty() => format!("best == N - {least}"),
        _ => format!("{} == {least}", measure.name()),
    }
}

struct Writer<'p>(&'p Puzzle);

impl Writer<'_> {
    fn case(&self, case: &Case) -> String {
        let value = match case.pieces.as_slice() {
            [piece] => self.piece(piece),
            pieces => format!(
                "max({})",
                pieces.iter().sorted().rev().map(|piece| self.piece(piece)).join(", ")
            ),
        };
        match case.tests.iter().sorted().map(|test| self.test(test)).join(" and ") {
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

    /// What is added comes before what is taken away.
    fn sum(&self, form: &[i64], constant: i64) -> String {
        let names = (0..form.len()).map(|species| self.0.spelling(species));
        let terms = match form.iter().all_equal_value() {
            Ok(&weight) if form.len() > 2 => vec![(weight, "N".to_owned())],
            _ => form.iter().copied().zip(names).collect(),
        };
        let terms =
            terms.into_iter().chain([(constant, String::new())]).filter(|(weight, _)| *weight != 0);
        let mut text = String::new();
        for (weight, name) in terms.sorted_by_key(|(weight, _)| *weight < 0) {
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
