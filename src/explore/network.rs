//! Everything that some starts can reach, with every move, as compressed sparse rows.

use std::ops::{ControlFlow, Range};

use fearless_simd::Simd;

use super::packed::bfs::{Arrivals, Bfs, Halt, Visitor};
use super::packed::map::{PackedMap, with_words};
use super::packed::packing::{Outgrown, Packing};
use super::plan::network::NetworkPlan;
use super::search::{admit, check_counts};
use crate::error::Result;
use crate::explore::{Incomplete, Part};
use crate::forest::Forest;
use crate::lanes::dispatch;
use crate::paths::FastPath;
use crate::puzzle::Puzzle;
use crate::settings::Settings;

/// The memory for a forest beside its packing: its first move, its turn, and a number or two.
const BYTES_PER_FOREST: usize = 64;
const BYTES_PER_MOVE: usize = 10;
/// The memory for a forest's place in a topological order.
const ORDER_BYTES_PER_FOREST: usize = 16;
/// Forests and moves are numbered in 32 bits.
const MAX_MOVES: usize = i32::MAX as usize;

/// Forests and their moves. Forests are numbered in BFS order, so the starts come first.
pub struct Network<'a> {
    pub puzzle: &'a Puzzle,
    pub settings: &'a Settings,
    pub plan: NetworkPlan,
    packing: Packing,
    /// The number of each start.
    starts: Vec<u32>,
    /// The packed forests, one after another, without the species that the plan drops.
    forests: Vec<u64>,
    /// Where each forest's moves begin, and at the last place where they all end.
    firsts: Vec<usize>,
    targets: Vec<u32>,
    rules: Vec<u16>,
}

impl<'a> Network<'a> {
    /// As [`Self::new`], with the plan for `part`.
    pub fn of(
        puzzle: &'a Puzzle,
        starts: &[Forest],
        settings: &'a Settings,
        part: Part,
    ) -> Result<Result<Self, Incomplete>> {
        starts.iter().try_for_each(|start| check_counts(puzzle, start))?;
        if let Some(largest) = starts.iter().max() {
            admit(puzzle, largest, settings, "keeping every move", Self::least_bytes)?;
        }
        Self::new(puzzle, starts, settings, NetworkPlan::new(puzzle, starts, settings, part), None)
    }

    /// Searches from `starts`, which are forests of `puzzle` with no count past the limit of a search.
    pub fn new(
        puzzle: &'a Puzzle,
        starts: &[Forest],
        settings: &'a Settings,
        plan: NetworkPlan,
        until: Option<Until>,
    ) -> Result<Result<Self, Incomplete>> {
        let mut bfs = Bfs { puzzle, starts, settings, batch: NetworkPlan::batch };
        if let Some(reduction) = &plan.reduction {
            let job = reduction.job(settings);
            bfs.puzzle = job.puzzle;
            bfs.starts = std::slice::from_ref(job.start);
        }
        let (Builder { mut network, .. }, incomplete) = bfs.run(|packing| Builder {
            network: Self {
                puzzle,
                settings,
                plan: plan.clone(),
                packing,
                starts: Vec::new(),
                forests: Vec::new(),
                firsts: vec![0],
                targets: Vec::new(),
                rules: Vec::new(),
            },
            until,
            stops: Vec::new(),
            numbers: PackedMap::new(plan.vectors, 0),
            results: Vec::new(),
            after: Vec::new(),
        })?;
        if let Some(reduction) = &plan.reduction {
            for rule in &mut network.rules {
                *rule = reduction.whole_rule(usize::from(*rule)) as u16;
            }
        }
        Ok(incomplete.map_or(Ok(network), Err))
    }

    /// The least memory for a box of so many forests, whatever its side.
    pub fn least_bytes(forests: f64, _side: f64) -> f64 {
        forests * (size_of::<u64>() + BYTES_PER_FOREST + BYTES_PER_MOVE) as f64
    }

