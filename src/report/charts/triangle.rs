//! The last layer as a triangle, coloured by `winners`, with a panel for each class.
//!
//! With more than three species it is the slice in which the last three vary. Where forests are
//! too many to see one by one, they are counted in cells, and [`dither`] mixes each cell's colours.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use plotters::style::RGBColor;
use rayon::prelude::*;

use super::dither::{self, Colour};
use super::{Chart, Frame, Groups, PALETTE, Panel, Patch};
use crate::census::LastLayer;
use crate::explore::Sweep;
use crate::expr::{Arithmetic, Circuit, ColumnReader, Draft, Input, Machine, Wire};
use crate::forest::Forest;
use crate::lanes::Lane;
use crate::measures::Measure;
use crate::puzzle::{ClassNumbers, Puzzle};
use crate::space::layer_size;

/// What a forest shows: a fate below zero, or else the bits of its winners among the first species.
type Shade = i64;
/// The shade of winners that include a species past those.
const OTHERS: Shade = 1 << Input::SET_BITS;
/// So many sets of winners have a colour of their own.
const MOST_COLOURS: usize = 10;

/// The most specks along a side. Each is then a pixel or more in the smallest panel.
const MOST_SPECKS: usize = 170;
/// Up to these populations each forest has a cell, and is drawn as a dot.
const ONE_BY_ONE: usize = 100;
const DOTS: usize = 16;

#[derive(Default)]
pub struct Triangle {
    /// The count of each species before the last three.
    fixed: usize,
    /// The animals that the last three share.
    shared: usize,
    /// How many forests wide a cell is, and how many cells a side has.
    cell: usize,
    side: usize,
    rows: Vec<Row>,
}

/// For each shade in a row of cells, how many forests have it, by group and column.
type Row = Vec<(Shade, Vec<u32>)>;

/// Counts the forests in one row of cells.
struct RowCounter<'a> {
    row: Row,
    side: usize,
    groups: &'a Groups,
}

/// Takes the class, the shade, and the column.
impl ColumnReader<3> for RowCounter<'_> {
    fn take<T: Lane>(&mut self, [classes, shades, columns]: [&[T]; 3]) {
        for (&class, &shade, &column) in itertools::izip!(classes, shades, columns) {
            let shade: Shade = shade.into();
            let at = self.row.iter().position(|(known, _)| *known == shade).unwrap_or_else(|| {
                self.row.push((shade, vec![0; self.groups.names.len() * self.side]));
                self.row.len() - 1
            });
            let group = self.groups.of_class[class.into() as usize];
            self.row[at].1[group * self.side + column.into() as usize] += 1;
        }
    }
}

impl Triangle {
    pub fn new(sweep: &Sweep, layer: &LastLayer, classes: &ClassNumbers, groups: &Groups) -> Self {
        let species = sweep.puzzle.species().len();
        let population = sweep.max as usize;
        let fixed = if species > 3 { population / species } else { 0 };
        let shared = population - fixed * species.saturating_sub(3);
        // Cells are painted at one size, so each must hold about as many forests of a class as the
        // next. Classes take turns along a row, and a narrower cell would hold one here and two there.
        let smallest_cell = if shared <= ONE_BY_ONE { 1 } else { groups.names.len() };
        let cell = (shared + 1).div_ceil(MOST_SPECKS).max(smallest_cell);
        let side = shared / cell + 1;

        let mut draft = Draft::default();
        let circuit = &mut draft.circuit;
        let class = classes.number(circuit, Circuit::unbounded).value;
        let last = circuit.unbounded(Input::Count(species - 1));
        let column = circuit.with_constant(Arithmetic::Div, last, cell as i64);
        let outputs = [class, shade(sweep, circuit), column].map(|wire| draft.output(wire));
        let program = layer.compile(&draft);

        // The first forest of a row of cells.
        let first = |row: usize| {
            let mut counts = vec![0; species];
            counts[..species.saturating_sub(3)].fill(fixed as u64);
            counts[species.saturating_sub(3)] = (row * cell) as u64;
            counts[species - 1] = (shared - row * cell) as u64;
            Forest(counts)
        };
        // How many forests there are from a row of cells on. With under three species there is one.
        let left = |row: usize| match shared.checked_sub(row * cell) {
            Some(rest) if row == 0 || species >= 3 => {
                layer_size(species.min(3), rest as u64) as usize
            }
            _ => 0,
        };
        let rows = (0..side).into_par_iter().filter(|&row| left(row) > 0).map_init(
            || Machine::new(&program),
            |machine, row| {
                let mut counter = RowCounter { row: Row::new(), side, groups };
                layer.read(machine, first(row), left(row) - left(row + 1), |results| {
                    results.columns(outputs, &mut counter);
                });
                counter.row
            },
        );
        Self { fixed, shared, cell, side, rows: rows.collect() }
    }

    pub fn chart(&self, sweep: &Sweep, groups: &Groups) -> Chart {
        let names = sweep.puzzle.species();
        let most = if self.fixed == 0 { "all" } else { "most" };
        let corner = |from_end: usize| {
            names.len().checked_sub(from_end).map(|at| format!("{most} {}", names[at]))
        };
        let corners = [2, 1, 3].map(|from_end| corner(from_end).unwrap_or_default());
        let key = Key::new(&self.rows, sweep.puzzle);
        let is_strip = names.len() < 3;
        let panels = groups.names.par_iter().enumerate().map(|(group, name)| Panel {
            title: name.clone(),
            frame: Frame::Triangle(corners.clone()),
            patches: self.patches(group, is_strip, &key),
        });
        let mut subtitle = format!("{}, the forests with N = {}", sweep.puzzle.name(), sweep.max);
        if names.len() > 3 {
            subtitle +=
                &format!(" and {} of each species before {}", self.fixed, names[names.len() - 3]);
        }
        if self.cell > 1 {
            subtitle += &format!("; colours mix in their shares, over {} counts", self.cell);
        }
        let legend = key.0.iter().map(|(_, name, colour)| (name.clone(), *colour)).collect();
        Chart::new("Who wins, by class".into(), subtitle, legend, panels.collect())
    }

