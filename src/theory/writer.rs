//! Writes cases as an expression, with a line for each.

use itertools::{Itertools, chain};

use super::cases::{Case, Piece, Relation, Test};
use super::renamings::Fold;
use super::target::Shape;

pub struct FormulaWriter {
    /// How each count is written.
    pub names: Vec<String>,
    /// Whether a weight that most counts share is written as a multiple of `N`, and not only one
    /// that all share.
    pub prefers_population: bool,
    /// What each case runs over. Its `for` takes the first of `names` as its variables.
    pub fold: Fold,
}

/// How the cases are joined.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Join {
    Min,
    /// The pieces are negated, and a case is 0 where it does not apply.
    Max,
    Any,
}

impl FormulaWriter {
    /// The formula, fit to stand after `==`. `is_natural` says that it is never negative or `never`.
    pub fn formula(&self, shape: Shape, cases: &[Case], is_natural: bool) -> String {
        let join = match shape {
            Shape::Holds | Shape::Fails => Join::Any,
            Shape::Most if is_natural && !cases.is_empty() => Join::Max,
            Shape::Least | Shape::Loss | Shape::Most => Join::Min,
        };
        let mut lines = cases.iter().map(|case| self.line(join, case)).collect_vec();
        if join == Join::Max && cases.iter().any(|case| !case.tests.is_empty()) {
            // Some case is already 0 wherever it does not apply.
            lines.retain(|line| line != "0");
        }
        let whole = match lines.as_slice() {
            [] if join == Join::Any => "false".to_owned(),
            [] => return "never".to_owned(),
            [line] => line.clone(),
            _ => format!("{}(\n    {}\n)", join.function(), lines.join(",\n    ")),
        };
        match (shape, whole.as_str()) {
            (Shape::Fails, "false") => "true".into(),
            (Shape::Fails, _) => format!("(not {})", operand(whole)),
            (Shape::Loss, "0") => "N".into(),
            (Shape::Loss, _) => format!("N - {}", operand(whole)),
            (Shape::Most, _) if join == Join::Min => format!("-{}", operand(whole)),
            _ if join == Join::Any || whole.starts_with("if ") => operand(whole),
            _ => whole,
        }
    }

    fn line(&self, join: Join, case: &Case) -> String {
        let variables = self.variables(case);
        if variables.is_empty() {
            return self.case(join, case);
        }
        let others = (0..self.names.len()).filter(|at| !variables.contains(at));
        let case = &case.in_order(&variables.iter().copied().chain(others).collect_vec());
        let over = if self.fold == Fold::Ring { "ring" } else { "species" };
        let each = format!("for {} in {over}", self.names[..variables.len()].join(", "));
        let body = if join == Join::Min && !case.tests.is_empty() {
            format!("{} {each} if {}", self.value(join, case), self.tests(case))
        } else {
            format!("{} {each}", self.case(join, case))
        };
        format!("{}({body})", join.function())
    }

    /// The species that the variables of a case's `for` stand for.
    fn variables(&self, case: &Case) -> Vec<usize> {
        let species = self.names.len();
        let pieces = case.pieces.iter().map(|piece| &piece.form);
        let forms = pieces.chain(case.tests.iter().map(|test| &test.form)).collect_vec();
        let is_named = |&at: &usize| forms.iter().any(|form| form[at] != self.shared_weight(form));
        match self.fold {
            Fold::None => Vec::new(),
            Fold::Species => (0..species).filter(is_named).collect(),
            Fold::Ring => {
                let arc = |first| {
                    let mut arc = (0..species).map(|at| (first + at) % species).collect_vec();
                    arc.truncate(arc.iter().rposition(is_named).map_or(0, |last| last + 1));
                    arc
                };
                (0..species).map(arc).min_by_key(Vec::len).unwrap_or_default()
            }
        }
    }

