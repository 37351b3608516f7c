//! What is known of a set of forests, in a few numbers.

use super::progressions::Progression;
use crate::expr::Input;

/// The least, the greatest and the sum of some numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    /// The least; `u64::MAX` if there is no number.
    pub min: u64,
    /// The greatest.
    pub max: u64,
    /// Their sum.
    pub sum: u128,
}

impl Default for Spread {
    fn default() -> Self {
        Self { min: u64::MAX, max: 0, sum: 0 }
    }
}

impl Spread {
    #[inline(always)]
    pub(super) fn add(&mut self, values: Progression) {
        let (min, max) = (values.least as u64, values.greatest() as u64);
        self.absorb(Self { min, max, sum: u128::from(min + max) * u128::from(values.len) / 2 });
    }

    #[inline(always)]
    fn absorb(&mut self, other: Self) {
        *self = Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            sum: self.sum + other.sum,
        };
    }
}

/// What is known of a set of forests. The spreads are over those that settle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Statistics {
    /// The forests that are stable.
    pub stable: u128,
    /// Those that have an outcome.
    pub settles: u128,
    /// Those that have none.
    pub never: u128,
    /// Those from which moves lead past the bound.
    pub unknown: u128,
    /// The values of `steps`.
    pub steps: Spread,
    /// The values of `best`.
    pub best: Spread,
}

impl Statistics {
    /// The names of [`Self::cells`].
    pub(crate) const COLUMNS: [&str; 11] = [
        "forests",
        "stable",
        "settles",
        "never",
        "unknown",
        "steps_min",
        "steps_mean",
        "steps_max",
        "best_min",
        "best_mean",
        "best_max",
    ];

    /// How many forests there are.
    pub fn forests(&self) -> u128 {
        self.settles + self.never + self.unknown
    }

    /// So many forests that have one value of `best` and of `steps`, as the engine gives those.
    pub(super) fn of_alike(forests: u128, best: i64, steps: i64) -> Self {
        let spread =
            |value: u64| Spread { min: value, max: value, sum: forests * u128::from(value) };
        match best {
            Input::UNKNOWN => Self { unknown: forests, ..Self::default() },
            Input::NEVER => Self { never: forests, ..Self::default() },
            _ => Self {
                stable: if steps == 0 { forests } else { 0 },
                settles: forests,
                steps: spread(steps as u64),
                best: spread(best as u64),
                ..Self::default()
            },
        }
    }

    /// The statistics of another set, whose forests have the same values in the same proportions.
    pub(super) fn scaled(&self, scale: impl Fn(u128) -> u128) -> Self {
        Self {
            stable: scale(self.stable),
            settles: scale(self.settles),
            never: scale(self.never),
            unknown: scale(self.unknown),
            steps: Spread { sum: scale(self.steps.sum), ..self.steps },
            best: Spread { sum: scale(self.best.sum), ..self.best },
        }
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        self.stable += other.stable;
        self.settles += other.settles;
        self.never += other.never;
        self.unknown += other.unknown;
        self.steps.absorb(other.steps);
        self.best.absorb(other.best);
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = String> {
        let counts = [self.forests(), self.stable, self.settles, self.never, self.unknown];
        let spread = |Spread { min, max, sum }| match self.settles {
            0 => Default::default(),
            settles => {
                [min.to_string(), format!("{:.4}", sum as f64 / settles as f64), max.to_string()]
            }
        };
        counts
            .map(|count| count.to_string())
            .into_iter()
            .chain(spread(self.steps))
            .chain(spread(self.best))
    }
}