    /// How many specks wide a cell is. A cell of one forest has nothing to mix.
    fn specks_per_cell(&self) -> usize {
        if self.cell == 1 { 1 } else { MOST_SPECKS / self.side }
    }

    /// The colours of a group's specks, in rows of `side` cells.
    fn specks(&self, group: usize, is_strip: bool, key: &Key) -> Vec<Option<Colour>> {
        let per_cell = self.specks_per_cell();
        let columns = self.side * per_cell;
        let rows = match is_strip {
            true if self.cell == 1 => 1,
            true => columns / 2,
            false => columns,
        };
        let coloured = self.rows.iter().map(|row| {
            let own =
                row.iter().map(|(shade, all)| (key.colour(*shade), &all[group * self.side..]));
            own.collect_vec()
        });
        let coloured = coloured.collect_vec();
        dither::specks(rows, columns, key.0.len(), |row, column, forests| {
            let row = if is_strip { 0 } else { row };
            // The cells along the right edge reach past the triangle.
            if (row + column) * self.cell <= self.shared * per_cell {
                for (colour, counts) in &coloured[row / per_cell] {
                    forests[*colour] += u64::from(counts[column / per_cell]);
                }
            }
        })
    }

    /// One patch for each run of specks of one colour. With two species they make a strip.
    fn patches(&self, group: usize, is_strip: bool, key: &Key) -> Vec<Patch> {
        let specks = self.specks(group, is_strip, key);
        let rows = specks.chunks(self.side * self.specks_per_cell());
        let width = self.cell as f64 / (self.shared * self.specks_per_cell() + self.cell) as f64;
        let height = if is_strip { 0.5 / rows.len() as f64 } else { width };
        let is_dotted = self.shared <= DOTS && !is_strip;
        let mut patches = Vec::new();
        for (row, specks) in rows.enumerate() {
            let mut left = if is_strip { 0.0 } else { row as f64 / 2.0 * width };
            let bottom = row as f64 * height;
            let top = (row + 1) as f64 * height;
            for (run, colour) in specks.iter().dedup_by_with_count(|a, b| a == b && !is_dotted) {
                let right = left + run as f64 * width;
                let corners = if is_dotted {
                    dot(left, bottom, width)
                } else {
                    [(left, bottom), (right, top)]
                };
                patches.extend(colour.map(|colour| Patch(corners, key.0[colour].2)));
                left = right;
            }
        }
        patches
    }
}

/// A small square at the very place of the forest whose cell has this corner and width.
fn dot(left: f64, bottom: f64, unit: f64) -> [(f64, f64); 2] {
    let (x, y) =
        if unit < 1.0 { (left / (1.0 - unit), bottom / (1.0 - unit)) } else { (0.5, 0.33) };
    [(x - 0.022, y - 0.025), (x + 0.022, y + 0.025)]
}

/// The shades that are shown, each with its name and colour. Rare ones share that of [`OTHERS`].
struct Key(Vec<(Shade, String, RGBColor)>);

impl Key {
    fn new(rows: &[Row], puzzle: &Puzzle) -> Self {
        let mut counts = BTreeMap::<Shade, u64>::new();
        for (shade, forests) in rows.iter().flatten() {
            *counts.entry(*shade).or_default() +=
                forests.iter().copied().map(u64::from).sum::<u64>();
        }
        let sets = counts.keys().copied().filter(|shade| (0..OTHERS).contains(shade));
        let mut sets = sets.sorted_by_key(|shade| (Reverse(counts[shade]), *shade)).collect_vec();
        let has_others = sets.len() > MOST_COLOURS || counts.contains_key(&OTHERS);
        sets.truncate(MOST_COLOURS);
        sets.sort_by_key(|&set| (set == 0, set.count_ones(), set));
        let name = |set: Shade| match set {
            0 => "nobody".to_owned(),
            _ => puzzle.joined((0..Input::SET_BITS).filter(|species| set >> species & 1 == 1)),
        };
        let rest = [
            (Input::NEVER, "never settles", 150),
            (Input::UNKNOWN, "unknown", 215),
            (OTHERS, "others", 40),
        ];
        let rest = rest
            .into_iter()
            .filter(|(shade, ..)| counts.contains_key(shade) || *shade == OTHERS && has_others);
        let rest = rest.map(|(shade, name, grey)| (shade, name.into(), RGBColor(grey, grey, grey)));
        Self(
            sets.into_iter()
                .zip(PALETTE)
                .map(|(set, colour)| (set, name(set), colour))
                .chain(rest)
                .collect(),
        )
    }

    fn colour(&self, shade: Shade) -> Colour {
        self.0.iter().position(|entry| entry.0 == shade).unwrap_or(self.0.len() - 1)
    }
}

fn shade(sweep: &Sweep, circuit: &mut Circuit) -> Wire {
    let mut shade = circuit.unbounded(Input::Word(Measure::Winners, 0));
    for word in 1..sweep.puzzle.species().len().div_ceil(Input::SET_BITS) {
        let later = circuit.unbounded(Input::Word(Measure::Winners, word));
        let (none_later, others) = (circuit.is_zero(later), circuit.constant(OTHERS));
        shade = circuit.select(none_later, shade, others);
    }
    let best = circuit.unbounded(Input::Number(Measure::Best));
    let settles = circuit.at_least(best, 0);
    circuit.select(settles, shade, best)
}
