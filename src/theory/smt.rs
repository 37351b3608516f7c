//! Writes a circuit as an SMT-LIB problem over unbounded integers.
//!
//! The counts are `x0`, `x1`, … and gates are `g1`, `g2`, …, so users' names appear only in comments.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::expr::{Arithmetic, Circuit, Gate, Input, Wire};
use crate::puzzle::Puzzle;

pub fn comment(text: &str) -> String {
    format!("; {}\n", text.replace(char::is_control, " "))
}

/// Writes the question whether some forest makes `broken` true. The circuit's inputs are counts.
pub fn problem(puzzle: &Puzzle, circuit: &Circuit, broken: Wire) -> String {
    let gates = circuit.needed_for(&[broken]);
    let is_linear = gates.iter().all(|&gate| match circuit.gates()[gate] {
        Gate::Arithmetic(Arithmetic::Mul, a, b) => {
            circuit.value_of(a).or(circuit.value_of(b)).is_some()
        }
        Gate::Arithmetic(Arithmetic::Div | Arithmetic::Rem, _, b) => circuit.value_of(b).is_some(),
        _ => true,
    });
    let mut text = format!(
        "(set-option :produce-models true)\n(set-logic {})\n",
        if is_linear { "QF_LIA" } else { "QF_NIA" }
    );
    for (species, name) in puzzle.species().iter().enumerate() {
        text +=
            &format!("(declare-const x{species} Int) (assert (>= x{species} 0)) {}", comment(name));
    }
    let mut writer =
        SmtWriter { circuit, text, divisions: Vec::new(), sums: foldhash::HashMap::default() };
    gates.into_iter().for_each(|gate| writer.define(gate));
    format!("{}(assert {})\n(check-sat)\n", writer.text, writer.name(broken))
}

/// The request for the forest that a solver has found.
pub fn request_for_counts(puzzle: &Puzzle) -> String {
    format!(
        "(get-value ({}))\n",
        (0..puzzle.species().len()).map(|species| format!("x{species}")).join(" ")
    )
}

fn number(value: i128) -> String {
    if value < 0 { format!("(- {})", -value) } else { value.to_string() }
}

/// A weighted sum of gates and counts, each given by its name, and a constant.
#[derive(Clone, Default)]
struct Sum {
    weights: BTreeMap<String, i128>,
    constant: i128,
}

impl Sum {
    /// A sum with more terms, or larger numbers, gets a name and is not written out at each use.
    const MOST_TERMS: usize = 32;
    const LIMIT: i128 = 1 << 62;

    fn variable(name: String) -> Self {
        Self { weights: [(name, 1)].into(), constant: 0 }
    }

    /// `self + factor * other`, unless that is large.
    fn plus(mut self, factor: i128, other: &Self) -> Option<Self> {
        for (name, weight) in &other.weights {
            *self.weights.entry(name.clone()).or_default() += factor * weight;
        }
        self.weights.retain(|_, weight| *weight != 0);
        self.constant += factor * other.constant;
        let is_small = self.weights.values().chain([&self.constant]).all(|n| n.abs() < Self::LIMIT);
        (is_small && self.weights.len() <= Self::MOST_TERMS).then_some(self)
    }

    fn negated(mut self) -> Self {
        self.weights.values_mut().for_each(|weight| *weight = -*weight);
        Self { constant: -self.constant, ..self }
    }

    fn text(&self) -> String {
        let term = |(name, &weight): (&String, &i128)| match weight {
            1 => name.clone(),
            _ => format!("(* {} {name})", number(weight)),
        };
        let mut terms = self.weights.iter().map(term).collect_vec();
        if self.constant != 0 || terms.is_empty() {
            terms.push(number(self.constant));
        }
        match terms.as_slice() {
            [term] => term.clone(),
            _ => format!("(+ {})", terms.join(" ")),
        }
    }
}

struct SmtWriter<'c> {
    circuit: &'c Circuit,
    text: String,
    /// The dividend and divisor of the quotient `q0` and remainder `r0`, of `q1` and `r1`, and so on.
    divisions: Vec<(String, i128)>,
    /// The gates that are written as sums, and have no name.
    sums: foldhash::HashMap<usize, Sum>,
}

