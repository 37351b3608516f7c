//! The depths of the forests of one population, as an array for each line that has been reached.

use std::ops::Range;

use fearless_simd::prelude::*;
use foldhash::HashMap;

use super::axis::{Axis, Point};
use crate::explore::search::findings::Findings;
use crate::explore::search::goal::Watch;
use crate::forest::Forest;
use crate::lanes::{MAX_LANES, Mask, Vector, load};
use crate::puzzle::{Puzzle, Rule};
use crate::space::{gaps, hull};

/// The depth of a forest that has not been reached.
pub const FAR: i16 = Watch::FAR;

/// The forests that differ by multiples of the axis. A position counts steps from the first.
#[derive(Clone)]
pub struct Line {
    pub first: Point,
    pub key: i128,
    /// Where its depths begin among those of the layer.
    offset: usize,
    /// No forest outside these positions has been reached.
    pub reached: Range<usize>,
    /// The positions whose depths have not been passed on within the layer.
    pub stale: Range<usize>,
}

impl Line {
    /// Those of some positions where a rule applies.
    #[inline(always)]
    pub fn applies(&self, axis: &Axis, rule: &Rule, positions: &Range<usize>) -> Range<usize> {
        let (from, to) = axis.span(&self.first, rule.takes().iter().copied());
        let start = from.clamp(positions.start as i64, positions.end as i64);
        let end = to.clamp(start, positions.end as i64);
        start as usize..end as usize
    }
}

/// The lines of one population.
#[derive(Clone)]
pub struct Layer {
    pub lines: Vec<Line>,
    by_key: HashMap<i128, usize>,
    /// A vector's worth of slack follows the last line.
    depths: Vec<i16>,
}

impl Default for Layer {
    fn default() -> Self {
        Self { lines: Vec::new(), by_key: HashMap::default(), depths: vec![FAR; MAX_LANES] }
    }
}

impl Layer {
    /// Its memory. A line's key and spare room take about as much as the line itself.
    pub fn bytes(&self) -> usize {
        size_of_val(self.depths.as_slice()) + 2 * size_of_val(self.lines.as_slice())
    }

    /// The number of the line through a forest, which is made if it is new, and the position there.
    #[inline(always)]
    pub fn find(&mut self, axis: &Axis, forest: &Point, key: i128) -> (usize, usize) {
        let position = axis.position(forest);
        let line = *self.by_key.entry(key).or_insert_with(|| {
            let first = axis.along(forest, -position);
            let (_, len) = axis.span(&first, (0..first.len()).map(|species| (species, 0)));
            let offset = self.depths.len() - MAX_LANES;
            self.depths.resize(self.depths.len() + len as usize, FAR);
            self.lines.push(Line { first, key, offset, reached: 0..0, stale: 0..0 });
            self.lines.len() - 1
        });
        (line, position as usize)
    }

    /// The depths at some positions of a line.
    #[inline(always)]
    pub fn depths(&self, line: &Line, positions: Range<usize>) -> &[i16] {
        &self.depths[line.offset..][positions]
    }

    /// The depth of a forest of this population, if its line has been reached.
    pub fn depth(&self, axis: &Axis, forest: &Point) -> Option<i16> {
        let line = &self.lines[*self.by_key.get(&axis.key(forest))?];
        Some(self.depths[line.offset + axis.position(forest) as usize])
    }

    /// Lowers the depths at some positions of a line to `offers`, which end in a vector of slack.
    /// Gives the number of forests that had not been reached before.
    #[inline(always)]
    pub fn lower<S: Simd>(
        &mut self,
        simd: S,
        line: usize,
        positions: Range<usize>,
        offers: &[i16],
    ) -> usize {
        let lanes = Vector::<i16, S>::LEN;
        let line = &mut self.lines[line];
        let depths = &mut self.depths[line.offset + positions.start..];
        let depths = depths[..positions.len().next_multiple_of(lanes)].chunks_exact_mut(lanes);
        let vectors = depths.zip(offers.chunks_exact(lanes));
        let mut first_fallen = usize::MAX;
        let mut last_fallen = 0;
        let mut new = 0;
        for (at, (depths, offers)) in (positions.start..).step_by(lanes).zip(vectors) {
            let own = load(simd, depths);
            let offered = load(simd, offers);
            // The last vector may reach past the positions.
            let lanes_inside = u64::MAX >> (64 - lanes.min(positions.end - at));
            let falls = offered.simd_lt(own).to_bitmask() & lanes_inside;
            if falls != 0 {
                Mask::<i16, S>::from_bitmask(simd, falls).select(offered, own).store_slice(depths);
                new += (own.simd_eq(FAR).to_bitmask() & falls).count_ones() as usize;
                first_fallen = first_fallen.min(at + falls.trailing_zeros() as usize);
                last_fallen = at + falls.ilog2() as usize;
            }
        }
        if first_fallen <= last_fallen {
            let fallen = first_fallen..last_fallen + 1;
            line.stale = hull(&line.stale, &fallen);
            line.reached = hull(&line.reached, &fallen);
        }
        new
    }

    /// Whether some depth is so large that a forest beyond it may have been missed.
    #[inline(always)]
    pub fn is_too_deep(&self) -> bool {
        // A fold has no early exit, and so becomes vector code.
        self.depths.iter().fold(false, |is_deep, &depth| is_deep | (depth == FAR - 1))
    }

    /// Shows `watch` the forests of a finished layer.
    pub fn show(&self, watch: &mut Watch, axis: &Axis) {
        for line in &self.lines {
            let first = axis.along(&line.first, line.reached.start as i64);
            watch.push_at_depths(self.depths(line, line.reached.clone()), |species| first[species]);
        }
    }

    /// Adds the forests, moves and stable forests of a finished layer to `findings`.
    #[inline(always)]
    pub fn add_to(&self, findings: &mut Findings, puzzle: &Puzzle, axis: &Axis) {
        let mut covers = Vec::new();
        for line in &self.lines {
            let forests = count_reached(self.depths(line, line.reached.clone()));
            findings.totals.forests += forests;
            covers.clear();
            covers
                .extend(puzzle.rules().iter().map(|rule| line.applies(axis, rule, &line.reached)));
            // A rule applies on most of a line, so what it leaves out is the less to count.
            for cover in covers.iter().filter(|cover| !cover.is_empty()) {
                let before = count_reached(self.depths(line, line.reached.start..cover.start));
                let after = count_reached(self.depths(line, cover.end..line.reached.end));
                findings.totals.moves += forests - before - after;
            }
            gaps(line.reached.clone(), &covers, |stable| {
                let depths = stable.clone().zip(self.depths(line, stable));
                for (position, &depth) in depths.filter(|(_, depth)| **depth != FAR) {
                    let counts = axis.along(&line.first, position as i64);
                    let counts = counts[..puzzle.species().len()].iter().map(|&count| count as u64);
                    findings.reach(Forest(counts.collect()), depth as u64);
                }
            });
        }
    }
}

#[inline(always)]
fn count_reached(depths: &[i16]) -> u64 {
    depths.iter().map(|&depth| u32::from(depth != FAR)).sum::<u32>().into()
}
