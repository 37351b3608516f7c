//! A sweep under way: which layers are solved together, in which lanes, and who reads them when.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::band::{Band, Layout, Stored};
use super::layer::{Layer, Reader};
use super::pull::{self, Chunk, Offers};
use super::tile::Pass;
use super::{MOST_STEPS, Sweep, Totals, flood, relax};
use crate::error::{Error, Result};
use crate::expr::BLOCK;
use crate::measures::Measure;
use crate::puzzle::Trend;
use crate::space::{Numbering, Shift};
use crate::text::with_commas;

/// What the parts of a running sweep share.
pub struct Plan<'s> {
    pub sweep: &'s Sweep<'s>,
    pub layout: Layout,
    pub passes: Vec<Pass>,
    pub numbering: Numbering,
    pub shifts: Vec<Shift>,
    pub trend: Trend,
}

/// Those that a sweep is for: a reader for each thread, and a visitor of each finished layer.
pub struct Audience<'a, R, E> {
    pub readers: &'a mut [R],
    pub visit: &'a mut Visit<'a, R, E>,
}

type Visit<'a, R, E> = dyn FnMut(&Layer, &mut [R]) -> Result<(), E> + 'a;

/// How far a sweep has come.
struct Done<T> {
    layers: usize,
    totals: Totals,
    offers: Offers<T>,
}

impl<'s> Plan<'s> {
    pub fn new(sweep: &'s Sweep, wanted: &BTreeSet<Measure>) -> Self {
        let (puzzle, numbering) =
            (sweep.puzzle, Numbering::new(sweep.puzzle.species().len(), sweep.max));
        let layout = if sweep.settings.reference {
            Layout::whole(puzzle)
        } else {
            Layout::new(puzzle, sweep.max, wanted)
        };
        let shifts = sweep.rules().map(|rule| numbering.shift(rule)).collect();
        Self { sweep, passes: Pass::all(&layout), layout, numbering, shifts, trend: puzzle.trend() }
    }

    /// Runs in 16-bit lanes for as long as those hold every measure.
    pub fn run<R: Reader, E: From<Error>>(
        &self,
        audience: &mut Audience<R, E>,
    ) -> Result<Totals, E> {
        let mut narrow = Done::<i16> {
            layers: 0,
            totals: Totals::default(),
            offers: Offers::new(self, VecDeque::new()),
        };
        if self.sweep.starts_narrow() && self.go_on(&mut narrow, audience)? {
            return Ok(narrow.totals);
        }
        let below =
            narrow.offers.below.into_iter().map(|band| band.widened(&self.layout)).collect();
        let mut wide =
            Done { layers: narrow.layers, totals: narrow.totals, offers: Offers::new(self, below) };
        self.go_on(&mut wide, audience)?;
        Ok(wide.totals)
    }

    /// Says whether it came to the end, and did not stop at a band that needs wider lanes.
    fn go_on<T: Stored, R: Reader, E: From<Error>>(
        &self,
        done: &mut Done<T>,
        audience: &mut Audience<R, E>,
    ) -> Result<bool, E> {
        let (sweep, end, planes) = (self.sweep, self.sweep.max as usize + 1, self.layout.planes);
        let span = if self.trend == Trend::MayRise && planes > 0 { end } else { 1 };
        let capacity = self.size(end - span..end);
        let (depth, at_once) = (sweep.depth(), sweep.bands_at_once(planes));
        let is_read_at_once = self.trend == Trend::Falls || planes == 0;
        let (mut bands, mut spare) = (Vec::new(), Vec::new());
        while done.layers < end {
            bands.extend((done.layers..end).step_by(span).take(at_once).map(|start| {
                let band = spare.pop().unwrap_or_else(|| Band::<T>::new(planes, capacity));
                band.holding(start..start + span)
            }));
            if !is_read_at_once {
                let solve = |band: &mut Band<T>| self.solve(band, &done.offers);
                let found: Option<Vec<Totals>> =
                    bands.par_iter_mut().map(solve).collect::<Result<_>>()?;
                let Some(found) = found else { return Ok(false) };
                done.totals += found.into_iter().sum();
            }
            for mut band in bands.drain(..) {
                if is_read_at_once {
                    done.totals += self.solve_and_read(&mut band, &done.offers, audience.readers);
                }
                self.hand_over(&band, !is_read_at_once, audience)?;
                done.layers = band.populations.end;
                done.offers.below.push_front(band);
            }
            spare.extend(done.offers.below.drain(depth.min(done.offers.below.len())..));
        }
        Ok(true)
    }

