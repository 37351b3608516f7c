//! The plan for the counts and odds of a sweep.
