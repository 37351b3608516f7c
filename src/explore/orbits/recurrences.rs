//! Runs a recurrence of the registry along links, one lane at a time.

use std::marker::PhantomData;

use super::links::Links;
use crate::explore::stages::MARGIN;
use crate::lanes::{Buffer, ColumnMut, One, Typed, Width};
use crate::measures::{self, Measure, Recurrence, Visitor};

/// The values of one recurrence at some representatives, while their moves are taken in.
pub trait Intake {
    fn start(&mut self, len: usize);

    /// `planes` begins with those of this recurrence, in the layer that the links lead to. If it
    /// `has_set`, its last plane is a set of species.
    fn take_in(&mut self, links: &Links, planes: &[Buffer], has_set: bool);

    /// Whether all moves are to be taken in once more. That does no harm to a value that is final.
    fn again(&mut self) -> bool;

    /// Writes the values at the start of the recurrence's planes.
    fn finish(&self, planes: &mut [ColumnMut]);
}

/// The intake of the recurrence that stores just these measures.
pub fn intake(measures: &'static [Measure], width: Width) -> Box<dyn Intake> {
    let mut finder = Finder { measures, width, found: None };
    measures::visit_recurrences(&mut finder);
    finder.found.expect("a stage has a recurrence of the registry")
}

struct Finder {
    measures: &'static [Measure],
    width: Width,
    found: Option<Box<dyn Intake>>,
}

impl Visitor for Finder {
    fn visit<const PLANES: usize, R: Recurrence<PLANES>>(&mut self, _: R, own: &'static [Measure]) {
        if own == self.measures {
            self.found = Some(match self.width {
                Width::Bits8 => Box::new(Values::<PLANES, R, i8>(Vec::new(), PhantomData)),
                Width::Bits16 => Box::new(Values::<PLANES, R, i16>(Vec::new(), PhantomData)),
                Width::Bits32 => Box::new(Values::<PLANES, R, i32>(Vec::new(), PhantomData)),
                Width::Bits64 => Box::new(Values::<PLANES, R, i64>(Vec::new(), PhantomData)),
            });
        }
    }
}

struct Values<const PLANES: usize, R, T>(Vec<[One<T>; PLANES]>, PhantomData<R>);

impl<const PLANES: usize, R: Recurrence<PLANES>, T: Typed> Intake for Values<PLANES, R, T> {
    fn start(&mut self, len: usize) {
        self.0.clear();
        self.0.resize(len, R::start(One(T::default())));
    }

    fn take_in(&mut self, links: &Links, planes: &[Buffer], has_set: bool) {
        let mut stored = planes.iter().map(|plane| &T::of(plane.column())[MARGIN..]);
        let planes = R::STORED.map(|is_stored| if is_stored { stored.next() } else { None });
        let planes = planes.map(Option::unwrap_or_default);
        let last = R::STORED.iter().rposition(|&is_stored| is_stored).unwrap_or(0);
        let values = &mut self.0[..];
        for &link in links.all() {
            let mut after = [One(T::default()); PLANES];
            for plane in 0..PLANES {
                if R::STORED[plane] {
                    after[plane] = One(planes[plane][link.place as usize]);
                }
            }
            if has_set {
                let set = &mut after[last].0;
                *set = T::wrap(links.renamed(link, (*set).into()));
            }
            let own = &mut values[link.lane as usize];
            *own = R::take_in(*own, after, One(T::wrap(1)));
        }
    }

    fn again(&mut self) -> bool {
        let mut is_needed = false;
        for value in &mut self.0 {
            if let Some(anew) = R::again(*value) {
                *value = anew;
                is_needed = true;
            }
        }
        is_needed
    }

    fn finish(&self, planes: &mut [ColumnMut]) {
        for (at, plane) in (0..PLANES).filter(|&at| R::STORED[at]).zip(planes) {
            for (own, &value) in T::of_mut(plane.from(0)).iter_mut().zip(&self.0) {
                *own = R::finish(value)[at].0;
            }
        }
    }
}
