//! The plan of a sweep: its rows, its lanes, how it solves cycles, and the memory for all that.

use crate::explore::stages::{self, Layout, Limits, Query, Work};
use crate::explore::sweep::Sweep;
use crate::explore::sweep::band_graph::BandGraph;
use crate::explore::{Graph, sweep};
use crate::expr::BLOCK;
use crate::lanes::Width;
use crate::measures::{Extent, Measure};
use crate::paths::{FastPath, Plan, Prospect};
use crate::puzzle::{Rule, Trend};
use crate::space::{self, Geometry, Moves, Tails, WeightedSum};

/// With so many forests to a row, finding a rule's row costs less than its arithmetic.
const LONG_ROW: f64 = 128.0;
/// The tables of a longer tail pay if each of their columns serves so many forests.
const FORESTS_PER_COLUMN: f64 = 16.0;
/// Those tables may take this much, or else as much as four bytes for each forest of a layer.
const TABLE_BYTES: f64 = 2e6;

/// Rows that are shorter than this on average do not fill enough lanes for rounds.
const SHORTEST_ROWS: f64 = 5.0;
/// The backward BFS spends about as long on a forest as the rounds do on so many vectors.
const VECTORS_PER_FOREST: usize = 3;
/// The rounds may always take so many vectors, which is less than setting up the BFS.
const LEAST_VECTORS: usize = 500;

/// Most plays have no more moves than this for each animal. The first lanes hold so many, which
/// leaves a claim room for arithmetic in 16 bits too.
const MOVES_PER_ANIMAL: i64 = 8;
/// The most moves in 16-bit lanes and in 32-bit ones, with room for `never` and for small sums.
const MOST_MOVES: [i64; 2] = [i16::MAX as i64 - 4, 1 << 30];

/// A thread takes stretches of a layer up to this long, whose planes stay in its cache.
const LONGEST_STRETCH: usize = 16 * BLOCK;
/// The rows and links of a stretch may take so many bytes.
const STRETCH_BYTES: f64 = 5e5;
/// A layer gets a thread for each so many forests.
const FORESTS_PER_THREAD: usize = 8 * BLOCK;

pub struct SweepPlan<'a> {
    pub sweep: &'a Sweep<'a>,
    pub query: &'a Query,
    /// The choices with their reasons, and the vector instructions.
    pub summary: Plan,
    /// The rules that apply to some forest within the bound.
    pub rules: Vec<&'a Rule>,
    /// How many species the tail of a row has.
    pub tail: usize,
    /// Where every move drops the population by this much, `steps` is worked out from `best`.
    pub equal_drop: Option<u64>,
    pub has_rounds: bool,
    pub has_progressions: bool,
    pub bands_at_once: usize,
    /// The limits of each attempt. If some play outgrows them, the sweep begins again with the next.
    pub attempts: Vec<Limits<'a>>,
    /// The memory that the sweep needs, unless a play passes 2^30 moves.
    pub bytes: f64,
}

impl<'a> SweepPlan<'a> {
    pub fn new(sweep: &'a Sweep, query: &'a Query) -> Self {
        let job = format!("a sweep of every forest up to N = {}", sweep.max);
        let rules = sweep.puzzle.rules().iter().filter(|rule| rule.animals_taken() <= sweep.max);
        let mut plan = Self {
            sweep,
            query,
            summary: sweep.settings.paths.plan(job),
            rules: rules.collect(),
            tail: sweep.puzzle.species().len().min(2),
            equal_drop: None,
            has_rounds: false,
            has_progressions: false,
            bands_at_once: 1,
            attempts: Vec::new(),
            bytes: 0.0,
        };
        if sweep.settings.reference {
            plan.summary.job += ", by plain BFS over an explicit graph";
            plan.attempts = vec![plan.limits(plan.longest_way(), Width::Bits64)];
            plan.bytes = Graph::bytes(sweep.puzzle, sweep.forests());
            return plan;
        }
        plan.choose_tail();
        plan.choose_steps();
        plan.choose_lanes();
        plan.choose_rounds();
        if query.is_tallied {
            let prospect = Prospect::Gains("values mostly rise evenly along a row".into());
            plan.has_progressions = plan.choose(FastPath::Progressions, prospect);
        }
        let widest = plan.attempts.iter().rfind(|limits| limits.most_moves <= MOST_MOVES[1]);
        let layout = Layout::new(query, *widest.unwrap_or(&plan.attempts[0]));
        plan.choose_side_by_side(&layout);
        plan.bytes = plan.bytes_for(&layout);
        plan
    }

