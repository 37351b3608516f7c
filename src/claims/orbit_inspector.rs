//! One thread's part in checking claims by orbits. What is so at a representative counts for every
//! forest of its orbit, and none of those is smaller.

use super::inspector::Outputs;
use crate::explore::{OrbitReader, Representatives};
use crate::expr::Machine;
use crate::forest::Forest;

/// What a thread has seen of one claim, or of the class, in a layer.
#[derive(Clone, Default)]
pub struct OrbitNotes {
    pub unknown: u128,
    pub failures: u128,
    /// The representatives that fail, as long as there is `room` for the failures.
    pub failing: Vec<Forest>,
    /// The smallest of them, unless an earlier layer has a failure.
    pub smallest: Option<Forest>,
    room: usize,
    wants_smallest: bool,
}

impl OrbitNotes {
    pub fn new(room: usize, wants_smallest: bool) -> Self {
        Self { room, wants_smallest, ..Self::default() }
    }

    fn add_failure(&mut self, orbits: &Representatives, lane: usize) {
        self.failures += orbits.sizes[lane];
        if self.failures <= self.room as u128 {
            self.failing.push(orbits.forest(lane));
        }
        if self.wants_smallest {
            self.smallest = self.smallest.take().into_iter().chain([orbits.forest(lane)]).min();
        }
    }
}

/// Its fields are those of an [`Inspector`](super::Inspector).
pub struct OrbitInspector {
    pub(super) trouble: usize,
    pub(super) fault: usize,
    pub(super) outputs: Vec<Outputs>,
    pub(super) notes: Vec<OrbitNotes>,
    pub(super) first_fault: Option<Forest>,
}

impl OrbitReader for OrbitInspector {
    fn read(&mut self, orbits: &Representatives, results: &Machine) {
        if results.count(&[self.trouble]) == 0 {
            return;
        }
        let faulty = results.matches(self.fault).map(|lane| orbits.forest(lane));
        self.first_fault = faulty.chain(self.first_fault.take()).min();
        for (outputs, notes) in self.outputs.iter().zip(&mut self.notes) {
            for lane in outputs.unknown.iter().flat_map(|&output| results.matches(output)) {
                notes.unknown += orbits.sizes[lane];
            }
            for lane in outputs.failing.iter().flat_map(|&output| results.matches(output)) {
                notes.add_failure(orbits, lane);
            }
        }
    }
}