    /// Why a part of the job that is worked out on the network did not fit beside it.
    pub fn too_large(&self, part: Part) -> Incomplete {
        Incomplete::MemoryLimit { part, limit: self.settings.memory_limit(), may_be_endless: false }
    }

    /// The number of the start that was given in this place.
    pub fn start(&self, place: usize) -> usize {
        self.starts[place] as usize
    }

    /// What the limit leaves beside the network itself and an order of it.
    pub fn room(&self) -> u64 {
        let held = size_of_val(self.forests.as_slice())
            + size_of_val(self.firsts.as_slice())
            + self.targets.len() * BYTES_PER_MOVE
            + self.len() * ORDER_BYTES_PER_FOREST;
        self.settings.memory_limit().saturating_sub(held as u64)
    }

    pub fn len(&self) -> usize {
        self.firsts.len() - 1
    }

    pub fn forest(&self, number: usize) -> Forest {
        self.unpack(self.packed(number))
    }

    pub fn population(&self, number: usize) -> u64 {
        let idle = self.plan.reduction.as_ref().map_or(0, |reduction| reduction.idle_animals());
        idle + self.packing.population(self.packed(number))
    }

    #[inline(always)]
    pub fn count(&self, number: usize, species: usize) -> u64 {
        let count = |place| self.packing.count(self.packed(number), place);
        match &self.plan.reduction {
            Some(reduction) => reduction.whole_count(species, |place| count(place) as i64) as u64,
            None => count(species),
        }
    }

    #[inline(always)]
    fn packed(&self, number: usize) -> &[u64] {
        &self.forests[number * self.packing.words..]
    }

    fn unpack(&self, packed: &[u64]) -> Forest {
        let forest = self.packing.forest(packed);
        match &self.plan.reduction {
            Some(reduction) => reduction.whole_forest(&forest),
            None => forest,
        }
    }

    /// The forest that each move from a forest leads to.
    pub fn targets(&self, number: usize) -> impl Iterator<Item = usize> + Clone {
        self.targets[self.firsts[number]..self.firsts[number + 1]].iter().map(|&to| to as usize)
    }

    /// The rule of each move from a forest.
    pub fn rules(&self, number: usize) -> impl Iterator<Item = usize> + Clone {
        self.rules[self.firsts[number]..self.firsts[number + 1]].iter().map(|&rule| rule.into())
    }

    pub fn is_stable(&self, number: usize) -> bool {
        self.firsts[number] == self.firsts[number + 1]
    }
}

/// Where play stops. No move is made from there, so in the network such a forest looks stable.
#[derive(Clone, Copy)]
pub struct Until<'a> {
    pub is_goal: &'a dyn Fn(&Forest) -> bool,
    /// Whether all play stops at the first level that has a goal.
    pub is_shortest: bool,
}

/// The visitor of the packed BFS that numbers the forests and keeps every move.
struct Builder<'a, 'u> {
    network: Network<'a>,
    until: Option<Until<'u>>,
    /// Whether play stops at each forest of the level. It is empty if play never does.
    stops: Vec<bool>,
    numbers: PackedMap<u32>,
    /// The results of the moves of a batch, and room for one more.
    results: Vec<u64>,
    after: Vec<u64>,
}

impl Builder<'_, '_> {
    /// The number of a forest, and whether it has just been given one.
    #[inline(always)]
    fn number(&mut self, simd: impl Simd, packed: &[u64]) -> (u32, bool) {
        let forests = &mut self.network.forests;
        let next = (forests.len() / packed.len()) as u32;
        if let Some(&known) = self.numbers.insert(simd, packed, next) {
            return (known, false);
        }
        forests.extend_from_slice(packed);
        (next, true)
    }