    fn choose(&mut self, path: FastPath, prospect: Prospect) -> bool {
        self.sweep.settings.paths.choose(&mut self.summary, path, prospect)
    }

    /// What the rules within the bound do to the population.
    pub fn trend(&self) -> Trend {
        Trend::of(self.rules.iter().copied())
    }

    /// The first layer that is solved.
    pub fn first_layer(&self) -> u64 {
        self.query.first_layer(self.sweep.puzzle)
    }

    /// How many forests are solved.
    pub fn forests(&self) -> f64 {
        let below = self.first_layer().checked_sub(1);
        self.sweep.forests() - below.map_or(0.0, |max| space::forests_up_to(self.species(), max))
    }

    fn species(&self) -> usize {
        self.sweep.puzzle.species().len()
    }

    fn mean_row(&self, tail: usize) -> f64 {
        self.sweep.forests() / space::forests_up_to(self.species() - tail + 1, self.sweep.max)
    }

    fn choose_tail(&mut self) {
        let (species, max) = (self.species(), self.sweep.max);
        let room = TABLE_BYTES.max(4.0 * space::layer_size(species, max));
        let pays = |&tail: &usize| {
            self.mean_row(tail - 1) < LONG_ROW
                && FORESTS_PER_COLUMN * space::forests_up_to(tail, max) <= self.sweep.forests()
                && Tails::bytes(tail, max, self.rules.len()) <= room
        };
        let longest = (3..=species).take_while(pays).last();
        let row =
            |tail| format!("rows of {tail} counts average {:.0} forests", self.mean_row(tail));
        let prospect = match longest {
            _ if species < 3 => Prospect::Impossible("there are fewer than three species".into()),
            _ if max > Tails::MAX_SUM => Prospect::Impossible(row(2)),
            Some(tail) => Prospect::Gains(row(tail)),
            None => Prospect::Idle(format!("{}, and tables for more would not pay", row(2))),
        };
        if self.choose(FastPath::LongRows, prospect) {
            self.tail = longest.unwrap_or(species.min(species / 2 + 2));
        }
    }

    fn wants(&self, is_it: impl Fn(Measure) -> bool) -> bool {
        self.query.measures().into_iter().any(is_it)
    }

    fn choose_steps(&mut self) {
        let drop = self.sweep.puzzle.equal_drop();
        if self.wants(|measure| measure == Measure::Steps) {
            let prospect = match drop {
                Some(drop) => {
                    Prospect::Gains(format!("every move takes {drop} off the population"))
                }
                None => Prospect::Impossible("moves change the population unequally".into()),
            };
            self.equal_drop = drop.filter(|_| self.choose(FastPath::StepsFromBest, prospect));
        }
    }

    /// The most moves on a way that passes no forest twice.
    fn longest_way(&self) -> i64 {
        let forests = match self.trend() {
            Trend::Falls => self.sweep.max as f64,
            Trend::Stays => space::layer_size(self.species(), self.sweep.max),
            Trend::FallsOrStays | Trend::MayRise => self.sweep.forests(),
        };
        forests.min(1e18) as i64
    }

