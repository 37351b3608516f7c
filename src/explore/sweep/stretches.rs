//! Cuts layers into stretches, and shares those out among the threads.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use itertools::Itertools;
use rayon::prelude::*;

use super::band::Band;
use super::engine::{Reader, Stretch};
use crate::explore::Totals;
use crate::explore::plan::SweepPlan;
use crate::explore::stages::MARGIN;
use crate::expr::BLOCK;
use crate::lanes::Buffer;
use crate::space::Geometry;

/// A population, some places of its layer, and their stretch of each plane that is to be written.
pub type Part<'b> = (usize, Range<usize>, Stretch<'b>);

pub struct Stretches<'g> {
    pub geometry: &'g Geometry,
    /// The most forests that one has.
    pub longest: usize,
}

impl Stretches<'_> {
    /// A layer's places, in stretches. They shrink towards the end, so that threads finish together.
    pub fn of_layer(&self, population: usize) -> impl Iterator<Item = Range<usize>> + Send {
        let Self { geometry, longest } = *self;
        let size = geometry.numbering.layer_size(population);
        let shares = 4 * rayon::current_num_threads();
        let mut start = 0;
        std::iter::from_fn(move || {
            let len = (((size - start) / shares / BLOCK).max(2) * BLOCK).min(longest);
            let end = if start + len < size {
                geometry.cut_before(population, start + len)
            } else {
                size
            };
            Some(std::mem::replace(&mut start, end)..end).filter(|places| !places.is_empty())
        })
    }

    /// Cuts the planes of a band into stretches, each after its population and its places.
    pub fn cut<'b>(&self, band: &'b mut Band) -> impl Iterator<Item = Part<'b>> + Send {
        let mut rest = band.planes.iter_mut().map(Buffer::column_mut).collect_vec();
        for plane in &mut rest {
            plane.split_off(MARGIN);
        }
        let stretches = band.populations.clone().flat_map(|population| {
            self.of_layer(population).map(move |places| (population, places))
        });
        stretches.map(move |(population, places)| {
            let planes = rest.iter_mut().map(|plane| plane.split_off(places.len())).collect();
            (population, places, planes)
        })
    }

    /// Shares the stretches of a layer out among the threads, each of which has one of the readers,
    /// if there are any.
    pub fn share<'b>(
        &self,
        population: usize,
        parts: impl Iterator<Item = Part<'b>> + Send,
        readers: Vec<&mut dyn Reader>,
        work: &(dyn Fn(Part<'b>, Option<&mut (dyn Reader + '_)>) -> Totals + Sync),
    ) -> Totals {
        let parts = Mutex::new(parts);
        let take_part = |reader: &mut Option<&mut dyn Reader>| {
            let mut totals = Totals::default();
            loop {
                let next = parts.lock().unwrap_or_else(PoisonError::into_inner).next();
                let Some(part) = next else { break };
                totals += work(part, reader.as_deref_mut());
            }
            reader.iter_mut().for_each(|reader| reader.finish_layer());
            totals
        };
        let threads = if readers.is_empty() { rayon::current_num_threads() } else { readers.len() };
        let size = self.geometry.numbering.layer_size(population);
        let mut readers = readers.into_iter().map(Some).collect_vec();
        readers.resize_with(threads.min(SweepPlan::threads_for(size)), || None);
        match &mut readers[..] {
            [only] => take_part(only),
            several => several.par_iter_mut().map(take_part).sum(),
        }
    }
}
