//! What a column comes to at one forest: a whole number, an exact count, or odds.

use std::fmt;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::Zero;

use super::count::Count;
use super::real::Real;
use crate::error::Fault;
use crate::expr::{Arithmetic, Value};

/// The value of any measure, or of arithmetic on measures.
#[derive(Clone, Debug, PartialEq)]
pub enum Amount {
    /// The value of an expression.
    Whole(Value),
    /// An exact count, of any size.
    Count(Count),
    /// A rounded number, with a bound on its error.
    Real(Real),
    /// There is no such number: play may not settle, or has no outcome.
    Never,
    /// It depends on a forest past the bound.
    Unknown,
}

impl Amount {
    /// The text for a CSV cell, which is empty for `never` and for what is unknown.
    pub fn cell(&self) -> String {
        if self.is_never() || *self == Self::Unknown { String::new() } else { self.to_string() }
    }

    fn is_never(&self) -> bool {
        matches!(self, Self::Never | Self::Whole(Value::Never))
    }

    fn to_integer(&self) -> Option<BigInt> {
        match self {
            Self::Whole(Value::Number(number)) => Some((*number).into()),
            Self::Whole(Value::Truth(truth)) => Some(u8::from(*truth).into()),
            Self::Count(Count::Finite(count)) => Some(count.clone().into()),
            _ => None,
        }
    }

    /// The amount as a number with an error bound, if it is finite and known.
    pub fn to_real(&self) -> Option<Real> {
        match self {
            Self::Real(real) => Some(*real),
            Self::Whole(Value::Number(number)) => Some((*number).into()),
            _ => self.to_integer().map(Real::from),
        }
    }

    /// One step of arithmetic. Whole numbers and counts stay exact, and divide as they do in a claim.
    pub(crate) fn apply(operation: Arithmetic, a: Self, b: Self) -> Result<Self, Fault> {
        if a == Self::Unknown || b == Self::Unknown {
            return Ok(Self::Unknown);
        }
        if let Some((a, b)) = a.to_integer().zip(b.to_integer()) {
            return Self::apply_exactly(operation, a, b);
        }
        match (a.to_real(), b.to_real()) {
            (Some(a), Some(b)) => Self::apply_rounded(operation, a, b).map(Self::Real),
            // What is not finite is larger than any number.
            (Some(_), None) if operation == Arithmetic::Min => Ok(a),
            (None, Some(_)) if operation == Arithmetic::Min => Ok(b),
            _ if a.is_never() || b.is_never() => Ok(Self::Never),
            _ if matches!(operation, Arithmetic::Add | Arithmetic::Min | Arithmetic::Max) => {
                Ok(Self::Count(Count::Infinite))
            }
            _ => Ok(Self::Never),
        }
    }

    fn apply_exactly(operation: Arithmetic, a: BigInt, b: BigInt) -> Result<Self, Fault> {
        let result = match operation {
            Arithmetic::Add => a + b,
            Arithmetic::Sub => a - b,
            Arithmetic::Mul => a * b,
            Arithmetic::Div | Arithmetic::Rem if b.is_zero() => return Err(Fault::DivisionByZero),
            Arithmetic::Div => a.div_floor(&b),
            Arithmetic::Rem => a.mod_floor(&b),
            Arithmetic::Min => a.min(b),
            Arithmetic::Max => a.max(b),
            Arithmetic::Mask => a & b,
        };
        match result.to_biguint() {
            Some(count) => Ok(Self::Count(Count::Finite(count))),
            None => Ok(Self::Whole(Value::Number(result.try_into().or(Err(Fault::Overflow))?))),
        }
    }

    fn apply_rounded(operation: Arithmetic, a: Real, b: Real) -> Result<Real, Fault> {
        match operation {
            Arithmetic::Add => Ok(a + b),
            Arithmetic::Sub => Ok(a - b),
            Arithmetic::Mul => Ok(a * b),
            Arithmetic::Div => a.checked_div(b).ok_or(Fault::DivisionByZero),
            Arithmetic::Min => Ok(a.min(b)),
            Arithmetic::Max => Ok(a.max(b)),
            Arithmetic::Rem | Arithmetic::Mask => Err(Fault::RemainderOfOdds),
        }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(value) => value.fmt(f),
            Self::Count(count) => count.fmt(f),
            Self::Real(real) => real.fmt(f),
            Self::Never => f.write_str("never"),
            Self::Unknown => f.write_str("unknown"),
        }
    }
}

/// A count is text, since few readers of JSON keep all the digits of a long number.
impl serde::Serialize for Amount {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Whole(value) => value.serialize(serializer),
            Self::Real(real) => real.serialize(serializer),
            Self::Count(_) | Self::Never => serializer.collect_str(self),
            Self::Unknown => serializer.serialize_none(),
        }
    }
}
