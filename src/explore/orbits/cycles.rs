//! Takes in the moves that stay inside a band, by the backward BFS on the graph of its orbits.
//!
//! The rules are symmetric, so the orbits that lead to one are those that the reversed rules lead to
//! from its representative. A cycle of orbits is part of a cycle of forests, since each renaming
//! has a power that changes nothing.
//!
//! A way round a cycle may rename a set, so sets are solved a species at a time: a node is then an
//! orbit with one species marked, and its set is one bit. Of species with equal counts, the first
//! stands for all.

use itertools::Itertools;
use rayon::prelude::*;

use super::band::{Band, Engine};
use super::links::{Links, Shift};
use super::representatives::Representatives;
use crate::error::Result;
use crate::explore::stages::{Access, Digraph, MARGIN, Stage};
use crate::lanes::Buffer;
use crate::measures::Cycles;
use crate::puzzle::Rule;

/// In a table, a rule that does not apply or only repeats another.
const NO_MOVE: u32 = u32::MAX;

/// Where each of some rules leads from each orbit of a band, in a row for each orbit.
#[derive(Default)]
struct Table {
    rules: usize,
    places: Vec<u32>,
    /// For each entry, the species that stands for each one after the move.
    renamings: Vec<u8>,
}

impl Table {
    fn new(engine: &Engine, band: &Band, shifts: &[&Shift], renames: bool) -> Result<Self> {
        let rules = shifts.len();
        let species = if renames { engine.numbering.positions.len() } else { 0 };
        let mut places = vec![NO_MOVE; band.len * rules];
        let mut renamings = vec![0; band.len * rules * species];
        let mut later_places = &mut places[..];
        let mut later_renamings = &mut renamings[..];
        let mut parts = Vec::new();
        for population in band.populations.clone() {
            for stretch in engine.stretches(population) {
                let entries = stretch.len() * rules;
                let places = later_places.split_off_mut(..entries).unwrap_or_default();
                let renamings = later_renamings.split_off_mut(..entries * species);
                parts.push((population, stretch, places, renamings.unwrap_or_default()));
            }
        }
        let numbering = &engine.numbering;
        parts.into_par_iter().try_for_each_init(
            || (Representatives::new(numbering), Links::new(numbering, engine.vectors, renames)),
            |(orbits, links), (population, stretch, places, renamings)| {
                orbits.list(population, stretch);
                for (rule, shift) in shifts.iter().enumerate() {
                    let Some(after) = engine.layer_after(shift, population) else { continue };
                    links.find(shift, orbits);
                    for &link in links.all() {
                        let entry = link.lane as usize * rules + rule;
                        places[entry] = engine.starts[after] as u32 + link.place;
                        for (own, other) in links.renaming(link).enumerate() {
                            renamings[entry * species + own] = other as u8;
                        }
                    }
                }
                engine.plan.sweep.settings.progress.check()
            },
        )?;
        Ok(Self { rules, places, renamings })
    }

    /// The rule and the place of each move from an orbit.
    fn row(&self, orbit: usize) -> impl Iterator<Item = (usize, u32)> {
        let places = self.places[orbit * self.rules..][..self.rules].iter().copied();
        places.enumerate().filter(|&(_, place)| place != NO_MOVE)
    }
}

/// The moves among the orbits of one band.
pub struct OrbitGraph<'a> {
    engine: &'a Engine<'a>,
    len: usize,
    backwards: Table,
    /// Every move, if some measure is `never` on a cycle; and how far below the band each rule leads.
    forwards: Table,
    drops: Vec<usize>,
    /// For each orbit and species, the first of its block with the same count, if there are sets.
    firsts: Vec<u8>,
}

impl<'a> OrbitGraph<'a> {
    pub fn new(engine: &'a Engine<'a>, band: &Band) -> Result<Self> {
        let has_sets = engine.plan.has_sets();
        let backwards = Table::new(engine, band, &engine.backwards.iter().collect_vec(), has_sets)?;
        let mut drops = vec![0; engine.inside.len()];
        drops.extend(engine.downwards.iter().map(|shift| shift.growth.unsigned_abs()));
        let mut graph = Self {
            engine,
            len: band.len,
            backwards,
            forwards: Table::default(),
            drops,
            firsts: Vec::new(),
        };
        if engine.plan.needs_successors() {
            let all = engine.inside.iter().chain(&engine.downwards).collect_vec();
            graph.forwards = Table::new(engine, band, &all, false)?;
        }
        if has_sets {
            let idle = Rule::new(String::new(), Vec::new(), Vec::new());
            let idle = Shift::new(&idle, &engine.numbering);
            graph.firsts = Table::new(engine, band, &[&idle], true)?.renamings;
        }
        Ok(graph)
    }

