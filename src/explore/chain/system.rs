//! A Markov chain with rewards that is given by its weights, as a sweep gives one for a layer.

use std::slice::Iter;

use super::markov::{Chain, Direction, Graph};
use super::order::Order;
use super::pass;
use super::real::ROUNDING;
use super::stop::{Stop, finished, take_memory};
use super::wide::WideFloat;
use crate::error::Result;
use crate::settings::Settings;

/// States and their weighted moves, as compressed sparse rows. Any graph will do, in any order.
/// Each weight is above zero.
#[derive(Default)]
pub struct System {
    /// Where each state's moves begin, and at the last place where they all end.
    pub firsts: Vec<usize>,
    pub targets: Vec<u32>,
    pub weights: Vec<f64>,
    /// The weight of each state's moves out of the system.
    pub exits: Vec<f64>,
}

/// A value at each state, for each vector of rewards.
pub struct Solved {
    pub values: Vec<Vec<WideFloat>>,
    pub relative_error: f64,
}

impl System {
    /// Solves `x[i] * (exits[i] + Σ w[i][j]) = r[i] + Σ w[i][j] * x[j]` for each `r` of `rewards`.
    /// A state that can reach no exit gets 0. Gives nothing if the work outgrows `room` bytes.
    pub fn solve(
        &self,
        rewards: &[Vec<WideFloat>],
        room: u64,
        settings: &Settings,
    ) -> Result<Option<Solved>> {
        finished(self.solve_each(rewards, room, settings))
    }

    fn solve_each(
        &self,
        rewards: &[Vec<WideFloat>],
        room: u64,
        settings: &Settings,
    ) -> Result<Solved, Stop> {
        let mut room = take_memory(Order::bytes(self.len()), room)?;
        let order = Order::of(self, room)?;
        let chain = Weighted { system: self, error: self.error_of_sums() };
        let mut solved = Solved { values: Vec::new(), relative_error: 0.0 };
        for reward in rewards {
            let found =
                pass::solve(&chain, &order, Direction::Backwards, reward.clone(), room, settings)?;
            room = take_memory(size_of_val(reward.as_slice()) as u64, room)?;
            solved.values.push(found.values);
            solved.relative_error = found.errors.into_iter().fold(solved.relative_error, f64::max);
        }
        Ok(solved)
    }

    /// The weights are taken to be exact. So are their sums, if they are small whole numbers.
    fn error_of_sums(&self) -> f64 {
        let most_moves = self.firsts.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0);
        let largest = 1.0 / (f64::EPSILON * (most_moves + 1) as f64);
        let is_whole = |&weight: &f64| weight < largest && weight == weight as u64 as f64;
        let are_whole = self.weights.iter().chain(&self.exits).all(is_whole);
        if are_whole { 0.0 } else { most_moves as f64 * ROUNDING }
    }

    fn row<'a, T>(&self, state: usize, items: &'a [T]) -> Iter<'a, T> {
        items[self.firsts[state]..self.firsts[state + 1]].iter()
    }
}

impl Graph for System {
    fn len(&self) -> usize {
        self.exits.len()
    }

    fn targets(&self, state: usize) -> impl Iterator<Item = usize> + Clone {
        self.row(state, &self.targets).map(|&to| to as usize)
    }

    fn has_exit(&self, state: usize) -> bool {
        self.exits[state] > 0.0
    }
}

struct Weighted<'a> {
    system: &'a System,
    error: f64,
}

impl Chain<WideFloat> for Weighted<'_> {
    fn moves(&self, from: usize, moves: &mut Vec<(usize, WideFloat)>) -> WideFloat {
        let system = self.system;
        let weights = system.row(from, &system.weights).map(|&weight| WideFloat::new(weight));
        moves.clear();
        moves.extend(system.targets(from).zip(weights).filter(|&(to, _)| to != from));
        WideFloat::new(system.exits[from])
    }

    fn weight_error(&self) -> f64 {
        self.error
    }
}
