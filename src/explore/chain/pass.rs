//! Solves a chain's system in one pass over its strongly connected components.
//!
//! A state on no cycle takes one division. Nothing is subtracted, so the relative error of a value
//! is at most the worst among those that it is made from, and a few roundings.

use std::mem::replace;

use itertools::{Either, Itertools};

use super::arithmetic::{add_counted, heap_bytes, sum};
use super::block::Cutter;
use super::cycles::{Cycles, Solvable};
use super::markov::{Chain, Direction};
use super::order::Order;
use super::real::ROUNDING;
use super::stop::{Stop, take_memory};
use crate::explore::plan::cycles::CyclePlanner;
use crate::settings::Settings;

/// A value for each state, and the most relative error in each, if they are rounded.
pub struct Solution<P> {
    pub values: Vec<P>,
    pub errors: Vec<f64>,
}

/// Solves for the right-hand side `given`, within `room` bytes.
///
/// Backwards, a state that can reach no exit gets 0. Forwards, it gets the chance of entering
/// there; and only such states, and those with an exit, keep their values.
pub fn solve<P: Solvable>(
    chain: &dyn Chain<P>,
    order: &Order,
    direction: Direction,
    given: Vec<P>,
    room: u64,
    settings: &Settings,
) -> Result<Solution<P>, Stop> {
    let len = given.len();
    let per_state = size_of::<P>() + size_of::<f64>() + size_of::<bool>() + size_of::<u32>();
    let mut pass = Pass {
        chain,
        direction,
        room: take_memory((len * per_state) as u64, room)?,
        cycles: Cycles {
            cutter: Cutter::new(chain, len, direction),
            planner: CyclePlanner::new(&settings.paths),
            settings,
        },
        held: heap_bytes(&given),
        values: given,
        errors: vec![0.0; len],
        is_solved: vec![false; len],
        moves: Vec::new(),
    };
    let groups = match direction {
        Direction::Forwards => Either::Left(order.groups()),
        Direction::Backwards => {
            let lost = order.can_exit.iter().positions(|can_exit| !can_exit);
            lost.for_each(|state| pass.settle(state, P::zero(), 0.0));
            Either::Right(order.groups().rev())
        }
    };
    for group in groups {
        settings.progress.check()?;
        match group {
            &[state] => pass.solve_alone(state as usize),
            _ if pass.solve_by_one_way_out(group) => {}
            _ => pass.solve_cycles(group)?,
        }
        take_memory(pass.held, pass.room)?;
    }
    Ok(Solution { values: pass.values, errors: pass.errors })
}

struct Pass<'a, P> {
    chain: &'a dyn Chain<P>,
    direction: Direction,
    room: u64,
    cycles: Cycles<'a, P>,
    /// The memory for the digits of the values.
    held: u64,
    /// The value of each solved state. For another, what it was given, and what has flowed into it.
    values: Vec<P>,
    errors: Vec<f64>,
    is_solved: Vec<bool>,
    /// The moves of the state that is being worked on.
    moves: Vec<(usize, P)>,
}

