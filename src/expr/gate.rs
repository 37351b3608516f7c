//! The parts of a circuit: gates, the wires between them, and the inputs.

use std::ops::Not;

use num_integer::Integer;

use crate::measures::Measure;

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
    /// A numeric measure, or [`Input::NEVER`] or [`Input::UNKNOWN`] for those fates.
    Number(Measure),
    /// Zero just if the species is not in the set.
    Member(Measure, usize),
    /// A sweep's own form of a set: one of the words that hold a bit for each species.
    Word(Measure, usize),
}

impl Input {
    pub const NEVER: i64 = -1;
    pub const UNKNOWN: i64 = -2;

    /// What the search must find to supply this input.
    pub fn measure(self) -> Option<Measure> {
        match self {
            Self::Count(_) | Self::Population => None,
            Self::Number(measure) | Self::Member(measure, _) | Self::Word(measure, _) => {
                Some(measure)
            }
        }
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
}

impl Gate {
    pub fn operands(self) -> impl Iterator<Item = Wire> {
        let (wires, count) = match self {
            Self::True | Self::Constant(_) | Self::Input(_) => ([Wire::TRUE; 3], 0),
            Self::Select(a, b, c) => ([a, b, c], 3),
            Self::Arithmetic(_, a, b)
            | Self::Less(a, b)
            | Self::Equal(a, b)
            | Self::And(a, b)
            | Self::Xor(a, b) => ([a, b, b], 2),
        };
        wires.into_iter().take(count)
    }

    pub fn is_condition(self) -> bool {
        matches!(
            self,
            Self::True | Self::Less(..) | Self::Equal(..) | Self::And(..) | Self::Xor(..)
        )
    }
}
