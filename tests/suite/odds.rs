//! Counts and odds on a network, against exact fractions and known answers.
