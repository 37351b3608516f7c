//! The search for puzzles whose ways differ in length: each forest's depth, a line at a time.
//!
//! A line whose depths have fallen passes that on along every rule, with vector instructions.
//! Layers are taken from the top down, and the lines of a layer forwards and backwards in turn
//! until nothing falls. If that proves slower than a queue would be, the search gives up.

use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

use fearless_simd::prelude::*;
use foldhash::HashMap;

use super::axis::{self, Axis, Counts};
use super::{Findings, Search, Strategy};
use crate::error::Result;
use crate::forest::Forest;
use crate::lanes::{MAX_LANES, Mask, Vector, Vectors, dispatch, load};
use crate::puzzle::{Rule, Trend};
use crate::space::{gaps, hull};

/// The depth of a forest that has not been reached.
const FAR: i16 = i16::MAX;

/// Rough nanoseconds for a queue to try a rule on a forest, and for this search to make room for
/// a vector of forests, to pass one on, and to find where a rule takes a line.
const QUEUE_COST: usize = 3;
const ROOM_COST: usize = 32;
const VECTOR_COST: usize = 2;
const LINK_COST: usize = 40;

/// Shorter lines fill too few lanes.
const SHORTEST_LINES: u64 = 12;

struct Line {
    first: Counts,
    key: i128,
    /// Where its depths are kept.
    places: Range<usize>,
    /// The positions whose depths have not been passed on.
    stale: Range<usize>,
}

struct Lines<'s> {
    search: &'s Search<'s>,
    axis: Axis,
    /// The rules that change something, each with that change and what it adds to a key.
    rules: Vec<(&'s Rule, Counts, i128)>,
    lines: Vec<Line>,
    by_key: HashMap<i128, usize>,
    /// A vector's worth of slack follows the last line.
    depths: Vec<i16>,
    reached: usize,
    cost: usize,
}

/// Gives nothing if the puzzle does not suit, or the depths or the work outgrow their limits.
pub fn search(search: &Search) -> Result<Option<Findings>> {
    let Search { puzzle, start, settings } = search;
    let population = start.population();
    let suits = puzzle.trend() != Trend::MayRise
        && (SHORTEST_LINES * start.len() as u64..=axis::MAX_POPULATION).contains(&population);
    let Some(axis) = suits.then(|| Axis::new(puzzle)).flatten() else { return Ok(None) };
    // A rule that takes more than the population never applies, and its change may not fit a key.
    let can_act = |rule: &&Rule| !rule.changes().is_empty() && rule.animals_taken() <= population;
    let rules = puzzle.rules().iter().filter(can_act).map(|rule| {
        let change = axis::counts(|species| rule.change(species));
        (rule, change, axis.key(&change))
    });
    let mut lines = Lines {
        search,
        rules: rules.collect(),
        axis,
        lines: Vec::new(),
        by_key: HashMap::default(),
        depths: vec![FAR; MAX_LANES],
        reached: 1,
        cost: 0,
    };
    settings.progress.start(None);
    let is_done = dispatch!(Vectors::widest(), simd => lines.spread(simd))?;
    Ok(if is_done { dispatch!(Vectors::widest(), _simd => lines.findings()) } else { None })
}

