//! What one thread does with one stretch of a layer: it fills a stage's planes, or reads them all.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use itertools::Itertools;

use super::forests::{Block, View};
use super::programs::Programs;
use crate::error::Result;
use crate::explore::Totals;
use crate::explore::stages::{self, Access, Comparison, Layout, Seeds, Work};
use crate::expr::Machine;
use crate::lanes::{Buffer, ColumnMut, Vectors};
use crate::measures::Cycles;
use crate::space::{Geometry, Moves, Span, Spans};

/// One thread's part in reading a sweep. It gets its stretches of a layer in ascending order.
pub trait Reader: Send {
    /// Takes a block, with the outputs of the query.
    fn read(&mut self, block: &Block);

    /// Takes the comparison of the query's labels along the moves of a stretch.
    fn compared(&mut self, comparison: &Comparison);

    /// The reader has had its last stretch of this layer.
    fn finish_layer(&mut self) {}
}

/// What all threads of a sweep share.
pub struct Engine<'e> {
    pub geometry: &'e Geometry,
    pub layout: &'e Layout<'e>,
    pub vectors: Vectors,
    /// How far below a band each of its sources is.
    pub drops: Vec<usize>,
    programs: &'e Programs,
    idle: Mutex<Vec<Worker<'e>>>,
    /// The first population and place at which the argument of a stage overflows, and that stage.
    overflow: Mutex<Option<(usize, usize, usize)>>,
}

/// One thread's scratch space.
pub struct Worker<'e> {
    population: usize,
    places: Range<usize>,
    moves: Moves<'e>,
    stable: Vec<Span>,
    /// One for each stage and one for the query, once they are needed.
    stage_machines: Vec<Option<Machine<'e>>>,
    query_machine: Option<Machine<'e>>,
}

/// A thread's own stretch of each plane of a band.
pub type Stretch<'a> = Vec<ColumnMut<'a>>;

impl<'e> Engine<'e> {
    pub fn new(
        geometry: &'e Geometry,
        layout: &'e Layout,
        programs: &'e Programs,
        vectors: Vectors,
    ) -> Self {
        let drops = geometry.drops();
        Self {
            geometry,
            layout,
            vectors,
            drops,
            programs,
            idle: Mutex::default(),
            overflow: Mutex::default(),
        }
    }

