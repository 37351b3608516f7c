//! The plan for the counts and odds of a sweep: their method, their numbers, and their memory.

use crate::explore::stages::Query;
use crate::explore::{Graph, Sweep, SweepPlan};
use crate::expr::ChainMeasure;
use crate::paths::{FastPath, Plan, Prospect};
use crate::puzzle::{Rule, Trend};
use crate::space;

/// Where weights lie within so many powers of two from 1, most chances fit an `f64` beside them.
const WEIGHT_BITS: f64 = 200.0;

/// The memory for a listed move, forwards and backwards, and for a forest's place in both lists.
const LISTED_MOVE: f64 = 12.0;
const LISTED_FOREST: f64 = 32.0;
/// The memory for a move and a forest of a linear system, before it is solved.
const SYSTEM_MOVE: f64 = 12.0;
const SYSTEM_FOREST: f64 = 16.0;
/// The memory for solving it by iteration. The list of moves, which is smaller, is dropped first.
const SOLVING_MOVE: f64 = 28.0;
const SOLVING_FOREST: f64 = 280.0;
/// The memory for a wide float, and for a count beside its digits, with its `best` and `steps`.
const WIDE_FLOAT: f64 = 16.0;
const COUNT: f64 = 72.0;

pub struct ChainPlan {
    /// The choices with their reasons, and the vector instructions.
    pub summary: Plan,
    /// The rules of the sweep, in the order that links number them.
    pub rules: Vec<Rule>,
    pub trend: Trend,
    /// Whether odds are worked out row by row, with no list of moves and no linear system.
    pub is_by_rows: bool,
    pub has_vectors: bool,
    /// How many bands below the current one are kept.
    pub bands_below: usize,
    /// The memory that the job needs, beside that of the sweep.
    pub bytes: f64,
    /// The memory that may go to what cannot be foreseen: digits, or the factors of a system.
    pub room: u64,
}

impl ChainPlan {
    /// `query` has what the measure reads. Odds keep so many `planes` of numbers.
    pub fn new(sweep: &Sweep, measure: &ChainMeasure, query: &Query, planes: usize) -> Self {
        let whole = SweepPlan::new(sweep, query);
        let trend = whole.trend();
        let is_count = matches!(measure, ChainMeasure::Plays | ChainMeasure::Strategies);
        let is_by_rows = !is_count && trend == Trend::Falls && !sweep.settings.reference;
        let method = match trend {
            _ if is_count => "exact counts, in topological order",
            _ if is_by_rows => "odds, each layer from those below it",
            Trend::MayRise => "odds, from one linear system for all layers",
            _ => "odds, from one linear system for each layer",
        };
        let deepest = whole.rules.iter().map(|rule| -rule.growth()).max().unwrap_or(0);
        let mut plan = Self {
            summary: sweep.settings.paths.plan(format!("{method}, up to N = {}", sweep.max)),
            rules: whole.rules.iter().map(|&rule| rule.clone()).collect(),
            trend,
            is_by_rows,
            has_vectors: false,
            bands_below: if trend == Trend::MayRise { 0 } else { deepest as usize },
            bytes: 0.0,
            room: 0,
        };
        if !is_count {
            plan.choose_vectors(sweep);
        }
        let (held, working) = if is_count {
            plan.bytes_for_counts(sweep)
        } else {
            plan.bytes_for_odds(sweep, planes)
        };
        let graph = Graph::bytes(sweep.puzzle, sweep.forests());
        plan.bytes = held + working + if sweep.settings.reference { graph } else { 0.0 };
        // Other columns of the same table need some of what is spare.
        let spare = (sweep.settings.memory_limit() as f64 - whole.bytes - plan.bytes).max(0.0);
        plan.room = (working + spare / 2.0) as u64;
        plan
    }

    fn choose_vectors(&mut self, sweep: &Sweep) {
        let most_taken = self.rules.iter().map(Rule::animals_taken).max().unwrap_or(0);
        let prospect = if !self.is_by_rows {
            Prospect::Impossible("the moves are listed one by one".into())
        } else if most_taken as f64 * (sweep.max as f64).log2() > WEIGHT_BITS {
            Prospect::Impossible(format!("a rule takes {most_taken} animals"))
        } else {
            let reason = "every rule lowers the population; wide floats take over near underflow";
            Prospect::Gains(reason.into())
        };
        let paths = &sweep.settings.paths;
        self.has_vectors = paths.choose(&mut self.summary, FastPath::VectorOdds, prospect);
    }

    /// How many forests the largest band has, with `fewer` animals set aside.
    fn band_size(&self, sweep: &Sweep, fewer: u64) -> f64 {
        let is_one_band = self.trend == Trend::MayRise;
        let size = if is_one_band { space::forests_up_to } else { space::layer_size };
        size(sweep.puzzle.species().len(), sweep.max - fewer)
    }

    fn moves(&self, sweep: &Sweep) -> f64 {
        self.rules.iter().map(|rule| self.band_size(sweep, rule.animals_taken())).sum()
    }

    /// The memory for numbers and moves, and that for digits.
    fn bytes_for_counts(&self, sweep: &Sweep) -> (f64, f64) {
        let forests = self.band_size(sweep, 0);
        let numbers = (self.bands_below + 1) as f64 * forests;
        let held = numbers * COUNT + forests * LISTED_FOREST + self.moves(sweep) * LISTED_MOVE;
        // Each move of a play is one of so many. Digits are counted again as they come.
        let bits = sweep.max as f64 * (self.rules.len().max(1) as f64).log2();
        (held, numbers * (8.0 + bits / 8.0))
    }

    /// The memory for numbers and moves, and the least for solving a system.
    fn bytes_for_odds(&self, sweep: &Sweep, planes: usize) -> (f64, f64) {
        let forests = self.band_size(sweep, 0);
        let band = forests * planes as f64 * WIDE_FLOAT;
        let kept = (self.bands_below + 1) as f64 * band;
        if self.is_by_rows {
            // While a plane is widened, it is there in both forms.
            return (kept + forests * size_of::<f64>() as f64, 0.0);
        }
        let moves = self.moves(sweep);
        let system = forests * SYSTEM_FOREST + moves * SYSTEM_MOVE;
        (kept + band + system, forests * SOLVING_FOREST + moves * SOLVING_MOVE)
    }
}
