//! Counts and odds for all starts of a sweep, against plain definitions and known answers.