    fn case(&self, join: Join, case: &Case) -> String {
        let value = self.value(join, case);
        match (join, self.tests(case)) {
            (Join::Any, tests) if tests.is_empty() => "true".into(),
            (Join::Any, tests) => tests,
            (_, tests) if tests.is_empty() => value,
            (Join::Min, tests) => format!("if {tests} then {value} else never"),
            (Join::Max, tests) => format!("if {tests} then {value} else 0"),
        }
    }

    fn value(&self, join: Join, case: &Case) -> String {
        let signed =
            |piece: &Piece| if join == Join::Max { piece.negated() } else { piece.clone() };
        let pieces = case.pieces.iter().map(signed).sorted_unstable().rev();
        let pieces = pieces.map(|piece| self.piece(&piece)).join(", ");
        match join {
            _ if case.pieces.len() == 1 => pieces,
            Join::Max => format!("min({pieces})"),
            Join::Min | Join::Any => format!("max({pieces})"),
        }
    }

    fn tests(&self, case: &Case) -> String {
        case.tests.iter().sorted_unstable().map(|test| self.test(test)).join(" and ")
    }

    /// The weight that is written as a multiple of `N`.
    fn shared_weight(&self, form: &[i64]) -> i64 {
        let enough = if self.prefers_population { form.len() / 2 + 1 } else { form.len() };
        let is_shared =
            |weight: &i64| form.iter().filter(|&own| own == weight).count() >= enough.max(3);
        form.iter().copied().find(is_shared).unwrap_or(0)
    }

    fn piece(&self, Piece { form, divisor, constant }: &Piece) -> String {
        let sum = sum(self.terms(form), *constant);
        if *divisor == 1 { sum } else { format!("{} / {divisor}", bracketed(sum)) }
    }

    fn test(&self, Test { relation, form }: &Test) -> String {
        let (sign, bound) = match *relation {
            Relation::Residue { modulus, residue, is } => {
                let sign = if is { "==" } else { "!=" };
                return format!(
                    "{} % {modulus} {sign} {residue}",
                    bracketed(sum(self.terms(form), 0))
                );
            }
            Relation::Equal(bound) => ("==", bound),
            Relation::Unequal(bound) => ("!=", bound),
            Relation::AtLeast(bound) => (">=", bound),
            Relation::AtMost(bound) => ("<=", bound),
        };
        let side =
            |sign: i64| self.terms(form).map(move |(weight, name)| ((sign * weight).max(0), name));
        format!("{} {sign} {}", sum(side(1), 0), sum(side(-1), bound))
    }

    /// Each name with its weight, `N` first.
    fn terms(&self, form: &[i64]) -> impl Iterator<Item = (i64, &str)> {
        let shared = self.shared_weight(form);
        let own =
            form.iter().zip(&self.names).map(move |(weight, name)| (weight - shared, &**name));
        chain!([(shared, "N")], own)
    }
}

/// Writes a sum, with what is added before what is taken away.
fn sum<'n>(terms: impl Iterator<Item = (i64, &'n str)>, constant: i64) -> String {
    let terms = terms.chain([(constant, "")]);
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
            (1, false) => name.into(),
            (size, false) => format!("{size}*{name}"),
        };
    }
    if text.is_empty() { "0".into() } else { text }
}

fn bracketed(sum: String) -> String {
    if sum.contains([' ', '-']) { format!("({sum})") } else { sum }
}

/// Brackets anything but a single name, number or call.
pub fn operand(text: String) -> String {
    let mut depth = 0;
    let mut is_quoted = false;
    let is_single = text.chars().all(|letter| {
        is_quoted ^= letter == '"';
        if is_quoted {
            return true;
        }
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth > 0 || letter.is_alphanumeric() || "_)\"".contains(letter)
    });
    if is_single { text } else { format!("({text})") }
}

impl Join {
    fn function(self) -> &'static str {
        match self {
            Self::Min => "min",
            Self::Max => "max",
            Self::Any => "any",
        }
    }
}
