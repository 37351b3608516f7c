//! The last layer as a triangle, coloured by `winners`, with a panel for each class.
//!
//! With more than three species it is the slice in which the last three vary. Where forests are
//! too many to see one by one, a cell shows what most forests of the class in it have.

use std::cmp::Reverse;

use itertools::Itertools;
use plotters::style::RGBColor;
use rayon::prelude::*;

use super::{Chart, Frame, Groups, PALETTE, Panel, Patch};
use crate::explore::Sweep;
use crate::explore::sweep::{Layer, SET_BITS};
use crate::expr::{Arithmetic, Circuit, ColumnReader, Draft, Input, Machine, Wire};
use crate::lanes::Lane;
use crate::measures::Measure;
use crate::puzzle::ClassNumbers;
use crate::space::layer_size;

/// What a forest shows: a fate below zero, or else the bits of its winners among the first species.
type Shade = i64;
/// The shade of winners that include a species past those.
const OTHERS: Shade = 1 << SET_BITS;
/// So many sets of winners have a colour of their own.
const MOST_COLOURS: usize = 10;

const MOST_CELLS: usize = 170;
/// Up to these populations each forest has a cell, and is drawn as a dot.
const ONE_BY_ONE: usize = 40;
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
    /// For each row, group and column.
    votes: Vec<Vote>,
}

/// The leading shade and its lead, in Boyer and Moore's vote.
type Vote = Option<(i32, u32)>;

/// The votes in one row of cells.
struct Ballot<'a> {
    votes: &'a mut [Vote],
    side: usize,
    group_of_class: &'a [usize],
}

