//! How a sweep stores measures: a plane of lanes for each, so that vectors load them whole.
//!
//! A forest with no outcome so far has a `best` of -1, the largest `steps` and `worst`, and empty
//! sets, so that merging it into another changes nothing. An unknown fate is the largest `best`,
//! which spreads to every forest that can reach it.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::lanes::{Lane, MAX_LANES, Vectors, dispatch};
use crate::measures::Measure;
use crate::puzzle::{Puzzle, Trend};

/// How many species one plane of a set holds. It leaves the sign of a 16-bit lane alone.
pub const SET_BITS: usize = 15;

/// The plane of `best`, which every other measure depends on.
pub const BEST: usize = 0;

/// Room before and after each plane, so that a tile can be loaded across either end.
pub const MARGIN: usize = TILE * MAX_LANES;

/// How many vectors of a long row are worked on together.
pub const TILE: usize = 4;

/// Which plane holds which measure.
#[derive(Debug, Default)]
pub struct Layout {
    pub planes: usize,
    pub steps: Option<usize>,
    /// None also where no move changes the population: `worst` is then `best`.
    pub worst: Option<usize>,
    pub winners: Range<usize>,
    pub can_survive: Range<usize>,
    /// Where every move drops the population by this much, `steps` follows from `best`.
    pub equal_drop: Option<u64>,
    /// Where `best` leaves room, `winners` has no plane and takes so many of its low bits.
    pub tucked: usize,
}

impl Layout {
    pub fn new(puzzle: &Puzzle, max: u64, wanted: &BTreeSet<Measure>) -> Self {
        let (species, trend, mut own) = (puzzle.species().len(), puzzle.trend(), wanted.clone());
        let has_room = species < SET_BITS && max + 1 < 1 << (SET_BITS - species);
        let is_tucked = has_room && own.remove(&Measure::Winners);
        own.extend(is_tucked.then_some(Measure::Best));
        let layout = Self::stored(puzzle, &own, puzzle.equal_drop(), trend == Trend::Stays);
        Self { tucked: if is_tucked { species } else { 0 }, ..layout }
    }

    /// A plane for every measure, with none derived from another.
    pub fn whole(puzzle: &Puzzle) -> Self {
        Self::stored(puzzle, &Measure::ALL.into(), None, false)
    }

    fn stored(
        puzzle: &Puzzle,
        wanted: &BTreeSet<Measure>,
        equal_drop: Option<u64>,
        stays: bool,
    ) -> Self {
        let mut planes = usize::from(!wanted.is_empty());
        let mut reserve = |measure, count| {
            let first = planes;
            planes += if wanted.contains(&measure) { count } else { 0 };
            first..planes
        };
        let words = puzzle.species().len().div_ceil(SET_BITS);
        Self {
            steps: reserve(Measure::Steps, usize::from(equal_drop.is_none())).next(),
            worst: reserve(Measure::Worst, usize::from(!stays)).next(),
            winners: reserve(Measure::Winners, words),
            can_survive: reserve(Measure::CanSurvive, words),
            planes,
            equal_drop,
            tucked: 0,
        }
    }

    /// The planes that hold the words of a set.
    pub fn set(&self, measure: Measure) -> Range<usize> {
        match measure {
            Measure::Winners if self.tucked > 0 => BEST..BEST + 1,
            Measure::Winners => self.winners.clone(),
            _ => self.can_survive.clone(),
        }
    }
}

/// The measures of some layers that are solved together, one layer after another.
pub struct Band<T> {
    pub populations: Range<usize>,
    pub values: Vec<T>,
    /// How far apart the planes are. Each starts with its margin.
    pub stride: usize,
}

impl<T: Lane> Band<T> {
    pub fn new(planes: usize, capacity: usize) -> Self {
        let stride = capacity.next_multiple_of(MARGIN) + 2 * MARGIN;
        Self { populations: 0..0, values: vec![T::default(); planes * stride], stride }
    }

    pub fn holding(self, populations: Range<usize>) -> Self {
        Self { populations, ..self }
    }

    pub fn planes(&self) -> impl Iterator<Item = &[T]> {
        self.values.chunks(self.stride).map(|plane| &plane[MARGIN..])
    }

    /// The largest value in the plane of `steps`, among the first `size` forests that settle.
    pub fn most_steps(&self, plane: usize, size: usize) -> i64 {
        let [best, steps] =
            [BEST, plane].map(|at| &self.values[at * self.stride + MARGIN..][..size]);
        let settling = best.iter().zip(steps).map(|(&best, &steps)| {
            if best >= T::default() && best != T::LARGEST { steps } else { T::default() }
        });
        dispatch!(Vectors::widest(), _simd => settling.fold(T::default(), T::max).into())
    }

    pub fn planes_mut(&mut self) -> impl Iterator<Item = &mut [T]> {
        self.values.chunks_mut(self.stride).map(|plane| &mut plane[MARGIN..])
    }
}

impl Band<i16> {
    pub fn widened(self, layout: &Layout) -> Band<i32> {
        let planes = self.values.chunks(self.stride).enumerate().flat_map(|(plane, values)| {
            let is_set = layout.winners.contains(&plane) || layout.can_survive.contains(&plane);
            let largest = if is_set { i16::MAX.into() } else { i32::MAX };
            values.iter().map(move |&value| if value == i16::MAX { largest } else { value.into() })
        });
        let values = planes.collect();
        Band { populations: self.populations, values, stride: self.stride }
    }
}

/// The planes of one layer.
pub enum Planes<'a> {
    Narrow(Vec<&'a [i16]>),
    Wide(Vec<&'a [i32]>),
}

pub trait Stored: Lane {
    const IS_WIDE: bool = Self::WIDTH > 16;

    fn view(planes: Vec<&[Self]>) -> Planes<'_>;
}

impl Stored for i16 {
    fn view(planes: Vec<&[Self]>) -> Planes<'_> {
        Planes::Narrow(planes)
    }
}

impl Stored for i32 {
    fn view(planes: Vec<&[Self]>) -> Planes<'_> {
        Planes::Wide(planes)
    }
}