    /// Finishes a stage that has its seeds, and has taken in the moves to lower bands.
    pub fn solve(&self, stage: &Stage, band: &mut Band, sources: &[&[Buffer]]) -> Result<()> {
        let planes = &mut band.planes[stage.planes.clone()];
        if stage.recurrence().0.cycles == Cycles::Never {
            // Until it is shown otherwise, every orbit may be on a cycle.
            planes.iter_mut().for_each(|plane| plane.column_mut().fill_with_largest());
        }
        if !stage.has_set() {
            return self.search(stage, planes, sources, self);
        }
        let species = self.engine.numbering.positions.len();
        let graph = Marked { orbits: self, species };
        let mut marked = self.mark(stage, planes, species);
        self.search(stage, &mut marked, sources, &graph)?;
        self.unmark(&marked, planes, species);
        Ok(())
    }

    fn search(
        &self,
        stage: &Stage,
        planes: &mut [Buffer],
        sources: &[&[Buffer]],
        graph: &dyn Digraph,
    ) -> Result<()> {
        let Engine { layout, vectors, plan, .. } = *self.engine;
        let own = planes.iter_mut().map(Buffer::column_mut).collect();
        let first_plane = stage.planes.start;
        let access = Access { vectors, own, offset: MARGIN, sources, first_plane };
        let mut solver = stage.recurrence().0.open(layout.planes[first_plane].width, access);
        solver.backward_bfs(graph, &plan.sweep.settings.progress)
    }

    /// The planes of a stage, with a node for each orbit and species.
    fn mark(&self, stage: &Stage, planes: &[Buffer], species: usize) -> Vec<Buffer> {
        let width = self.engine.layout.planes[stage.planes.start].width;
        let marked = planes.iter().enumerate().map(|(at, plane)| {
            let is_set = at + 1 == planes.len();
            let mut marked = Buffer::zeros(width, MARGIN + self.len * species);
            let mut nodes = marked.column_mut();
            for (orbit, own) in (0..self.len).cartesian_product(0..species) {
                let value = plane.column().get(MARGIN + orbit);
                let value = if is_set { (value >> own) & 1 } else { value };
                nodes.set(MARGIN + orbit * species + own, value);
            }
            marked
        });
        marked.collect()
    }

    fn unmark(&self, marked: &[Buffer], planes: &mut [Buffer], species: usize) {
        let last = marked.len() - 1;
        for (at, (marked, plane)) in marked.iter().zip(planes).enumerate() {
            let is_set = at == last;
            for (orbit, firsts) in self.firsts.chunks(species).enumerate() {
                let node = |own: usize| MARGIN + orbit * species + usize::from(firsts[own]);
                let of = |own| marked.column().get(node(own));
                let value =
                    if is_set { (0..species).map(|own| of(own) << own).sum() } else { of(0) };
                plane.column_mut().set(MARGIN + orbit, value);
            }
        }
    }
}

impl Digraph for OrbitGraph<'_> {
    fn len(&self) -> usize {
        self.len
    }

    fn predecessors(&self, orbit: u32, out: &mut Vec<u32>) {
        out.clear();
        out.extend(self.backwards.row(orbit as usize).map(|(_, place)| place));
    }

    fn successors(&self, orbit: u32, out: &mut Vec<(usize, usize)>) {
        let moves = self.forwards.row(orbit as usize);
        out.clear();
        out.extend(moves.map(|(rule, place)| (self.drops[rule], place as usize)));
    }
}

/// The graph whose nodes are an orbit with one species marked.
struct Marked<'a> {
    orbits: &'a OrbitGraph<'a>,
    species: usize,
}

impl Digraph for Marked<'_> {
    fn len(&self) -> usize {
        self.orbits.len * self.species
    }

    fn predecessors(&self, node: u32, out: &mut Vec<u32>) {
        let OrbitGraph { backwards, firsts, .. } = self.orbits;
        let orbit = node as usize / self.species;
        let marked = node as usize % self.species;
        out.clear();
        if usize::from(firsts[node as usize]) != marked {
            return;
        }
        out.extend(backwards.row(orbit).map(|(rule, place)| {
            let entry = orbit * backwards.rules + rule;
            let renamed = backwards.renamings[entry * self.species + marked];
            place * self.species as u32 + u32::from(renamed)
        }));
    }

    fn successors(&self, _: u32, _: &mut Vec<(usize, usize)>) {
        unreachable!("a set is a fixed point, which is found by going back")
    }
}
