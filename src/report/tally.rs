//! Counts a sweep's forests by class and by the value of `best` and of `steps`.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::distribution::Distribution;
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
        if is_split {
            return;
        }
        let one_by_one = |values: &[T], add: &mut dyn FnMut(usize, Progression)| {
            for (&class, &value) in classes.iter().zip(values) {
                add(class.into() as usize, Progression::constant(value.into(), 1));
            }
        };
        if !loose[0].add_block(classes, best) {
            one_by_one(best, &mut |class, best| books.add_best(class, best));
        }
        if books.equal_drop.is_none() && !loose[1].add_block(classes, steps) {
            one_by_one(steps, &mut |class, steps| books.add_steps(class, steps));
        }
    }
}

impl Counter {
    /// The counter keeps to about so many `bytes`, beside a line of statistics for each class.
    pub fn new(classes: usize, equal_drop: Option<u64>, bytes: usize) -> Self {
        let all = [0; 2].map(|_| Ledger::new(classes, bytes / 3));
        let loose = [0; 2].map(|_| Histogram::new(classes, bytes / 6));
        let classes = vec![Statistics::default(); classes];
        let books = Books { equal_drop, population: 0, all, classes, present: Vec::new() };
        Self { splitter: Splitter::default(), loose, books }
    }

    /// Moves the counts that this thread has no room for to those that all threads share.
    pub fn spill(&mut self, forests: usize, keys: &Keys, shared: &Mutex<Distributions>) {
        if self.books.all.iter().any(Ledger::has_overflow) {
            let mut shared = shared.lock().unwrap_or_else(PoisonError::into_inner);
            for (measure, ledger) in self.books.all.iter_mut().enumerate() {
                ledger.drain_overflow(|key, value, count| {
                    shared.add(measure, keys.classes(key), value, count * forests as u64);
                });
            }
        }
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

/// The forests by `best` and by `steps`, within a memory limit.
pub struct Distributions {
    measures: [Distribution; 2],
    limit: u64,
}

impl Distributions {
    pub fn new(limit: u64) -> Self {
        Self { measures: Default::default(), limit }
    }

    /// Whether the counts have outgrown their memory, after which no more are taken.
    pub fn is_outgrown(&self) -> bool {
        self.measures.iter().map(Distribution::bytes).sum::<u64>() > self.limit
    }

    fn add(&mut self, measure: usize, classes: &[usize], value: u64, forests: u64) {
        if !self.is_outgrown() {
            classes.iter().for_each(|&class| self.measures[measure].add(class, value, forests));
        }
    }
}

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

    /// Says whether the distributions fit in their memory.
    pub fn gather_rest(
        &mut self,
        keys: &Keys,
        counters: impl Iterator<Item = (usize, Counter)>,
        mut shared: Distributions,
    ) -> bool {
        for (forests, counter) in counters {
            for (measure, ledger) in counter.books.all.into_iter().enumerate() {
                ledger.close(|key, value, count| {
                    shared.add(measure, keys.classes(key), value, count * forests as u64);
                });
            }
        }
        let fits = !shared.is_outgrown();
        shared.measures.iter_mut().for_each(|each| each.divide(keys.images_each as u64));
        [self.best, self.steps] = shared.measures;
        fits
    }

    pub fn overall(&self) -> Statistics {
        let mut overall = Statistics::default();
        self.classes.values().for_each(|class| overall.absorb(class));
        overall
    }
}
