//! Every recurrence of the registry, compiled for each width of lanes.

use std::sync::LazyLock;

use itertools::Itertools;

use super::solver::{self, Access, Solver};
use crate::lanes::Width;
use crate::measures::{self, Cycles, Measure, Recurrence, Visitor};

type Open = for<'a> fn(Access<'a>) -> Box<dyn Solver + 'a>;

/// One recurrence.
pub struct Entry {
    /// The measure that each of its planes holds.
    pub measures: &'static [Measure],
    pub cycles: Cycles,
    pub least_width: Width,
    seed: fn(i64, i64, &mut dyn FnMut(usize, i64)),
    /// By width.
    open: [Open; 4],
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let mut entries = Vec::new();
    measures::visit_recurrences(&mut entries);
    entries
});

impl Entry {
    /// The recurrence that finds the most `wanted` measures, in the fewest planes.
    pub fn covering(wanted: impl Fn(Measure) -> bool) -> Option<&'static Self> {
        let found =
            |entry: &Self| entry.measures.iter().dedup().filter(|&&each| wanted(each)).count();
        let useful = ENTRIES.iter().filter(|entry| found(entry) > 0);
        useful.min_by_key(|entry| (std::cmp::Reverse(found(entry)), entry.measures.len()))
    }

    /// The recurrence that is like this one, but has a second plane for its set.
    pub fn with_second_plane(&self) -> Option<&'static Self> {
        let longer = self.measures.last().map(|last| (last, self.measures));
        ENTRIES.iter().find(|other| other.measures.split_last() == longer)
    }

    /// The recurrence that finds a measure, in the fewest planes.
    pub fn of(measure: Measure) -> &'static Self {
        Self::covering(|other| other == measure).expect("the measure has a recurrence")
    }

    /// Gives `write` each plane with its value at a seed.
    pub fn seed(&self, population: i64, alive: i64, write: &mut dyn FnMut(usize, i64)) {
        (self.seed)(population, alive, write);
    }

    pub fn open<'a>(&self, width: Width, access: Access<'a>) -> Box<dyn Solver + 'a> {
        self.open[width as usize](access)
    }
}

impl Visitor for Vec<Entry> {
    fn visit<const PLANES: usize, R: Recurrence<PLANES>>(
        &mut self,
        _: R,
        measures: &'static [Measure],
    ) {
        self.push(Entry {
            measures,
            cycles: R::CYCLES,
            least_width: R::LEAST_WIDTH,
            seed: |population, alive, write| {
                let values = R::seed(population, alive).into_iter().zip(R::STORED);
                for (plane, (value, _)) in values.filter(|&(_, is_stored)| is_stored).enumerate() {
                    write(plane, value);
                }
            },
            open: [
                |access| solver::open::<PLANES, R, i8>(access),
                |access| solver::open::<PLANES, R, i16>(access),
                |access| solver::open::<PLANES, R, i32>(access),
                |access| solver::open::<PLANES, R, i64>(access),
            ],
        });
    }
}
