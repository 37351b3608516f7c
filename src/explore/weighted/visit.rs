//! The way for a library user to read counts and odds.
