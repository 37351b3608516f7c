//! The shape of the formulas that are guessed.
//!
//! A formula is the `min` of cases. A case is the `max` of linear pieces where all of its tests
//! hold, and `never` elsewhere.

use std::cmp::Ordering;

use super::forms::{self, LinearForm};

/// `(form + constant) / divisor`, rounded down.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Piece {
    pub form: LinearForm,
    pub divisor: i64,
    pub constant: i64,
}

impl Piece {
    /// How its value at a forest compares with `cost`.
    pub fn compare(&self, counts: &[u64], cost: i64) -> Ordering {
        let sum = forms::value(&self.form, counts) + self.constant;
        match sum.saturating_sub(cost.saturating_mul(self.divisor)) {
            ..0 => Ordering::Less,
            remainder if remainder < self.divisor => Ordering::Equal,
            _ => Ordering::Greater,
        }
    }

    /// The piece whose value is minus this one's.
    pub fn negated(&self) -> Self {
        let form = self.form.iter().map(|weight| -weight).collect();
        Self { form, divisor: self.divisor, constant: self.divisor - 1 - self.constant }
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
    Unequal(i64),
}

impl Test {
    /// How hard the test is to read. Of two tests that fit, the plainer is also more likely to be right.
    pub fn complexity(&self) -> i64 {
        forms::size(&self.form)
            + match self.relation {
                Relation::Residue { is, .. } => 2 * i64::from(!is),
                Relation::Unequal(bound) => 1 + bound.abs(),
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

impl Case {
    /// How long a case is to read. A test also gives the solver more to do than a piece.
    pub fn length_of(pieces: usize, tests: usize) -> usize {
        4 + 2 * pieces + 3 * tests
    }

    /// The same case, with the weights of each form in this order of the species.
    pub fn in_order(&self, order: &[usize]) -> Self {
        let form = |form: &LinearForm| order.iter().map(|&species| form[species]).collect();
        let tests = self.tests.iter().map(|test| Test { form: form(&test.form), ..*test });
        let pieces = self.pieces.iter().map(|piece| Piece { form: form(&piece.form), ..*piece });
        Self { tests: tests.collect(), pieces: pieces.collect() }
    }

    pub fn length(&self) -> usize {
        Self::length_of(self.pieces.len(), self.tests.len())
    }
}
