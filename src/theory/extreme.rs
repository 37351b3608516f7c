//! Reads a `min` or a `max` of many cases back out of the chain of gates that it was lowered to.
//!
//! A solver does far better with "no more than each case, and no less than one" than with the chain.

use crate::expr::{Arithmetic, Circuit, Gate, Wire};

/// A longer chain is cut, since a sorting network would have each of its gates list them all.
const MOST_CASES: usize = 128;

/// A number that counts where its condition holds.
#[derive(Clone, Copy)]
pub struct Case {
    pub counts: Wire,
    pub number: Wire,
}

/// The extreme of the cases that count, or `otherwise` if none does.
pub struct Extreme {
    pub operation: Arithmetic,
    pub cases: Vec<Case>,
    pub otherwise: Wire,
}

/// One link of a chain: the extreme of two cases, or the number of `earlier` if neither counts.
struct Link {
    operation: Arithmetic,
    earlier: Case,
    new: Case,
}

impl Extreme {
    pub fn of(circuit: &Circuit, gate: Gate) -> Option<Self> {
        let Link { operation, mut earlier, new } = Link::of(circuit, gate)?;
        let mut cases = vec![new];
        while cases.len() < MOST_CASES
            && let Some(link) = Link::of(circuit, circuit.gates()[earlier.number.gate()])
            && link.operation == operation
            && is_either(circuit, earlier.counts, link.earlier.counts, link.new.counts)
        {
            cases.push(link.new);
            earlier = link.earlier;
        }
        cases.push(earlier);
        let cases = cases.into_iter().rev().map(|case| case.simplified(circuit)).collect();
        Some(Self { operation, cases, otherwise: earlier.number })
    }

    pub fn operands(&self) -> impl Iterator<Item = Wire> {
        let otherwise = (!self.is_total()).then_some(self.otherwise);
        self.cases.iter().flat_map(|case| [case.counts, case.number]).chain(otherwise)
    }

    /// Whether some case always counts.
    pub fn is_total(&self) -> bool {
        self.cases.iter().any(|case| case.counts == Wire::TRUE)
    }
}

impl Case {
    /// `if c then n else never` counts just where it is `n`.
    fn simplified(self, circuit: &Circuit) -> Self {
        match circuit.gates()[self.number.gate()] {
            Gate::Select(test, number, _) if test == self.counts => Self { number, ..self },
            Gate::Select(test, _, number) if test == !self.counts => Self { number, ..self },
            _ => self,
        }
    }
}

impl Link {
    fn of(circuit: &Circuit, gate: Gate) -> Option<Self> {
        let always = |number| Case { counts: Wire::TRUE, number };
        match gate {
            Gate::Arithmetic(operation @ (Arithmetic::Min | Arithmetic::Max), a, b) => {
                // A chain is built after its numbers, so it goes on in the later gate.
                Some(Self { operation, earlier: always(a.max(b)), new: always(a.min(b)) })
            }
            Gate::Select(test, a, b) => {
                Self::of_choice(circuit, test, a, b).or(Self::of_choice(circuit, !test, b, a))
            }
            _ => None,
        }
    }

    /// Matches `is_taken` with `counts and (not found or new is better than earlier)`.
    fn of_choice(circuit: &Circuit, is_taken: Wire, new: Wire, earlier: Wire) -> Option<Self> {
        factors(circuit, is_taken).into_iter().find_map(|(counts, is_wanted)| {
            factors(circuit, !is_wanted).into_iter().find_map(|(found, is_no_better)| {
                let operation = match circuit.gates()[is_no_better.gate()] {
                    _ if !is_no_better.negated => return None,
                    Gate::Less(a, b) if (a, b) == (new, earlier) => Arithmetic::Min,
                    Gate::Less(a, b) if (a, b) == (earlier, new) => Arithmetic::Max,
                    _ => return None,
                };
                let earlier = Case { counts: found, number: earlier };
                Some(Self { operation, earlier, new: Case { counts, number: new } })
            })
        })
    }
}

/// The ways to read a condition as the `and` of two.
fn factors(circuit: &Circuit, condition: Wire) -> Vec<(Wire, Wire)> {
    match circuit.gates()[condition.gate()] {
        Gate::And(a, b) if !condition.negated => vec![(Wire::TRUE, condition), (a, b), (b, a)],
        _ => vec![(Wire::TRUE, condition)],
    }
}

/// Whether `either` is plainly `a or b`.
fn is_either(circuit: &Circuit, either: Wire, a: Wire, b: Wire) -> bool {
    if a == Wire::TRUE || b == Wire::TRUE || a == b {
        return either == a.min(b);
    }
    factors(circuit, !either).contains(&(!a, !b))
}
