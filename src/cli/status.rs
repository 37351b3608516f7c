//! The exit status of the process.

use std::process::ExitCode;

use magic_forest::Verdict;

use super::messages::note;

/// How a command ended. Of several, the greatest counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Done,
    Incomplete,
    ClaimFails,
    BadInput,
    Interrupted,
}

impl Status {
    pub fn code(self) -> u8 {
        match self {
            Self::Done => 0,
            Self::ClaimFails => 1,
            Self::BadInput => 2,
            Self::Incomplete => 3,
            Self::Interrupted => 130,
        }
    }

    /// Says on standard error why a result is incomplete, if it is.
    pub fn incomplete_if(is_incomplete: bool, why: impl std::fmt::Display) -> Self {
        if !is_incomplete {
            return Self::Done;
        }
        note(format_args!("incomplete: {why}"));
        Self::Incomplete
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        status.code().into()
    }
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Holds => Self::Done,
            Verdict::Incomplete => Self::Incomplete,
            Verdict::Fails => Self::ClaimFails,
        }
    }
}
