//! One pass of all threads over a layer. Each lists a stretch of representatives at a time, and does
//! all the steps of the pass on it while it is in the cache.

use std::sync::{Mutex, PoisonError};

use itertools::Itertools;
use rayon::prelude::*;

use super::band::{Band, Engine};
use super::links::Links;
use super::recurrences::{Intake, intake};
use super::representatives::{Lanes, Representatives};
use crate::error::Result;
use crate::explore::Totals;
use crate::explore::stages::{Layout, MARGIN, Seeds};
use crate::expr::{Input, Inputs, Machine};
use crate::lanes::{Buffer, Column, ColumnMut, Vectors};

/// One thread's part in reading the orbits.
pub trait OrbitReader: Send {
    /// Takes some representatives, with the outputs of the query there.
    fn read(&mut self, orbits: &Representatives, results: &Machine);
}

#[derive(Clone, Copy)]
pub enum Step {
    /// Every stage takes in the moves to lower bands.
    LowerBands,
    /// One stage gets its seeds. Those before it are final.
    Seeds(usize),
    /// The orbits are counted, and shown to a reader.
    Read,
}

pub struct Pass<'a> {
    pub engine: &'a Engine<'a>,
    pub steps: &'a [Step],
    /// The planes of the band that lies so many layers below.
    pub sources: &'a [&'a [Buffer]],
}

impl Pass<'_> {
    /// Runs on one layer of a band. There is a reader for each thread, or none at all.
    pub fn run(
        &self,
        band: &mut Band,
        population: usize,
        readers: Vec<&mut dyn OrbitReader>,
    ) -> Result<Totals<u128>> {
        let engine = self.engine;
        let mut rest = band.planes.iter_mut().map(Buffer::column_mut).collect_vec();
        for plane in &mut rest {
            plane.split_off(MARGIN + engine.starts[population]);
        }
        let parts = Mutex::new(engine.stretches(population).map(move |places| {
            let planes = rest.iter_mut().map(|plane| plane.split_off(places.len())).collect_vec();
            (places, planes)
        }));
        let work = |mut reader: Option<&mut dyn OrbitReader>| {
            let mut worker = Worker::new(engine);
            loop {
                engine.plan.sweep.settings.progress.check()?;
                let next = parts.lock().unwrap_or_else(PoisonError::into_inner).next();
                let Some((places, mut planes)) = next else { return Ok(worker.totals) };
                worker.orbits.list(population, places);
                engine.guards.count_moves(engine.vectors, &worker.orbits, &mut worker.moves);
                for &step in self.steps {
                    match step {
                        Step::LowerBands => worker.take_lower_bands(self.sources, &mut planes),
                        Step::Seeds(stage) => worker.seed(stage, &mut planes),
                        Step::Read => worker.read(&planes, reader.as_deref_mut())?,
                    }
                }
            }
        };
        let threads = if readers.is_empty() { rayon::current_num_threads() } else { readers.len() };
        let mut readers = readers.into_iter().map(Some).collect_vec();
        readers.resize_with(engine.stretches(population).take(threads).count(), || None);
        readers.into_par_iter().map(work).sum()
    }
}

/// One thread's scratch space.
struct Worker<'a> {
    engine: &'a Engine<'a>,
    orbits: Representatives<'a>,
    /// How many moves each representative has.
    moves: Lanes,
    links: Links<'a>,
    /// One for each stage.
    intakes: Vec<Box<dyn Intake>>,
    /// One for each program, once it is needed.
    machines: Vec<Option<Machine<'a>>>,
    totals: Totals<u128>,
}

impl<'a> Worker<'a> {
    fn new(engine: &'a Engine<'a>) -> Self {
        let Engine { layout, numbering, plan, .. } = engine;
        let intakes = layout.stages.iter().map(|stage| {
            intake(stage.recurrence().0.measures, layout.planes[stage.planes.start].width)
        });
        Self {
            engine,
            orbits: Representatives::new(numbering),
            moves: [0; _],
            links: Links::new(numbering, engine.vectors, plan.has_sets()),
            intakes: intakes.collect(),
            machines: engine.programs.iter().map(|_| None).collect(),
            totals: Totals::default(),
        }
    }

