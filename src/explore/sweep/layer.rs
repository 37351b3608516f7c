//! A finished layer, as the rest of the crate reads it: by forest, or by block.

use std::ops::Range;

use fearless_simd::Simd;

use super::Plan;
use super::band::{BEST, Planes};
use super::fates::Fates;
use crate::expr::{BLOCK, Input, Inputs};
use crate::forest::Forest;
use crate::lanes::{Divisor, Lane};
use crate::measures::{Fate, Measure};
use crate::puzzle::Trend;
use crate::space::{Numbering, Segments, row_direction};

/// The forests of one population, with the measures that were wanted.
pub struct Layer<'a> {
    pub population: usize,
    pub len: usize,
    pub numbering: &'a Numbering,
    pub(super) plan: &'a Plan<'a>,
    /// The place at which the planes begin. A reader may be shown no more than it is to read.
    pub(super) first: usize,
    pub(super) planes: Planes<'a>,
}

/// One thread's part in reading a sweep. It gets its stretches of a layer in ascending order.
pub trait Reader: Send {
    fn read(&mut self, layer: &Layer, places: Range<usize>);

    /// It has had its last stretch of this layer, and is shown none of it.
    fn finish(&mut self, _layer: &Layer) {}
}

impl Reader for () {
    fn read(&mut self, _: &Layer, _: Range<usize>) {}
}

impl Layer<'_> {
    pub fn is_wide(&self) -> bool {
        matches!(self.planes, Planes::Wide(_))
    }

    pub fn forest(&self, place: usize) -> Forest {
        self.numbering.forest(self.population, place)
    }

    /// Gives the fate at each place that it is called with. Measures not wanted mean nothing.
    pub fn fates(&self) -> impl FnMut(usize) -> Fate {
        let mut fates = Fates::new(self);
        move |place| {
            fates.load(place..place + 1);
            fates.at(0).clone()
        }
    }

    pub fn for_each(&self, mut visit: impl FnMut(&Forest, &Fate)) {
        let (mut forest, mut fates) = (self.forest(0), Fates::new(self));
        self.blocks(0..self.len, |block| {
            fates.load(block.start..block.start + block.len());
            block.counts.for_each(&mut forest, |lane, forest| visit(forest, fates.at(lane)));
        });
    }

    /// Calls `visit` on each block of `places`, in order.
    pub fn blocks(&self, places: Range<usize>, mut visit: impl FnMut(&Block)) {
        let mut counts = Segments::new(row_direction(self.numbering.species()));
        let (mut start, mut walk) = (places.start, self.numbering.walk(self.population, places));
        let mut send = |counts: &mut Segments| {
            visit(&Block { layer: self, start, counts, images: 1 });
            start += counts.len();
            counts.clear();
        };
        while let Some((sheet, rows)) = walk.next_sheet() {
            for mut row in rows {
                while !row.positions.is_empty() {
                    let len = row.positions.len().min(BLOCK - counts.len());
                    counts.push(len, |species| {
                        self.numbering.count(sheet, &row, row.positions.start, species) as i64
                    });
                    row.positions.start += len;
                    if counts.len() == BLOCK {
                        send(&mut counts);
                    }
                }
            }
        }
        if counts.len() > 0 {
            send(&mut counts);
        }
    }

    #[inline(always)]
    pub(super) fn read<T: Lane>(&self, input: Input, places: Range<usize>, out: &mut [T]) {
        let places = places.start - self.first..places.end - self.first;
        match &self.planes {
            Planes::Narrow(planes) => self.read_from(planes, input, places, out),
            Planes::Wide(planes) => self.read_from(planes, input, places, out),
        }
    }

    #[inline(always)]
    fn read_from<P: Lane, T: Lane>(
        &self,
        planes: &[&[P]],
        input: Input,
        places: Range<usize>,
        out: &mut [T],
    ) {
        self.convert(planes, input, places.clone(), out);
        if self.plan.trend == Trend::Falls {
            return;
        }
        let is_number = matches!(input, Input::Number(_));
        let [never, unknown] =
            [Input::NEVER, Input::UNKNOWN].map(|fate| T::wrap(fate * i64::from(is_number)));
        for (out, &best) in out.iter_mut().zip(&planes[BEST][places]) {
            let known = if best < P::default() { never } else { *out };
            *out = if best == P::LARGEST { unknown } else { known };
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
        let (layout, population) = (&self.plan.layout, P::wrap(self.population as i64));
        let (tucked, winners) = (layout.tucked, P::wrap((1 << layout.tucked) - 1));
        match (input, layout.equal_drop, layout.steps, layout.worst) {
            (Input::Word(Measure::Winners, _), ..) if tucked > 0 => {
                each!(BEST, best => best & winners)
            }
            (Input::Word(set, word), ..) => each!(layout.set(set).start + word, word => word),
            (Input::Number(Measure::Steps), Some(1), ..) => {
                each!(BEST, best => population - (best >> tucked))
            }
            (Input::Number(Measure::Steps), Some(drop), ..) => {
                let by = Divisor::<P>::new(drop.min(P::LARGEST.into() as u64));
                each!(BEST, best => (population - (best >> tucked)).divide(by));
            }
            (Input::Number(Measure::Steps), _, Some(plane), _)
            | (Input::Number(Measure::Worst), .., Some(plane)) => {
                each!(plane, value => value)
            }
            _ => each!(BEST, best => best >> tucked),
        }
    }
}

/// As many forests of a layer as a program takes at once.
pub struct Block<'a> {
    pub(super) layer: &'a Layer<'a>,
    /// The place of the first in the layer, unless they were packed.
    pub start: usize,
    pub(super) counts: &'a Segments,
    /// How many forests each stands for.
    pub images: usize,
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
