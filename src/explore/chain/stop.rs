//! Why work on a chain ends early.

use crate::error::{Error, Result};

pub enum Stop {
    Failed(Error),
    Memory,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// What is left of `room` beside `needed` bytes.
pub fn take_memory(needed: u64, room: u64) -> Result<u64, Stop> {
    room.checked_sub(needed).ok_or(Stop::Memory)
}

/// The result of some work, or nothing if it outgrew the memory.
pub fn finished<T>(work: Result<T, Stop>) -> Result<Option<T>> {
    match work {
        Ok(result) => Ok(Some(result)),
        Err(Stop::Memory) => Ok(None),
        Err(Stop::Failed(error)) => Err(error),
    }
}
