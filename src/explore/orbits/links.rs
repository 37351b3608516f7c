//! Finds the orbit that a rule leads to from each of some representatives, a vector at a time.
//!
//! The counts that the rule changes alike stay in order, and the others are put among them by
//! insertion, with `min` and `max`. The sorted counts give the rests, and those the place.

use fearless_simd::prelude::*;
use itertools::Itertools;

use super::numbering::{OrbitNumbering, Position};
use super::representatives::{Lanes, MOST_LISTED, Representatives};
use crate::lanes::{MAX_LANES, Vector, Vectors, dispatch, load, splat, store};
use crate::puzzle::Rule;

/// The least count at each of some positions.
type Guard = Vec<(usize, i16)>;

fn guard(rule: &Rule, numbering: &OrbitNumbering) -> Guard {
    let takes = rule.takes().iter();
    takes.map(|&(species, least)| (numbering.position_of[species], least as i16)).collect()
}

/// A rule in terms of positions.
pub struct Shift {
    pub growth: isize,
    guard: Guard,
    /// Where the count at one of these positions equals the next, the rule with the two swapped leads
    /// to the same orbit, and stands for this one.
    twins: Vec<usize>,
    /// For each block: its positions with their changes, those of the commonest change first.
    entries: Vec<Entry>,
}

struct Entry {
    position: usize,
    change: i16,
    /// How many of the counts before it it has to be sorted among.
    among: usize,
}

impl Shift {
    /// The rule takes and gives no more animals than the bound.
    pub fn new(rule: &Rule, numbering: &OrbitNumbering) -> Self {
        let positions = &numbering.positions;
        let change = |at: usize| rule.change(positions[at].species) as i16;
        let role = |at: usize| (rule.taken(positions[at].species), change(at));
        let has_twin = |&at: &usize| positions[at].coin > 1 && role(at) > role(at + 1);
        let mut entries = Vec::new();
        for first in positions.iter().positions(|position| position.index == 0) {
            let block = first..first + positions[first].coin;
            let sharing = |own| block.clone().filter(|&at| change(at) == own).count();
            let common = block.clone().map(change).max_by_key(|&own| sharing(own));
            let is_odd = |at: usize| Some(change(at)) != common;
            for (before, at) in block.clone().sorted_by_key(|&at| is_odd(at)).enumerate() {
                let among = if is_odd(at) { before } else { 0 };
                entries.push(Entry { position: at, change: change(at), among });
            }
        }
        Self {
            growth: rule.growth() as isize,
            guard: guard(rule, numbering),
            twins: (0..positions.len()).filter(has_twin).collect(),
            entries,
        }
    }
}

/// One move: the lane that it is from, and the place in its layer that it leads to.
#[derive(Clone, Copy, Default)]
pub struct Link {
    pub lane: u16,
    pub place: u32,
    /// Whether the counts had to be sorted, where sets are renamed.
    reorders: bool,
}

/// The moves of one rule from some representatives.
pub struct Links<'a> {
    numbering: &'a OrbitNumbering,
    vectors: Vectors,
    all: Box<[Link; MOST_LISTED]>,
    len: usize,
    /// By species: the first of its block that has its count once the move is made and the counts
    /// are sorted. It is empty unless sets are renamed.
    landings: Vec<Lanes>,
    /// Scratch space for one vector: its sorted counts, and then their indices in the table.
    sorted: Vec<[i16; MAX_LANES]>,
}

impl<'a> Links<'a> {
    /// A move that only repeats another is left out, unless sets are to be renamed.
    pub fn new(numbering: &'a OrbitNumbering, vectors: Vectors, renames_sets: bool) -> Self {
        let species = numbering.positions.len();
        Self {
            numbering,
            vectors,
            all: Box::new([Link::default(); _]),
            len: 0,
            landings: vec![[0; _]; if renames_sets { species } else { 0 }],
            sorted: vec![[0; _]; species],
        }
    }

    pub fn all(&self) -> &[Link] {
        &self.all[..self.len]
    }

    /// For each species, the one that stands for it in the representative that a link leads to.
    pub fn renaming(&self, link: Link) -> impl Iterator<Item = usize> {
        self.landings.iter().map(move |landings| landings[usize::from(link.lane)] as usize)
    }

    /// A set of species at the representative that a link leads to, as it is after the move itself.
    #[inline(always)]
    pub fn renamed(&self, link: Link, set: i64) -> i64 {
        if !link.reorders {
            return set;
        }
        let mut renamed = 0;
        for (own, other) in self.renaming(link).enumerate() {
            renamed |= ((set >> other) & 1) << own;
        }
        renamed
    }

    /// Finds the moves of a rule, which must lead to a layer within the bound.
    pub fn find(&mut self, shift: &Shift, from: &Representatives) {
        self.len = 0;
        dispatch!(self.vectors, simd => self.find_in(simd, shift, from));
    }

