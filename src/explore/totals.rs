//! How much a search came across.

use std::iter::Sum;
use std::ops::{Add, AddAssign};

use num_bigint::BigUint;

/// The forests that a search came across, their moves, and the stable ones. A census counts in
/// `u128`, since orbits stand for more forests than could be looked at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Totals<C = u64> {
    /// The forests.
    pub forests: C,
    /// The moves from them, wherever those lead.
    pub moves: C,
    /// The stable ones.
    pub stable: C,
}

impl Totals<BigUint> {
    /// The same, with `u64::MAX` for a number that is larger.
    pub(crate) fn capped(&self) -> Totals {
        let [forests, moves, stable] = [&self.forests, &self.moves, &self.stable]
            .map(|number| u64::try_from(number).unwrap_or(u64::MAX));
        Totals { forests, moves, stable }
    }
}

impl From<Totals> for Totals<BigUint> {
    fn from(Totals { forests, moves, stable }: Totals) -> Self {
        Self { forests: forests.into(), moves: moves.into(), stable: stable.into() }
    }
}

impl From<Totals> for Totals<u128> {
    fn from(Totals { forests, moves, stable }: Totals) -> Self {
        Self { forests: forests.into(), moves: moves.into(), stable: stable.into() }
    }
}

impl<C: Add<Output = C>> Add for Totals<C> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            forests: self.forests + other.forests,
            moves: self.moves + other.moves,
            stable: self.stable + other.stable,
        }
    }
}

impl<C: Add<Output = C> + Copy> AddAssign for Totals<C> {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<C: Add<Output = C> + Default> Sum for Totals<C> {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, more| sum + more)
    }
}
