//! One thread's counts of forests by class, and by the value of `best` and of `steps`.

use super::differences::Differences;
use super::histogram::Histogram;
use super::progressions::{Progression, Splitter};
use super::statistics::Statistics;
use crate::explore::SweepPlan;
use crate::expr::{ColumnReader, Input};
use crate::lanes::Lane;
use crate::paths::{FastPath, Paths};

pub struct Counter {
    /// Nothing if values are not to be counted as progressions.
    splitter: Option<Splitter>,
    /// `best` and `steps` in the current layer, from the blocks that do not fall into progressions.
    histograms: [Histogram; 2],
    pub sums: Sums,
    paths: Paths,
}

/// What progressions are added to.
pub struct Sums {
    /// Where every move drops the population by this much, `steps` is counted from `best`.
    equal_drop: Option<u64>,
    pub population: u64,
    /// `best` and `steps` in all layers so far.
    pub values: [Differences; 2],
    /// The current layer by class, and the classes that it has, until it is gathered.
    layer: Vec<Statistics>,
    present: Vec<usize>,
}

impl Counter {
    /// The counter keeps to about so many `bytes`, beside a line of statistics for each class.
    pub fn new(plan: &SweepPlan, classes: usize, bytes: usize) -> Self {
        let vectors = plan.summary.vectors;
        Self {
            splitter: plan.has_progressions.then(|| Splitter::new(vectors)),
            histograms: [(); 2].map(|()| Histogram::new(classes, bytes / 6, vectors)),
            sums: Sums {
                equal_drop: plan.equal_drop,
                population: 0,
                values: [(); 2].map(|()| Differences::new(classes, bytes / 3)),
                layer: vec![Statistics::default(); classes],
                present: Vec::new(),
            },
            paths: plan.sweep.settings.paths.clone(),
        }
    }

    /// Moves the histograms' counts to the sums.
    pub fn finish_layer(&mut self) {
        let Self { histograms: [best, steps], sums, .. } = self;
        best.drain(|class, value, len| sums.add_best(class, Progression::constant(value, len)));
        steps.drain(|class, value, len| sums.add_steps(class, Progression::constant(value, len)));
    }

    /// Counts a block as progressions, if it falls into few enough. Says whether it did.
    fn take_progressions<T: Lane>(&mut self, [classes, best, steps]: [&[T]; 3]) -> bool {
        let Self { splitter: Some(splitter), sums, .. } = self else { return false };
        if sums.equal_drop.is_some() {
            return splitter.split(
                classes,
                [best],
                #[inline(always)]
                |class, [best]| sums.add_best(class, best),
            );
        }
        splitter.split(
            classes,
            [best, steps],
            #[inline(always)]
            |class, [best, steps]| {
                sums.add_best(class, best);
                sums.add_steps(class, steps);
            },
        )
    }
}

/// Takes the class, `best` and `steps` of a block.
impl ColumnReader<3> for Counter {
    fn take<T: Lane>(&mut self, [classes, best, steps]: [&[T]; 3]) {
        if self.take_progressions([classes, best, steps]) {
            return self.paths.note_taken(FastPath::Progressions);
        }
        let Self { histograms, sums, .. } = self;
        let one_by_one = |values: &[T], add: &mut dyn FnMut(usize, Progression)| {
            for (&class, &value) in classes.iter().zip(values) {
                add(class.into() as usize, Progression::constant(value.into(), 1));
            }
        };
        if !histograms[0].add_block(classes, best) {
            one_by_one(best, &mut |class, best| sums.add_best(class, best));
        }
        if sums.equal_drop.is_none() && !histograms[1].add_block(classes, steps) {
            one_by_one(steps, &mut |class, steps| sums.add_steps(class, steps));
        }
    }
}

impl Sums {
    /// Takes out each class of the current layer, with its statistics.
    pub fn drain_layer(&mut self) -> impl Iterator<Item = (usize, Statistics)> {
        self.present.drain(..).map(|class| (class, std::mem::take(&mut self.layer[class])))
    }

    #[inline(always)]
    fn add_best(&mut self, class: usize, best: Progression) {
        let statistics = &mut self.layer[class];
        if statistics.forests() == 0 {
            self.present.push(class);
        }
        match best.least {
            Input::UNKNOWN => statistics.unknown += u128::from(best.len),
            Input::NEVER => statistics.never += u128::from(best.len),
            _ => {
                statistics.settles += u128::from(best.len);
                statistics.best.add(best);
                self.values[0].add(class, best);
                if let Some(drop) = self.equal_drop {
                    // A division is slow enough to show here, and most puzzles drop by one.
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
            let statistics = &mut self.layer[class];
            // Only a stable forest has a strategy of no moves.
            if steps.least == 0 {
                statistics.stable += if steps.step == 0 { steps.len.into() } else { 1 };
            }
            statistics.steps.add(steps);
            self.values[1].add(class, steps);
        }
    }
}
