//! One thread's part in checking claims: it looks at each block's outputs, and notes what fails.

use crate::explore::{Block, Comparison, Reader};

/// The outputs of the query for one claim, or for the class.
#[derive(Clone, Default)]
pub struct Outputs {
    /// Where it fails. The class has one for each rule that can lead past the bound.
    pub failing: Vec<usize>,
    /// Where a claim cannot be tried, since a measure is unknown.
    pub unknown: Vec<usize>,
    /// For the class, where each of those rules does lead past the bound.
    pub leaving: Vec<usize>,
}

/// What a thread has seen of one claim, or of the class, in a layer.
#[derive(Clone, Default)]
pub struct Notes {
    pub checked: u64,
    pub unknown: u64,
    pub failures: u64,
    /// The place of the first failure; and those of later ones too, up to `room`.
    pub places: Vec<usize>,
    pub room: usize,
}

impl Notes {
    /// Whether the places of more failures are wanted. They come in no order, so all are taken.
    fn wants_places(&self) -> bool {
        self.places.len() <= self.room
    }
}

pub struct Inspector {
    /// True where some claim fails or cannot be tried, or has a fault.
    pub(super) trouble: usize,
    /// True where the sweep cannot go on.
    pub(super) fault: usize,
    /// Those of the class, and then those of each claim.
    pub(super) outputs: Vec<Outputs>,
    pub(super) notes: Vec<Notes>,
    /// The first place of the layer that has a fault.
    pub(super) first_fault: Option<usize>,
}

impl Reader for Inspector {
    fn read(&mut self, block: &Block) {
        let results = block.results;
        let is_calm = block.overflow.is_none() && results.count(&[self.trouble]) == 0;
        for notes in &mut self.notes[1..] {
            notes.checked += block.len as u64;
        }
        if is_calm {
            return;
        }
        let fault = results.matches(self.fault).chain(block.overflow).min();
        self.first_fault = self.first_fault.or(fault.map(|lane| block.start() + lane));
        for (outputs, notes) in self.outputs.iter().zip(&mut self.notes) {
            let unknown = results.count(&outputs.unknown);
            notes.unknown += unknown;
            notes.checked += results.count(&outputs.leaving);
            notes.checked -= unknown;
            notes.failures += results.count(&outputs.failing);
            // The class's places come from its comparisons too, which may lie further on.
            if notes.wants_places() || !outputs.leaving.is_empty() {
                let lanes = outputs.failing.iter().flat_map(|&output| results.matches(output));
                notes.places.extend(lanes.map(|lane| block.start() + lane));
                notes.keep_first();
            }
        }
    }

    fn compared(&mut self, comparison: &Comparison) {
        let notes = &mut self.notes[0];
        notes.checked += comparison.moves;
        notes.failures += comparison.changes;
        if notes.wants_places() {
            notes.places.extend(comparison.origins());
            notes.keep_first();
        }
    }
}

impl Notes {
    /// Forgets the places that there is no room for.
    fn keep_first(&mut self) {
        if !self.wants_places() {
            self.places.sort_unstable();
            self.places.truncate(self.room + 1);
        }
    }
}
