//! The plans of jobs from one start: each choice of path, and each threshold behind one.
//!
//! A search tries runs, then lines, then the queue, leaving out those that were not chosen. Runs
//! and lines may give up, and the next then begins afresh. Lines do not reach forests in the order
//! of their depths, so where there is a goal they race the queue, which wins if the goal is near.
//! Nothing tells beforehand how large a decision diagram will be, so it races them all.
//! A path that is forced on runs no race, and goes first.

use std::ops::RangeInclusive;

use bytesize::ByteSize;
use itertools::Itertools;

use super::race::RacePlan;
use crate::explore::search::{Axis, Basis, GridLayout, Job, Reduction};
use crate::expr::Expression;
use crate::lanes::{MAX_LANES, Vectors};
use crate::paths::Prospect::{self, Gains, Idle, Impossible};
use crate::paths::{FastPath, Paths, Plan};
use crate::puzzle::{Puzzle, Trend};
use crate::space;

/// A way to search from one start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Runs,
    Lines,
    Queue,
    Diagram,
}

impl Method {
    fn list(methods: &[Self]) -> String {
        let mut names = methods.iter().map(|method| match method {
            Self::Runs => "runs",
            Self::Lines => "lines",
            Self::Queue => "a queue",
            Self::Diagram => "a decision diagram",
        });
        names.join(", or if that gives up by ")
    }
}

/// How a search from one start is done.
pub struct SearchPlan {
    /// The smaller puzzle that the rest of the plan is for, if there is one.
    pub reduction: Option<Reduction>,
    pub runs: Option<RunsPlan>,
    pub lines: Option<LinesPlan>,
    pub queue: QueuePlan,
    /// The methods that are tried in turn. The last is the queue, which never gives up.
    pub methods: Vec<Method>,
    /// Those that are tried in turn beside them, in a race.
    pub rivals: Vec<Method>,
    pub race: RacePlan,
    /// Whether the search moves onto a thread of the pool.
    pub uses_pool: bool,
}

impl SearchPlan {
    /// Most searches from fewer animals are over before another thread has woken.
    const SMALL_POPULATION: u64 = 200;

    /// Makes the plan, and announces it.
    pub fn new(whole: Job, has_goal: bool) -> Self {
        let paths = &whole.settings.paths;
        let mut plan = paths.plan(String::new());
        let reduction = reduce(whole, &mut plan);
        let job = reduction.as_ref().map_or(whole, |reduction| reduction.planned(whole.settings));
        let runs = RunsPlan::new(job, &mut plan);
        let lines = LinesPlan::new(job, &mut plan, runs.is_some());
        let queue = QueuePlan::new(job, &mut plan);
        let has_diagram = paths.choose(&mut plan, FastPath::Diagram, weigh_diagram(job));
        let mut methods = Vec::from_iter(runs.is_some().then_some(Method::Runs));
        let mut rivals = Vec::new();
        if lines.is_some() {
            let is_raced = has_goal && !paths.is_forced(FastPath::Lines);
            if is_raced { &mut rivals } else { &mut methods }.push(Method::Lines);
        }
        let is_favourite = !methods.is_empty() && job.start.len() <= FEW_SPECIES;
        methods.push(Method::Queue);
        if has_diagram && paths.is_forced(FastPath::Diagram) {
            methods.splice(0..0, [Method::Diagram]);
            rivals.clear();
        } else if has_diagram {
            rivals.push(Method::Diagram);
        }
        let race = RacePlan::new(is_favourite);
        plan.job = format!("a search from one start, by {}", Method::list(&methods));
        if !rivals.is_empty() {
            plan.job += &format!("; in a race with one by {}", Method::list(&rivals));
        }
        paths.announce(&plan);
        let uses_pool = job.start.population() >= Self::SMALL_POPULATION;
        Self { reduction, runs, lines, queue, methods, rivals, race, uses_pool }
    }
}

/// With so many species or fewer, runs and lines beat a diagram as a rule, and with the second always.
const FEW_SPECIES: usize = 5;
const TOO_FEW_SPECIES: usize = 3;

