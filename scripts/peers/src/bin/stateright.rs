//! stateright's parallel BFS, on packed forests.

use std::marker::PhantomData;

use peers::{Explorer, Puzzle};
use stateright::{Checker, Model, Property};

struct Forests<P>(Vec<u64>, PhantomData<P>);

impl<P: Puzzle> Model for Forests<P> {
    type State = u64;
    /// The forest that the move leads to.
    type Action = u64;

    fn init_states(&self) -> Vec<u64> {
        self.0.clone()
    }

    fn actions(&self, &forest: &u64, actions: &mut Vec<u64>) {
        actions.extend(P::RULES.iter().filter_map(|&rule| P::apply(forest, rule)));
    }

    fn next_state(&self, _: &u64, after: u64) -> Option<u64> {
        Some(after)
    }

    /// The checker stops when it has no property left to refute.
    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::always("explored", |_, _| true)]
    }
}

struct Stateright;

impl Explorer for Stateright {
    fn explore<P: Puzzle>(starts: Vec<u64>) -> usize {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        let checker = Forests::<P>(starts, PhantomData).checker().threads(threads);
        checker.spawn_bfs().join().unique_state_count()
    }
}

fn main() {
    peers::main::<Stateright>();
}
