//! Gives the work on diagrams, which recurses once for each level, a stack that is large enough.

use std::{panic, thread};

use super::meter::{Halt, Meter, Metered};
use crate::error::{Error, Result};
use crate::explore::plan::diagram::DiagramPlan;
use crate::explore::search::job::Job;

/// Runs some work on diagrams. Gives nothing if it gives up, or cannot have its stack.
pub fn run<T: Send>(
    job: Job,
    work: impl FnOnce(&mut Meter) -> Metered<T> + Send,
) -> Result<Option<T>> {
    let metered = || work(&mut Meter::new(job, job.settings.memory_limit()));
    let result = match DiagramPlan::own_stack(job.start.len()) {
        None => metered(),
        Some(bytes) => thread::scope(|scope| {
            let thread = thread::Builder::new().stack_size(bytes).spawn_scoped(scope, metered);
            let joined = thread.map_err(|_| Halt::TooLarge)?.join();
            joined.unwrap_or_else(|cause| panic::resume_unwind(cause))
        }),
    };
    match result {
        Ok(found) => Ok(Some(found)),
        Err(Halt::Interrupted) => Err(Error::Interrupted),
        Err(Halt::TooLarge | Halt::OverBudget) => Ok(None),
    }
}
