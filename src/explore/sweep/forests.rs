//! Some spans of a layer as blocks of forests, for a program to run on.

use crate::explore::stages::Layout;
use crate::expr::{BLOCK, Input, Inputs, Machine};
use crate::lanes::{Column, ColumnMut, Vectors};
use crate::space::{Geometry, Span, Spans, WeightedSum, step_to_next};

/// A layer, with its planes as far as they are at hand.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub geometry: &'a Geometry,
    pub layout: &'a Layout<'a>,
    pub sums: &'a [WeightedSum],
    pub population: usize,
    pub planes: &'a [Column<'a>],
    /// What is added to a place of the layer to index the planes. The sum may wrap.
    pub offset: usize,
}

/// A block of forests that a program has just run on.
pub struct Block<'a> {
    pub population: usize,
    pub len: usize,
    pub results: &'a Machine<'a>,
    /// The first lane in which some output overflows.
    pub overflow: Option<usize>,
    spans: &'a [Span],
}

impl Block<'_> {
    /// The place of each forest in its layer.
    pub fn places(&self) -> impl Iterator<Item = usize> {
        self.spans.iter().flat_map(Span::places)
    }

    /// The place of the first. Unless the forests were picked one by one, the others follow it.
    pub fn start(&self) -> usize {
        self.spans[0].places().start
    }
}

impl View<'_> {
    /// Runs a machine on `spans`, whose rows are among `rows`, and shows `visit` each block.
    pub fn run(
        &self,
        machine: &mut Machine,
        (rows, spans): (&Spans, &[Span]),
        visit: &mut dyn FnMut(&Block),
    ) {
        let mut send = |spans: &[Span], len: usize| {
            let overflow = machine.run(&Forests { view: self, rows, spans, len });
            visit(&Block { population: self.population, len, results: machine, overflow, spans });
        };
        let mut block = Vec::new();
        let mut len = 0;
        for span in spans {
            let mut columns = span.columns.clone();
            while !columns.is_empty() {
                let end = columns.end.min(columns.start + BLOCK - len);
                block.push(span.with(columns.start..end));
                len += end - columns.start;
                columns.start = end;
                if len == BLOCK {
                    send(&block, std::mem::take(&mut len));
                    block.clear();
                }
            }
        }
        if len > 0 {
            send(&block, len);
        }
    }

    /// One input at one forest.
    pub fn input_at(&self, input: Input, place: usize, counts: &[u64]) -> i64 {
        match input {
            Input::Count(species) => counts[species] as i64,
            Input::Population => self.population as i64,
            Input::Limb { invariant, limb } => {
                self.layout.limits.puzzle.invariants()[invariant].limb(counts, limb)
            }
            Input::Plane(plane) => {
                let mut value = [0];
                let index = place.wrapping_add(self.offset);
                self.copy(plane, index..index + 1, ColumnMut::I64(&mut value), Vectors::widest());
                value[0]
            }
            _ => unreachable!("the layout binds {input:?} to planes"),
        }
    }

    fn copy(&self, plane: usize, at: std::ops::Range<usize>, mut out: ColumnMut, vectors: Vectors) {
        let never = self.layout.planes[plane].may_be_never.then_some(Input::NEVER);
        out.copy(self.planes[plane].slice(at), never, vectors);
    }
}

struct Forests<'a> {
    view: &'a View<'a>,
    rows: &'a Spans,
    spans: &'a [Span],
    len: usize,
}

impl Inputs for Forests<'_> {
    fn len(&self) -> usize {
        self.len
    }

    fn read(&self, vectors: Vectors, input: Input, mut out: ColumnMut) {
        let View { geometry, population, offset, .. } = *self.view;
        let mut lane = 0;
        match input {
            Input::Count(species) => {
                geometry.write_counts(vectors, (self.rows, self.spans), species, out);
            }
            Input::Sum(number) => {
                self.view.sums[number].write((geometry, vectors), (self.rows, self.spans), out);
            }
            Input::Population => out.fill(population as i64),
            Input::Plane(plane) => {
                let follows = |a: &Span, b: &Span| a.places().end == b.places().start;
                for adjoining in self.spans.chunk_by(follows) {
                    let first = adjoining[0].places().start.wrapping_add(offset);
                    let end = adjoining[adjoining.len() - 1].places().end.wrapping_add(offset);
                    self.view.copy(plane, first..end, out.from(lane), vectors);
                    lane += end - first;
                }
            }
            _ => {
                for span in self.spans {
                    let mut forest = geometry.numbering.forest(population, span.places().start);
                    for place in span.places() {
                        out.set(lane, self.view.input_at(input, place, &forest));
                        step_to_next(&mut forest.0);
                        lane += 1;
                    }
                }
            }
        }
    }
}
