//! What a formula is sought for, and the ways to see it as a cost, which a `min` of cases can equal.

use crate::expr::Expression;
use crate::forest::Forest;
use crate::measures::Measure;

/// Stands for `never`, as a value and as a cost.
pub const NEVER: i64 = i64::MAX;

/// Forests, each with a value or a cost. A condition's value is 1 or 0.
pub type Table = Vec<(Forest, i64)>;

/// How a value follows from its cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// It is the cost.
    Least,
    /// It is `N` less the cost.
    Loss,
    /// It is minus the cost, so the `min` of costs is a `max` of values.
    Most,
    /// It is true where some case applies.
    Holds,
    /// It is true where no case applies.
    Fails,
}

impl Shape {
    /// The shapes to try, the likeliest first. An exception that is a case of its own in one of
    /// them takes a test in every case of the other.
    pub fn all_for(target: &Expression) -> [Self; 2] {
        let measures = Vec::from_iter(target.measures());
        match measures[..] {
            _ if target.is_condition() => [Self::Holds, Self::Fails],
            [Measure::Best] => [Self::Loss, Self::Least],
            [Measure::Most | Measure::Longest] => [Self::Most, Self::Least],
            _ => [Self::Least, Self::Most],
        }
    }

    pub fn cost(self, forest: &Forest, value: i64) -> i64 {
        match (self, value) {
            (_, NEVER) | (Self::Holds, 0) | (Self::Fails, 1) => NEVER,
            (Self::Holds | Self::Fails, _) => 0,
            (Self::Least, _) => value,
            (Self::Loss, _) => (forest.population() as i64).saturating_sub(value),
            (Self::Most, _) => value.saturating_neg(),
        }
    }

    /// The form of the cost, where the value is `form / divisor`.
    pub fn cost_form(self, form: &[i64], divisor: i64) -> (Vec<i64>, i64) {
        match self {
            Self::Holds | Self::Fails => (vec![0; form.len()], 1),
            Self::Least => (form.to_vec(), divisor),
            Self::Loss => (form.iter().map(|weight| divisor - weight).collect(), divisor),
            Self::Most => (form.iter().map(|weight| -weight).collect(), divisor),
        }
    }
}
