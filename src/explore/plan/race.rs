//! The plan of a race between two methods of search.

/// How a race is run. Work is in rough nanoseconds.
#[derive(Clone, Copy)]
pub struct RacePlan {
    /// The work that the leader does alone. Most searches end within it, and start no thread.
    pub head_start: u64,
    /// The work between two looks at how far the other method is.
    pub turn: u64,
    /// Whether only one method runs at a time.
    pub takes_turns: bool,
    /// The bytes of stack for the rival's thread.
    pub rivals_stack: usize,
}

impl RacePlan {
    pub fn new() -> Self {
        Self {
            head_start: 1_000_000,
            turn: 500_000,
            takes_turns: rayon::current_num_threads() == 1,
            rivals_stack: 2 << 20,
        }
    }
}
