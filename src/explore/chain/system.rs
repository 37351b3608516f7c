//! The linear system of a Markov chain with rewards.

use itertools::Itertools;
use num_traits::Zero;

use super::real::ROUNDING;
use super::wide::WideFloat;
use crate::error::Result;
use crate::settings::Settings;

/// States and their weighted moves, as compressed sparse rows. Any graph will do, in any order.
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
        let len = self.exits.len();
        if (len * len * size_of::<WideFloat>()) as u64 > room {
            return Ok(None);
        }
        let mut rows = vec![vec![WideFloat::zero(); len]; len];
        for (from, row) in rows.iter_mut().enumerate() {
            for at in self.firsts[from]..self.firsts[from + 1] {
                row[self.targets[at] as usize] += WideFloat::new(self.weights[at]);
            }
        }
        let mut exits = self.exits.iter().map(|&exit| WideFloat::new(exit)).collect_vec();
        let mut leaves = self.exits.iter().map(|&exit| exit > 0.0).collect_vec();
        while let Some(state) = (0..len).find(|&from| {
            let targets = &self.targets[self.firsts[from]..self.firsts[from + 1]];
            !leaves[from] && targets.iter().any(|&to| leaves[to as usize])
        }) {
            leaves[state] = true;
        }
        let mut values = rewards.to_vec();
        for state in (0..len).filter(|&state| !leaves[state]) {
            rows[state].fill(WideFloat::zero());
            exits[state] = WideFloat::new(1.0);
            values.iter_mut().for_each(|values| values[state] = WideFloat::zero());
        }
        let mut totals = Vec::new();
        for state in 0..len {
            settings.progress.check()?;
            let (done, later) = rows.split_at_mut(state + 1);
            let own = &done[state][state + 1..];
            totals.push(own.iter().fold(exits[state], |sum, weight| sum + weight));
            for (from, row) in (state + 1..).zip(later).filter(|(_, row)| !row[state].is_zero()) {
                let share = row[state] / totals[state];
                row[state + 1..].iter_mut().zip(own).for_each(|(sum, &more)| *sum += share * more);
                exits[from] = exits[from] + share * exits[state];
                values.iter_mut().for_each(|x| x[from] = x[from] + share * x[state]);
            }
        }
        for x in &mut values {
            for state in (0..len).rev() {
                let sum = (state + 1..len).fold(x[state], |sum, to| sum + rows[state][to] * x[to]);
                x[state] = sum / totals[state];
            }
        }
        Ok(Some(Solved { values, relative_error: 8.0 * (len * len) as f64 * ROUNDING }))
    }
}
