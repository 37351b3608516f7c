//! The parts of a circuit: gates, the wires between them, and the inputs.

use std::ops::Not;

use num_integer::Integer;

use crate::forest::Forest;
use crate::measures::{Fate, Measure};

/// The output of a gate. A truth value may be taken negated, at no cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Wire {
    pub(super) gate: u32,
    pub negated: bool,
}

impl Wire {
    pub const TRUE: Self = Self { gate: 0, negated: false };
    pub const FALSE: Self = Self { gate: 0, negated: true };

    pub fn gate(self) -> usize {
        self.gate as usize
    }

    pub(super) fn negated_if(self, negate: bool) -> Self {
        Self { negated: self.negated != negate, ..self }
    }
}

impl Not for Wire {
    type Output = Self;

    fn not(self) -> Self {
        self.negated_if(true)
    }
}

/// A number that the forest or the search supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Count(usize),
    Population,
    /// A numeric measure, or else [`Input::NEVER`] or [`Input::UNKNOWN`].
    Number(Measure),
    /// Zero just if the species is not in the set.
    Member(Measure, usize),
    /// One of the words of a set, which have a bit for each of [`Input::SET_BITS`] species.
    Word(Measure, usize),
    /// 1 where the measure depends on a forest past the bound, and else 0.
    Unknown(Measure),
    /// One of the labels that a sweep compares along its moves.
    Label(usize),
    /// [`Input::LIMB_BITS`] bits of the value of an invariant that is too large for gates.
    Limb {
        invariant: usize,
        limb: usize,
    },
    /// One of the weighted sums that a sweep works out a row at a time, in place of their gates.
    Sum(usize),
    /// What the engine has stored in one of its planes. It binds the measures to these.
    Plane(usize),
    /// The [`Gate::Nested`] at this place of the circuit that was flattened.
    Nested(usize),
}

impl Input {
    pub const NEVER: i64 = -1;
    pub const UNKNOWN: i64 = -2;
    /// How many species a word of a set holds. It leaves the sign of a 16-bit lane alone.
    pub const SET_BITS: usize = 15;
    pub const LIMB_BITS: usize = 62;

    /// What the search must find to supply this input.
    pub fn measure(self) -> Option<Measure> {
        match self {
            Self::Number(measure)
            | Self::Member(measure, _)
            | Self::Word(measure, _)
            | Self::Unknown(measure) => Some(measure),
            Self::Count(_)
            | Self::Population
            | Self::Label(_)
            | Self::Limb { .. }
            | Self::Sum(_)
            | Self::Plane(_)
            | Self::Nested(_) => None,
        }
    }

    /// The inputs that together are a measure, in a puzzle of so many species.
    pub fn all_of(measure: Measure, species: usize) -> impl Iterator<Item = Self> {
        let count = if measure.is_set() { species.div_ceil(Self::SET_BITS) } else { 1 };
        (0..count).map(move |word| {
            if measure.is_set() { Self::Word(measure, word) } else { Self::Number(measure) }
        })
    }

    /// The species of a set, from its words.
    pub fn members(words: &[i64]) -> impl Iterator<Item = usize> {
        let species = 0..words.len() * Self::SET_BITS;
        species.filter(|at| (words[at / Self::SET_BITS] >> (at % Self::SET_BITS)) & 1 == 1)
    }

    /// The value at a forest with this fate; nothing for an input that neither holds.
    pub fn at(self, forest: &Forest, fate: &Fate) -> Option<i64> {
        if self.measure().is_some_and(|measure| !Measure::OF_FATE.contains(&measure)) {
            return None;
        }
        let members = |set| fate.measures().and_then(|found| found.set(set)).into_iter().flatten();
        Some(match self {
            Self::Count(species) => forest[species] as i64,
            Self::Population => forest.population() as i64,
            Self::Number(measure) => match fate {
                Fate::Settles(found) => found.number(measure)? as i64,
                Fate::Never => Self::NEVER,
                Fate::Unknown => Self::UNKNOWN,
            },
            Self::Member(set, species) => members(set).any(|&member| member == species).into(),
            Self::Word(set, word) => members(set)
                .filter(|&member| member / Self::SET_BITS == word)
                .map(|member| 1 << (member % Self::SET_BITS))
                .sum(),
            Self::Unknown(_) => (*fate == Fate::Unknown).into(),
            Self::Label(_)
            | Self::Limb { .. }
            | Self::Sum(_)
            | Self::Plane(_)
            | Self::Nested(_) => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Min,
    Max,
    /// The bits in common with a constant. No expression can say this.
    Mask,
}

impl Arithmetic {
    /// The result, unless it overflows.
    pub fn apply(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Self::Add => a.checked_add(b),
            Self::Sub => a.checked_sub(b),
            Self::Mul => a.checked_mul(b),
            Self::Div | Self::Rem if b == 0 => Some(0),
            Self::Div => a.checked_div(b).map(|_| Integer::div_floor(&a, &b)),
            Self::Rem => Some(a.checked_rem(b).map_or(0, |_| a.mod_floor(&b))),
            Self::Min => Some(a.min(b)),
            Self::Max => Some(a.max(b)),
            Self::Mask => Some(a & b),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    True,
    Constant(i64),
    Input(Input),
    Arithmetic(Arithmetic, Wire, Wire),
    /// The second wire where the first is true, and the third elsewhere.
    Select(Wire, Wire, Wire),
    Less(Wire, Wire),
    Equal(Wire, Wire),
    And(Wire, Wire),
    Xor(Wire, Wire),
    Nested(Nested, Aspect),
}

impl Gate {
    pub fn operands(self) -> impl Iterator<Item = Wire> {
        let (wires, count) = match self {
            Self::True | Self::Constant(_) | Self::Input(_) => ([Wire::TRUE; 3], 0),
            Self::Nested(nested, _) => (nested.wires(), 3),
            Self::Select(a, b, c) => ([a, b, c], 3),
            Self::Arithmetic(_, a, b)
            | Self::Less(a, b)
            | Self::Equal(a, b)
            | Self::And(a, b)
            | Self::Xor(a, b) => ([a, b, b], 2),
        };
        wires.into_iter().take(count)
    }

    /// The input that the gate is. A nested measure counts as the number of its measure.
    pub fn input(self) -> Option<Input> {
        match self {
            Self::Input(input) => Some(input),
            Self::Nested(nested, _) => Some(Input::Number(nested.measure)),
            _ => None,
        }
    }

    pub fn is_condition(self) -> bool {
        matches!(
            self,
            Self::True | Self::Less(..) | Self::Equal(..) | Self::And(..) | Self::Xor(..)
        )
    }
}

/// A measure of [`Measure::NESTED`], with its argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Nested {
    pub measure: Measure,
    pub value: Wire,
    pub never: Wire,
    /// The condition that the argument depends on a forest past the bound.
    pub unknown: Wire,
}

/// One of the numbers that together are the result of a nested measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aspect {
    /// It means nothing where one of the others is 1.
    Value,
    /// 1 where there is no outcome, or no way to the condition; and else 0.
    Never,
    /// 1 where the result depends on a forest past the bound, and else 0.
    Unknown,
}

impl Nested {
    pub fn wires(self) -> [Wire; 3] {
        [self.value, self.never, self.unknown]
    }

    pub fn with_wires(self, [value, never, unknown]: [Wire; 3]) -> Self {
        Self { value, never, unknown, ..self }
    }
}