    /// Makes all the moves from some forests before it looks any up, so that cache misses overlap.
    #[inline(always)]
    fn add_moves(
        &mut self,
        simd: impl Simd,
        words: usize,
        (first, forests): (usize, &[u64]),
        next: &mut Arrivals,
    ) -> Result<(), Outgrown> {
        let mut results = std::mem::take(&mut self.results);
        results.clear();
        self.after.resize(words, 0);
        let Network { packing, rules, firsts, .. } = &mut self.network;
        for (place, before) in (first..).zip(forests.chunks_exact(words)) {
            if self.stops.get(place) == Some(&true) {
                firsts.push(rules.len());
                continue;
            }
            packing.moves(
                before,
                &[],
                &mut self.after[..words],
                #[inline(always)]
                |rule, after| {
                    self.numbers.prefetch(after);
                    results.extend_from_slice(after);
                    rules.push(rule);
                },
            )?;
            firsts.push(rules.len());
        }
        for after in results.chunks_exact(words) {
            let (number, is_new) = self.number(simd, after);
            if is_new {
                next.push(after, self.network.rules[self.network.targets.len()]);
            }
            self.network.targets.push(number);
        }
        self.results = results;
        Ok(())
    }
}

impl Visitor for Builder<'_, '_> {
    fn start(&mut self, packed: &[u64]) -> bool {
        let (number, is_new) =
            dispatch!(self.network.plan.vectors, simd => self.number(simd, packed));
        self.network.starts.push(number);
        is_new
    }

    fn enter(&mut self, level: &Arrivals, _: u64) -> Result<ControlFlow<()>, Halt> {
        if let Some(Until { is_goal, is_shortest }) = self.until {
            let forests = level.packed.chunks_exact(self.network.packing.words);
            self.stops = forests.map(|packed| is_goal(&self.network.unpack(packed))).collect();
            if is_shortest && self.stops.contains(&true) {
                self.stops.fill(true);
            }
        }
        if self.network.plan.forgets_levels {
            self.network.settings.paths.note_taken(FastPath::ForgetLevels);
            self.numbers.clear();
        }
        Ok(ControlFlow::Continue(()))
    }

    fn expand(
        &mut self,
        level: &Arrivals,
        places: Range<usize>,
        next: &mut Arrivals,
    ) -> Result<(), Halt> {
        if self.network.targets.len() > MAX_MOVES {
            return Err(Halt::CutShort(Incomplete::MoveLimit { limit: MAX_MOVES as u64 }));
        }
        let words = self.network.packing.words;
        let forests = &level.packed[places.start * words..places.end * words];
        with_words!(self.network.plan.vectors, words, |simd, words| self.add_moves(
            simd,
            words,
            (places.start, forests),
            next
        ))?;
        Ok(())
    }

    fn bytes(&self) -> u64 {
        let Network { packing, forests, targets, .. } = &self.network;
        // While the map grows, the old one is still there.
        let map = self.numbers.len() * PackedMap::<u32>::bytes_each(packing.words) * 3 / 2;
        let beside = forests.len() / packing.words * BYTES_PER_FOREST;
        (map + size_of_val(forests.as_slice()) + beside + targets.len() * BYTES_PER_MOVE) as u64
    }

    fn bytes_per_move(&self) -> usize {
        2 * PackedMap::<u32>::bytes_each(self.network.packing.words)
            + BYTES_PER_FOREST
            + BYTES_PER_MOVE
    }

    fn why_full(&self, _: &Arrivals) -> Incomplete {
        let limit = self.network.settings.memory_limit();
        Incomplete::MemoryLimit { part: self.network.plan.part, limit, may_be_endless: true }
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn several_starts_share_what_they_reach() {
        let puzzle = Puzzle::parse("decay", "species a \n a -> 0").unwrap();
        let starts = [1, 3, 1].map(|count| Forest(vec![count]));
        let settings = Settings::default();
        let plan = NetworkPlan::new(&puzzle, &starts, &settings, Part::Counts);
        let network = Network::new(&puzzle, &starts, &settings, plan, None).unwrap().unwrap();
        assert_eq!([0, 1, 2].map(|place| network.forest(network.start(place))), starts);
        let moves =
            (0..network.len()).flat_map(|from| network.targets(from).map(move |to| [from, to]));
        let moves = moves.map(|ends| ends.map(|end| network.count(end, 0))).collect_vec();
        assert_eq!(moves, [[1, 0], [3, 2], [2, 1]]);
    }
}