    fn take_lower_bands(&mut self, sources: &[&[Buffer]], planes: &mut [ColumnMut]) {
        let Self { engine, orbits, links, intakes, .. } = self;
        let stages = &engine.layout.stages;
        intakes.iter_mut().for_each(|intake| intake.start(orbits.len()));
        let mut is_pending = !stages.is_empty();
        while is_pending {
            for shift in &engine.downwards {
                if engine.layer_after(shift, orbits.population).is_none() {
                    continue;
                }
                links.find(shift, orbits);
                let source = sources[shift.growth.unsigned_abs()];
                for (intake, stage) in intakes.iter_mut().zip(stages) {
                    intake.take_in(links, &source[stage.planes.clone()], stage.has_set());
                }
            }
            is_pending = false;
            intakes.iter_mut().for_each(|intake| is_pending |= intake.again());
        }
        for (intake, stage) in intakes.iter().zip(stages) {
            intake.finish(&mut planes[stage.planes.clone()]);
        }
    }

    fn seed(&mut self, number: usize, planes: &mut [ColumnMut]) {
        let stage = &self.engine.layout.stages[number];
        let (entry, seeds) = stage.recurrence();
        let moves = &self.moves[..self.orbits.len()];
        if seeds == Seeds::Outcomes && !moves.contains(&0) {
            return;
        }
        self.evaluate(number, planes);
        let results = self.machines[number].as_ref().expect("it has just run");
        let own = &mut planes[stage.planes.clone()];
        let mut seed = |lane, population, alive| {
            entry.seed(population, alive, &mut |plane, value| own[plane].set(lane, value));
        };
        if seeds == Seeds::Condition {
            return results.matches(0).for_each(|lane| seed(lane, 0, 1));
        }
        let [population, alive] = [0, 1].map(|output| results.column(output));
        for lane in self.moves[..self.orbits.len()].iter().positions(|&moves| moves == 0) {
            seed(lane, population.get(lane), alive.get(lane));
        }
    }

    fn read(
        &mut self,
        planes: &[ColumnMut],
        reader: Option<&mut (dyn OrbitReader + '_)>,
    ) -> Result<()> {
        let mut totals = self.totals;
        for (&size, &moves) in self.orbits.sizes.iter().zip(&self.moves) {
            totals.forests += size;
            totals.moves += size * u128::from(moves as u16);
            totals.stable += if moves == 0 { size } else { 0 };
        }
        self.totals = totals;
        let query = self.machines.len() - 1;
        self.evaluate(query, planes);
        if let Some((reader, results)) = reader.zip(self.machines[query].as_ref()) {
            reader.read(&self.orbits, results);
        }
        self.engine.plan.sweep.settings.progress.advance(self.orbits.len() as u64)
    }

    /// Runs one of the programs. The plan has ruled out that it overflows.
    fn evaluate(&mut self, program: usize, planes: &[ColumnMut]) {
        let Engine { layout, programs, .. } = self.engine;
        let machine =
            self.machines[program].get_or_insert_with(|| Machine::new(&programs[program]));
        machine.run(&Stretch { layout, orbits: &self.orbits, planes });
    }
}

/// Some representatives and their planes, as a program sees them.
struct Stretch<'a, 'p> {
    layout: &'a Layout<'a>,
    orbits: &'a Representatives<'a>,
    planes: &'a [ColumnMut<'p>],
}

impl Inputs for Stretch<'_, '_> {
    fn len(&self) -> usize {
        self.orbits.len()
    }

    fn read(&self, vectors: Vectors, input: Input, mut out: ColumnMut) {
        let Self { layout, orbits, planes } = self;
        match input {
            Input::Count(species) => {
                let counts = &orbits.counts[orbits.numbering.position_of[species]];
                out.copy(Column::I16(&counts[..orbits.len()]), None, vectors);
            }
            Input::Population => out.fill(orbits.population as i64),
            Input::Plane(plane) => {
                let never = layout.planes[plane].may_be_never.then_some(Input::NEVER);
                out.copy(planes[plane].column(), never, vectors);
            }
            _ => unreachable!("a query for orbits has no {input:?}"),
        }
    }
}