impl Lines<'_> {
    fn counts_of(forest: &Forest) -> Counts {
        axis::counts(|species| forest.get(species).map_or(0, |&count| count as i64))
    }

    /// The line through a forest, which is made if it is new, and the forest's position in it.
    #[inline(always)]
    fn find(&mut self, forest: &Counts, key: i128) -> (usize, usize) {
        let position = self.axis.position(forest);
        let line = *self.by_key.entry(key).or_insert_with(|| {
            let first = self.axis.along(forest, -position);
            let (_, len) = self.axis.span(&first, (0..first.len()).map(|species| (species, 0)));
            let start = self.depths.len() - MAX_LANES;
            self.depths.resize(self.depths.len() + len as usize, FAR);
            self.cost += ROOM_COST * (len as usize / MAX_LANES + 4);
            self.lines.push(Line { first, key, places: start..start + len as usize, stale: 0..0 });
            self.lines.len() - 1
        });
        (line, position as usize)
    }

    /// Those of some positions in a line where a rule applies.
    #[inline(always)]
    fn applies(&self, line: &Line, rule: &Rule, positions: &Range<usize>) -> Range<usize> {
        let (from, to) = self.axis.span(&line.first, rule.takes().iter().copied());
        let start = from.clamp(positions.start as i64, positions.end as i64);
        start as usize..to.clamp(start, positions.end as i64) as usize
    }

    /// Says whether it found every depth.
    #[inline(always)]
    fn spread<S: Simd>(&mut self, simd: S) -> Result<bool> {
        let Search { start, settings, .. } = self.search;
        let counts = Self::counts_of(start);
        let (first, position) = self.find(&counts, self.axis.key(&counts));
        self.depths[position] = 0;
        self.lines[first].stale = position..position + 1;
        // What is reached begins narrow, in lines that are made whole.
        let head_start = start.population().pow(2).clamp(5_000_000, 200_000_000) as usize;
        let (mut layers, mut offers) = (BTreeMap::from([(0, vec![first])]), Vec::new());
        let mut direction = 1;
        while let Some((growth, waiting)) = layers.pop_last() {
            let mut ahead: BinaryHeap<_> =
                waiting.into_iter().map(|at| (direction * self.lines[at].key, at)).collect();
            while let Some((turn, at)) = ahead.pop() {
                let (stale, known) = (std::mem::take(&mut self.lines[at].stale), self.reached);
                offers.clear();
                offers.extend(
                    self.depths[self.lines[at].places.clone()][stale.clone()]
                        .iter()
                        .map(|depth| depth.saturating_add(1)),
                );
                offers.extend([FAR; MAX_LANES]);
                for number in 0..self.rules.len() {
                    let ((rule, change, shift), line) = (self.rules[number], &self.lines[at]);
                    let from = self.applies(line, rule, &stale);
                    if from.is_empty() {
                        continue;
                    }
                    let before = self.axis.along(&line.first, from.start as i64);
                    let (to, position) =
                        self.find(&axis::counts(|s| before[s] + change[s]), line.key + shift);
                    let fallen = self.lower(
                        simd,
                        to,
                        position..position + from.len(),
                        &offers[from.start - stale.start..],
                    );
                    let line = &mut self.lines[to];
                    if line.stale.is_empty() && !fallen.is_empty() {
                        if rule.growth() == 0 && direction * line.key < turn {
                            ahead.push((direction * line.key, to));
                        } else {
                            layers.entry(growth + rule.growth()).or_default().push(to);
                        }
                    }
                    line.stale = hull(&line.stale, &fallen);
                }
                let bytes = 2 * self.depths.len() + 2 * size_of::<Line>() * self.lines.len();
                if self.cost > head_start + QUEUE_COST * self.rules.len() * self.reached
                    || bytes as u64 > settings.memory_limit() / 2
                {
                    return Ok(false);
                }
                settings.progress.advance((self.reached - known) as u64)?;
            }
            direction = -direction;
        }
        Ok(true)
    }

    /// Lowers the depths at some positions of a line to `offers`, and says where they fell.
    #[inline(always)]
    fn lower<S: Simd>(
        &mut self,
        simd: S,
        line: usize,
        positions: Range<usize>,
        offers: &[i16],
    ) -> Range<usize> {
        let (lanes, len) = (Vector::<i16, S>::LEN, positions.len());
        let depths = &mut self.depths[self.lines[line].places.start + positions.start..];
        let vectors = depths[..len.next_multiple_of(lanes)]
            .chunks_exact_mut(lanes)
            .zip(offers.chunks_exact(lanes));
        let (mut first, mut last, mut reached) = (usize::MAX, 0, 0);
        for (at, (depths, offers)) in (0..).step_by(lanes).zip(vectors) {
            let (own, offered) = (load(simd, depths), load(simd, offers));
            let falls = offered.simd_lt(own).to_bitmask() & u64::MAX >> (64 - lanes.min(len - at));
            if falls != 0 {
                Mask::<i16, S>::from_bitmask(simd, falls).select(offered, own).store_slice(depths);
                reached += (own.simd_eq(FAR).to_bitmask() & falls).count_ones() as usize;
                (first, last) =
                    (first.min(at + falls.trailing_zeros() as usize), at + falls.ilog2() as usize);
            }
        }
        self.reached += reached;
        self.cost += LINK_COST + VECTOR_COST * (len / MAX_LANES);
        if first > last { 0..0 } else { positions.start + first..positions.start + last + 1 }
    }

    /// Nothing if some depth is so large that a forest beyond it may have been missed.
    #[inline(always)]
    fn findings(&self) -> Option<Findings> {
        let (puzzle, mut findings) = (self.search.puzzle, Findings::default());
        let mut covers = Vec::new();
        for line in &self.lines {
            let depths = &self.depths[line.places.clone()];
            if depths.iter().fold(false, |is_deep, &depth| is_deep | (depth == FAR - 1)) {
                return None;
            }
            let all = reached_among(depths);
            covers.clear();
            covers.extend(
                puzzle.rules().iter().map(|rule| self.applies(line, rule, &(0..depths.len()))),
            );
            for cover in covers.iter().filter(|cover| !cover.is_empty()) {
                findings.totals.moves += all
                    - reached_among(&depths[..cover.start])
                    - reached_among(&depths[cover.end..]);
            }
            gaps(0..depths.len(), &covers, |stable| {
                for position in stable.filter(|&position| depths[position] != FAR) {
                    let counts = self.axis.along(&line.first, position as i64);
                    let counts = counts[..puzzle.species().len()].iter().map(|&count| count as u64);
                    findings.reach(Forest(counts.collect()), depths[position] as u64);
                }
            });
            findings.totals.forests += all;
        }
        findings.way = findings.end.as_ref().map(|end| self.way_back(end));
        Some(findings)
    }

    fn depth(&self, counts: &Counts) -> Option<i16> {
        let line = &self.lines[*self.by_key.get(&self.axis.key(counts))?];
        Some(self.depths[line.places.start + self.axis.position(counts) as usize])
    }

    fn way_back(&self, end: &Forest) -> Strategy {
        let (rules, mut counts, mut last) = (self.search.puzzle.rules(), Self::counts_of(end), 0);
        Strategy::from_last_to_first((0..self.depth(&counts).unwrap_or(0)).rev().map_while(
            |depth| {
                let before = |rule: usize| {
                    let before =
                        axis::counts(|species| counts[species] - rules[rule].change(species));
                    let is_given = rules[rule]
                        .gives()
                        .iter()
                        .all(|&(species, count)| counts[species] >= count as i64);
                    (is_given && self.depth(&before) == Some(depth)).then_some((rule, before))
                };
                // Staying with one rule makes for long runs of moves.
                (last, counts) = [last].into_iter().chain(0..rules.len()).find_map(before)?;
                Some(last)
            },
        ))
    }
}

