//! Counts and odds at any forests of a network. Each is one pass backwards, which serves them all.
//!
//! | measure | reward |
//! |---|---|
//! | `chance(C)` | 1 where C holds, and play ends there |
//! | `mean(E)` | E at each outcome, in its parts above and below zero; divided by the chance of settling |
//! | `duration` | the total weight at a forest, which is the rate at which moves are made there |
//! | `time` | 1 |

use itertools::Itertools;
use num_traits::{One, Zero};

use super::amount::Amount;
use super::count::{self, Count};
use super::markov::{Chain, Direction, Graph};
use super::order::Order;
use super::pass;
use super::play::{Play, Weights};
use super::real::{ROUNDING, Real};
use super::stop::{Stop, finished, take_memory};
use super::wide::WideFloat;
use crate::error::Result;
use crate::explore::network::Network;
use crate::explore::reached::Reached;
use crate::expr::{ChainMeasure, Expression, Value};

/// A measure at each of `forests`, unless the work outgrows the memory limit.
pub fn on_network(
    network: &Network,
    measure: &ChainMeasure,
    forests: &[u32],
) -> Result<Option<Vec<Amount>>> {
    let work = || {
        // Each answer is made from up to three numbers.
        let answers = forests.len() * (size_of::<Amount>() + 3 * size_of::<Real>());
        let room = take_memory(answers as u64, network.room())?;
        let job = Job { network, forests, room };
        match measure {
            ChainMeasure::Plays => {
                Ok(count::plays(network, forests, room)?.into_iter().map(Amount::Count).collect())
            }
            ChainMeasure::Strategies => job.strategies(),
            ChainMeasure::Chance(condition) => job.chance(condition),
            ChainMeasure::Mean(number) => job.mean(number),
            ChainMeasure::Duration => job.until_settled(|weights, forest| weights.total(forest)),
            ChainMeasure::Time => job.until_settled(|weights, _| weights.scale),
        }
    };
    finished(work())
}

#[derive(Clone, Copy)]
struct Job<'a> {
    network: &'a Network<'a>,
    forests: &'a [u32],
    room: u64,
}

