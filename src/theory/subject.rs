//! What a lemma is about: one measure, with its species or its argument.

use itertools::Itertools;

use crate::expr::{Circuit, Gate, Input, Nested, Term, Wire};
use crate::measures::Measure;

/// A number or a condition that has a recurrence of its own. Its wires are those of one circuit,
/// which holds every claim and formula of a proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// Such as `best`.
    Number(Measure),
    /// Such as `wins(lions)`.
    Member(Measure, usize),
    /// Such as `distance(stable)`.
    Nested(Measure, Term),
}

impl Subject {
    pub const BEST: Self = Self::Number(Measure::Best);
    pub const STEPS: Self = Self::Number(Measure::Steps);

    /// The subject that a gate reads, if any.
    pub fn of(gate: Gate) -> Option<Self> {
        match gate {
            Gate::Input(Input::Number(measure)) => Some(Self::Number(measure)),
            Gate::Input(Input::Member(set, species)) => Some(Self::Member(set, species)),
            Gate::Nested(Nested { measure, value, never, .. }, _) => {
                Some(Self::Nested(measure, Term { never, ..value.into() }))
            }
            _ => None,
        }
    }

    /// The subjects that `term` reads, without those that are only in their arguments.
    pub fn read_by(term: Term, source: &Circuit) -> Vec<Self> {
        source.outermost(&term.wires()).filter_map(Self::of).unique().collect()
    }

    pub fn measure(self) -> Measure {
        let (Self::Number(measure) | Self::Member(measure, _) | Self::Nested(measure, _)) = self;
        measure
    }

    pub fn is_condition(self) -> bool {
        self.measure().is_set() || self.measure() == Measure::CanReach
    }

    /// Whether it is a number that is never negative because it counts moves or values.
    pub fn is_count(self) -> bool {
        use Measure::{Distance, Grundy, Longest, Steps};
        matches!(self.measure(), Steps | Distance | Longest | Grundy)
    }

    /// The term that an expression has for it.
    pub fn term(self, source: &mut Circuit) -> Term {
        match self {
            Self::Number(measure) => source.measure(measure),
            Self::Member(set, species) => {
                let member = source.unbounded(Input::Member(set, species));
                (!source.is_zero(member)).into()
            }
            Self::Nested(Measure::Distance, condition) => source.distance(condition),
            Self::Nested(Measure::CanReach, condition) => source.can_reach(condition),
            Self::Nested(measure, number) => source.over_outcomes(measure, number, Wire::TRUE),
        }
    }
}
