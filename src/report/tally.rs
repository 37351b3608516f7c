//! Counts a sweep's forests by class and by the value of `best` and of `steps`.

use std::collections::BTreeMap;

use super::histogram::Histogram;
use crate::expr::{ColumnReader, Input};
use crate::lanes::Lane;

/// The least, the greatest and the sum of some numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub min: u64,
    pub max: u64,
    pub sum: u128,
}

impl Default for Spread {
    fn default() -> Self {
        Self { min: u64::MAX, max: 0, sum: 0 }
    }
}

impl Spread {
    fn add(&mut self, value: u64, times: u64) {
        self.absorb(Self { min: value, max: value, sum: u128::from(value) * u128::from(times) });
    }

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
    pub stable: u64,
    pub settles: u64,
    pub never: u64,
    pub unknown: u64,
    pub steps: Spread,
    pub best: Spread,
}

impl Statistics {
    /// The names of [`Self::cells`].
    pub const COLUMNS: [&str; 11] = [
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

    pub fn forests(&self) -> u64 {
        self.settles + self.never + self.unknown
    }

    pub fn absorb(&mut self, other: &Self) {
        self.stable += other.stable;
        self.settles += other.settles;
        self.never += other.never;
        self.unknown += other.unknown;
        self.steps.absorb(other.steps);
        self.best.absorb(other.best);
    }

    pub fn cells(&self) -> impl Iterator<Item = String> {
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

/// One thread's counts.
#[derive(Clone)]
pub struct Counter {
    /// Where every move drops the population by this much, `steps` is counted from `best`.
    equal_drop: Option<u64>,
    /// `best` and `steps` in the current layer, and in all the finished ones.
    layer: [Histogram; 2],
    all: [Histogram; 2],
    /// The finished layer by class, and the classes that it has, until it is gathered.
    classes: Vec<Statistics>,
    present: Vec<usize>,
}

/// Takes the class, `best` and `steps` of a block.
impl ColumnReader<3> for Counter {
    fn take<T: Lane>(&mut self, [classes, best, steps]: [&[T]; 3]) {
        self.layer[0].add_block(classes, best);
        if self.equal_drop.is_none() {
            self.layer[1].add_block(classes, steps);
        }
    }
}

impl Counter {
    pub fn new(classes: u64, equal_drop: Option<u64>) -> Self {
        let empty = || [0; 2].map(|_| Histogram::new(classes as usize));
        Self {
            equal_drop,
            layer: empty(),
            all: empty(),
            classes: vec![Statistics::default(); classes as usize],
            present: Vec::new(),
        }
    }

    pub fn finish_layer(&mut self, population: u64) {
        let ([best, steps], [all_best, all_steps]) = (&mut self.layer, &mut self.all);
        let mut add_steps = |statistics: &mut Statistics, class, value: u64, forests| {
            statistics.stable += if value == 0 { forests } else { 0 };
            statistics.steps.add(value, forests);
            all_steps.add(class, value as i64, forests);
        };
        best.drain(|class, value, forests| {
            let statistics = &mut self.classes[class];
            self.present.extend((statistics.forests() == 0).then_some(class));
            match value {
                Input::UNKNOWN => statistics.unknown += forests,
                Input::NEVER => statistics.never += forests,
                _ => {
                    statistics.settles += forests;
                    statistics.best.add(value as u64, forests);
                    all_best.add(class, value, forests);
                    if let Some(drop) = self.equal_drop {
                        add_steps(statistics, class, (population - value as u64) / drop, forests);
                    }
                }
            }
        });
        steps.drain(|class, value, forests| {
            if value >= 0 {
                add_steps(&mut self.classes[class], class, value as u64, forests);
            }
        });
    }
}

/// The forests of each class and value.
pub type Distribution = BTreeMap<(usize, u64), u64>;

/// All threads' counts. Classes are given by their numbers.
#[derive(Default)]
pub struct Tally {
    /// Each population and class that has forests, in order.
    pub layers: Vec<(u64, usize, Statistics)>,
    pub classes: BTreeMap<usize, Statistics>,
    pub best: Distribution,
    pub steps: Distribution,
}

impl Tally {
    pub fn gather_layer<'c>(
        &mut self,
        population: u64,
        counters: impl Iterator<Item = &'c mut Counter>,
    ) {
        let mut layer = BTreeMap::<usize, Statistics>::new();
        for Counter { classes, present, .. } in counters {
            for class in present.drain(..) {
                let statistics = std::mem::take(&mut classes[class]);
                layer.entry(class).or_default().absorb(&statistics);
                self.classes.entry(class).or_default().absorb(&statistics);
            }
        }
        self.layers
            .extend(layer.into_iter().map(|(class, statistics)| (population, class, statistics)));
    }

    pub fn gather_rest(&mut self, counter: &mut Counter) {
        for (whole, part) in [&mut self.best, &mut self.steps].into_iter().zip(&mut counter.all) {
            part.drain(|class, value, forests| {
                *whole.entry((class, value as u64)).or_default() += forests
            });
        }
    }

    pub fn overall(&self) -> Statistics {
        let mut overall = Statistics::default();
        self.classes.values().for_each(|class| overall.absorb(class));
        overall
    }
}
