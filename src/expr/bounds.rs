//! Interval arithmetic, which rules out overflow and picks the narrowest lanes for a circuit.

use super::gate::Arithmetic;

/// The least and the greatest value that a number can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub low: i64,
    pub high: i64,
}

impl Bounds {
    pub fn new(low: i64, high: i64) -> Self {
        Self { low, high }
    }

    pub fn only_value(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// The bounds of a result, unless it may overflow.
    pub fn apply(self, operation: Arithmetic, other: Self) -> Option<Self> {
        let divisor_has_one_sign = other.low > 0 || other.high < 0;
        match operation {
            Arithmetic::Rem => {
                let low = other.low.saturating_add(1).min(0);
                Some(Self::new(low, other.high.saturating_sub(1).max(0)))
            }
            Arithmetic::Mask => Some(Self::new(0, other.high)),
            Arithmetic::Div if !divisor_has_one_sign => {
                let size = self.low.checked_abs()?.max(self.high.checked_abs()?);
                Some(Self::new(-size, size))
            }
            // With one operand fixed these are monotone in the other, so the extremes are corners.
            _ => {
                let corner = |a, b| operation.apply(a, b).map(|value| Self::new(value, value));
                let edge = |a| Some(corner(a, other.low)?.hull(corner(a, other.high)?));
                Some(edge(self.low)?.hull(edge(self.high)?))
            }
        }
    }
}
