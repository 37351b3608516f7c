//! The plan of a search by decision diagrams, and the thresholds of its tuning.

/// Rough nanoseconds for the steps of the work on diagrams.
pub mod cost {
    /// To pass over an edge, and to look a pair of nodes up.
    pub const EDGE: usize = 2;
    pub const LOOKUP: usize = 10;
    /// To begin a node, and again to find whether it is new.
    pub const NODE: usize = 30;
    /// To set up a level, and a rule at one level.
    pub const LEVEL: usize = 300;
    pub const EFFECT: usize = 60;
}

/// The limits of a search by decision diagrams. Work is in rough nanoseconds.
pub struct DiagramPlan;

impl DiagramPlan {
    pub const WORK_BETWEEN_REPORTS: u64 = 100_000;
    /// Before so much work, nobody looks at the progress.
    pub const WORK_BEFORE_PROGRESS: u64 = 200_000_000;

    /// What some work comes to in a race, for diagrams of so many bytes.
    pub fn with_cache_misses(work: u64, bytes: u64) -> u64 {
        match bytes >> 20 {
            0..8 => work,
            8..32 => 2 * work,
            _ => 3 * work,
        }
    }

    /// The work after which it goes on only if weights show that the puzzle is finite. A queue
    /// fills the memory in about that time, and an endless diagram may fill it very slowly.
    pub fn work_if_endless(limit: u64) -> u64 {
        limit
    }

    /// The bytes of stack for a thread of its own, where that of any thread might not do.
    pub fn own_stack(species: usize) -> Option<usize> {
        const BYTES_PER_LEVEL: usize = 4 << 10;
        (species > 100).then_some((1 << 20) + species * BYTES_PER_LEVEL)
    }

    /// The part of a memory limit that diagrams may hold. The rest is for a table as it grows.
    pub fn room(limit: u64) -> u64 {
        limit / 4 * 3
    }
}

/// The work that diagrams may put into a look for traps, which nobody has asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TrapBudget {
    pub all: u64,
    /// The least that a way into a trap is given.
    pub least_for_way: u64,
}

impl TrapBudget {
    /// For finding what can settle, after so much work for what is reached.
    pub fn for_way_back(work: u64) -> u64 {
        20 * work + 1_000_000_000
    }

    /// For a way into a trap, after so much work for finding that there is one.
    pub fn for_way_in(self, work: u64) -> u64 {
        self.least_for_way.max(work / 4)
    }
}

/// How the order of the species is tuned. Budgets are in rough nanoseconds.
pub struct Tuning;

impl Tuning {
    /// The work before the first pause, and in it.
    pub const FIRST_BUDGET: u64 = 1_000_000;
    pub const FIRST_TUNING: u64 = 2_000_000;
    /// A pilot is small enough for about so many trials in a pause.
    pub const TRIALS_PER_PAUSE: u64 = 40;
    /// Random candidates join so many others, once those have failed on such a budget.
    pub const KEPT_CANDIDATES: usize = 4;
    pub const LEAST_BUDGET_FOR_CHANCE: u64 = 30_000_000;

    /// The largest count of the first pilot, given that of the start.
    pub fn first_scale(largest: u64) -> u64 {
        if largest >= 8 { 2 } else { 1 }
    }

    /// The largest count of the next pilot, unless that is over half of the start's.
    pub fn next_scale(scale: u64, largest: u64) -> Option<u64> {
        Some(scale + scale.div_ceil(2)).filter(|&next| next <= largest / 2)
    }

    /// The work for the next pause. Tuning that has stopped paying gets a small share of the `work`.
    pub fn next_budget(budget: u64, work: u64, is_promising: bool) -> u64 {
        if is_promising { 2 * budget } else { (budget + budget / 4).max(work / 4) }
    }

    /// An order that takes more than this on the pilot is worth leaving.
    pub fn clearly_more(work: u64) -> u64 {
        work + work / 4
    }

    /// The work for judging whether the whole is hopeless, after a round of so much `work`.
    /// At first the order is too poor to judge by.
    pub fn budget_to_judge(work: u64) -> Option<u64> {
        (work >= 16_000_000).then_some(work / 8)
    }

    /// The scales of the pilots for that. A start with few animals is not much larger than they are.
    pub fn scales_to_judge_by(largest: u64) -> impl Iterator<Item = u64> {
        let most = if largest < 16 { 0 } else { largest / 4 };
        (1..u64::BITS).map(|power| 1 << power).take_while(move |&scale| scale <= most)
    }

    /// Whether memory that grows as a power of the scale, through two pilots' scales and bytes, is
    /// far past the limit at the scale `largest`. Small pilots tend to understate the power. The
    /// margin is for a better order, and shrinks with the `work` that has gone into seeking one.
    pub fn is_hopeless(
        [small, large]: [(u64, u64); 2],
        largest: u64,
        limit: u64,
        work: u64,
    ) -> bool {
        let margin = match work / 1_000_000 {
            0..100 => 1000.0,
            100..1000 => 30.0,
            _ => 3.0,
        };
        // A count of at most n has n + 1 values.
        let ratio = |a: u64, b: u64| (a + 1) as f64 / (b + 1) as f64;
        let power = ratio(large.1, small.1).ln() / ratio(large.0, small.0).ln();
        large.1 as f64 * ratio(largest, large.0).powf(power) > margin * limit as f64
    }
}
