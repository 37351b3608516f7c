//! Writes a circuit as an SMT-LIB problem over unbounded integers.
//!
//! The counts are `x0`, `x1`, …, unknown measures are `u0`, `u1`, … and gates are `g1`, `g2`, …, so
//! users' names appear only in comments. Extremes and divisions become further unknowns, under
//! constraints that leave each of them exactly one value.

use std::collections::BTreeSet;

use foldhash::HashMap;
use itertools::Itertools;

use super::extreme::Extreme;
use super::sum::{Sum, number};
use crate::expr::{Arithmetic, Circuit, Gate, Input, Wire};
use crate::puzzle::Puzzle;

/// Up to this divisor, a remainder may be told from another by a table.
const LARGEST_TABLE: i128 = 16;

pub fn comment(text: &str) -> String {
    format!("; {}\n", text.replace(char::is_control, " "))
}

/// Writes the question whether some forest makes `broken` true. The circuit's inputs are counts,
/// and planes for any other unknowns.
pub fn problem(puzzle: &Puzzle, circuit: &Circuit, broken: Wire) -> String {
    let gates = needed_for(circuit, broken);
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
        SmtWriter { circuit, text, sums: HashMap::default(), names: HashMap::default() };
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

/// The gates that are written. They leave out the inner links of a chain for an extreme.
fn needed_for(circuit: &Circuit, output: Wire) -> BTreeSet<usize> {
    let mut needed = BTreeSet::new();
    let mut pending = vec![output];
    while let Some(wire) = pending.pop() {
        if needed.insert(wire.gate()) {
            let gate = circuit.gates()[wire.gate()];
            match Extreme::of(circuit, gate) {
                Some(extreme) => pending.extend(extreme.operands()),
                None => pending.extend(gate.operands()),
            }
        }
    }
    needed
}

struct SmtWriter<'c> {
    circuit: &'c Circuit,
    text: String,
    /// The gates that are written as sums, and have no name.
    sums: HashMap<usize, Sum>,
    /// The number in the name of each division and each table, by what it is.
    names: HashMap<String, usize>,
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

    fn as_sum(&mut self, gate: Gate) -> Option<Sum> {
        let times = |factor, other| {
            Sum::default().plus(self.circuit.value_of(factor)?.into(), &self.sum(other))
        };
        match gate {
            Gate::Constant(value) => Some(Sum::constant(value.into())),
            Gate::Input(Input::Count(species)) => Some(Sum::variable(format!("x{species}"))),
            Gate::Input(Input::Plane(unknown)) => {
                self.text += &format!("(declare-const u{unknown} Int)\n");
                Some(Sum::variable(format!("u{unknown}")))
            }
            Gate::Arithmetic(Arithmetic::Add, a, b) => self.sum(a).plus(1, &self.sum(b)),
            Gate::Arithmetic(Arithmetic::Sub, a, b) => self.sum(a).plus(-1, &self.sum(b)),
            Gate::Arithmetic(Arithmetic::Mul, a, b) => times(a, b).or_else(|| times(b, a)),
            Gate::Arithmetic(Arithmetic::Div, a, b) => Some(self.divide_by_constant(a, b)?.0),
            Gate::Arithmetic(Arithmetic::Rem, a, b) => Some(self.divide_by_constant(a, b)?.1),
            _ => None,
        }
    }

    fn define(&mut self, index: usize) {
        let gate = self.circuit.gates()[index];
        if let Some(sum) = self.as_sum(gate) {
            self.sums.insert(index, sum);
            return;
        }
        if let Some(extreme) = Extreme::of(self.circuit, gate) {
            return self.define_extreme(&format!("g{index}"), &extreme);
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
            Gate::Arithmetic(Arithmetic::Div, a, b) => self.divide(a, b).0,
            Gate::Arithmetic(Arithmetic::Rem, a, b) => self.divide(a, b).1,
            Gate::Arithmetic(..) | Gate::Constant(_) | Gate::Input(_) | Gate::Nested(..) => {
                unreachable!("an argument is built from counts and expressions alone")
            }
        };
        let sort = if gate.is_condition() { "Bool" } else { "Int" };
        self.text += &format!("(define-fun g{index} () {sort} {body})\n");
    }

    fn define_extreme(&mut self, own: &str, extreme: &Extreme) {
        let [bounds, attains] =
            if extreme.operation == Arithmetic::Min { ["<=", ">="] } else { [">=", "<="] };
        let mut text = format!("(declare-const {own} Int)\n");
        let mut ways = Vec::new();
        for case in &extreme.cases {
            let [counts, number] = [case.counts, case.number].map(|wire| self.name(wire));
            text += &format!("(assert (=> {counts} ({bounds} {own} {number})))\n");
            ways.push(format!("(and {counts} ({attains} {own} {number}))"));
        }
        if !extreme.is_total() {
            let none = extreme.cases.iter().map(|case| self.name(!case.counts)).join(" ");
            ways.push(format!("(and {none} (= {own} {}))", self.name(extreme.otherwise)));
        }
        self.text += &format!("{text}(assert (or {}))\n", ways.join(" "));
    }

    /// The floor of a quotient, and what that leaves. Both are 0 for a divisor of 0.
    fn divide(&self, a: Wire, b: Wire) -> (String, String) {
        let [dividend, divisor] = [a, b].map(|wire| self.name(wire));
        // SMT-LIB's `div` is the floor only for a positive divisor.
        let positive = format!("(div {dividend} {divisor})");
        let negative = format!("(div (- {dividend}) (- {divisor}))");
        let quotient =
            format!("(ite (= {divisor} 0) 0 (ite (> {divisor} 0) {positive} {negative}))");
        let left = format!("(ite (= {divisor} 0) 0 (- {dividend} (* {divisor} {quotient})))");
        (quotient, left)
    }

    /// The same as sums, unless the divisor is not constant or the sums are large.
    fn divide_by_constant(&mut self, a: Wire, b: Wire) -> Option<(Sum, Sum)> {
        let divisor = i128::from(self.circuit.value_of(b)?);
        if divisor == 0 {
            return Some((Sum::default(), Sum::default()));
        }
        let dividend = Sum::default().plus(divisor.signum(), &self.sum(a))?;
        let (quotient, left) = self.divide_sum(&dividend, divisor.abs())?;
        Some((quotient, Sum::default().plus(divisor.signum(), &left)?))
    }

    /// Divides by a positive constant. Sums that are related modulo the divisor, as they are across
    /// a move, share one unknown remainder. The solver then need not find out that they are.
    fn divide_sum(&mut self, dividend: &Sum, divisor: i128) -> Option<(Sum, Sum)> {
        let (factor, base) = if (2..=LARGEST_TABLE).contains(&divisor) {
            dividend.factored(divisor)
        } else {
            (1, dividend.map(|weight| if weight % divisor == 0 { 0 } else { weight }))
        };
        let offset = dividend.constant.rem_euclid(divisor);
        let mut whole = dividend.clone().plus(-factor, &base)?.map(|weight| weight / divisor);
        whole.constant = dividend.constant.div_euclid(divisor);
        if base.is_constant() {
            return Some((whole, Sum::constant(offset)));
        }
        // The dividend is `divisor * (whole + factor * q) + factor * r + offset`.
        let base = base.text();
        let at = self.named(format!("{base} / {divisor}"), |at| {
            format!(
                "(declare-const q{at} Int) (declare-const r{at} Int)\n\
                 (assert (and (= {base} (+ (* {divisor} q{at}) r{at})) (<= 0 r{at}) (< r{at} {divisor})))\n"
            )
        });
        let remainder = format!("r{at}");
        let whole = whole.plus(factor, &Sum::variable(format!("q{at}")))?;
        if factor > 1 {
            let rests = || (0..divisor).map(|r| (r + 1, factor * r + offset));
            let carry = self.table(&remainder, rests().map(|(end, rest)| (end, rest / divisor)));
            let left = self.table(&remainder, rests().map(|(end, rest)| (end, rest % divisor)));
            return Some((whole.plus(1, &carry)?, left));
        }
        let carry = match offset {
            0 => Sum::default(),
            _ => self.table(&remainder, [(divisor - offset, 0), (divisor, 1)].into_iter()),
        };
        let left = Sum::constant(offset).plus(1, &Sum::variable(remainder))?;
        Some((whole.plus(1, &carry)?, left.plus(-divisor, &carry)?))
    }

    /// A function of a remainder. Each row has a bound, and the value for what is left below it.
    fn table(&mut self, remainder: &str, rows: impl Iterator<Item = (i128, i128)>) -> Sum {
        let rows = rows.coalesce(|a, b| if a.1 == b.1 { Ok(b) } else { Err((a, b)) }).collect_vec();
        let mut rows = rows.into_iter().rev();
        let last = number(rows.next().map_or(0, |(_, value)| value));
        let body = rows.fold(last, |rest, (bound, value)| {
            format!("(ite (< {remainder} {bound}) {value} {rest})")
        });
        let at = self.named(body.clone(), |at| format!("(define-fun t{at} () Int {body})\n"));
        Sum::variable(format!("t{at}"))
    }

    /// The number for `key`. The first time, its `declaration` is written.
    fn named(&mut self, key: String, declaration: impl FnOnce(usize) -> String) -> usize {
        let next = self.names.len();
        *self.names.entry(key).or_insert_with(|| {
            self.text += &declaration(next);
            next
        })
    }
}
