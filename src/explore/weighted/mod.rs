//! Counts and odds for all starts of a sweep, a layer at a time.