impl SmtWriter<'_> {
    fn sum(&self, wire: Wire) -> Sum {
        let own = || Sum::variable(format!("g{}", wire.gate()));
        self.sums.get(&wire.gate()).cloned().unwrap_or_else(own)
    }

    fn name(&self, wire: Wire) -> String {
        let name =
            if wire.gate() == Wire::TRUE.gate() { "true".into() } else { self.sum(wire).text() };
        if wire.negated { format!("(not {name})") } else { name }
    }

    fn as_sum(&self, gate: Gate) -> Option<Sum> {
        let times = |factor, other| {
            Sum::default().plus(self.circuit.value_of(factor)?.into(), &self.sum(other))
        };
        match gate {
            Gate::Constant(value) => Some(Sum { constant: value.into(), ..Sum::default() }),
            Gate::Input(Input::Count(species)) => Some(Sum::variable(format!("x{species}"))),
            Gate::Arithmetic(Arithmetic::Add, a, b) => self.sum(a).plus(1, &self.sum(b)),
            Gate::Arithmetic(Arithmetic::Sub, a, b) => self.sum(a).plus(-1, &self.sum(b)),
            Gate::Arithmetic(Arithmetic::Mul, a, b) => times(a, b).or_else(|| times(b, a)),
            _ => None,
        }
    }

    fn define(&mut self, index: usize) {
        let gate = self.circuit.gates()[index];
        if let Some(sum) = self.as_sum(gate) {
            self.sums.insert(index, sum);
            return;
        }
        let names = gate.operands().map(|operand| self.name(operand)).collect_vec();
        let applied = |function: &str| format!("({function} {})", names.join(" "));
        let body = match gate {
            Gate::True => return,
            Gate::Select(..) => applied("ite"),
            Gate::Less(..) => applied("<"),
            Gate::Equal(..) => applied("="),
            Gate::And(..) => applied("and"),
            Gate::Xor(..) => applied("xor"),
            Gate::Arithmetic(Arithmetic::Add, ..) => applied("+"),
            Gate::Arithmetic(Arithmetic::Sub, ..) => applied("-"),
            Gate::Arithmetic(Arithmetic::Mul, ..) => applied("*"),
            Gate::Arithmetic(Arithmetic::Min, ..) => {
                format!("(ite {} {})", applied("<"), names.join(" "))
            }
            Gate::Arithmetic(Arithmetic::Max, ..) => {
                format!("(ite {} {})", applied(">"), names.join(" "))
            }
            Gate::Arithmetic(Arithmetic::Div, a, b) => self.divide(a, b).0,
            Gate::Arithmetic(Arithmetic::Rem, a, b) => self.divide(a, b).1,
            Gate::Arithmetic(Arithmetic::Mask, ..)
            | Gate::Constant(_)
            | Gate::Input(_)
            | Gate::Nested(..) => {
                unreachable!("an argument is built from counts and expressions alone")
            }
        };
        let sort = if gate.is_condition() { "Bool" } else { "Int" };
        self.text += &format!("(define-fun g{index} () {sort} {body})\n");
    }

    /// The floor of a quotient, and what that leaves. Both are 0 for a divisor of 0.
    fn divide(&mut self, a: Wire, b: Wire) -> (String, String) {
        let Some(divisor) = self.circuit.value_of(b).map(i128::from) else {
            let (a, b) = (self.name(a), self.name(b));
            // SMT-LIB's `div` is the floor only for a positive divisor.
            let quotient =
                format!("(ite (= {b} 0) 0 (ite (> {b} 0) (div {a} {b}) (div (- {a}) (- {b}))))");
            return (quotient.clone(), format!("(ite (= {b} 0) 0 (- {a} (* {b} {quotient})))"));
        };
        match divisor.signum() {
            0 => ("0".into(), "0".into()),
            1 => self.divide_sum(self.sum(a), divisor),
            _ => {
                let (quotient, remainder) = self.divide_sum(self.sum(a).negated(), -divisor);
                (quotient, format!("(- {remainder})"))
            }
        }
    }

    /// Divides by a positive constant. Sums that differ by a constant, as they do across a move,
    /// share one unknown quotient.
    fn divide_sum(&mut self, Sum { weights, constant }: Sum, divisor: i128) -> (String, String) {
        let division = (Sum { weights, constant: 0 }.text(), divisor);
        let at = self.divisions.iter().position(|known| *known == division).unwrap_or_else(|| {
            let at = self.divisions.len();
let dividend = &division.0;
            self.text += &format!(
                "(declare-const q{at} Int) (declare-const r{at} Int)\n\
                 (assert (and (= {dividend} (+ (* {divisor} q{at}) r{at})) (<= 0 r{at}) (< r{at} {divisor})))\n"
            );
            self.divisions.push(division);
            at
        });
        let (whole, part) = (constant.div_euclid(divisor), constant.rem_euclid(divisor));
        // Adding `part` to the remainder may carry one into the quotient.
        let shifted = |name: char, plain: i128, carried: i128| {
            let [plain, carried] = [plain, carried]
                .map(|by| Sum { constant: by, ..Sum::variable(format!("{name}{at}")) }.text());
            if part == 0 {
                plain
            } else {
                format!("(ite (< r{at} {}) {plain} {carried})", divisor - part)
            }
        };
        (shifted('q', whole, whole + 1), shifted('r', part, part - divisor))
    }
}
