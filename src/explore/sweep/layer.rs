//! A finished layer, as the rest of the crate reads it.

use std::ops::Range;

use super::forests::{Block, View};
use crate::expr::{Draft, Machine, Oracle, Program};
use crate::forest::Forest;
use crate::lanes::Vectors;
use crate::space::{Geometry, Numbering, Spans};

/// Works out the outputs of the query on some spans.
pub(super) type Answer<'a> = dyn Fn(&View, &Spans, &mut dyn FnMut(&Block)) + Sync + 'a;

/// The forests of one population, with the measures that the query reads.
pub struct Layer<'a> {
    pub population: usize,
    pub len: usize,
    pub(super) view: View<'a>,
    pub(super) answer: &'a Answer<'a>,
    pub(super) vectors: Vectors,
    /// The most forests whose spans are held at a time.
    pub(super) longest_stretch: usize,
}

impl Layer<'_> {
    pub fn numbering(&self) -> &Numbering {
        &self.view.geometry.numbering
    }

    pub fn geometry(&self) -> &Geometry {
        self.view.geometry
    }

    /// The most forests whose moves are to be held at a time.
    pub fn longest_stretch(&self) -> usize {
        self.longest_stretch
    }

    /// Every layer of its band, in order. They are all finished.
    pub fn band(&self) -> impl Iterator<Item = Layer<'_>> {
        let geometry = self.geometry();
        let band_offset = self.view.offset.wrapping_sub(geometry.layer_start(self.population));
        geometry.band_of(self.population).map(move |population| {
            let offset = band_offset.wrapping_add(geometry.layer_start(population));
            let view = View { population, offset, ..self.view };
            Layer { population, len: geometry.numbering.layer_size(population), view, ..*self }
        })
    }

    pub fn forest(&self, place: usize) -> Forest {
        self.numbering().forest(self.population, place)
    }

    /// Shows `visit` the outputs of the query on some places, a block at a time and in order.
    pub fn read(&self, places: Range<usize>, mut visit: impl FnMut(&Block)) {
        self.in_spans(places, &mut |rows| (self.answer)(&self.view, rows, &mut visit));
    }

    /// As [`Self::read`], for places that are picked one by one.
    pub fn gather(&self, places: &[usize], mut visit: impl FnMut(&Block)) {
        self.in_picked_spans(places, &mut |rows| (self.answer)(&self.view, rows, &mut visit));
    }

    /// Tells layouts apart: a program serves all layers for which this is the same.
    pub fn layout_key(&self) -> i64 {
        self.view.layout.limits.most_moves
    }

    /// A program for [`Self::read_with`]. It reads no measure that the query does not.
    pub fn compile(&self, draft: &Draft) -> Program {
        let (circuit, outputs) = self.view.layout.lower(&draft.circuit, &draft.outputs);
        Program::new(&circuit, &outputs, self.vectors)
    }

    /// As [`Self::read`], with another program than the query's.
    pub fn read_with(
        &self,
        machine: &mut Machine,
        places: Range<usize>,
        mut visit: impl FnMut(&Block),
    ) {
        self.in_spans(places, &mut |rows| self.view.run(machine, (rows, &rows.spans), &mut visit));
    }

    /// As [`Self::gather`], with another program than the query's.
    pub fn gather_with(
        &self,
        machine: &mut Machine,
        places: &[usize],
        mut visit: impl FnMut(&Block),
    ) {
        let mut run = |rows: &Spans| self.view.run(machine, (rows, &rows.spans), &mut visit);
        self.in_picked_spans(places, &mut run);
    }

    /// Evaluates wires at one forest. They read no measure that the query does not.
    pub fn oracle(&self, place: usize) -> Box<Oracle<'_>> {
        let forest = self.forest(place);
        Box::new(move |source, wires| {
            let (circuit, wires) = self.view.layout.lower(source, wires);
            Ok(circuit.evaluate(&wires, &|input| self.view.input_at(input, place, &forest)))
        })
    }

    fn in_picked_spans(&self, places: &[usize], visit: &mut dyn FnMut(&Spans)) {
        let mut rows = Spans::default();
        for some in places.chunks(self.longest_stretch) {
            rows.clear();
            for &place in some {
                self.view.geometry.add_spans(self.population, place..place + 1, &mut rows);
            }
            visit(&rows);
        }
    }

    fn in_spans(&self, places: Range<usize>, visit: &mut dyn FnMut(&Spans)) {
        let mut rows = Spans::default();
        for start in places.clone().step_by(self.longest_stretch) {
            let end = places.end.min(start + self.longest_stretch);
            rows.clear();
            self.view.geometry.add_spans(self.population, start..end, &mut rows);
            visit(&rows);
        }
    }
}
