//! Random play as an absorbing Markov chain (Kemeny and Snell, 1960).
//!
//! The chance of being at each forest is passed forwards from the start, which gives every outcome at once.
//! Rounded odds are worked out in [`WideFloat`], so that none underflows.

use itertools::Itertools;
use num_rational::BigRational;

use super::arithmetic::{heap_bytes, sum, sum_in_pairs};
use super::cycles::Solvable;
use super::fraction::Fraction;
use super::markov::Direction;
use super::order::Order;
use super::pass::{self, Solution};
use super::play::{Play, Weights};
use super::real::{ROUNDING, Real};
use super::stop::{Stop, finished, take_memory};
use super::wide::WideFloat;
use crate::error::{Error, Result};
use crate::explore::network::Network;
use crate::forest::Forest;

/// Where random play ends.
#[derive(Clone, Debug, PartialEq)]
pub struct Odds<P> {
    /// Each outcome with its chance, in the order of forests.
    pub outcomes: Vec<(Forest, P)>,
    /// The chance of never settling.
    pub never: P,
    /// The mean population of the outcome, given that play settles; nothing if it cannot.
    pub expected_survivors: Option<P>,
}

/// A kind of number that odds can be given in: [`Real`], which has a bound on its error; [`WideFloat`],
/// which is the same without it; `f64`, if none is below 10^-308; or [`BigRational`] for exact fractions.
pub trait Probability: sealed::Answer {}

impl Probability for Real {}
impl Probability for WideFloat {}
impl Probability for f64 {}
impl Probability for BigRational {}

impl sealed::Answer for Real {
    fn odds(network: &Network) -> Result<Option<Odds<Self>>> {
        finished(odds(network, Self::new))
    }
}

impl sealed::Answer for WideFloat {
    fn odds(network: &Network) -> Result<Option<Odds<Self>>> {
        Ok(Real::odds(network)?.map(|odds| odds.map(Real::size)))
    }
}

impl sealed::Answer for f64 {
    fn odds(network: &Network) -> Result<Option<Odds<Self>>> {
        let Some(odds) = WideFloat::odds(network)? else { return Ok(None) };
        let chances = odds.outcomes.iter().map(|(_, chance)| chance);
        let numbers = chances.chain([&odds.never]).chain(&odds.expected_survivors);
        if let Some(tiny) = numbers.copied().find(|number| number.to_f64().is_none()) {
            return Err(Error::Input(format!(
                "odds of {tiny:.5e} are too small for an f64; ask for them as WideFloat"
            )));
        }
        Ok(Some(odds.map(WideFloat::rounded)))
    }
}

impl sealed::Answer for BigRational {
    fn odds(network: &Network) -> Result<Option<Odds<Self>>> {
        finished(odds(network, |fraction: Fraction, _| fraction.into()))
    }
}

impl<P> Odds<P> {
    /// The same odds in another kind of number.
    pub fn map<Q>(self, convert: impl Fn(P) -> Q) -> Odds<Q> {
        Odds {
            outcomes: self
                .outcomes
                .into_iter()
                .map(|(end, chance)| (end, convert(chance)))
                .collect(),
            never: convert(self.never),
            expected_survivors: self.expected_survivors.map(convert),
        }
    }
}

pub(super) mod sealed {
    use super::*;

    pub trait Answer: Sized {
        /// Nothing if the work outgrows the memory limit.
        fn odds(network: &Network) -> Result<Option<Odds<Self>>>;
    }
}

/// The chance that play from the first start ends at each forest, or is lost there for good.
fn spread<P: Solvable>(play: Play) -> Result<Solution<P>, Stop> {
    let network = play.network;
    let room = network.room();
    let order = Order::of(&play, room)?;
    take_memory((network.len() * size_of::<P>()) as u64, room)?;
    let mut inflow = vec![P::zero(); network.len()];
    inflow[network.start(0)] = P::one();
    pass::solve(&Weights::new(play), &order, Direction::Forwards, inflow, room, network.settings)
}

/// The odds from the first start. `answer` is given each number, with its relative error if it is rounded.
fn odds<P: Solvable, A>(network: &Network, answer: fn(P, f64) -> A) -> Result<Odds<A>, Stop> {
    /// The most roundings in a sum in pairs, and in a product and a quotient beside it.
    const SUM_ERROR: f64 = 40.0 * ROUNDING;
    let Solution { values, errors } = spread::<P>(Play::until_stable(network))?;
    // An outcome has its counts, its terms in two sums, and a place in a list that is copied.
    let per_outcome = 8 * network.puzzle.species().len() + 80 + 2 * size_of::<P>() + size_of::<A>();
    let stable = (0..network.len()).filter(|&forest| network.is_stable(forest));
    let bytes = stable.count() * per_outcome + values.len() * (size_of::<P>() + size_of::<f64>());
    take_memory(bytes as u64 + heap_bytes(&values), network.room())?;

    let sum_error = errors.iter().copied().fold(0.0, f64::max) + SUM_ERROR;
    let mut outcomes = Vec::new();
    let mut lost = Vec::new();
    for (forest, chance) in values.into_iter().enumerate() {
        if network.is_stable(forest) {
            outcomes.push((network.forest(forest), chance, errors[forest]));
        } else if !chance.is_zero() {
            lost.push(chance);
        }
    }
    outcomes.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    let weighted_sum = |weight: fn(&Forest) -> u64| {
        let terms = outcomes.iter().map(|(end, chance, _)| P::whole(weight(end)) * chance);
        terms.tree_reduce(|a, b| a + b)
    };
    let mean = weighted_sum(Forest::population).zip(weighted_sum(|_| 1)).map(|(a, b)| a / &b);
    Ok(Odds {
        never: answer(sum_in_pairs(&lost), sum_error),
        expected_survivors: mean.map(|mean| answer(mean, 2.01 * sum_error)),
        outcomes: outcomes.into_iter().map(|(end, p, error)| (end, answer(p, error))).collect(),
    })
}

/// The chance that play from the first start meets a goal, unless the work outgrows the memory limit.
pub fn exact_chance(network: &Network, is_goal: &[bool]) -> Result<Option<BigRational>> {
    let spread = finished(spread::<Fraction>(Play::until(network, is_goal)))?;
    Ok(spread.map(|Solution { values, .. }| {
        let met = values.into_iter().zip(is_goal).filter(|(_, is_goal)| **is_goal);
        sum(met.map(|(chance, _)| chance)).into()
    }))
}
