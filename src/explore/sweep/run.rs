//! Takes a sweep through its bands: which are solved together, by which threads, and who reads them.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::rc::Rc;

use itertools::Itertools;
use rayon::prelude::*;

use super::band::Band;
use super::band_graph::BandGraph;
use super::engine::{Engine, Reader};
use super::layer::Layer;
use super::programs::Programs;
use super::rounds;
use super::stretches::Stretches;
use crate::error::{Error, Result};
use crate::explore::plan::SweepPlan;
use crate::explore::reference::Definitions;
use crate::explore::stages::{Access, Digraph, Layout, MARGIN, Work};
use crate::explore::{Graph, Totals};
use crate::lanes::{Buffer, ColumnMut, Width};
use crate::paths::FastPath;
use crate::space::Geometry;

/// What a visitor says after a layer: whether the sweep is to go on.
pub type Onwards = Result<ControlFlow<()>>;

/// Those that a sweep is for: a reader for each thread, and a visitor of each finished layer.
trait Client {
    fn readers(&mut self) -> Vec<&mut dyn Reader>;
    fn visit(&mut self, layer: &Layer) -> Onwards;
}

impl<R: Reader, F: FnMut(&Layer, &mut [R]) -> Onwards> Client for (&mut [R], F) {
    fn readers(&mut self) -> Vec<&mut dyn Reader> {
        self.0.iter_mut().map(|reader| reader as &mut dyn Reader).collect()
    }

    fn visit(&mut self, layer: &Layer) -> Onwards {
        (self.1)(layer, self.0)
    }
}

struct Visitor<F>(F);

impl<F: FnMut(&Layer) -> Onwards> Client for Visitor<F> {
    fn readers(&mut self) -> Vec<&mut dyn Reader> {
        Vec::new()
    }

    fn visit(&mut self, layer: &Layer) -> Onwards {
        (self.0)(layer)
    }
}

/// Why an attempt ended before the bound.
enum Stop {
    /// The client has seen enough.
    Asked,
    /// Some play has more moves than the lanes hold.
    Outgrown,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// How far the client has been taken. It outlasts an attempt.
struct Delivery<'c> {
    client: &'c mut dyn Client,
    layers: usize,
    totals: Totals,
}

impl SweepPlan<'_> {
    /// Hands each layer to `visit`, in order and on the calling thread. The job has been admitted.
    pub fn run(&self, visit: impl FnMut(&Layer) -> Onwards) -> Result<Totals> {
        self.deliver(&mut Visitor(visit))
    }

    /// As [`Self::run`], where `readers`, one for each thread, have read a layer before its visit.
    pub fn run_for<R: Reader>(
        &self,
        readers: &mut [R],
        visit: impl FnMut(&Layer, &mut [R]) -> Onwards,
    ) -> Result<Totals> {
        self.deliver(&mut (readers, visit))
    }

    fn deliver(&self, client: &mut dyn Client) -> Result<Totals> {
        let (sweep, vectors) = (self.sweep, self.summary.vectors);
        sweep.settings.paths.announce(&self.summary);
        sweep.settings.progress.start(Some(self.forests() as u64));
        let geometry =
            Geometry::new(sweep.puzzle.species().len(), self.tail, sweep.max, &self.rules);
        #[cfg(test)]
        let geometry = crate::space::planted::apply(geometry);
        let layers = self.first_layer() as usize;
        let mut delivery = Delivery { client, layers, totals: Totals::default() };
        for (number, &limits) in self.attempts.iter().enumerate() {
            let layout = Layout::new(self.query, limits);
            if number > 0 {
                let job = || format!("a sweep up to N = {} with such long plays", sweep.max);
                let advice = |_| "lower the bound".to_owned();
                sweep.settings.admit(job, 1, |one| one as f64 * self.bytes_for(&layout), advice)?;
            }
            let programs = Programs::new(&layout, &geometry, vectors);
            let attempt = Attempt {
                plan: self,
                engine: &Engine::new(&geometry, &layout, &programs, vectors),
                may_outgrow: number + 1 < self.attempts.len(),
                stretches: Stretches { geometry: &geometry, longest: self.longest_stretch() },
            };
            match attempt.run(&mut delivery) {
                Ok(()) | Err(Stop::Asked) => break,
                Err(Stop::Outgrown) => {}
                Err(Stop::Failed(error)) => return Err(error),
            }
        }
        Ok(delivery.totals)
    }
}

/// A sweep in the lanes of one layout. Layers that an earlier attempt delivered are only solved.
struct Attempt<'a, 'e> {
    plan: &'a SweepPlan<'a>,
    engine: &'a Engine<'e>,
    may_outgrow: bool,
    stretches: Stretches<'a>,
}

