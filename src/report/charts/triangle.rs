//! The last layer as a triangle, coloured by winner, with a panel for each class.
//!
//! With more than three species it is the slice in which the last three vary. Where forests are
//! too many to see one by one, a cell shows what most forests of the class in it have.

use std::collections::BTreeSet;

use itertools::Itertools;
use plotters::style::RGBColor;

use super::{Chart, Frame, Groups, PALETTE, Panel, Patch};
use crate::explore::Sweep;
use crate::explore::sweep::Layer;
use crate::expr::{Arithmetic, Circuit, ColumnReader, Draft, Input, Machine, Wire};
use crate::lanes::Lane;
use crate::measures::Measure;
use crate::puzzle::ClassNumbers;

/// So many species have a colour of their own as the one winner.
const NAMED: usize = 7;
/// What else a forest can show, numbered from [`NAMED`] on.
const OTHERS: [(&str, RGBColor); 5] = [
    ("another species", PALETTE[8]),
    ("several species", RGBColor(40, 40, 40)),
    ("nobody", PALETTE[7]),
    ("never settles", RGBColor(150, 150, 150)),
    ("unknown", RGBColor(215, 215, 215)),
];
const SHADES: usize = NAMED + OTHERS.len();
const MOST_CELLS: usize = 170;
/// Up to this population each forest has a cell.
const ONE_BY_ONE: usize = 70;

#[derive(Default)]
pub struct Triangle {
    /// The count of each species before the last three.
    fixed: usize,
    /// The animals that the last three share.
    shared: usize,
    /// How many forests wide a cell is, and how many cells a side has.
    cell: usize,
    side: usize,
    /// For each group, row and column, the forests of each shade.
    votes: Vec<[u32; SHADES]>,
    group_of_class: Vec<usize>,
}

/// Takes the class, the shade, and the counts that give the row and the column.
impl ColumnReader<4> for Triangle {
    fn take<T: Lane>(&mut self, [classes, shades, rows, columns]: [&[T]; 4]) {
        for (&class, &shade, &row, &column) in itertools::izip!(classes, shades, rows, columns) {
            let [class, shade, row, column] =
                [class, shade, row, column].map(|lane| lane.into() as usize);
            self.votes[(self.group_of_class[class] * self.side + row) * self.side + column]
                [shade] += 1;
        }
    }
}

impl Triangle {
    pub fn new(sweep: &Sweep, layer: &Layer, classes: &ClassNumbers, groups: &Groups) -> Self {
        let species = layer.numbering.species();
        let fixed = if species > 3 { layer.population / species } else { 0 };
        let shared = layer.population - fixed * species.saturating_sub(3);
        let smallest_cell = if shared <= ONE_BY_ONE { 1 } else { groups.names.len().isqrt() + 1 };
        let cell = (shared + 1).div_ceil(MOST_CELLS).max(smallest_cell);
        let side = shared / cell + 1;
        let votes = vec![[0; SHADES]; groups.names.len() * side * side];
        let mut triangle =
            Self { fixed, shared, cell, side, votes, group_of_class: groups.of_class.clone() };

        let mut draft = Draft::default();
        let circuit = &mut draft.circuit;
        let class = classes
            .number(circuit, |circuit: &mut Circuit, input| sweep.bind(circuit, input))
            .value;
        let [row, column] = [3, 1].map(|from_end| match species.checked_sub(from_end) {
            Some(at) => {
                let count = sweep.bind(circuit, Input::Count(at));
                circuit.with_constant(Arithmetic::Div, count, cell as i64)
            }
            None => circuit.constant(0),
        });
        let outputs = [class, shade(sweep, circuit), row, column].map(|wire| draft.output(wire));
        let program = draft.compile();
        let mut machine = Machine::new(&program);

        let mut first = vec![0; species];
        first[..species.saturating_sub(3)].fill(fixed as u64);
        first[species - 1] = shared as u64;
        let start = layer.numbering.place(&first);
        let len = crate::space::layer_size(species.min(3), shared as u64) as usize;
        layer.blocks(start..start + len, |block| {
            machine.run(block);
            machine.columns(outputs, &mut triangle);
        });
        triangle
    }