/// Takes the class, the shade, and the column.
impl ColumnReader<3> for Ballot<'_> {
    fn take<T: Lane>(&mut self, [classes, shades, columns]: [&[T]; 3]) {
        for (&class, &shade, &column) in itertools::izip!(classes, shades, columns) {
            let group = self.group_of_class[class.into() as usize];
            let (vote, shade) =
                (&mut self.votes[group * self.side + column.into() as usize], shade.into() as i32);
            *vote = Some(match *vote {
                Some((leader, lead)) if leader == shade => (leader, lead + 1),
                Some((leader, lead @ 1..)) => (leader, lead - 1),
                _ => (shade, 1),
            });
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

        let mut draft = Draft::default();
        let circuit = &mut draft.circuit;
        let class = classes
            .number(circuit, |circuit: &mut Circuit, input| sweep.bind(circuit, input))
            .value;
        let last = sweep.bind(circuit, Input::Count(species - 1));
        let column = circuit.with_constant(Arithmetic::Div, last, cell as i64);
        let outputs = [class, shade(sweep, circuit), column].map(|wire| draft.output(wire));
        let program = draft.compile();

        let mut first = vec![0; species];
        first[..species.saturating_sub(3)].fill(fixed as u64);
        first[species - 1] = shared as u64;
        // How many forests there are from a row of cells on. With under three species there is one.
        let left = |row: usize| match shared.checked_sub(row * cell) {
            Some(rest) if row == 0 || species >= 3 => {
                layer_size(species.min(3), rest as u64) as usize
            }
            _ => 0,
        };
        let end = layer.numbering.place(&first) + left(0);
        let mut votes = vec![None; side * groups.names.len() * side];
        let rows = votes.par_chunks_mut(groups.names.len() * side).enumerate();
        rows.filter(|&(row, _)| left(row) > 0).for_each_init(
            || Machine::new(&program),
            |machine, (row, votes)| {
                let mut ballot = Ballot { votes, side, group_of_class: &groups.of_class };
                layer.blocks(end - left(row)..end - left(row + 1), |block| {
                    machine.run(block);
                    machine.columns(outputs, &mut ballot);
                });
            },
        );
        Self { fixed, shared, cell, side, votes }
    }

    pub fn chart(&self, sweep: &Sweep, groups: &Groups) -> Chart {
        let names = sweep.puzzle.species();
        let most = if self.fixed == 0 { "all" } else { "most" };
        let corner = |from_end: usize| {
            names.len().checked_sub(from_end).map(|at| format!("{most} {}", names[at]))
        };
        let corners = [2, 1, 3].map(|from_end| corner(from_end).unwrap_or_default());
        let rows = |group| self.votes.chunks(self.side).skip(group).step_by(groups.names.len());
        let votes = (0..groups.names.len()).flat_map(rows).flatten();
        let shades = votes.map(|vote| vote.map(|(shade, _)| Shade::from(shade))).collect_vec();
        let key = Key::new(&shades, names);
        let panels =
            groups.names.iter().zip(shades.chunks(self.side * self.side)).map(|(name, shades)| {
                Panel {
                    title: name.clone(),
                    frame: Frame::Triangle(corners.clone()),
                    patches: self.patches(shades, names.len() < 3, &key),
                }
            });
        let mut subtitle = format!("{}, the forests with N = {}", sweep.puzzle.name(), sweep.max);
        if names.len() > 3 {
            subtitle +=
                &format!(" and {} of each species before {}", self.fixed, names[names.len() - 3]);
        }
        if self.cell > 1 {
            subtitle += &format!("; each cell is {} counts wide and shows its majority", self.cell);
        }
        let legend = key.0.iter().map(|(_, name, colour)| (name.clone(), *colour)).collect();
        Chart::new("Who wins, by class".into(), subtitle, legend, panels.collect())
    }

    /// One patch for each run of cells of one shade. With two species there is one tall row.
    fn patches(&self, shades: &[Option<Shade>], is_strip: bool, key: &Key) -> Vec<Patch> {
        let unit = self.cell as f64 / (self.shared + self.cell) as f64;
        let is_dotted = self.shared <= DOTS && !is_strip;
        let mut patches = Vec::new();
        for (row, cells) in shades.chunks(self.side).enumerate() {
            let mut left = row as f64 / 2.0 * unit;
            let (bottom, top) =
                if is_strip { (0.0, 0.5) } else { (row as f64 * unit, (row + 1) as f64 * unit) };
            for (cells, shade) in cells.iter().dedup_by_with_count(|a, b| a == b && !is_dotted) {
                let right = left + cells as f64 * unit;
                let corners = if is_dotted {
                    dot(left, bottom, unit)
                } else {
                    [(left, bottom), (right, top)]
                };
                patches.extend(shade.map(|shade| Patch(corners, key.colour(shade))));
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
    fn new(shades: &[Option<Shade>], species: &[String]) -> Self {
        let counts = shades.iter().flatten().copied().counts();
        let sets = counts.keys().copied().filter(|shade| (0..OTHERS).contains(shade));
        let mut sets = sets.sorted_by_key(|shade| (Reverse(counts[shade]), *shade)).collect_vec();
        let has_others = sets.len() > MOST_COLOURS || counts.contains_key(&OTHERS);
        sets.truncate(MOST_COLOURS);
        sets.sort_by_key(|&set| (set == 0, set.count_ones(), set));
        let name = |set: Shade| {
            let winners =
                species.iter().take(SET_BITS).enumerate().filter(|(at, _)| set >> at & 1 == 1);
            winners.map(|(_, name)| name.as_str()).pad_using(1, |_| "nobody").join("+")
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

    fn colour(&self, shade: Shade) -> RGBColor {
        self.0.iter().find(|entry| entry.0 == shade).unwrap_or(&self.0[self.0.len() - 1]).2
    }
}

fn shade(sweep: &Sweep, circuit: &mut Circuit) -> Wire {
    let mut shade = sweep.bind(circuit, Input::Word(Measure::Winners, 0));
    for word in 1..sweep.puzzle.species().len().div_ceil(SET_BITS) {
        let later = sweep.bind(circuit, Input::Word(Measure::Winners, word));
        let (none_later, others) = (circuit.is_zero(later), circuit.constant(OTHERS));
        shade = circuit.select(none_later, shade, others);
    }
    let best = sweep.bind(circuit, Input::Number(Measure::Best));
    let settles = circuit.at_least(best, 0);
    circuit.select(settles, shade, best)
}