    #[inline(always)]
    fn find_in<S: Simd>(&mut self, simd: S, shift: &Shift, from: &Representatives) {
        let lanes = Vector::<i16, S>::LEN;
        let renames = !self.landings.is_empty();
        let twins = if renames { &[] } else { &shift.twins[..] };
        for first in (0..from.len()).step_by(lanes) {
            let mut wanted: u64 = (1 << lanes.min(from.len() - first)) - 1;
            for &(at, least) in &shift.guard {
                let counts = load(simd, &from.counts[at][first..]);
                wanted &= counts.simd_ge(least).to_bitmask();
            }
            for &at in twins {
                let counts = load(simd, &from.counts[at][first..]);
                wanted &= counts.simd_ne(load(simd, &from.counts[at + 1][first..])).to_bitmask();
            }
            if wanted == 0 {
                continue;
            }
            self.sort(simd, shift, from, first);
            let reordered = if renames { self.find_landings(simd, shift, from, first) } else { 0 };
            self.turn_into_indices(simd, from.population.wrapping_add_signed(shift.growth));
            self.add_places(first, wanted, reordered);
        }
    }

    #[inline(always)]
    fn sort<S: Simd>(&mut self, simd: S, shift: &Shift, from: &Representatives, first: usize) {
        for (at, entry) in shift.entries.iter().enumerate() {
            let counts = load(simd, &from.counts[entry.position][first..]);
            let mut largest = counts + splat::<i16, S>(simd, entry.change.into());
            for slot in &mut self.sorted[at - entry.among..at] {
                let other = load(simd, &slot[..]);
                store::<i16, S>(other.min(largest), slot);
                largest = other.max(largest);
            }
            store::<i16, S>(largest, &mut self.sorted[at]);
        }
    }

    /// A count lands after those of its block that are smaller. Gives a bit for each lane in which
    /// the sort has moved some count.
    #[inline(always)]
    fn find_landings<S: Simd>(
        &mut self,
        simd: S,
        shift: &Shift,
        from: &Representatives,
        first: usize,
    ) -> u64 {
        let positions = &self.numbering.positions;
        let mut reordered = 0;
        for &Entry { position: at, change, .. } in &shift.entries {
            let own = load(simd, &from.counts[at][first..]) + splat::<i16, S>(simd, change.into());
            reordered |= own.simd_ne(load(simd, &self.sorted[at][..])).to_bitmask();
            let Position { species, index, coin } = positions[at];
            let start = at - index;
            let mut landing = splat::<i16, S>(simd, positions[start].species as i64);
            for (other, next) in self.sorted[start..].iter().zip(&positions[start + 1..at + coin]) {
                let is_smaller = load(simd, &other[..]).simd_lt(own);
                landing = is_smaller.select(splat::<i16, S>(simd, next.species as i64), landing);
            }
            store::<i16, S>(landing, &mut self.landings[species][first..]);
        }
        reordered
    }

    #[inline(always)]
    fn turn_into_indices<S: Simd>(&mut self, simd: S, population: usize) {
        let row = splat::<i16, S>(simd, self.numbering.row(1) as i64);
        let mut index = splat::<i16, S>(simd, population as i64);
        let mut before = index;
        for (slot, position) in self.sorted.iter_mut().zip(&self.numbering.positions) {
            let count = load(simd, &slot[..]);
            let gap = if position.index == 0 { count } else { count - before };
            index -= gap * splat::<i16, S>(simd, position.coin as i64);
            store::<i16, S>(index, slot);
            index += row;
            before = count;
        }
    }

    /// Adds a link for each lane that is `wanted`.
    #[inline(always)]
    fn add_places(&mut self, first: usize, mut wanted: u64, reordered: u64) {
        let table = &*self.numbering.earlier;
        // The last rest is always zero.
        let indices = &self.sorted[..self.sorted.len() - 1];
        let mut len = self.len;
        while wanted != 0 {
            let lane = wanted.trailing_zeros() as usize % MAX_LANES;
            wanted &= wanted - 1;
            let mut place = 0;
            for index in indices {
                place += table[usize::from(index[lane] as u16)];
            }
            let reorders = (reordered >> lane) & 1 == 1;
            self.all[len] = Link { lane: (first + lane) as u16, place, reorders };
            len += 1;
        }
        self.len = len;
    }
}

/// The guards of some rules, each with how many rules have it.
pub struct Guards(Vec<(usize, Guard)>);

impl Guards {
    pub fn new(rules: &[&Rule], numbering: &OrbitNumbering) -> Self {
        let guards = rules.iter().map(|rule| guard(rule, numbering));
        Self(guards.sorted_unstable().dedup_with_count().collect())
    }

    /// Counts the moves from each representative. A count is to be read as unsigned.
    pub fn count_moves(&self, vectors: Vectors, from: &Representatives, moves: &mut Lanes) {
        dispatch!(vectors, simd => self.count_in(simd, from, moves));
    }

    #[inline(always)]
    fn count_in<S: Simd>(&self, simd: S, from: &Representatives, moves: &mut Lanes) {
        let zero = splat::<i16, S>(simd, 0);
        for first in (0..from.len()).step_by(Vector::<i16, S>::LEN) {
            let mut sum = zero;
            for (rules, guard) in &self.0 {
                let mut own = splat::<i16, S>(simd, *rules as i64);
                for &(at, least) in guard {
                    own = load(simd, &from.counts[at][first..]).simd_ge(least).select(own, zero);
                }
                sum += own;
            }
            store::<i16, S>(sum, &mut moves[first..]);
        }
    }
}