    pub fn chart(&self, sweep: &Sweep, groups: &Groups) -> Chart {
        let names = sweep.puzzle.species();
        let corner = |from_end: usize| {
            names.len().checked_sub(from_end).map(|at| format!("all {}", names[at]))
        };
        let corners = [2, 1, 3].map(|from_end| corner(from_end).unwrap_or_default());
        let mut shown = BTreeSet::new();
        let panels = groups.names.iter().zip(self.votes.chunks(self.side * self.side)).map(
            |(name, votes)| {
                let patches = self.patches(votes, names.len() < 3, &mut shown);
                Panel { title: name.clone(), frame: Frame::Triangle(corners.clone()), patches }
            },
        );
        let panels = panels.collect();
        let legend = shown.into_iter().map(|shade: usize| match shade.checked_sub(NAMED) {
            Some(other) => (OTHERS[other].0.to_owned(), colour(shade)),
            None => (names[shade].clone(), colour(shade)),
        });
        let mut subtitle = format!("{}, the forests with N = {}", sweep.puzzle.name(), sweep.max);
        if names.len() > 3 {
            subtitle +=
                &format!(" and {} of each species before {}", self.fixed, names[names.len() - 3]);
        }
        if self.cell > 1 {
            subtitle += &format!("; a cell shows the most common of {0} × {0} counts", self.cell);
        }
        Chart::new("Who wins, by class".into(), subtitle, legend.collect(), panels)
    }

    /// One patch for each run of cells of one shade. With two species there is one tall row.
    fn patches(
        &self,
        votes: &[[u32; SHADES]],
        is_strip: bool,
        shown: &mut BTreeSet<usize>,
    ) -> Vec<Patch> {
        let unit = self.cell as f64 / (self.shared + self.cell) as f64;
        let most_common =
            |votes: &[u32; SHADES]| votes.iter().position_max().filter(|&shade| votes[shade] > 0);
        let mut patches = Vec::new();
        for (row, cells) in votes.chunks(self.side).enumerate() {
            let mut left = row as f64 / 2.0 * unit;
            let (bottom, top) =
                if is_strip { (0.0, 0.5) } else { (row as f64 * unit, (row + 1) as f64 * unit) };
            for (cells, shade) in cells.iter().map(most_common).dedup_with_count() {
                let right = left + cells as f64 * unit;
                patches.extend(
                    shade.map(|shade| Patch([(left, bottom), (right, top)], colour(shade))),
                );
                shown.extend(shade);
                left = right;
            }
        }
        patches
    }
}

fn colour(shade: usize) -> RGBColor {
    shade.checked_sub(NAMED).map_or(PALETTE[shade], |other| OTHERS[other].1)
}

/// The number of the shade that a forest has.
fn shade(sweep: &Sweep, circuit: &mut Circuit) -> Wire {
    let [another, several, nobody, never, unknown] =
        std::array::from_fn(|other| circuit.constant((NAMED + other) as i64));
    let (mut shade, mut found) = (nobody, Wire::FALSE);
    for species in 0..sweep.puzzle.species().len() {
        let member = sweep.bind(circuit, Input::Member(Measure::Winners, species));
        let wins = !circuit.is_zero(member);
        let alone = if species < NAMED { circuit.constant(species as i64) } else { another };
        let with_it = circuit.select(found, several, alone);
        shade = circuit.select(wins, with_it, shade);
        found = circuit.or(found, wins);
    }
    let best = sweep.bind(circuit, Input::Number(Measure::Best));
    for (least, otherwise) in [(0, never), (Input::NEVER, unknown)] {
        let is_above = circuit.at_least(best, least);
        shade = circuit.select(is_above, shade, otherwise);
    }
    shade
}
