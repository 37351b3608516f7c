//! The one list of the measures. Expressions, tables and JSON take their names from here.

use super::best::Best;
use super::can_survive::CanSurvive;
use super::distance::Distance;
use super::grundy::Grundy;
use super::longest::Longest;
use super::recurrence::Recurrence;
use super::worst::Worst;

/// What bounds the values of a measure, and so decides the width of its lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// It is a population.
    Population,
    /// It is a number of moves, on a way that passes no forest twice.
    Moves,
    /// It is no more than the number of rules.
    Rules,
    /// It is a set of species.
    Set,
    /// It is a value of its argument, or a truth value.
    Argument,
}

macro_rules! measures {
    (
        plain { $($(#[$doc:meta])* $measure:ident = $name:literal, $extent:ident;)* }
        nested { $($(#[$about:meta])* $nested:ident = $function:literal, $range:ident;)* }
    ) => {
        /// One of the things that a search finds out about a forest.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Measure {
            $($(#[$doc])* $measure,)*
            $($(#[$about])* $nested,)*
        }

        impl Measure {
            /// Every measure that takes no expression.
            pub const ALL: &[Self] = &[$(Self::$measure),*];

            /// The measures that take an expression. `always` and `ends_in` come to `can_reach`.
            pub const NESTED: &[Self] = &[$(Self::$nested),*];

            /// The name in tables, JSON and expressions.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$measure => $name,)*
                    $(Self::$nested => $function,)*
                }
            }

            pub(crate) const fn extent(self) -> Extent {
                match self {
                    $(Self::$measure => Extent::$extent,)*
                    $(Self::$nested => Extent::$range,)*
                }
            }
        }
    };
}

measures! {
    plain {
        /// The largest population of an outcome.
        Best = "best", Population;
        /// The smallest population of an outcome.
        Worst = "worst", Population;
        /// The length of a shortest play that leaves `best`.
        Steps = "steps", Moves;
        /// The species alive in some outcome of population `best`.
        Winners = "winners", Set;
        /// The species alive in some outcome.
        CanSurvive = "can_survive", Set;
        /// The most moves that can be made in a row.
        Longest = "longest", Moves;
        /// The Sprague–Grundy value, when two players move in turn and the last to move wins.
        Grundy = "grundy", Rules;
    }
    nested {
        /// The largest value of a number at an outcome.
        Most = "most", Argument;
        /// The smallest value of a number at an outcome.
        Least = "least", Argument;
        /// The fewest moves to a forest where a condition holds.
        Distance = "distance", Moves;
        /// Whether a condition holds at some forest that can be reached.
        CanReach = "can_reach", Argument;
    }
}

/// Shows `visitor` each recurrence, with the measure that each of its stored integers is.
pub fn visit_recurrences(visitor: &mut impl Visitor) {
    use Measure::{Steps, Winners};
    visitor.visit(Best::<false, 0>, &[Measure::Best]);
    visitor.visit(Best::<true, 0>, &[Measure::Best, Steps]);
    visitor.visit(Best::<false, 1>, &[Measure::Best, Winners]);
    visitor.visit(Best::<true, 1>, &[Measure::Best, Steps, Winners]);
    visitor.visit(Best::<false, 2>, &[Measure::Best, Winners, Winners]);
    visitor.visit(Best::<true, 2>, &[Measure::Best, Steps, Winners, Winners]);
    visitor.visit(Worst, &[Measure::Worst]);
    visitor.visit(CanSurvive, &[Measure::CanSurvive]);
    visitor.visit(Longest, &[Measure::Longest]);
    visitor.visit(Grundy, &[Measure::Grundy]);
    visitor.visit(Distance, &[Measure::Distance]);
}

/// Something that is compiled for each recurrence.
pub trait Visitor {
    fn visit<const PLANES: usize, R: Recurrence<PLANES>>(
        &mut self,
        recurrence: R,
        measures: &'static [Measure],
    );
}

impl Measure {
    /// The measures that a [`Fate`](crate::Fate) holds, in the order of a table's columns.
    pub const OF_FATE: [Self; 5] =
        [Self::Best, Self::Worst, Self::Steps, Self::Winners, Self::CanSurvive];

    /// The numbers among them.
    pub const NUMERIC: [Self; 3] = [Self::Best, Self::Worst, Self::Steps];

    /// Whether it is a set of species, and not a number.
    pub const fn is_set(self) -> bool {
        matches!(self.extent(), Extent::Set)
    }
}