impl Job<'_> {
    /// Shows `visit` the value of each of some expressions, by its index, at each of `forests`.
    fn evaluate(
        self,
        expressions: &[&Expression],
        forests: impl Iterator<Item = usize>,
        mut visit: impl FnMut(usize, usize, Value),
    ) -> Result<(), Stop> {
        const BATCH: usize = 1 << 14;
        let reached = Reached::new(self.network, expressions)?.ok_or(Stop::Memory)?;
        for batch in &forests.chunks(BATCH) {
            let batch = batch.map(|forest| forest as u32).collect_vec();
            for (index, expression) in expressions.iter().enumerate() {
                for (&forest, value) in batch.iter().zip(reached.values(expression, &batch)?) {
                    visit(index, forest as usize, value);
                }
            }
        }
        Ok(())
    }

    /// What play from each of the job's forests can expect to earn.
    fn expected(
        self,
        weights: &Weights<WideFloat>,
        order: &Order,
        reward: impl Fn(usize) -> WideFloat,
    ) -> Result<Vec<Real>, Stop> {
        let Self { network, forests, room } = self;
        take_memory((network.len() * size_of::<WideFloat>()) as u64, room)?;
        let rewards = (0..network.len()).map(reward).collect();
        let found =
            pass::solve(weights, order, Direction::Backwards, rewards, room, network.settings)?;
        let of_reward = weights.weight_error() + ROUNDING;
        let real = |at: usize| Real::new(found.values[at], found.errors[at] + of_reward);
        Ok(forests.iter().map(|&forest| real(forest as usize)).collect())
    }

    fn strategies(self) -> Result<Vec<Amount>, Stop> {
        let Self { network, forests, room } = self;
        let room = take_memory((network.len() * size_of::<Option<(i64, u64)>>()) as u64, room)?;
        let best = network.puzzle.expression("best")?;
        let steps = network.puzzle.expression("steps")?;
        let mut aims = vec![None; network.len()];
        self.evaluate(&[&best, &steps], 0..network.len(), |index, forest, value| {
            if let Value::Number(number) = value {
                let (best, steps) = aims[forest].get_or_insert((0, 0));
                if index == 0 { *best = number } else { *steps = number as u32 }
            }
        })?;
        let counts = count::strategies(network, &aims, forests, room)?;
        Ok(counts.into_iter().map(|count| Amount::Count(Count::Finite(count))).collect())
    }

    fn chance(self, condition: &Expression) -> Result<Vec<Amount>, Stop> {
        let mut is_goal = vec![false; self.network.len()];
        self.evaluate(&[condition], 0..is_goal.len(), |_, forest, value| {
            is_goal[forest] = value == Value::Truth(true);
        })?;
        let play = Play::until(self.network, &is_goal);
        let order = Order::of(&play, self.room)?;
        let chances = self.expected(&Weights::new(play), &order, |at| indicator(is_goal[at]))?;
        Ok(chances.into_iter().map(Amount::Real).collect())
    }

    fn mean(self, number: &Expression) -> Result<Vec<Amount>, Stop> {
        let Self { network, forests, room } = self;
        let job =
            Self { room: take_memory((network.len() * size_of::<i64>()) as u64, room)?, ..self };
        let mut numbers = vec![0; network.len()];
        let mut is_never = vec![false; network.len()];
        let outcomes = (0..network.len()).filter(|&forest| network.is_stable(forest));
        job.evaluate(&[number], outcomes, |_, forest, value| match value {
            Value::Number(number) => numbers[forest] = number,
            Value::Truth(truth) => numbers[forest] = truth.into(),
            Value::Never => is_never[forest] = true,
        })?;
        let play = Play::until_stable(network);
        let order = Order::of(&play, job.room)?;
        let is_never = order.can_reach(&play, is_never);
        let weights = Weights::new(play);
        let part = |sign: i64| {
            let size = |number: i64| WideFloat::new((number as f64 * sign as f64).max(0.0));
            job.expected(&weights, &order, |forest| size(numbers[forest]))
        };
        let above = part(1)?;
        let below = part(-1)?;
        let settles = job.expected(&weights, &order, |forest| indicator(play.has_exit(forest)))?;
        let mean = |(at, &forest): (usize, &u32)| {
            let mean = (above[at] - below[at]).checked_div(settles[at]);
            mean.filter(|_| !is_never[forest as usize]).map_or(Amount::Never, Amount::Real)
        };
        Ok(forests.iter().enumerate().map(mean).collect())
    }

    /// What play earns until it settles, where it is sure to.
    fn until_settled(
        self,
        reward: fn(&Weights<WideFloat>, usize) -> WideFloat,
    ) -> Result<Vec<Amount>, Stop> {
        let play = Play::until_stable(self.network);
        let order = Order::of(&play, self.room)?;
        let may_not_settle =
            order.can_reach(&play, order.can_exit.iter().map(|can| !can).collect());
        // No answer depends on such a forest, so play may as well end there.
        let is_end =
            (0..play.len()).map(|at| may_not_settle[at] || play.has_exit(at)).collect_vec();
        let play = Play::until(self.network, &is_end);
        let order =
            if may_not_settle.contains(&true) { Order::of(&play, self.room)? } else { order };
        let weights = Weights::new(play);
        let reward = |at: usize| if is_end[at] { WideFloat::zero() } else { reward(&weights, at) };
        let amount = |(real, &forest)| match may_not_settle[forest as usize] {
            true => Amount::Never,
            false => Amount::Real(real),
        };
        Ok(self
            .expected(&weights, &order, reward)?
            .into_iter()
            .zip(self.forests)
            .map(amount)
            .collect())
    }
}

fn indicator(holds: bool) -> WideFloat {
    if holds { WideFloat::one() } else { WideFloat::zero() }
}
