//! How much a search came across.

/// The forests that a search came across, their moves, and the stable ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Totals {
    /// The forests.
    pub forests: u64,
    /// The moves from them, wherever those lead.
    pub moves: u64,
    /// The stable ones.
    pub stable: u64,
}

impl std::ops::Add for Totals {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            forests: self.forests + other.forests,
            moves: self.moves + other.moves,
            stable: self.stable + other.stable,
        }
    }
}

impl std::ops::AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl std::iter::Sum for Totals {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, more| sum + more)
    }
}