    fn limits(&self, most_moves: i64, least_width: Width) -> Limits<'a> {
        let Sweep { puzzle, max, ref settings } = *self.sweep;
        let max = max.min(i64::MAX as u64 / 2) as i64;
        let is_reference = settings.reference;
        let equal_drop = self.equal_drop;
        Limits {
            puzzle,
            max,
            has_bound: true,
            most_moves,
            least_width,
            has_whole_sets: false,
            equal_drop,
            is_reference,
        }
    }

    fn choose_lanes(&mut self) {
        let prospect =
            Prospect::Gains("a vector holds more of the numbers that fit in 8 or 16 bits".into());
        let is_narrow = self.choose(FastPath::NarrowLanes, prospect);
        let least_width = if is_narrow { Width::Bits8 } else { Width::Bits32 };
        let longest = self.longest_way();
        let mut tries = Vec::new();
        if self.trend() != Trend::Falls && self.wants(|measure| measure.extent() == Extent::Moves) {
            if is_narrow && self.sweep.max <= MOST_MOVES[0] as u64 {
                tries.push(MOST_MOVES[0].min(MOVES_PER_ANIMAL * self.sweep.max as i64));
            }
            if tries.last().is_some_and(|&most| most < Width::Bits8.largest()) {
                tries.push(MOST_MOVES[0]);
            }
            tries.push(MOST_MOVES[1]);
        }
        tries.retain(|&most| most < longest);
        tries.push(longest);
        self.attempts = tries.into_iter().map(|most| self.limits(most, least_width)).collect();
    }

    fn choose_rounds(&mut self) {
        let row = self.mean_row(self.tail);
        let reason = format!("rows average {row:.0} forests");
        let prospect = match self.trend() {
            Trend::Falls => Prospect::Impossible("every rule lowers the population".into()),
            _ if row < SHORTEST_ROWS => Prospect::Idle(reason),
            _ => Prospect::Gains(reason + "; a backward BFS takes over if rounds go on too long"),
        };
        self.has_rounds = self.choose(FastPath::Rounds, prospect);
    }

    fn choose_side_by_side(&mut self, layout: &Layout) {
        let threads = rayon::current_num_threads();
        let each = self.band_bytes(layout) + self.solving_bytes(layout);
        let room = (self.sweep.settings.memory_limit() as f64 / 2.0 / each) as usize;
        let prospect = match (self.trend(), threads.min(room)) {
            (Trend::Stays, count @ 2..) => Prospect::Gains(format!("{count} layers at a time")),
            (Trend::Stays, _) => Prospect::Idle("threads or memory allow only one".into()),
            _ => Prospect::Impossible("moves join the layers".into()),
        };
        if self.choose(FastPath::LayersSideBySide, prospect) {
            self.bands_at_once = threads.min(room).max(2);
        }
    }

    /// How many forests of so many `species` the largest band has, with `fewer` animals set aside.
    fn band_size(&self, species: usize, fewer: u64) -> f64 {
        let is_one_band = self.trend() == Trend::MayRise;
        let size = if is_one_band { space::forests_up_to } else { space::layer_size };
        size(species, self.sweep.max - fewer)
    }

    fn band_bytes(&self, layout: &Layout) -> f64 {
        sweep::band::bytes(layout, self.band_size(self.species(), 0))
    }

    /// The memory for solving the cycles of the largest band.
    fn solving_bytes(&self, layout: &Layout) -> f64 {
        let has_recurrence = layout.stages.iter().any(|stage| !matches!(stage.work, Work::Label));
        if self.trend() == Trend::Falls || !has_recurrence {
            return 0.0;
        }
        let head = self.species() - self.tail;
        let forests = self.band_size(self.species(), 0);
        let links = self.rules.iter().map(|rule| self.band_size(head + 1, rule.animals_taken()));
        // Where no move leaves a layer, only the few forests at the edge of what is known are seeds.
        let seeds = if self.trend() == Trend::Stays { 0.0 } else { forests };
        BandGraph::bytes(forests, self.band_size(head + 1, 0), head, links.sum())
            + stages::bfs_bytes(forests, seeds)
    }

    /// The memory for the sweep, in the lanes of this layout.
    pub fn bytes_for(&self, layout: &Layout) -> f64 {
        let deepest = self.rules.iter().map(|rule| -rule.growth()).max().unwrap_or(0);
        let below = if self.trend() == Trend::MayRise { 0 } else { deepest };
        Geometry::bytes(self.species(), self.tail, self.sweep.max, self.rules.len())
            + WeightedSum::bytes(self.tail, self.sweep.max)
            + below as f64 * self.band_bytes(layout)
            + self.bands_at_once as f64 * (self.band_bytes(layout) + self.solving_bytes(layout))
    }

    /// How many vectors the rounds may take on a band of so many forests.
    pub fn budget_for_rounds(forests: usize) -> usize {
        LEAST_VECTORS + VECTORS_PER_FOREST * forests
    }

    /// How many threads a layer of so many forests is worth.
    pub fn threads_for(forests: usize) -> usize {
        forests.div_ceil(FORESTS_PER_THREAD)
    }

    /// The most forests that a thread takes at a time.
    pub fn longest_stretch(&self) -> usize {
        let row = Moves::bytes(1.0, self.species() - self.tail, self.rules.len() as f64);
        let forests = STRETCH_BYTES / row * self.mean_row(self.tail);
        (forests as usize).clamp(Geometry::SHORTEST_STRETCH, LONGEST_STRETCH)
    }
}
