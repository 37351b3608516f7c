//! Decides whether a job that ran out of memory is finite.
//!
//! Weights that no move adds to prove that it is. A way from a forest to a larger one proves that
//! it is not (Karp and Miller, 1969), and a small search looks for one.

use super::job::Job;
use super::queue;
use crate::error::Result;
use crate::explore::Incomplete;
use crate::explore::plan::search::{QueuePlan, finiteness_memory};
use crate::settings::Settings;

/// Replaces "may be endless" in `why` by what can be proved.
pub fn settle_finiteness(job: Job, why: Incomplete) -> Result<Incomplete> {
    let Incomplete::MemoryLimit { part, limit, may_be_endless: true } = why else {
        return Ok(why);
    };
    let finite = Incomplete::MemoryLimit { part, limit, may_be_endless: false };
    let memory = finiteness_memory(limit);
    if job.puzzle.has_bounding_weights(job.start, memory) {
        return Ok(finite);
    }
    let settings = Settings { memory: Some(memory), ..job.settings.part() };
    let small = Job { settings: &settings, ..job };
    Ok(match queue::search(small, &QueuePlan::alone(small), None)?.incomplete {
        None => finite,
        Some(Incomplete::Endless) => Incomplete::Endless,
        Some(_) => why,
    })
}