/// Whether decision diagrams are worth a try.
pub fn weigh_diagram(job: Job) -> Prospect {
    if job.start.len() <= TOO_FEW_SPECIES {
        Idle(format!("there are at most {TOO_FEW_SPECIES} species"))
    } else {
        Gains("there are many species, and a diagram may be far smaller than its forests".into())
    }
}

/// What a path needs and whether it should gain; or why it cannot do the job.
type Weighed<T> = Result<(T, Prospect), String>;

/// Decides on a path, and gives what it needs if it is chosen.
fn choose<T>(paths: &Paths, plan: &mut Plan, path: FastPath, weighed: Weighed<T>) -> Option<T> {
    let (needs, prospect) = match weighed {
        Ok((needs, prospect)) => (Some(needs), prospect),
        Err(reason) => (None, Impossible(reason)),
    };
    let is_chosen = paths.choose(plan, path, prospect);
    needs.filter(|_| is_chosen)
}

/// Decides whether a job is to drop its idle species and dead rules.
pub fn reduce(whole: Job, plan: &mut Plan) -> Option<Reduction> {
    choose(&whole.settings.paths, plan, FastPath::Reduction, weigh_reduction(whole))
}

fn weigh_reduction(job: Job) -> Weighed<Reduction> {
    let reduction =
        Reduction::new(job.puzzle, job.start).ok_or("no species is idle, and no rule is dead")?;
    let idle = job.start.len() - reduction.start.len();
    let dead = job.puzzle.rules().len() - reduction.puzzle.rules().len();
    Ok((reduction, Gains(format!("it drops {idle} of the species and {dead} of the rules"))))
}

/// The smaller puzzle and expression for a sweep that is to find a value at one start, if any.
pub fn reduce_for_sweep(whole: Job, expression: &Expression) -> Option<(Reduction, Expression)> {
    let paths = &whole.settings.paths;
    let mut plan = paths.plan("a value at one start, by a sweep if one suits".into());
    let weighed = weigh_reduction(whole).and_then(|(reduction, prospect)| {
        let reduced = reduction.expression(expression).ok_or("the class needs every species")?;
        Ok(((reduction, reduced), prospect))
    });
    let reduced = choose(paths, &mut plan, FastPath::Reduction, weighed);
    paths.announce(&plan);
    reduced
}

/// How the search by runs is done.
pub struct RunsPlan {
    pub basis: Basis,
    pub vectors: Vectors,
    /// How many levels lie between checkpoints.
    pub save_every: u64,
    /// How many runs are worked on at a time.
    pub piece: usize,
    /// The fewest and the most runs that a thread is given.
    pub share: RangeInclusive<usize>,
}

impl RunsPlan {
    /// Beyond this, runs are too short to pay and the fields of a key too narrow.
    pub const MOST_AXES: usize = 8;
    /// Rough nanoseconds to try a rule on a run.
    pub const RULE_COST: usize = 12;
    /// Fewer runs than this are not worth a thread.
    const LEAST_SHARE: usize = 256;

    fn new(job: Job, plan: &mut Plan) -> Option<Self> {
        let weighed = Basis::new(job.puzzle, job.start, Self::MOST_AXES)
            .map(|basis| (basis, Gains("all ways to a forest have one length".into())));
        let basis = choose(&job.settings.paths, plan, FastPath::Runs, weighed)?;
        let vectors = plan.vectors;
        Some(if basis.axes.len() <= 2 {
            Self {
                basis,
                vectors,
                save_every: 64,
                piece: 512,
                share: Self::LEAST_SHARE..=usize::MAX,
            }
        } else {
            // In more dimensions running again costs more, and neighbouring pieces overlap so
            // widely that they are best joined in a tree.
            Self { basis, vectors, save_every: 8, piece: 2048, share: Self::LEAST_SHARE..=2048 }
        })
    }
}

