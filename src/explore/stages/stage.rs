//! The parts of a layout: its limits, its planes, and the stages that fill them.

use std::ops::Range;

use super::catalogue::Entry;
use crate::error::{Error, Fault};
use crate::expr::{Input, Wire};
use crate::forest::Forest;
use crate::lanes::Width;
use crate::puzzle::Puzzle;

/// What the plan has settled about the numbers of a sweep.
#[derive(Clone, Copy)]
pub struct Limits<'p> {
    pub puzzle: &'p Puzzle,
    pub max: i64,
    /// Whether moves past `max` are left out. In a network none is.
    pub has_bound: bool,
    /// The most moves that the lanes are to hold.
    pub most_moves: i64,
    pub least_width: Width,
    /// Whether a set of species is kept in one plane, however wide that has to be.
    pub has_whole_sets: bool,
    /// Where every move drops the population by this much, `steps` is worked out from `best`.
    pub equal_drop: Option<u64>,
    /// Whether the reference fills the planes, in place of any stage.
    pub is_reference: bool,
}

/// A list of integers with one for each forest.
#[derive(Clone)]
pub struct Plane {
    pub width: Width,
    /// Whether the largest number of its width may stand in it for `never`.
    pub may_be_never: bool,
    /// The input that it holds, if it holds one as it is.
    pub holds: Option<Input>,
    /// Whether it counts moves, and so may outgrow [`Limits::most_moves`].
    pub counts_moves: bool,
}

impl Plane {
    /// One that the reference fills.
    pub(super) fn holding(input: Input) -> Self {
        Self { width: Width::Bits64, may_be_never: false, holds: Some(input), counts_moves: false }
    }
}

/// The forests at which a recurrence has its seed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Seeds {
    /// The stable ones. The stage's arguments are those of the seed.
    Outcomes,
    /// Those where the stage's argument holds. The seed is that of no animals, with one bit alive.
    Condition,
}

#[derive(Clone)]
pub enum Work {
    /// The plane is the stage's argument.
    Label,
    Recurrence(&'static Entry, Seeds),
}

/// Work that fills some planes, and reads only those of earlier stages.
#[derive(Clone)]
pub struct Stage {
    /// What it is for, in a message.
    pub name: &'static str,
    pub work: Work,
    pub planes: Range<usize>,
    pub arguments: Vec<Wire>,
}

impl Stage {
    /// The work of a stage that is no label.
    pub fn recurrence(&self) -> (&'static Entry, Seeds) {
        let Work::Recurrence(entry, seeds) = self.work else { panic!("a bug: this is a label") };
        (entry, seeds)
    }

    /// Whether its last plane is a set of species.
    pub fn has_set(&self) -> bool {
        let Work::Recurrence(entry, Seeds::Outcomes) = self.work else { return false };
        entry.measures.last().is_some_and(|measure| measure.is_set())
    }

    /// The error of an argument that overflows.
    pub fn overflow_at(&self, forest: &Forest) -> Error {
        let expression = match self.work {
            Work::Label => self.name.into(),
            Work::Recurrence(..) => format!("{}(…)", self.name),
        };
        Error::Evaluation { expression, fault: Fault::Overflow, forest: forest.to_string() }
    }
}