    /// With no move inside the band a stretch is final at once, and is read from the cache.
    fn solve_and_read<T: Stored, R: Reader>(
        &self,
        band: &mut Band<T>,
        offers: &Offers<T>,
        readers: &mut [R],
    ) -> Totals {
        let population = band.populations.start;
        self.share::<T, _, R>(
            population,
            pull::chunks(self, band),
            readers,
            |mut chunk: Chunk<T>, reader| {
                let totals = chunk.fill(offers);
                let planes = chunk.planes.iter().map(|plane| &**plane).collect();
                reader.read(&self.layer(population, chunk.places.start, planes), chunk.places);
                totals
            },
        )
    }

    /// Nothing if some play is too long for these lanes.
    fn solve<T: Stored>(&self, band: &mut Band<T>, offers: &Offers<T>) -> Result<Option<Totals>> {
        let chunks: Vec<_> = pull::chunks(self, band).collect();
        let totals = chunks.into_par_iter().map(|mut chunk| chunk.fill(offers)).sum();
        if !relax::spread(self, band)? {
            flood::spread(self, band)?;
        }
        let size = self.size(band.populations.clone());
        let most_steps = self.layout.steps.map_or(0, |plane| band.most_steps(plane, size));
        if most_steps > MOST_STEPS {
            return Err(Error::Input(format!(
                "at N = {} a strategy is past the limit of {} steps in a sweep",
                band.populations.end - 1,
                with_commas(MOST_STEPS)
            )));
        }
        Ok((T::IS_WIDE || most_steps <= self.sweep.short_play()).then_some(totals))
    }

    pub fn hand_over<T: Stored, R: Reader, E: From<Error>>(
        &self,
        band: &Band<T>,
        is_unread: bool,
        audience: &mut Audience<R, E>,
    ) -> Result<(), E> {
        self.layers(band.populations.clone()).try_for_each(|(population, places)| {
            let planes = band.planes().map(|plane| &plane[places.clone()]).collect();
            let layer = self.layer(population, 0, planes);
            if is_unread {
                self.share::<T, _, R>(
                    population,
                    self.stretches(population),
                    audience.readers,
                    |places, reader| {
                        reader.read(&layer, places);
                        Totals::default()
                    },
                );
            }
            (audience.visit)(&layer, audience.readers)?;
            Ok(self.sweep.settings.progress.advance(layer.len as u64)?)
        })
    }

    /// Shares the stretches of a layer out among the readers. Each gets its own in ascending order.
    fn share<T: Stored, S: Send, R: Reader>(
        &self,
        population: usize,
        stretches: impl Iterator<Item = S> + Send,
        readers: &mut [R],
        work: impl Fn(S, &mut R) -> Totals + Sync,
    ) -> Totals {
        let stretches = Mutex::new(stretches);
        let next = || stretches.lock().unwrap_or_else(PoisonError::into_inner).next();
        let take_part = |reader: &mut R| {
            let totals = std::iter::from_fn(next).map(|stretch| work(stretch, reader)).sum();
            reader.finish(&self.layer::<T>(population, 0, Vec::new()));
            totals
        };
        match self.numbering.layer_size(population).div_ceil(8 * BLOCK).min(readers.len()) {
            1 => take_part(&mut readers[0]),
            needed => readers[..needed].par_iter_mut().map(take_part).sum(),
        }
    }

    fn layer<'a, T: Stored>(
        &'a self,
        population: usize,
        first: usize,
        planes: Vec<&'a [T]>,
    ) -> Layer<'a> {
        Layer {
            population,
            len: self.numbering.layer_size(population),
            numbering: &self.numbering,
            plan: self,
            first,
            planes: T::view(planes),
        }
    }

    /// A layer's places, in stretches that are each worth a thread's while and fit in its cache.
    /// They shrink towards the end, so that threads finish together.
    pub fn stretches(&self, population: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let (size, mut end) = (self.numbering.layer_size(population), 0);
        let shares = 4 * rayon::current_num_threads();
        std::iter::from_fn(move || {
            let len = ((size - end) / shares / BLOCK).clamp(2, 24) * BLOCK;
            let start = end;
            end = size.min(end + len);
            (start < size).then_some(start..end)
        })
    }

    /// Each population of a band, with the places that its layer has there.
    pub fn layers(&self, populations: Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
        populations.scan(0, |end, population| {
            let start = *end;
            *end += self.numbering.layer_size(population);
            Some((population, start..*end))
        })
    }

    pub fn size(&self, populations: Range<usize>) -> usize {
        populations.map(|population| self.numbering.layer_size(population)).sum()
    }
}