impl Attempt<'_, '_> {
    fn run(&self, delivery: &mut Delivery) -> Result<(), Stop> {
        let Engine { geometry, layout, drops, .. } = self.engine;
        if layout.limits.is_reference {
            return self.run_reference(delivery);
        }
        self.note_paths();
        let end = geometry.max + 1;
        let layers_in_band = if geometry.is_one_band() { end } else { 1 };
        let capacity = geometry.band_size(geometry.max..end);
        // Finished bands, the most recent first, and those whose memory can be used again.
        let mut below = VecDeque::<Band>::new();
        let mut spare = Vec::new();
        let lowest = self.plan.first_layer() as usize;
        let layers_in_group = layers_in_band * self.plan.bands_at_once;
        // The largest layers take most of the time, so it is the first group that is short.
        for last in (lowest..end).rev().step_by(layers_in_group).rev() {
            let first = (last + 1).saturating_sub(layers_in_group).max(lowest);
            let bands = (first..=last).step_by(layers_in_band).map(|start| Band {
                populations: start..start + layers_in_band,
                ..spare.pop().unwrap_or_else(|| Band::new(layout, capacity))
            });
            let mut bands = bands.collect_vec();
            let lower =
                |&drop: &usize| below.get(drop.wrapping_sub(1)).map(|band| &band.planes[..]);
            let sources = drops.iter().map(|drop| lower(drop).unwrap_or_default()).collect_vec();
            if geometry.has_moves_inside_bands() {
                let solved: Vec<_> =
                    bands.par_iter_mut().map(|band| self.solve(band, &sources)).collect();
                for (band, solved) in bands.iter().zip(solved) {
                    solved?;
                    self.read(band, &sources, delivery)?;
                }
            } else {
                self.solve_and_read(&mut bands[0], &sources, delivery)?;
            }
            bands.into_iter().for_each(|band| below.push_front(band));
            spare.extend(below.drain(drops[drops.len() - 1].min(below.len())..));
        }
        Ok(())
    }

    /// Notes the paths that the layout and the geometry themselves are.
    fn note_paths(&self) {
        let Engine { geometry, layout, .. } = self.engine;
        let is_narrow = layout.planes.iter().any(|plane| plane.width <= Width::Bits16);
        let taken = [
            (FastPath::LongRows, geometry.tails.len() > 2),
            (FastPath::NarrowLanes, is_narrow),
            (FastPath::StepsFromBest, layout.limits.equal_drop.is_some()),
            (FastPath::LayersSideBySide, self.plan.bands_at_once > 1),
        ];
        for (path, _) in taken.into_iter().filter(|&(_, is_taken)| is_taken) {
            self.plan.sweep.settings.paths.note_taken(path);
        }
    }

    /// With no move inside the band, a stretch is final at once, and is read from the cache.
    fn solve_and_read(
        &self,
        band: &mut Band,
        sources: &[&[Buffer]],
        delivery: &mut Delivery,
    ) -> Result<(), Stop> {
        let engine = self.engine;
        let population = band.populations.start;
        let readers = delivery.client.readers();
        delivery.totals += self.stretches.share(
            population,
            self.stretches.cut(band),
            readers,
            &|(_, places, mut planes), reader| {
                engine.with_worker(|worker| {
                    engine.enter(worker, population, places.clone());
                    for stage in 0..engine.layout.stages.len() {
                        engine.fill(worker, stage, &mut planes, sources);
                    }
                    let planes = planes.iter().map(ColumnMut::column).collect_vec();
                    let view = engine.view(population, &planes, places.start.wrapping_neg());
                    engine.read(worker, &view, sources, reader)
                })
            },
        );
        self.visit(band, population, delivery)
    }

    /// Solves a band one stage after another, since each may read what the last found.
    fn solve(&self, band: &mut Band, sources: &[&[Buffer]]) -> Result<(), Stop> {
        let engine = self.engine;
        let mut graph = None;
        for (number, stage) in engine.layout.stages.iter().enumerate() {
            let stretches = self.stretches.cut(band).collect_vec();
            stretches.into_par_iter().for_each(|(population, places, mut planes)| {
                engine.with_worker(|worker| {
                    engine.enter_for(number, worker, population, places);
                    engine.fill(worker, number, &mut planes, sources);
                });
            });
            if matches!(stage.work, Work::Recurrence(..)) {
                let graph = graph.get_or_insert_with(|| {
                    BandGraph::new(engine.geometry, &engine.drops, band.populations.clone())
                });
                self.solve_inside(number, band, graph, sources)?;
            }
        }
        Ok(())
    }

