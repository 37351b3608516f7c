//! A finished layer, as the rest of the crate reads it: by forest, or by block.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::Simd;
use rayon::prelude::*;

use super::band::{BEST, Layout, Planes, SET_BITS};
use crate::expr::{BLOCK, Input, Inputs};
use crate::forest::Forest;
use crate::lanes::{Divisor, Lane};
use crate::measures::{Fate, Measure, Measures};
use crate::space::{Numbering, Segments};

/// The forests of one population, with the measures that were wanted.
pub struct Layer<'a> {
    pub population: usize,
    pub len: usize,
    pub numbering: &'a Numbering,
    pub(super) layout: &'a Layout,
    pub(super) planes: Planes<'a>,
}

impl Layer<'_> {
    pub fn forest(&self, place: usize) -> Forest {
        self.numbering.forest(self.population, place)
    }

    /// The fate of one forest. Measures that were not wanted mean nothing.
    pub fn fate(&self, place: usize) -> Fate {
        let mut fate = Fate::Unknown;
        self.read_fate(place, &mut fate);
        fate
    }

    /// Writes over `fate`, keeping its sets where they are right already.
    fn read_fate(&self, place: usize, fate: &mut Fate) {
        let get = |input| {
            let mut value = [0_i64];
            self.read(input, place..place + 1, &mut value);
            value[0]
        };
        let best = if self.layout.planes == 0 {
            Input::UNKNOWN
        } else {
            get(Input::Number(Measure::Best))
        };
        if best < 0 {
            *fate = if best == Input::NEVER { Fate::Never } else { Fate::Unknown };
            return;
        }
        let mut found = match std::mem::replace(fate, Fate::Never) {
            Fate::Settles(found) => found,
            Fate::Never | Fate::Unknown => Measures::default(),
        };
        [found.best, found.worst, found.steps] =
            Measure::NUMERIC.map(|m| get(Input::Number(m)) as u64);
        for (measure, set) in
            [(Measure::Winners, &mut found.winners), (Measure::CanSurvive, &mut found.can_survive)]
        {
            for species in
                (0..self.numbering.species()).filter(|_| !self.layout.set(measure).is_empty())
            {
                if get(Input::Word(measure, species / SET_BITS)) >> (species % SET_BITS) & 1 == 1 {
                    set.insert(species)
                } else {
                    set.remove(&species)
                };
            }
        }
        *fate = Fate::Settles(found);
    }

    pub fn for_each(&self, mut visit: impl FnMut(&Forest, &Fate)) {
        let (mut forest, mut fate) = (self.forest(0), Fate::Unknown);
        let mut walk = self.numbering.walk(self.population, 0..self.len);
        while let Some((row, positions)) = walk.next_row() {
            for position in positions {
                for (species, count) in forest.0.iter_mut().enumerate() {
                    *count = self.numbering.count(row, position, species) as u64;
                }
                self.read_fate(row.start + position, &mut fate);
                visit(&forest, &fate);
            }
        }
    }

    /// Calls `visit` on each block of `places`, in order.
    pub fn blocks(&self, places: Range<usize>, mut visit: impl FnMut(&Block)) {
        let counts = Segments::new(self.numbering.row_direction());
        let mut block = Block { layer: self, start: places.start, counts };
        let mut walk = self.numbering.walk(self.population, places);
        while let Some((row, mut positions)) = walk.next_row() {
            while !positions.is_empty() {
                let len = positions.len().min(BLOCK - block.len());
                block.counts.push(len, |species| {
                    self.numbering.count(row, positions.start, species) as i64
                });
                positions.start += len;
                if block.len() == BLOCK {
                    visit(&block);
                    block.start += BLOCK;
                    block.counts.clear();
                }
            }
        }
        if block.len() > 0 {
            visit(&block);
        }
    }

    /// Shares the blocks out among `workers`, in no fixed way, and lets each `finish` its share.
    pub fn share<W: Send>(
        &self,
        workers: &mut [W],
        visit: impl Fn(&mut W, &Block) + Sync,
        finish: impl Fn(&mut W) + Sync,
    ) {
        const CHUNK: usize = 8 * BLOCK;
        let next = AtomicUsize::new(0);
        let needed = workers.len().min(self.len.div_ceil(CHUNK));
        workers[..needed].par_iter_mut().for_each(|worker| {
            let starts = std::iter::repeat_with(|| next.fetch_add(CHUNK, Ordering::Relaxed));
            for start in starts.take_while(|&start| start < self.len) {
                self.blocks(start..self.len.min(start + CHUNK), |block| visit(worker, block));
            }
            finish(worker);
        });
    }

    #[inline(always)]
    fn read<T: Lane>(&self, input: Input, places: Range<usize>, out: &mut [T]) {
        match &self.planes {
            Planes::Narrow(planes) => self.convert(planes, input, places, out),
            Planes::Wide(planes) => {
                self.convert(planes, input, places.clone(), out);
                let is_number = matches!(input, Input::Number(_));
                let [never, unknown] =
                    [Input::NEVER, Input::UNKNOWN].map(|fate| T::wrap(fate * i64::from(is_number)));
                for (out, &best) in out.iter_mut().zip(&planes[BEST][places]) {
                    *out = if best < 0 {
                        never
                    } else if best == i32::MAX {
                        unknown
                    } else {
                        *out
                    };
                }
            }
        }
    }

    #[inline(always)]
    fn convert<P: Lane, T: Lane>(
        &self,
        planes: &[&[P]],
        input: Input,
        places: Range<usize>,
        out: &mut [T],
    ) {
        macro_rules! each {
            ($plane:expr, $value:ident => $result:expr) => {
                for (out, &$value) in out.iter_mut().zip(&planes[$plane][places]) {
                    *out = T::wrap($result.into());
                }
            };
        }
        let (layout, population) = (self.layout, P::wrap(self.population as i64));
        match (input, layout.equal_drop) {
            (Input::Word(set, word), _) => each!(layout.set(set).start + word, word => word),
            (Input::Number(Measure::Steps), Some(1)) => each!(BEST, best => population - best),
            (Input::Number(Measure::Steps), Some(drop)) => {
                let by = Divisor::new::<P>(drop.min(P::LARGEST.into() as u64));
                each!(BEST, best => (population - best).divide(by));
            }
            (Input::Number(Measure::Steps), None) => {
                each!(layout.steps.unwrap_or(BEST), steps => steps)
            }
            (Input::Number(Measure::Worst), _) => {
                each!(layout.worst.unwrap_or(BEST), worst => worst)
            }
            _ => each!(BEST, best => best),
        }
    }
}

/// As many neighbouring forests of a layer as a program takes at once.
pub struct Block<'a> {
    layer: &'a Layer<'a>,
    /// The place of the first in the layer.
    pub start: usize,
    counts: Segments,
}

impl Block<'_> {
    pub fn population(&self) -> usize {
        self.layer.population
    }
}

impl Inputs for Block<'_> {
    fn len(&self) -> usize {
        self.counts.len()
    }

    #[inline(always)]
    fn read<T: Lane, S: Simd>(&self, simd: S, input: Input, out: &mut [T]) {
        match input {
            Input::Count(_) => self.counts.read(simd, input, out),
            Input::Population => out.fill(T::wrap(self.layer.population as i64)),
            _ => self.layer.read(input, self.start..self.start + self.len(), out),
        }
    }
}