#[inline(always)]
fn reached_among(depths: &[i16]) -> u64 {
    depths.iter().map(|&depth| u32::from(depth != FAR)).sum::<u32>().into()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::{Graph, Puzzle, Settings};

    #[test]
    fn depths_by_lines_agree_with_the_graph() {
        let (mut random, mut compared) = (fastrand::Rng::with_seed(1), 0);
        for (_, (species, most)) in itertools::iproduct!(0..60, [(2, 400), (3, 50), (4, 22)]) {
            let rule = |_| {
                let taken = random.usize(2..5);
                let sides = [taken, taken - random.usize(..taken) * random.usize(..2)];
                sides
                    .map(|len| {
                        (0..len).map(|_| format!("x{}", random.usize(..species))).join(" + ")
                    })
                    .join(" -> ")
            };
            let text =
                format!("species x0..x{}\n{}", species - 1, (0..species + 1).map(rule).join("\n"));
            let puzzle = Puzzle::parse("random", &text).unwrap();
            let start = Forest((0..species).map(|_| random.u64(most / 4..most)).collect());
            let Some(found) = search(&Search::new(&puzzle, &start)).unwrap() else { continue };
            let plain =
                Graph::from_start(&puzzle, &start, &Settings::default()).unwrap().findings();
            assert_eq!(
                (found.totals, &found.fate, &found.end),
                (plain.totals, &plain.fate, &plain.end),
                "{start} {text}"
            );
            let way = found.way.map(|way| (way.steps(), way.replay(&puzzle, &start)));
            assert_eq!(way, plain.way.map(|way| (way.steps(), plain.end)), "{start} {text}");
            compared += 1;
        }
        assert!(compared > 80, "{compared}");
    }

    #[test]
    fn depths_that_outgrow_their_lanes_are_not_trusted() {
        // Each `a` takes 14 moves to go.
        let puzzle = Puzzle::parse("slow", "species a b c \n a + 12 c -> 13 b \n b -> c").unwrap();
        let found = |a| search(&Search::new(&puzzle, &Forest(vec![a, 0, 12]))).unwrap();
        assert_eq!(found(2340).and_then(|found| found.way).map(|way| way.steps()), Some(32_760));
        assert!(found(2341).is_none());
    }
}
