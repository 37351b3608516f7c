//! Takes a job through its bands of orbits, from the smallest population up.

use std::collections::VecDeque;

use itertools::{Itertools, chain};
use rayon::prelude::*;

use super::band::{Band, Engine};
use super::cycles::OrbitGraph;
use super::layer::OrbitLayer;
use super::pass::{OrbitReader, Pass, Step};
use crate::error::Result;
use crate::explore::Totals;
use crate::explore::plan::OrbitPlan;
use crate::lanes::Buffer;
use crate::paths::FastPath;

impl OrbitPlan<'_> {
    /// Lets `readers`, one for each thread, read each layer, and then hands it to `visit` on the
    /// calling thread. The job's memory has been admitted.
    pub fn run_for<R: OrbitReader>(
        &self,
        readers: &mut [R],
        mut visit: impl FnMut(&OrbitLayer, &mut [R]) -> Result<()>,
    ) -> Result<Totals<u128>> {
        let mut totals = Totals::default();
        self.run_bands(&mut |pass, band, population| {
            let threads = readers.iter_mut().map(|reader| reader as &mut dyn OrbitReader);
            totals += pass.run(band, population, threads.collect())?;
            visit(&OrbitLayer { population, engine: pass.engine, band }, readers)
        })?;
        Ok(totals)
    }

    /// As [`Self::run_for`], with no readers.
    pub fn run(&self, mut visit: impl FnMut(&OrbitLayer)) -> Result<()> {
        self.run_bands(&mut |pass, band, population| {
            pass.run(band, population, Vec::new())?;
            visit(&OrbitLayer { population, engine: pass.engine, band });
            Ok(())
        })
    }

    /// `finish` is given each layer, with the last pass that it needs.
    fn run_bands(
        &self,
        finish: &mut dyn FnMut(&Pass, &mut Band, usize) -> Result<()>,
    ) -> Result<()> {
        self.admit_forests()?;
        let settings = &self.sweep.settings;
        settings.paths.announce(&self.summary);
        settings.paths.note_taken(FastPath::Orbits);
        settings.progress.start(Some(self.orbits() as u64));
        let engine = &Engine::new(self);
        // With no move inside a band, a stretch is final at once, and is read from the cache.
        let seeds = (0..self.layout.stages.len()).map(Step::Seeds);
        let all_steps = chain!([Step::LowerBands], seeds, [Step::Read]).collect_vec();
        let steps = if self.has_cycles() { &[Step::Read][..] } else { &all_steps };

        let end = self.sweep.max as usize + 1;
        let layers = if self.is_one_band() { end } else { 1 };
        // Finished bands, the most recent first.
        let mut below = VecDeque::<Band>::new();
        for firsts in &(self.first_layer..end).step_by(layers).chunks(self.bands_at_once) {
            let mut bands =
                firsts.map(|first| Band::new(engine, first..first + layers)).collect_vec();
            let lower = below.iter().map(|band| &band.planes[..]);
            let sources = &chain!([&[][..]], lower).collect_vec();
            if self.has_cycles() {
                bands.par_iter_mut().try_for_each(|band| solve(engine, band, sources))?;
            }
            for band in &mut bands {
                for population in band.populations.clone() {
                    finish(&Pass { engine, steps, sources }, band, population)?;
                }
            }
            bands.into_iter().for_each(|band| below.push_front(band));
            below.truncate(self.deepest_drop());
        }
        Ok(())
    }
}

/// Solves a band one stage after another, since each may read what the last found.
fn solve(engine: &Engine, band: &mut Band, sources: &[&[Buffer]]) -> Result<()> {
    let graph = OrbitGraph::new(engine, band)?;
    for (number, stage) in engine.layout.stages.iter().enumerate() {
        let steps = [Step::LowerBands, Step::Seeds(number)];
        let steps = if number == 0 { &steps[..] } else { &steps[1..] };
        for population in band.populations.clone() {
            Pass { engine, steps, sources }.run(band, population, Vec::new())?;
        }
        graph.solve(stage, band, sources)?;
    }
    Ok(())
}
