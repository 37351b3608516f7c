//! Breadth-first search over packed forests, level by level and batch by batch.
//!
//! A [`Visitor`] makes the moves, and keeps what it needs of them. Near the memory limit batches
//! shrink, so that one fits even if every rule leads to a new forest. If a count outgrows its
//! field, the search begins again with wider fields.

use std::ops::{ControlFlow, Range};

use super::packing::{Outgrown, Packing, Widths};
use crate::error::{Error, Result};
use crate::explore::Incomplete;
use crate::forest::Forest;
use crate::puzzle::Puzzle;
use crate::settings::Settings;

/// Packed forests, each with the rule that led to it.
#[derive(Clone, Default)]
pub struct Arrivals {
    pub packed: Vec<u64>,
    pub rules: Vec<u16>,
}

impl Arrivals {
    #[inline(always)]
    pub fn push(&mut self, packed: &[u64], rule: u16) {
        self.packed.extend(packed.iter().copied());
        self.rules.push(rule);
    }

    pub fn len(&self) -> usize {
        self.rules.len()
    }

    pub fn bytes(&self) -> usize {
        self.packed.capacity() * size_of::<u64>() + self.rules.capacity() * size_of::<u16>()
    }

    pub fn clear(&mut self) {
        self.packed.clear();
        self.rules.clear();
    }
}

/// Why a BFS did not come to its end.
pub enum Halt {
    Failed(Error),
    CutShort(Incomplete),
    Outgrown(Outgrown),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<Outgrown> for Halt {
    fn from(outgrown: Outgrown) -> Self {
        Self::Outgrown(outgrown)
    }
}

/// What is done with the forests and moves of a BFS.
pub trait Visitor {
    /// Takes in a start, and says whether it is new.
    fn start(&mut self, packed: &[u64]) -> bool;

    /// Looks at a level before its moves are made, and may end the search there.
    fn enter(&mut self, level: &Arrivals, depth: u64) -> Result<ControlFlow<()>, Halt>;

    /// Makes every move from some places of a level, and adds the new forests to `next`.
    fn expand(
        &mut self,
        level: &Arrivals,
        places: Range<usize>,
        next: &mut Arrivals,
    ) -> Result<(), Halt>;

    /// The memory that it holds.
    fn bytes(&self) -> u64;

    /// The most memory that one move can add, in it and in the next level.
    fn bytes_per_move(&self) -> usize;

    /// What to report when the memory is full at this level.
    fn why_full(&self, level: &Arrivals) -> Incomplete;
}

/// A BFS from some starts.
pub struct Bfs<'a> {
    pub puzzle: &'a Puzzle,
    pub starts: &'a [Forest],
    pub settings: &'a Settings,
    /// The most forests that are expanded at a time, given the words in each.
    pub batch: fn(usize, &Puzzle) -> usize,
}

impl Bfs<'_> {
    /// Runs the search with a visitor made for each packing that it tries. Gives the last visitor,
    /// and why the search was cut short, if it was.
    pub fn run<V: Visitor>(
        &self,
        visitor_for: impl Fn(Packing) -> V,
    ) -> Result<(V, Option<Incomplete>)> {
        let mut widths = Widths::new(self.puzzle, self.starts);
        loop {
            let packing = Packing::new(self.puzzle, &widths);
            let mut visitor = visitor_for(packing.clone());
            let incomplete = match self.visit_levels(&packing, &mut visitor) {
                Ok(()) => None,
                Err(Halt::Failed(error)) => return Err(error),
                Err(Halt::CutShort(why)) => Some(why),
                Err(Halt::Outgrown(outgrown)) if widths.widen(outgrown) => continue,
                Err(Halt::Outgrown(Outgrown { species, .. })) => {
                    Some(Incomplete::CountLimit { species: self.puzzle.species()[species].clone() })
                }
            };
            return Ok((visitor, incomplete));
        }
    }

    fn visit_levels(&self, packing: &Packing, visitor: &mut impl Visitor) -> Result<(), Halt> {
        let limit = self.settings.memory_limit();
        let batch = (self.batch)(packing.words, self.puzzle);
        let most_per_forest = visitor.bytes_per_move() * self.puzzle.rules().len().max(1);
        let mut level = Arrivals::default();
        let mut next = Arrivals::default();
        for packed in self.starts.iter().map(|start| packing.pack(start)) {
            if visitor.start(&packed) {
                // No rule comes before the first, so no move from a start is skipped.
                level.push(&packed, 0);
            }
        }
        self.settings.progress.start(None);
        let mut depth = 0;
        while level.len() > 0 && visitor.enter(&level, depth)?.is_continue() {
            let mut done = 0;
            while done < level.len() {
                let held = visitor.bytes() + (level.bytes() + next.bytes()) as u64;
                let room = limit.saturating_sub(held) as usize / most_per_forest;
                if room == 0 {
                    return Err(Halt::CutShort(visitor.why_full(&level)));
                }
                let places = done..level.len().min(done + batch.min(room));
                done = places.end;
                self.settings.progress.advance(places.len() as u64)?;
                visitor.expand(&level, places, &mut next)?;
            }
            level.clear();
            std::mem::swap(&mut level, &mut next);
            depth += 1;
        }
        Ok(())
    }
}
