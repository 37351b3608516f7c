//! The baseline: BFS on one thread, with constant rules and a foldhash set of packed forests.

use foldhash::HashSet;
use peers::{Explorer, Puzzle};

struct Baseline;

impl Explorer for Baseline {
    fn explore<P: Puzzle>(mut level: Vec<u64>) -> usize {
        let mut seen: HashSet<u64> = level.iter().copied().collect();
        let mut next = Vec::new();
        while !level.is_empty() {
            for forest in level.drain(..) {
                for &rule in P::RULES {
                    next.extend(P::apply(forest, rule).filter(|&after| seen.insert(after)));
                }
            }
            std::mem::swap(&mut level, &mut next);
        }
        seen.len()
    }
}

fn main() {
    peers::main::<Baseline>();
}