    pub fn with_worker<T>(&self, work: impl FnOnce(&mut Worker<'e>) -> T) -> T {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let mut worker = idle.unwrap_or_else(|| Worker {
            population: 0,
            places: 0..0,
            moves: Moves::default(),
            stable: Vec::new(),
            stage_machines: self.programs.stages.iter().map(|_| None).collect(),
            query_machine: None,
        });
        let result = work(&mut worker);
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(worker);
        result
    }

    /// Fails if the argument of a stage has overflowed in a layer below `end`.
    pub fn check_arguments(&self, end: usize) -> Result<()> {
        match *self.overflow.lock().unwrap_or_else(PoisonError::into_inner) {
            Some((population, place, stage)) if population < end => {
                let forest = self.geometry.numbering.forest(population, place);
                Err(self.layout.stages[stage].overflow_at(&forest))
            }
            _ => Ok(()),
        }
    }

    /// Makes some places of a layer the worker's stretch, and finds their moves.
    pub fn enter(&self, worker: &mut Worker<'e>, population: usize, places: Range<usize>) {
        worker.moves.clear();
        worker.moves.add(self.geometry, &self.drops, population, places.clone());
        worker.moves.find_stable(&mut worker.stable);
        worker.population = population;
        worker.places = places;
    }

    /// As [`Self::enter`], for one stage alone. A label needs no moves.
    pub fn enter_for(
        &self,
        stage: usize,
        worker: &mut Worker<'e>,
        population: usize,
        places: Range<usize>,
    ) {
        if !matches!(self.layout.stages[stage].work, Work::Label) {
            return self.enter(worker, population, places);
        }
        worker.moves.clear();
        self.geometry.add_spans(population, places.clone(), &mut worker.moves.rows);
        worker.population = population;
        worker.places = places;
    }

    /// Writes what a stage finds for the worker's stretch without the moves inside its band.
    pub fn fill(
        &self,
        worker: &mut Worker<'e>,
        stage: usize,
        planes: &mut Stretch,
        sources: &[&[Buffer]],
    ) {
        let own_planes = self.layout.stages[stage].planes.clone();
        let (earlier, own) = planes[..own_planes.end].split_at_mut(own_planes.start);
        let first = worker.places.start;
        let earlier = earlier.iter().map(ColumnMut::column).collect_vec();
        let view = self.view(worker.population, &earlier, first.wrapping_neg());
        let machine = worker.stage_machines[stage]
            .get_or_insert_with(|| Machine::new(&self.programs.stages[stage]));
        let rows = &worker.moves.rows;
        let mut run = |spans: &[Span], write: &mut dyn FnMut(&Block)| {
            view.run(machine, (rows, spans), &mut |block| {
                self.note_overflow(block, stage);
                write(block);
            });
        };
        let Work::Recurrence(entry, seeds) = self.layout.stages[stage].work else {
            return run(&rows.spans, &mut |block| {
                own[0].from(block.start() - first).copy(
                    block.results.column(0),
                    None,
                    self.vectors,
                );
            });
        };
        if entry.cycles == Cycles::Never && self.geometry.has_moves_inside_bands() {
            // Until it is shown otherwise, every forest may be on a cycle.
            return own.iter_mut().for_each(ColumnMut::fill_with_largest);
        }
        let access = Access {
            vectors: self.vectors,
            own: own.iter_mut().map(|plane| plane.from(0)).collect(),
            offset: view.offset,
            sources,
            first_plane: own_planes.start,
        };
        let width = self.layout.planes[own_planes.start].width;
        entry.open(width, access).take_lower_bands(&worker.moves);
        match seeds {
            Seeds::Outcomes => run(&worker.stable, &mut |block| {
                let [population, alive] = [0, 1].map(|output| block.results.column(output));
                for (lane, place) in block.places().enumerate() {
                    entry.seed(population.get(lane), alive.get(lane), &mut |plane, value| {
                        own[plane].set(place - first, value);
                    });
                }
            }),
            Seeds::Condition => run(&rows.spans, &mut |block| {
                let bits = block.results.bits(0);
                entry.seed(0, 1, &mut |plane, value| {
                    own[plane].from(block.start() - first).fill_where(&bits, value, self.vectors);
                });
            }),
        }
    }

    fn note_overflow(&self, block: &Block, stage: usize) {
        if let Some(place) = block.overflow.and_then(|lane| block.places().nth(lane)) {
            let mut first = self.overflow.lock().unwrap_or_else(PoisonError::into_inner);
            *first = first.iter().copied().chain([(block.population, place, stage)]).min();
        }
    }

    pub fn view<'a>(
        &'a self,
        population: usize,
        planes: &'a [crate::lanes::Column],
        offset: usize,
    ) -> View<'a> {
        let Self { geometry, layout, programs, .. } = *self;
        View { geometry, layout, sums: &programs.sums, population, planes, offset }
    }

    /// Counts the worker's stretch, whose planes are final, and hands it to `reader`.
    pub fn read(
        &self,
        worker: &mut Worker<'e>,
        view: &View,
        sources: &[&[Buffer]],
        reader: Option<&mut (dyn Reader + '_)>,
    ) -> Totals {
        if let Some(reader) = reader {
            let labels =
                self.layout.stages.iter().filter(|stage| matches!(stage.work, Work::Label));
            let comparisons = labels.map(|stage| {
                let plane = stage.planes.start;
                let own = (view.planes[plane], view.offset);
                stages::compare(self.vectors, &worker.moves, own, (sources, plane))
            });
            if let Some(comparison) = comparisons.reduce(Comparison::beside) {
                reader.compared(&comparison);
            }
            let machine = self.query_machine(&mut worker.query_machine);
            let rows = &worker.moves.rows;
            view.run(machine, (rows, &rows.spans), &mut |block| reader.read(block));
        }
        Totals {
            forests: worker.places.len() as u64,
            moves: worker.moves.count(),
            stable: worker.stable.iter().map(|span| span.columns.len() as u64).sum(),
        }
    }

    /// Works out the outputs of the query on some spans of a finished layer.
    pub fn answer(&self, view: &View, rows: &Spans, visit: &mut dyn FnMut(&Block)) {
        self.with_worker(|worker| {
            view.run(self.query_machine(&mut worker.query_machine), (rows, &rows.spans), visit);
        });
    }

    fn query_machine<'m>(&self, machine: &'m mut Option<Machine<'e>>) -> &'m mut Machine<'e> {
        machine.get_or_insert_with(|| Machine::new(&self.programs.query))
    }
}
