//! A shortest way, traced backwards through the depths that a BFS found, with no parent links.

use crate::forest::Forest;
use crate::puzzle::Puzzle;

/// The rules on a way to `end`, which is `steps` moves from the start, from last to first.
///
/// `lies_at(rule, before, depth)` says whether `before`, the forest with a move of `rule` taken
/// back, lies at that depth. The way goes on from there as soon as it says so.
pub fn way_back(
    puzzle: &Puzzle,
    end: Forest,
    steps: u64,
    mut lies_at: impl FnMut(usize, &Forest, u64) -> bool,
) -> impl Iterator<Item = usize> {
    let mut forest = end;
    let mut last = 0;
    (0..steps).rev().map_while(move |depth| {
        let takes_back = |&number: &usize| {
            let rule = &puzzle.rules()[number];
            if rule.gives().iter().any(|&(species, count)| forest[species] < count) {
                return false;
            }
            rule.repeat(&mut forest, -1);
            let is_on_the_way = lies_at(number, &forest, depth);
            if !is_on_the_way {
                rule.repeat(&mut forest, 1);
            }
            is_on_the_way
        };
        // Staying with one rule makes for long runs of moves.
        last = [last].into_iter().chain(0..puzzle.rules().len()).find(takes_back)?;
        Some(last)
    })
}