/// How the search by lines is done.
pub struct LinesPlan {
    pub axis: Axis,
    pub vectors: Vectors,
    /// Whether no rule lowers the population, so that no layer can be let go.
    pub has_one_layer: bool,
    /// The fewest bytes of finished layers that are dropped for a checkpoint, if any are.
    pub least_segment: Option<usize>,
    /// The nanoseconds that it may fall behind a queue, and that a queue takes for a forest.
    head_start: usize,
    queue_cost: usize,
}

/// What a search by lines has done so far.
#[derive(Clone, Copy, Default)]
pub struct LinesWork {
    pub reached: usize,
    pub bytes_made: usize,
    /// How often a rule was followed from one line to another, and with how many depths in all.
    pub links: usize,
    pub offers: usize,
}

impl LinesPlan {
    /// With a lower mean count, lines fill too few lanes.
    const LEAST_MEAN_COUNT: u64 = 12;
    /// Finished layers of up to so many bytes are kept, which saves making them again.
    const KEPT_BYTES: u64 = 32 << 20;
    /// Rough nanoseconds for a queue to try a rule on a forest, and for lines to make room for a
    /// vector of forests, to pass one on, and to find where a rule takes a line.
    const QUEUE_COST: usize = 3;
    const ROOM_COST: usize = 32;
    const VECTOR_COST: usize = 2;
    const LINK_COST: usize = 40;

    fn new(job: Job, plan: &mut Plan, follows_runs: bool) -> Option<Self> {
        let Job { puzzle, start, settings, .. } = job;
        let weighed = Self::weigh(job, follows_runs);
        let axis = choose(&settings.paths, plan, FastPath::Lines, weighed)?;
        let has_one_layer = puzzle.rules().iter().all(|rule| rule.growth() == 0);
        let weighed = Self::weigh_checkpoints(job, has_one_layer);
        Some(Self {
            axis,
            vectors: plan.vectors,
            has_one_layer,
            least_segment: choose(&settings.paths, plan, FastPath::Checkpoints, weighed),
            // What is reached begins narrow, in lines that are made whole.
            head_start: start.population().pow(2).clamp(5_000_000, 200_000_000) as usize,
            queue_cost: Self::QUEUE_COST * puzzle.rules().len(),
        })
    }

    fn weigh(job: Job, follows_runs: bool) -> Weighed<Axis> {
        let population = job.start.population();
        let axis = Axis::new(job.puzzle, population)?;
        let prospect = if follows_runs {
            Idle("runs are quicker".into())
        } else if population < Self::LEAST_MEAN_COUNT * job.start.len() as u64 {
            Idle(format!("the mean count is below {}, so lines are short", Self::LEAST_MEAN_COUNT))
        } else {
            Gains("there are few species, and many animals".into())
        };
        Ok((axis, prospect))
    }

    fn weigh_checkpoints(job: Job, has_one_layer: bool) -> Weighed<usize> {
        if has_one_layer {
            return Err("there is only one layer".into());
        }
        let all = (2.0 * space::forests_up_to(job.start.len(), job.start.population())) as u64;
        let kept = Self::KEPT_BYTES.min(job.settings.memory_limit() / 8);
        Ok(if all > kept {
            (kept as usize, Gains(format!("the depths may take more than {}", ByteSize(kept))))
        } else {
            (0, Idle(format!("the depths take at most {}", ByteSize(kept))))
        })
    }

    /// The rough nanoseconds that some work takes.
    pub fn cost(work: &LinesWork) -> usize {
        let vectors_made = work.bytes_made / size_of::<[i16; MAX_LANES]>();
        Self::ROOM_COST * vectors_made
            + Self::LINK_COST * work.links
            + Self::VECTOR_COST * (work.offers / MAX_LANES)
    }

    /// Whether the work so far has taken no longer than a queue would.
    pub fn beats_queue(&self, work: &LinesWork) -> bool {
        Self::cost(work) <= self.head_start + self.queue_cost * work.reached
    }
}

