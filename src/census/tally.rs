//! The counts of all threads together. Classes are given by their numbers.

use std::collections::BTreeMap;

use bytesize::ByteSize;

use super::differences::Differences;
use super::distribution::Distribution;
use super::statistics::Statistics;
use crate::error::Error;
use crate::settings::Settings;
use crate::text::with_commas;

/// The forests by `best` and by `steps`, within a memory limit.
pub struct Distributions {
    pub measures: [Distribution; 2],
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

    /// Takes what a thread has no room for.
    pub fn add_overflow(&mut self, values: &mut [Differences; 2]) {
        for (measure, values) in values.iter_mut().enumerate() {
            values.drain_overflow(|class, value, forests| {
                self.add(measure, class, value, forests.into())
            });
        }
    }

    /// Takes all that a thread has left.
    pub fn add_all(&mut self, values: [Differences; 2]) {
        for (measure, values) in values.into_iter().enumerate() {
            values.close(|class, value, forests| self.add(measure, class, value, forests.into()));
        }
    }

    pub fn add(&mut self, measure: usize, class: usize, value: u64, forests: u128) {
        if !self.is_outgrown() {
            self.measures[measure].add(class, value, forests);
        }
    }
}

#[derive(Default)]
pub struct Tally {
    /// Each population and class that has forests, in order.
    pub layers: Vec<(u64, usize, Statistics)>,
    pub classes: BTreeMap<usize, Statistics>,
    pub best: Distribution,
    pub steps: Distribution,
}

impl Tally {
    /// Takes in the next layer. A class may come once from each thread.
    pub fn add_layer(&mut self, population: u64, found: impl Iterator<Item = (usize, Statistics)>) {
        let mut layer = BTreeMap::<usize, Statistics>::new();
        found.for_each(|(class, statistics)| layer.entry(class).or_default().absorb(&statistics));
        for (class, statistics) in layer {
            self.classes.entry(class).or_default().absorb(&statistics);
            self.layers.push((population, class, statistics));
        }
    }

    pub fn overall(&self) -> Statistics {
        let mut overall = Statistics::default();
        self.classes.values().for_each(|class| overall.absorb(class));
        overall
    }

    /// The error of distributions that have outgrown their memory.
    pub fn outgrown(&self, settings: &Settings) -> Error {
        Error::Input(format!(
            "plays of up to {} moves have too many different lengths to count within the memory \
             limit of {}; lower the bound or raise the limit",
            with_commas(self.overall().steps.max),
            ByteSize(settings.memory_limit())
        ))
    }
}
