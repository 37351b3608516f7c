//! Counts a sweep's forests by class and by the value of `best` and of `steps`.

use std::collections::BTreeMap;

use super::histogram::Histogram;
use super::keys::Keys;
use super::ledger::Ledger;
use super::progressions::{Progression, Splitter};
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
    #[inline(always)]
    fn add(&mut self, values: Progression) {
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

    /// With every forest counted `times / over` times.
    fn scaled(self, times: usize, over: usize) -> Self {
        if times == over {
            return self;
        }
        let [stable, settles, never, unknown] =
            [self.stable, self.settles, self.never, self.unknown]
                .map(|count| count * times as u64 / over as u64);
        let [steps, best] = [self.steps, self.best]
            .map(|own| Spread { sum: own.sum * times as u128 / over as u128, ..own });
        Self { stable, settles, never, unknown, steps, best }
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
    splitter: Splitter,
    /// `best` and `steps` in the current layer, from the blocks that do not fall into progressions.
    loose: [Histogram; 2],
    books: Books,
}

#[derive(Clone)]
struct Books {
    /// Where every move drops the population by this much, `steps` is counted from `best`.
    equal_drop: Option<u64>,
    population: u64,
    /// `best` and `steps` in all layers so far.
    all: [Ledger; 2],
    /// The current layer by class, and the classes that it has, until it is gathered.
    classes: Vec<Statistics>,
    present: Vec<usize>,
}

/// Takes the class, `best` and `steps` of a block.
impl ColumnReader<3> for Counter {
    fn take<T: Lane>(&mut self, [classes, best, steps]: [&[T]; 3]) {
        let Self { splitter, loose, books } = self;
        let is_split = if books.equal_drop.is_some() {
            splitter.split(
                classes,
                [best],
                #[inline(always)]
                |class, [best]| books.add_best(class, best),
            )
        } else {
            splitter.split(
                classes,
                [best, steps],
                #[inline(always)]
                |class, [best, steps]| {
                    books.add_best(class, best);
                    books.add_steps(class, steps);
                },
            )
        };
        if !is_split {
            loose[0].add_block(classes, best);
            if books.equal_drop.is_none() {
                loose[1].add_block(classes, steps);
            }
        }
    }
}

impl Counter {
    pub fn new(classes: usize, equal_drop: Option<u64>) -> Self {
        let all = [0; 2].map(|_| Ledger::new(classes));
        let loose = [0; 2].map(|_| Histogram::new(classes));
        let classes = vec![Statistics::default(); classes];
        let books = Books { equal_drop, population: 0, all, classes, present: Vec::new() };
        Self { splitter: Splitter::default(), loose, books }
    }

    pub fn begin(&mut self, population: u64) {
        self.books.population = population;
    }

    pub fn finish_layer(&mut self) {
        let Self { loose: [best, steps], books, .. } = self;
        best.drain(|class, value, len| books.add_best(class, Progression::constant(value, len)));
        steps.drain(|class, value, len| books.add_steps(class, Progression::constant(value, len)));
    }
}

impl Books {
    #[inline(always)]
    fn add_best(&mut self, class: usize, best: Progression) {
        let statistics = &mut self.classes[class];
        if statistics.forests() == 0 {
            self.present.push(class);
        }
        match best.least {
            Input::UNKNOWN => statistics.unknown += best.len,
            Input::NEVER => statistics.never += best.len,
            _ => {
                statistics.settles += best.len;
                statistics.best.add(best);
                self.all[0].add(class, best);
                if let Some(drop) = self.equal_drop {
                    let moves = |lost: u64| if drop == 1 { lost } else { lost / drop };
                    let least = moves(self.population - best.greatest() as u64) as i64;
                    self.add_steps(class, Progression { least, step: moves(best.step), ..best });
                }
            }
        }
    }

    #[inline(always)]
    fn add_steps(&mut self, class: usize, steps: Progression) {
        if steps.least >= 0 {
            let statistics = &mut self.classes[class];
            if steps.least == 0 {
                statistics.stable += if steps.step == 0 { steps.len } else { 1 };
            }
            statistics.steps.add(steps);
            self.all[1].add(class, steps);
        }
    }
}

/// The forests of each class and value.
pub type Distribution = BTreeMap<(usize, u64), u64>;

/// All threads' counts. Classes are given by their numbers.
#[derive(Default, PartialEq)]
pub struct Tally {
    /// Each population and class that has forests, in order.
    pub layers: Vec<(u64, usize, Statistics)>,
    pub classes: BTreeMap<usize, Statistics>,
    pub best: Distribution,
    pub steps: Distribution,
}

/// Each counter comes with how many forests one of its own stands for. That weight is added under
/// the class of each image, so the sums are then divided by the number of symmetries.
impl Tally {
    pub fn gather_layer<'c>(
        &mut self,
        population: u64,
        keys: &Keys,
        counters: impl Iterator<Item = (&'c usize, &'c mut Counter)>,
    ) {
        let mut layer = BTreeMap::<usize, Statistics>::new();
        for (&forests, Counter { books, .. }) in counters {
            for key in books.present.drain(..) {
                let statistics = std::mem::take(&mut books.classes[key]).scaled(forests, 1);
                for &class in keys.classes(key) {
                    layer.entry(class).or_default().absorb(&statistics);
                }
            }
        }
        for (class, statistics) in layer {
            let statistics = statistics.scaled(1, keys.images_each);
            self.classes.entry(class).or_default().absorb(&statistics);
            self.layers.push((population, class, statistics));
        }
    }

    pub fn gather_rest(&mut self, keys: &Keys, counters: impl Iterator<Item = (usize, Counter)>) {
        let classes = self.classes.keys().next_back().map_or(0, |last| last + 1);
        let mut sums = [0; 2].map(|_| vec![Vec::<u64>::new(); classes]);
        for (forests, counter) in counters {
            for (sums, ledger) in sums.iter_mut().zip(counter.books.all) {
                ledger.close(|key, value, count| {
                    for &class in keys.classes(key) {
                        let sums = &mut sums[class];
                        sums.resize(sums.len().max(value + 1), 0);
                        sums[value] += count * forests as u64;
                    }
                });
            }
        }
        [self.best, self.steps] = sums.map(|sums| {
            let cells = sums.into_iter().enumerate().flat_map(|(class, sums)| {
                (0..)
                    .zip(sums)
                    .map(move |(value, sum)| ((class, value), sum / keys.images_each as u64))
            });
            cells.filter(|&(_, forests)| forests > 0).collect()
        });
    }

    pub fn overall(&self) -> Statistics {
        let mut overall = Statistics::default();
        self.classes.values().for_each(|class| overall.absorb(class));
        overall
    }
}
