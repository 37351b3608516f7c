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
}

impl RacePlan {
    /// The leader gets a longer start if it `is_favourite`.
    pub fn new(is_favourite: bool) -> Self {
        Self {
            head_start: if is_favourite { 50_000_000 } else { 1_000_000 },
            turn: 500_000,
            takes_turns: rayon::current_num_threads() == 1,
        }
    }

    /// How much more work a method may do than the other, which has done so much, before it waits.
    pub fn slack(&self, work: u64, latest_step: u64) -> u64 {
        if self.takes_turns { 0 } else { 4 * self.turn + work / 4 + latest_step }
    }
}