/// How the search by a queue is done.
pub struct QueuePlan {
    pub vectors: Vectors,
    /// The grid that takes the place of a hash map, if one does.
    pub grid: Option<GridLayout>,
    /// How many rules, from the first, have a sleep set.
    pub rules_with_sleep_sets: usize,
}

impl QueuePlan {
    /// How many forests one thread makes the moves of at a time.
    pub const PIECE: usize = 1024;
    /// After so many forests, and whenever they double, so many of a level are tried as proofs
    /// that the search is endless.
    pub const FIRST_LOOK: u64 = 100_000;
    pub const SAMPLES: usize = 8;
    /// With more rules, the table of their pairs would cost more than most searches.
    const MOST_SLEEP_SETS: usize = 512;
    /// With more species or animals, a grid is nearly all holes.
    const MOST_GRID_SPECIES: usize = 8;
    const MOST_GRID_POPULATION: u64 = 1 << 20;
    /// A search from fewer animals is over before a grid is set up.
    const LEAST_GRID_POPULATION: u64 = 40;

    /// The plan of a queue that is a small part of another job, and so is not announced.
    pub fn alone(job: Job) -> Self {
        Self::new(job, &mut job.settings.paths.plan(String::new()))
    }

    fn new(job: Job, plan: &mut Plan) -> Self {
        let paths = &job.settings.paths;
        let grid = choose(paths, plan, FastPath::Grid, Self::weigh_grid(job));
        let prospect =
            Gains("a queue need look up only one order of two moves that commute".into());
        let sleeps = paths.choose(plan, FastPath::SleepSets, prospect);
        let rules_with_sleep_sets = if sleeps { Self::MOST_SLEEP_SETS } else { 0 };
        Self { vectors: plan.vectors, grid, rules_with_sleep_sets }
    }

    fn weigh_grid(job: Job) -> Weighed<GridLayout> {
        let Job { puzzle, start, settings, .. } = job;
        if puzzle.trend() == Trend::MayRise {
            return Err("a rule raises the population".into());
        }
        if start.len() > Self::MOST_GRID_SPECIES {
            return Err(format!("there are more than {} species", Self::MOST_GRID_SPECIES));
        }
        if puzzle.rules().len() > GridLayout::MOST_RULES {
            return Err(format!("there are more than {} rules", GridLayout::MOST_RULES));
        }
        if start.population() > Self::MOST_GRID_POPULATION {
            return Err(format!("there are more than {} animals", Self::MOST_GRID_POPULATION));
        }
        let layout = GridLayout::new(puzzle, start.population() as usize)
            .filter(|layout| layout.size as u64 <= settings.memory_limit() / 2)
            .ok_or("a byte for each possible forest would take over half the memory")?;
        let prospect = if start.population() < Self::LEAST_GRID_POPULATION {
            Idle(format!("there are fewer than {} animals", Self::LEAST_GRID_POPULATION))
        } else {
            Gains(format!(
                "a queue's byte for each possible forest takes {}",
                ByteSize(layout.size as u64)
            ))
        };
        Ok((layout, prospect))
    }

    /// Rough nanoseconds for expanding so many forests of so many words, which have so many moves.
    pub fn cost(&self, puzzle: &Puzzle, words: usize, forests: usize, moves: u64) -> u64 {
        let per_move = if self.grid.is_some() { 8 } else { 14 + 12 * words as u64 };
        (forests * (15 + puzzle.rules().len())) as u64 + moves * per_move
    }

    /// How many forests of so many words are expanded at a time.
    pub fn batch(words: usize, puzzle: &Puzzle) -> usize {
        const MOST_PIECES: usize = 16;
        const MOST_WORDS: usize = 1 << 21;
        let likely_moves = puzzle.rules().len().clamp(1, 64);
        let pieces = MOST_WORDS / (Self::PIECE * likely_moves * words);
        Self::PIECE * pieces.clamp(1, MOST_PIECES)
    }
}

/// The memory for finding out whether a job that outgrew `limit` is finite.
pub fn finiteness_memory(limit: u64) -> u64 {
    (limit / 8).clamp(2 << 20, 32 << 20)
}
