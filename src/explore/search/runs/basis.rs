//! Coordinates in which the forests of one BFS level lie side by side, with no holes between.
//!
//! A forest that is `t` moves from the start is the start, plus `t` times the first rule's change,
//! plus a whole combination of the differences between the rules' changes. If the first change is
//! independent of those differences, then `t` is a function of the forest. The combination is
//! packed into a key, of which the lowest field runs along the shortest axis.

use itertools::Itertools;
use num_traits::ToPrimitive;

use crate::forest::Forest;
use crate::puzzle::lattice::{self, Lattice};
use crate::puzzle::{Puzzle, Rule};

/// Keeps all arithmetic on counts within 32 bits.
pub const MAX_POPULATION: u64 = 1 << 30;
const MAX_ENTRY: i64 = 1 << 20;

/// A basis of the lattice that a level lies in, made short by Lagrange and Gauss's reduction.
pub struct Basis {
    start: Vec<i64>,
    /// The first rule's change.
    drift: Vec<i64>,
    /// What each coordinate adds to each count. Runs lie along the first.
    pub axes: Vec<Vec<i64>>,
    /// What each rule adds to each coordinate.
    pub moves: Vec<Vec<i64>>,
    /// The width of each field of a key.
    pub bits: u32,
}

impl Basis {
    /// The basis for the levels from `start`, or why there is none of up to `most_axes` axes.
    pub fn new(puzzle: &Puzzle, start: &Forest, most_axes: usize) -> Result<Self, String> {
        if puzzle.population_bound(start).is_none_or(|bound| bound > MAX_POPULATION) {
            return Err("no weights were found that keep the population within 2^30".into());
        }
        let first = puzzle.rules().first().ok_or("there is no rule")?;
        let mut differences = Lattice::default();
        for rule in puzzle.rules() {
            let mut difference = lattice::change_of(rule);
            lattice::add_multiple(&mut difference, &(-1).into(), &lattice::change_of(first));
            if differences.insert(difference) && differences.rank() > most_axes {
                return Err(format!("a level has more than {most_axes} dimensions"));
            }
        }
        if !differences.clone().insert(lattice::change_of(first)) {
            return Err("ways to one forest may differ in length".into());
        }
        Self::in_small_numbers(puzzle, start, &differences)
            .ok_or_else(|| "the rules' changes are too large".into())
    }

    /// Writes each rule in the coordinates of `differences`, unless some number is too large.
    fn in_small_numbers(puzzle: &Puzzle, start: &Forest, differences: &Lattice) -> Option<Self> {
        let first = &puzzle.rules()[0];
        let small = |entry: i64| (entry.abs() < MAX_ENTRY).then_some(entry);
        let dense = |row: &lattice::Vector| {
            (0..start.len())
                .map(|s| row.get(&s).map_or(Some(0), |entry| small(entry.to_i64()?)))
                .collect()
        };
        let mut axes: Vec<Vec<i64>> =
            differences.rows().map(|(_, row)| dense(row)).collect::<Option<_>>()?;
        // The rows are in echelon form, so each pivot fixes one more coordinate.
        let coordinates = |rule: &Rule| {
            let mut found = Vec::new();
            for ((pivot, _), axis) in differences.rows().zip(&axes) {
                let covered: i64 =
                    found.iter().zip(&axes).map(|(times, axis)| times * axis[pivot]).sum();
                found.push(small(
                    (rule.change(pivot) - first.change(pivot) - covered) / axis[pivot],
                )?);
            }
            found.resize(axes.len().max(1), 0);
            Some(found)
        };
        let moves = puzzle.rules().iter().map(coordinates).collect::<Option<_>>()?;
        axes.resize(axes.len().max(1), vec![0; start.len()]);
        let mut basis = Self {
            start: start.iter().map(|&count| count as i64).collect(),
            drift: (0..start.len()).map(|species| first.change(species)).collect(),
            bits: (62 / axes.len() as u32).min(31),
            axes,
            moves,
        };
        basis.shorten_axes();
        Some(basis)
    }

    /// Makes the axes short, and puts the shortest first.
    fn shorten_axes(&mut self) {
        lattice::shorten(&mut self.axes, |long, short, times| {
            self.moves.iter_mut().for_each(|each| each[short] += times * each[long]);
        });
        let shortest =
            self.axes.iter().position_min_by_key(|axis| lattice::dot(axis, axis)).unwrap_or(0);
        self.axes.swap(0, shortest);
        self.moves.iter_mut().for_each(|each| each.swap(0, shortest));
    }

    /// A field holds its coordinate plus this.
    fn bias(&self) -> i64 {
        1 << (self.bits - 1)
    }

    /// The deepest level at which every coordinate is sure to fit its field, with one to spare.
    pub fn deepest(&self) -> u64 {
        let fastest = self.moves.iter().flatten().map(|step| step.abs()).fold(1, i64::max);
        ((self.bias() - 2) / fastest) as u64
    }

    /// What these coordinates add to a key.
    pub fn pack(&self, coordinates: impl IntoIterator<Item = i64>) -> u64 {
        let fields = (0..).zip(coordinates).map(|(at, value)| (value << (at * self.bits)) as u64);
        fields.fold(0, u64::wrapping_add)
    }

    /// The key of the start.
    pub fn origin(&self) -> u64 {
        self.pack(self.axes.iter().map(|_| self.bias()))
    }

    /// One coordinate of a key.
    #[inline(always)]
    pub fn coordinate(&self, key: u64, axis: usize) -> i64 {
        let shift = axis as u32 * self.bits;
        let mask = (1 << self.bits) - 1;
        let field = (key >> shift) & mask;
        field as i64 - self.bias()
    }

    /// A count at the level's origin.
    pub fn base(&self, level: u64, species: usize) -> i64 {
        self.start[species] + level as i64 * self.drift[species]
    }

    /// A count of the forest that has this key.
    pub fn count(&self, level: u64, key: u64, species: usize) -> i64 {
        let along =
            self.axes.iter().enumerate().map(|(at, axis)| self.coordinate(key, at) * axis[species]);
        self.base(level, species) + along.sum::<i64>()
    }

    /// The forest that has this key.
    pub fn forest(&self, level: u64, key: u64) -> Forest {
        Forest(
            (0..self.start.len()).map(|species| self.count(level, key, species) as u64).collect(),
        )
    }
}