impl<P: Solvable> Pass<'_, P> {
    fn settle(&mut self, state: usize, value: P, error: f64) {
        self.held += value.heap_bytes();
        self.held -= replace(&mut self.values[state], value).heap_bytes();
        self.errors[state] = error;
        self.is_solved[state] = true;
    }

    /// The right side of a state's equation, as far as it is known, and its error.
    fn known_side(&self, state: usize) -> (P, f64) {
        let mut side = self.values[state].clone();
        let mut error = self.errors[state];
        if self.direction == Direction::Backwards {
            for (to, weight) in self.moves.iter().filter(|(to, _)| self.is_solved[*to]) {
                side += self.values[*to].clone() * weight;
                error = error.max(self.errors[*to]);
            }
            error += self.chain.weight_error() + (self.moves.len() + 1) as f64 * ROUNDING;
        }
        (side, error)
    }

    /// Passes a solved state's value on to the states that are not, and keeps it if it has an exit.
    fn flow_on(&mut self, from: usize, exit: &P) {
        let error = self.errors[from] + self.chain.weight_error() + ROUNDING;
        for (to, weight) in self.moves.iter().filter(|(to, _)| !self.is_solved[*to]) {
            let flow = self.values[from].clone() * weight;
            add_counted(&mut self.values[*to], flow, &mut self.held);
            self.errors[*to] = self.errors[*to].max(error) + ROUNDING;
        }
        if exit.is_zero() {
            self.settle(from, P::zero(), 0.0);
        }
    }

    fn solve_alone(&mut self, state: usize) {
        let exit = self.chain.moves(state, &mut self.moves);
        let total = sum(self.moves.iter().map(|(_, weight)| weight.clone())) + &exit;
        let (side, error) = self.known_side(state);
        self.settle(state, side / &total, error + self.chain.weight_error() + ROUNDING);
        if self.direction == Direction::Forwards {
            self.flow_on(state, &exit);
        }
    }

    /// Play leaves an SCC in the end. So there is nothing to solve if all the ways out are alike:
    /// forwards, if they lead to one state; backwards, if to one value, with no reward on the way.
    fn solve_by_one_way_out(&mut self, scc: &[u32]) -> bool {
        let is_forwards = self.direction == Direction::Forwards;
        let states = scc.iter().map(|&state| state as usize);
        let mut way_out = None;
        let mut error = 0.0_f64;
        for from in states.clone() {
            let exit = self.chain.moves(from, &mut self.moves);
            if !exit.is_zero() || !(is_forwards || self.values[from].is_zero()) {
                return false;
            }
            let is_outside = |to: usize| match self.direction {
                Direction::Forwards => scc.binary_search(&(to as u32)).is_err(),
                Direction::Backwards => self.is_solved[to],
            };
            for to in self.moves.iter().map(|&(to, _)| to).filter(|&to| is_outside(to)) {
                let first = *way_out.get_or_insert(to);
                if first != to && (is_forwards || self.values[first] != self.values[to]) {
                    return false;
                }
                error = error.max(self.errors[to]);
            }
        }
        let Some(to) = way_out else { return false };
        for state in states {
            if !is_forwards {
                self.settle(state, self.values[to].clone(), error);
            } else if !self.values[state].is_zero() {
                self.moves = vec![(to, P::one())];
                self.flow_on(state, &P::zero());
            }
        }
        true
    }

    fn solve_cycles(&mut self, scc: &[u32]) -> Result<(), Stop> {
        let mut unsolved = scc.to_vec();
        while !unsolved.is_empty() {
            let bytes = unsolved.len() * (size_of::<u32>() + size_of::<P>());
            let room = take_memory(self.held + bytes as u64, self.room)?;
            let mut given = Vec::with_capacity(unsolved.len());
            let mut given_error = 0.0_f64;
            for &state in &unsolved {
                if self.direction == Direction::Backwards {
                    self.chain.moves(state as usize, &mut self.moves);
                }
                let (side, error) = self.known_side(state as usize);
                given.push(side);
                given_error = given_error.max(error);
            }
            if given.iter().all(P::is_zero) {
                unsolved.iter().for_each(|&state| self.settle(state as usize, P::zero(), 0.0));
                break;
            }
            let room = take_memory(heap_bytes(&given), room)?;
            let found = P::solve(&mut self.cycles, &unsolved, &given, room)?;
            let error = given_error + found.error + given_error * found.error;
            for (&state, value) in unsolved.iter().zip(found.values) {
                if let Some(value) = value {
                    self.settle(state as usize, value, error);
                }
            }
            for state in unsolved.iter().map(|&state| state as usize) {
                if self.direction == Direction::Forwards && self.is_solved[state] {
                    let exit = self.chain.moves(state, &mut self.moves);
                    self.flow_on(state, &exit);
                }
            }
            unsolved.retain(|&state| !self.is_solved[state as usize]);
        }
        Ok(())
    }
}
