//! The plain reference that the fast paths are checked against. It shares no code with them.

mod definitions;

pub(crate) use definitions::Definitions;