    /// Takes in the moves that stay inside a band, for one stage.
    fn solve_inside(
        &self,
        stage: usize,
        band: &mut Band,
        graph: &BandGraph,
        sources: &[&[Buffer]],
    ) -> Result<(), Stop> {
        let Engine { layout, vectors, .. } = *self.engine;
        let settings = &self.plan.sweep.settings;
        let planes = layout.stages[stage].planes.clone();
        let Work::Recurrence(entry, _) = layout.stages[stage].work else { return Ok(()) };
        let own = band.planes[planes.clone()].iter_mut().map(Buffer::column_mut).collect();
        let access = Access { vectors, own, offset: MARGIN, sources, first_plane: planes.start };
        let mut solver = entry.open(layout.planes[planes.start].width, access);
        let mut is_solved = false;
        if self.plan.has_rounds {
            settings.paths.note_taken(FastPath::Rounds);
            let budget = SweepPlan::budget_for_rounds(graph.len());
            is_solved =
                rounds::solve(graph, &mut *solver, entry.cycles, budget, &settings.progress)?;
        }
        if !is_solved {
            if graph.len() > i32::MAX as usize {
                let message =
                    "forests that moves join both ways are past the limit of 2^31 at a time";
                return Err(Error::Input(message.into()).into());
            }
            solver.backward_bfs(graph, &settings.progress)?;
        }
        drop(solver);
        // A count that has saturated looks like `never`, but some forest on its way has one that
        // has not, and is past the limit.
        let is_outgrown = |plane: usize| {
            let values = band.planes[plane].column().slice(MARGIN..MARGIN + graph.len());
            layout.planes[plane].counts_moves
                && values.greatest_finite(vectors) > layout.limits.most_moves
        };
        if self.may_outgrow && planes.into_iter().any(is_outgrown) {
            Err(Stop::Outgrown)
        } else {
            Ok(())
        }
    }

    /// Reads and visits each layer of a solved band that has not been delivered.
    fn read(
        &self,
        band: &Band,
        sources: &[&[Buffer]],
        delivery: &mut Delivery,
    ) -> Result<(), Stop> {
        let engine = self.engine;
        let planes = band.columns();
        let sources = [&[&band.planes[..]], &sources[1..]].concat();
        for population in band.populations.start.max(delivery.layers)..band.populations.end {
            let view =
                engine.view(population, &planes, MARGIN + engine.geometry.layer_start(population));
            let stretches =
                self.stretches.of_layer(population).map(|places| (population, places, Vec::new()));
            let readers = delivery.client.readers();
            delivery.totals +=
                self.stretches.share(population, stretches, readers, &|(_, places, _), reader| {
                    engine.with_worker(|worker| {
                        engine.enter(worker, population, places);
                        engine.read(worker, &view, &sources, reader)
                    })
                });
            self.visit(band, population, delivery)?;
        }
        Ok(())
    }

    fn visit(&self, band: &Band, population: usize, delivery: &mut Delivery) -> Result<(), Stop> {
        let engine = self.engine;
        let numbering = &engine.geometry.numbering;
        engine.check_arguments(band.populations.end)?;
        let planes = band.columns();
        let layer = Layer {
            population,
            len: numbering.layer_size(population),
            view: engine.view(
                population,
                &planes,
                MARGIN + engine.geometry.layer_start(population),
            ),
            answer: &|view, rows, visit| engine.answer(view, rows, visit),
            vectors: engine.vectors,
            longest_stretch: self.stretches.longest,
        };
        let onwards = delivery.client.visit(&layer)?;
        delivery.layers = population + 1;
        self.plan.sweep.settings.progress.advance(layer.len as u64)?;
        if onwards.is_break() { Err(Stop::Asked) } else { Ok(()) }
    }

    /// Fills the planes from the explicit graph, and hands them to the same readers.
    fn run_reference(&self, delivery: &mut Delivery) -> Result<(), Stop> {
        let Engine { geometry, layout, .. } = self.engine;
        let sweep = self.plan.sweep;
        let graph = Graph::up_to(sweep.puzzle, sweep.max, &sweep.settings)?;
        let definitions = Definitions::new(&graph, layout.asked.clone());
        let inputs = layout.planes.iter().filter_map(|plane| plane.holds);
        let values: Vec<_> = inputs.map(|input| definitions.values(input)).try_collect()?;
        sweep.settings.progress.start(Some(sweep.forests() as u64));
        let end = geometry.max + 1;
        let layers_in_band = if geometry.is_one_band() { end } else { 1 };
        let bands = (0..end).step_by(layers_in_band).map(|start| start..start + layers_in_band);
        let mut first = 0;
        for populations in bands {
            let nodes = first..first + geometry.band_size(populations.clone());
            let plane =
                |values: &Rc<[i64]>| Buffer::I64([&[0; MARGIN], &values[nodes.clone()]].concat());
            self.read(
                &Band { populations, planes: values.iter().map(plane).collect() },
                &[&[]],
                delivery,
            )?;
            first = nodes.end;
        }
        delivery.totals = graph.totals();
        Ok(())
    }
}
