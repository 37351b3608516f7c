//! A Markov chain, and the two linear systems that it poses.
//!
//! Write w(i, j) for the weight of the moves from i to j, and d(i) for the total weight at i, with
//! its exit. A move from a state to itself would stand on both sides of an equation, and is left out.

/// States, and where their moves lead.
pub trait Graph {
    fn len(&self) -> usize;

    fn targets(&self, state: usize) -> impl Iterator<Item = usize> + Clone;

    /// Whether play can leave the graph here.
    fn has_exit(&self, state: usize) -> bool;
}

/// The weights of a graph's moves and exits, as numbers of the kind `P`.
pub trait Chain<P> {
    /// Replaces `moves` with the target and weight of each move to another state, and gives the
    /// weight of the exit.
    fn moves(&self, state: usize, moves: &mut Vec<(usize, P)>) -> P;

    /// The most relative error in any sum of the weights at one state.
    fn weight_error(&self) -> f64;
}

/// Which system is solved, for a given r ≥ 0.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// d(j) x(j) = r(j) + Σ x(i) w(i, j). Play enters by r, and x is the time that it spends at
    /// each state. One solution has the chance of every outcome.
    Forwards,
    /// d(i) x(i) = r(i) + Σ w(i, j) x(j). Play earns r for each unit of time, and x is what it can
    /// expect. One solution serves every start.
    Backwards,
}
